// One agent's dealings with one word: it draws the operands and checks every reply.
//
// An atomic takes a word from its reply `old` to new = op(old, operand). If all were atomic, each
// value that was put in was taken out exactly once, but for the last, so over all agents
//
//   sum of Weight(new) - Weight(old)  ==  Weight(final) - Weight(initial)   (mod 2^64)
#ifndef PLUGINS_LEDGER_ACCOUNT_H_
#define PLUGINS_LEDGER_ACCOUNT_H_

#include "plugins/ledger/operations.h"

namespace atomburn::ledger {

// What every agent is told about a round.
struct Terms {
  U64 seed;
  U64 limit;       // For inc and dec.
  U32 float_mask;  // Bounds each agent's running total, so that float sums stay exact.
  U64 known_answer_seed = kKnownAnswerSeed;
};

// What an agent hands back. Tallies of one word add up, across threads, devices and hosts.
struct Tally {
  U64 share;     // Its part of the sum.
  U64 receipts;  // The round's nonce, which no agent that did not run can give.
  U64 answers;   // KnownAnswer.
  U64 operations, attempted, effective, contended;
  U64 bad_replies;     // Agents that got a reply which the word cannot have held.
  U64 bad_reply;       // One such reply.
  U64 bad_neighbours;  // Bytes beside the words that changed under their one writer.
  U64 planted;

  LEDGER_INLINE constexpr Tally& operator+=(const Tally& other) {
    share += other.share;
    receipts += other.receipts;
    answers += other.answers;
    operations += other.operations;
    attempted += other.attempted;
    effective += other.effective;
    contended += other.contended;
    if (bad_replies == 0) bad_reply = other.bad_reply;
    bad_replies += other.bad_replies;
    bad_neighbours += other.bad_neighbours;
    planted += other.planted;
    return *this;
  }
};

// With the bits set that seals and the generator need, so that one register serves all.
LEDGER_INLINE constexpr U64 WordKey(U64 seed, U32 word) { return Derive(seed, word) | 0x80000001U; }
LEDGER_INLINE constexpr U64 Nonce(U64 seed) { return Derive(seed, ~0ULL) | 1; }

// Operations come in cycles of this many steps. Step 0 is the odd one out: an exchange where the
// word would otherwise settle, and for CAS a near miss that must fail.
constexpr int kCycle = 4;

// Replies must be settled in the order in which their requests reach the word, which for one
// thread, queue pair or rank is the order of issue. Counts hold 2^32 operations.
template <class A>
class Account {
 public:
  using Atomic = A;
  using Bits = typename A::Bits;

  Account() = default;

  // `agent` is below A::kMaxName and differs from that of every other account on this word.
  LEDGER_INLINE constexpr Account(const Terms& terms, U32 word, U32 agent)
      : key_(WordKey(terms.seed, word)),
        random_(Random(Derive(key_, agent))),
        bad_reply_(NoBadReply()),
        bound_(Word(A::kCounts ? terms.limit : terms.float_mask)),
        name_(agent + 1) {}

  // The next request. A CAS still needs Aim.
  LEDGER_INLINE constexpr Request<Bits> Draw(bool odd_step) {
    return RequestFor(Operand(), odd_step);
  }
  LEDGER_INLINE static constexpr Request<Bits> RequestFor(Bits operand, bool odd_step) {
    return {operand, Bits{} + Word(odd_step), A::kSettles && odd_step};
  }

  // Sets what a CAS expects, from what the word probably holds. One inverted bit breaks the seal,
  // so a near miss can match nothing.
  LEDGER_INLINE static constexpr void Aim(Request<Bits>& request, Bits guess) {
    request.expected = guess ^ request.expected
                                   << (request.operand >> (A::kWidth - 12)) % A::kWidth;
  }

  // Enters a reply. Returns what the operation left in the word.
  LEDGER_INLINE constexpr Bits Settle(const Request<Bits>& request, Bits reply) {
    const Bits left = A::Apply(reply, request);
    share_.Enter(left, reply, key_);
    ++operations_;
    if constexpr (A::kSettles) beat_ += request.refresh ? kCycle - 1 : -1;
    if constexpr (!A::kAlwaysChanges) {
      if (!request.refresh) Lanes::CountUnequal(effective_, left, reply);
    }
    Lanes::CountUnequal(surprises_, reply, seen_);
    seen_ = left;
    if constexpr (A::kSealed) {
      // The sum cannot see a wrong reply to an operation that changed nothing.
      auto bad = A::IsUnsealed(reply, Lanes::Low(key_));
      if constexpr (A::kNamed) {
        bad |= A::Bears(reply, name_) & (reply != written_);
        written_ = left != reply ? left : written_;
      }
      bad_reply_ = bad ? reply : bad_reply_;
    }
    return left;
  }

  // What the word held after this agent's last settled operation.
  LEDGER_INLINE constexpr Bits seen() const { return seen_; }
  // How many replies were not what it had seen.
  LEDGER_INLINE constexpr auto surprises() const { return surprises_; }

  LEDGER_INLINE constexpr Tally Close(const Terms& terms) const {
    const U32 refreshes = A::kSettles ? (operations_ + beat_) / kCycle : 0;
    return {share_.sum(), operations_ > 0 ? Nonce(terms.seed) : 0,
            KnownAnswer<A>(terms.known_answer_seed), operations_, operations_ - refreshes,
            A::kAlwaysChanges ? operations_ : effective_,
            // The first reply is a surprise even to an agent that is alone.
            surprises_ - (surprises_ > 0), bad_reply_ != NoBadReply(), bad_reply_, 0, 0};
  }

 private:
  template <class, class>
  friend class Pack;  // Keeps some fields apart from the rest, and in vectors.

  using Lanes = typename A::Lanes;
  using Word = typename A::Word;
  using Short = typename A::Short;
  // Only integer arithmetic has use for more than 32 random bits.
  static constexpr bool kLongRandom = A::kAlwaysChanges && A::kWidth == 64;
  using Random = typename Choose<kLongRandom, Bits, Short>::Type;

  // Sealed and in no agent's name, so never bad.
  LEDGER_INLINE constexpr Bits NoBadReply() const { return A::Seal(0, Short(key_)); }

  // The low bits of a linear congruential generator are poor. A seal replaces them, or keeps only
  // a half.
  LEDGER_INLINE constexpr Bits RandomBits() {
    if constexpr (kLongRandom) {
      random_ = random_ * 6364136223846793005ULL + key_;
      return random_ ^ random_ >> 32;
    } else {
      random_ = random_ * 2891336453U + Lanes::Low(key_);
      const Short high = random_ >> 16;
      return Lanes::Widen(A::kReplaces                   ? random_
                          : A::kMasks && A::kWidth == 32 ? high
                                                         : random_ ^ high);
    }
  }

  LEDGER_INLINE constexpr Bits Operand() {
    if constexpr (A::kCounts) {
      return Bits{} + bound_;
    } else if constexpr (A::kSealed) {
      return A::Seal(A::WithName(RandomBits(), name_), Lanes::Low(key_));
    } else if constexpr (A::kFloat) {
      // Compilers merge a warp's adds, which changes the rounding unless every sum is exact. So
      // this agent's running total moves about within [0, bound_].
      const Short total = (total_ + (Lanes::Low(RandomBits()) | 1)) & U32(bound_);
      const Short change = A::kOp == Op::kAdd ? total - total_ : total_ - total;
      total_ = total;
      return BitCast<Bits>(Lanes::template FromSigned<typename A::Value>(change));
    } else {
      const Bits bits = RandomBits();
      return bits > 1 ? bits : Bits{} + 1;
    }
  }

  typename Lanes::Share share_{};
  typename Lanes::Long key_{};
  Random random_{};
  Bits seen_{};
  typename Lanes::Count surprises_{};
  typename Lanes::Count effective_{};
  Bits bad_reply_{};  // NoBadReply until there is one.
  Bits written_{};
  Short total_{};

  U32 operations_ = 0;
  // kCycle * refreshes - operations. A whole cycle leaves it as it was, so it takes no register.
  U32 beat_ = 0;
  Word bound_ = 0;
  U32 name_ = 0;
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_ACCOUNT_H_
