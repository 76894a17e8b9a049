#include "daemon/schedule/scheduler.h"

#include <cmath>

#include "daemon/schedule/adopt.h"
#include "daemon/schedule/stages.h"

namespace atomburn {
namespace {

constexpr double kFirstBackOff = 0.25;
constexpr double kLongestBackOff = 30;
// A finite run waits this long for follow-ups.
constexpr double kFollowUpSeconds = 120;
// While a finding is being isolated, turns are short so that probes get their parts.
constexpr double kTurnWhileIsolating = 3;
// Keeps a job within the kernel's limit on arguments.
constexpr size_t kMaxCasesInAJob = 4096;

bool Touches(const std::set<std::string>& set, const Strings& parts) {
  return std::ranges::any_of(parts, [&](const std::string& part) { return set.contains(part); });
}

// Gives the job the site's cases, from the one after the cursor. With `cover` it must get through
// all that are awaited.
void AddCases(Assignment& job, const SiteRecord& record, bool cover) {
  size_t supported = 0;
  auto next = record.cases.upper_bound(record.cursor);
  for (size_t i = 0; i < record.cases.size(); ++i, ++next) {
    if (next == record.cases.end()) next = record.cases.begin();
    const auto& [matrix, each] = *next;
    // With no time to spend, there is no point in cases that have had their round.
    if (!each.Playable() || (job.order.seconds == 0 && cover && !each.Awaited())) continue;
    if (++supported > kMaxCasesInAJob) continue;
    job.AddCase(matrix, each);
    if (cover && each.Awaited()) job.order.cover = job.order.cases.size();
  }
  job.order.seconds *= static_cast<double>(job.order.cases.size()) / supported;
  if (std::ranges::all_of(job.order.cases, &OrderedCase::once)) {
    job.order.seconds = 0;
    job.order.cover = job.order.cases.size();
  }
}

}  // namespace

Scheduler::Scheduler(State& state, bool finite, uint64_t seed)
    : state_(state), seed_(seed), follow_ups_(state, plan_), agenda_(state, plan_, finite) {
  state.overview.seed = seed;
  state.overview.served |= !finite;
  if (finite) ForgetPasses(state);
}

void Scheduler::Adopt(Plan plan, const Now& now) {
  std::vector<Site> sites = AdoptPlan(state_, plan);
  for (const Workload& workload : plan.config.workloads) {
    const Workload* before = plan_.config.Find(workload.name);
    if (before == nullptr || *before != workload) ++revisions_[workload.name];
  }
  plan_ = std::move(plan);
  for (const auto& [name, rack] : plan_.racks) {
    std::ranges::move(AdoptSites(state_, rack.Stage(state_.workloads.at(name).stage)),
                      std::back_inserter(sites));
  }
  agenda_.Replace(sites, now);
  NoteGaps();
  last_stress_ = last_next_ = now.steady;
}

// Stuck parts go among the gaps, which are stored, so that `status` shows them too.
void Scheduler::NoteGaps() {
  Strings& gaps = state_.overview.gaps = plan_.gaps;
  for (const std::string& part : state_.stuck)
    gaps.push_back(part + " is held by a worker that cannot be killed; a reboot frees it");
}

bool Scheduler::IsFree(const Strings& parts, const Now& now) const {
  return !Touches(held_, parts) && std::ranges::none_of(parts, [&](const std::string& part) {
    const auto rest = resting_until_.find(part);
    return rest != resting_until_.end() && now.steady < rest->second;
  });
}

std::vector<Assignment> Scheduler::Next(const Now& now) {
  std::vector<Assignment> jobs;
  const double since = now.steady - std::exchange(last_next_, now.steady);
  NoteGaps();
  if (state_.overview.paused) {
    agenda_.Postpone(since);
    return jobs;
  }
  AdvanceStages(state_, plan_, agenda_, now);
  std::set<std::string> awaited;  // Parts that a more urgent job is waiting for.
  AssignFollowUps(now, awaited, jobs);
  AssignTurns(now, awaited, jobs);
  for (Assignment& job : jobs) job.began = now.steady;
  return jobs;
}

void Scheduler::AssignFollowUps(const Now& now, std::set<std::string>& awaited,
                                std::vector<Assignment>& jobs) {
  bool probing = false;
  bool probe_waits = false;
  const auto can_run = [&](const Site& site) { return agenda_.CanRun(site, now); };
  for (Assignment& job : follow_ups_.Wanted(can_run)) {
    const Strings& parts = job.site.parts;
    const bool is_probe = job.purpose == Assignment::kProbe;
    if (is_probe && probing) continue;
    if (IsFree(parts, now) && !Touches(awaited, parts)) {
      probing |= is_probe;
      follow_ups_.Started(job);
      Start(std::move(job), jobs);
    } else if (!is_probe || !std::exchange(probe_waits, true)) {
      awaited.insert(parts.begin(), parts.end());
    }
  }
}

// Sites go in order of their stamps. Those with equal stamps fill the machine as pairs do in a
// round of a tournament, while a later stamp must leave alone what an earlier one waits for.
void Scheduler::AssignTurns(const Now& now, std::set<std::string>& awaited,
                            std::vector<Assignment>& jobs) {
  std::map<uint64_t, std::vector<Entry*>> due;
  std::map<std::string, uint64_t> latest_stamp;
  for (Entry& entry : agenda_.slots()) {
    const uint64_t stamp = entry.second.record->stamp;
    for (const std::string& part : entry.first.parts)
      latest_stamp[part] = std::max(latest_stamp[part], stamp);
    if (agenda_.IsDue(entry, now)) due[stamp].push_back(&entry);
  }
  std::map<std::string, size_t> sharers;
  for (const auto& [stamp, entries] : due) {
    for (const Entry* entry : entries) {
      for (const std::string& part : entry->first.parts) ++sharers[part];
    }
    Strings waiting;
    for (Entry* entry : entries) {
      const Strings& parts = entry->first.parts;
      if (!IsFree(parts, now) || Touches(awaited, parts)) {
        waiting.append_range(parts);
        continue;
      }
      size_t most_sharers = 1;
      uint64_t next_stamp = stamp + 1;
      for (const std::string& part : parts) {
        most_sharers = std::max(most_sharers, sharers[part]);
        next_stamp = std::max(next_stamp, latest_stamp[part]);
      }
      entry->second.record->stamp = next_stamp;
      Start(BeginTurn(*entry, most_sharers, now), jobs);
    }
    awaited.insert(waiting.begin(), waiting.end());
  }
}

Assignment Scheduler::BeginTurn(Entry& entry, size_t sharers, const Now& now) {
  auto& [site, slot] = entry;
  const Workload& workload = *slot.workload;
  double& turn_left = slot.record->turn_left;
  if (slot.PeriodIsOver(now) || turn_left <= kShortestRemainder) {
    slot.turn_began = now.steady;
    slot.record->last_turn = now.wall;
    turn_left = workload.turn;
  }
  double turn = std::min(turn_left, workload.turn);
  if (workload.window)
    turn = std::min<double>(turn, workload.window->SecondsLeft(now.second_of_day));
  if (follow_ups_.isolating()) turn = std::min(turn, kTurnWhileIsolating);
  turn_left -= turn;

  // What is left is shared with the sites, and the stages, that have yet to come.
  const WorkloadRecord& record = state_.workloads.at(site.workload);
  const uint64_t stages_left = record.stages - std::min(record.stages, record.stages_played);
  const double left = agenda_.StressLeft(site, now);
  double share = left / static_cast<double>(sharers * std::max<uint64_t>(stages_left, 1));
  // Rounds do not fill all of a job's time, and stress time must not creep up on its target.
  if (!agenda_.finite() && left > 0) share = (1.02 * share + kLastMoment) / workload.load;
  const bool is_last = agenda_.finite() || share < turn;
  turn = std::min(turn, share);

  Assignment job = Assignment::For(workload, site);
  job.order.seconds = turn * workload.load;
  job.order.canaries = !agenda_.finite();
  AddCases(job, *slot.record, is_last && agenda_.MustCover(slot));
  return job;
}

void Scheduler::Start(Assignment job, std::vector<Assignment>& jobs) {
  job.revision = revisions_.at(job.site.workload);
  job.order.seed = std::exchange(seed_, seed_ + kJobSeedStep);
  held_.insert(job.site.parts.begin(), job.site.parts.end());
  SiteRecord& record = Touch(state_.sites, job.site);
  record.running = true;
  record.current = Symbol(job.order.cases.front().matrix);
  turns_running_ += job.purpose == Assignment::kTurn;
  jobs.push_back(std::move(job));
}

bool Scheduler::MustStop(const Assignment& job, const Now& now) const {
  const Workload* workload = plan_.config.Find(job.site.workload);
  const bool holds_up_probes = follow_ups_.isolating() && job.purpose == Assignment::kTurn &&
                               job.order.seconds > kTurnWhileIsolating;
  return state_.overview.paused || holds_up_probes || workload == nullptr ||
         revisions_.at(workload->name) != job.revision || !IsOpen(*workload, now);
}

void Scheduler::Ended(const Assignment& job, const JobEnd& end, const Now& now) {
  SiteRecord& record = Touch(state_.sites, job.site);
  record.running = false;
  state_.stuck.insert(job.site.parts.begin(), job.site.parts.end());
  follow_ups_.Expect();
  if (job.purpose != Assignment::kTurn) return follow_ups_.Ended(job, end, now.steady);

  --turns_running_;
  last_stress_ = now.steady;
  if (end.incident) record.cursor = record.current;  // The next job starts past it.
  const auto found = agenda_.slots().find(job.site);
  if (found == agenda_.slots().end()) return;
  Slot& slot = found->second;
  slot.served |= !end.stopped;
  const double load = slot.workload->load;
  const double stressed = std::min(now.steady - job.began, job.order.seconds);
  if (end.stopped || end.incident) record.turn_left += (job.order.seconds - stressed) / load;
  for (const std::string& part : end.stopped ? Strings() : job.site.parts) {
    resting_until_[part] = now.steady + stressed * (1 - load) / load;
  }
  if (end.totals.rounds > 0) slot.failures = 0;
  if (!end.incident) return;
  const double back_off = std::min(std::ldexp(kFirstBackOff, slot.failures), kLongestBackOff);
  slot.retry_at = now.steady + back_off;
  record.turn_left -= back_off;
  slot.failures = std::min(slot.failures + 1, 30);
}

void Scheduler::Release(const Assignment& job) {
  for (const std::string& part : job.site.parts) {
    held_.erase(part);
    state_.stuck.erase(part);
  }
}

bool Scheduler::Finished(const Now& now) const {
  if (state_.overview.paused) return false;
  const auto goes_on = [&](const Entry& entry) {
    return agenda_.Wants(entry, now) ||
           (SecondsLeft(now) > 0 && entry.second.record->AnyCase(&CaseRecord::Supported));
  };
  if (std::ranges::any_of(agenda_.slots(), goes_on) || HasStagesLeft(state_, plan_, agenda_, now))
    return false;
  const double follow_ups_end = std::max(last_stress_, agenda_.ends()) + kFollowUpSeconds;
  return turns_running_ == 0 && (!follow_ups_.pending() || now.steady > follow_ups_end);
}

}  // namespace atomburn
