// What the kernel says about GPUs, whether or not a runtime can open them.
#ifndef PLUGINS_GPU_RUNTIME_SYSFS_H_
#define PLUGINS_GPU_RUNTIME_SYSFS_H_

#include <string>
#include <vector>

#include "plugins/gpu_runtime/facts.h"

// All of these read /sys, or the copy of it that ATOMBURN_SYSFS names.
namespace atomburn::gpu::sysfs {

struct Card {
  Vendor vendor;
  std::string pci_bus_id;
};

// Those without a display output, by their PCI class. Sorted by address.
std::vector<Card> DataCentreCards();

// The first line of a PCI device's file; empty if there is none.
std::string Attribute(const std::string& pci_bus_id, const char* name);

// The firmware's name for the slot; empty if it gives none.
std::string Slot(const std::string& pci_bus_id);

// Whether Infinity Fabric joins this AMD GPU to a CPU, which HIP does not tell.
bool HasFabricToHost(const std::string& pci_bus_id);

}  // namespace atomburn::gpu::sysfs

#endif  // PLUGINS_GPU_RUNTIME_SYSFS_H_
