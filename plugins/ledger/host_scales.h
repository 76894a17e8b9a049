// Weighs a batch four words at a time. GCC's own vectors would take three multiplications for one.
#ifndef PLUGINS_LEDGER_HOST_SCALES_H_
#define PLUGINS_LEDGER_HOST_SCALES_H_

#ifdef __x86_64__
#include <immintrin.h>

#include "plugins/ledger/bits.h"

namespace atomburn::ledger {

// Four U64, with what WeightAs needs.
struct Four {
  __m256i words;

  [[gnu::target("avx2")]] explicit Four(__m256i vector) : words(vector) {}
  [[gnu::target("avx2")]] explicit Four(const U64* from)
      : words(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(from))) {}
  [[gnu::target("avx2")]] explicit Four(const U32* from)
      : words(_mm256_cvtepu32_epi64(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from)))) {}

  [[gnu::target("avx2")]] Four operator>>(int bits) const {
    return Four(_mm256_srli_epi64(words, bits));
  }
};

[[gnu::target("avx2")]] inline Four MultiplyAdd(const Four& a, const Four& b, const Four& sum) {
  return Four(_mm256_add_epi64(_mm256_mul_epu32(a.words, b.words), sum.words));
}
[[gnu::target("avx2")]] inline Four MultiplyAdd(const Four& a, U32 b, const Four& sum) {
  return MultiplyAdd(a, Four(_mm256_set1_epi64x(b)), sum);
}

struct Avx2Scales {
  static constexpr bool kBatches = true;

  template <class Bits, int kSteps, int kLanes>
  [[gnu::target("avx2"), gnu::flatten]] static void Add(const Bits (&values)[kSteps][kLanes],
                                                        const U64* keys, U64* sums) {
    for (int lane = 0; lane < kLanes; lane += 4) {
      const Four key(&keys[lane]);
      Four sum(&sums[lane]);
      LEDGER_UNROLL
      for (int step = 0; step < kSteps; ++step) {
        sum = WeightAs<Bits>(Four(&values[step][lane]), key, sum);
      }
      _mm256_storeu_si256(reinterpret_cast<__m256i*>(&sums[lane]), sum.words);
    }
  }
};

}  // namespace atomburn::ledger

#endif  // __x86_64__
#endif  // PLUGINS_LEDGER_HOST_SCALES_H_
