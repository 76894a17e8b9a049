#include "plugins/gpu_runtime/sysfs.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>

namespace atomburn::sysfs {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kXgmiLink = 11;  // CRAT_IOLINK_TYPE_XGMI in the kernel's kfd_crat.h.

std::map<std::string, uint64_t> Properties(const fs::path& folder) {
  std::ifstream file(folder / "properties");
  std::map<std::string, uint64_t> properties;
  std::string name;
  for (uint64_t value = 0; file >> name >> value;) properties[name] = value;
  return properties;
}

std::string WithoutFunction(const std::string& pci_bus_id) {
  return pci_bus_id.substr(0, pci_bus_id.find('.'));
}

}  // namespace

std::vector<Card> DataCentreCards() {
  std::vector<Card> cards;
  for (const fs::path& device : Children(Root() / "bus/pci/devices")) {
    // A virtual function is a share of a card that is listed itself.
    if (fs::exists(device / "physfn")) continue;
    const std::string vendor = FirstLine(device / "vendor");
    const std::string kind = FirstLine(device / "class").substr(0, 6);
    if (vendor == "0x10de" && kind == "0x0302") {
      cards.push_back({gpu::Vendor::kNvidia, device.filename()});
    } else if (vendor == "0x1002" && (kind == "0x0380" || kind == "0x1200")) {
      cards.push_back({gpu::Vendor::kAmd, device.filename()});
    }
  }
  return cards;
}

bool HasFabricToHost(const std::string& pci_bus_id) {
  const fs::path nodes = Root() / "class/kfd/kfd/topology/nodes";
  for (const fs::path& node : Children(nodes)) {
    auto gpu = Properties(node);
    const uint64_t location = gpu["location_id"];
    const std::string address =
        fmt::format("{:04x}:{:02x}:{:02x}", gpu["domain"], location >> 8, location >> 3 & 31);
    if (address != WithoutFunction(pci_bus_id)) continue;
    for (const fs::path& folder : Children(node / "io_links")) {
      auto link = Properties(folder);
      auto other = Properties(nodes / std::to_string(link["node_to"]));
      if (link["type"] == kXgmiLink && other["cpu_cores_count"] > 0) return true;
    }
  }
  return false;
}

}  // namespace atomburn::sysfs
