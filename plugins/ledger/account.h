// One agent's dealings with one word: it draws the operands and checks every reply.
//
// An atomic takes a word from its reply `old` to new = op(old, operand). If all were atomic, each
// value that was put in was taken out exactly once, but for the last, so over all agents
//
//   sum of Mix(new) - Mix(old)  ==  Mix(final) - Mix(initial)   (mod 2^64)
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
  U64 bad_replies;     // Replies that the word cannot have held.
  U64 bad_reply;       // One of them.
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

LEDGER_INLINE constexpr U64 WordKey(U64 seed, U32 word) { return Derive(seed, word); }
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
        random_(Derive(key_, agent)),
        bound_(Bits(A::kCounts ? terms.limit : terms.float_mask)),
        name_(agent + 1) {}

  // The next request. A CAS still needs Aim.
  LEDGER_INLINE constexpr Request<Bits> Draw(bool odd_step) {
    return {Operand(), Bits(odd_step), A::kSettles && odd_step};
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
    const bool changed = left != reply;
    share_ += Mix(left, key_) - Mix(reply, key_);
    ++operations_;
    if (A::kSettles && request.refresh) {
      ++refreshes_;
    } else {
      effective_ += changed;
    }
    surprises_ += reply != seen_;
    seen_ = left;
    if constexpr (A::kSealed) {
      // The sum cannot see a wrong reply to an operation that changed nothing.
      bool bad = A::Seal(reply, key_) != reply;
      if constexpr (A::kNamed) {
        bad |= (A::NameIn(reply) == name_) & (reply != written_);
        written_ = changed ? left : written_;
      }
      bad_replies_ += bad;
      bad_reply_ = bad ? reply : bad_reply_;
    }
    return left;
  }

  // What the word held after this agent's last settled operation.
  LEDGER_INLINE constexpr Bits seen() const { return seen_; }

  LEDGER_INLINE constexpr Tally Close(const Terms& terms) const {
    return {share_, operations_ > 0 ? Nonce(terms.seed) : 0,
            KnownAnswer<A>(terms.known_answer_seed), operations_, operations_ - refreshes_,
            effective_,
            // The first reply is a surprise even to an agent that is alone.
            surprises_ - (surprises_ > 0), bad_replies_, bad_reply_, 0, 0};
  }

 private:
  LEDGER_INLINE constexpr Bits Operand() {
    if constexpr (A::kCounts) return bound_;
    random_ = random_ * 6364136223846793005ULL + 1442695040888963407ULL;
    // The low bits of a linear congruential generator are poor.
    Bits bits = Bits(A::kWidth == 64 ? random_ ^ random_ >> 32 : random_ >> 32);
    if constexpr (A::kSealed) {
      return A::Seal(A::WithName(bits, name_), key_);
    } else if constexpr (A::kFloat) {
      // Compilers merge a warp's adds, which changes the rounding unless every sum is exact. So
      // this agent's running total moves about within [0, bound_].
      const U32 step = U32(bits) & U32(bound_);
      const U32 total = (total_ + step + (step == 0)) & U32(bound_);
      const int change = int(total) - int(total_);
      total_ = total;
      return BitCast<Bits>(typename A::Value(A::kOp == Op::kAdd ? change : -change));
    } else {
      return bits + (bits == 0);
    }
  }

  U64 key_ = 0;
  U64 random_ = 0;
  U64 share_ = 0;
  Bits bound_ = 0;
  Bits seen_ = 0;
  Bits written_ = 0;
  Bits bad_reply_ = 0;
  U32 name_ = 0;
  U32 total_ = 0;
  U32 operations_ = 0;
  U32 refreshes_ = 0;
  U32 effective_ = 0;
  U32 surprises_ = 0;
  U32 bad_replies_ = 0;
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_ACCOUNT_H_
