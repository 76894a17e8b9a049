// What a message holds. It is a function of stream, message and offset, so that the reader needs no
// copy, and a word that is out of date or out of place names its origin.
//
// This header and handoff.h are also compiled for GPUs, where there is no standard library.
#ifndef PLUGINS_SHMEM_PAYLOAD_H_
#define PLUGINS_SHMEM_PAYLOAD_H_

#include "plugins/ledger/bits.h"

namespace atomburn::shmem {

using ledger::U32;
using ledger::U64;
using ledger::U8;

struct Payload {
  static constexpr U64 kStep = 0x9e3779b97f4a7c15ULL;
  static constexpr U64 kStepInverse = 0xf1de83e19937733dULL;
  static_assert(kStep * kStepInverse == 1);

  U64 start, key;

  // A stream is what one rank sends in one round. Each byte differs from that of the last message.
  LEDGER_INLINE static constexpr Payload Of(U64 stream, U64 message) {
    constexpr U64 kLowBits = 0x0101010101010101ULL;
    return {stream, (ledger::Derive(stream, message) & ~kLowBits) | (message & 1) * kLowBits};
  }

  // Of the eight-byte words of a heap.
  LEDGER_INLINE constexpr U64 Word(U64 index) const { return (start + index * kStep) ^ key; }
  LEDGER_INLINE constexpr U64 IndexOf(U64 word) const {
    return ((word ^ key) - start) * kStepInverse;
  }
};

// The bytes from `begin` up to `end` of a heap.
struct Range {
  U64 begin, end;

  // The body, in words: all aligned pieces of 16 bytes. At most two words lie on either side of it.
  LEDGER_INLINE constexpr U64 body_begin() const { return (begin + 15) / 16 * 2; }
  LEDGER_INLINE constexpr U64 body_end() const {
    return end / 16 * 2 > body_begin() ? end / 16 * 2 : body_begin();
  }

  // The bits of word `index` that are inside.
  LEDGER_INLINE constexpr U64 Mask(U64 index) const {
    const U64 first = index * 8;
    if (first >= end || first + 8 <= begin) return 0;
    return (first < begin ? ~0ULL << (begin - first) * 8 : ~0ULL) &
           (first + 8 > end ? ~0ULL >> (first + 8 - end) * 8 : ~0ULL);
  }
};

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_PAYLOAD_H_
