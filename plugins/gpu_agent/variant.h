// One way of performing an atomic, and so one compiled kernel.
#ifndef PLUGINS_GPU_AGENT_VARIANT_H_
#define PLUGINS_GPU_AGENT_VARIANT_H_

#include "plugins/gpu_runtime/back_end.h"
#include "plugins/gpu_runtime/kernel/primitives.h"
#include "plugins/ledger/catalogue.h"

namespace atomburn::gpu {

struct Variant {
  ledger::Kind kind;
  Scope scope = Scope::kSystem;
  MemoryKind memory = MemoryKind::kDevice;
  bool uniform = false;  // The compiler is shown that there is one word.

  // Whether each block needs words of its own.
  bool own_words() const { return scope == Scope::kBlock || memory == MemoryKind::kShared; }
  bool coarse() const { return memory == MemoryKind::kDevice || memory == MemoryKind::kShared; }
};

// Whether no vendor has an instruction for it.
bool IsCasLoop(const ledger::Kind& kind);

// Whether it needs a CAS to succeed, and so nearer rivals to rest.
bool NeedsRests(const ledger::Kind& kind);

// Whether it is a CAS loop here, or the compiler may make it one.
bool MayLoop(const Variant& variant, Vendor vendor);

// `kernel` with the variant's constants defined before it: see kernel/contend.h. An instrumented
// kernel can plant a fault and record replies, and no other has any code for either.
Source SourceOf(const Variant& variant, const SourceFile& kernel, bool instrumented = false);

Source ContendSource(const Variant& variant, bool instrumented);
Source FoldSource();

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_AGENT_VARIANT_H_
