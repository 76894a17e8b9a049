#include "plugins/gpu_agent/team.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <thread>

#include "plugins/gpu_agent/kernel/parameters.h"

namespace atomburn::gpu {
namespace {

using ledger::Entry;
using ledger::Tally;

constexpr std::chrono::duration<double> kPatience{1};
// Waiting for a stream keeps a core busy, so most of a round is slept through.
constexpr std::chrono::microseconds kWakeEarly{500};
constexpr U32 kFoldFactor = 16;
constexpr size_t kGateBytes = 4096;

// Memory that only grows.
class Buffer {
 public:
  U8* Reserve(Device& device, MemoryKind kind, size_t bytes) {
    if (bytes > bytes_) {
      memory_ = device.Allocate(kind, bytes);
      bytes_ = bytes;
    }
    return get();
  }
  U8* get() const { return memory_.get(); }

 private:
  Memory memory_;
  size_t bytes_ = 0;
};

U32 DivideUp(U32 a, U32 b) { return (a + b - 1) / b; }

}  // namespace

uint32_t ChurnGap(const Contest& contest, uint32_t party) {
  const uint32_t gap = contest.variant.kind.bytes + contest.first_party + party;
  return contest.shape.scattered && gap < contest.shape.layout.stride ? gap : 0;
}

// One kernel, with its stream and its results.
class Team::Member {
 public:
  explicit Member(Device& device) : device_(device), stream_(device.NewStream()) {}

  void Prepare(Kernels& kernels, const Contest& contest, U32 seat, U32* gate) {
    const bool instrumented = contest.fault != ATOMBURN_FAULT_NONE || contest.max_entries > 0;
    contend_ = &kernels.Get(device_, ContendSource(contest.variant, instrumented), "Contend");
    if (fold_ == nullptr) fold_ = &kernels.Get(device_, FoldSource(), "Fold");
    grid_ = contest.shape.grid;
    parameters_ = Parameters(contest, seat, gate);
    AssignFault(contest, seat);
    ClearTallies();
    ClearEntries(contest);
  }

  void Launch() { stream_->Launch(*contend_, grid_, parameters_); }

  void Collect() {
    const U32 words = parameters_.words;
    const U32 threads = std::min(device_.facts().max_threads, 128U);
    for (U32 rows = rows_; rows > 1;) {
      const U32 slots = rows * words;
      rows = DivideUp(rows, kFoldFactor);
      stream_->Launch(*fold_, {DivideUp(rows * words, threads), threads},
                      FoldParameters{parameters_.tallies, slots, rows * words});
    }
    stream_->Copy(host_report_.get(), report_.get(), ReportBytes(1));
  }

  bool Finish(std::span<Tally> totals, std::vector<Entry>& entries) {
    std::vector<Entry> recorded(entry_count_);
    if (entry_count_ > 0)
      stream_->Copy(recorded.data(), entries_.get(), entry_count_ * sizeof(Entry));
    stream_->Wait();
    for (Entry entry : recorded) {
      if (entry.agent-- != 0) entries.push_back(entry);
    }
    const auto* control = reinterpret_cast<const Control*>(host_report_.get());
    const auto* tallies = reinterpret_cast<const Tally*>(control + 1);
    effective_ = 0;
    for (U32 word = 0; word < parameters_.words; ++word) {
      totals[parameters_.first_word + word] += tallies[word];
      effective_ += tallies[word].effective;
    }
    return control->met != 0;
  }

  bool HadEffectFrom(const Device& device) const { return &device == &device_ && effective_ > 0; }

 private:
  U64 Ticks(double seconds) const {
    return static_cast<U64>(seconds * device_.facts().ticks_per_second);
  }

  size_t ReportBytes(size_t rows) const {
    return sizeof(Control) + rows * parameters_.words * sizeof(Tally);
  }

  ContendParameters Parameters(const Contest& contest, U32 seat, U32* gate) const {
    const Shape& shape = contest.shape;
    return {.terms = contest.terms,
            .region = contest.seats[seat].region,
            .first_word = shape.block_words != 0 ? seat * shape.words() : 0,
            .words = shape.words(),
            .stride = static_cast<U32>(shape.layout.stride),
            .block_words = shape.block_words,
            .first_agent = contest.first_agent + seat * shape.threads(),
            .churn_gap = ChurnGap(contest, seat),
            .spell_long = (contest.terms.seed >> 16 & 1) != 0,
            .gate = gate,
            .party = seat,
            .parties = shape.kernels + contest.guests,
            .ticks = Ticks(contest.seconds),
            .patience = Ticks(kPatience.count()),
            .rest = RestOf(contest)};
  }

  ledger::Rest RestOf(const Contest& contest) const {
    if (!contest.rests) return {};
    const Facts& gpu = device_.facts();
    // The host is device 0.
    return ledger::RestFor(contest.terms.seed, 1 + gpu.ordinal, gpu.ticks_per_second);
  }

  void AssignFault(const Contest& contest, U32 seat) {
    const U32 threads = contest.shape.threads();
    const auto [agent, progress] =
        ledger::PlantingFor(contest.terms.seed, U64{threads} * contest.shape.kernels);
    if (agent / threads == seat) parameters_.fault = contest.fault;
    parameters_.planter = agent % threads;
    parameters_.ticks_after_fault = Ticks(contest.seconds * (1 - progress));
  }

  // Slots that no thread has stay empty, and no receipt outlives its round.
  void ClearTallies() {
    rows_ = parameters_.block_words != 0
                ? DivideUp(grid_.threads, parameters_.block_words)
                : DivideUp(grid_.blocks * grid_.threads, parameters_.words);
    host_report_.Reserve(device_, MemoryKind::kPinned, ReportBytes(1));
    U8* report = report_.Reserve(device_, MemoryKind::kDevice, ReportBytes(rows_));
    stream_->Clear(report, ReportBytes(rows_));
    parameters_.control = reinterpret_cast<Control*>(report);
    parameters_.tallies = reinterpret_cast<Tally*>(parameters_.control + 1);
  }

  void ClearEntries(const Contest& contest) {
    entry_count_ = 0;
    if (contest.max_entries == 0) return;
    const size_t threads = contest.shape.threads();
    parameters_.entries_each =
        (contest.max_entries - kPlanterEntries) / (threads * contest.shape.kernels);
    entry_count_ = threads * parameters_.entries_each + kPlanterEntries;
    U8* entries = entries_.Reserve(device_, MemoryKind::kDevice, entry_count_ * sizeof(Entry));
    stream_->Clear(entries, entry_count_ * sizeof(Entry));
    parameters_.entries = reinterpret_cast<Entry*>(entries);
  }

  Device& device_;
  Buffer report_, host_report_, entries_;
  std::unique_ptr<Stream> stream_;
  const Kernel* contend_ = nullptr;
  const Kernel* fold_ = nullptr;
  Grid grid_{};
  ContendParameters parameters_{};
  U32 rows_ = 0;  // Of slots, with one slot for each word.
  size_t entry_count_ = 0;
  U64 effective_ = 0;
};

Team::Team(Kernels& kernels) : kernels_(kernels) {}
Team::~Team() = default;

void Team::Prepare(const Contest& contest) {
  if (gate_ == nullptr) gate_ = contest.seats[0].device->Allocate(MemoryKind::kPinned, kGateBytes);
  std::memset(gate_.get(), 0, kGateBytes);
  parties_ = contest.seats.size() + contest.guests;
  length_ = std::chrono::duration<double>(contest.seconds);
  playing_.clear();
  for (U32 seat = 0; seat < contest.seats.size(); ++seat) {
    Device* device = contest.seats[seat].device;
    // Not by seat, which changes with the owner: streams beyond the GPU's queues take turns.
    const size_t nth =
        std::ranges::count(std::span(contest.seats).first(seat), device, &Seat::device);
    std::unique_ptr<Member>& member = members_[{device, nth}];
    if (member == nullptr) member = std::make_unique<Member>(*device);
    member->Prepare(kernels_, contest, seat, reinterpret_cast<U32*>(gate_.get()));
    playing_.push_back(member.get());
  }
}

// Streams may share a queue, where nothing must come between two kernels that are to overlap.
void Team::Start() {
  for (Member* member : playing_) member->Launch();
  started_ = std::chrono::steady_clock::now();
  for (Member* member : playing_) member->Collect();
}

bool Team::Meet(uint32_t guest) const {
  U32* flags = reinterpret_cast<U32*>(gate_.get());
  std::atomic_ref(flags[playing_.size() + guest]).store(1);
  const auto give_up = std::chrono::steady_clock::now() + kPatience;
  for (U32 party = 0; party < parties_; ++party) {
    while (std::atomic_ref(flags[party]).load() == 0) {
      if (std::chrono::steady_clock::now() > give_up) return false;
      std::this_thread::yield();
    }
  }
  return true;
}

bool Team::Finish(std::span<Tally> tallies, std::vector<Entry>& entries) {
  std::this_thread::sleep_until(started_ + length_ - kWakeEarly);
  bool together = true;
  for (Member* member : playing_) together &= member->Finish(tallies, entries);
  return together;
}

bool Team::HadEffect(const Device& device) const {
  return std::ranges::any_of(playing_, [&](Member* one) { return one->HadEffectFrom(device); });
}

}  // namespace atomburn::gpu
