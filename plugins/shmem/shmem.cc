// Processes copy to, pull from and contend for each other's memory.
#include <filesystem>
#include <optional>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/gpu_runtime/machine.h"
#include "plugins/ledger/catalogue.h"
#include "plugins/mpi/world.h"
#include "plugins/shmem/plan.h"
#include "plugins/shmem/runner.h"

namespace atomburn::shmem {
namespace {

constexpr Key kKeys[] = {
    {"test", "put,get,atomics,rma", "put,get,atomics,rma",
     "Copy to a peer, pull from one, contend through the mapping, or contend through MPI."},
    {"heap", "host,gpu", "host,gpu", "Where the ranks' memory lies. For rma it is host only."},
    {"ranks", "all", "2", "Processes; `all` is one for each CPU or GPU, and at least two.",
     ATOMBURN_KEY_COUNT, 2, 1024},
    {"bytes", "sweep", "sweep",
     "Of a message of put or get; `sweep` is 4, 7, 128, 65537, 4MiB and more than the caches hold.",
     ATOMBURN_KEY_BYTES, 1, uint64_t{64} << 30},
    {"group", "thread,warp,block,grid", "thread,warp,block,grid",
     "What copies a message on a GPU."},
    {"threads", "sweep", "sweep",
     "In the warp or in each block; `sweep` is 768 and the powers of two, as far as the GPU goes.",
     ATOMBURN_KEY_COUNT, 1, 1024},
    ledger::OpKey("add,min,xor,exchange,cas"),
    ledger::TypeKey("u32,i64"),
    ledger::PatternKey("same,scattered"),
};

class ShmemPlugin : public Plugin {
 public:
  Inventory Discover() override {
    const gpu::Machine& machine = machine_.emplace();
    std::error_code missing;
    const uint64_t room = std::filesystem::space("/dev/shm", missing).available;
    hardware_ = {FindSockets(), missing ? 0 : room, machine.Gpus(), machine.WhyNone()};

    Inventory inventory = machine.Describe();
    // A GPU that cannot be opened is the gpu plugin's to report.
    std::erase_if(inventory.parts, [](const Part& part) { return !part.problem.empty(); });
    inventory.versions["MPI"] = mpi::Version();
    for (const Socket& socket : hardware_.sockets) inventory.parts.push_back(socket.part);
    return inventory;
  }

  std::vector<Case> Plan(const Matrix& point) override { return PlanCases(hardware_, point); }
  AtomburnGroup Join() override { return mpi::Join(); }
  std::unique_ptr<Runner> Start(const Job& job) override { return StartRank(job); }

 private:
  std::optional<gpu::Machine> machine_;
  Hardware hardware_;
};

}  // namespace
}  // namespace atomburn::shmem

ATOMBURN_PLUGIN(atomburn::shmem::ShmemPlugin,
                "Processes copy to, pull from and contend for each other's memory.",
                atomburn::shmem::kKeys);
