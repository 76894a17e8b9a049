#include "daemon/report/report.h"

#include <fmt/format.h>

#include "daemon/base/names.h"

namespace atomburn {
namespace {

std::string StateOf(const std::string& name, const PartRecord& part, const Judgement& judgement) {
  const Blame& blame = judgement.blame;
  const Standing standing = blame.Of(name);
  if (standing != Standing::kOk) {
    const bool real = blame.things.at(name)[Index(Cause::kReal)] == standing;
    return fmt::format("{}{}", Name(standing), real ? "" : " (drill)");
  }
  if (part.missing) return "missing";
  if (judgement.open_incidents.contains(name)) return "incomplete";
  return part.stress_seconds > 0 ? "ok" : "untested";
}

std::string BlameText(const Finding& finding, const Charge& charge) {
  if (!finding.open()) return "cleared at " + IsoTime(finding.cleared_time);
  if (finding.cause == Cause::kForced) return "no part: the platform does not promise this case";
  if (finding.platform_wide && !charge.things.empty()) {
    return fmt::format("this case fails on every {}, which points at the driver or platform",
                       KindOf(charge.things[0]));
  }
  const std::string& conclusion = finding.isolation.conclusion;
  if (charge.things.empty()) return conclusion;
  return fmt::format("{} {}{}", Join(charge.things, ", "), Name(charge.standing),
                     conclusion.empty() || charge.explained ? "" : "; " + conclusion);
}

std::string TitleOf(const Finding& finding) {
  return fmt::format("{}{} on {}, {}", Name(finding.trouble),
                     finding.cause == Cause::kReal ? "" : fmt::format(" ({})", Name(finding.cause)),
                     Join(finding.site.Labels(), " + "),
                     finding.count == 1 ? "once" : fmt::format("{} times", finding.count));
}

}  // namespace

Report::Report(const State& state, double seconds)
    : state(state), judgement(Judge(state)), seconds(seconds) {
  ForEachCase([&](const Site& site, const std::string& /*matrix*/, const CaseRecord& record) {
    totals += record.totals;
    if (record.planned && record.outcome == Outcome::kUnsupported)
      ++unsupported[{site.workload, record.reason.text()}];
  });

  std::map<std::string, PartRecord> things = state.parts;
  for (const auto& [thing, standings] : judgement.blame.things) things.try_emplace(thing);
  for (const auto& [name, record] : things) {
    const Standing standing = judgement.blame.Of(name);
    if (!record.present && !record.tested && !record.missing && standing == Standing::kOk) continue;
    const auto incidents = judgement.open_incidents.find(name);
    parts.push_back({name, record, standing, StateOf(name, record, judgement),
                     incidents == judgement.open_incidents.end() ? 0 : incidents->second});
  }

  for (const bool open : {true, false}) {
    for (size_t i = 0; i < state.findings.size(); ++i) {
      const Finding& finding = state.findings[i];
      const Charge& charge = judgement.blame.charges[i];
      if (finding.open() == open)
        findings.push_back({finding, TitleOf(finding), BlameText(finding, charge), charge.things});
    }
  }
}

Strings PartRow::Figures() const {
  if (record.identity.name.empty()) return {"", "", "", ""};
  return {HumanSeconds(record.stress_seconds), HumanCount(record.operations),
          std::to_string(record.violations), std::to_string(open_incidents)};
}

std::string CoverageText(const Coverage& coverage) {
  Strings counts;
  for (size_t outcome = coverage.size(); outcome-- > 0;) {
    if (coverage[outcome] > 0)
      counts.push_back(fmt::format("{} {}", coverage[outcome], kOutcomeNames[outcome]));
  }
  return counts.empty() ? "none" : Join(counts, ", ");
}

std::string Report::BoundText() const {
  if (judgement.verdict != Verdict::kPass || totals.violations > 0 || totals.operations == 0)
    return "";
  return fmt::format(
      "No violation in {} operations: under {:.2g} per operation, at 95% confidence.",
      HumanCount(totals.operations), 3.0 / totals.operations);
}

std::string IdentityText(const Part& part) {
  Strings pieces;
  for (const auto& [label, value] : {std::pair("", &part.model),
                                     {"serial ", &part.serial},
                                     {"firmware ", &part.firmware},
                                     {"slot ", &part.slot}}) {
    if (!value->empty()) pieces.push_back(label + *value);
  }
  return Join(pieces, ", ");
}

std::vector<std::pair<std::string, std::string>> Details(const FindingRow& row) {
  const Finding& finding = row.finding;
  std::string when = IsoTime(finding.first_time);
  if (finding.count > 1) when += ", last at " + IsoTime(finding.last_time);
  std::vector<std::pair<std::string, std::string>> details = {
      {"when", when},
      {"case", fmt::format("{}: {}", finding.site.workload, finding.matrix)},
      {"what", finding.message},
      {"witness", finding.witness},
      {"blame", row.blame}};
  for (const Part& part : finding.identities)
    details.emplace_back("part", part.name + " " + IdentityText(part));
  Strings versions;
  for (const auto& [component, version] : finding.versions)
    versions.push_back(component + " " + version);
  details.insert(details.end(), {{"versions", Join(versions, ", ")},
                                 {"seed", std::to_string(finding.seed)},
                                 {"repeat", finding.command},
                                 {"stderr", finding.log}});
  std::erase_if(details, [](const auto& detail) { return Trim(detail.second).empty(); });
  return details;
}

}  // namespace atomburn
