#include "plugins/shmem/host_team.h"

#include <chrono>
#include <cstring>
#include <thread>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace atomburn::shmem {
namespace {

// Long enough for a peer on another core, and short enough not to hold up one on this core.
constexpr int kPollsBeforeYield = 4096;

SHMEM_WIDEST_VECTORS void GenerateWide(U64* words, U64 first, U64 last, Payload payload) {
  U64 counter = payload.Word(first) ^ payload.key;
  StoreCached(words + first, last - first,
              [&] { return std::exchange(counter, counter + Payload::kStep) ^ payload.key; });
}

using Pair [[gnu::vector_size(16)]] = U64;

bool IsZero(const Pair& bits) { return (bits[0] | bits[1]) == 0; }

#ifdef __x86_64__
__attribute__((target("avx512f"))) bool IsZero(const __v8du& bits) {
  return _mm512_test_epi64_mask(__m512i(bits), __m512i(bits)) == 0;
}

__attribute__((target("avx2"))) bool IsZero(const __v4du& bits) {
  return _mm256_testz_si256(__m256i(bits), __m256i(bits)) != 0;
}
#endif

template <class Vector>
LEDGER_INLINE Scan ScanIn(const U64* words, U64 first, U64 last, Payload payload) {
  constexpr int kLanes = sizeof(Vector) / sizeof(U64);
  constexpr U64 kVectors = kBlockWords / kLanes;
  Vector counter;
  for (int lane = 0; lane < kLanes; ++lane)
    counter[lane] = payload.Word(first + lane) ^ payload.key;
  Scan scan;
  for (; last - first >= kBlockWords; first += kBlockWords) {
    FetchAhead(words + first, last - first);
    Vector wrong[kVectors], any{};
#pragma GCC unroll 16
    for (U64 i = 0; i < kVectors; ++i, counter += kLanes * Payload::kStep) {
      // Volatile keeps the reads in order, for the CPU's prefetcher.
      const Vector seen = *reinterpret_cast<const volatile Vector*>(words + first + i * kLanes);
      any |= wrong[i] = seen ^ counter ^ payload.key;
    }
    if (IsZero(any)) [[likely]]
      continue;
#pragma GCC unroll 16
    for (U64 i = 0; i < kVectors; ++i) {
      const Vector kept = wrong[i];
      std::memcpy(scan.wrong_bits + i * kLanes, &kept, sizeof kept);
    }
    break;
  }
  scan.end = first;
  scan.found = last - first >= kBlockWords;
  return scan;
}

#ifdef __x86_64__
__attribute__((target("avx512f"))) Scan ScanWide(const U64* words, U64 first, U64 last,
                                                 Payload payload) {
  return ScanIn<__v8du>(words, first, last, payload);
}

__attribute__((target("avx2"))) Scan ScanWide(const U64* words, U64 first, U64 last,
                                              Payload payload) {
  return ScanIn<__v4du>(words, first, last, payload);
}

__attribute__((target("default")))
#endif
Scan ScanWide(const U64* words, U64 first, U64 last, Payload payload) {
  return ScanIn<Pair>(words, first, last, payload);
}

// Of whole cache lines. Only the fence orders these stores before the flag.
#ifdef __x86_64__
__attribute__((target("avx512f"))) void Stream(U64* words, U64 first, U64 last, Payload payload) {
  auto counter = payload.start + (first + __v8du{0, 1, 2, 3, 4, 5, 6, 7}) * Payload::kStep;
  for (U64 index = first; index < last; index += 8, counter += 8 * Payload::kStep) {
    _mm512_stream_si512(reinterpret_cast<__m512i*>(words + index), __m512i(counter ^ payload.key));
  }
  _mm_sfence();
}

__attribute__((target("avx2"))) void Stream(U64* words, U64 first, U64 last, Payload payload) {
  auto counter = payload.start + (first + __v4du{0, 1, 2, 3}) * Payload::kStep;
  for (U64 index = first; index < last; index += 4, counter += 4 * Payload::kStep) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(words + index), __m256i(counter ^ payload.key));
  }
  _mm_sfence();
}

__attribute__((target("default")))
#endif
void Stream(U64* words, U64 first, U64 last, Payload payload) {
  GenerateWide(words, first, last, payload);
}

}  // namespace

void HostTeam::Generate(U64* words, U64 first, U64 last, Payload payload) const {
  const U64 lines_first = (first + kLineWords - 1) / kLineWords * kLineWords;
  const U64 lines_last = last / kLineWords * kLineWords;
  if (lines_first >= lines_last) return GenerateWide(words, first, last, payload);
  // In three parts, so that no vector straddles two lines.
  GenerateWide(words, first, lines_first, payload);
  stores_ == Stores::kCached ? GenerateWide(words, lines_first, lines_last, payload)
                             : Stream(words, lines_first, lines_last, payload);
  GenerateWide(words, lines_last, last, payload);
}

Scan ScanBlocks(const U64* words, U64 first, U64 last, Payload payload) {
  return ScanWide(words, first, last, payload);
}

Awaited HostTeam::Await(const U64* word, U64 old, U64 patience) {
  const auto load = [&] { return __atomic_load_n(word, __ATOMIC_ACQUIRE); };
  for (int poll = 0; poll < kPollsBeforeYield; ++poll) {
    if (const U64 value = load(); value != old) return {value, poll > 0};
  }
  const U64 started = Nanoseconds();
  while (load() == old && Nanoseconds() - started < patience) std::this_thread::yield();
  return {load(), true};
}

U64 HostTeam::Nanoseconds() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

}  // namespace atomburn::shmem
