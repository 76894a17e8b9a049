// The `compile` test: the run-time compiler must take each valid overload and refuse each misuse.
#ifndef PLUGINS_GPU_OVERLOADS_H_
#define PLUGINS_GPU_OVERLOADS_H_

#include <string>
#include <vector>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/gpu_runtime/back_end.h"

namespace atomburn::gpu {

struct Snippet {
  std::string call;  // As a message shows it.
  std::string text;
  bool valid;
};

// For the matrix's `op` and `scope`. Empty if the vendor has no such function.
std::vector<Snippet> SnippetsFor(const Matrix& matrix, Vendor vendor);

// Compiles each by itself, and never from the cache.
Result JudgeSnippets(const Compiler& compiler, const std::string& architecture,
                     const std::vector<Snippet>& snippets);

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_OVERLOADS_H_
