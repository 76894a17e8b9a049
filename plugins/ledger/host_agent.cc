#include "plugins/ledger/host_agent.h"

#include "plugins/ledger/host_pace.h"
#include "plugins/ledger/host_ring.h"

namespace atomburn::ledger {
namespace {

using Clock = Duty::Clock;

constexpr size_t kScatteredWords = 256;
constexpr size_t kWideWords = 1024;
constexpr size_t kOperationsBetweenClocks = 2048;
// Plain traffic moves a cache line twice, and should not crowd out the atomics.
constexpr size_t kOperationsBetweenChurns = 512;

template <class A>
class Shift {
 public:
  explicit Shift(const HostAgent& agent)
      : agent_(agent),
        duty_(agent.duty),
        route_(agent.region, duty_.layout, duty_.agent),
        recorder_(duty_.recorder()),
        rest_(agent.rests ? RestFor(duty_.terms.seed, 0, std::nano::den) : Rest{}),
        accounts_(duty_.OpenAccounts<A>()) {}

  std::vector<Tally> Run() {
    const auto address = [&](size_t word) { return agent_.region + duty_.layout.Offset(word); };
    std::vector<Tally> tallies = duty_.Serve(
        accounts_, [&](Clock::time_point until) { ContendUntil(until); },
        [&](size_t word) { return HostMemory<A>{address(word), address(0) - 1}; });
    tallies[0].bad_neighbours = bad_neighbours_;
    return tallies;
  }

 private:
  [[gnu::noinline]] void ContendUntil(Clock::time_point until) {
    const bool records = duty_.entries != nullptr;
    if (route_.words == 1)
      return records ? OnOneWord(until, recorder_) : OnOneWord(until, Forget{});
#ifdef __x86_64__
    if (!records && __builtin_cpu_supports("x86-64-v3")) return InVectors(until);
#endif
    InRing<typename A::Bits>(until);
  }

  template <class Sink>
  void OnOneWord(Clock::time_point until, const Sink sink) {
    Pace pace(duty_.agent);
    Repeat(until, Pace::kStretch, [&] {
      const U32 before = accounts_[0].surprises();
      pace.wants_short() ? Stretch<Pace::kShortBatch<A>>(sink) : Stretch<Pace::kLongBatch>(sink);
      pace.Note(accounts_[0].surprises() - before);
    });
  }

  template <int kBatch, class Sink>
  [[gnu::noinline]] void Stretch(const Sink sink) {
    const HostMemory<A> memory{route_.first};
    Account<A> account = accounts_[0];  // A copy can stay in registers.
    for (U32 done = 0; done < Pace::kStretch; done += kBatch)
      Contend<kBatch>(memory, &account, sink);
    accounts_[0] = account;
  }

#ifdef __x86_64__
  [[gnu::target("avx2,bmi2")]] void InVectors(Clock::time_point until) {
    InRing<Vector<typename A::Bits>>(until);
  }
#endif

  template <class Words>
  LEDGER_INLINE void InRing(Clock::time_point until) {
    Ring<A, Words> ring(route_, accounts_, recorder_);
    Repeat(until, kCycle * route_.words, [&]() __attribute__((always_inline)) { ring.Cycle(); });
  }

  // Calls `step`, which does so many operations, at least once.
  LEDGER_INLINE void Repeat(Clock::time_point until, size_t operations, const auto& step) {
    const U8 guard = GuardByte(duty_.terms.seed, agent_.churn_offset);
    do {
      for (size_t done = 0; done < kOperationsBetweenClocks;) {
        step();
        done += operations;
        if (agent_.churn_offset != 0 && done % kOperationsBetweenChurns < operations) {
          bad_neighbours_ += Churn(agent_.region + agent_.churn_offset, guard);
        }
      }
    } while (GoesOn(until));
  }

  // Rests first, if it is time to.
  bool GoesOn(Clock::time_point until) const {
    Clock::time_point now;
    do now = Clock::now();
    while (rest_.Covers(std::chrono::nanoseconds(now.time_since_epoch()).count()));
    const bool full = duty_.entries != nullptr && duty_.entries->size() >= duty_.max_entries;
    return now < until && !full;
  }

  const HostAgent& agent_;
  const Duty& duty_;
  const Route route_;
  const Recorder recorder_;
  const Rest rest_;
  std::vector<Account<A>> accounts_;
  U64 bad_neighbours_ = 0;
};

}  // namespace

Layout HostLayout(const std::string& pattern, const Kind& kind) {
  return Layout::For(pattern, kind, pattern == "scattered" ? kScatteredWords : kHostAdjacentWords,
                     kWideWords);
}

bool IsCasLoopOnHost(const Kind& kind) {
  // x86 has locked and, or and xor, but they return nothing.
  if (kind.op == Op::kAdd || kind.op == Op::kSub) return kind.is_float;
  return kind.op != Op::kExchange && kind.op != Op::kCas;
}

std::vector<Tally> HostAgent::Run() const {
  return Visit(duty.kind, [&]<class A>(A) { return Shift<A>(*this).Run(); });
}

}  // namespace atomburn::ledger
