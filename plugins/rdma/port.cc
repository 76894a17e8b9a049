#include "plugins/rdma/port.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <infiniband/mlx5dv.h>
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <optional>
#include <system_error>

#include "plugins/topology/sysfs.h"

namespace atomburn::rdma {
namespace {

namespace fs = std::filesystem;

using sysfs::FirstLine;

std::string TargetName(const fs::path& link) {
  std::error_code absent;
  return fs::read_symlink(link, absent).filename();
}

std::string ModelOf(const fs::path& adapter) {
  const std::string chip = FirstLine(adapter / "hca_type");
  if (chip.empty()) return FirstLine(adapter / "node_desc");
  const std::string board = FirstLine(adapter / "board_id");
  return board.empty() ? chip : chip + " " + board;
}

// A ConnectX-8 may have a second device, for subnet management alone. It may have any name, but
// unlike its sibling it gets no verbs node.
bool IsForManagement(const fs::path& adapter) {
  const std::vector<fs::path> nodes = sysfs::Children(adapter / "device/infiniband_verbs");
  return !nodes.empty() && std::ranges::none_of(nodes, [&](const fs::path& node) {
    return FirstLine(node / "ibdev") == adapter.filename();
  });
}

Port Describe(const fs::path& adapter, const std::string& number) {
  const std::string device = adapter.filename();
  const std::string pci =
      TargetName(adapter / "device/subsystem") == "pci" ? TargetName(adapter / "device") : "";
  // Only root can read the printed serial number, and a part's identity must not depend on that.
  return {.part = {.name = fmt::format("nic:{}/{}", pci.empty() ? device : pci, number),
                   .model = ModelOf(adapter),
                   .serial = FirstLine(adapter / "node_guid"),
                   .firmware = FirstLine(adapter / "fw_ver"),
                   .slot = pci.empty() ? "" : sysfs::Slot(pci),
                   .device = device,
                   .pci_bus_id = pci},
          .number = static_cast<uint8_t>(std::stoi(number)),
          .driver = TargetName(adapter / "device/driver/module"),
          .driver_version = FirstLine(adapter / "device/driver/module/version")};
}

// Routable GIDs come first, and IPv4 before IPv6, so that two hosts choose alike.
int Preference(const ibv_gid_entry& entry) {
  if (entry.gid_type != IBV_GID_TYPE_ROCE_V2) return 0;
  const auto address = std::bit_cast<in6_addr>(entry.gid);
  if (IN6_IS_ADDR_LINKLOCAL(&address)) return 1;
  if (!IN6_IS_ADDR_V4MAPPED(&address)) return 3;
  const bool self_assigned = entry.gid.raw[12] == 169 && entry.gid.raw[13] == 254;
  return self_assigned ? 2 : 4;
}

ibv_gid_entry ChooseGid(ibv_context* context, const Port& port) {
  std::optional<ibv_gid_entry> best;
  const int entries = port.is_ethernet() ? port.link.gid_tbl_len : 1;
  for (int index = 0; index < entries; ++index) {
    ibv_gid_entry entry{};
    if (ibv_query_gid_ex(context, port.number, index, &entry, 0) != 0) continue;
    if (!best || Preference(entry) > Preference(*best)) best = entry;
  }
  if (!best) {
    throw std::runtime_error(
        "the port has no GID; give its network interface an IP address, in this network namespace");
  }
  return *best;
}

// An entry that cannot be read is empty.
std::vector<uint16_t> PartitionKeys(ibv_context* context, const Port& port) {
  std::vector<uint16_t> keys(port.link.pkey_tbl_len);
  for (size_t index = 0; index < keys.size(); ++index) {
    __be16 key = 0;
    if (ibv_query_pkey(context, port.number, index, &key) == 0) keys[index] = ntohs(key);
  }
  return keys;
}

std::string WhyNotOpened(const ibv_device& device, int error) {
  // ibv_open_device tries a second path, and reports only why that one failed.
  const std::string file = fmt::format("/dev/infiniband/{}", device.dev_name);
  const int descriptor = open(file.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) {
    return std::generic_category().message(errno) + "; let this user read and write " + file;
  }
  close(descriptor);
  return std::generic_category().message(error) + "; see the kernel's log";
}

void Query(Port& port) {
  const Context context = OpenContext(port);
  if (const int error = ibv_query_device(context.get(), &port.device)) {
    throw std::system_error(error, std::generic_category(), "ibv_query_device");
  }
  if (const int error = ibv_query_port(context.get(), port.number, &port.link)) {
    throw std::system_error(error, std::generic_category(), "ibv_query_port");
  }
  port.is_mlx5 = mlx5dv_is_supported(context->device);

  if (port.device.atomic_cap == IBV_ATOMIC_NONE ||
      context->device->transport_type != IBV_TRANSPORT_IB) {
    port.device.atomic_cap = IBV_ATOMIC_NONE;
    port.idle_reason = "the adapter has no InfiniBand or RoCE atomics";
  } else if (port.link.state == IBV_PORT_DOWN) {
    port.idle_reason = "the port is down; check its cable, and bring its interface up";
  } else if (port.link.state != IBV_PORT_ACTIVE) {
    port.part.problem = fmt::format("the port is in state {}; start a subnet manager (opensm)",
                                    ibv_port_state_str(port.link.state));
  } else {
    port.gid = ChooseGid(context.get(), port);
    port.partition_index = ChoosePartition(PartitionKeys(context.get(), port));
  }
}

}  // namespace

std::vector<Port> ListPorts() {
  std::vector<Port> ports;
  for (const fs::path& adapter : sysfs::Children(sysfs::Root() / "class/infiniband")) {
    if (IsForManagement(adapter)) continue;
    for (const fs::path& port : sysfs::Children(adapter / "ports")) {
      ports.push_back(Describe(adapter, port.filename()));
    }
  }
  std::ranges::sort(ports, {}, [](const Port& port) { return port.part.name; });
  return ports;
}

uint16_t ChoosePartition(std::span<const uint16_t> keys) {
  constexpr uint16_t kFullMember = 0x8000;
  const auto standing = [](uint16_t key) {
    return key % kFullMember == 0 ? 0 : 1 + key / kFullMember;
  };
  return std::ranges::max_element(keys, {}, standing) - keys.begin();
}

void Examine(Port& port) {
  try {
    Query(port);
  } catch (const std::runtime_error& error) {
    port.part.problem = error.what();
  }
}

Context OpenContext(const Port& port) {
  const std::string& name = port.part.device;
  const Owned<ibv_device*, ibv_free_device_list> devices(ibv_get_device_list(nullptr));
  for (ibv_device** device = devices.get(); device != nullptr && *device != nullptr; ++device) {
    if (name != ibv_get_device_name(*device)) continue;
    if (Context context{ibv_open_device(*device)}) return context;
    throw std::runtime_error(
        fmt::format("cannot open {}: {}", name, WhyNotOpened(**device, errno)));
  }
  throw std::runtime_error(fmt::format(
      "verbs does not list {}; load ib_uverbs, and in a container pass /dev/infiniband in", name));
}

}  // namespace atomburn::rdma
