// The primitives of primitives.h for the test double, where each GPU thread is a host thread.
//
// GPU_DOUBLE_FLAW=torn makes atomics lose updates, `unsigned` makes min and max ignore the sign,
// and `outrun` makes a CAS fail wherever it can reply with a value that the word once held.
#ifndef TESTS_PLUGINS_GPU_RUNTIME_EMULATED_H_
#define TESTS_PLUGINS_GPU_RUNTIME_EMULATED_H_

#include <sched.h>
#include <time.h>

#include "tests/plugins/gpu_runtime/place.h"

inline thread_local Place place;

#define threadIdx place.thread
#define blockIdx place.block
#define blockDim place.threads
#define gridDim place.blocks
#define warpSize kEmulatedWarp
#define __device__
#define __syncthreads() place.wait(place.block_barrier)
#define GPU_SHARED(Type, name, count) Type* name = static_cast<Type*>(place.shared)
#define GPU_DENSE_KERNEL(name, Parameters, threads) GPU_KERNEL(name, Parameters)
#define GPU_KERNEL(name, Parameters)                                 \
  static void name##Body(const Parameters& parameters);              \
  extern "C" void name(const Place& given, const void* parameters) { \
    place = given;                                                   \
    name##Body(*static_cast<const Parameters*>(parameters));         \
  }                                                                  \
  static void name##Body(const Parameters& parameters)

namespace atomburn::gpu {

constexpr bool kHasLongOverloads = true;

template <class T>
T Load(const T* word) {
  return __atomic_load_n(word, __ATOMIC_RELAXED);
}

template <class T>
void Store(T* word, T value) {
  __atomic_store_n(word, value, __ATOMIC_RELAXED);
}

template <Scope kScope, class T>
T CompareExchange(T* word, T expected, T desired) {
  if (place.flaw == Flaw::kTorn) {
    const T old = Load(word);
    sched_yield();
    if (old == expected) Store(word, desired);
    return old;
  }
  if (place.flaw == Flaw::kOutrun) {
    thread_local const T first = Load(word);
    if (first != expected) return first;
    for (int tries = 0; tries < 1000; ++tries, sched_yield()) {
      if (const T old = Load(word); old != expected) return old;
    }
  }
  __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

template <ledger::Op kOp, Scope kScope, class T>
T Native(T* word, T x) {
  using A = ledger::Atomic<kOp, T>;
  using Bits = typename A::Bits;
  Bits* bits = reinterpret_cast<Bits*>(word);
  const ledger::Request<Bits> request{ledger::BitCast<Bits>(x), 0, false};
  while (true) {
    const Bits old = Load(bits);
    const Bits left = A::kCompares && place.flaw == Flaw::kUnsigned
                          ? ledger::Atomic<kOp, Bits>::Apply(old, request)
                          : A::Apply(old, request);
    if (CompareExchange<kScope>(bits, old, left) == old) return ledger::BitCast<T>(old);
  }
}

template <Scope kScope>
void Fence() {
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

inline void Pause() { sched_yield(); }

// Yields, so that far more threads than cores still take turns within a round.
inline ledger::U64 Now() {
  Pause();
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

inline void SyncWarp() { place.wait(place.warp_barrier); }
inline void Trap() { __builtin_trap(); }

}  // namespace atomburn::gpu

#endif  // TESTS_PLUGINS_GPU_RUNTIME_EMULATED_H_
