#include <CLI/CLI.hpp>
#include <cstdio>

#include "daemon/cli/commands.h"
#include "daemon/cli/progress.h"
#include "daemon/worker/worker.h"

namespace atomburn {
namespace {

enum Flags : uint32_t {
  kNeedsConfig = 1 << 0,
  kTakesConfig = 1 << 1,
  kFilters = 1 << 2,
  kSchedule = 1 << 3,
  kSeed = 1 << 4,
  kListen = 1 << 5,
  kState = 1 << 6,
  kJson = 1 << 7,
  kReports = 1 << 8,
  kPlugins = 1 << 9,
};

struct Subcommand {
  const char* name;
  const char* help;
  int (*run)(const Options&);
  uint32_t flags;
};

constexpr uint32_t kStress = kFilters | kSchedule | kSeed | kListen | kState;
constexpr Subcommand kSubcommands[] = {
    {"run", "Stress for a while and give a verdict", RunCommand,
     kTakesConfig | kStress | kJson | kReports},
    {"serve", "Follow a schedule, keep state and serve /metrics", ServeCommand,
     kNeedsConfig | kStress},
    {"check", "Validate a config and show what would run here", CheckCommand,
     kNeedsConfig | kFilters | kSchedule | kJson},
    {"list", "Show parts, plugins and matrix keys", ListCommand, kTakesConfig | kJson | kPlugins},
    {"selftest", "Plant faults and show which are caught", SelftestCommand,
     kTakesConfig | kFilters | kSeed | kJson},
    {"status", "Show the verdict, the progress and each part", ReportCommand,
     kTakesConfig | kState | kJson},
    {"report", "Write a report from the state", ReportCommand,
     kTakesConfig | kState | kJson | kReports},
    {"clear", "Acknowledge failures after a repair, and restart those parts' stress time",
     RequestCommand, kState},
    {"pause", "Free the devices, and keep serving", RequestCommand, kTakesConfig | kState},
    {"resume", "Go on after a pause", RequestCommand, kTakesConfig | kState},
    {"expect-reboot", "Announce one power cycle, which then is no incident", RequestCommand,
     kTakesConfig | kState},
    {"schema", "Print the JSON Schema of the config", SchemaCommand, kPlugins},
};

void AddFlags(CLI::App& app, uint32_t flags, Options& options) {
  const auto add = [&](uint32_t group, const char* name, auto& field, const char* value,
                       const char* help) {
    if ((flags & group) != 0)
      app.add_option(name, field, help)->type_name(value)->allow_extra_args(false);
  };
  add(kNeedsConfig | kTakesConfig, "CONFIG", options.config, "", "A YAML file");
  if ((flags & kNeedsConfig) != 0) app.get_option("CONFIG")->required();
  add(kSchedule, "--duration", options.duration, "TIME",
      "In place of the file's, as in 90s or 72h");
  add(kSchedule, "--expect", options.expect, "KIND=COUNT",
      "Fewer tested parts is never a pass, as in gpu=8");
  add(kSchedule, "--hosts", options.hosts, "HOSTS", "Run across a,b or node[01-64] or slurm");
  add(kFilters, "--only", options.only, "KEY=VALUES",
      "Keep only these; KEY is workload, plugin, part or a matrix key");
  add(kFilters, "--skip", options.skip, "KEY=VALUES", "Leave these out");
  add(kSeed, "--seed", options.seed, "NUMBER", "Of the first round; random by default");
  add(kListen, "--listen", options.listen, "HOST:PORT", "Serve /metrics here");
  add(kState, "--state-dir", options.state_dir, "FOLDER", "Where the state is kept");
  add(kJson, "--json", options.json, "FILE", "Write JSON; - is stdout");
  add(kReports, "--ocp", options.ocp, "FILE",
      "Write the Open Compute Project's diagnostic JSON lines");
  add(kReports, "--html", options.html, "FILE", "Write one self-contained page");
  add(kPlugins, "--plugin-path", options.plugin_path, "FOLDER", "Look for plugins here too");
}

void AddSubcommands(CLI::App& app, Options& options) {
  for (const Subcommand& each : kSubcommands)
    AddFlags(*app.add_subcommand(each.name, each.help), each.flags, options);
  app.get_subcommand("run")
      ->add_option("--deadline", options.deadline, "End by then, clean-up included")
      ->type_name("TIME");
  app.get_subcommand("run")
      ->add_option("--site", options.site,
                   "Only cases on exactly these parts, without the file's `expect`")
      ->type_name("PARTS");
  app.get_subcommand("selftest")
      ->add_option("--seeds", options.seeds, "Rounds of each fault in each case")
      ->check(CLI::Range(1, 1'000'000));
  app.get_subcommand("clear")
      ->add_option("PART", options.part, "Only this part or link")
      ->type_name("");
  app.get_subcommand("clear")->add_flag("--drills", options.drills, "Only what `inject` caused");
  app.get_subcommand("schema")->add_flag("--markdown", options.markdown,
                                         "Print the reference page instead");
}

int Main(int count, char** arguments) {
  Strings words(arguments, arguments + count);
  if (count > 1 && words[1] == "worker") WorkerMain({words.begin() + 2, words.end()});
  Options options;
  std::ranges::transform(words, words.begin(), ShellQuote);
  options.command_line = Join(words, " ");

  CLI::App app("Stresses the atomics of GPUs, NICs and CPUs, and checks every reply.", "atomburn");
  app.footer("Exit codes: 0 pass, 1 a violation, 2 bad usage or config, 3 incomplete.");
  app.set_version_flag("--version", std::string("atomburn ") + kVersion);
  app.require_subcommand(1);
  AddSubcommands(app, options);
  Strings names;
  for (const Subcommand& each : kSubcommands) names.emplace_back(each.name);
  if (count > 1 && !words[1].starts_with('-') && !std::ranges::contains(names, words[1])) {
    throw UsageError(words[1] + " is no subcommand; " + Suggest(words[1], names));
  }
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    if (count == 1) throw UsageError(app.help());
    return app.exit(error) == 0 ? kExitPass : kExitUsage;
  }
  options.command = app.get_subcommands().front()->get_name();
  SetUpLogging();
  return kSubcommands[std::ranges::find(names, options.command) - names.begin()].run(options);
}

}  // namespace
}  // namespace atomburn

int main(int count, char** arguments) {
  try {
    return atomburn::Main(count, arguments);
  } catch (const atomburn::UsageError& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return atomburn::kExitUsage;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "atomburn: %s\n", error.what());
    return atomburn::kExitIncomplete;
  }
}
