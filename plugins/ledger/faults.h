// Planted faults. Each corrupts a real operation and leaves the finding to the usual check.
#ifndef PLUGINS_LEDGER_FAULTS_H_
#define PLUGINS_LEDGER_FAULTS_H_

#include "plugins/api/atomburn_fault.h"
#include "plugins/ledger/agent.h"

namespace atomburn::ledger {

// Performs operations one at a time. A fault shows only in an operation that makes a
// difference, so each method says whether it met one; if not, what it did was correct.
template <class A, class BackEnd, class Sink>
class Planter {
 public:
  using Bits = typename A::Bits;

  LEDGER_INLINE Planter(BackEnd& memory, Account<A>& account, Sink& sink)
      : memory_(memory), account_(account), sink_(sink) {}

  LEDGER_INLINE bool Try(AtomburnFault fault, U64 random) {
    if constexpr (A::kSettles) Honest(account_.Draw(true));
    switch (fault) {
      case ATOMBURN_FAULT_LOST:
        return Lose();
      case ATOMBURN_FAULT_LOST_PAIR:
        return Lose() && Lose();
      case ATOMBURN_FAULT_DOUBLED:
        return Double();
      case ATOMBURN_FAULT_NONATOMIC:
        return Tear();
      case ATOMBURN_FAULT_MISROUTED:
        return SwapReplies();
      case ATOMBURN_FAULT_WRONG_OP:
        return Overwrite(Next(A::kOp == Op::kCas));
      case ATOMBURN_FAULT_UNSIGNED:
        return CompareUnsigned();
      case ATOMBURN_FAULT_NEIGHBOUR:
        memory_.Spoil();
        return true;
      default:
        return Garble(fault, random);
    }
  }

 private:
  using Request = ledger::Request<Bits>;

  LEDGER_INLINE Request Next(bool near_miss = false) {
    Request request = account_.Draw(near_miss);
    if constexpr (A::kOp == Op::kCas) Account<A>::Aim(request, account_.seen());
    return request;
  }

  LEDGER_INLINE static bool Changes(const Request& request, Bits old) {
    return A::Apply(old, request) != old;
  }

  LEDGER_INLINE void Settle(const Request& request, Bits reply) {
    sink_(reply, account_.Settle(request, reply));
  }

  LEDGER_INLINE bool Honest(const Request& request) {
    const Bits reply = memory_.Issue(request);
    Settle(request, reply);
    return Changes(request, reply);
  }

  LEDGER_INLINE bool Lose(const Request& request, Bits reply) {
    Settle(request, reply);
    return Changes(request, reply);
  }

  LEDGER_INLINE bool Lose() { return Lose(Next(), memory_.Load()); }

  LEDGER_INLINE bool Double() {
    const Request request = Next();
    const Bits reply = memory_.Issue(request);
    const bool changed = Changes(request, reply);
    Settle(request, changed ? memory_.Issue(request) : reply);
    return changed;
  }

  // Writes what was computed from an earlier read, over this agent's own next operation.
  LEDGER_INLINE bool Tear() {
    const Bits read = memory_.Load();
    Request request = account_.Draw(false);
    request.expected = read;
    if (!Changes(request, read)) return Lose(request, read);
    Honest(Next());
    const Bits overwritten = memory_.Exchange(A::Apply(read, request));
    Settle(request, read);
    return overwritten != read;
  }

  LEDGER_INLINE bool SwapReplies() {
    const Request first = Next();
    const Bits first_reply = memory_.Issue(first);
    const Request second = Next();
    const Bits second_reply = memory_.Issue(second);
    // Equal operations may trade replies with no harm. Counters have no others: a blind spot.
    bool swap = Changes(first, first_reply) && first_reply != second_reply &&
                (A::kCounts || A::Apply(first_reply, first) != A::Apply(first_reply, second));
    // Two mins or maxes that both take effect are two exchanges, whose swap can pass unseen.
    if (A::kSettles && Changes(second, second_reply)) swap = false;
    Settle(first, swap ? second_reply : first_reply);
    Settle(second, swap ? first_reply : second_reply);
    return swap;
  }

  // An exchange in place of the operation; in place of an exchange, one of the inverted operand.
  LEDGER_INLINE bool Overwrite(const Request& request) {
    const Bits value = A::kOp == Op::kExchange ? ~request.operand : request.operand;
    const Bits reply = memory_.Exchange(value);
    Settle(request, reply);
    return A::Apply(reply, request) != value;
  }

  // Where the signs differ, an unsigned comparison decides the other way.
  LEDGER_INLINE bool CompareUnsigned() {
    const Request request = Next();
    const Bits read = memory_.Load();
    if ((read ^ request.operand) >> (A::kWidth - 1) == 0) return false;
    return Changes(request, read) ? Lose(request, read) : Overwrite(request);
  }

  // The operation is right and its reply is not.
  LEDGER_INLINE bool Garble(AtomburnFault fault, U64 random) {
    const Bits earlier = memory_.Load();
    Honest(Next());
    const Request request = Next();
    const Bits reply = memory_.Issue(request);
    Bits wrong = earlier;
    if (fault == ATOMBURN_FAULT_BITFLIP) wrong = reply ^ Bits(1) << random % A::kWidth;
    if (fault == ATOMBURN_FAULT_TRUNCATED) wrong = reply << A::kWidth / 2 >> A::kWidth / 2;
    if (fault == ATOMBURN_FAULT_ECHO) wrong = request.operand;
    if (fault == ATOMBURN_FAULT_BYTESWAP) {
      wrong = 0;
      for (int bit = 0; bit < A::kWidth; bit += 8) wrong = wrong << 8 | U8(reply >> bit);
    }
    const bool planted = wrong != reply && Changes(request, reply);
    Settle(request, planted ? wrong : reply);
    return planted;
  }

  BackEnd& memory_;
  Account<A>& account_;
  Sink& sink_;
};

// Plants `fault` once, between two batches. Returns false if no operation offered a
// chance. The bound is high because a CAS may first have to outlast its rivals.
template <class A, class BackEnd, class Sink>
LEDGER_COLD bool Plant(AtomburnFault fault, U64 seed, BackEnd& memory, Account<A>& account,
                       Sink& sink) {
  Planter<A, BackEnd, Sink> planter(memory, account, sink);
  for (U32 attempt = 0; attempt < 1U << 18; ++attempt) {
    if (planter.Try(fault, Derive(seed, attempt))) return true;
  }
  return false;
}

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_FAULTS_H_
