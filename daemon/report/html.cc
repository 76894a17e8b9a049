// One page with no script and nothing to fetch, fit to attach to a return.
#include <fmt/format.h>

#include <cmath>

#include "daemon/base/system.h"
#include "daemon/report/report.h"

namespace atomburn {
namespace {

constexpr size_t kMostPartsInPictures = 40;

constexpr char kStyle[] = R"(
body{font:15px/1.45 system-ui,sans-serif;color:#1c2430;max-width:1040px;margin:2em auto;padding:0 1em}
h1{font-size:1.5em}h2{font-size:1.15em;margin-top:1.8em}h3{font-size:1em;margin-bottom:.3em}
table{border-collapse:collapse}td,th{padding:.25em .8em;text-align:left;vertical-align:top;border-bottom:1px solid #dde2e8}
th{color:#566273;font-weight:600}.evidence td{white-space:pre-wrap;overflow-wrap:anywhere}.note{color:#566273}
.verdict{padding:.7em 1em;border-left:.5em solid;background:#f5f7f9}.verdict b{font-size:1.5em;text-transform:uppercase}
.verdict p{color:#1c2430;margin:.3em 0}.pass,.ok{color:#17743a}.fail,.failed{color:#bb1f2a}.incomplete,.suspect,.missing{color:#9a6200}
.scroll{overflow-x:auto}.map td{text-align:center;min-width:3.2em;border:2px solid #fff;padding:.3em}.map th{border:0;white-space:nowrap}
.map thead th{text-align:center}.lane{position:relative;height:1.2em;min-width:30em;background:#f0f2f5}
.lane *{position:absolute;height:100%;min-width:3px}.timeline{width:100%}.timeline td:last-child{width:100%}
.timeline td:first-child{white-space:nowrap}*{print-color-adjust:exact}
)";

constexpr char kRed[] = "#d93a45", kAmber[] = "#f0b13c", kGreen[] = "#8fd0a5";

std::string Escape(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool special = std::ranges::contains(std::string_view("<>&\"'"), letter);
    escaped += special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return escaped;
}

std::string Cells(const Strings& cells, const char* tag = "td") {
  std::string html;
  for (const std::string& cell : cells) html += fmt::format("<{0}>{1}</{0}>", tag, Escape(cell));
  return html;
}

std::string Row(const Strings& cells, const char* tag = "td") {
  return "<tr>" + Cells(cells, tag) + "</tr>\n";
}

std::string Banner(const Report& report) {
  const Overview& overview = report.state.overview;
  std::string html = fmt::format("<h1>atomburn on {0}</h1>\n<div class='verdict {1}'><b>{1}</b>",
                                 Escape(overview.host), Name(report.judgement.verdict));
  Strings lines = report.judgement.reasons;
  lines.push_back(report.BoundText());
  lines.push_back(fmt::format("{} operations and {}B checked in {}. Cases: {}.",
                              HumanCount(report.totals.operations), HumanCount(report.totals.bytes),
                              HumanSeconds(report.seconds),
                              CoverageText(report.judgement.coverage)));
  std::erase(lines, "");
  Strings versions = {fmt::format("atomburn {}", kVersion), fmt::format("seed {}", overview.seed)};
  for (const auto& [plugin, components] : overview.versions) {
    for (const auto& [name, version] : components) {
      if (!std::ranges::contains(versions, name + " " + version))
        versions.push_back(name + " " + version);
    }
  }
  return html + Cells(lines, "p") + "</div><p class='note'>" + Escape(Join(versions, ", ")) +
         "</p>";
}

std::string Parts(const Report& report) {
  std::string html =
      "<h2>Parts</h2><table>" +
      Row({"part", "state", "stress", "operations", "violations", "incidents", "hardware"}, "th");
  for (const PartRow& part : report.parts) {
    html += fmt::format("<tr>{}<td class='{}'>{}</td>{}</tr>\n", Cells({part.name}),
                        Split(part.state, ' ')[0], part.state,
                        Cells(part.Figures()) + Cells({IdentityText(part.record.identity)}));
  }
  return html + "</table>";
}

// The parts for the pictures, those in trouble first if there is no room for all.
std::vector<const PartRow*> Pictured(const Report& report) {
  std::vector<const PartRow*> parts;
  for (const PartRow& part : report.parts) {
    if (part.record.tested || part.record.incidents > 0) parts.push_back(&part);
  }
  if (parts.size() <= kMostPartsInPictures) return parts;
  std::ranges::stable_partition(
      parts, [](auto* part) { return part->record.violations + part->record.incidents > 0; });
  parts.resize(kMostPartsInPictures);
  return parts;
}

struct Heat {
  Totals totals;
  Outcome worst = Outcome::kUnreached;
};

std::string HeatCell(const Heat& heat, uint64_t most) {
  if (heat.worst == Outcome::kViolation) {
    return fmt::format("<td style='background:{};color:#fff'>{} &#10007;</td>", kRed,
                       heat.totals.violations);
  }
  if (heat.worst > Outcome::kPass)
    return fmt::format("<td style='background:{}'>{}</td>", kAmber, Name(heat.worst));
  if (heat.totals.rounds == 0) return "<td style='background:#f0f2f5'></td>";
  const double depth = std::log1p(heat.totals.operations) / std::log1p(most);
  return fmt::format("<td style='background:hsl(140,42%,{:.0f}%)'>{}</td>", 95 - 28 * depth * depth,
                     HumanCount(heat.totals.operations));
}

std::string HeatMap(const Report& report, const std::vector<const PartRow*>& parts) {
  std::vector heats(parts.size(), std::vector<Heat>(parts.size()));
  uint64_t most = 1;
  for (const auto& [site, record] : report.state.sites) {
    Heat heat;
    for (const auto& [matrix, each] : record.cases) {
      heat.totals += each.totals;
      heat.worst = std::max(heat.worst, each.outcome);
    }
    std::vector<size_t> members;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (std::ranges::contains(site.parts, parts[i]->name)) members.push_back(i);
    }
    for (const size_t a : members) {
      for (const size_t b : members) {
        if (a == b && site.parts.size() > 1) continue;
        Heat& cell = heats[a][b];
        cell.worst = std::max(cell.worst, heat.worst);
        most = std::max(most, (cell.totals += heat.totals).operations);
      }
    }
  }
  std::string html =
      "<h2>Part by part</h2><p class='note'>Checked operations in cases that used both parts; on "
      "the "
      "diagonal, that part alone. Red counts violations, amber marks incidents, grey was not "
      "run.</p>"
      "<div class='scroll'><table class='map'><thead><tr><th></th>";
  for (size_t i = 0; i < parts.size(); ++i) html += Cells({std::to_string(i + 1)}, "th");
  html += "</tr></thead>\n";
  for (size_t a = 0; a < parts.size(); ++a) {
    html += "<tr>" + Cells({fmt::format("{}. {}", a + 1, parts[a]->name)}, "th");
    for (const Heat& heat : heats[a]) html += HeatCell(heat, most);
    html += "</tr>\n";
  }
  return html + "</table></div>";
}

std::string Timeline(const Report& report, const std::vector<const PartRow*>& parts) {
  const double begin = report.state.overview.first_time, end = report.state.overview.last_time;
  const auto bar = [&, span = std::max(end - begin, 1e-3)](
                       double from, double to, const char* colour, const std::string& title) {
    return fmt::format("<i style='left:{:.2f}%;width:{:.2f}%;background:{}' title='{}'></i>",
                       std::max(0.0, 99.5 * (from - begin) / span),
                       std::max(0.0, 99.5 * (to - from) / span), colour, Escape(title));
  };
  std::string html = fmt::format(
      "<h2>Timeline</h2><p class='note'>{} to {}. Green runs from a part's first checked round to "
      "its last, "
      "red from a violation to its last repeat, and amber likewise for incidents.</p><table "
      "class='timeline'>",
      IsoTime(begin), IsoTime(end));
  for (const PartRow* part : parts) {
    html += "<tr>" + Cells({part->name}) + "<td><div class='lane'>";
    if (part->record.tested)
      html += bar(part->record.first_progress, part->record.last_progress, kGreen, "stress");
    for (const FindingRow& row : report.findings) {
      const Finding& finding = row.finding;
      if (!std::ranges::contains(finding.site.parts, part->name)) continue;
      html += bar(finding.first_time, finding.last_time,
                  finding.trouble == Trouble::kViolation ? kRed : kAmber, row.title);
    }
    html += "</div></td></tr>\n";
  }
  return html + "</table>";
}

std::string CoverageTables(const Report& report) {
  std::string html = "<h2>Coverage</h2><table>" + Row({"workload", "plugin", "cases"}, "th");
  for (const auto& [name, coverage] : report.judgement.workloads) {
    html += Row({name, report.state.workloads.at(name).plugin, CoverageText(coverage)});
  }
  if (report.unsupported.empty()) return html + "</table>";
  html += "</table><h2>Unsupported</h2><table>" + Row({"workload", "cases", "why"}, "th");
  for (const auto& [key, count] : report.unsupported)
    html += Row({key.first, std::to_string(count), key.second});
  return html + "</table>";
}

std::string Evidence(const Report& report) {
  std::string html = report.findings.empty() ? "" : "<h2>Evidence</h2>";
  for (const FindingRow& row : report.findings) {
    html += fmt::format("<h3>{}</h3><table class='evidence'>", Escape(row.title));
    for (const auto& [label, text] : Details(row))
      html += "<tr>" + Cells({label}, "th") + Cells({text}) + "</tr>\n";
    html += "</table>";
  }
  return html;
}

}  // namespace

std::string HtmlReport(const Report& report) {
  const std::vector<const PartRow*> pictured = Pictured(report);
  return fmt::format(
             "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>"
             "<meta name='viewport' content='width=device-width'><title>atomburn: {} on {}</title>"
             "<style>{}</style></head><body>\n",
             Name(report.judgement.verdict), Escape(report.state.overview.host), kStyle) +
         Banner(report) + Parts(report) + HeatMap(report, pictured) + Timeline(report, pictured) +
         CoverageTables(report) + Evidence(report) + "</body></html>\n";
}

}  // namespace atomburn
