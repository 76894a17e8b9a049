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

// It may span `kLanes` neighbouring words, with a column for each field so that a CPU can check
// them side by side. Replies must be settled in the order in which their requests reach the word,
// which for one thread, queue pair or rank is the order of issue. Counts hold 2^32 operations.
template <class A, int kLanes = 1>
class Account {
 public:
  using Atomic = A;
  using Bits = typename A::Bits;

  Account() = default;

  // `agent` is below A::kMaxName and differs from that of every other account on these words.
  LEDGER_INLINE constexpr Account(const Terms& terms, U32 first_word, U32 agent)
      : bound_(Bits(A::kCounts ? terms.limit : terms.float_mask)), name_(agent + 1) {
    for (int lane = 0; lane < kLanes; ++lane) {
      key_[lane] = WordKey(terms.seed, first_word + lane);
      random_[lane] = Random(Derive(key_[lane], agent));
      bad_reply_[lane] = NoBadReply(lane);
    }
  }

  // The next request. A CAS still needs Aim.
  LEDGER_INLINE constexpr Request<Bits> Draw(bool odd_step, int lane = 0) {
    return RequestFor(Operand(lane), odd_step);
  }
  LEDGER_INLINE static constexpr Request<Bits> RequestFor(Bits operand, bool odd_step) {
    return {operand, Bits(odd_step), A::kSettles && odd_step};
  }

  // Sets what a CAS expects, from what the word probably holds. One inverted bit breaks the seal,
  // so a near miss can match nothing.
  LEDGER_INLINE static constexpr void Aim(Request<Bits>& request, Bits guess) {
    request.expected = guess ^ request.expected
                                   << (request.operand >> (A::kWidth - 12)) % A::kWidth;
  }

  // Enters a reply. Returns what the operation left in the word.
  LEDGER_INLINE constexpr Bits Settle(const Request<Bits>& request, Bits reply, int lane = 0) {
    const Bits left = A::Apply(reply, request);
    put_in_[lane] = Weight(left, key_[lane], put_in_[lane]);
    taken_out_[lane] = Weight(reply, key_[lane], taken_out_[lane]);
    return Examine(request, reply, lane);
  }

  // Settle in two parts, for a batch: Examine for each reply, and then Weigh.
  template <class Scales, class Batch>
  LEDGER_INLINE void Weigh(const Batch& replies, const Batch& lefts) {
    Scales::Add(lefts, key_, put_in_);
    Scales::Add(replies, key_, taken_out_);
  }

  LEDGER_INLINE constexpr Bits Examine(const Request<Bits>& request, Bits reply, int lane) {
    const Bits left = A::Apply(reply, request);
    const bool changed = left != reply;
    ++operations_[lane];
    if constexpr (A::kSettles) beat_[lane] += request.refresh ? kCycle - 1 : -1;
    if constexpr (!A::kAlwaysChanges) {
      if (!request.refresh) CountUnequal(effective_[lane], left, reply);
    }
    CountUnequal(surprises_[lane], reply, seen_[lane]);
    seen_[lane] = left;
    if constexpr (A::kSealed) {
      // The sum cannot see a wrong reply to an operation that changed nothing.
      bool bad = !A::IsSealed(reply, key_[lane]);
      if constexpr (A::kNamed) {
        const Bits written = written_[lane];
        bad |= A::Bears(reply, name_) & (reply != written);
        written_[lane] = changed ? left : written;
      }
      const Bits earlier = bad_reply_[lane];
      bad_reply_[lane] = bad ? reply : earlier;
    }
    return left;
  }

  // What the word held after this agent's last settled operation.
  LEDGER_INLINE constexpr Bits seen(int lane = 0) const { return seen_[lane]; }

  LEDGER_INLINE constexpr Tally Close(const Terms& terms, int lane = 0) const {
    const Count refreshes = A::kSettles ? (operations_[lane] + beat_[lane]) / kCycle : 0;
    return {put_in_[lane] - taken_out_[lane], operations_[lane] > 0 ? Nonce(terms.seed) : 0,
            KnownAnswer<A>(terms.known_answer_seed), operations_[lane],
            operations_[lane] - refreshes, A::kAlwaysChanges ? operations_[lane] : effective_[lane],
            // The first reply is a surprise even to an agent that is alone.
            surprises_[lane] - (surprises_[lane] > 0), bad_reply_[lane] != NoBadReply(lane),
            bad_reply_[lane], 0, 0};
  }

 private:
  // Columns of one width make for full vectors, while a GPU is short of registers.
  using Count = typename BitsOfSize<kLanes == 1 ? 4 : sizeof(Bits)>::Type;
  // Only integer arithmetic has use for more than 32 random bits.
  using Random = typename BitsOfSize<A::kAlwaysChanges ? sizeof(Bits) : 4>::Type;

  // Sealed and in no agent's name, so never bad.
  LEDGER_INLINE constexpr Bits NoBadReply(int lane) const { return A::Seal(0, key_[lane]); }

  LEDGER_INLINE constexpr Bits Operand(int lane) {
    if constexpr (A::kCounts) return bound_;
    constexpr Random kMultiplier =
        Random(sizeof(Random) == 8 ? 6364136223846793005ULL : 2891336453U);
    const Random random = random_[lane] = random_[lane] * kMultiplier + Random(key_[lane]);
    // The low bits of a linear congruential generator are poor. A seal replaces them, or keeps
    // only a half.
    const Random high = random >> 4 * sizeof(Random);
    const Bits bits = A::kReplaces ? random : A::kMasks && A::kWidth == 32 ? high : random ^ high;
    if constexpr (A::kSealed) {
      return A::Seal(A::WithName(bits, name_), key_[lane]);
    } else if constexpr (A::kFloat) {
      // Compilers merge a warp's adds, which changes the rounding unless every sum is exact. So
      // this agent's running total moves about within [0, bound_].
      const U32 total = (total_[lane] + (U32(bits) | 1)) & U32(bound_);
      const int change = int(total) - int(total_[lane]);
      total_[lane] = total;
      return BitCast<Bits>(typename A::Value(A::kOp == Op::kAdd ? change : -change));
    } else {
      return bits > 1 ? bits : 1;
    }
  }

  U64 put_in_[kLanes] = {};
  U64 taken_out_[kLanes] = {};
  U64 key_[kLanes] = {};
  Random random_[kLanes] = {};
  Bits seen_[kLanes] = {};
  Bits written_[kLanes] = {};
  Bits bad_reply_[kLanes] = {};  // NoBadReply until there is one.
  U32 total_[kLanes] = {};
  Count operations_[kLanes] = {};
  // kCycle * refreshes - operations. A whole cycle leaves it as it was, so it takes no register.
  Count beat_[kLanes] = {};
  Count effective_[kLanes] = {};
  Count surprises_[kLanes] = {};

  Bits bound_ = 0;
  U32 name_ = 0;
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_ACCOUNT_H_
