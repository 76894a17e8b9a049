#include <set>

#include "daemon/base/table.h"
#include "daemon/cli/output.h"
#include "daemon/cli/setup.h"
#include "daemon/schedule/scheduler.h"

namespace atomburn {
namespace {

constexpr size_t kPartsShown = 8;

std::string WorkloadRows(const Report& report) {
  std::map<std::string, std::set<std::string>> parts;
  for (const auto& [site, record] : report.state.sites) {
    if (!record.AnyCase(&CaseRecord::Supported)) continue;
    for (const std::string& label : site.Labels()) parts[site.workload].insert(label);
  }
  std::string text;
  for (const auto& [name, coverage] : report.judgement.workloads) {
    const WorkloadRecord& workload = report.state.workloads.at(name);
    const std::set<std::string>& used = parts[name];
    const std::string where = used.size() > kPartsShown ? fmt::format("{} parts", used.size())
                                                        : Join({used.begin(), used.end()}, ", ");
    std::vector<Strings> rows = {{std::to_string(coverage[Index(Outcome::kUnreached)]),
                                  "to run" + (used.empty() ? "" : " on " + where)}};
    if (workload.stages > 1)
      rows[0][1] += fmt::format(", in the first of {} stages", workload.stages);
    for (const auto& [key, count] : report.unsupported) {
      if (key.first == name) rows.push_back({std::to_string(count), "unsupported: " + key.second});
    }
    text += fmt::format("{} ({})\n{}", name, workload.plugin, Table(rows, "  "));
  }
  return text;
}

}  // namespace

int CheckCommand(const Options& options) {
  CheckOutputs(options);
  Pool pool;
  Surveyor surveyor(pool);
  const auto [config, filter] = LoadSetup(options, surveyor);
  State state;
  Scheduler(state, false, 0).Adopt(surveyor.Survey(config, filter), Now::Read());

  const Report report(state, 0);
  std::string text = fmt::format("{} is valid.\n\n{}", options.config, WorkloadRows(report));
  if (!report.judgement.reasons.empty()) text += "\nOn this machine it cannot pass:\n";
  for (const std::string& reason : report.judgement.reasons)
    text += "  " + Printable(reason) + "\n";
  Show(options, text);
  WriteReports(options, report);
  return kExitPass;
}

}  // namespace atomburn
