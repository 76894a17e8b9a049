// shmem_baseline WHAT BYTES SECONDS: what the shmem plugin does, unchecked. Prints rates a second,
// summed over the ranks. WHAT is host, gpu or atomics under mpiexec, or gpu-alone without it.
#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

#include "plugins/gpu_runtime/machine.h"
#include "plugins/mpi/world.h"
#include "plugins/shmem/gpu_heap.h"
#include "plugins/shmem/host_heap.h"
#include "plugins/shmem/host_team.h"
#include "plugins/topology/topology.h"

namespace atomburn::shmem {
namespace {

constexpr double kRoundSeconds = 0.05;
constexpr size_t kHeader = 4096;
constexpr U64 kPatience = 20'000'000'000;

constexpr char kPlainKernel[] = R"(
#include "plugins/shmem/device_team.h"
using namespace atomburn::shmem;

struct PlainTeam : DeviceTeam {
  LEDGER_INLINE PlainTeam(const Launch& launch, U64* shared) : DeviceTeam(launch, shared) {}
  LEDGER_INLINE static void Generate(U64* words, U64 first, U64 last, Payload payload) {
    for (U64 at = first + 2 * index(); at < last; at += 2 * size()) {
      *reinterpret_cast<Pair*>(words + at) = {payload.start, payload.key};
    }
  }
  template <class Report>
  LEDGER_INLINE static U64 Compare(const U64* words, U64 first, U64 last, Payload,
                                   const Report& report) {
    U64 sum = 0;
    const U64 read = Read(words, first, last, [&](U64, Pair seen) { sum ^= seen.low ^ seen.high; });
    if (sum == 1) report(first, sum);  // Only keeps the reads alive.
    return read;
  }
};

GPU_KERNEL(RunHandOff, Launch) {
  GPU_SHARED(U64, shared, 2);
  PlainTeam team(parameters, shared);
  HandOff<PlainTeam>(team, parameters.orders, &parameters.state->receipt).Run();
})";

SHMEM_WIDEST_VECTORS void StoreLoop(U64* words, U64 count, U64 value) {
  StoreCached(words, count, [=] { return value; });
}

SHMEM_WIDEST_VECTORS U64 LoadLoop(const U64* words, U64 count) {
  U64 sums[kLineWords] = {};
  for (; count >= kBlockWords; count -= kBlockWords, words += kBlockWords) {
    FetchAhead(words, count);
#pragma GCC unroll 1  // So that GCC vectorises this loop, and not the outer one.
    for (U64 i = 0; i < kLineWords; ++i) {
      sums[i] |= words[i] | words[i + 8] | words[i + 16] | words[i + 24];
    }
  }
  for (U64 i = 0; i < count; ++i) sums[0] |= words[i];
  return std::reduce(sums, sums + kLineWords, U64{0}, std::bit_or());
}

// Which way of writing is faster depends on the size and the CPU.
enum Writing { kMemset, kCached, kStreamed };

template <Writing kWriting>
struct PlainTeam : HostTeam {
  PlainTeam() : HostTeam(Stores::kStreamed) {}

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): HandOff is a template.
  void Generate(U64* words, U64 first, U64 last, Payload payload) const {
    if (kWriting == kStreamed) return HostTeam::Generate(words, first, last, payload);
    if (kWriting == kCached) return StoreLoop(words + first, last - first, payload.key);
    std::memset(words + first, static_cast<U8>(payload.key), (last - first) * sizeof(U64));
  }
  template <class Report>
  static U64 Compare(const U64* words, U64 first, U64 last, Payload, const Report& report) {
    if (LoadLoop(words + first, last - first) == 1) report(first, 1);
    return last - first;
  }
};

double Now() { return static_cast<double>(HostTeam::Nanoseconds()) / 1e9; }

// Calls `step`, which returns its amount of work, for one round.
template <class Step>
double Repeat(const Step& step) {
  double amount = 0;
  for (const double until = Now() + kRoundSeconds; Now() < until;) amount += step();
  return amount;
}

class Baseline {
 public:
  Baseline(const Group& group, size_t bytes, double seconds)
      : group_(group), bytes_(bytes), seconds_(seconds) {}

  std::string OnHost() {
    const auto heap = MakeHostHeap(group_, kHeader + bytes_);
    const auto hand_off = [&](auto team) {
      return Rate([&] {
        const Orders orders = Prepare(*heap);
        Receipt receipt{};
        group_.Barrier();
        HandOff(team, orders, &receipt).Run();
        return receipt.bytes_checked;
      });
    };
    const std::vector<U8> source(bytes_, 1);
    U8* target = heap->Base(Next()) + kHeader;
    const double copy = Rate([&] {
      return Repeat([&] {
        std::memcpy(target, source.data(), bytes_);
        return bytes_;
      });
    });
    const double set = hand_off(PlainTeam<kMemset>());
    const double cached = hand_off(PlainTeam<kCached>());
    const double streamed = hand_off(PlainTeam<kStreamed>());
    return fmt::format(R"({{"memset": {}, "cached": {}, "streamed": {}, "copy": {}}})", set, cached,
                       streamed, copy);
  }

  std::string OnGpu() {
    gpu::Device& device = Gpu();
    return fmt::format(R"({{"plain": {}}})", OnGpu(device, PlainSource()));
  }

  // One process hands off to itself, so that no waiting for a time slice hides what checking costs.
  std::string OnGpuAlone() {
    gpu::Device& device = Gpu();
    const double checked = OnGpu(device, HandOffSource());
    const double plain = OnGpu(device, PlainSource());
    const gpu::Memory from = device.Allocate(gpu::MemoryKind::kFine, bytes_);
    const gpu::Memory to = device.Allocate(gpu::MemoryKind::kFine, bytes_);
    const auto stream = device.NewStream();
    const double copy = Rate([&] {
      return Repeat([&] {
        constexpr int kQueued = 32;
        for (int i = 0; i < kQueued; ++i) stream->Copy(to.get(), from.get(), bytes_);
        stream->Wait();
        return kQueued * bytes_;
      });
    });
    return fmt::format(R"({{"checked": {}, "plain": {}, "copy": {}}})", checked, plain, copy);
  }

  // Adds to one 64-bit word.
  std::string Atomics() {
    constexpr int kBatch = 32;
    const auto heap = MakeHostHeap(group_, kHeader);
    const std::atomic_ref word(*reinterpret_cast<U64*>(heap->Base(0)));
    const double mapped = Rate([&] {
      return Repeat([&] {
        [[maybe_unused]] volatile U64 reply = 0;
        for (int i = 0; i < 64 * kBatch; ++i) reply = word.fetch_add(1, std::memory_order_relaxed);
        return 64 * kBatch;
      });
    });
    void* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_allocate(kHeader, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&base), &window);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    const double rma = Rate([&] {
      return Repeat([&] {
        const U64 one = 1;
        U64 replies[kBatch];
        for (U64& reply : replies)
          MPI_Fetch_and_op(&one, &reply, MPI_UINT64_T, 0, 0, MPI_SUM, window);
        MPI_Win_flush(0, window);
        return kBatch;
      });
    });
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return fmt::format(R"({{"atomics": {}, "rma": {}}})", mapped, rma);
  }

 private:
  static gpu::Source PlainSource() { return {kPlainKernel, HandOffSource().headers}; }

  gpu::Device& Gpu() {
    const std::vector<gpu::Device*> gpus =
        machine_.emplace(gpu::OwnFolder() / "../lib/atomburn/gpu").Gpus();
    return *gpus.at(group_.rank() % std::max<size_t>(gpus.size(), 1));
  }

  double OnGpu(gpu::Device& device, const gpu::Source& source) {
    const auto heap =
        MakeGpuHeap(group_, std::vector(group_.size(), &device), kHeader + bytes_, {}, source);
    const Matrix team{{"group", "grid"}, {"threads", std::to_string(device.facts().max_threads)}};
    return Rate([&] { return heap->RunHandOff(Prepare(*heap), team).bytes_checked; });
  }

  U32 Next() const { return (group_.rank() + 1) % group_.size(); }

  // A put to the next rank.
  Orders Prepare(Heap& heap) const {
    constexpr size_t kAnswer = 256;
    constexpr U64 kStream = 0x243f6a8885a308d3;
    for (const size_t offset : {size_t{0}, kAnswer})
      heap.Store(offset, BytesOf(SignalFor(kStream, 0)));
    const auto channel = [&](U32 writer, U32 reader) {
      auto* words = reinterpret_cast<U64*>(heap.Base(reader));
      return Channel{kStream, words, words, reinterpret_cast<U64*>(heap.Base(writer) + kAnswer)};
    };
    const U32 rank = group_.rank();
    return {.out = channel(rank, Next()),
            .in = channel((rank + group_.size() - 1) % group_.size(), rank),
            .range = {kHeader, kHeader + bytes_},
            .nanoseconds = static_cast<U64>(kRoundSeconds * 1e9),
            .patience = kPatience};
  }

  // After one round to warm up. The ranks move between cores, as the plugin's do.
  template <class Round>
  double Rate(const Round& round) {
    const auto play = [&] {
      std::ranges::shuffle(cpus_, random_);
      if (!machine_) PinThisThread(cpus_[group_.rank() % cpus_.size()]);
      group_.Barrier();
      const std::vector<double> amounts =
          group_.AllGather(std::vector{static_cast<double>(round())});
      return std::reduce(amounts.begin(), amounts.end());
    };
    play();
    const double start = Now();
    double amount = 0;
    while (group_.AllGather(std::vector{Now() - start}).front() < seconds_) amount += play();
    return amount / (Now() - start);
  }

  Group group_;
  size_t bytes_;
  double seconds_;
  std::vector<int> cpus_ = FindSockets().front().cpus;
  std::mt19937_64 random_{bytes_};
  std::optional<gpu::Machine> machine_;
};

void Main(const std::string& what, size_t bytes, double seconds) {
  if (what == "gpu-alone") return fmt::println("{}", Baseline({}, bytes, seconds).OnGpuAlone());
  const AtomburnGroup world = mpi::Join();
  Baseline baseline(Group(world), bytes, seconds);
  const std::string rates = what == "host"  ? baseline.OnHost()
                            : what == "gpu" ? baseline.OnGpu()
                                            : baseline.Atomics();
  if (world.rank == 0) fmt::println("{}", rates);
  world.leave();
}

}  // namespace
}  // namespace atomburn::shmem

int main(int count, char** arguments) try {
  if (count != 4) throw std::invalid_argument("usage: shmem_baseline WHAT BYTES SECONDS");
  atomburn::shmem::Main(arguments[1], std::stoull(arguments[2]), std::stod(arguments[3]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
