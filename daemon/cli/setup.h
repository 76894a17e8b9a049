// From the command line to a config and a filter.
#ifndef DAEMON_CLI_SETUP_H_
#define DAEMON_CLI_SETUP_H_

#include <fmt/format.h>

#include "daemon/cli/commands.h"
#include "daemon/supervisor/surveyor.h"

namespace atomburn {

struct Setup {
  Config config;
  Filter filter;
};

// Reads CONFIG, or else the shipped schedule `built_in`, and lets the flags override it.
Setup LoadSetup(const Options& options, Surveyor& surveyor, const char* built_in = "quick");

// --seed, or a random one.
uint64_t SeedOf(const Options& options);

// --state-dir, or that of CONFIG, or the default.
std::string StateDirOf(const Options& options);

// Parses a flag's value, and names the flag if that fails.
template <class Parse>
auto ParseOption(const char* flag, const std::string& text, Parse parse) {
  try {
    return parse(text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}: {}", flag, error.what()));
  }
}

}  // namespace atomburn

#endif  // DAEMON_CLI_SETUP_H_
