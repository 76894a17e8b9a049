// All that atomburn knows, as plain data. Whoever changes a record marks it `dirty`, so that the
// next commit writes it.
#ifndef DAEMON_STORE_STATE_H_
#define DAEMON_STORE_STATE_H_

#include <array>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "daemon/base/symbol.h"
#include "daemon/worker/protocol.h"

namespace atomburn {

// A case keeps its worst outcome until `clear`, and later ones here are worse.
enum class Outcome : uint8_t { kUnreached, kUnsupported, kPass, kError, kHang, kCrash, kViolation };
inline constexpr std::array kOutcomeNames = {"unreached", "unsupported", "pass",     "error",
                                             "hang",      "crash",       "violation"};

enum class Cause : uint8_t { kReal, kDrill, kForced };
inline constexpr std::array kCauseNames = {"real", "drill", "forced"};

enum class Trouble : uint8_t { kCrash, kHang, kError, kInterrupted, kViolation, kMissedCanary };
inline constexpr std::array kTroubleNames = {"crash",       "hang",      "error",
                                             "interrupted", "violation", "missed canary"};
inline constexpr size_t kIncidentKinds = 4;  // The first of Trouble.

template <class Enum>
constexpr size_t Index(Enum value) {
  return static_cast<size_t>(value);
}
inline const char* Name(Outcome outcome) { return kOutcomeNames.at(Index(outcome)); }
inline const char* Name(Cause cause) { return kCauseNames.at(Index(cause)); }
inline const char* Name(Trouble trouble) { return kTroubleNames.at(Index(trouble)); }

// A workload on certain parts. One worker at a time serves it.
struct Site {
  std::string workload;
  Strings parts;
  Strings hosts;  // One for each part, if the site spans hosts.
  uint32_t ranks = 1;

  // The parts as users and plugins see them: across hosts, each carries its host's name.
  Strings Labels() const;
  std::strong_ordering operator<=>(const Site&) const = default;
};

struct CaseRecord {
  Totals totals;
  Symbol reason, note;
  uint32_t faults = 0, blind_faults = 0;
  Outcome outcome = Outcome::kUnreached;
  bool planned = false;   // The current config has it...
  bool runnable = false;  // ...and it is to be run.
  bool once = false, forced = false;
  bool retry = false;  // There has been a survey since it was last unanswered. Not stored.

  bool Supported() const { return runnable && outcome != Outcome::kUnsupported; }
  // It is still to run, and has had a round.
  bool Proven() const { return Supported() && totals.rounds > 0; }
  // It was to run, but a trial showed that its parts do not reach each other.
  bool Unanswered() const { return runnable && outcome == Outcome::kUnsupported; }
  // It is owed a round.
  bool Awaited() const {
    return (runnable && outcome == Outcome::kUnreached) || (retry && Unanswered());
  }
  bool Playable() const { return Supported() || Awaited(); }
  // Keeps the worst outcome, and the first reason for it.
  void Worsen(Outcome now, const std::string& why);
};

using Cases = std::map<Symbol, CaseRecord>;  // By matrix.

bool AnyIsRunnable(const Cases& cases);

using Coverage = std::array<uint64_t, kOutcomeNames.size()>;  // Planned cases, by outcome.

// What a site's planned cases add up to.
struct Census {
  Coverage coverage{};
  bool supported = false;  // Some case is...
  bool stresses = false;   // ...and it is more than a fixed check.
  Symbol first_reason;
};

struct SiteRecord {
  Cases cases;
  Symbol cursor;                 // The next turn starts after this case.
  Symbol current;                // The case last begun.
  bool running = false;          // Still true after a restart: it was interrupted.
  uint64_t stamp = 0;            // Sites with lower stamps have waited longer.
  double last_turn = 0;          // When it began, on the wall clock.
  double turn_left = 0;          // What remains of that turn, if it was cut short.
  bool worked = false;           // It has had a round, so its parts must go on reaching each other.
  std::vector<size_t> findings;  // Its own, in State::findings. Not stored.
  bool dirty = true;
  // These two spare a commit and a verdict from looking at every case, every second.
  std::set<Symbol> dirty_cases;
  mutable std::optional<Census> last_census;

  const Census& TakeCensus() const;
  // Every change to a case must be announced here. Returns the case, made if need be.
  CaseRecord& TouchCase(Symbol matrix);
  const CaseRecord& AddRounds(Symbol matrix, const Totals& totals);
  bool AnyCase(bool (CaseRecord::*test)() const) const;
  // These give cases another round: those in which nothing went wrong, and the others.
  void ForgetPasses();
  void ForgetFailures();
};

struct PartRecord {
  Part identity;
  std::string finder;  // The plugin that found it.
  uint64_t operations = 0, violations = 0, incidents = 0;
  double stress_seconds = 0;  // Since `clear` or a new serial number.
  double first_progress = 0, last_progress = 0;
  bool present = false;  // At the last survey.
  bool planned = false;  // Some case is to stress it.
  bool tested = false;
  bool missing = false;  // It was tested and then gone, since the last `clear`.
  bool dirty = true;
};

struct OpTotals {
  uint64_t operations = 0, bytes = 0;
  std::array<uint64_t, kCauseNames.size()> violations{};
};

struct WorkloadRecord {
  std::string plugin;
  std::string scope;  // Changes if the config asks for other cases or parts.
  bool planned = false, optional = false, drills = false, forces = false;
  std::map<std::string, OpTotals> ops;
  std::array<uint64_t, kIncidentKinds> incidents{};
  uint64_t canaries_caught = 0, canaries_missed = 0;
  // Across hosts, only one stage of the tournament is planned at a time.
  uint64_t stage = 0, stages = 0, stages_played = 0;
  bool dirty = true;
};

struct Trial {
  Site site;
  uint64_t rounds = 0, failures = 0;
  bool abandoned = false;  // It went wrong in another way than the one in question.
};

// The reruns that narrow a finding down to one thing.
struct Isolation {
  std::vector<Trial> trials;  // The finding's own site comes first, and again last.
  double seconds = 0;
  bool done = false;
  Strings suspects;  // Parts, links or hosts; none if the reruns showed nothing.
  bool certain = false;
  std::string conclusion;
};

// The first violation or incident of its kind in a case, and a count of its repeats.
struct Finding {
  Trouble trouble = Trouble::kViolation;
  Cause cause = Cause::kReal;
  Site site;
  std::string matrix;
  Strings culprits;  // The parts that it counts against.
  uint64_t seed = 0;
  std::string message, log;

  std::string plugin, command;
  std::vector<Part> identities;  // Of site.parts, at the time.
  std::map<std::string, std::string> versions;
  double first_time = 0, last_time = 0;
  uint64_t count = 0;
  double cleared_time = 0;
  bool platform_wide = false;  // Its case has failed on every part of the kind.
  bool wants_witness = false;
  std::string witness;
  Isolation isolation;
  bool dirty = true;

  bool open() const { return cleared_time == 0; }
};

struct Overview {
  std::string machine, boot, host;
  std::string config_file;
  uint64_t seed = 0;
  double first_time = 0, last_time = 0;
  double target_seconds = 0;
  Expectations expect;
  Strings gaps;           // What keeps the plan from testing all that was asked.
  Strings missing_links;  // Tested and then gone, since the last `clear`.
  std::map<std::string, std::map<std::string, std::string>> versions;  // By plugin.
  bool paused = false, expects_reboot = false;
  bool served = false;    // It is the record of a burn-in, which no finite run may overwrite.
  bool finished = false;  // A finite run has ended.
};

struct State {
  Overview overview;  // Written at every commit.
  std::map<std::string, WorkloadRecord> workloads;
  std::map<Site, SiteRecord> sites;
  std::map<std::string, PartRecord> parts;
  std::vector<Finding> findings;  // Oldest first, and never removed.
  std::set<std::string> stuck;    // Parts whose worker has ended, but is not gone. Not stored.
  std::string store_problem;      // Why the last commit failed.
};

// The record, made if need be and marked dirty.
template <class Map, class Key>
auto& Touch(Map& records, const Key& key) {
  auto& record = records[key];
  record.dirty = true;
  return record;
}

}  // namespace atomburn

#endif  // DAEMON_STORE_STATE_H_
