// Words as raw bits, and the hash that the ledger sums.
//
// This header, operations.h, account.h, agent.h and faults.h are also compiled for GPUs at run
// time, where there is no standard library.
#ifndef PLUGINS_LEDGER_BITS_H_
#define PLUGINS_LEDGER_BITS_H_

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
#define LEDGER_INLINE __device__ inline __attribute__((always_inline))
#define LEDGER_COLD __device__ __attribute__((noinline))
#define LEDGER_UNROLL _Pragma("unroll")
#else
#define LEDGER_INLINE inline __attribute__((always_inline))
#define LEDGER_COLD __attribute__((noinline, cold))
#define LEDGER_UNROLL _Pragma("GCC unroll 4")
#endif

namespace atomburn::ledger {

using U8 = unsigned char;
using U32 = unsigned int;
using U64 = unsigned long long;

// As std::conditional.
template <bool kFirst, class First, class Second>
struct Choose {
  using Type = First;
};
template <class First, class Second>
struct Choose<false, First, Second> {
  using Type = Second;
};

template <class T>
using BitsOf = typename Choose<sizeof(T) == 8, U64, U32>::Type;

template <class To, class From>
LEDGER_INLINE constexpr To BitCast(From from) {
  return __builtin_bit_cast(To, from);
}

// Spelt in any other way, NVIDIA's compiler makes three instructions of this one.
LEDGER_INLINE constexpr U64 MultiplyAdd(U32 a, U32 b, U64 sum) {
#ifdef __CUDACC_RTC__
  if (!__builtin_is_constant_evaluated()) {
    asm("{ .reg .u32 low, high; mov.b64 {low, high}, %0; mad.lo.cc.u32 low, %1, %2, low;"
        "madc.hi.u32 high, %1, %2, high; mov.b64 %0, {low, high}; }"
        : "+l"(sum)
        : "r"(a), "r"(b));
    return sum;
  }
#endif
  return U64(a) * b + sum;
}

// count += a != b. NVIDIA's compiler would spend a third instruction on it.
template <class Count, class Bits>
LEDGER_INLINE constexpr void CountUnequal(Count& count, Bits a, Bits b) {
#ifdef __CUDACC_RTC__
  if constexpr (sizeof(Bits) == 4) {
    asm("{ .reg .pred p; setp.ne.u32 p, %1, %2; @p add.u32 %0, %0, 1; }"
        : "+r"(count)
        : "r"(a), "r"(b));
  } else {
    asm("{ .reg .pred p; setp.ne.u64 p, %1, %2; @p add.u32 %0, %0, 1; }"
        : "+r"(count)
        : "l"(a), "l"(b));
  }
#else
  count += a != b;
#endif
}

// What a value counts for in the ledger, added to `sum`. Its halves are spread over the key, and
// the product of the result's halves is non-linear in both. On a GPU that is two instructions for a
// 32-bit value, where Mix takes seven and would set the pace.
template <class Bits, class Sum = U64>  // `Sum` may be a vector of U64.
LEDGER_INLINE constexpr Sum WeightAs(const Sum& value, const Sum& key, const Sum& sum) {
  Sum spread = MultiplyAdd(value, 0x9e3779b1U, key);
  if constexpr (sizeof(Bits) == 8) spread = MultiplyAdd(value >> 32, 0xc2b2ae3dU, spread);
  return MultiplyAdd(spread, spread >> 32, sum);
}

template <class Bits>
LEDGER_INLINE constexpr U64 Weight(Bits value, U64 key, U64 sum = 0) {
  return WeightAs<Bits, U64>(value, key, sum);
}

// The ledger's arithmetic is written once, for a word and for a vector of words (host_lanes.h).
// This is what differs.
template <class Bits>
struct Lanes {
  static constexpr int kCount = 1;

  // For each word: a `T` of its own width, 32 bits, 64 bits, and room to count to 2^32.
  template <class T>
  using Of = T;
  using Short = U32;
  using Long = U64;
  using Count = U32;

  LEDGER_INLINE static constexpr Short Low(U64 bits) { return U32(bits); }
  LEDGER_INLINE static constexpr Short High(U64 bits) { return U32(bits >> 32); }
  LEDGER_INLINE static constexpr Bits Widen(Short bits) { return bits; }
  // A comparison of Shorts, as one of words.
  LEDGER_INLINE static constexpr bool Where(bool condition) { return condition; }
  template <class T>
  LEDGER_INLINE static constexpr T FromSigned(Short bits) {
    return T(int(bits));
  }

  // In two sums, since a GPU adds a product for nothing but cannot subtract one.
  struct Share {
    U64 put_in = 0, taken_out = 0;

    LEDGER_INLINE constexpr void Enter(Bits left, Bits reply, Long key) {
      put_in = Weight(left, key, put_in);
      taken_out = Weight(reply, key, taken_out);
    }
    LEDGER_INLINE constexpr U64 sum() const { return put_in - taken_out; }
  };

  LEDGER_INLINE static constexpr void CountUnequal(Count& count, Bits a, Bits b) {
    ledger::CountUnequal(count, a, b);
  }
};

// A bijection, for seeds, keys and patterns.
LEDGER_INLINE constexpr U64 Mix(U64 value, U64 key) {
  U64 x = (value ^ key) * 0x9e3779b97f4a7c15ULL;
  x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93ULL;
  return x ^ (x >> 32);
}

// An unrelated number for each seed and index, however close they are to their neighbours.
LEDGER_INLINE constexpr U64 Derive(U64 seed, U64 index) {
  return Mix(Mix(index, 0x2545f4914f6cdd1dULL), seed);
}

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_BITS_H_
