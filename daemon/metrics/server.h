// Serves /metrics. It is event-driven, where prometheus-cpp's own server has a thread for each
// connection, which idle clients can use up.
#ifndef DAEMON_METRICS_SERVER_H_
#define DAEMON_METRICS_SERVER_H_

#include <memory>
#include <mutex>
#include <thread>

#include "daemon/base/system.h"
#include "daemon/config/config.h"
#include "daemon/metrics/exposition.h"

struct event;
struct event_base;
struct evhttp;
struct evhttp_request;

namespace atomburn {

class MetricsServer {
 public:
  // Takes the port, or throws a UsageError. Clients wait until there is something to show.
  explicit MetricsServer(const Address& address);
  ~MetricsServer();

  void Publish(Snapshot snapshot);

 private:
  void Answer(evhttp_request* request);

  Descriptor stop_;
  std::unique_ptr<event_base, void (*)(event_base*)> base_;
  std::unique_ptr<evhttp, void (*)(evhttp*)> http_;
  std::unique_ptr<event, void (*)(event*)> on_stop_;
  std::mutex mutex_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::thread thread_;
};

}  // namespace atomburn

#endif  // DAEMON_METRICS_SERVER_H_
