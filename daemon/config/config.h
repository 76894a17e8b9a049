// A checked config, as plain data. Times are in seconds.
#ifndef DAEMON_CONFIG_CONFIG_H_
#define DAEMON_CONFIG_CONFIG_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "daemon/base/text.h"
#include "plugins/api/atomburn_abi.h"

namespace atomburn {

// A plugin's matrix key.
struct KeyInfo {
  std::string name, help;
  Strings words, defaults;
  AtomburnKeyKind kind = ATOMBURN_KEY_WORD;
  uint64_t min = 0, max = 0;
};

struct PluginInfo {
  std::string name, file, help;
  std::vector<KeyInfo> keys;
};

struct Window {
  static constexpr int kDay = 24 * 3600;
  int opens = 0, closes = 0;  // Seconds after local midnight.

  // How long it stays open; 0 if it is closed.
  int SecondsLeft(int second_of_day) const {
    const int length = (closes - opens + kDay - 1) % kDay + 1;
    return std::max(0, length - (second_of_day - opens + kDay) % kDay);
  }
  bool operator==(const Window&) const = default;
};

struct Inject {
  AtomburnFault fault = ATOMBURN_FAULT_NONE;
  std::string part;   // Empty for every case.
  double chance = 1;  // The share of rounds that get the fault.

  bool operator==(const Inject&) const = default;
};

// The only "host" of a workload that says `hosts: slurm` outside an allocation.
inline constexpr char kNoAllocation[] = "slurm";
inline constexpr char kAllocationVariable[] = "SLURM_JOB_NODELIST";

using Axes = std::map<std::string, Strings>;

struct Workload {
  std::string name, plugin, plugin_file;
  double turn = 60, every = 0, load = 1, timeout = 60;
  std::optional<Window> window;
  bool optional = false, force = false;
  Strings parts, hosts;
  Inject inject;
  Axes matrix;  // Every key of the plugin, defaults filled in.

  bool operator==(const Workload&) const = default;
};

struct Address {
  std::string host;
  uint16_t port = 0;

  bool operator==(const Address&) const = default;
};

using Expectations = std::map<std::string, uint64_t>;

struct Config {
  std::string file;  // Absolute; empty for a built-in schedule.
  Address listen = {"127.0.0.1", 19400};
  std::string state_dir = "/var/lib/atomburn";
  bool volatile_state = false;
  Strings plugin_path;
  double duration = 0;  // 0: none.
  Expectations expect;
  std::vector<Workload> workloads;

  const Workload* Find(const std::string& name) const {
    const auto found = std::ranges::find(workloads, name, &Workload::name);
    return found == workloads.end() ? nullptr : &*found;
  }
};

}  // namespace atomburn

#endif  // DAEMON_CONFIG_CONFIG_H_
