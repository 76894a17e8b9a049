// The back end for a CPU thread.
#ifndef PLUGINS_LEDGER_HOST_MEMORY_H_
#define PLUGINS_LEDGER_HOST_MEMORY_H_

#include <atomic>

#include "plugins/ledger/operations.h"

namespace atomburn::ledger {

template <class A>
struct HostMemory {
  using Bits = typename A::Bits;
  // Atomicity is under test, not order between words.
  static constexpr auto kOrder = std::memory_order_relaxed;

  U8* address;
  U8* guard;  // The byte that Spoil changes.

  LEDGER_INLINE Bits Issue(const Request<Bits>& request) const {
    const std::atomic_ref<Bits> word = Word();
    const Bits x = request.operand;
    if (A::kOp == Op::kExchange || (A::kSettles && request.refresh)) return Exchange(x);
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
    Bits old = Load();
    while (!word.compare_exchange_strong(old, A::Apply(old, request), kOrder)) {
    }
    return old;
  }

  // Asks for the word's line. An atomic waits for the one before it and this does not, so in a loop
  // over words several lines travel at once.
  LEDGER_INLINE void Claim() const {
#ifdef __x86_64__
    // Without -mprfchw, GCC would ask only to read, and the line would have to be asked for twice.
    asm volatile("prefetchw %0" : : "m"(*address));
#else
    __builtin_prefetch(address, /*rw=*/1);
#endif
  }

  LEDGER_INLINE Bits Load() const { return Word().load(kOrder); }
  LEDGER_INLINE Bits Exchange(Bits value) const { return Word().exchange(value, kOrder); }
  void Spoil() const { *guard ^= 1; }

  LEDGER_INLINE std::atomic_ref<Bits> Word() const {
    return std::atomic_ref<Bits>(*reinterpret_cast<Bits*>(address));
  }
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_HOST_MEMORY_H_
