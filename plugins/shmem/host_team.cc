#include "plugins/shmem/host_team.h"

#include <chrono>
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

SHMEM_WIDEST_VECTORS bool PullWide(const U64* __restrict words, U64 first, U64 count,
                                   Payload payload, U64* __restrict seen) {
  U64 counter = payload.Word(first) ^ payload.key;
  U64 differences = 0;
#pragma GCC unroll 4
  for (U64 i = 0; i < count; ++i, counter += Payload::kStep) {
    const U64 word = words[first + i];
    seen[i] = word;
    differences |= word ^ counter ^ payload.key;
  }
  return differences == 0;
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
  if (stores_ == Stores::kCached || lines_first >= lines_last) {
    return GenerateWide(words, first, last, payload);
  }
  GenerateWide(words, first, lines_first, payload);
  Stream(words, lines_first, lines_last, payload);
  GenerateWide(words, lines_last, last, payload);
}

bool HostTeam::Pull(const U64* words, U64 first, U64 count, Payload payload, U64* seen) {
  return PullWide(words, first, count, payload, seen);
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
