// What every format of report says, worked out once.
#ifndef DAEMON_REPORT_REPORT_H_
#define DAEMON_REPORT_REPORT_H_

#include <map>
#include <string>
#include <vector>

#include "daemon/store/state.h"
#include "daemon/verdict/verdict.h"

namespace atomburn {

struct PartRow {
  std::string name;
  PartRecord record;  // Blank for a link or a host.
  Standing standing;
  std::string state;  // failed, suspect, missing, incomplete, untested or ok. A drill says so.
  uint64_t open_incidents;

  // Stress, operations, violations and incidents.
  Strings Figures() const;
};

struct FindingRow {
  const Finding& finding;
  std::string title;
  std::string blame;  // In words.
  Strings suspects;
};

struct Report {
  Report(const State& state, double seconds);

  // Planned cases, and earlier ones that have a result.
  template <class Visit>
  void ForEachCase(Visit visit) const {
    for (const auto& [site, record] : state.sites) {
      for (const auto& [matrix, each] : record.cases) {
        if (each.planned || each.totals.rounds > 0 || each.outcome > Outcome::kPass) {
          visit(site, matrix.text(), each);
        }
      }
    }
  }

  // What a pass shows, by the rule of three. Empty for any other verdict.
  std::string BoundText() const;

  const State& state;
  Judgement judgement;
  double seconds;
  Totals totals;
  std::vector<PartRow> parts;
  std::vector<FindingRow> findings;                                     // Open ones first.
  std::map<std::pair<std::string, std::string>, uint64_t> unsupported;  // By workload and reason.
};

// As in "208 pass, 4 unsupported".
std::string CoverageText(const Coverage& coverage);
// As in "model, serial 123, firmware 4.5".
std::string IdentityText(const Part& part);
// The lines of evidence that follow a finding's title: label and text.
std::vector<std::pair<std::string, std::string>> Details(const FindingRow& row);

std::string TextSummary(const Report& report);  // The verdict and a row for each part.
std::string TextReport(const Report& report);   // That, with all evidence.
std::string JsonReport(const Report& report);
std::string OcpReport(const Report& report, const std::string& command_line);
std::string HtmlReport(const Report& report);

}  // namespace atomburn

#endif  // DAEMON_REPORT_REPORT_H_
