#include "daemon/cli/setup.h"

#include <random>

#include "daemon/config/reader.h"
#include "daemon/config/values.h"

namespace atomburn {
namespace {

Config ReadFile(const std::string& file, Surveyor& surveyor) {
  return ReadConfig(file, [&](const std::string& name, const Strings& path) {
    return surveyor.Plugin(name, path);
  });
}

void AddExpectations(const std::string& terms, Expectations& expect) {
  for (const std::string& term : Split(terms, ',')) {
    const Strings sides = Split(term, '=');
    if (sides.size() != 2) throw UsageError("write KIND=COUNT, as in gpu=8");
    expect[ParseChoice(sides[0], ExpectKeys(), "kind")] = ParseCount(sides[1]);
  }
}

// They replace the file's hosts. If it has none, every workload gets them.
void SetHosts(const Strings& hosts, Config& config) {
  const auto spans = [](const Workload& workload) { return !workload.hosts.empty(); };
  const bool any_spans = std::ranges::any_of(config.workloads, spans);
  for (Workload& workload : config.workloads) {
    if (!any_spans || spans(workload)) workload.hosts = hosts;
  }
}

}  // namespace

Setup LoadSetup(const Options& options, Surveyor& surveyor, const char* built_in) {
  const bool is_built_in = options.config.empty();
  Strings refusals;
  if (is_built_in) surveyor.AllPlugins({}, refusals);  // Side by side, rather than one by one.
  Config config = ReadFile(
      is_built_in ? Installed(fmt::format("share/atomburn/{}.yaml", built_in)) : options.config,
      surveyor);
  if (is_built_in) config.file.clear();

  if (!options.duration.empty())
    config.duration = ParseOption("--duration", options.duration, ParseDuration);
  if (!options.listen.empty())
    config.listen = ParseOption("--listen", options.listen, ParseAddress);
  if (!options.state_dir.empty()) config.state_dir = options.state_dir;
  if (!options.hosts.empty()) SetHosts(ParseOption("--hosts", options.hosts, ParseHosts), config);
  if (!options.site.empty()) config.expect.clear();  // It is about the whole machine.
  for (const std::string& terms : options.expect) {
    ParseOption("--expect", terms, [&](auto& text) { AddExpectations(text, config.expect); });
  }
  if (options.only.empty() && options.skip.empty() && options.site.empty()) return {config};
  return {config, Filter(options.only, options.skip, options.site, config,
                         surveyor.AllPlugins(config.plugin_path, refusals))};
}

uint64_t SeedOf(const Options& options) {
  if (!options.seed.empty()) return ParseOption("--seed", options.seed, ParseCount);
  std::random_device source;
  return std::uniform_int_distribution<uint64_t>()(source);
}

std::string StateDirOf(const Options& options) {
  if (!options.state_dir.empty()) return options.state_dir;
  if (options.config.empty()) return Config().state_dir;
  Pool pool;
  Surveyor surveyor(pool);
  return ReadFile(options.config, surveyor).state_dir;
}

}  // namespace atomburn
