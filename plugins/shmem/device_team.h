// The threads of a kernel as the team of a hand-off.
#ifndef PLUGINS_SHMEM_DEVICE_TEAM_H_
#define PLUGINS_SHMEM_DEVICE_TEAM_H_

#include "plugins/gpu_runtime/kernel/primitives.h"
#include "plugins/shmem/launch.h"

namespace atomburn::shmem {

// Blocks wait for each other, so a grid has no more of them than can run at once.
class DeviceTeam {
 public:
  // `shared` is two words of the block's on-chip memory.
  LEDGER_INLINE DeviceTeam(const Launch& launch, U64* shared) : launch_(launch), shared_(shared) {}

  LEDGER_INLINE static U64 index() { return blockIdx.x * blockDim.x + threadIdx.x; }
  LEDGER_INLINE static U64 size() { return gridDim.x * blockDim.x; }

  LEDGER_INLINE static void Generate(U64* words, U64 first, U64 last, Payload payload) {
    for (U64 at = first + 2 * index(); at < last; at += 2 * size()) {
      *reinterpret_cast<Pair*>(words + at) = {payload.Word(at), payload.Word(at + 1)};
    }
  }

  template <class Report>
  LEDGER_INLINE static U64 Compare(const U64* words, U64 first, U64 last, Payload payload,
                                   const Report& report) {
    return Read(words, first, last, [&](U64 at, Pair seen) {
      const bool low_wrong = seen.low != payload.Word(at);
      const bool high_wrong = seen.high != payload.Word(at + 1);
      if (low_wrong) report(at, seen.low);
      if (high_wrong) report(at + 1, seen.high);
    });
  }

  LEDGER_INLINE bool Finish(Stage stage, U64 message) const {
    Fence();
    Sync();
    if (threadIdx.x != 0) return false;
    if (gridDim.x == 1) return true;
    Fence();
    const bool last = Add(&launch_.state->arrivals[stage], 1) + 1 == message * gridDim.x;
    Fence();
    return last;
  }

  LEDGER_INLINE Awaited Await(const U64* word, U64 old, U64 patience) const {
    if (threadIdx.x == 0) {
      U64 value = gpu::Load(word);
      shared_[1] = value == old;
      for (const U64 started = Nanoseconds(); value == old;) {
        // The clock is read first, since it also runs while another process has the GPU.
        const bool late = Nanoseconds() - started > patience;
        gpu::Pause();
        value = gpu::Load(word);
        if (late) break;
      }
      shared_[0] = value;
      Fence();
    }
    Sync();
    const Awaited awaited{shared_[0], shared_[1] != 0};
    Fence();
    Sync();
    return awaited;
  }

  LEDGER_INLINE static U64 Exchange(U64* word, U64 value) {
    Fence();
    return gpu::Native<ledger::Op::kExchange, gpu::Scope::kSystem>(word, value);
  }
  LEDGER_INLINE static U64 Add(U64* counter, U64 amount) {
    return gpu::Native<ledger::Op::kAdd, gpu::Scope::kDevice>(counter, amount);
  }
  LEDGER_INLINE U64 Nanoseconds() const { return gpu::Now() * launch_.nanoseconds_per_tick; }

 protected:
  struct alignas(16) Pair {
    U64 low, high;
  };

  // Calls visit(index, pair) on this thread's share, and returns how many words that was.
  template <class Visit>
  LEDGER_INLINE static U64 Read(const U64* words, U64 first, U64 last, const Visit& visit) {
    constexpr int kInFlight = 4;
    const U64 stride = 2 * size();
    U64 at = first + 2 * index();
    U64 read = 0;
    for (; at + (kInFlight - 1) * stride < last; at += kInFlight * stride, read += 2 * kInFlight) {
      Pair pairs[kInFlight];
      LEDGER_UNROLL
      for (int i = 0; i < kInFlight; ++i) {
        pairs[i] = *reinterpret_cast<const Pair*>(words + at + i * stride);
      }
      LEDGER_UNROLL
      for (int i = 0; i < kInFlight; ++i) visit(at + i * stride, pairs[i]);
    }
    for (; at < last; at += stride, read += 2)
      visit(at, *reinterpret_cast<const Pair*>(words + at));
    return read;
  }

 private:
  LEDGER_INLINE static void Fence() { gpu::Fence<gpu::Scope::kSystem>(); }

  LEDGER_INLINE void Sync() const {
    if (launch_.one_warp) {
      gpu::SyncWarp();
    } else {
      __syncthreads();
    }
  }

  const Launch& launch_;
  U64* shared_;
};

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_DEVICE_TEAM_H_
