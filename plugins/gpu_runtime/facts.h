// What a platform reports about its GPUs, as plain data.
#ifndef PLUGINS_GPU_RUNTIME_FACTS_H_
#define PLUGINS_GPU_RUNTIME_FACTS_H_

#include <cstdint>
#include <string>

namespace atomburn::gpu {

enum class Vendor { kNvidia, kAmd };

// The atomics that a link may carry. A set of them has bit (1 << instruction) for each member.
enum Instruction { kAdd, kMin, kMax, kInc, kDec, kAnd, kOr, kXor, kExchange, kCas, kFloatAdd };
inline constexpr uint32_t kAllInstructions = (2U << kFloatAdd) - 1;
inline constexpr uint32_t kPcieInstructions = 1U << kAdd | 1U << kExchange | 1U << kCas;

// The way from a GPU to host memory, or to a peer's.
struct Link {
  bool reachable = false;
  bool fabric = false;                    // NVLink or Infinity Fabric, and not PCIe.
  uint32_t atomics32 = 0, atomics64 = 0;  // What it carries natively, by the width of the word.
};

struct Facts {
  Vendor vendor;
  int ordinal;               // The runtime's number, which *_VISIBLE_DEVICES changes.
  std::string pci_bus_id;    // 0000:c1:00.0
  std::string model;         // NVIDIA H100 80GB HBM3
  std::string architecture;  // sm_90, or gfx942:sramecc+:xnack-
  uint32_t units;            // Multiprocessors. Each can hold one block of `max_threads`.
  uint32_t max_threads;      // In a block.
  uint32_t warp;             // Lanes.
  double ticks_per_second;   // Of Now() in a kernel.
  bool integrated;           // Its memory is the host's.
  bool exclusive;            // Only one process at a time may use it.
  bool managed, concurrent_managed;
  Link host;
  bool fine = true;          // It can make its own memory fine-grained.
  bool time_sliced = false;  // Each process has all of it in turn.

  // Without its features: gfx942.
  std::string base_architecture() const { return architecture.substr(0, architecture.find(':')); }

  // The partitions of an AMD GPU differ only in their PCI function, and are one part.
  std::string part() const {
    if (vendor == Vendor::kNvidia) return "gpu:" + pci_bus_id;
    return "gpu:" + pci_bus_id.substr(0, pci_bus_id.size() - 1) + "0";
  }
};

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_RUNTIME_FACTS_H_
