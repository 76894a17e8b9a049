// What each atomic operation must do, and which values a word may hold under it.
#ifndef PLUGINS_LEDGER_OPERATIONS_H_
#define PLUGINS_LEDGER_OPERATIONS_H_

#include "plugins/ledger/bits.h"

namespace atomburn::ledger {

enum class Op { kAdd, kSub, kMin, kMax, kInc, kDec, kAnd, kOr, kXor, kExchange, kCas };

template <class Bits>
struct Request {
  Bits operand;
  Bits expected;  // For CAS.
  bool refresh;   // An exchange in place of the operation, to keep the word from settling.
};

// Operation `kOperation` on type `T`. `Words` is one word, or a vector of them.
template <Op kOperation, class T, class Words = BitsOf<T>>
struct Atomic {
  using Value = T;
  using Word = BitsOf<T>;
  using Bits = Words;
  using Lanes = ledger::Lanes<Bits>;
  using Short = typename Lanes::Short;

  static constexpr Op kOp = kOperation;
  static constexpr int kWidth = 8 * sizeof(T);
  static constexpr bool kFloat = T(0.5) != T(0);
  static constexpr bool kSigned = T(-1) < T(0);
  static constexpr bool kCounts = kOp == Op::kInc || kOp == Op::kDec;
  static constexpr bool kCompares = kOp == Op::kMin || kOp == Op::kMax;
  static constexpr bool kMasks = kOp == Op::kAnd || kOp == Op::kOr;
  // The word only ever holds whole operands, so each can be marked.
  static constexpr bool kReplaces = kCompares || kOp == Op::kExchange || kOp == Op::kCas;
  static constexpr bool kSealed = kReplaces || kMasks;
  static constexpr bool kNamed = kReplaces && kWidth == 64;
  static constexpr bool kSettles = kCompares || kMasks;
  // Given an operand other than zero.
  static constexpr bool kAlwaysChanges = !kSealed && !kFloat;
  static constexpr bool kMeaningful = kCounts ? !kSigned : !kFloat || (!kMasks && kOp != Op::kXor);

  // The value that `request` leaves in a word that held `old`.
  LEDGER_INLINE static constexpr Bits Apply(Bits old, const Request<Bits>& request) {
    const Bits x = request.operand;
    if (kSettles && request.refresh) return x;
    using Values = typename Lanes::template Of<T>;
    const Values a = BitCast<Values>(old);
    const Values b = BitCast<Values>(x);
    if constexpr (kOp == Op::kAdd && kFloat) return BitCast<Bits>(Values(a + b));
    if constexpr (kOp == Op::kSub && kFloat) return BitCast<Bits>(Values(a - b));
    if constexpr (kOp == Op::kAdd) return old + x;
    if constexpr (kOp == Op::kSub) return old - x;
    if constexpr (kOp == Op::kMin) return b < a ? x : old;
    if constexpr (kOp == Op::kMax) return a < b ? x : old;
    if constexpr (kOp == Op::kInc) return old >= x ? Bits{} : old + 1;
    if constexpr (kOp == Op::kDec) return old == 0 || old > x ? x : old - 1;
    if constexpr (kOp == Op::kAnd) return old & x;
    if constexpr (kOp == Op::kOr) return old | x;
    if constexpr (kOp == Op::kXor) return old ^ x;
    if constexpr (kOp == Op::kCas) return old == request.expected ? x : old;
    return x;
  }

  // Makes `bits` a value that the word may hold; such a value is left as it is. Neither zero nor
  // a sealed value with one bit inverted is ever sealed.
  LEDGER_INLINE static constexpr Bits Seal(Bits bits, Short key) {
    if constexpr (kMasks) return SealHalves(bits, key);
    if constexpr (kReplaces) return SealLowByte(bits, key);
    return bits;
  }

  LEDGER_INLINE static constexpr auto IsUnsealed(Bits bits, Short key) {
    if constexpr (kReplaces) {
      return Lanes::Where(Checksum(bits, key) - (Lanes::Low(bits) << 24) >= 1U << 24);
    } else {
      return Seal(bits, key) != bits;
    }
  }

  // A named value is, from the top: 32 random bits, 24 bits that name its writer, the seal.
  static constexpr U32 kMaxName = (1U << 24) - 1;
  LEDGER_INLINE static constexpr Bits WithName(Bits bits, U32 name) {
    if constexpr (kNamed) return bits << 32 | name << 8;
    return bits;
  }
  LEDGER_INLINE static constexpr auto Bears(Bits bits, U32 name) {
    return Lanes::Where((Lanes::Low(bits) & ~0xffU) == name << 8);
  }

 private:
  // The high half is a rotation of the low half, which `and` and `or` both preserve.
  LEDGER_INLINE static constexpr Bits SealHalves(Bits bits, Short key) {
    constexpr U32 kHalf = kWidth / 2;
    constexpr U32 kLow = ~0U >> (32 - kHalf);
    // Odd, since a turn by a whole byte could read the same with its bytes reversed.
    const Short turn = (key >> 8 & 6) + 1;
    const Short set = 1U << (key / 2 % kHalf);
    const Short clear = 1U << ((key / 2 + 1) % kHalf);
    const Short low = (Lanes::Low(bits) | set) & (kLow & ~clear);
    if constexpr (kWidth == 64) {
      return Lanes::Widen(low) | Lanes::Widen(low << turn | low >> (32 - turn)) << 32;
    } else {
      // The product is two copies side by side, shifted.
      return low | (low * ((kLow + 2) << turn) & ~kLow);
    }
  }

  // Its top byte is the seal. The factors have no run of seven equal bits, so inverting any one bit
  // of the value changes it; and that of zero is not zero.
  LEDGER_INLINE static constexpr Short Checksum(Bits bits, Short key) {
    return (Lanes::Low(bits) & ~0xffU) * 0x9e3779b1U + Lanes::High(bits) * 0xc2b2ae3dU +
           (key | 1U << 31);
  }

  LEDGER_INLINE static constexpr Bits SealLowByte(Bits bits, Short key) {
    bits &= ~Word(0xff);
    // An exponent of x01... is no zero, subnormal, infinity or NaN.
    if constexpr (kFloat) bits = (bits & ~(Word(1) << (kWidth - 3))) | Word(1) << (kWidth - 4);
    return bits | Lanes::Widen(Checksum(bits, key) >> 24);
  }
};

// Runs operation and hash over a fixed chain of values. Where the unit that performs an operation
// also checks it, as in a CAS loop, this shows whether it computes rightly. Agents pass
// kKnownAnswerSeed in a way that the compiler cannot see, and the host knows the result.
constexpr U64 kKnownAnswerSeed = 0x243f6a8885a308d3ULL;

template <class A>
LEDGER_INLINE constexpr U64 KnownAnswer(U64 seed) {
  using Bits = typename A::Bits;
  const auto value_from = [](U64 random) {
    if constexpr (A::kFloat) return BitCast<Bits>(typename A::Value(int(random) >> 12));
    return Bits(random);
  };
  Bits word = value_from(seed);
  for (int step = 0; step < 8; ++step) {
    word = A::Apply(word, {value_from(seed >> 7), Bits(word ^ (step & 1)), false});
    seed = Mix(Weight(word, seed), seed);
  }
  return seed;
}

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_OPERATIONS_H_
