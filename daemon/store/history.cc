#include "daemon/store/history.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "daemon/base/names.h"

namespace atomburn {
namespace {

CaseRecord& TouchCase(State& state, const Site& site, const std::string& matrix) {
  return Touch(Touch(state.sites, site).cases, Symbol(matrix));
}

void Worsen(CaseRecord& record, Outcome outcome, const std::string& reason) {
  if (outcome <= record.outcome) return;
  record.outcome = outcome;
  record.reason = Symbol(reason);
}

Outcome OutcomeOf(Trouble trouble) {
  if (trouble == Trouble::kViolation) return Outcome::kViolation;
  if (trouble == Trouble::kCrash) return Outcome::kCrash;
  return trouble == Trouble::kHang ? Outcome::kHang : Outcome::kError;
}

std::string RepeatCommand(const State& state, const Finding& finding) {
  Strings words = {"atomburn", "run"};
  if (!state.overview.config_file.empty()) words.push_back(state.overview.config_file);
  const auto add = [&](const char* flag, const std::string& value) {
    words.insert(words.end(), {flag, value});
  };
  add("--only", "workload=" + finding.site.workload);
  if (!finding.site.parts.empty()) add("--only", "part=" + Join(finding.site.Labels(), ","));
  for (const std::string& setting : Split(finding.matrix, ' ')) add("--only", setting);
  if (!finding.site.hosts.empty()) add("--hosts", Join(finding.site.hosts, ","));
  add("--seed", std::to_string(finding.seed));
  add("--duration", "10s");
  for (std::string& word : words) word = ShellQuote(word);
  return Join(words, " ");
}

bool HasSameParts(const State& state, const Finding& finding) {
  return std::ranges::all_of(finding.identities, [&](const Part& then) {
    return state.parts.at(then.name).identity.serial == then.serial;
  });
}

// The open finding that `fresh` repeats, or state.findings.size().
size_t FindEarlier(const State& state, const Finding& fresh) {
  size_t open = 0, alike = 0, last_alike = state.findings.size();
  for (size_t i = 0; i < state.findings.size(); ++i) {
    const Finding& earlier = state.findings[i];
    open += earlier.open();
    if (!earlier.open() || earlier.trouble != fresh.trouble || earlier.cause != fresh.cause ||
        earlier.site != fresh.site || earlier.culprits != fresh.culprits ||
        !HasSameParts(state, earlier)) {
      continue;
    }
    if (earlier.matrix == fresh.matrix) return i;
    ++alike;
    last_alike = i;
  }
  return alike >= kMaxFindingsOfASite || open >= kMaxOpenFindings ? last_alike
                                                                  : state.findings.size();
}

void AddContext(State& state, Finding& finding, double now) {
  finding.first_time = now;
  finding.plugin = state.workloads[finding.site.workload].plugin;
  finding.versions = state.overview.versions[finding.plugin];
  finding.command = RepeatCommand(state, finding);
  for (const std::string& part : finding.site.parts) {
    finding.identities.push_back(state.parts[part].identity);
    finding.identities.back().name = part;
  }
}

// Two or more parts that are alike and fail alike point at their driver or platform.
bool FailsOnEveryPart(const State& state, const Site& first, const Symbol& matrix) {
  const std::string kind = KindOf(first.parts.front());
  int failing = 0;
  for (auto at = state.sites.lower_bound({first.workload});
       at != state.sites.end() && at->first.workload == first.workload; ++at) {
    const auto& [site, record] = *at;
    const auto found = record.cases.find(matrix);
    if (site.parts.size() != 1 || KindOf(site.parts[0]) != kind || found == record.cases.end() ||
        !found->second.Supported()) {
      continue;
    }
    if (found->second.outcome != Outcome::kViolation) return false;
    ++failing;
  }
  return failing >= 2;
}

void NotePlatformWide(State& state, const Site& site, const std::string& matrix) {
  if (site.parts.size() != 1 || !FailsOnEveryPart(state, site, Symbol(matrix))) return;
  for (Finding& finding : state.findings) {
    if (finding.open() && finding.trouble == Trouble::kViolation && finding.matrix == matrix &&
        finding.site.workload == site.workload && finding.site.parts.size() == 1) {
      finding.platform_wide = finding.dirty = true;
    }
  }
}

// Repeats are logged at powers of ten.
void Log(const Finding& finding) {
  uint64_t count = finding.count;
  while (count % 10 == 0) count /= 10;
  if (count != 1) return;
  spdlog::error("{}",
                Printable(fmt::format(
                    "{}{}{} on {} in {} ({}): {}", Name(finding.trouble),
                    finding.cause == Cause::kReal ? "" : fmt::format(" ({})", Name(finding.cause)),
                    finding.count == 1 ? "" : fmt::format(", {} times so far,", finding.count),
                    Join(finding.site.Labels(), " + "), finding.site.workload, finding.matrix,
                    finding.message)));
}

}  // namespace

void RecordRounds(State& state, const Site& site, const std::string& matrix, const Totals& totals,
                  Cause cause, double now) {
  CaseRecord& record = TouchCase(state, site, matrix);
  record.totals += totals;
  state.sites.at(site).worked = true;
  if (totals.rounds > totals.violations) Worsen(record, Outcome::kPass, "");

  OpTotals& op = Touch(state.workloads, site.workload).ops[MatrixValue(matrix, "op")];
  op.operations += totals.operations;
  op.bytes += totals.bytes;
  op.violations.at(Index(cause)) += totals.violations;

  for (const std::string& name : site.parts) {
    PartRecord& part = Touch(state.parts, name);
    part.operations += totals.operations;
    if (cause != Cause::kForced) part.violations += totals.violations;
    if (!record.once) part.stress_seconds += totals.seconds;
    if (part.first_progress == 0) part.first_progress = now;
    part.last_progress = now;
    part.tested = true;
  }
}

size_t RecordFinding(State& state, Finding finding, double now) {
  CaseRecord& record = TouchCase(state, finding.site, finding.matrix);
  const bool newly_violated =
      finding.trouble == Trouble::kViolation && record.outcome != Outcome::kViolation;
  Worsen(record, OutcomeOf(finding.trouble), finding.message);
  if (Index(finding.trouble) < kIncidentKinds) {
    ++Touch(state.workloads, finding.site.workload).incidents.at(Index(finding.trouble));
    for (const std::string& part : finding.culprits) ++Touch(state.parts, part).incidents;
  }

  const size_t index = FindEarlier(state, finding);
  if (index == state.findings.size()) {
    finding.wants_witness = finding.trouble == Trouble::kViolation && !record.once;
    AddContext(state, finding, now);
    state.findings.push_back(finding);
  }
  if (newly_violated) NotePlatformWide(state, finding.site, finding.matrix);
  Finding& kept = state.findings[index];
  ++kept.count;
  kept.last_time = now;
  kept.dirty = true;
  Log(kept);
  return index;
}

bool RecordUnsupported(State& state, const Site& site, const std::string& matrix,
                       const std::string& reason, double now) {
  CaseRecord& record = TouchCase(state, site, matrix);
  if (!state.sites.at(site).worked) {
    Worsen(record, Outcome::kUnsupported, reason);
    return false;
  }
  RecordFinding(state,
                {.trouble = Trouble::kError,
                 .site = site,
                 .matrix = matrix,
                 .culprits = site.parts,
                 .message = "these parts worked before, but now " + reason},
                now);
  return true;
}

void RecordInterruptions(State& state, const std::string& boot) {
  Overview& overview = state.overview;
  const bool rebooted = overview.boot != boot;
  bool interrupted = false;
  for (auto& [site, record] : state.sites) {
    if (!std::exchange(record.running, false)) continue;
    record.dirty = interrupted = true;
    if (overview.expects_reboot) continue;
    RecordFinding(state,
                  {.trouble = Trouble::kInterrupted,
                   .site = site,
                   .matrix = record.current.text(),
                   .culprits = site.parts,
                   .message = rebooted ? "interrupted: the machine went down while it ran"
                                       : "interrupted: the daemon was killed while it ran"},
                  overview.last_time);
  }
  if (rebooted || interrupted) overview.expects_reboot = false;
  overview.boot = boot;
}

void RestartPart(State& state, const std::string& part) {
  Touch(state.parts, part).stress_seconds = 0;
  for (auto& [site, record] : state.sites) {
    if (!Contains(site.parts, part)) continue;
    record.dirty = true;
    Touch(state.workloads, site.workload).stages_played = 0;
    for (auto& [matrix, each] : record.cases) {
      if (!each.runnable || each.outcome > Outcome::kPass) continue;
      each.outcome = Outcome::kUnreached;
      each.reason = {};
      each.dirty = true;
    }
  }
}

}  // namespace atomburn
