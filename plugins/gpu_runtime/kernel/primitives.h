// What kernels are written with. Each vendor's header defines, in atomburn::gpu:
//
//   Native<op, scope>(word, operand)   the vendor's atomic, on the types that kIsNative admits
//   CompareExchange<scope>(word, expected, desired)   strong, on unsigned words and int
//   Load(word), Store(word, value)     relaxed, at system scope
//   Fence<scope>()                     sequentially consistent
//   Now()                              one clock for the whole GPU: see Facts::ticks_per_second
//   Pause(), SyncWarp(), Trap()
//   kHasLongOverloads                  whether atomics also take `unsigned long`
//   GPU_DENSE_KERNEL(name, Parameters, threads)   a GPU_KERNEL with so few registers that a
//                                      multiprocessor holds `threads` at once
//
// threadIdx, blockIdx, blockDim and gridDim (x only), warpSize, __device__ and __syncthreads are
// as usual.
#ifndef PLUGINS_GPU_RUNTIME_KERNEL_PRIMITIVES_H_
#define PLUGINS_GPU_RUNTIME_KERNEL_PRIMITIVES_H_

#include "plugins/ledger/operations.h"

namespace atomburn::gpu {

enum class Scope { kBlock, kDevice, kSystem };

constexpr ledger::U32 kLargestBlock = 1024;

// The rest are CAS loops. HIP has float min and max, but some releases return a wrong reply.
template <class A>
constexpr bool kIsNative = !(A::kCompares && A::kFloat) && !(A::kCounts && A::kWidth == 64);

}  // namespace atomburn::gpu

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)

// GPU_KERNEL(Name, Parameters) { ... parameters.field ... }
#define GPU_KERNEL(name, Parameters)                                           \
  extern "C" __global__ void __launch_bounds__(::atomburn::gpu::kLargestBlock) \
      name(const Parameters parameters)

// Declares `Type* name`: `count` elements of on-chip memory for each block. One in a kernel.
#define GPU_SHARED(Type, name, count) __shared__ Type name[count]

#endif

#if defined(__CUDACC_RTC__)
#include "plugins/gpu_runtime/kernel/nvidia.h"
#elif defined(__HIPCC_RTC__)
#include "plugins/gpu_runtime/kernel/amd.h"
#elif defined(GPU_PRIMITIVES)
#include GPU_PRIMITIVES
#endif

#endif  // PLUGINS_GPU_RUNTIME_KERNEL_PRIMITIVES_H_
