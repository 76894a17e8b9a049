#include "plugins/shmem/diagnosis.h"

#include <fmt/format.h>

#include <bit>

namespace atomburn::shmem {
namespace {

constexpr U64 kMessagesToLookBack = 64;

std::string Origin(const Mismatch& mismatch, U64 stream, Range range,
                   std::span<const Payload> leftovers) {
  const auto differences = [&](Payload payload) {
    return (payload.Word(mismatch.index) ^ mismatch.seen) & range.Mask(mismatch.index);
  };
  const Payload expected = Payload::Of(stream, mismatch.message);
  const int wrong_bits = std::popcount(differences(expected));
  if (wrong_bits == 1) return "corrupt: 1 bit is wrong";

  // A few bytes would match one of many candidates by chance.
  const bool telling = std::popcount(range.Mask(mismatch.index)) >= 32;
  const U64 oldest = telling ? kMessagesToLookBack : 1;
  for (U64 age = 1; age < mismatch.message && age <= oldest; ++age) {
    if (differences(Payload::Of(stream, mismatch.message - age)) == 0) {
      return fmt::format("stale: it is left from message {}", mismatch.message - age);
    }
  }
  for (const Payload leftover : leftovers) {
    if (telling && differences(leftover) == 0) return "stale: it is left from an earlier round";
  }
  if (const U64 home = expected.IndexOf(mismatch.seen); home <= range.end / 8) {
    return fmt::format("misplaced: it belongs at offset {}",
                       static_cast<long long>(home * 8 - range.begin));
  }
  return fmt::format("corrupt: {} bits are wrong", wrong_bits);
}

}  // namespace

std::string Diagnose(const Mismatch& mismatch, U64 stream, Range range,
                     std::span<const Payload> leftovers) {
  const U64 mask = range.Mask(mismatch.index);
  const int skipped = std::countr_zero(mask);
  const auto hex = [&](U64 word) {
    return fmt::format("0x{:0{}x}", (word & mask) >> skipped, std::popcount(mask) / 4);
  };
  const U64 expected = Payload::Of(stream, mismatch.message).Word(mismatch.index);
  return fmt::format("message {}, offset {} is {} (expected {}, seen {}, on a second read {}{})",
                     mismatch.message, mismatch.index * 8 + skipped / 8 - range.begin,
                     Origin(mismatch, stream, range, leftovers), hex(expected), hex(mismatch.seen),
                     hex(mismatch.seen_again),
                     hex(mismatch.seen_again) == hex(expected) ? ", which is right" : "");
}

}  // namespace atomburn::shmem
