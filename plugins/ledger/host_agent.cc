#include "plugins/ledger/host_agent.h"

#include "plugins/ledger/faults.h"
#include "plugins/ledger/host_memory.h"
#include "plugins/ledger/witness.h"

namespace atomburn::ledger {
namespace {

constexpr size_t kBatchesBetweenClocks = 64;

template <class A>
class Shift {
 public:
  explicit Shift(const HostAgent& agent) : agent_(agent), sink_{agent.entries, agent.agent} {
    accounts_.reserve(agent.layout.words);
    for (U32 word = 0; word < agent.layout.words; ++word) {
      accounts_.emplace_back(agent.terms, word, agent.agent);
    }
  }

  std::vector<Tally> Run() {
    bool planted = false;
    if (agent_.fault != ATOMBURN_FAULT_NONE) {
      const std::chrono::duration<double> left = agent_.until - HostAgent::Clock::now();
      ContendUntil(HostAgent::After(left.count() * agent_.fault_progress));
      const size_t word = agent_.terms.seed % accounts_.size();
      HostMemory<A> memory = MemoryAt(word);
      sink_.first_word = word;
      planted = Plant(agent_.fault, agent_.terms.seed, memory, accounts_[word], sink_);
    }
    ContendUntil(agent_.until);

    std::vector<Tally> tallies;
    tallies.reserve(accounts_.size());
    for (const Account<A>& account : accounts_) tallies.push_back(account.Close(agent_.terms));
    tallies[0].planted = planted;
    tallies[0].bad_neighbours = bad_neighbours_;
    return tallies;
  }

 private:
  HostMemory<A> MemoryAt(size_t word) const {
    const Layout& layout = agent_.layout;
    return {agent_.region + layout.Offset(word), layout.stride,
            agent_.region + layout.Offset(0) - 1};
  }

  void ContendUntil(HostAgent::Clock::time_point until) {
    do {
      if (accounts_.size() == 1) {
        Sweep<1>();
      } else {
        Sweep<kHostLanes>();
      }
    } while (HostAgent::Clock::now() < until && !MustStop());
  }

  bool MustStop() const {
    return (agent_.stop != nullptr && agent_.stop->load(std::memory_order_relaxed)) ||
           (agent_.entries != nullptr && agent_.entries->size() >= agent_.max_entries);
  }

  // Visits every word at least once.
  template <int kLanes>
  void Sweep() {
    const size_t groups = accounts_.size() / kLanes;
    const U8 guard = GuardByte(agent_.terms.seed, agent_.churn_offset);
    size_t group = 0;
    for (size_t left = std::max(groups, kBatchesBetweenClocks); left > 0; --left) {
      HostMemory<A> memory = MemoryAt(group * kLanes);
      sink_.first_word = group * kLanes;
      Contend<kHostBatch / kLanes, kLanes>(memory, &accounts_[group * kLanes], sink_);
      if (agent_.churn_offset != 0) {
        bad_neighbours_ += Churn(agent_.region + agent_.churn_offset, guard);
      }
      group = group + 1 == groups ? 0 : group + 1;
    }
  }

  const HostAgent& agent_;
  Recorder sink_;
  std::vector<Account<A>> accounts_;
  U64 bad_neighbours_ = 0;
};

}  // namespace

bool IsCasLoopOnHost(const Kind& kind) {
  // x86 has locked and, or and xor, but they return nothing.
  if (kind.op == Op::kAdd || kind.op == Op::kSub) return kind.is_float;
  return kind.op != Op::kExchange && kind.op != Op::kCas;
}

std::vector<Tally> HostAgent::Run() const {
  return Visit(kind, [&]<class A>(A) { return Shift<A>(*this).Run(); });
}

}  // namespace atomburn::ledger
