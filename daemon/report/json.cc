#include "daemon/base/json.h"

#include "daemon/base/names.h"
#include "daemon/base/system.h"
#include "daemon/report/report.h"
#include "daemon/worker/protocol_json.h"

namespace atomburn {
namespace {

double Share(uint64_t part, uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / whole;
}

Json CaseJson(const State& state, const Site& site, const std::string& matrix,
              const CaseRecord& record) {
  const Totals& totals = record.totals;
  return {{"workload", site.workload},
          {"plugin", state.workloads.at(site.workload).plugin},
          {"parts", site.Labels()},
          {"matrix", ParseMatrixText(matrix)},
          {"outcome", Name(record.outcome)},
          {"reason", record.reason},
          {"note", record.note},
          {"rounds", totals.rounds},
          {"operations", totals.operations},
          {"bytes", totals.bytes},
          {"seconds", totals.seconds},
          {"violations", totals.violations},
          {"effective", Share(totals.effective, totals.attempted)},
          {"contended", Share(totals.contended, totals.operations)}};
}

Json PartJson(const PartRow& row) {
  const Part& identity = row.record.identity;
  return {{"name", row.name},
          {"kind", KindOf(row.name)},
          {"state", row.standing == Standing::kOk ? row.state : Name(row.standing)},
          {"model", identity.model},
          {"serial", identity.serial},
          {"firmware", identity.firmware},
          {"slot", identity.slot},
          {"stress_seconds", row.record.stress_seconds},
          {"operations", row.record.operations},
          {"violations", row.record.violations},
          {"incidents", row.record.incidents},
          {"open_incidents", row.open_incidents}};
}

Json FindingJson(const FindingRow& row) {
  const Finding& finding = row.finding;
  return {{"kind", Name(finding.trouble)},
          {"cause", Name(finding.cause)},
          {"time", IsoTime(finding.first_time)},
          {"last_time", IsoTime(finding.last_time)},
          {"count", finding.count},
          {"cleared", !finding.open()},
          {"workload", finding.site.workload},
          {"plugin", finding.plugin},
          {"parts", finding.site.Labels()},
          {"matrix", ParseMatrixText(finding.matrix)},
          {"seed", std::to_string(finding.seed)},
          {"message", finding.message},
          {"witness", finding.witness},
          {"suspects", row.suspects.empty() ? finding.culprits : row.suspects},
          {"blame", row.blame},
          {"hardware", finding.identities},
          {"versions", finding.versions},
          {"command", finding.command},
          {"stderr", finding.log}};
}

// One item a line, so that no tree of a million cases is ever built.
class List {
 public:
  void Add(const Json& item) { text_ += (text_.empty() ? "\n  " : ",\n  ") + Dump(item); }
  std::string Named(const char* name) const {
    return std::string(",\n \"") + name + "\": [" + text_ + "]";
  }

 private:
  std::string text_;
};

}  // namespace

std::string JsonReport(const Report& report) {
  Json head = {
      {"verdict", Name(report.judgement.verdict)},
      {"reasons", report.judgement.reasons},
      {"host", report.state.overview.host},
      {"version", kVersion},
      {"seed", std::to_string(report.state.overview.seed)},
      {"seconds", report.seconds},
      {"operations", report.totals.operations},
      {"bytes", report.totals.bytes},
      {"violations", report.totals.violations},
      {"bound", report.BoundText().empty() ? Json() : Json(3.0 / report.totals.operations)},
      {"stress_seconds", report.judgement.stress_seconds},
      {"paused", report.state.overview.paused},
      {"versions", report.state.overview.versions}};
  List parts, cases, evidence, incidents;
  for (const PartRow& row : report.parts) parts.Add(PartJson(row));
  report.ForEachCase([&](const Site& site, const std::string& matrix, const CaseRecord& record) {
    cases.Add(CaseJson(report.state, site, matrix, record));
  });
  for (const FindingRow& row : report.findings) {
    (row.finding.trouble == Trouble::kViolation ? evidence : incidents).Add(FindingJson(row));
  }
  std::string text = Dump(head, 1);
  text.erase(text.rfind('\n'));  // The closing brace.
  return text + parts.Named("parts") + cases.Named("cases") + evidence.Named("evidence") +
         incidents.Named("incidents") + "\n}\n";
}

}  // namespace atomburn
