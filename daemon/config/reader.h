// From YAML to a checked Config.
#ifndef DAEMON_CONFIG_READER_H_
#define DAEMON_CONFIG_READER_H_

#include <functional>
#include <string>
#include <vector>

#include "daemon/config/config.h"

namespace atomburn {

inline constexpr size_t kMaxWorkloads = 1000;
inline constexpr double kMaxPoints = 500'000;  // Of all matrices together.

// Gives a plugin's keys, or throws a UsageError that says why there is no such plugin.
using PluginLookup = std::function<PluginInfo(const std::string& name, const Strings& plugin_path)>;

// Throws one UsageError with a line for each problem. `name` is for those lines, and relative
// paths start at `folder`.
Config ParseConfig(const std::string& text, const std::string& name, const std::string& folder,
                   const PluginLookup& lookup);

Config ReadConfig(const std::string& file, const PluginLookup& lookup);

// A row of an option table, for the schema and the reference page.
struct OptionInfo {
  enum Shape {
    kText,
    kFlag,
    kDuration,
    kShare,
    kTexts,
    kFault,
    kExpect,
    kInject,
    kMatrix,
    kWorkloads
  };
  const char* name;
  Shape shape;
  const char* fallback;  // What holds without it; null if it is required.
  const char* help;
};
std::vector<OptionInfo> FileOptions();
std::vector<OptionInfo> WorkloadOptions();
std::vector<OptionInfo> InjectOptions();

// The faults that `inject` takes.
Strings InjectableFaults();

}  // namespace atomburn

#endif  // DAEMON_CONFIG_READER_H_
