// The Open Compute Project's diagnostic output, version 2.0: one step for each workload.
#include <fmt/format.h>

#include "daemon/base/json.h"
#include "daemon/base/names.h"
#include "daemon/base/system.h"
#include "daemon/report/report.h"

namespace atomburn {
namespace {

class Writer {
 public:
  explicit Writer(const Report& report) : time_(IsoTime(report.state.overview.first_time)) {}

  void set_time(double seconds) { time_ = IsoTime(seconds); }
  void Line(const char* kind, const Json& body) {
    text_ += Dump({{kind, body}, {"sequenceNumber", lines_++}, {"timestamp", time_}}) + "\n";
  }
  void Run(const char* kind, const Json& body) {
    Line("testRunArtifact", Json::object({{kind, body}}));
  }
  void Step(const std::string& id, const char* kind, const Json& body) {
    Line("testStepArtifact", {{"testStepId", id}, {kind, body}});
  }
  const std::string& text() const { return text_; }

 private:
  std::string time_, text_;
  uint64_t lines_ = 0;
};

Json MachineJson(const Report& report) {
  const Overview& overview = report.state.overview;
  Json hardware = Json::array(), software = Json::array();
  for (const PartRow& row : report.parts) {
    const Part& part = row.record.identity;
    hardware.push_back({{"hardwareInfoId", row.name},
                        {"name", row.name},
                        {"partType", KindOf(row.name)},
                        {"manufacturerPartNumber", part.model},
                        {"serialNumber", part.serial},
                        {"version", part.firmware},
                        {"location", part.slot}});
  }
  for (const auto& [plugin, versions] : overview.versions) {
    for (const auto& [name, version] : versions) {
      software.push_back(
          {{"softwareInfoId", plugin + "/" + name}, {"name", name}, {"version", version}});
    }
  }
  return {{"dutInfoId", overview.host},
          {"name", overview.host},
          {"hardwareInfos", hardware},
          {"softwareInfos", software}};
}

void WriteFinding(Writer& out, const FindingRow& row) {
  const Finding& finding = row.finding;
  std::string message = row.title;
  for (const auto& [label, text] : Details(row)) message += fmt::format("\n{}: {}", label, text);
  const std::string& step = finding.site.workload;
  if (!finding.open()) return out.Step(step, "log", {{"severity", "INFO"}, {"message", message}});
  if (finding.trouble != Trouble::kViolation) {
    return out.Step(step, "error", {{"symptom", Name(finding.trouble)}, {"message", message}});
  }
  Json diagnosis = {{"verdict", fmt::format("atomicity-violation-{}", Name(finding.cause))},
                    {"type", "FAIL"},
                    {"message", message}};
  if (row.suspects.size() == 1) diagnosis["hardwareInfoId"] = row.suspects[0];
  out.Step(step, "diagnosis", diagnosis);
}

void WriteStep(Writer& out, const Report& report, const std::string& name,
               const WorkloadRecord& workload) {
  out.Step(name, "testStepStart", {{"name", name}});
  uint64_t operations = 0, bytes = 0;
  for (const auto& [op, totals] : workload.ops) {
    operations += totals.operations;
    bytes += totals.bytes;
  }
  out.Step(name, "measurement", {{"name", "checked-operations"}, {"value", operations}});
  out.Step(name, "measurement", {{"name", "checked-bytes"}, {"value", bytes}, {"unit", "B"}});
  for (const auto& [key, count] : report.unsupported) {
    if (key.first != name) continue;
    out.Step(name, "log",
             {{"severity", "INFO"},
              {"message", fmt::format("{} cases unsupported: {}", count, key.second)}});
  }
  bool incident = false;
  for (const FindingRow& row : report.findings) {
    if (row.finding.site.workload != name) continue;
    WriteFinding(out, row);
    incident |= row.finding.open() && row.finding.trouble != Trouble::kViolation;
  }
  const bool ran = operations + bytes > 0;
  if (ran && report.judgement.verdict == Verdict::kPass) {
    out.Step(name, "diagnosis",
             {{"verdict", "no-violation"}, {"type", "PASS"}, {"message", report.BoundText()}});
  }
  out.Step(name, "testStepEnd", {{"status", incident ? "ERROR" : ran ? "COMPLETE" : "SKIP"}});
}

}  // namespace

std::string OcpReport(const Report& report, const std::string& command_line) {
  const Overview& overview = report.state.overview;
  Writer out(report);
  out.Line("schemaVersion", {{"major", 2}, {"minor", 0}});
  out.Run(
      "testRunStart",
      {{"name", "atomburn"},
       {"version", kVersion},
       {"commandLine", command_line},
       {"parameters", {{"config", overview.config_file}, {"seed", std::to_string(overview.seed)}}},
       {"dutInfo", MachineJson(report)}});
  out.set_time(overview.last_time);
  for (const auto& [name, workload] : report.state.workloads)
    WriteStep(out, report, name, workload);

  const Verdict verdict = report.judgement.verdict;
  const bool decided = verdict == Verdict::kPass || verdict == Verdict::kFail;
  if (!decided)
    out.Run("error",
            {{"symptom", Name(verdict)}, {"message", Join(report.judgement.reasons, "\n")}});
  out.Run("testRunEnd", {{"status", decided ? "COMPLETE" : "ERROR"},
                         {"result", !decided                    ? "NOT_APPLICABLE"
                                    : verdict == Verdict::kPass ? "PASS"
                                                                : "FAIL"}});
  return out.text();
}

}  // namespace atomburn
