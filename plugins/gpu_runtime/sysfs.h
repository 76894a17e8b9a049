// What the kernel says about GPUs, whether or not a runtime can open them.
#ifndef PLUGINS_GPU_RUNTIME_SYSFS_H_
#define PLUGINS_GPU_RUNTIME_SYSFS_H_

#include <string>
#include <vector>

#include "plugins/gpu_runtime/facts.h"
#include "plugins/topology/sysfs.h"

namespace atomburn::sysfs {

struct Card {
  gpu::Vendor vendor;
  std::string pci_bus_id;
};

// Those without a display output, by their PCI class. Sorted by address.
std::vector<Card> DataCentreCards();

// Whether Infinity Fabric joins this AMD GPU to a CPU, which HIP does not tell.
bool HasFabricToHost(const std::string& pci_bus_id);

}  // namespace atomburn::sysfs

#endif  // PLUGINS_GPU_RUNTIME_SYSFS_H_
