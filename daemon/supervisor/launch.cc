#include "daemon/supervisor/launch.h"

#include <cstdlib>

#include "daemon/base/names.h"
#include "daemon/config/allocation.h"

namespace atomburn {
namespace {

// Hydra reaches other hosts through ssh or Slurm, and listens for them. Gforker opens no port.
Command Launcher(const Order& order) {
  const std::string ranks = std::to_string(order.ranks);
  const bool here = std::ranges::all_of(
      order.hosts, [](auto& host) { return IsLoopback(host) || IsThisHost(host); });
  if (here && order.ranks == 1) return {};
  if (here) {
    return {{Installed("lib/atomburn/libexec/mpiexec.gforker"), "-n", ranks},
            {"MPIEXEC_STDOUTBUF=line", "MPIEXEC_STDERRBUF=line"}};
  }
  return {{Installed("lib/atomburn/libexec/mpiexec.hydra"), "-hosts",
           Join(InSlurmsSpelling(order.hosts), ","), "-ppn", "1", "-n", ranks, "-wdir", "/"},
          // Several job steps share each node.
          {"SLURM_OVERLAP=1"}};
}

}  // namespace

Command CommandFor(const Order& order) {
  Command command = Launcher(order);
  command.arguments.insert(command.arguments.end(), {ProgramPath(), "worker"});
  command.arguments.append_range(Encode(order));
  // Or UCX spends 0.4 s patching mmap as it loads, for a cache that no plugin needs.
  command.default_environment.emplace_back("UCX_MEM_EVENTS=no");
  return command;
}

std::optional<uint32_t> DeadRankIn(std::string_view line, const Order& order) {
  constexpr std::string_view kHydra = " RUNNING AT ";  // "=   PID 7 RUNNING AT node1"
  if (const size_t at = line.find(kHydra); line.starts_with('=') && at != std::string_view::npos) {
    const auto host = std::ranges::find(order.hosts, Lower(Trim(line.substr(at + kHydra.size()))));
    if (host != order.hosts.end()) return host - order.hosts.begin();
  }
  // Gforker's "[0]1:Return code = 0, signaled with Killed". It interrupts the other ranks itself.
  if (line.starts_with("[0]") && line.contains("signaled with") && !line.contains("Interrupt")) {
    const uint32_t rank = std::strtoul(std::string(line.substr(3)).c_str(), nullptr, 10);
    if (rank < order.ranks) return rank;
  }
  return std::nullopt;
}

bool IsLaunchersTrace(std::string_view line) {
  return line.starts_with("[mpiexec@") || line.starts_with("[proxy:");
}

}  // namespace atomburn
