#include "daemon/schedule/filter.h"

#include <fmt/format.h>

#include <set>

#include "daemon/base/names.h"
#include "daemon/config/values.h"

namespace atomburn {
namespace {

bool IsMatrixKey(const std::string& key) {
  return key != "workload" && key != "plugin" && key != "part";
}

// Plugins share key names but not always their values, so any one may accept it.
std::string ParseAnyPluginsValue(const std::string& key, const std::string& text,
                                 const std::vector<PluginInfo>& plugins) {
  std::set<std::string> keys = {"workload", "plugin", "part"};
  std::string complaint;
  for (const PluginInfo& plugin : plugins) {
    for (const KeyInfo& each : plugin.keys) {
      keys.insert(each.name);
      try {
        if (each.name == key) return ParseMatrixValue(text, each);
      } catch (const UsageError& error) {
        complaint = error.what();
      }
    }
  }
  if (!complaint.empty()) throw UsageError(complaint);
  throw UsageError(
      fmt::format("'{}' is no key; {}", key, Suggest(key, {keys.begin(), keys.end()})));
}

std::string ParseValue(const std::string& key, const std::string& text, const Config& config,
                       const std::vector<PluginInfo>& plugins) {
  if (key == "part") return ParsePart(text);
  if (IsMatrixKey(key)) return ParseAnyPluginsValue(key, text, plugins);
  Strings names;
  if (key == "plugin") {
    for (const PluginInfo& plugin : plugins) names.push_back(plugin.name);
    return ParseChoice(text, names, key);
  }
  for (const Workload& workload : config.workloads) names.push_back(workload.name);
  return config.Find(text) != nullptr ? text : ParseChoice(text, names, key);
}

Axes ParseTerms(const char* flag, const Strings& terms, const Config& config,
                const std::vector<PluginInfo>& plugins) {
  Axes axes;
  for (const std::string& term : terms) {
    try {
      const size_t equals = std::min(term.find('='), term.size());
      const std::string key = Lower(Trim(term.substr(0, equals)));
      const std::string list = term.substr(std::min(equals + 1, term.size()));
      const bool whole = key == "workload" && config.Find(list) != nullptr;
      const Strings values = whole ? Strings{list} : Split(list, ',');
      if (values.empty()) throw UsageError("write KEY=VALUE[,VALUE]");
      for (const std::string& value : values)
        axes[key].push_back(ParseValue(key, value, config, plugins));
    } catch (const UsageError& error) {
      throw UsageError(
          fmt::format("{} {} matches nothing: {}", flag, Printable(term), error.what()));
    }
  }
  return axes;
}

Strings ValuesOf(const Axes& axes, const std::string& key) {
  const auto found = axes.find(key);
  return found == axes.end() ? Strings() : found->second;
}

}  // namespace

bool NamesPart(const std::string& entry, const std::string& part) {
  return Involves({entry == LocalName(entry) ? LocalName(part) : part}, entry);
}

bool KeepsWithin(const Strings& parts, const Strings& entries) {
  bool any = entries.empty();
  for (const std::string& part : parts) {
    const auto names = [&](const std::string& entry) { return NamesPart(entry, part); };
    const auto alike = [&](const std::string& entry) { return KindOf(entry) == KindOf(part); };
    if (std::ranges::any_of(entries, names)) {
      any = true;
    } else if (std::ranges::any_of(entries, alike)) {
      return false;
    }
  }
  return any;
}

Filter::Filter(const Strings& only, const Strings& skip, const std::string& site,
               const Config& config, const std::vector<PluginInfo>& plugins)
    : only_(ParseTerms("--only", only, config, plugins)),
      skip_(ParseTerms("--skip", skip, config, plugins)) {
  for (const std::string& term : only) text_ += " --only " + Printable(term);
  for (const std::string& term : skip) text_ += " --skip " + Printable(term);
  if (site.empty()) return;
  for (const std::string& part : Split(site, ',')) site_.push_back(ParsePart(part));
  if (site_.empty()) throw UsageError("--site needs PART[,PART]");
  text_ += " --site " + Printable(site);
}

bool Filter::Admits(const std::string& key, const std::string& value) const {
  const auto only = only_.find(key), skip = skip_.find(key);
  return (only == only_.end() || std::ranges::contains(only->second, value)) &&
         (skip == skip_.end() || !std::ranges::contains(skip->second, value));
}

bool Filter::AdmitsWorkload(const Workload& workload) const {
  return Admits("workload", workload.name) && Admits("plugin", workload.plugin);
}

bool Filter::AdmitsMatrix(const std::string& matrix, const Axes& otherwise) const {
  const auto admits = [&](const auto& term) {
    const std::string& key = term.first;
    const std::string value = MatrixValue(matrix, key);
    const auto admitted = [&](const std::string& each) { return Admits(key, each); };
    return !IsMatrixKey(key) || admitted(value) ||
           (value.empty() && std::ranges::any_of(ValuesOf(otherwise, key), admitted));
  };
  return std::ranges::all_of(only_, admits) && std::ranges::all_of(skip_, admits);
}

bool Filter::AdmitsParts(const Strings& parts) const {
  for (const std::string& entry : ValuesOf(skip_, "part")) {
    if (std::ranges::any_of(parts, [&](auto& part) { return NamesPart(entry, part); }))
      return false;
  }
  return KeepsWithin(parts, ValuesOf(only_, "part")) && KeepsWithin(parts, site_);
}

bool Filter::AdmitsSite(const Strings& parts) const {
  return site_.empty() || std::ranges::equal(site_, parts, NamesPart);
}

Strings Filter::Parts() const {
  Strings parts = ValuesOf(only_, "part");
  parts.append_range(ValuesOf(skip_, "part"));
  parts.append_range(site_);
  return parts;
}

}  // namespace atomburn
