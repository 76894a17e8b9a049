// What the host tells the kernels of this folder.
#ifndef PLUGINS_GPU_AGENT_KERNEL_PARAMETERS_H_
#define PLUGINS_GPU_AGENT_KERNEL_PARAMETERS_H_

#include "plugins/api/atomburn_fault.h"
#include "plugins/ledger/agent.h"

namespace atomburn::gpu {

using ledger::U32;
using ledger::U64;
using ledger::U8;

constexpr U32 kMarginBytes = 128;  // Guard bytes before the first word, and after the last.
constexpr U32 kMostSharedBytes = 8192;
// A fault may take many tries, whose entries have a place of their own after all others.
constexpr U32 kPlanterEntries = 1U << 16;
constexpr U32 kLeastEntriesEach = 2 * ledger::kCycle;

// On one multiprocessor, to saturate the cache while checking. The check of a 64-bit word needs
// more registers, and the cache does half as many.
LEDGER_INLINE constexpr U32 DenseThreads(int word_bytes) { return word_bytes == 4 ? 2048 : 1280; }

// Device memory, cleared before each launch. A tally for each slot follows it.
struct Control {
  U64 deadline;
  U64 met;  // Whether all parties came to the gate.
};

struct ContendParameters {
  ledger::Terms terms;
  U8* region;
  U32 first_word, words, stride;  // This kernel's words.
  U32 block_words;                // If not 0, each block has so many of them to itself.
  U32 first_agent;
  U32 churn_gap;  // From a word to the guard byte that is this kernel's alone, or 0 for none.
  bool spell_long;

  Control* control;
  ledger::Tally* tallies;  // Slot s belongs to word s % words.
  U32* gate;               // A flag for each party, in host memory.
  U32 party, parties;
  U64 ticks, patience;
  ledger::Rest rest;

  // Only an instrumented kernel reads these.
  AtomburnFault fault;
  U32 planter;
  U64 ticks_after_fault;
  ledger::Entry* entries;  // Cleared, and each holds its agent's number plus 1.
  U32 entries_each;
};

struct FoldParameters {
  ledger::Tally* tallies;
  U32 slots, kept;
};

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_AGENT_KERNEL_PARAMETERS_H_
