#include "daemon/supervisor/surveyor.h"

#include <fmt/format.h>

#include <filesystem>

#include "daemon/base/names.h"
#include "daemon/supervisor/launch.h"

namespace atomburn {
namespace {

namespace fs = std::filesystem;

constexpr size_t kSurveysAtOnce = 64;

// By name. An earlier folder hides a later one.
std::map<std::string, std::string> PluginFiles(Strings folders) {
  folders.push_back(Installed("lib/atomburn/plugins"));
  std::map<std::string, std::string> files;
  for (const std::string& folder : folders) {
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
      if (entry.path().extension() == ".so")
        files.emplace(Lower(entry.path().stem().string()), entry.path());
    }
  }
  return files;
}

Errand Describe(Planner& planner, const std::string& host,
                const std::vector<const Workload*>& workloads) {
  const std::string& plugin = workloads[0]->plugin;
  Order order{.task = Order::kDescribe, .plugin_file = workloads[0]->plugin_file};
  if (!host.empty()) order.hosts = {host};
  order.timeout = 0;
  for (const Workload* workload : workloads) {
    order.matrices.push_back(workload->matrix);
    order.timeout = std::max(order.timeout, workload->timeout);
  }
  const auto on_message = [=, &planner](const Message& message) {
    if (message.type == Message::kPart) planner.AddPart(host, plugin, message.part);
    if (message.type == Message::kVersion)
      planner.AddVersion(host, plugin, message.name, message.text);
    if (message.type == Message::kCase)
      planner.AddCase(host, *workloads[message.index], message.described);
  };
  const auto on_end = [=, &planner](const Ending& ending) {
    planner.EndSurvey(host, plugin, ending.trouble ? Summary(ending) : "");
  };
  return {std::move(order), Listener{on_message, on_end}};
}

}  // namespace

std::string Summary(const Ending& ending) {
  Strings lines = Split(ending.log, '\n');
  while (lines.size() > 1 && IsLaunchersTrace(lines.back())) lines.pop_back();
  return lines.empty() ? ending.message : fmt::format("{} ({:.300})", ending.message, lines.back());
}

Surveyor::Surveyor(Pool& pool)
    : Surveyor(pool, [&pool] {
        pool.Poll(0.25);
        if (pool.stop_requested()) throw Interrupted("interrupted");
      }) {}

void Surveyor::Await(std::vector<Errand> errands, size_t at_once) {
  std::vector<std::shared_ptr<Child>> running;
  try {
    for (auto next = errands.begin(); next != errands.end() || !running.empty();) {
      for (; next != errands.end() && running.size() < at_once; ++next) {
        running.push_back(pool_.Start(std::move(next->first), std::move(next->second)));
      }
      pump_();
      std::erase_if(running, [](const auto& child) { return child->ended(); });
    }
  } catch (...) {
    for (const auto& child : running) child->Abandon();
    throw;
  }
}

void Surveyor::Load(const Strings& files) {
  std::vector<Errand> errands;
  for (const std::string& file : files) {
    if (plugins_.contains(file) || refusals_.contains(file)) continue;
    const auto on_message = [this, file](const Message& message) {
      PluginInfo& plugin = plugins_[file] = message.plugin;
      plugin.name = Lower(fs::path(file).stem().string());
      plugin.file = file;
    };
    const auto on_end = [this, file](const Ending& ending) {
      if (plugins_.contains(file)) return;
      refusals_[file] = fmt::format("plugin {} is refused: {}", file, Summary(ending));
    };
    errands.emplace_back(Order{.plugin_file = file}, Listener{on_message, on_end});
  }
  Await(std::move(errands), kSurveysAtOnce);
}

PluginInfo Surveyor::Plugin(const std::string& name, const Strings& plugin_path) {
  const auto files = PluginFiles(plugin_path);
  if (!files.contains(name)) {
    throw UsageError(fmt::format("there is no plugin '{0}' ({0}.so){1}; {2}", name,
                                 plugin_path.empty() ? "" : " in " + Join(plugin_path, ", "),
                                 Suggest(name, KeysOf(files))));
  }
  const std::string& file = files.at(name);
  Load({file});
  if (refusals_.contains(file)) throw UsageError(refusals_[file]);
  return plugins_.at(file);
}

std::vector<PluginInfo> Surveyor::AllPlugins(const Strings& plugin_path, Strings& refusals) {
  Strings files;
  for (const auto& [name, file] : PluginFiles(plugin_path)) files.push_back(file);
  Load(files);
  std::vector<PluginInfo> plugins;
  for (const std::string& file : files) {
    if (plugins_.contains(file)) {
      plugins.push_back(plugins_[file]);
    } else {
      refusals.push_back(refusals_[file]);
    }
  }
  return plugins;
}

Plan Surveyor::Survey(Config config, Filter filter) {
  Planner planner(std::move(config), std::move(filter));
  std::map<std::pair<std::string, std::string>, std::vector<const Workload*>> by_host_and_plugin;
  for (const Workload& workload : planner.workloads()) {
    for (const std::string& host : workload.hosts.empty() ? Strings{""} : workload.hosts) {
      if (host != kNoAllocation) by_host_and_plugin[{host, workload.plugin}].push_back(&workload);
    }
  }
  std::vector<Errand> errands;
  errands.reserve(by_host_and_plugin.size());
  for (const auto& [key, workloads] : by_host_and_plugin)
    errands.push_back(Describe(planner, key.first, workloads));
  Await(std::move(errands), kSurveysAtOnce);
  return planner.Finish();
}

}  // namespace atomburn
