// From source text to code for one GPU.
#ifndef PLUGINS_GPU_RUNTIME_BUILD_H_
#define PLUGINS_GPU_RUNTIME_BUILD_H_

#include <string>

#include "plugins/gpu_runtime/back_end.h"

namespace atomburn::gpu {

// Compiles `source`, or finds it in the cache on disk, if there is one. Besides its own headers it
// may include kernel/*.h and the ledger's. Throws with the compiler's log. Safe in any thread.
std::string Build(const Compiler& compiler, const std::string& architecture, Source source);

inline std::string Build(const Device& device, const Source& source) {
  return Build(device.compiler(), device.facts().architecture, source);
}

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_RUNTIME_BUILD_H_
