// The RDMA ports of this host.
#ifndef PLUGINS_RDMA_PORT_H_
#define PLUGINS_RDMA_PORT_H_

#include <infiniband/verbs.h>

#include <span>
#include <string>
#include <vector>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/rdma/owned.h"

namespace atomburn::rdma {

struct Port {
  Part part;
  uint8_t number = 0;
  std::string driver, driver_version;  // Empty unless the kernel module has a version.

  // The rest is filled in by Examine.
  ibv_device_attr device{};
  ibv_port_attr link{};  // NOLINT(bugprone-invalid-enum-default-initialization)
  ibv_gid_entry gid{};
  uint16_t partition_index = 0;
  bool is_mlx5 = false;
  // Why it is not tested, where that is no defect: no cable, say. Defects are `part.problem`.
  std::string idle_reason;

  bool is_usable() const { return part.problem.empty() && idle_reason.empty(); }
  bool is_ethernet() const { return link.link_layer == IBV_LINK_LAYER_ETHERNET; }
};

// Sorted by name. It reads only sysfs, so a sick adapter cannot hold up the test of another.
std::vector<Port> ListPorts();

// The first key that makes the port a full member, since two limited members cannot talk; failing
// that, the first valid one. UCX chooses alike.
uint16_t ChoosePartition(std::span<const uint16_t> keys);

// Opens the adapter and asks it. Failures go to `port.part.problem`.
void Examine(Port& port);

using Context = Owned<ibv_context, ibv_close_device>;
Context OpenContext(const Port& port);

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_PORT_H_
