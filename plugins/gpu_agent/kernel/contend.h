// Every thread is an agent with one word. The source that includes this first defines, in
// atomburn::gpu: the ledger::Atomic A, kScope, kShared, kUniform and kInstrumented.
#ifndef PLUGINS_GPU_AGENT_KERNEL_CONTEND_H_
#define PLUGINS_GPU_AGENT_KERNEL_CONTEND_H_

#include "plugins/gpu_agent/kernel/parameters.h"
#include "plugins/gpu_runtime/kernel/device_memory.h"
#include "plugins/ledger/faults.h"

namespace atomburn::gpu {

constexpr bool kOwnWords = kShared || kScope == Scope::kBlock;

// Longer batches pay only where the check leaves registers for them.
constexpr bool kShortBatches = !kIsNative<A> || (A::kSealed && A::kWidth == 32);
constexpr int kSteps = (kShortBatches ? 1 : 2) * ledger::kCycle;

// Raises this party's flag and waits, for a while, until all are up.
LEDGER_INLINE bool Meet(const ContendParameters& p, U64 give_up) {
  if (p.parties == 1) return true;
  Store(&p.gate[p.party], 1U);
  Fence<Scope::kSystem>();
  for (U32 party = 0; party < p.parties; ++party) {
    while (Load(&p.gate[party]) == 0) {
      if (Now() > give_up) return false;
    }
  }
  return true;
}

// Block 0 sets one deadline for all. A block that starts after it does the least it can.
LEDGER_INLINE U64 AwaitStart(const ContendParameters& p) {
  if (threadIdx.x == 0) {
    const U64 give_up = Now() + p.patience;
    if (blockIdx.x == 0) {
      p.control->met = Meet(p, give_up);
      Store(&p.control->deadline, Now() + p.ticks);
    }
    while (Load(&p.control->deadline) == 0 && Now() < give_up) Pause();
  }
  __syncthreads();
  return Load(&p.control->deadline);
}

// The sink of an instrumented kernel. What does not fit is dropped, which the host notices.
struct Notebook {
  ledger::Entry* entries;
  U32 capacity, word, agent;
  U32 used = 0;

  LEDGER_INLINE void operator()(U64 reply, U64 left) {
    if (used < capacity) entries[used++] = {reply, left, word, agent + 1};
  }
  LEDGER_INLINE bool Full() const { return capacity > 0 && used + kLeastEntriesEach > capacity; }
};

// Keeps one atomic in flight where there would be a batch. Those that a warp sends back to back
// meet no rival in between, and hold up the cache, which then does up to a third fewer.
template <class Unsigned>
struct PacedMemory : DeviceMemory<A, kScope, Unsigned> {
  U32 zero;  // Unknown to the compiler, so that an operand seems to need the last reply.
  U32 last = 0;

  LEDGER_INLINE A::Bits Issue(ledger::Request<A::Bits> request) {
    if constexpr (!kShared && A::kOp != ledger::Op::kCas) request.operand |= last & zero;
    const A::Bits reply = DeviceMemory<A, kScope, Unsigned>::Issue(request);
    last = U32(reply);
    return reply;
  }
};

// Warps queue for a word and so keep in step. Without a few steps' lead on each other they would
// all refresh it at once, and then all find it settled.
template <class BackEnd>
LEDGER_INLINE void Stagger(BackEnd& memory, ledger::Account<A>& account, U32 steps) {
  for (U32 step = 0; step < steps; ++step) {
    const auto request = account.Draw(false);
    account.Settle(request, memory.Issue(request));
  }
}

// `words` points to word `first_word`, on the chip or in the region. kPlain: no churn or rest.
template <class Unsigned, bool kPlain>
LEDGER_INLINE ledger::Tally Work(const ContendParameters& p, U8* words, U32 first_word, U32 lane,
                                 bool churns, U64 deadline) {
  const U32 thread = blockIdx.x * blockDim.x + threadIdx.x;
  const U32 word = first_word + lane;
  U8* const spoilable = kShared ? words - 1 : p.region + kMarginBytes - 1;
  PacedMemory<Unsigned> memory{{words + lane * p.stride, spoilable}, U32(p.ticks >> 63)};
  ledger::Account<A> account(p.terms, word, p.first_agent + thread);
  U32 bad_neighbours = 0;
  // At least one batch.
  const auto contend = [&](auto& sink, auto more) {
    do {
      memory.last = 0;  // It has been settled, so it has come.
      ledger::Contend<kPlain ? kSteps : ledger::kCycle>(memory, &account, sink);
      if constexpr (kPlain) continue;
      if (churns) {
        const U32 offset = kMarginBytes + word * p.stride + p.churn_gap;
        bad_neighbours +=
            ledger::Churn(memory.word + p.churn_gap, ledger::GuardByte(p.terms.seed, offset));
      }
      while (p.rest.Covers(Now())) Pause();
    } while (more());
  };

  bool planted = false;
  if constexpr (kInstrumented) {
    Notebook notebook{p.entries + U64(thread) * p.entries_each, p.entries_each, word,
                      p.first_agent + thread};
    contend(notebook, [&] { return Now() + p.ticks_after_fault < deadline && !notebook.Full(); });
    if (p.fault != ATOMBURN_FAULT_NONE && thread == p.planter) {
      // Copies, so that the originals can stay in registers.
      auto same_memory = memory;
      auto same_account = account;
      Notebook spare{p.entries + U64(gridDim.x) * blockDim.x * p.entries_each,
                     p.entries_each > 0 ? kPlanterEntries : 0, word, notebook.agent};
      planted = ledger::Plant(p.fault, p.terms.seed, same_memory, same_account, spare);
      account = same_account;
    }
    contend(notebook, [&] { return Now() < deadline && !notebook.Full(); });
  } else {
    if constexpr (A::kSettles) Stagger(memory, account, thread / warpSize % ledger::kCycle);
    ledger::Forget forget;
    contend(forget, [&] { return Now() < deadline; });
  }

  ledger::Tally tally = account.Close(p.terms);
  tally.bad_neighbours = bad_neighbours;
  tally.planted = planted;
  return tally;
}

// A block's words on the chip, between margins of their own. Counted in 8 bytes.
struct OnChip {
  static constexpr U32 kMargin = kMarginBytes / 8;

  U64* chip;
  U64* home;
  U32 count;
  U64 seed;

  LEDGER_INLINE bool IsMargin(U32 at) const { return at < kMargin || at >= kMargin + count; }

  LEDGER_INLINE void CopyIn() const {
    for (U32 at = threadIdx.x; at < count + 2 * kMargin; at += blockDim.x) {
      chip[at] = IsMargin(at) ? ledger::Mix(at, seed) : home[at - kMargin];
    }
  }

  // Returns how many pieces of the margins changed.
  LEDGER_INLINE U32 CopyOut() const {
    U32 changed = 0;
    for (U32 at = threadIdx.x; at < count + 2 * kMargin; at += blockDim.x) {
      if (IsMargin(at)) {
        changed += chip[at] != ledger::Mix(at, seed);
      } else {
        home[at - kMargin] = chip[at];
      }
    }
    return changed;
  }
};

template <class Unsigned>
LEDGER_INLINE void RunThread(const ContendParameters& p, U64* chip) {
  const U32 rank = kOwnWords ? threadIdx.x : blockIdx.x * blockDim.x + threadIdx.x;
  const U32 group = kOwnWords ? p.block_words : p.words;
  const U32 block_start = kOwnWords ? blockIdx.x * group : 0;
  // Under kUniform the compiler can see that a warp's threads have one address.
  const U32 lane = kUniform ? 0 : rank % group;
  const U32 first_word = p.first_word + block_start;
  U8* const home = p.region + kMarginBytes + U64(first_word) * p.stride;
  const OnChip on_chip{chip, reinterpret_cast<U64*>(home), group * p.stride / 8, p.terms.seed};

  // Volatile, to keep it and what it is made of out of the loop's registers.
  ledger::Tally* const volatile slot = &p.tallies[rank / group * p.words + block_start + lane];

  if constexpr (kShared) on_chip.CopyIn();
  const U64 deadline = AwaitStart(p);
  U8* const words = kShared ? reinterpret_cast<U8*>(chip) + kMarginBytes : home;
  // Code of its own, chosen alike by all threads, keeps the plain loop within its registers.
  const bool churns = p.churn_gap != 0 && rank < group;
  ledger::Tally tally = !kInstrumented && p.churn_gap == 0 && p.rest.beat == 0
                            ? Work<Unsigned, true>(p, words, first_word, lane, false, deadline)
                            : Work<Unsigned, false>(p, words, first_word, lane, churns, deadline);
  if constexpr (kShared) {
    __syncthreads();
    tally.bad_neighbours += on_chip.CopyOut();
  }
  *slot = tally;
}

template <class Bits>
LEDGER_INLINE void RunSpelt(const ContendParameters& p, U64* chip) {
  if constexpr (kHasLongOverloads && sizeof(Bits) == sizeof(unsigned long)) {
    if (p.spell_long) return RunThread<unsigned long>(p, chip);
  }
  RunThread<Bits>(p, chip);
}

constexpr bool kDense = kIsNative<A> && !kOwnWords && !kInstrumented;

GPU_DENSE_KERNEL(Contend, ContendParameters, kDense ? DenseThreads(A::kWidth / 8) : kLargestBlock) {
  GPU_SHARED(U64, chip, kShared ? (kMostSharedBytes + 2 * kMarginBytes) / 8 : 1);
  RunSpelt<A::Bits>(parameters, chip);
}

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_AGENT_KERNEL_CONTEND_H_
