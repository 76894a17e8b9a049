#include "daemon/config/reader.h"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "daemon/base/names.h"
#include "daemon/config/document.h"
#include "daemon/config/values.h"

namespace atomburn {
namespace {

constexpr size_t kMostProblemsShown = 100;

struct Reader {
  const PluginLookup& lookup;
  std::filesystem::path folder;
  Config config;
  std::vector<Problem> problems;
  double points = 0;

  // Turns what `read` throws into a problem at `node`, so that reading goes on.
  template <class Read>
  void At(const Node& node, Read read) {
    try {
      read();
    } catch (const UsageError& error) {
      problems.push_back({node.position, error.what()});
    }
  }

  // Reads each item of a list; a scalar is a list of one.
  template <class Parse>
  Strings List(const Node& node, Parse parse);

  std::string Path(const std::string& text) const {
    if (text.starts_with('~')) throw UsageError("'~' is not expanded here; write the whole path");
    return (folder / text).lexically_normal();
  }
};

const std::string& Text(const Node& node) {
  if (node.kind != Node::kScalar) throw UsageError("expected one value, not a list or a map");
  if (Trim(node.text).empty()) throw UsageError("this value is empty");
  return node.text;
}

template <class Parse>
Strings Reader::List(const Node& node, Parse parse) {
  if (node.kind == Node::kScalar) return {parse(Text(node))};
  if (node.items.empty()) throw UsageError("expected a value, or a list of some like [a, b]");
  Strings values;
  std::set<std::string> seen;
  for (const Node::Pointer& item : node.items) {
    At(*item, [&] {
      if (item->kind == Node::kNull) throw UsageError("this item is empty");
      if (const std::string& value = parse(Text(*item)); seen.insert(value).second)
        values.push_back(value);
    });
  }
  return values;
}

// Calls read(name, value) for each entry of a map whose keys must be among `names`.
template <class Read>
void ReadEntries(Reader& reader, const Node& map, const Strings& names, Read read) {
  if (map.kind != Node::kMap) {
    throw UsageError(fmt::format("expected a map, with keys from {}", Join(names, ", ")));
  }
  for (const auto& [key, value] : map.entries) {
    if (key->text.starts_with("x-")) continue;  // A place for anchors.
    reader.At(*key, [&] {
      if (!std::ranges::contains(names, key->text)) {
        throw UsageError(fmt::format("unknown key '{}'; {}", Printable(key->text.substr(0, 64)),
                                     Suggest(key->text, names)));
      }
      if (value->kind == Node::kNull) {
        throw UsageError(fmt::format("'{}' has no value; give one or remove it", key->text));
      }
      reader.At(*value, [&] { read(key->text, *value); });
    });
  }
}

template <class Target>
struct Option : OptionInfo {
  void (*read)(Reader&, const Node&, Target&);
};

// The commonest kind of row: one scalar, parsed into one field.
template <auto kField, auto kParse, class Target>
void Set(Reader& /*reader*/, const Node& node, Target& target) {
  target.*kField = kParse(Text(node));
}

// Options are read in the order of their table, so one may rely on those above it.
template <class Target, size_t kRows>
void ReadOptions(Reader& reader, const Node& map, const Option<Target> (&table)[kRows],
                 Target& target) {
  Strings names;
  for (const auto& option : table) names.emplace_back(option.name);
  std::map<std::string, const Node*> given;
  ReadEntries(reader, map, names, [&](auto& name, const Node& value) { given[name] = &value; });
  for (const auto& option : table) {
    if (const Node* value = given[option.name]) {
      reader.At(*value, [&] { option.read(reader, *value, target); });
    } else if (option.fallback == nullptr && map.Find(option.name) == nullptr) {
      reader.problems.push_back({map.position, fmt::format("'{}' is missing", option.name)});
    }
  }
}

AtomburnFault ParseFault(const std::string& text) {
  const std::string name = ParseChoice(text, InjectableFaults(), "fault");
  return static_cast<AtomburnFault>(std::ranges::find(FaultNames(), name) - FaultNames().begin());
}

constexpr Option<Inject> kInjectOptions[] = {
    {{"fault", OptionInfo::kFault, nullptr, "The fault to plant, once in a round."},
     Set<&Inject::fault, ParseFault>},
    {{"part", OptionInfo::kText, "any",
      "Plant it only in cases that use this part, `link:A+B` or `host:NAME`."},
     Set<&Inject::part, ParsePart>},
    {{"chance", OptionInfo::kShare, "100%", "The share of rounds that get it."},
     Set<&Inject::chance, ParseShare>},
};

void ReadPlugin(Reader& reader, const Node& node, Workload& workload) {
  workload.plugin = Lower(ParseName(Text(node)));
  const PluginInfo plugin = reader.lookup(workload.plugin, reader.config.plugin_path);
  workload.plugin_file = plugin.file;
  for (const KeyInfo& key : plugin.keys) {
    Strings& values = workload.matrix[key.name];
    for (const std::string& text : key.defaults) values.push_back(ParseMatrixValue(text, key));
  }
}

void ReadMatrix(Reader& reader, const Node& node, Workload& workload) {
  if (workload.plugin_file.empty()) return;  // Already reported.
  const PluginInfo plugin = reader.lookup(workload.plugin, reader.config.plugin_path);
  ReadEntries(reader, node, KeysOf(workload.matrix), [&](auto& name, const Node& value) {
    const KeyInfo& key = *std::ranges::find(plugin.keys, name, &KeyInfo::name);
    workload.matrix[name] =
        reader.List(value, [&](const std::string& text) { return ParseMatrixValue(text, key); });
  });
}

void ReadHosts(Reader& reader, const Node& node, Workload& workload) {
  workload.hosts = ParseHosts(Join(reader.List(node, std::identity()), ","));
}

constexpr Option<Workload> kWorkloadOptions[] = {
    {{"name", OptionInfo::kText, nullptr, "Names the workload in filters, reports and metrics."},
     Set<&Workload::name, ParseName>},
    {{"plugin", OptionInfo::kText, nullptr, "The plugin that runs it."}, ReadPlugin},
    {{"turn", OptionInfo::kDuration, "1m",
      "How long it holds its parts. The next turn resumes where this one stopped."},
     Set<&Workload::turn, ParseDuration>},
    {{"every", OptionInfo::kDuration, "back to back", "Start a turn at most this often."},
     Set<&Workload::every, ParseDuration>},
    {{"window", OptionInfo::kText, "always", "Run only between these local times: `22:00-06:00`."},
     Set<&Workload::window, ParseWindow>},
    {{"load", OptionInfo::kShare, "100%",
      "The share of a turn spent stressing. Its parts rest for the remainder."},
     Set<&Workload::load, ParseShare>},
    {{"timeout", OptionInfo::kDuration, "60s", "This long without a finished round is a hang."},
     Set<&Workload::timeout, ParseDuration>},
    {{"optional", OptionInfo::kFlag, "false", "Having no such hardware is fine."},
     Set<&Workload::optional, ParseFlag>},
    {{"force", OptionInfo::kFlag, "false", "Also run cases that the platform does not promise."},
     Set<&Workload::force, ParseFlag>},
    {{"parts", OptionInfo::kTexts, "all",
      "Use only these parts. Kinds of part that are not named are not limited."},
     [](Reader& reader, const Node& node, Workload& workload) {
       workload.parts = reader.List(node, ParsePart);
     }},
    {{"hosts", OptionInfo::kTexts, "this one",
      "Run across these hosts: a list, a range like `node[01-64]`, or `slurm`."},
     ReadHosts},
    {{"inject", OptionInfo::kInject, "none", "Plant a fault, as an alarm drill."},
     [](Reader& reader, const Node& node, Workload& workload) {
       ReadOptions(reader, node, kInjectOptions, workload.inject);
     }},
    {{"matrix", OptionInfo::kMatrix, "the plugin's defaults",
      "Values for the plugin's keys. Every combination is a case."},
     ReadMatrix},
};

void ReadWorkloads(Reader& reader, const Node& node, Config& config) {
  if (node.items.empty() || node.items.size() > kMaxWorkloads) {
    throw UsageError(fmt::format(
        "expected a list of 1 to {} workloads, each starting with '- name:'", kMaxWorkloads));
  }
  for (const Node::Pointer& item : node.items) {
    reader.At(*item, [&] {
      Workload workload;
      ReadOptions(reader, *item, kWorkloadOptions, workload);
      if (!workload.name.empty() && config.Find(workload.name) != nullptr) {
        throw UsageError(fmt::format("another workload is named '{}'; rename one", workload.name));
      }
      double points = 1;
      for (const auto& [key, values] : workload.matrix) points *= values.size();
      config.workloads.push_back(std::move(workload));
      if (reader.points + points > kMaxPoints) {
        throw UsageError(
            fmt::format("this matrix's {:.0f} combinations take the file past the "
                        "limit of {}; list fewer values",
                        points, kMaxPoints));
      }
      reader.points += points;
    });
  }
}

constexpr Option<Config> kFileOptions[] = {
    {{"listen", OptionInfo::kText, "127.0.0.1:19400", "Where `serve` offers `/metrics`."},
     Set<&Config::listen, ParseAddress>},
    {{"state_dir", OptionInfo::kText, "/var/lib/atomburn", "Where `serve` keeps its state."},
     [](Reader& reader, const Node& node, Config& config) {
       config.state_dir = reader.Path(Text(node));
     }},
    {{"volatile_state", OptionInfo::kFlag, "false",
      "Accept a `state_dir` in RAM, as on a diskless node."},
     Set<&Config::volatile_state, ParseFlag>},
    {{"plugin_path", OptionInfo::kTexts, "none", "Folders to search before the installed plugins."},
     [](Reader& reader, const Node& node, Config& config) {
       config.plugin_path = reader.List(node, [&](auto& text) { return reader.Path(text); });
     }},
    {{"duration", OptionInfo::kDuration, "none",
      "Under `serve`, stress time for each part, summed across restarts. Under `run`, its length."},
     Set<&Config::duration, ParseDuration>},
    {{"expect", OptionInfo::kExpect, "none",
      "Tested parts on each host (`cpu`, `gpu`, `nic`), and the peers of each on its host "
      "(`gpu_peers`, `nic_peers`). Fewer is never a pass."},
     [](Reader& reader, const Node& node, Config& config) {
       ReadEntries(reader, node, ExpectKeys(), [&](auto& name, const Node& value) {
         config.expect[name] = ParseCount(Text(value));
       });
     }},
    {{"workloads", OptionInfo::kWorkloads, nullptr, "What to run."}, ReadWorkloads},
};

[[noreturn]] void Complain(const std::string& name, const std::vector<Problem>& all) {
  const std::set<Problem> problems(all.begin(), all.end());
  Strings lines;
  for (const auto& [position, message] : problems) {
    if (lines.size() == kMostProblemsShown) {
      lines.push_back(fmt::format("and {} more", problems.size() - kMostProblemsShown));
      break;
    }
    lines.push_back(fmt::format("{}:{}:{}: {}", name, position.line, position.column, message));
  }
  throw UsageError(Join(lines, "\n"));
}

template <class Table>
std::vector<OptionInfo> Rows(const Table& table) {
  return {std::begin(table), std::end(table)};
}

}  // namespace

Config ParseConfig(const std::string& text, const std::string& name, const std::string& folder,
                   const PluginLookup& lookup) {
  Reader reader{lookup, folder};
  if (const Node::Pointer root = ParseDocument(text, reader.problems)) {
    reader.At(*root, [&] { ReadOptions(reader, *root, kFileOptions, reader.config); });
  }
  if (!reader.problems.empty()) Complain(name, reader.problems);
  return reader.config;
}

Config ReadConfig(const std::string& file, const PluginLookup& lookup) {
  std::string text(kMaxConfigBytes + 1, '\0');
  std::ifstream stream(file, std::ios::binary);
  stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad()) {
    throw UsageError(fmt::format("cannot read {}: {}", file, std::strerror(errno)));
  }
  text.resize(stream.gcount());
  const std::filesystem::path path = std::filesystem::absolute(file).lexically_normal();
  Config config = ParseConfig(text, file, path.parent_path(), lookup);
  config.file = path;
  return config;
}

std::vector<OptionInfo> FileOptions() { return Rows(kFileOptions); }
std::vector<OptionInfo> WorkloadOptions() { return Rows(kWorkloadOptions); }
std::vector<OptionInfo> InjectOptions() { return Rows(kInjectOptions); }

Strings InjectableFaults() { return {FaultNames().begin() + 1, FaultNames().end()}; }

}  // namespace atomburn
