// The ledger's arithmetic on a vector of words, for AVX2. GCC's own vectorising takes twice as
// many instructions where 32 and 64 bits mix.
#ifndef PLUGINS_LEDGER_HOST_LANES_H_
#define PLUGINS_LEDGER_HOST_LANES_H_

#ifdef __x86_64__
#include <immintrin.h>

#include "plugins/ledger/bits.h"

namespace atomburn::ledger {

template <class T>
struct VectorOf {
  using Type [[gnu::vector_size(32)]] = T;
};
template <class T>
using Vector = typename VectorOf<T>::Type;

// Four U64, with what WeightAs needs.
struct Four {
  Vector<U64> words;

  LEDGER_INLINE Four operator>>(int bits) const { return {words >> bits}; }
};

// As with one word, only the low halves are multiplied.
[[gnu::target("avx2")]] inline Four MultiplyAdd(const Four& a, const Four& b, const Four& sum) {
  return {Vector<U64>(_mm256_mul_epu32(__m256i(a.words), __m256i(b.words))) + sum.words};
}
LEDGER_INLINE Four MultiplyAdd(const Four& a, U32 b, const Four& sum) {
  return MultiplyAdd(a, Four{Vector<U64>{} + b}, sum);
}

[[gnu::target("avx2")]] inline bool AnyLane(const Vector<U64>& condition) {
  return _mm256_movemask_epi8(__m256i(condition)) != 0;
}

template <class Word>
struct VectorLanes {
  static constexpr int kCount = sizeof(Vector<Word>) / sizeof(Word);

  template <class T>
  using Of = Vector<T>;
  using Short = Vector<U32>;
  using Count = Vector<Word>;

  LEDGER_INLINE static void CountUnequal(Count& count, Vector<Word> a, Vector<Word> b) {
    count -= Count(a != b);
  }

  // Of the weights of four pairs of words.
  LEDGER_INLINE static Vector<U64> Difference(Vector<U64> a, Vector<U64> b, Vector<U64> key) {
    return WeightAs<Word>(Four{a}, Four{key}, Four{}).words -
           WeightAs<Word>(Four{b}, Four{key}, Four{}).words;
  }
};

template <>
struct Lanes<Vector<U32>> : VectorLanes<U32> {
  using Bits = Vector<U32>;
  struct Long {
    Vector<U64> even, odd;  // Of every second word.
  };
  struct Share {
    Long sums;

    LEDGER_INLINE void Enter(Bits left, Bits reply, const Long& key) {
      using Pairs = Vector<U64>;
      sums.even += Difference(Pairs(left), Pairs(reply), key.even);
      sums.odd += Difference(Pairs(left) >> 32, Pairs(reply) >> 32, key.odd);
    }
  };

  LEDGER_INLINE static Short Low(Bits bits) { return bits; }
  LEDGER_INLINE static Short Low(const Long& bits) {
    return __builtin_shufflevector(Short(bits.even), Short(bits.odd << 32), 0, 9, 2, 11, 4, 13, 6,
                                   15);
  }
  LEDGER_INLINE static Short High(Bits /*bits*/) { return Short{}; }
  LEDGER_INLINE static Bits Widen(Short bits) { return bits; }
  LEDGER_INLINE static Vector<int> Where(Vector<int> condition) { return condition; }
  template <class T>
  LEDGER_INLINE static Vector<T> FromSigned(Short bits) {
    return __builtin_convertvector(Vector<int>(bits), Vector<T>);
  }
};

// A Short lies in the low half of its word. The high half holds anything.
template <>
struct Lanes<Vector<U64>> : VectorLanes<U64> {
  using Bits = Vector<U64>;
  using Long = Vector<U64>;
  struct Share {
    Long sums;

    LEDGER_INLINE void Enter(Bits left, Bits reply, Long key) {
      sums += Difference(left, reply, key);
    }
  };

  LEDGER_INLINE static Short Low(Bits bits) { return Short(bits); }
  LEDGER_INLINE static Short High(Bits bits) { return Short(bits >> 32); }
  LEDGER_INLINE static Bits Widen(Short bits) { return Bits(bits) & 0xffffffffU; }
  LEDGER_INLINE static Vector<long> Where(Vector<int> condition) {
    return Vector<long>(__builtin_shufflevector(condition, condition, 0, 0, 2, 2, 4, 4, 6, 6));
  }
  template <class T>
  LEDGER_INLINE static Vector<T> FromSigned(Short bits) {
    const auto numbers = Vector<int>(bits);
    return __builtin_convertvector(__builtin_shufflevector(numbers, numbers, 0, 2, 4, 6),
                                   Vector<T>);
  }
};

}  // namespace atomburn::ledger

#endif  // __x86_64__
#endif  // PLUGINS_LEDGER_HOST_LANES_H_
