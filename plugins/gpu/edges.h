// The `edges` test: one operation at a time, on the values where implementations go wrong.
#ifndef PLUGINS_GPU_EDGES_H_
#define PLUGINS_GPU_EDGES_H_

#include <vector>

#include "plugins/gpu/rig.h"
#include "plugins/gpu_agent/variant.h"

namespace atomburn::gpu {

// The word holds `old`, which must be the reply, and must then hold `result`.
struct Edge {
  ledger::U64 old, operand, expected, result;
};

std::vector<Edge> EdgesOf(const ledger::Kind& kind);
Source EdgesSource(const Variant& variant);
Result RunEdges(Rig& rig, const Variant& variant, const Round& round);

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_EDGES_H_
