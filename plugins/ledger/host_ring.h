// The loop of a CPU thread on several words. It visits each once in a lap, so that lines travel
// between cores side by side. In the shadow of one pack's atomics it draws for the next and checks
// the last.
#ifndef PLUGINS_LEDGER_HOST_RING_H_
#define PLUGINS_LEDGER_HOST_RING_H_

#include <cstdlib>
#include <span>
#include <utility>
#include <vector>

#include "plugins/ledger/host_agent.h"
#include "plugins/ledger/host_memory.h"
#include "plugins/ledger/host_pack.h"
#include "plugins/ledger/witness.h"

namespace atomburn::ledger {

// It borrows the accounts for as long as it lives. Only a ring of single words can record.
template <class A, class Words>
class Ring {
 public:
  Ring(const Route& route, std::span<Account<A>> accounts, const Recorder& recorder = {})
      : route_(route),
        accounts_(accounts),
        recorder_(recorder),
        clerk_(Pack::ClerkFor(accounts[0])),
        packs_(route.words / kLanes + 1) {
    for (size_t stop = 0; stop < route_.words; ++stop) {
      packs_[stop / kLanes].Adopt(stop % kLanes, AccountAt(stop));
    }
  }
  Ring(const Ring&) = delete;
  ~Ring() {
    for (size_t stop = 0; stop < route_.words; ++stop) {
      const size_t at = stop / kLanes;
      packs_[at].Release(stop % kLanes, AccountAt(stop), clerk_, at, route_.words / kLanes);
    }
  }

  // kCycle laps.
  LEDGER_INLINE void Cycle() {
    Lap(/*odd=*/true);
    for (int step = 1; step < kCycle; ++step) Lap(/*odd=*/false);
  }

 private:
  using Pack = ledger::Pack<A, Words>;
  using Clerk = Pack::Clerk;
  using Word = A::Bits;
  static constexpr int kLanes = Pack::kLanes;

  // One operation on each word of a pack.
  struct alignas(sizeof(Words)) Visit {
    Words operands, expected, replies;
  };

  LEDGER_INLINE void Lap(bool odd) {
    const Route route = route_;
    Pack* const packs = packs_.data();
    const size_t count = route.words / kLanes;
    const bool dense = std::abs(route.stride) == sizeof(Word);
    Clerk clerk = clerk_;  // A copy can stay in registers.
    Visit visits[4];       // Three are in use at a time.
    const auto visit = [&](size_t at) -> Visit& { return visits[at % std::size(visits)]; };
    const auto draw = [&](size_t at) __attribute__((always_inline)) {
      const Request<Words> request = packs[at].Draw(clerk, odd);
      visit(at).operands = request.operand;
      if constexpr (A::kOp == Op::kCas) visit(at).expected = request.expected;
    };
    const auto issue = [&](size_t at) __attribute__((always_inline)) {
      dense ? IssueTogether(route, at, odd, visit(at)) : IssueApart(route, at, odd, visit(at));
    };
    draw(0);
    draw(1);
    issue(0);
    for (size_t at = 1; at < count; ++at) {
      draw(at + 1);
      issue(at);
      Settle(clerk, packs[at - 1], at - 1, odd, visit(at - 1));
    }
    Settle(clerk, packs[count - 1], count - 1, odd, visit(count - 1));
    clerk_ = clerk;
  }

  LEDGER_INLINE static void IssueTogether(const Route& route, size_t at, bool odd, Visit& visit) {
    MemoryOf(route, at, 0).Claim();
    LEDGER_UNROLL
    for (int lane = 0; lane < kLanes; ++lane) Issue(MemoryOf(route, at, lane), odd, visit, lane);
  }

  // A line for each word. A CPU fetches the next ones ahead only when one instruction walks them.
  LEDGER_INLINE static void IssueApart(const Route& route, size_t at, bool odd, Visit& visit) {
#pragma GCC unroll 1
    for (int lane = 0; lane < kLanes; ++lane) {
      const HostMemory<A> memory = MemoryOf(route, at, lane);
      memory.Claim();
      Issue(memory, odd, visit, lane);
    }
  }

  LEDGER_INLINE static HostMemory<A> MemoryOf(const Route& route, size_t at, int lane) {
    return {route.Address(at * kLanes + lane)};
  }

  LEDGER_INLINE static void Issue(const HostMemory<A>& memory, bool odd, Visit& visit, int lane) {
    Request<Word> request = Account<A>::RequestFor(Pack::Of(visit.operands, lane), odd);
    if constexpr (A::kOp == Op::kCas) request.expected = Pack::Of(visit.expected, lane);
    Pack::Of(visit.replies, lane) = memory.Issue(request);
  }

  LEDGER_INLINE void Settle(Clerk& clerk, Pack& pack, size_t at, bool odd,
                            const Visit& visit) const {
    Request<Words> request = Clerk::RequestFor(visit.operands, odd);
    if constexpr (A::kOp == Op::kCas) request.expected = visit.expected;
    const Words left = pack.Settle(clerk, request, visit.replies, [&](int lane) -> auto& {
      return AccountAt(at * kLanes + lane);
    });
    if constexpr (kLanes == 1) recorder_.For(route_.Word(at))(visit.replies, left);
  }

  Account<A>& AccountAt(size_t stop) const { return accounts_[route_.Word(stop)]; }

  Route route_;
  std::span<Account<A>> accounts_;
  Recorder recorder_;
  Clerk clerk_;
  std::vector<Pack> packs_;  // With a spare at the end, for the draw that runs ahead.
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_HOST_RING_H_
