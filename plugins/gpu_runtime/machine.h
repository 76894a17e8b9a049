// The GPUs of this machine, from every vendor.
#ifndef PLUGINS_GPU_RUNTIME_MACHINE_H_
#define PLUGINS_GPU_RUNTIME_MACHINE_H_

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/gpu_runtime/back_end.h"

namespace atomburn::gpu {

// It stays loaded. Throws if it cannot be.
const BackEnd* OpenBackEnd(const std::filesystem::path& file);

// The folder of the binary that calls this.
std::filesystem::path OwnFolder();

class Machine {
 public:
  // Opens the back ends in `folder`, or only the one that ATOMBURN_GPU_BACK_END names. One that
  // fails brings no devices, and is no error.
  explicit Machine(const std::filesystem::path& folder = OwnFolder() / "../gpu");

  // The first device of each part, sorted by name.
  std::vector<Device*> Gpus() const;

  // All devices of a part: several if it is partitioned. Throws, with the cause, if it has none.
  std::vector<Device*> Find(const std::string& part) const;

  // Why Gpus() is empty.
  std::string WhyNone() const;

  // The versions and the parts, with the data-centre GPUs that could not be opened.
  Inventory Describe() const;

 private:
  std::string WhyClosed(Vendor vendor) const;

  std::vector<const BackEnd*> back_ends_;
  std::vector<std::unique_ptr<Device>> devices_;
  std::map<Vendor, std::string> failures_;
};

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_RUNTIME_MACHINE_H_
