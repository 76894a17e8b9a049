#include "daemon/schedule/scheduler.h"

#include <cmath>
#include <limits>

#include "daemon/schedule/adopt.h"

namespace atomburn {
namespace {

constexpr double kForever = std::numeric_limits<double>::infinity();
constexpr double kFirstBackOff = 0.25;
constexpr double kLongestBackOff = 30;
// After this many incidents in a row, a finite run no longer waits for a site's other cases.
constexpr int kFailuresToGiveUp = 3;
// A finite run waits this long for follow-ups, and starts no turn in its last moment.
constexpr double kFollowUpSeconds = 120;
constexpr double kLastMoment = 0.1;
// While a finding is being isolated, turns are short so that probes get their parts.
constexpr double kTurnWhileIsolating = 3;
// With `every`, what is left of a turn that was cut short is taken up again, if it is this long.
constexpr double kShortestRemainder = 1;
// Keeps a job within the kernel's limit on arguments.
constexpr size_t kMaxCasesInAJob = 4096;

bool IsOpen(const Workload& workload, const Now& now) {
  return !workload.window || workload.window->SecondsLeft(now.second_of_day) > 0;
}

bool Touches(const std::set<std::string>& set, const Strings& parts) {
  return std::ranges::any_of(parts, [&](const std::string& part) { return set.contains(part); });
}

// Gives the job the site's cases, from the one after the cursor. With `cover` it must get through
// all that are unreached.
void AddCases(Assignment& job, const SiteRecord& record, bool cover) {
  size_t supported = 0;
  auto next = record.cases.upper_bound(record.cursor);
  for (size_t i = 0; i < record.cases.size(); ++i, ++next) {
    if (next == record.cases.end()) next = record.cases.begin();
    const auto& [matrix, each] = *next;
    // With no time to spend, there is no point in cases that have had their round.
    if (!each.Supported() || (job.order.seconds == 0 && cover && !each.Unreached())) continue;
    if (++supported > kMaxCasesInAJob) continue;
    job.AddCase(matrix, each);
    if (cover && each.Unreached()) job.order.cover = job.order.cases.size();
  }
  job.order.seconds *= static_cast<double>(job.order.cases.size()) / supported;
  if (std::ranges::all_of(job.order.cases, &OrderedCase::once)) {
    job.order.seconds = 0;
    job.order.cover = job.order.cases.size();
  }
}

}  // namespace

Scheduler::Scheduler(State& state, bool finite, uint64_t seed)
    : state_(state), finite_(finite), seed_(seed), follow_ups_(state, plan_) {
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
  const std::map<Site, Slot> earlier = std::exchange(slots_, {});
  Activate(sites, now);
  for (auto& [site, slot] : slots_) {
    const auto found = earlier.find(site);
    if (found == earlier.end()) continue;
    const Workload* workload = slot.workload;
    slot = found->second;
    slot.workload = workload;
  }
  ends_ = now.steady + plan_.config.duration;
  last_stress_ = last_next_ = now.steady;
}

void Scheduler::Activate(const std::vector<Site>& sites, const Now& now) {
  for (const Site& site : sites) {
    SiteRecord& record = state_.sites.at(site);
    if (!record.AnyCase(&CaseRecord::Supported)) continue;
    Slot& slot = slots_[site] = {plan_.config.Find(site.workload), &record};
    // From here on only the steady clock counts. A turn in the future means that time stepped back.
    if (record.last_turn > 0)
      slot.turn_began = now.steady - std::max(0.0, now.wall - record.last_turn);
  }
}

bool Scheduler::StageIsOver(const std::string& workload, const Now& now) const {
  bool any_served = false;
  for (auto at = slots_.lower_bound({workload});
       at != slots_.end() && at->first.workload == workload; ++at) {
    const Slot& slot = at->second;
    if (slot.record->running || (finite_ && MustCover(slot) && Wants(*at, now))) return false;
    if (!slot.served && Wants(*at, now)) return false;
    any_served |= slot.served;
  }
  const WorkloadRecord& record = state_.workloads.at(workload);
  if (any_served || record.stages_played < record.stages) return true;
  // This stage has nothing left to do, but another may.
  return !finite_ && std::ranges::any_of(state_.sites, [&](const auto& entry) {
    return entry.first.workload == workload && !entry.first.hosts.empty() &&
           entry.second.AnyCase(&CaseRecord::Supported) &&
           (entry.second.AnyCase(&CaseRecord::Unreached) || StressLeft(entry.first, now) > 0);
  });
}

void Scheduler::AdvanceTournaments(const Now& now) {
  for (const auto& [name, rack] : plan_.racks) {
    if (!StageIsOver(name, now)) continue;
    WorkloadRecord& record = Touch(state_.workloads, name);
    ++record.stages_played;
    record.stage = (record.stage + 1) % rack.stages();
    if (rack.stages() == 1) {  // Its sites stay, and keep their back-off.
      for (auto& [site, slot] : slots_) slot.served &= site.workload != name;
      continue;
    }
    std::erase_if(slots_, [&](const Entry& entry) { return entry.first.workload == name; });
    Activate(AdoptSites(state_, rack.Stage(record.stage)), now);
  }
}

bool Scheduler::MustCover(const Slot& slot) const {
  return (!finite_ || slot.failures < kFailuresToGiveUp) &&
         slot.record->AnyCase(&CaseRecord::Unreached);
}

double Scheduler::SecondsLeft(const Now& now) const { return std::max(0.0, ends_ - now.steady); }

double Scheduler::StressLeft(const Site& site, const Now& now) const {
  if (finite_) return SecondsLeft(now) > kLastMoment ? SecondsLeft(now) : 0;
  if (plan_.config.duration == 0) return kForever;
  double most = 0;
  for (const std::string& part : site.parts) {
    most = std::max(most, plan_.config.duration - state_.parts.at(part).stress_seconds);
  }
  return most;
}

bool Scheduler::Wants(const Entry& entry, const Now& now) const {
  const auto& [site, slot] = entry;
  return !Touches(stuck_, site.parts) && slot.record->AnyCase(&CaseRecord::Supported) &&
         (StressLeft(site, now) > 0 || MustCover(slot));
}

bool Scheduler::IsDue(const Entry& entry, const Now& now) const {
  const auto& [site, slot] = entry;
  const Workload& workload = *slot.workload;
  if (slot.record->running || now.steady < slot.retry_at || !IsOpen(workload, now) ||
      !Wants(entry, now))
    return false;
  if (finite_ && MustCover(slot)) return true;
  if (slot.served && !site.hosts.empty()) return false;  // It waits for the rest of its stage.
  return PeriodIsOver(slot, now) || slot.record->turn_left > kShortestRemainder;
}

bool Scheduler::PeriodIsOver(const Slot& slot, const Now& now) {
  return !slot.turn_began || now.steady - *slot.turn_began >= slot.workload->every;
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
  if (state_.overview.paused) {
    ends_ += since;
    return jobs;
  }
  AdvanceTournaments(now);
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
  for (Assignment& job : follow_ups_.Wanted()) {
    const Strings& parts = job.site.parts;
    const bool is_probe = job.purpose == Assignment::kProbe;
    if (!IsOpen(*plan_.config.Find(job.site.workload), now) || Touches(stuck_, parts) ||
        (is_probe && probing))
      continue;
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
  for (Entry& entry : slots_) {
    const uint64_t stamp = entry.second.record->stamp;
    for (const std::string& part : entry.first.parts)
      latest_stamp[part] = std::max(latest_stamp[part], stamp);
    if (IsDue(entry, now)) due[stamp].push_back(&entry);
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
        waiting.insert(waiting.end(), parts.begin(), parts.end());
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
  if (PeriodIsOver(slot, now) || turn_left <= kShortestRemainder) {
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
  const double left = StressLeft(site, now);
  double share = left / static_cast<double>(sharers * std::max<uint64_t>(stages_left, 1));
  // Rounds do not fill all of a job's time, and stress time must not creep up on its target.
  if (!finite_ && left > 0) share = (1.02 * share + kLastMoment) / workload.load;
  const bool is_last = finite_ || share < turn;
  turn = std::min(turn, share);

  Assignment job = Assignment::For(workload, site);
  job.order.seconds = turn * workload.load;
  job.order.canaries = !finite_;
  AddCases(job, *slot.record, is_last && MustCover(slot));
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
  stuck_.insert(job.site.parts.begin(), job.site.parts.end());
  follow_ups_.Expect();
  if (job.purpose != Assignment::kTurn) return follow_ups_.Ended(job, end, now.steady);

  --turns_running_;
  last_stress_ = now.steady;
  if (end.incident) record.cursor = record.current;  // The next job starts past it.
  const auto found = slots_.find(job.site);
  if (found == slots_.end()) return;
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
    stuck_.erase(part);
  }
}

bool Scheduler::Finished(const Now& now) const {
  if (state_.overview.paused) return false;
  const auto unplayed = [&](const auto& rack) {
    const WorkloadRecord& record = state_.workloads.at(rack.first);
    return record.stages_played < record.stages;
  };
  const auto wants = [&](const Entry& entry) { return Wants(entry, now); };
  const auto could_run = [](const Entry& entry) {
    return entry.second.record->AnyCase(&CaseRecord::Supported);
  };
  if (std::ranges::any_of(slots_, wants) || std::ranges::any_of(plan_.racks, unplayed))
    return false;
  if (SecondsLeft(now) > 0 && std::ranges::any_of(slots_, could_run)) return false;
  return turns_running_ == 0 &&
         (!follow_ups_.pending() || now.steady > std::max(last_stress_, ends_) + kFollowUpSeconds);
}

}  // namespace atomburn
