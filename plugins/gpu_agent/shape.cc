#include "plugins/gpu_agent/shape.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "plugins/gpu_agent/kernel/parameters.h"

namespace atomburn::gpu {
namespace {

static_assert(kMarginBytes == ledger::Layout::kGuardBytes);

constexpr U64 kMostThreads = 1U << 22;
constexpr U64 kUsualBlock = 256;
constexpr U64 kMostBlocksInUnit = 16;
constexpr U64 kWideRivals = 8;
// A CAS succeeds once in a trip to memory, however many threads try. More of them only lengthen
// the trip, and a loop's work grows with their square.
constexpr U64 kLoopRivals = 8;
constexpr U64 kCasRivals = 2048;
constexpr double kLongestBatchSeconds = 2;

// A round ends only when every thread has finished its batch, so slow memory gets few threads.
struct Reach {
  double operations_per_second;  // On one word, roughly.
  U64 threads, wide_threads;
};
constexpr Reach kOwnMemory{1e9, kMostThreads, kMostThreads};
constexpr Reach kFabric{5e7, 1U << 15, 1U << 17};
constexpr Reach kPcie{1e6, 512, 1U << 14};

U64 DivideUp(U64 a, U64 b) { return (a + b - 1) / b; }

class Shaper {
 public:
  Shaper(const Variant& variant, std::span<const Route> routes, const Wish& wish)
      : variant_(variant),
        wish_(wish),
        gpu_(*std::ranges::min(routes, {}, [](Route route) { return route.gpu->units; }).gpu),
        kernels_(routes.size() * wish.kernels_each),
        loops_(MayLoop(variant, gpu_.vendor)),
        wide_(wish.pattern == "wide"),
        group_(wish.pattern == "same" || wish.pattern == "uniform" ? 1 : gpu_.warp) {
    const bool roams = variant.memory == MemoryKind::kManaged;
    for (const Route& route : routes) {
      if (route.link == nullptr) continue;
      const Reach& reach = route.link->fabric && !roams ? kFabric : kPcie;
      if (reach.threads < reach_.threads) reach_ = reach;
    }
    const auto on_first = std::ranges::count(routes, routes[0].gpu, &Route::gpu);
    neighbours_ = on_first * wish.kernels_each;
    // Only for a kernel that is alone: on a GPU that holds fewer, some blocks just start late.
    const bool dense = wide_ && !loops_ && !variant.own_words() && kernels_ == 1;
    unit_threads_ = gpu_.max_threads;
    if (dense) unit_threads_ = unit_threads_ * DenseThreads(variant.kind.bytes) / kLargestBlock;
  }

  Shape Make() const {
    const Grid grid = Shrunk(variant_.own_words() ? GridForOwnWords() : GridForCommonWords());
    // Thread t of every kernel has the same word, unless blocks have their own.
    const U64 parties = variant_.own_words() ? 1 : kernels_;
    const U64 sharing = U64{grid.threads} * (variant_.own_words() ? 1 : grid.blocks);
    const U64 wide_words = WideWords(std::min(sharing, ResidentThreads(grid.threads)), parties);
    Shape shape{grid, static_cast<uint32_t>(kernels_),
                ledger::Layout::For(wish_.pattern, variant_.kind, group_, wide_words),
                wish_.pattern == "scattered"};
    const U64 rivals = DivideUp(sharing, shape.layout.words) * parties;
    if (variant_.own_words()) {
      shape.block_words = shape.layout.words;
      shape.layout.words *= grid.blocks * kernels_;
      if (group_ == 1) shape.layout.stride = kMarginBytes;
    }
    shape.problem = Problem(shape, rivals);
    return shape;
  }

 private:
  // For one kernel.
  U64 Budget() const {
    const U64 full = gpu_.units * unit_threads_ / neighbours_;
    const U64 wide_threads = reach_.wide_threads / (loops_ ? kWideRivals : 1);
    return std::min(full, (wide_ ? wide_threads : reach_.threads) / kernels_);
  }

  // A full GPU gets 64 KiB of words or more, the least that keeps every cache slice busy.
  U64 WideWords(U64 threads, U64 parties) const {
    return DivideUp(threads, DivideUp(kWideRivals, parties) * group_) * group_;
  }

  // Only threads that run at the same time can contend.
  U64 ResidentThreads(U64 threads) const {
    return std::max<U64>(ResidentBlocks(threads), 1) * threads;
  }

  // Of all threads that share a group of words.
  U64 MostRivals() const {
    if (wide_) return kMostThreads;
    return group_ * (loops_                                 ? kLoopRivals
                     : variant_.kind.op == ledger::Op::kCas ? kCasRivals
                                                            : kMostThreads);
  }

  // For one kernel, if those on its GPU are to run side by side.
  U64 ResidentBlocks(U64 threads) const {
    const U64 in_unit = unit_threads_ / (DivideUp(threads, gpu_.warp) * gpu_.warp);
    return gpu_.units * std::min(in_unit, kMostBlocksInUnit) / neighbours_;
  }

  Grid Completed(U64 threads, U64 total) const {
    if (wish_.grid.threads != 0) threads = wish_.grid.threads;
    const U64 blocks = std::max<U64>(std::min(total / threads, ResidentBlocks(threads)), 1);
    return {wish_.grid.blocks != 0 ? wish_.grid.blocks : U32(blocks), U32(threads)};
  }

  Grid GridForOwnWords() const {
    const U64 spread = std::bit_floor(Budget() / gpu_.units);
    const U64 threads =
        std::min({std::max<U64>(spread, 2 * gpu_.warp), MostRivals(), U64{gpu_.max_threads}});
    // The host fills and audits 128 bytes for each scattered word, while the GPU waits.
    const bool scattered = wish_.pattern == "scattered";
    return Completed(threads, scattered ? std::min(Budget(), gpu_.units * threads) : Budget());
  }

  // Spreads the threads over as many multiprocessors as whole warps allow.
  Grid GridForCommonWords() const {
    const U64 total = std::max(std::min(Budget(), MostRivals() / kernels_), group_);
    const U64 spread =
        std::bit_floor(total / (wish_.grid.blocks != 0 ? wish_.grid.blocks : gpu_.units));
    // Only lanes of one warp can have their operations merged, which a CAS loop's never are.
    const bool merges = variant_.uniform && !IsCasLoop(variant_.kind);
    const U64 least = total >= gpu_.warp ? gpu_.warp : merges ? total : 1;
    return Completed(std::clamp(spread, least, std::min<U64>(kUsualBlock, gpu_.max_threads)),
                     total);
  }

  Grid Shrunk(Grid grid) const {
    if (wish_.max_entries == 0) return grid;
    // Room for several batches each, or the threads would hardly overlap.
    const U64 most = (wish_.max_entries - kPlanterEntries) / (4 * kLeastEntriesEach * kernels_);
    grid.threads = std::min<U64>(grid.threads, most);
    grid.blocks = std::min<U64>(grid.blocks, most / grid.threads);
    return grid;
  }

  std::string Problem(const Shape& shape, U64 rivals) const {
    const auto [blocks, threads] = shape.grid;
    const U64 total = U64{blocks} * threads * kernels_;
    if (threads > gpu_.max_threads)
      return fmt::format("a block holds at most {} threads", gpu_.max_threads);
    if (total > kMostThreads) return fmt::format("a case takes at most {} threads", kMostThreads);
    if (shape.layout.bytes() > kMostRegionBytes) {
      return fmt::format("the words of {} blocks take over {} MiB", blocks, kMostRegionBytes >> 20);
    }
    if (kernels_ > 1 && blocks > ResidentBlocks(threads)) {
      return fmt::format("kernels run side by side only with at most {} such blocks each",
                         ResidentBlocks(threads));
    }
    const double attempts = static_cast<double>(total * ledger::kCycle * (loops_ ? rivals : 1));
    if (attempts > kLongestBatchSeconds * reach_.operations_per_second) {
      return fmt::format("{} threads would take seconds for one {} each on this memory; use fewer",
                         total, loops_ ? "CAS loop" : "operation");
    }
    return "";
  }

  const Variant& variant_;
  const Wish& wish_;
  const Facts& gpu_;
  U64 kernels_;
  bool loops_, wide_;
  U64 group_;
  Reach reach_ = kOwnMemory;
  U64 neighbours_;        // Kernels on one GPU.
  U64 unit_threads_ = 0;  // On one multiprocessor.
};

}  // namespace

std::vector<ledger::U32> Shape::Accounts() const {
  const U32 group = block_words != 0 ? block_words : layout.words;
  const U32 sharing = block_words != 0 ? grid.threads : threads();
  std::vector<ledger::U32> accounts(layout.words);
  for (U32 word = 0; word < layout.words; ++word) {
    accounts[word] = sharing / group + (word % group < sharing % group ? 1 : 0);
    if (block_words == 0) accounts[word] *= kernels;
  }
  return accounts;
}

Shape ShapeFor(const Variant& variant, std::span<const Route> routes, const Wish& wish) {
  return Shaper(variant, routes, wish).Make();
}

}  // namespace atomburn::gpu
