// One CPU thread as the team of a hand-off.
#ifndef PLUGINS_SHMEM_HOST_TEAM_H_
#define PLUGINS_SHMEM_HOST_TEAM_H_

#include <atomic>
#include <cstdint>
#include <utility>

#include "plugins/shmem/handoff.h"

// Compiles a loop for each width of vector, and picks the widest that the CPU has.
#ifdef __x86_64__
#define SHMEM_WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define SHMEM_WIDEST_VECTORS
#endif

namespace atomburn::shmem {

inline constexpr U64 kLineWords = 8;

// Writes next() to each word through the cache. The reader holds these lines, so they are claimed
// ahead, many at a time.
LEDGER_INLINE void StoreCached(U64* words, U64 count, auto next) {
  constexpr U64 kAhead = 256;
  constexpr U64 kPiece = 32;
  for (; count >= kAhead + kPiece; count -= kPiece, words += kPiece) {
#ifdef __x86_64__
    for (U64 i = 0; i < kPiece; i += kLineWords) asm("prefetchw %0" : : "m"(words[kAhead + i]));
#endif
    for (U64 i = 0; i < kPiece; ++i) words[i] = next();
  }
  for (U64 i = 0; i < count; ++i) words[i] = next();
}

// As many words as a CPU's registers hold. Evidence must come from the very read that was wrong.
inline constexpr U64 kBlockWords = 32;

// Asks for a later block, if the `count` words from here on have one. A loop that checks has fewer
// reads in flight than memory can serve.
LEDGER_INLINE void FetchAhead(const U64* words, U64 count) {
  constexpr U64 kAhead = 512;
  if (count < kAhead + kBlockWords) return;
  for (U64 i = 0; i < kBlockWords; i += kLineWords) __builtin_prefetch(words + kAhead + i);
}

struct Scan {
  U64 end;     // Of the right blocks.
  bool found;  // A wrong block, which begins there.
  U64 wrong_bits[kBlockWords];
};

// Reads whole blocks, up to the first wrong one. `words + first` starts a line.
Scan ScanBlocks(const U64* words, U64 first, U64 last, Payload payload);

// Streamed stores bypass the writer's cache, where the CPU has them.
enum class Stores { kCached, kStreamed };

class HostTeam {
 public:
  explicit HostTeam(Stores stores) : stores_(stores) {}

  static U64 index() { return 0; }
  static U64 size() { return 1; }

  void Generate(U64* words, U64 first, U64 last, Payload payload) const;

  template <class Report>
  static U64 Compare(const U64* words, U64 first, U64 last, Payload payload, const Report& report) {
    const auto check = [&](U64 index, U64 seen) {
      if (seen != payload.Word(index)) report(index, seen);
    };
    U64 at = first;
    for (; at < last && at % kLineWords != 0; ++at) check(at, words[at]);
    while (last - at >= kBlockWords) {
      const Scan scan = ScanBlocks(words, at, last, payload);
      for (at = scan.end; scan.found && at < scan.end + kBlockWords; ++at) {
        check(at, payload.Word(at) ^ scan.wrong_bits[at - scan.end]);
      }
    }
    for (; at < last; ++at) check(at, words[at]);
    return at - first;
  }

  static bool Finish(Stage /*stage*/, U64 /*message*/) { return true; }
  static Awaited Await(const U64* word, U64 old, U64 patience);
  static U64 Exchange(U64* word, U64 value) {
    return std::atomic_ref(*word).exchange(value, std::memory_order_release);
  }
  static U64 Add(U64* counter, U64 amount) { return std::exchange(*counter, *counter + amount); }
  static U64 Nanoseconds();

 private:
  Stores stores_;
};

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_HOST_TEAM_H_
