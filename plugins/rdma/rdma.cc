// Senders contend for words behind an RDMA port: on that port, from another, and across hosts.
#include <uct/api/version.h>

#include <utility>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/mpi/world.h"
#include "plugins/rdma/plan.h"
#include "plugins/rdma/rdma_core_version.h"
#include "plugins/rdma/runner.h"
#include "plugins/rdma/ucx.h"
#include "plugins/topology/topology.h"

namespace atomburn::rdma {
namespace {

constexpr Key kKeys[] = {
    {"transport", "verbs,ucx", "verbs,ucx",
     "The library. With no adapter, `ucx` runs on shared memory."},
    ledger::OpKey("add,and,or,xor,exchange,cas"),
    ledger::TypeKey("u32,u64"),
    ledger::PatternKey(),
    {"agents", "nic,host+nic", "nic", "`host+nic` adds a CPU thread on the same words."},
    {"senders", "", "4", "Contending queue pairs on each port, each with a thread.",
     ATOMBURN_KEY_COUNT, 1, 256},
    {"depth", "", "64", "Operations that a sender has in flight; it posts a quarter at a time.",
     ATOMBURN_KEY_COUNT, 1, 1024},
    {"inline_reply", "default,0,32,64", "default",
     "Bytes of a reply that an mlx5 adapter may put inside its completion."},
};

class RdmaPlugin : public Plugin {
 public:
  Inventory Discover() override {
    Inventory inventory{.versions = {{"rdma-core", kRdmaCoreVersion},
                                     {"UCX", UCT_VERNO_STRING},
                                     {"MPI", mpi::Version()}}};
    const std::vector<Socket> sockets = FindSockets();
    for (const Socket& socket : sockets) inventory.parts.push_back(socket.part);
    platform_.socket = sockets.front().part.name;
    for (Port& port : ListPorts()) {
      Examine(port);
      inventory.parts.push_back(port.part);
      if (!port.driver_version.empty()) inventory.versions[port.driver] = port.driver_version;
      platform_.candidates.push_back({port, SocketNear(sockets, port.part.pci_bus_id).part.name});
    }
    return inventory;
  }

  std::vector<Case> Plan(const Matrix& point) override {
    if (point.at("transport") == "ucx" && !std::exchange(has_asked_ucx_, true)) AskUcx();
    return PlanCases(platform_, point);
  }

  std::unique_ptr<Runner> Start(const Job& job) override { return StartRunner(job); }

  AtomburnGroup Join() override { return mpi::Join(); }

 private:
  // Slow on adapters, so it waits for a case that needs it.
  void AskUcx() {
    if (platform_.FallsBack()) platform_.shared_memory = ProbeUcx(nullptr);
    for (Candidate& each : platform_.candidates) {
      if (each.port.is_usable()) each.ucx = ProbeUcx(&each.port);
    }
  }

  Platform platform_;
  bool has_asked_ucx_ = false;
};

}  // namespace
}  // namespace atomburn::rdma

ATOMBURN_PLUGIN(atomburn::rdma::RdmaPlugin,
                "Senders contend for remote words through verbs and UCX.", atomburn::rdma::kKeys);
