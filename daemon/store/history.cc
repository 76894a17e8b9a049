#include "daemon/store/history.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "daemon/base/names.h"
#include "daemon/store/platform_wide.h"
#include "daemon/store/repeat.h"

namespace atomburn {
namespace {

CaseRecord& TouchCase(State& state, const Site& site, const std::string& matrix) {
  return state.sites[site].TouchCase(Symbol(matrix));
}

Outcome OutcomeOf(Trouble trouble) {
  if (trouble == Trouble::kViolation) return Outcome::kViolation;
  if (trouble == Trouble::kCrash) return Outcome::kCrash;
  return trouble == Trouble::kHang ? Outcome::kHang : Outcome::kError;
}

bool HasSameParts(const State& state, const Finding& finding) {
  return std::ranges::all_of(finding.identities, [&](const Part& then) {
    return state.parts.at(then.name).identity.serial == then.serial;
  });
}

bool HasTooManyOpen(const State& state) {
  size_t open = 0;
  return std::ranges::any_of(state.findings, [&](const Finding& finding) {
    return finding.open() && ++open == kMaxOpenFindings;
  });
}

// The open finding that `fresh` repeats, or state.findings.size().
size_t FindEarlier(const State& state, const Finding& fresh) {
  size_t alike = 0, last_alike = state.findings.size();
  for (const size_t i : state.sites.at(fresh.site).findings) {
    const Finding& earlier = state.findings[i];
    if (!earlier.open() || earlier.trouble != fresh.trouble || earlier.cause != fresh.cause ||
        earlier.culprits != fresh.culprits || !HasSameParts(state, earlier)) {
      continue;
    }
    if (earlier.matrix == fresh.matrix) return i;
    ++alike;
    last_alike = i;
  }
  return alike >= kMaxFindingsOfASite || HasTooManyOpen(state) ? last_alike : state.findings.size();
}

void AddContext(State& state, Finding& finding, double now) {
  finding.first_time = now;
  finding.plugin = state.workloads[finding.site.workload].plugin;
  finding.versions = state.overview.versions[finding.plugin];
  finding.command = RepeatCommand(state.overview.config_file, finding);
  for (const std::string& part : finding.site.parts) {
    finding.identities.push_back(state.parts[part].identity);
    finding.identities.back().name = part;
  }
}

// A case that never ran may take another route than those that did, as another transport can. Those
// then speak for themselves, if they are still to run.
bool HasLostRoute(const SiteRecord& site, const CaseRecord& unanswered) {
  return site.worked && (unanswered.totals.rounds > 0 || !site.AnyCase(&CaseRecord::Proven));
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
  const CaseRecord& record = state.sites[site].AddRounds(Symbol(matrix), totals);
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
  const bool violated_before = record.outcome == Outcome::kViolation;
  record.Worsen(OutcomeOf(finding.trouble), finding.message);
  if (Index(finding.trouble) < kIncidentKinds) {
    ++Touch(state.workloads, finding.site.workload).incidents.at(Index(finding.trouble));
    for (const std::string& part : finding.culprits) ++Touch(state.parts, part).incidents;
  }

  const size_t index = FindEarlier(state, finding);
  const bool is_new = index == state.findings.size();
  if (is_new) {
    finding.wants_witness = finding.trouble == Trouble::kViolation && !record.once;
    AddContext(state, finding, now);
    state.findings.push_back(finding);
    state.sites.at(finding.site).findings.push_back(index);
  }
  if (finding.trouble == Trouble::kViolation && (is_new || !violated_before))
    NotePlatformWide(state, finding.site, finding.matrix);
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
  record.retry = false;
  if (!HasLostRoute(state.sites.at(site), record)) {
    record.Worsen(Outcome::kUnsupported, reason);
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
    if (!std::ranges::contains(site.parts, part)) continue;
    Touch(state.workloads, site.workload).stages_played = 0;
    record.ForgetPasses();
  }
}

void ForgetRoutes(State& state, const std::string& thing) {
  for (auto& [site, record] : state.sites) {
    if (!record.worked || !Involves(site.parts, thing)) continue;
    record.worked = false;
    record.dirty = true;
  }
}

}  // namespace atomburn
