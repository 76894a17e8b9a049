#include "daemon/supervisor/selftest.h"

#include <set>

#include "daemon/base/json.h"
#include "daemon/base/names.h"
#include "daemon/base/table.h"
#include "daemon/cli/output.h"
#include "daemon/cli/setup.h"

namespace atomburn {
namespace {

std::string CellText(const Score& score) {
  const uint64_t tried = score.caught + score.missed + score.blind;
  if (score.missed > 0) return fmt::format("MISSED {}/{}", score.missed, tried);
  return score.blind > 0 ? fmt::format("blind {}/{}", score.blind, tried) : std::to_string(tried);
}

std::string SelftestText(const Selftest& result, const char* verdict) {
  std::set<AtomburnFault> faults;
  Score total;
  for (const auto& [row, scores] : result.rows) {
    for (const auto& [fault, score] : scores) {
      faults.insert(fault);
      total = {total.caught + score.caught, total.missed + score.missed, total.blind + score.blind};
    }
  }
  std::vector<Strings> table = {{"workload", "op"}};
  for (const AtomburnFault fault : faults) table[0].push_back(FaultNames().at(fault));
  for (const auto& [row, scores] : result.rows) {
    Strings& cells = table.emplace_back(Strings{row.first, row.second});
    for (const AtomburnFault fault : faults)
      cells.push_back(scores.contains(fault) ? CellText(scores.at(fault)) : "-");
  }
  std::vector<Strings> notes;
  notes.reserve(result.skipped.size() + result.misses.size() + result.alarms.size() +
                result.problems.size());
  for (const auto& [workload, why] : result.skipped)
    notes.push_back({"not run:", workload + ": " + why});
  for (const std::string& miss : result.misses) notes.push_back({"missed:", miss});
  for (const std::string& alarm : result.alarms)
    notes.push_back({"violation with no fault:", alarm});
  for (const std::string& problem : result.problems) notes.push_back({"problem:", problem});
  return fmt::format(
      "{}\nA number counts planted faults, all caught. '-' does not apply. 'blind' counts those "
      "that went\n"
      "unseen in a known blind spot: the check proves balance, not order.\n\n{}"
      "{} caught, {} missed, {} in blind spots\nverdict: {}\n",
      Table(table), Table(notes), total.caught, total.missed, total.blind, verdict);
}

Json SelftestJson(const Selftest& result, const char* verdict, uint64_t seed) {
  Json faults = Json::array();
  for (const auto& [row, scores] : result.rows) {
    for (const auto& [fault, score] : scores) {
      faults.push_back({{"workload", row.first},
                        {"op", row.second},
                        {"fault", FaultNames().at(fault)},
                        {"caught", score.caught},
                        {"missed", score.missed},
                        {"blind", score.blind}});
    }
  }
  return {{"verdict", verdict},         {"seed", std::to_string(seed)}, {"faults", faults},
          {"skipped", result.skipped},  {"misses", result.misses},      {"alarms", result.alarms},
          {"problems", result.problems}};
}

}  // namespace

int SelftestCommand(const Options& options) {
  CheckOutputs(options);
  const uint64_t seed = SeedOf(options);
  Pool pool;
  Surveyor surveyor(pool);
  const auto [config, filter] = LoadSetup(options, surveyor, "selftest");
  const Selftest result =
      RunSelftest(surveyor, surveyor.Survey(config, filter), seed, options.seeds);

  const bool failed = !result.misses.empty() || !result.alarms.empty();
  const Verdict verdict = failed                    ? Verdict::kFail
                          : result.problems.empty() ? Verdict::kPass
                                                    : Verdict::kIncomplete;
  Show(options, SelftestText(result, Name(verdict)));
  if (!options.json.empty())
    WriteFile(options.json, Dump(SelftestJson(result, Name(verdict), seed), 1) + "\n");
  return ExitCode(verdict);
}

}  // namespace atomburn
