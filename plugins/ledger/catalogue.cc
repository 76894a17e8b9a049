#include "plugins/ledger/catalogue.h"

#include <algorithm>
#include <string>

namespace atomburn::ledger {
namespace {

int IndexIn(std::string_view list, const std::string& word) {
  const std::string padded = "," + std::string(list) + ",";
  const size_t at = padded.find("," + word + ",");
  if (at == std::string::npos) throw std::invalid_argument(word + " is not one of" + padded);
  return static_cast<int>(std::count(padded.data(), padded.data() + at, ','));
}

template <int kIndex>
constexpr std::optional<Kind> MakeKind() {
  using A = Atomic<Op{kIndex / kTypeCount}, std::tuple_element_t<kIndex % kTypeCount, Types>>;
  if constexpr (!A::kMeaningful) {
    return std::nullopt;
  } else {
    return Kind{.op = A::kOp,
                .type = kIndex % kTypeCount,
                .bytes = A::kWidth / 8,
                .is_float = A::kFloat,
                .is_signed = A::kSigned,
                .counts = A::kCounts,
                .settles = A::kSettles,
                .known_answer = KnownAnswer<A>(kKnownAnswerSeed),
                .seal = [](U64 bits, U64 key) -> U64 {
                  return A::Seal(
                      A::WithName(static_cast<A::Bits>(A::kNamed ? bits >> 32 : bits), 0), key);
                }};
  }
}

// Constant, so that the known answers come from the compiler and not from the machine under test.
constexpr auto kKinds = []<int... kIndex>(std::integer_sequence<int, kIndex...>) {
  return std::array{MakeKind<kIndex>()...};
}(std::make_integer_sequence<int, kOpCount * kTypeCount>{});

constexpr uint32_t Bit(AtomburnFault fault) { return 1U << fault; }

}  // namespace

std::optional<Kind> KindOf(const Matrix& matrix) {
  return kKinds.at(IndexIn(kAllOps, matrix.at("op")) * kTypeCount +
                   IndexIn(kAllTypes, matrix.at("type")));
}

void SetFaults(const Kind& kind, Case& planned, U64 limit) {
  planned.faults = Bit(ATOMBURN_FAULT_LOST) | Bit(ATOMBURN_FAULT_DOUBLED) |
                   Bit(ATOMBURN_FAULT_NONATOMIC) | Bit(ATOMBURN_FAULT_STALE) |
                   Bit(ATOMBURN_FAULT_BITFLIP) | Bit(ATOMBURN_FAULT_MISROUTED) |
                   Bit(ATOMBURN_FAULT_BYTESWAP) | Bit(ATOMBURN_FAULT_WRONG_OP) |
                   Bit(ATOMBURN_FAULT_NEIGHBOUR) | Bit(ATOMBURN_FAULT_ECHO);
  // A small counter has no high half to lose.
  if (!kind.counts || limit == 0) planned.faults |= Bit(ATOMBURN_FAULT_TRUNCATED);
  if (kind.op == Op::kXor) planned.faults |= Bit(ATOMBURN_FAULT_LOST_PAIR);
  if (kind.is_signed && (kind.op == Op::kMin || kind.op == Op::kMax)) {
    planned.faults |= Bit(ATOMBURN_FAULT_UNSIGNED);
  }
  planned.blind_faults =
      kind.counts || kind.op == Op::kExchange ? Bit(ATOMBURN_FAULT_MISROUTED) : 0;
}

}  // namespace atomburn::ledger
