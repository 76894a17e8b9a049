#include "plugins/gpu_runtime/machine.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "plugins/gpu_runtime/sysfs.h"

namespace atomburn::gpu {
namespace {

namespace fs = std::filesystem;

struct Stack {
  Vendor vendor;
  const char* name;
  const char* back_end;
  const char* root_variable;
  const char* usual_root;
  std::vector<const char*> libraries;
  const char* needs;
  const char* visibility_variable;
};

const Stack& StackOf(Vendor vendor) {
  static const Stack nvidia{.vendor = Vendor::kNvidia,
                            .name = "NVIDIA",
                            .back_end = "nvidia.so",
                            .root_variable = "CUDA_PATH",
                            .usual_root = "/usr/local/cuda",
                            .libraries = {"lib64/libnvrtc.so.13", "lib/libnvrtc.so.13"},
                            .needs = "driver 580 or later and NVRTC 13",
                            .visibility_variable = "CUDA_VISIBLE_DEVICES"};
  static const Stack amd{.vendor = Vendor::kAmd,
                         .name = "AMD",
                         .back_end = "amd.so",
                         .root_variable = "ROCM_PATH",
                         .usual_root = "/opt/rocm",
                         .libraries = {"lib/libamdhip64.so", "lib/libhiprtc.so"},
                         .needs = "the amdgpu driver and the ROCm that atomburn was built with",
                         .visibility_variable = "ROCR_VISIBLE_DEVICES"};
  return vendor == Vendor::kNvidia ? nvidia : amd;
}

const BackEnd* OpenInstalled(const Stack& stack, const fs::path& folder) {
  if (stack.vendor == Vendor::kAmd && !fs::exists(folder / stack.back_end)) {
    throw std::runtime_error(
        "this build has no AMD back end; `ROCM_PATH=/opt/rocm tools/bazel build //:package` makes "
        "one that has");
  }
  // Toolkits are seldom on the loader's path. What is not found here is looked for there.
  const char* chosen = std::getenv(stack.root_variable);
  const fs::path root = chosen != nullptr ? chosen : stack.usual_root;
  for (const char* library : stack.libraries) dlopen((root / library).c_str(), RTLD_LAZY);
  return OpenBackEnd(folder / stack.back_end);
}

Part PartOf(const Device& device) {
  const Facts& facts = device.facts();
  const Labels labels = device.ReadLabels();
  return {
      .name = facts.part(),
      .model = facts.model,
      .serial = labels.serial,
      .firmware = labels.firmware,
      .slot = sysfs::Slot(facts.pci_bus_id),
      .device = fmt::format("{}:{}", facts.vendor == Vendor::kAmd ? "hip" : "cuda", facts.ordinal),
      .pci_bus_id = facts.pci_bus_id};
}

}  // namespace

const BackEnd* OpenBackEnd(const fs::path& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW);
  void* entry = library != nullptr ? dlsym(library, "atomburn_gpu_back_end") : nullptr;
  if (entry == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<decltype(&atomburn_gpu_back_end)>(entry)();
}

fs::path OwnFolder() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&OwnFolder), &self);
  return fs::absolute(self.dli_fname).parent_path();
}

Machine::Machine(const fs::path& folder) {
  const char* substitute = std::getenv("ATOMBURN_GPU_BACK_END");
  for (const Vendor vendor : {Vendor::kNvidia, Vendor::kAmd}) {
    try {
      const BackEnd* back_end =
          substitute != nullptr ? OpenBackEnd(substitute) : OpenInstalled(StackOf(vendor), folder);
      std::ranges::move(back_end->OpenDevices(), std::back_inserter(devices_));
      back_ends_.push_back(back_end);
    } catch (const std::exception& error) {
      failures_[vendor] = error.what();
    }
    if (substitute != nullptr) break;
  }
  std::ranges::stable_sort(devices_, {}, [](const auto& one) { return one->facts().pci_bus_id; });
}

std::vector<Device*> Machine::Gpus() const {
  std::vector<Device*> gpus;
  for (const auto& device : devices_) {
    if (gpus.empty() || gpus.back()->facts().part() != device->facts().part()) {
      gpus.push_back(device.get());
    }
  }
  return gpus;
}

std::vector<Device*> Machine::Find(const std::string& part) const {
  std::vector<Device*> found;
  for (const auto& device : devices_) {
    if (device->facts().part() == part) found.push_back(device.get());
  }
  if (!found.empty()) return found;
  throw std::runtime_error(fmt::format("{} cannot be opened. {}", part, WhyNone()));
}

std::string Machine::WhyClosed(Vendor vendor) const {
  const Stack& stack = StackOf(vendor);
  const auto failure = failures_.find(vendor);
  if (failure == failures_.end()) {
    return fmt::format("{}'s runtime does not list it; see {} and the kernel's log", stack.name,
                       stack.visibility_variable);
  }
  return fmt::format("{}: {} (it takes {}, under {} or on the library path)", stack.name,
                     failure->second, stack.needs, stack.root_variable);
}

std::string Machine::WhyNone() const {
  return fmt::format("{}. {}", WhyClosed(Vendor::kNvidia), WhyClosed(Vendor::kAmd));
}

Inventory Machine::Describe() const {
  Inventory inventory;
  for (const BackEnd* back_end : back_ends_) inventory.versions.merge(back_end->Versions());
  for (const Device* gpu : Gpus()) inventory.parts.push_back(PartOf(*gpu));
  for (const auto& [vendor, address] : sysfs::DataCentreCards()) {
    const std::string name = Facts{.vendor = vendor, .pci_bus_id = address}.part();
    if (std::ranges::count(inventory.parts, name, &Part::name) > 0) continue;
    inventory.parts.push_back(
        {.name = name,
         .model = fmt::format("{} PCI device {}", StackOf(vendor).name,
                              sysfs::Attribute(address, "device")),
         .slot = sysfs::Slot(address),
         .pci_bus_id = address,
         .problem = fmt::format("it is on the PCI bus but cannot be opened. {}. To test without "
                                "it, add --skip part={}",
                                WhyClosed(vendor), name)});
  }
  return inventory;
}

}  // namespace atomburn::gpu
