#include <fmt/format.h>

#include <cmath>

#include "daemon/base/table.h"
#include "daemon/report/report.h"

namespace atomburn {
namespace {

constexpr size_t kFindingsInSummary = 3;
constexpr size_t kReasonsInSummary = 12;

std::string PartTable(const Report& report) {
  std::vector<Strings> rows = {
      {"part", "state", "stress", "operations", "violations", "incidents", "model"}};
  for (const PartRow& part : report.parts) {
    Strings& row = rows.emplace_back(part.Figures());
    row.insert(row.begin(), {part.name, part.state});
    row.push_back(part.record.identity.model);
  }
  return report.parts.empty() ? "" : Table(rows) + "\n";
}

std::string FindingText(const FindingRow& row) {
  std::vector<Strings> rows;
  for (const auto& [label, text] : Details(row)) {
    const Strings lines = Split(text, '\n');
    for (size_t i = 0; i < lines.size(); ++i) rows.push_back({i == 0 ? label : "", lines[i]});
  }
  return Printable(row.title) + "\n" + Table(rows, "  ") + "\n";
}

std::string VerdictText(const Report& report, size_t most_reasons) {
  const Judgement& judgement = report.judgement;
  const Overview& overview = report.state.overview;
  std::string text = fmt::format("cases: {}\n", CoverageText(judgement.coverage));
  text += fmt::format(
      "checked: {} operations{} in {}\n", HumanCount(report.totals.operations),
      report.totals.bytes > 0 ? fmt::format(" and {}B", HumanCount(report.totals.bytes)) : "",
      HumanSeconds(report.seconds));
  if (!overview.finished && overview.target_seconds > 0) {
    text += fmt::format(
        "progress: {:.0f}%, {} of {} on every part\n",
        std::min(100.0, std::floor(100 * judgement.stress_seconds / overview.target_seconds)),
        HumanSeconds(judgement.stress_seconds), HumanSeconds(overview.target_seconds));
  }
  text +=
      fmt::format("verdict: {}{}\n", Name(judgement.verdict), overview.paused ? " (paused)" : "");
  Strings reasons = judgement.reasons;
  if (reasons.size() > most_reasons) {
    reasons[most_reasons] = fmt::format("and {} more", reasons.size() - most_reasons);
    reasons.resize(most_reasons + 1);
  }
  reasons.push_back(report.BoundText());
  for (const std::string& reason : reasons) {
    if (!reason.empty()) text += "  " + Printable(reason) + "\n";
  }
  return text;
}

}  // namespace

std::string TextSummary(const Report& report) {
  std::string text;
  size_t open = 0;
  for (const FindingRow& row : report.findings) {
    if (row.finding.open() && ++open <= kFindingsInSummary) text += FindingText(row);
  }
  if (open > kFindingsInSummary) {
    text += fmt::format("{} more findings are in the full report.\n\n", open - kFindingsInSummary);
  }
  return text + PartTable(report) + VerdictText(report, kReasonsInSummary);
}

std::string TextReport(const Report& report) {
  std::string text = fmt::format("atomburn on {}, {} to {}\n\n", report.state.overview.host,
                                 IsoTime(report.state.overview.first_time),
                                 IsoTime(report.state.overview.last_time));
  text += VerdictText(report, SIZE_MAX) + "\n" + PartTable(report);
  std::vector<Strings> workloads = {{"workload", "cases"}};
  for (const auto& [name, coverage] : report.judgement.workloads)
    workloads.push_back({name, CoverageText(coverage)});
  for (const auto& [key, count] : report.unsupported) {
    workloads.push_back({key.first, fmt::format("{} unsupported: {}", count, key.second)});
  }
  text += Table(workloads) + "\n";
  for (const FindingRow& row : report.findings) text += FindingText(row);
  return text;
}

}  // namespace atomburn
