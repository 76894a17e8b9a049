// The back end for CPU threads.
#ifndef PLUGINS_LEDGER_HOST_MEMORY_H_
#define PLUGINS_LEDGER_HOST_MEMORY_H_

#include <atomic>
#include <cstddef>

#include "plugins/ledger/operations.h"

namespace atomburn::ledger {

template <class A>
struct HostMemory {
  using Bits = typename A::Bits;
  // Atomicity is under test, not order between words.
  static constexpr auto kOrder = std::memory_order_relaxed;

  U8* first;      // The word of lane 0.
  size_t stride;  // Bytes from one lane to the next.
  U8* guard;      // The byte that Spoil changes.

  LEDGER_INLINE Bits Issue(int lane, const Request<Bits>& request) const {
    const std::atomic_ref<Bits> word = Word(lane);
    const Bits x = request.operand;
    if (A::kOp == Op::kExchange || (A::kSettles && request.refresh)) return Exchange(lane, x);
    if constexpr (A::kOp == Op::kAdd && !A::kFloat) return word.fetch_add(x, kOrder);
    if constexpr (A::kOp == Op::kSub && !A::kFloat) return word.fetch_sub(x, kOrder);
    if constexpr (A::kOp == Op::kAnd) return word.fetch_and(x, kOrder);
    if constexpr (A::kOp == Op::kOr) return word.fetch_or(x, kOrder);
    if constexpr (A::kOp == Op::kXor) return word.fetch_xor(x, kOrder);
    if constexpr (A::kOp == Op::kCas) {
      Bits old = request.expected;
      word.compare_exchange_strong(old, x, kOrder);
      return old;
    }
    Bits old = Load(lane);
    while (!word.compare_exchange_strong(old, A::Apply(old, request), kOrder)) {
    }
    return old;
  }

  LEDGER_INLINE Bits Load(int lane) const { return Word(lane).load(kOrder); }
  LEDGER_INLINE Bits Exchange(int lane, Bits value) const {
    return Word(lane).exchange(value, kOrder);
  }
  void Spoil() const { *guard ^= 1; }

  LEDGER_INLINE std::atomic_ref<Bits> Word(int lane) const {
    return std::atomic_ref<Bits>(*reinterpret_cast<Bits*>(first + lane * stride));
  }
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_HOST_MEMORY_H_
