// Operations and types by name, for the host.
#ifndef PLUGINS_LEDGER_CATALOGUE_H_
#define PLUGINS_LEDGER_CATALOGUE_H_

#include <array>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <utility>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/ledger/operations.h"

namespace atomburn::ledger {

// In the order of Op and of Types.
inline constexpr char kAllOps[] = "add,sub,min,max,inc,dec,and,or,xor,exchange,cas";
inline constexpr char kAllTypes[] = "i32,u32,i64,u64,f32,f64";
inline constexpr char kAllPatterns[] = "same,adjacent,scattered,wide";

using Types = std::tuple<int, U32, long long, U64, float, double>;
inline constexpr int kOpCount = static_cast<int>(Op::kCas) + 1;
inline constexpr int kTypeCount = std::tuple_size_v<Types>;

// The matrix keys that plugins share, each with the plugin's own defaults.
constexpr Key OpKey(const char* defaults = kAllOps) {
  return {"op", kAllOps, defaults, "The atomic operation."};
}
constexpr Key TypeKey(const char* defaults = kAllTypes) {
  return {"type", kAllTypes, defaults, "The type of the words."};
}
constexpr Key PatternKey(const char* defaults = kAllPatterns, const char* words = kAllPatterns) {
  return {"pattern", words, defaults, "How many words there are, and how far apart."};
}

// An Atomic<op, T>, chosen at run time.
struct Kind {
  Op op;
  int type;   // Index into Types.
  int bytes;  // Of one word.
  bool is_float, is_signed, counts, settles;
  U64 known_answer;
  U64 (*seal)(U64 bits, U64 key);  // With the name of no agent.
};

// From the keys `op` and `type`. Empty if the pair means nothing, as xor on f32.
std::optional<Kind> KindOf(const Matrix& matrix);

// Sets the faults that can be planted in a case, and those that the ledger may miss. `limit` is
// that of inc and dec, with 0 for a large one.
void SetFaults(const Kind& kind, Case& planned, U64 limit = 0);

// Returns visitor(Atomic<op, T>{}), which must have one type for every operation.
template <int kIndex = 0, class Visitor>
auto Visit(Op op, int type, const Visitor& visitor) -> decltype(visitor(Atomic<Op::kAdd, U32>{})) {
  if constexpr (kIndex == kOpCount * kTypeCount) {
    throw std::logic_error("this operation means nothing on this type");
  } else {
    using A = Atomic<Op{kIndex / kTypeCount}, std::tuple_element_t<kIndex % kTypeCount, Types>>;
    if constexpr (A::kMeaningful) {
      if (op == A::kOp && type == kIndex % kTypeCount) return visitor(A{});
    }
    return Visit<kIndex + 1>(op, type, visitor);
  }
}

template <class Visitor>
auto Visit(const Kind& kind, const Visitor& visitor) {
  return Visit(kind.op, kind.type, visitor);
}

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_CATALOGUE_H_
