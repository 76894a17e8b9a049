#include "plugins/topology/topology.h"

#include <fmt/format.h>
#include <hwloc.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <system_error>

#include "plugins/topology/sysfs.h"

namespace atomburn {
namespace {

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

void Check(int status, const std::string& call) {
  if (status != 0) throw std::system_error(errno, std::generic_category(), call);
}

Topology LoadTopology() {
  hwloc_topology_t raw = nullptr;
  Check(hwloc_topology_init(&raw), "hwloc_topology_init");
  Topology topology(raw, hwloc_topology_destroy);
  Check(hwloc_topology_set_flags(
            raw, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING),
        "hwloc_topology_set_flags");
  Check(hwloc_topology_load(raw), "hwloc_topology_load");
  return topology;
}

Socket DescribeSocket(hwloc_topology_t topology, hwloc_obj_t package) {
  std::vector<hwloc_obj_t> threads;
  hwloc_obj_t thread = nullptr;
  while ((thread = hwloc_get_next_obj_inside_cpuset_by_type(topology, package->cpuset, HWLOC_OBJ_PU,
                                                            thread)) != nullptr) {
    threads.push_back(thread);
  }
  std::ranges::stable_sort(threads, {}, &hwloc_obj::sibling_rank);

  Socket socket;
  for (hwloc_obj_t each : threads) socket.cpus.push_back(static_cast<int>(each->os_index));
  if (socket.cpus.empty()) return socket;
  const char* model = hwloc_obj_get_info_by_name(package, "CPUModel");
  const std::string folder = fmt::format("/sys/devices/system/cpu/cpu{}/", socket.cpus.front());
  socket.part = {.name = fmt::format("cpu:{}", package->os_index),
                 .model = model != nullptr ? model : "",
                 .serial = sysfs::FirstLine(folder + "topology/ppin"),
                 .firmware = sysfs::FirstLine(folder + "microcode/version")};
  return socket;
}

}  // namespace

std::vector<Socket> FindSockets() {
  const Topology topology = LoadTopology();
  std::vector<Socket> sockets;
  hwloc_obj_t package = nullptr;
  while ((package = hwloc_get_next_obj_by_type(topology.get(), HWLOC_OBJ_PACKAGE, package)) !=
         nullptr) {
    Socket socket = DescribeSocket(topology.get(), package);
    if (!socket.cpus.empty()) sockets.push_back(std::move(socket));
  }
  if (sockets.empty()) throw std::runtime_error("hwloc finds no socket; is /sys mounted?");
  return sockets;
}

std::vector<int> CpusOf(const std::vector<Socket>& sockets, const std::vector<std::string>& parts) {
  std::vector<std::pair<size_t, int>> ranked;
  for (const std::string& part : parts) {
    const std::string name = LocalName(part);
    if (!name.starts_with("cpu:")) continue;
    const auto socket = std::ranges::find(sockets, name, [](auto& each) { return each.part.name; });
    if (socket == sockets.end()) throw std::runtime_error(part + " has no CPU that may be used");
    for (size_t i = 0; i < socket->cpus.size(); ++i) ranked.emplace_back(i, socket->cpus[i]);
  }
  std::ranges::stable_sort(ranked, {}, &std::pair<size_t, int>::first);
  std::vector<int> cpus;
  cpus.reserve(ranked.size());
  for (const auto& [rank, cpu] : ranked) cpus.push_back(cpu);
  return cpus;
}

const Socket& SocketNear(const std::vector<Socket>& sockets, const std::string& pci_bus_id) {
  const std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)> near(hwloc_bitmap_alloc(),
                                                                           hwloc_bitmap_free);
  hwloc_bitmap_list_sscanf(near.get(), sysfs::Attribute(pci_bus_id, "local_cpulist").c_str());
  for (const Socket& socket : sockets) {
    for (const int cpu : socket.cpus) {
      if (hwloc_bitmap_isset(near.get(), cpu) != 0) return socket;
    }
  }
  return sockets.front();
}

// glibc's sysconf gives the sum over a socket on AMD, and hwloc would read every CPU.
size_t Level3CacheBytes() {
  const std::string kibibytes = sysfs::FirstLine("/sys/devices/system/cpu/cpu0/cache/index3/size");
  return std::strtoull(kibibytes.c_str(), nullptr, 10) << 10;
}

void PinThisThread(int cpu) {
  std::vector<cpu_set_t> set(cpu / CPU_SETSIZE + 1);
  const size_t bytes = set.size() * sizeof(cpu_set_t);
  CPU_SET_S(cpu, bytes, set.data());
  Check(sched_setaffinity(0, bytes, set.data()), fmt::format("pinning a thread to CPU {}", cpu));
}

Pinned::Pinned(int cpu) {
  Check(sched_getaffinity(0, sizeof before_, before_), "sched_getaffinity");
  PinThisThread(cpu);
}

Pinned::~Pinned() { sched_setaffinity(0, sizeof before_, before_); }

}  // namespace atomburn
