// The agent loop, for every plugin.
//
// A back end says how to reach a word:
//   Bits Issue(const Request<Bits>&)   performs the atomic and returns its reply
// To plant faults (faults.h) it also has:
//   Bits Load()
//   Bits Exchange(Bits value)
//   void Spoil()                       changes a guard byte
//
// A sink sees each settled operation: void operator()(Bits reply, Bits left).
#ifndef PLUGINS_LEDGER_AGENT_H_
#define PLUGINS_LEDGER_AGENT_H_

#include "plugins/ledger/account.h"

namespace atomburn::ledger {

// The sink of every round but a witness.
struct Forget {
  template <class Bits>
  LEDGER_INLINE constexpr void operator()(Bits /*reply*/, Bits /*left*/) const {}
};

// An operation as a witness round records it.
struct Entry {
  U64 reply, left;
  U32 word, agent;
};

// One batch. Drawing and checking stay out from between the atomics, which so run at the
// hardware's rate.
template <int kSteps, class A, class BackEnd, class Sink>
LEDGER_INLINE void Contend(BackEnd& memory, Account<A>* account, Sink& sink) {
  static_assert(kSteps % kCycle == 0);
  using Bits = typename A::Bits;
  Bits operands[kSteps];
  Bits expected[kSteps];
  Bits replies[kSteps];

  Bits guess = account->seen();
  LEDGER_UNROLL
  for (int step = 0; step < kSteps; ++step) {
    operands[step] = account->Draw(step % kCycle == 0).operand;
  }
  LEDGER_UNROLL
  for (int step = 0; step < kSteps; ++step) {
    Request<Bits> request = Account<A>::RequestFor(operands[step], step % kCycle == 0);
    if constexpr (A::kOp == Op::kCas) Account<A>::Aim(request, guess);
    replies[step] = memory.Issue(request);
    if constexpr (A::kOp == Op::kCas) {
      expected[step] = request.expected;
      guess = A::Apply(replies[step], request);
    }
  }
  LEDGER_UNROLL
  for (int step = 0; step < kSteps; ++step) {
    Request<Bits> request = Account<A>::RequestFor(operands[step], step % kCycle == 0);
    if constexpr (A::kOp == Op::kCas) request.expected = expected[step];
    sink(replies[step], account->Settle(request, replies[step]));
  }
}

// When a device's agents pause. A CAS from afar never succeeds while nearer rivals keep at it, so
// among several devices each rests for one beat in four, at a phase of its own.
struct Rest {
  U64 beat = 0;  // In ticks of the device's clock: a power of two, or 0 for no rest.
  U64 phase = 0;

  LEDGER_INLINE constexpr bool Covers(U64 now) const {
    return beat != 0 && ((now + phase) & 3 * beat) == 0;
  }
};

// What the byte at `offset` holds where it belongs to no word, and its aligned group of eight.
LEDGER_INLINE constexpr U64 GuardBytes(U64 seed, U64 offset) { return Mix(offset / 8, ~seed); }
LEDGER_INLINE constexpr U8 GuardByte(U64 seed, U64 offset) {
  return U8(GuardBytes(seed, offset) >> offset % 8 * 8);
}

// Plain traffic on a guard byte that nobody else writes. It leaves the byte as it should have
// found it, and returns how often it read something else.
LEDGER_INLINE U32 Churn(volatile U8* byte, U8 expected) {
  U32 wrong = *byte != expected;
  *byte = U8(~expected);
  wrong += *byte != U8(~expected);
  *byte = expected;
  return wrong;
}

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_AGENT_H_
