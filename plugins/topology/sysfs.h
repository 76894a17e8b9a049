// Reading /sys. What is absent reads as empty.
#ifndef PLUGINS_TOPOLOGY_SYSFS_H_
#define PLUGINS_TOPOLOGY_SYSFS_H_

#include <filesystem>
#include <string>
#include <vector>

namespace atomburn::sysfs {

// /sys, or the copy of it that ATOMBURN_SYSFS names.
std::filesystem::path Root();

std::string FirstLine(const std::filesystem::path& file);
std::vector<std::filesystem::path> Children(const std::filesystem::path& folder);  // Sorted.

// The first line of a PCI device's file.
std::string Attribute(const std::string& pci_bus_id, const char* name);

// The firmware's name for a PCI device's slot.
std::string Slot(const std::string& pci_bus_id);

}  // namespace atomburn::sysfs

#endif  // PLUGINS_TOPOLOGY_SYSFS_H_
