// The primitives of primitives.h, under NVRTC.
#ifndef PLUGINS_GPU_RUNTIME_KERNEL_NVIDIA_H_
#define PLUGINS_GPU_RUNTIME_KERNEL_NVIDIA_H_

// A multiprocessor has 65,536 registers, which threads get eight at a time.
#define GPU_DENSE_KERNEL(name, Parameters, threads)                 \
  extern "C" __global__ void __maxnreg__(65536 / (threads) / 8 * 8) \
      name(const Parameters parameters)

namespace atomburn::gpu {

constexpr bool kHasLongOverloads = false;

#define GPU_RETURN_SCOPED(function, ...)                                           \
  {                                                                                \
    if constexpr (kScope == Scope::kBlock) return function##_block(__VA_ARGS__);   \
    if constexpr (kScope == Scope::kDevice) return function(__VA_ARGS__);          \
    if constexpr (kScope == Scope::kSystem) return function##_system(__VA_ARGS__); \
  }

template <ledger::Op kOp, Scope kScope, class T>
LEDGER_INLINE T Native(T* word, T x) {
  using ledger::Op;
  // There is no atomicSub for floats or for 64 bits.
  constexpr bool kNegates = kOp == Op::kSub && (sizeof(T) == 8 || T(0.5) != T(0));
  if constexpr (kOp == Op::kAdd) GPU_RETURN_SCOPED(atomicAdd, word, x)
  if constexpr (kNegates) GPU_RETURN_SCOPED(atomicAdd, word, -x)
  if constexpr (kOp == Op::kSub && !kNegates) GPU_RETURN_SCOPED(atomicSub, word, x)
  if constexpr (kOp == Op::kMin) GPU_RETURN_SCOPED(atomicMin, word, x)
  if constexpr (kOp == Op::kMax) GPU_RETURN_SCOPED(atomicMax, word, x)
  if constexpr (kOp == Op::kInc) GPU_RETURN_SCOPED(atomicInc, word, x)
  if constexpr (kOp == Op::kDec) GPU_RETURN_SCOPED(atomicDec, word, x)
  if constexpr (kOp == Op::kAnd) GPU_RETURN_SCOPED(atomicAnd, word, x)
  if constexpr (kOp == Op::kOr) GPU_RETURN_SCOPED(atomicOr, word, x)
  if constexpr (kOp == Op::kXor) GPU_RETURN_SCOPED(atomicXor, word, x)
  if constexpr (kOp == Op::kExchange) GPU_RETURN_SCOPED(atomicExch, word, x)
  __builtin_unreachable();
}

template <Scope kScope, class T>
LEDGER_INLINE T CompareExchange(T* word, T expected, T desired) {
  GPU_RETURN_SCOPED(atomicCAS, word, expected, desired)
}

#undef GPU_RETURN_SCOPED

// PTX gives volatile accesses the meaning of relaxed ones at system scope.
template <class T>
LEDGER_INLINE T Load(const T* word) {
  return *static_cast<const volatile T*>(word);
}

template <class T>
LEDGER_INLINE void Store(T* word, T value) {
  *static_cast<volatile T*>(word) = value;
}

template <Scope kScope>
LEDGER_INLINE void Fence() {
  if constexpr (kScope == Scope::kBlock) __threadfence_block();
  if constexpr (kScope == Scope::kDevice) __threadfence();
  if constexpr (kScope == Scope::kSystem) __threadfence_system();
}

LEDGER_INLINE ledger::U64 Now() {
  ledger::U64 nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return nanoseconds;
}

LEDGER_INLINE void Pause() { __nanosleep(100); }
LEDGER_INLINE void SyncWarp() { __syncwarp(); }
LEDGER_INLINE void Trap() { __trap(); }

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_RUNTIME_KERNEL_NVIDIA_H_
