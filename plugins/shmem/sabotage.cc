#include "plugins/shmem/sabotage.h"

#include <algorithm>
#include <bit>

namespace atomburn::shmem {
namespace {

Sabotage::Patch InvertInByte(U64 offset, U8 bits) {
  return {offset / 8, U64{bits} << offset % 8 * 8};
}

}  // namespace

uint32_t PayloadFaults(U64 bytes) {
  const uint32_t always = 1U << ATOMBURN_FAULT_LOST | 1U << ATOMBURN_FAULT_STALE |
                          1U << ATOMBURN_FAULT_BITFLIP | 1U << ATOMBURN_FAULT_TRUNCATED |
                          1U << ATOMBURN_FAULT_NEIGHBOUR | 1U << ATOMBURN_FAULT_EARLY_FLAG;
  // These need a body, at any offset.
  const uint32_t of_words = 1U << ATOMBURN_FAULT_MISROUTED | 1U << ATOMBURN_FAULT_BYTESWAP;
  return bytes >= 32 ? always | of_words : always;
}

Sabotage SabotageFor(const Round& round, U64 stream, Range range) {
  const AtomburnFault fault = round.mode == ATOMBURN_CANARY ? ATOMBURN_FAULT_BITFLIP : round.fault;
  if (fault == ATOMBURN_FAULT_NONE) return {};
  const U64 random = ledger::Derive(stream, ~0ULL);
  const U64 byte = range.begin + (random >> 8) % (range.end - range.begin);
  const U64 body = std::max(range.body_end() - range.body_begin(), 2ULL);
  const U64 word = range.body_begin() + (random >> 8) % body;

  // Not the first message, so that there is an earlier one to be stale with.
  Sabotage sabotage{.message = 2 + random % 3, .hole = {range.end, range.end}};
  auto& [patch, second_patch] = sabotage.patches;
  patch.index = second_patch.index = byte / 8;
  const Payload payload = Payload::Of(stream, sabotage.message);
  // Holes start on a word, so that the evidence has all of one to go by.
  const U64 cut = std::max(range.begin, byte / 8 * 8);
  switch (fault) {
    case ATOMBURN_FAULT_LOST:
      sabotage.hole = range;
      break;
    case ATOMBURN_FAULT_STALE:
      sabotage.hole = {cut, std::min(range.end, byte / 8 * 8 + 8)};
      break;
    case ATOMBURN_FAULT_TRUNCATED:
    case ATOMBURN_FAULT_EARLY_FLAG:
      sabotage.hole = {cut, range.end};
      sabotage.fill_hole_late = fault == ATOMBURN_FAULT_EARLY_FLAG;
      break;
    case ATOMBURN_FAULT_BITFLIP:
      patch = InvertInByte(byte, 1 << (random >> 61));
      break;
    case ATOMBURN_FAULT_NEIGHBOUR:
      patch = InvertInByte(random >> 63 != 0 ? range.end : range.begin - 1, 0xff);
      break;
    case ATOMBURN_FAULT_BYTESWAP:
      patch = {word, payload.Word(word) ^ std::byteswap(payload.Word(word))};
      break;
    case ATOMBURN_FAULT_MISROUTED:
      patch = {word, payload.Word(word) ^ payload.Word(word ^ 1)};
      second_patch = {word ^ 1, patch.inverted_bits};
      break;
    default:
      throw std::invalid_argument("this fault cannot be planted in a copy");
  }
  return sabotage;
}

}  // namespace atomburn::shmem
