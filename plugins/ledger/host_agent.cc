#include "plugins/ledger/host_agent.h"

#include "plugins/ledger/faults.h"
#include "plugins/ledger/host_memory.h"
#include "plugins/ledger/host_scales.h"
#include "plugins/ledger/witness.h"

namespace atomburn::ledger {
namespace {

constexpr size_t kOperationsBetweenClocks = 2048;
// Plain traffic moves a cache line twice, and should not crowd out the atomics.
constexpr size_t kOperationsBetweenChurns = 512;

template <class A, int kLanes>
class Shift {
 public:
  explicit Shift(const HostAgent& agent) : agent_(agent), recorder_{agent.entries, agent.agent} {
    accounts_.reserve(agent.layout.words / kLanes);
    for (U32 word = 0; word < agent.layout.words; word += kLanes) {
      accounts_.emplace_back(agent.terms, word, agent.agent);
    }
  }

  std::vector<Tally> Run() {
    bool planted = false;
    if (agent_.fault != ATOMBURN_FAULT_NONE) {
      const std::chrono::duration<double> left = agent_.until - HostAgent::Clock::now();
      ContendUntil(HostAgent::After(left.count() * agent_.fault_progress));
      const size_t group = agent_.terms.seed % accounts_.size();
      HostMemory<A> memory = MemoryOf(group);
      recorder_.first_word = group * kLanes;
      planted = Plant(agent_.fault, agent_.terms.seed, memory, accounts_[group], recorder_);
    }
    ContendUntil(agent_.until);

    std::vector<Tally> tallies(agent_.layout.words);
    for (size_t word = 0; word < tallies.size(); ++word) {
      tallies[word] = accounts_[word / kLanes].Close(agent_.terms, word % kLanes);
    }
    tallies[0].planted = planted;
    tallies[0].bad_neighbours = bad_neighbours_;
    return tallies;
  }

 private:
  HostMemory<A> MemoryOf(size_t group) const {
    const Layout& layout = agent_.layout;
    return {agent_.region + layout.Offset(group * kLanes), layout.stride,
            agent_.region + layout.Offset(0) - 1};
  }

  void ContendUntil(HostAgent::Clock::time_point until) {
    HostAgent::Clock::time_point now;
    do {
      agent_.entries != nullptr ? SweepRecording() : SweepFast();
      do now = HostAgent::Clock::now();
      while (agent_.rest.Covers(std::chrono::nanoseconds(now.time_since_epoch()).count()));
    } while (now < until && !MustStop());
  }

  bool MustStop() const {
    return (agent_.stop != nullptr && agent_.stop->load(std::memory_order_relaxed)) ||
           (agent_.entries != nullptr && agent_.entries->size() >= agent_.max_entries);
  }

  // Checks words side by side, where there are several and the CPU can.
  void SweepFast() {
    if constexpr (kLanes == 1) return Sweep<OneByOne>(forget_);
#ifdef __x86_64__
    if constexpr (kLanes > 1) {
      if (__builtin_cpu_supports("x86-64-v3")) return SweepWithAvx2();
    }
#endif
    SweepRecording();
  }

  [[gnu::noinline]] void SweepRecording() { Sweep<OneByOne>(recorder_); }
#ifdef __x86_64__
  [[gnu::target("avx2,bmi2")]] void SweepWithAvx2() { Sweep<Avx2Scales>(forget_); }
#endif

  // Visits every word at least once.
  template <class Scales, class Sink>
  LEDGER_INLINE void Sweep(Sink& sink) {
    constexpr size_t kBatch = size_t{HostSteps(kLanes)} * kLanes;
    const size_t groups = accounts_.size();
    const U8 guard = GuardByte(agent_.terms.seed, agent_.churn_offset);
    size_t group = 0;
    for (size_t left = std::max(groups, kOperationsBetweenClocks / kBatch); left > 0; --left) {
      HostMemory<A> memory = MemoryOf(group);
      recorder_.first_word = group * kLanes;
      Contend<HostSteps(kLanes), kLanes, Scales>(memory, &accounts_[group], sink);
      if (agent_.churn_offset != 0 && left * kBatch % kOperationsBetweenChurns == 0) {
        bad_neighbours_ += Churn(agent_.region + agent_.churn_offset, guard);
      }
      group = group + 1 == groups ? 0 : group + 1;
    }
  }

  const HostAgent& agent_;
  Recorder recorder_;
  Forget forget_;
  std::vector<Account<A, kLanes>> accounts_;
  U64 bad_neighbours_ = 0;
};

}  // namespace

Layout HostLayout(const std::string& pattern, const Kind& kind) {
  return Layout::For(pattern, kind, pattern == "scattered" ? kHostScatteredWords : kHostLanes,
                     kHostWideWords);
}

bool IsCasLoopOnHost(const Kind& kind) {
  // x86 has locked and, or and xor, but they return nothing.
  if (kind.op == Op::kAdd || kind.op == Op::kSub) return kind.is_float;
  return kind.op != Op::kExchange && kind.op != Op::kCas;
}

std::vector<Tally> HostAgent::Run() const {
  return Visit(kind, [&]<class A>(A) {
    return VisitLanes(layout, [&](auto lanes) { return Shift<A, lanes>(*this).Run(); });
  });
}

}  // namespace atomburn::ledger
