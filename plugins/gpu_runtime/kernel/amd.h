// The primitives of primitives.h, under hiprtc.
#ifndef PLUGINS_GPU_RUNTIME_KERNEL_AMD_H_
#define PLUGINS_GPU_RUNTIME_KERNEL_AMD_H_

// A compute unit has twice NVIDIA's registers.
#define GPU_DENSE_KERNEL(name, Parameters, threads) GPU_KERNEL(name, Parameters)

namespace atomburn::gpu {

constexpr bool kHasLongOverloads = true;

// HIP has no _block functions, so that scope takes the builtin that the others are made of.
#define GPU_RETURN_SCOPED(function, builtin)                                   \
  {                                                                            \
    if constexpr (kScope == Scope::kBlock) {                                   \
      return builtin(word, x, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP); \
    }                                                                          \
    if constexpr (kScope == Scope::kDevice) return function(word, x);          \
    if constexpr (kScope == Scope::kSystem) return function##_system(word, x); \
  }

// Nor has it atomicInc_system or atomicDec_system.
#define GPU_RETURN_COUNTED(function, builtin)                                                      \
  {                                                                                                \
    if constexpr (kScope == Scope::kBlock) return builtin(word, x, __ATOMIC_RELAXED, "workgroup"); \
    if constexpr (kScope == Scope::kDevice) return function(word, x);                              \
    if constexpr (kScope == Scope::kSystem) return builtin(word, x, __ATOMIC_RELAXED, "");         \
  }

template <ledger::Op kOp, Scope kScope, class T>
LEDGER_INLINE T Native(T* word, T x) {
  using ledger::Op;
  if constexpr (kOp == Op::kAdd) GPU_RETURN_SCOPED(atomicAdd, __hip_atomic_fetch_add)
  if constexpr (kOp == Op::kSub && kScope == Scope::kBlock)
    return Native<Op::kAdd, kScope>(word, T(-x));
  if constexpr (kOp == Op::kSub && kScope == Scope::kDevice) return atomicSub(word, x);
  if constexpr (kOp == Op::kSub && kScope == Scope::kSystem) return atomicSub_system(word, x);
  if constexpr (kOp == Op::kMin) GPU_RETURN_SCOPED(atomicMin, __hip_atomic_fetch_min)
  if constexpr (kOp == Op::kMax) GPU_RETURN_SCOPED(atomicMax, __hip_atomic_fetch_max)
  if constexpr (kOp == Op::kInc) GPU_RETURN_COUNTED(atomicInc, __builtin_amdgcn_atomic_inc32)
  if constexpr (kOp == Op::kDec) GPU_RETURN_COUNTED(atomicDec, __builtin_amdgcn_atomic_dec32)
  if constexpr (kOp == Op::kAnd) GPU_RETURN_SCOPED(atomicAnd, __hip_atomic_fetch_and)
  if constexpr (kOp == Op::kOr) GPU_RETURN_SCOPED(atomicOr, __hip_atomic_fetch_or)
  if constexpr (kOp == Op::kXor) GPU_RETURN_SCOPED(atomicXor, __hip_atomic_fetch_xor)
  if constexpr (kOp == Op::kExchange) GPU_RETURN_SCOPED(atomicExch, __hip_atomic_exchange)
  __builtin_unreachable();
}

#undef GPU_RETURN_SCOPED
#undef GPU_RETURN_COUNTED

template <Scope kScope, class T>
LEDGER_INLINE T CompareExchange(T* word, T expected, T desired) {
  if constexpr (kScope == Scope::kDevice) return atomicCAS(word, expected, desired);
  if constexpr (kScope == Scope::kSystem) return atomicCAS_system(word, expected, desired);
  __hip_atomic_compare_exchange_strong(word, &expected, desired, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __HIP_MEMORY_SCOPE_WORKGROUP);
  return expected;
}

template <class T>
LEDGER_INLINE T Load(const T* word) {
  return __hip_atomic_load(word, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}

template <class T>
LEDGER_INLINE void Store(T* word, T value) {
  __hip_atomic_store(word, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_SYSTEM);
}

template <Scope kScope>
LEDGER_INLINE void Fence() {
  if constexpr (kScope == Scope::kBlock) __threadfence_block();
  if constexpr (kScope == Scope::kDevice) __threadfence();
  if constexpr (kScope == Scope::kSystem) __threadfence_system();
}

LEDGER_INLINE ledger::U64 Now() { return wall_clock64(); }
LEDGER_INLINE void Pause() { __builtin_amdgcn_s_sleep(2); }

// A wavefront's lanes move as one, so only the compiler and the memory need holding back.
LEDGER_INLINE void SyncWarp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

LEDGER_INLINE void Trap() { __builtin_trap(); }

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_RUNTIME_KERNEL_AMD_H_
