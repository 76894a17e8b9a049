#include <spdlog/spdlog.h>

#include "daemon/base/names.h"
#include "daemon/base/table.h"
#include "daemon/cli/output.h"
#include "daemon/cli/setup.h"
#include "daemon/config/reference.h"
#include "daemon/config/values.h"
#include "daemon/worker/protocol_json.h"

namespace atomburn {
namespace {

// One point of each plugin's matrix is enough to learn of its parts.
Plan FindParts(Surveyor& surveyor, const std::vector<PluginInfo>& plugins) {
  Config config;
  for (const PluginInfo& plugin : plugins) {
    Workload& workload =
        config.workloads.emplace_back(Workload{plugin.name, plugin.name, plugin.file});
    for (const KeyInfo& key : plugin.keys)
      workload.matrix[key.name] = {ParseMatrixValue(key.defaults.at(0), key)};
  }
  return surveyor.Survey(config, {});
}

std::string ListText(const Plan& plan, const std::vector<PluginInfo>& plugins) {
  std::vector<Strings> parts = {{"part", "device", "what"}};
  for (const auto& [name, part] : plan.parts) {
    const Part& identity = part.identity;
    parts.push_back(
        {name, identity.device,
         IdentityText(identity) + (identity.problem.empty() ? "" : " (" + identity.problem + ")")});
  }
  std::string text = Table(parts);
  for (const PluginInfo& plugin : plugins) {
    std::vector<Strings> keys;
    for (const KeyInfo& key : plugin.keys) {
      const bool all = key.kind == ATOMBURN_KEY_WORD && key.defaults == key.words;
      keys.push_back({key.name, key.help});
      keys.push_back({"", fmt::format("{} (default: {})", ValuesText(key),
                                      all ? "all of them" : Join(key.defaults, ", "))});
    }
    text += fmt::format("\n{}: {}\n{}", plugin.name, Printable(plugin.help), Table(keys, "  "));
  }
  return text;
}

Json ListJson(const Plan& plan, const std::vector<PluginInfo>& plugins) {
  Json list = {{"parts", Json::array()}, {"plugins", Json::array()}, {"versions", plan.versions}};
  for (const auto& [name, part] : plan.parts)
    list["parts"].emplace_back(part.identity)["kind"] = KindOf(name);
  for (const PluginInfo& plugin : plugins) {
    Json keys = Json::array();
    for (const KeyInfo& key : plugin.keys) {
      keys.push_back({{"name", key.name},
                      {"help", key.help},
                      {"values", Split(ValuesText(key), ',')},
                      {"default", key.defaults}});
    }
    list["plugins"].push_back(
        {{"name", plugin.name}, {"file", plugin.file}, {"help", plugin.help}, {"keys", keys}});
  }
  return list;
}

std::vector<PluginInfo> LoadablePlugins(const Options& options, Surveyor& surveyor) {
  Strings path = options.plugin_path, refusals;
  if (!options.config.empty()) path.append_range(LoadSetup(options, surveyor).config.plugin_path);
  std::vector<PluginInfo> plugins = surveyor.AllPlugins(path, refusals);
  for (const std::string& refusal : refusals) spdlog::warn("{}", Printable(refusal));
  return plugins;
}

}  // namespace

int ListCommand(const Options& options) {
  CheckOutputs(options);
  Pool pool;
  Surveyor surveyor(pool);
  const std::vector<PluginInfo> plugins = LoadablePlugins(options, surveyor);
  const Plan plan = FindParts(surveyor, plugins);
  for (const std::string& gap : plan.gaps) spdlog::warn("{}", Printable(gap));
  if (options.json.empty()) {
    Show(options, ListText(plan, plugins));
  } else {
    WriteFile(options.json, Dump(ListJson(plan, plugins), 1) + "\n");
  }
  return kExitPass;
}

int SchemaCommand(const Options& options) {
  Pool pool;
  Surveyor surveyor(pool);
  const std::vector<PluginInfo> plugins = LoadablePlugins(options, surveyor);
  WriteFile("-", options.markdown ? MarkdownReference(plugins) : JsonSchema(plugins));
  return kExitPass;
}

}  // namespace atomburn
