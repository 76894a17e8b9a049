#include "plugins/shmem/gpu_heap.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "plugins/gpu_agent/team.h"
#include "plugins/shmem/host_team.h"
#include "plugins/shmem/kernel_sources.h"
#include "plugins/shmem/launch.h"
#include "plugins/shmem/routes.h"

namespace atomburn::shmem {
namespace {

// Processes on one GPU take turns of about 2 ms, so each needs a round that holds several.
constexpr double kSecondsForEachSharer = 0.01;
// A kernel sets aside half as many for the thread that plants a fault.
constexpr size_t kLeastEntries = size_t{1} << 17;

// With other sizes a peer's mapping can be several times slower, and HIP may refuse the handle.
size_t InLargePages(size_t bytes) {
  constexpr size_t kLargePage = size_t{2} << 20;
  return (bytes + kLargePage - 1) / kLargePage * kLargePage;
}

struct Interval {
  U64 begin, end;  // By the host's clock.
};

class GpuHeap : public Heap {
 public:
  GpuHeap(const Group& group, const std::vector<gpu::Device*>& devices, size_t bytes_each,
          const std::vector<ledger::Kind>& kinds, gpu::Source hand_off)
      : group_(group),
        devices_(devices),
        device_(*devices.at(group.rank())),
        grid_blocks_(GridBlocks(device_.facts(), std::ranges::count(devices, &device_))),
        hand_off_(std::move(hand_off)),
        stream_(device_.NewStream()),
        state_(device_.Allocate(gpu::MemoryKind::kDevice, sizeof(LaunchState))),
        mine_(device_.Allocate(gpu::MemoryKind::kFine, InLargePages(bytes_each))) {
    std::vector<gpu::Source> sources = {hand_off_};
    for (const ledger::Kind& kind : kinds) {
      sources.push_back(gpu::ContendSource(VariantOf(kind), /*instrumented=*/false));
    }
    kernels_.Prefetch(device_, sources);
    for (const gpu::IpcHandle& handle : group.AllGather(std::vector{device_.Export(mine_)})) {
      shares_.push_back(shares_.size() == group.rank() ? mine_ : device_.Import(handle));
    }
  }
  ~GpuHeap() override {
    // Every rank closes its mappings before any frees. A rank that has failed would wait alone.
    shares_.clear();
    if (std::uncaught_exceptions() == 0) group_.Barrier();
  }

  U8* Base(U32 rank) const override { return shares_[rank].get(); }
  U64 Peek(U32 rank, size_t offset) override {
    U64 word = 0;
    Copy(&word, Base(rank) + offset, sizeof word);
    return word;
  }
  void Store(size_t offset, std::span<const U8> bytes) override {
    Copy(mine_.get() + offset, bytes.data(), bytes.size());
  }
  void Load(size_t offset, std::span<U8> bytes) override {
    Copy(bytes.data(), mine_.get() + offset, bytes.size());
  }

  Seating Seat(const Contest& contest) const override {
    const gpu::Shape shape = ShapeOf(contest);
    return {shape.layout, shape.Accounts()};
  }

  Returns Contend(const Shift& shift) override {
    gpu::Shape shape = ShapeOf(shift);
    shape.kernels = 1;  // The others are other ranks'.
    const auto sharers = std::ranges::count(devices_, devices_[0]);
    const double seconds =
        std::max(shift.seconds, sharers > 1 ? kSecondsForEachSharer * sharers : 0);
    team_.Prepare({.variant = VariantOf(shift.kind),
                   .shape = shape,
                   .seats = {{&device_, Base(shift.owner)}},
                   .terms = shift.terms,
                   .seconds = seconds,
                   .first_agent = group_.rank() * shape.threads(),
                   .first_party = group_.rank(),
                   .rests = sharers < std::ssize(devices_) && gpu::NeedsRests(shift.kind),
                   .fault = shift.fault,
                   .max_entries = shift.witness ? std::max(shift.max_entries, kLeastEntries) : 0});
    Returns returns{.tallies = std::vector<ledger::Tally>(shift.layout.words)};
    group_.Barrier();
    const U64 begin = HostTeam::Nanoseconds();
    team_.Start();
    team_.Finish(returns.tallies, returns.entries);
    // A witness kernel ends when its record is full.
    returns.apart = !shift.witness && !AllMet({begin, HostTeam::Nanoseconds()}, seconds);
    return returns;
  }

  Receipt RunHandOff(const Orders& orders, const Matrix& matrix) override {
    const gpu::Facts& facts = device_.facts();
    const std::string& team = matrix.at("group");
    const gpu::Grid grid{team == "grid" ? grid_blocks_ : 1,
                         team == "thread" ? 1 : static_cast<U32>(Number(matrix, "threads"))};
    const Launch launch{.orders = orders,
                        .state = reinterpret_cast<LaunchState*>(state_.get()),
                        .nanoseconds_per_tick = U64(std::llround(1e9 / facts.ticks_per_second)),
                        .one_warp = team == "warp"};
    const gpu::Kernel& kernel = kernels_.Get(device_, hand_off_, "RunHandOff");
    stream_->Clear(launch.state, sizeof(LaunchState));
    stream_->Wait();
    group_.Barrier();
    stream_->Launch(kernel, grid, launch);
    stream_->Wait();
    LaunchState state{};
    Copy(&state, launch.state, sizeof state);
    return state.receipt;
  }

 private:
  gpu::Shape ShapeOf(const Contest& contest) const {
    const Routes routes(devices_, *devices_[contest.owner]);
    return gpu::ShapeFor(
        VariantOf(contest.kind), routes.get(),
        {.pattern = contest.pattern, .max_entries = contest.witness ? ledger::kMaxEntries : 0});
  }

  // A kernel's threads contend among themselves, so their replies do not show that other ranks came
  // between. But if each kernel ran for `seconds`, and all within twice that, all ran in the
  // middle.
  bool AllMet(Interval mine, double seconds) const {
    const std::vector<Interval> all = group_.AllGather(std::vector{mine});
    const U64 begin = std::ranges::min(all, {}, &Interval::begin).begin;
    const U64 end = std::ranges::max(all, {}, &Interval::end).end;
    return static_cast<double>(end - begin) < 2e9 * seconds;
  }

  void Copy(void* to, const void* from, size_t bytes) {
    stream_->Copy(to, from, bytes);
    stream_->Wait();
  }

  Group group_;
  std::vector<gpu::Device*> devices_;
  gpu::Device& device_;
  U32 grid_blocks_;
  gpu::Source hand_off_;
  gpu::Kernels kernels_;
  gpu::Team team_{kernels_};
  std::unique_ptr<gpu::Stream> stream_;
  gpu::Memory state_;
  gpu::Memory mine_;
  std::vector<gpu::Memory> shares_;
};

}  // namespace

gpu::Source HandOffSource() {
  return {"#include \"plugins/shmem/handoff.hip\"\n",
          {std::begin(gpu::kShmemSources), std::end(gpu::kShmemSources)}};
}

// Blocks wait for each other and for other ranks, so all that share the units must fit at once.
U32 GridBlocks(const gpu::Facts& facts, size_t sharers) {
  return facts.time_sliced ? facts.units : std::max<U32>(facts.units / sharers, 1);
}

size_t RoomForEach(const Group& group, const std::vector<gpu::Device*>& devices) {
  gpu::Device* mine = devices.at(group.rank());
  // Kernels and their records need some too.
  const size_t room = mine->FreeBytes() / 16 * 15 / std::ranges::count(devices, mine);
  return std::ranges::min(group.AllGather(std::vector{room}));
}

std::unique_ptr<Heap> MakeGpuHeap(const Group& group, const std::vector<gpu::Device*>& devices,
                                  size_t bytes_each, const std::vector<ledger::Kind>& kinds,
                                  const gpu::Source& hand_off) {
  return std::make_unique<GpuHeap>(group, devices, bytes_each, kinds, hand_off);
}

}  // namespace atomburn::shmem
