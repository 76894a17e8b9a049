// How many threads contend, and for which words.
#ifndef PLUGINS_GPU_AGENT_SHAPE_H_
#define PLUGINS_GPU_AGENT_SHAPE_H_

#include <span>
#include <string>
#include <vector>

#include "plugins/gpu_agent/promise.h"
#include "plugins/ledger/books.h"

namespace atomburn::gpu {

inline constexpr size_t kMostRegionBytes = size_t{16} << 20;

struct Wish {
  std::string pattern;
  uint32_t kernels_each = 1;  // On each GPU.
  Grid grid = {0, 0};         // What is 0 is chosen.
  size_t max_entries = 0;     // For a witness round, whose grid shrinks to fit.
};

struct Shape {
  Grid grid;         // Of each kernel.
  uint32_t kernels;  // On all GPUs together.
  ledger::Layout layout;
  bool scattered;        // Plain traffic runs between the words.
  uint32_t block_words;  // Those that each block has to itself, or 0 if all threads share all.
  std::string problem;   // Why it cannot run.

  uint32_t threads() const { return grid.blocks * grid.threads; }
  // The words that one kernel works on.
  uint32_t words() const { return block_words != 0 ? block_words * grid.blocks : layout.words; }
  // For each word, how many threads of all kernels have it.
  std::vector<ledger::U32> Accounts() const;
};

// `routes` has a GPU once for each role that it plays.
Shape ShapeFor(const Variant& variant, std::span<const Route> routes, const Wish& wish);

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_AGENT_SHAPE_H_
