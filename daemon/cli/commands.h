// The subcommands, one file each. They return the exit code, or throw a UsageError.
#ifndef DAEMON_CLI_COMMANDS_H_
#define DAEMON_CLI_COMMANDS_H_

#include <cstdint>
#include <string>

#include "daemon/base/system.h"
#include "daemon/base/text.h"

namespace atomburn {

inline constexpr int kExitPass = 0, kExitFail = 1, kExitUsage = 2, kExitIncomplete = 3;

// As typed. Empty means not given.
struct Options {
  std::string command, command_line;
  std::string config, part;
  std::string duration, deadline, seed, hosts, site, listen, state_dir;
  Strings expect, only, skip, plugin_path;
  std::string json, ocp, html;
  uint64_t seeds = 1;
  bool drills = false, markdown = false;
  double started = SteadySeconds();
};

int RunCommand(const Options& options);
int ServeCommand(const Options& options);
int CheckCommand(const Options& options);
int ListCommand(const Options& options);
int SchemaCommand(const Options& options);
int SelftestCommand(const Options& options);
int ReportCommand(const Options& options);   // And status.
int RequestCommand(const Options& options);  // clear, pause, resume and expect-reboot.

}  // namespace atomburn

#endif  // DAEMON_CLI_COMMANDS_H_
