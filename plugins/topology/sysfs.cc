#include "plugins/topology/sysfs.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace atomburn::sysfs {

namespace fs = std::filesystem;

fs::path Root() {
  const char* root = std::getenv("ATOMBURN_SYSFS");
  return root != nullptr ? root : "/sys";
}

std::string FirstLine(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file) >> std::ws, line);
  return line;
}

std::vector<fs::path> Children(const fs::path& folder) {
  std::error_code absent;
  std::vector<fs::path> children(fs::directory_iterator(folder, absent), {});
  std::ranges::sort(children);
  return children;
}

std::string Attribute(const std::string& pci_bus_id, const char* name) {
  return FirstLine(Root() / "bus/pci/devices" / pci_bus_id / name);
}

std::string Slot(const std::string& pci_bus_id) {
  const std::string without_function = pci_bus_id.substr(0, pci_bus_id.find('.'));
  for (const fs::path& slot : Children(Root() / "bus/pci/slots")) {
    if (FirstLine(slot / "address") == without_function) return slot.filename();
  }
  return "";
}

}  // namespace atomburn::sysfs
