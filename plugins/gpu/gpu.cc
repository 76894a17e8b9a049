// GPU atomics: every operation, memory and mix of agents, on NVIDIA and AMD.
#include "plugins/gpu/contend.h"
#include "plugins/gpu/edges.h"
#include "plugins/gpu/overloads.h"
#include "plugins/gpu/plan.h"
#include "plugins/topology/topology.h"

namespace atomburn::gpu {
namespace {

class GpuRunner : public Runner {
 public:
  GpuRunner(const Machine& machine, const Job& job)
      : cases_(job.cases), rig_(machine, job.parts), contend_(rig_) {
    // Contexts take a while to create, which is no stress time, but can be compiling time.
    CompileAhead({});
    for (Device* device : rig_.Devices(0)) rig_.StreamOf(*device);
  }

  Result Run(const Round& round) override {
    CompileAhead(round);
    const Matrix& matrix = cases_.at(round.case_index);
    if (matrix.at("test") == "contend") return contend_.Run(Setup(matrix), round);
    if (matrix.at("test") == "edges") return RunEdges(rig_, VariantOf(matrix), round);
    const Device& device = *rig_.Devices(round.seed)[0];
    return JudgeSnippets(device.compiler(), device.facts().architecture,
                         SnippetsFor(matrix, device.facts().vendor));
  }

 private:
  // Once for plain rounds, and once for those that plant a fault.
  void CompileAhead(const Round& round) {
    const bool instrumented = round.fault != ATOMBURN_FAULT_NONE;
    if (std::exchange(compiling_[instrumented], true)) return;
    std::vector<Source> sources = {FoldSource()};
    for (size_t ahead = 0; ahead < cases_.size(); ++ahead) {
      const Matrix& matrix = cases_[(round.case_index + ahead) % cases_.size()];
      const std::string& test = matrix.at("test");
      if (test == "contend") sources.push_back(ContendSource(VariantOf(matrix), instrumented));
      if (test == "edges") sources.push_back(EdgesSource(VariantOf(matrix)));
    }
    rig_.kernels().Prefetch(*rig_.Devices(round.seed)[0], sources);
  }

  std::vector<Matrix> cases_;
  Rig rig_;
  ContendTest contend_;
  bool compiling_[2] = {};
};

class GpuPlugin : public Plugin {
 public:
  Inventory Discover() override {
    platform_ = {.why_none = machine_.WhyNone()};
    const std::vector<Device*> gpus = machine_.Gpus();
    Inventory inventory = machine_.Describe();
    if (gpus.empty()) return inventory;
    const std::vector<Socket> sockets = FindSockets();
    for (const Device* gpu : gpus) {
      DescribedGpu described{gpu->facts(), SocketNear(sockets, gpu->facts().pci_bus_id).part.name};
      for (const Device* other : gpus) {
        const bool related = other->facts().vendor == gpu->facts().vendor;
        described.peers.push_back(related ? gpu->LinkTo(*other) : Link{});
      }
      platform_.gpus.push_back(std::move(described));
    }
    for (const Socket& socket : sockets) inventory.parts.push_back(socket.part);
    return inventory;
  }

  std::vector<Case> Plan(const Matrix& point) override { return PlanCases(platform_, point); }

  std::unique_ptr<Runner> Start(const Job& job) override {
    return std::make_unique<GpuRunner>(machine_, job);
  }

 private:
  Machine machine_;
  Platform platform_;
};

}  // namespace
}  // namespace atomburn::gpu

ATOMBURN_PLUGIN(atomburn::gpu::GpuPlugin, "Kernels, host threads and peer GPUs contend for words.",
                atomburn::gpu::kKeys);
