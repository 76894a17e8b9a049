// The same atomics as the gpu plugin's, with no ledger. Needs the constants of SourceOf.
#ifndef BENCH_GPU_BASELINE_KERNEL_H_
#define BENCH_GPU_BASELINE_KERNEL_H_

#include "bench/gpu_baseline_parameters.h"
#include "plugins/gpu_runtime/kernel/device_memory.h"

namespace atomburn::gpu {

using Bits = A::Bits;

// Operands vary as cheaply as they can. Only a CAS loop's rate depends on them.
LEDGER_INLINE Bits Operand(const BaselineParameters& p, ledger::U32 step, ledger::U32 thread) {
  if constexpr (A::kCounts) return Bits(p.limit);
  if constexpr (A::kCompares) {
    // A loop stores only where its operand wins, so that must be as often as with random ones.
    const ledger::U32 number = A::kWidth == 64 || A::kFloat
                                   ? ledger::U32(ledger::Mix(step, ledger::U64(thread) << 32))
                                   : (step + thread) * 0x9e3779b1U;
    return ledger::BitCast<Bits>(A::Value(int(number)));
  }
  if constexpr (A::kFloat) return ledger::BitCast<Bits>(A::Value(thread % 2 == 0 ? 1 : -1));
  return step + thread;
}

// Returns the count. Words that would settle are refreshed as often as the plugin's.
template <bool kPaced>
LEDGER_INLINE ledger::U32 Hammer(const BaselineParameters& p, const DeviceMemory<A, kScope>& memory,
                                 ledger::U32 thread) {
  const ledger::U64 deadline = Now() + p.ticks;
  const Bits zero = Bits(p.ticks >> 63);  // The compiler cannot know.
  ledger::U32 done = 0;
  Bits sink = 0;
  do {
    Bits replies[kBaselineDepth];
    LEDGER_UNROLL
    for (int step = 0; step < kBaselineDepth; ++step) {
      Bits operand = Operand(p, done + step, thread);
      if (kPaced && step > 0) operand |= replies[step - 1] & zero;
      replies[step] = memory.Issue({operand, Bits(operand - 1), step % 4 == 0});
    }
    for (const Bits reply : replies) sink ^= reply;
    done += kBaselineDepth;
  } while (Now() < deadline);
  // An atomic whose reply is not used is another instruction.
  return done + ((sink & zero) != 0 ? 1 : 0);
}

// With kInstrumented it keeps every reply to adding 1, as a conformance test does.
GPU_KERNEL(Baseline, BaselineParameters) {
  const BaselineParameters& p = parameters;
  GPU_SHARED(ledger::U64, chip, kShared ? 1024 : 1);
  const ledger::U32 thread = blockIdx.x * blockDim.x + threadIdx.x;
  const bool own_words = kShared || kScope == Scope::kBlock;
  const ledger::U32 lane = kUniform ? 0 : (own_words ? threadIdx.x : thread) % p.group;
  ledger::U8* words = kShared ? reinterpret_cast<ledger::U8*>(chip)
                              : p.words + (own_words ? blockIdx.x * p.group * p.stride : 0);
  const DeviceMemory<A, kScope> memory{words + lane * p.stride};

  if constexpr (kInstrumented) {
    // Each word's replies lie together.
    ledger::U32* mine =
        p.out + (lane * (gridDim.x * blockDim.x / p.group) + thread / p.group) * kBaselineDepth;
    for (int step = 0; step < kBaselineDepth; ++step) mine[step] = memory.Issue({1});
    return;
  }
  p.out[thread] = p.paced ? Hammer<true>(p, memory, thread) : Hammer<false>(p, memory, thread);
}

}  // namespace atomburn::gpu

#endif  // BENCH_GPU_BASELINE_KERNEL_H_
