// The ledger's back end for a GPU thread, which works on one word.
#ifndef PLUGINS_GPU_RUNTIME_KERNEL_DEVICE_MEMORY_H_
#define PLUGINS_GPU_RUNTIME_KERNEL_DEVICE_MEMORY_H_

#include "plugins/gpu_runtime/kernel/primitives.h"

namespace atomburn::gpu {

// `Unsigned` is the spelling of an unsigned word, which picks the vendor's overload.
template <class A, Scope kScope, class Unsigned = typename A::Bits>
struct DeviceMemory {
  using Op = ledger::Op;
  using Bits = typename A::Bits;
  using Value = typename A::Value;

  ledger::U8* word;
  ledger::U8* guard;  // The byte that Spoil changes.

  LEDGER_INLINE Bits Issue(const ledger::Request<Bits>& request) const {
    const Bits x = request.operand;
    if (A::kSettles && request.refresh) return Exchange(x);
    if constexpr (!kIsNative<A>) {
      return Loop(request);
    } else if constexpr (A::kOp == Op::kCas && kHasOwnOverload && !A::kFloat) {
      return Cas<Value>(request.expected, x);
    } else if constexpr (A::kOp == Op::kCas) {
      return Cas<Unsigned>(request.expected, x);
    } else if constexpr (kHasOwnOverload) {
      return Call<A::kOp, Value>(x);
    } else {
      return Call<A::kOp, Unsigned>(x);
    }
  }

  LEDGER_INLINE Bits Load() const { return gpu::Load(reinterpret_cast<Bits*>(word)); }
  LEDGER_INLINE Bits Exchange(Bits value) const { return Call<Op::kExchange, Unsigned>(value); }
  LEDGER_INLINE void Spoil() const { *guard ^= 1; }

 private:
  // Of the signed 64-bit types, the vendors overload only where the bits alone will not do.
  static constexpr bool kHasOwnOverload =
      A::kSigned && (A::kWidth == 32 || A::kCompares || (A::kFloat && !A::kReplaces));
  // Each failure takes another agent's success and a trip to memory. No round has time for so many.
  static constexpr ledger::U32 kMostAttempts = 1U << 24;

  template <Op kOp, class T>
  LEDGER_INLINE Bits Call(Bits x) const {
    return ledger::BitCast<Bits>(
        Native<kOp, kScope>(reinterpret_cast<T*>(word), ledger::BitCast<T>(x)));
  }

  template <class T>
  LEDGER_INLINE Bits Cas(Bits expected, Bits desired) const {
    return Bits(CompareExchange<kScope>(reinterpret_cast<T*>(word), T(expected), T(desired)));
  }

  LEDGER_INLINE Bits Loop(const ledger::Request<Bits>& request) const {
    Bits expected = Load();
    for (ledger::U32 attempt = 0; attempt < kMostAttempts; ++attempt) {
      const Bits found = Cas<Unsigned>(expected, A::Apply(expected, request));
      if (found == expected) return found;
      expected = found;
    }
    Trap();
    return expected;
  }
};

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_RUNTIME_KERNEL_DEVICE_MEMORY_H_
