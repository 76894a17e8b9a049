#include "plugins/shmem/runner.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <random>

#include "plugins/gpu_runtime/machine.h"
#include "plugins/shmem/atomics_round.h"
#include "plugins/shmem/copy_round.h"
#include "plugins/shmem/gpu_heap.h"
#include "plugins/shmem/host_heap.h"
#include "plugins/shmem/plan.h"
#include "plugins/shmem/rma_window.h"
#include "plugins/topology/topology.h"

namespace atomburn::shmem {
namespace {

constexpr size_t kMiB = 1 << 20;

const std::string& PartOf(const Job& job, U32 rank) { return job.parts[rank % job.parts.size()]; }

// Each rank stamps both ends of its share, and all must find the stamps through their mappings.
void CheckMappings(Heap& heap, size_t bytes, const Group& group,
                   const std::vector<std::string>& names) {
  const U64 stamp = ledger::Derive(getpid(), group.rank());
  const size_t offsets[] = {0, bytes - sizeof(U64)};
  for (const size_t offset : offsets) heap.Store(offset, BytesOf(stamp + offset));
  const std::vector<U64> stamps = group.AllGather(std::vector{stamp});
  for (U32 rank = 0; rank < group.size(); ++rank) {
    for (const size_t offset : offsets) {
      if (heap.Base(rank) == nullptr || heap.Peek(rank, offset) != stamps[rank] + offset) {
        throw std::runtime_error(fmt::format("what {} has mapped is not the heap of {}",
                                             names[group.rank()], names[rank]));
      }
    }
  }
  group.Barrier();
}

class Rank : public Runner {
 public:
  explicit Rank(const Job& job)
      : job_(job), cpus_(CpusOf(FindSockets(), {PartOf(job, job.group.rank())})) {
    if (job.group.size() < 2) throw std::runtime_error("shmem needs at least two ranks");
    for (U32 rank = 0; rank < job.group.size(); ++rank) {
      names_.push_back(fmt::format("rank {} ({})", rank, PartOf(job, rank)));
    }
    MoveTo(/*seed=*/0);
    if (cpus_.empty()) OpenGpus();
    size_t heap_bytes = 0;
    for (const Matrix& matrix : job.cases) {
      if (matrix.at("test") != "rma") {
        if (HeapBytes(matrix) <= room_) heap_bytes = std::max(heap_bytes, HeapBytes(matrix));
      } else if (!window_) {
        window_ = MakeRmaWindow(job.group, HeapBytes(matrix));
      }
    }
    if (heap_bytes == 0) return;
    heap_ = cpus_.empty() ? OpenGpuHeap(heap_bytes) : MakeHostHeap(job.group, heap_bytes);
    CheckMappings(*heap_, heap_bytes, job.group, names_);
    copies_.emplace(*heap_, job.group, names_);
  }

  Result Run(const Round& round) override {
    MoveTo(round.seed);
    const Matrix& matrix = job_.cases.at(round.case_index);
    if (HeapBytes(matrix) > room_) {
      return {.status = ATOMBURN_UNSUPPORTED,
              .message = fmt::format("each rank needs {} MiB of GPU memory, and has room for {}; "
                                     "free some, or lower `bytes`",
                                     (HeapBytes(matrix) - 1) / kMiB + 1, room_ / kMiB)};
    }
    if (IsCopy(matrix)) return copies_->Run(round, matrix);
    Arena& arena = matrix.at("test") == "rma" ? *window_ : *heap_;
    return RunAtomicsRound(arena, job_.group, names_, round, matrix);
  }

 private:
  // Free memory is read here and not for the plan, when other workloads may hold most of it.
  void OpenGpus() {
    const gpu::Machine& machine = machine_.emplace();
    for (U32 rank = 0; rank < job_.group.size(); ++rank) {
      devices_.push_back(machine.Find(PartOf(job_, rank)).front());
    }
    room_ = RoomForEach(job_.group, devices_);
  }

  std::unique_ptr<Heap> OpenGpuHeap(size_t bytes) {
    std::vector<ledger::Kind> kinds;
    for (const Matrix& matrix : job_.cases) {
      if (!IsCopy(matrix)) kinds.push_back(ledger::KindOf(matrix).value());
    }
    return MakeGpuHeap(job_.group, devices_, bytes, kinds);
  }

  // Ranks on one socket take different CPUs while they last, and other ones in each round.
  void MoveTo(U64 seed) const {
    if (cpus_.empty()) return;
    std::vector<int> cpus = cpus_;
    std::ranges::shuffle(cpus, std::mt19937_64(seed));
    // Hosts may be containers on one machine, so they count like ranks on one socket.
    const size_t sockets = job_.spans_hosts ? 1 : job_.parts.size();
    PinThisThread(cpus[job_.group.rank() / sockets % cpus.size()]);
  }

  Job job_;
  std::vector<int> cpus_;  // None for a rank on a GPU.
  std::vector<std::string> names_;
  std::optional<gpu::Machine> machine_;
  std::vector<gpu::Device*> devices_;  // Of each rank.
  size_t room_ = SIZE_MAX;             // For a share of the heap.
  std::unique_ptr<Arena> window_;
  std::unique_ptr<Heap> heap_;
  std::optional<CopyRounds> copies_;
};

}  // namespace

std::unique_ptr<Runner> StartRank(const Job& job) { return std::make_unique<Rank>(job); }

}  // namespace atomburn::shmem
