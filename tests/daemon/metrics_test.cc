#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "daemon/metrics/server.h"
#include "tests/daemon/simulation.h"

namespace atomburn {
namespace {

Descriptor Connect(uint16_t port) {
  Descriptor connection(socket(AF_INET, SOCK_STREAM, 0));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  CheckCall(connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
            "connect");
  return connection;
}

std::string Scrape(uint16_t port) {
  const Descriptor connection = Connect(port);
  dprintf(connection.get(), "GET /metrics HTTP/1.0\r\n\r\n");
  std::string reply;
  char buffer[4096];
  for (ssize_t count = 0; (count = read(connection.get(), buffer, sizeof buffer)) > 0;)
    reply.append(buffer, count);
  return reply;
}

TEST(Metrics, AreServedBesideIdleClientsWhileNewOnesArePublished) {
  std::optional<MetricsServer> server;
  uint16_t port = 20000 + getpid() % 10000;
  while (!server) {
    try {
      server.emplace(Address{"127.0.0.1", ++port});
    } catch (const UsageError&) {
      ASSERT_LT(port, 31000);
    }
  }
  EXPECT_THROW(MetricsServer({"127.0.0.1", port}), UsageError);
  const Simulation sim(R"(workloads: [{name: 'a"} 1\', plugin: gpu}])");
  const Snapshot snapshot = TakeSnapshot(sim.state, Judge(sim.state), true);
  server->Publish(snapshot);
  std::vector<Descriptor> idle(100);
  for (Descriptor& connection : idle) connection = Connect(port);
  const std::jthread publisher([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) server->Publish(snapshot);
  });
  EXPECT_THAT(
      Scrape(port),
      testing::HasSubstr(
          R"(atomburn_violations_total{workload="a\"} 1\\",plugin="gpu",op="add",cause="real"} 0)"));
}

}  // namespace
}  // namespace atomburn
