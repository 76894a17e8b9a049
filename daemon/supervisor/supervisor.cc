#include "daemon/supervisor/supervisor.h"

#include <spdlog/spdlog.h>

#include "daemon/store/history.h"
#include "daemon/verdict/requests.h"

namespace atomburn {
namespace {

constexpr double kScheduleEvery = 0.5;
constexpr double kCommitEvery = 1;

}  // namespace

Supervisor::Supervisor(Pool& pool, Store& store, bool finite, uint64_t seed,
                       std::function<void(const State&)> publish)
    : pool_(pool),
      store_(store),
      state_(store.state()),
      scheduler_(state_, finite, seed),
      publish_(std::move(publish)) {
  if (state_.overview.first_time == 0) state_.overview.first_time = Now::Read().wall;
}

Supervisor::~Supervisor() {
  for (const Job& job : jobs_) job.child->Abandon();
}

void Supervisor::Adopt(Plan plan) {
  for (const std::string& gap : plan.gaps) {
    if (!std::ranges::contains(state_.overview.gaps, gap)) spdlog::warn("{}", Printable(gap));
  }
  scheduler_.Adopt(std::move(plan), Now::Read());
  next_schedule_ = 0;
  Commit();
}

void Supervisor::Tick(double seconds) {
  pool_.Poll(std::min(seconds, std::min(next_schedule_, next_commit_) - SteadySeconds()));
  const Now now = Now::Read();
  if (now.steady >= next_schedule_ && !pool_.stop_requested()) Schedule(now);
  if (now.steady >= next_commit_) Commit();
}

void Supervisor::Schedule(const Now& now) {
  next_schedule_ = now.steady + kScheduleEvery;
  for (const Job& job : jobs_) {
    // A silent one is left to speak or time out, lest stopping it hide a hang.
    if (scheduler_.MustStop(job.assignment, now) && !job.child->IsSilent()) job.child->Stop(1);
  }
  std::vector<Assignment> assignments = scheduler_.Next(now);
  // First, since the start of a load is just when a weak machine goes down.
  if (!assignments.empty()) Commit();
  for (Assignment& assignment : assignments) Launch(std::move(assignment));
}

void Supervisor::Commit() {
  const Now now = Now::Read();
  store_.TakeRequests([&](const Request& request) {
    spdlog::info("{} {}", Printable(request.action), Printable(request.part));
    CarryOut(request, state_, now.wall);
  });
  state_.overview.last_time = now.wall;
  store_.Commit();
  publish_(state_);
  next_commit_ = now.steady + kCommitEvery;
}

void Supervisor::Stop(double seconds) {
  const double deadline = SteadySeconds() + seconds;
  for (const Job& job : jobs_) job.child->Stop(std::min(1.0, seconds / 2));
  while (!std::ranges::all_of(jobs_, &Job::over) && SteadySeconds() < deadline) pool_.Poll(0.02);
  for (const Job& job : jobs_) job.child->GiveUp();
  Commit();
}

void Supervisor::Launch(Assignment assignment) {
  const auto job = jobs_.insert(jobs_.end(), {std::move(assignment)});
  job->child = pool_.Start(job->assignment.order,
                           {[this, job](const Message& message) { OnMessage(*job, message); },
                            [this, job](const Ending& ending) { OnEnd(*job, ending); },
                            [this, job] {
                              scheduler_.Release(job->assignment);
                              jobs_.erase(job);
                              next_schedule_ = 0;
                            }});
}

void Supervisor::OnMessage(Job& job, const Message& message) {
  const Site& site = job.assignment.site;
  const std::string& matrix = job.assignment.order.cases[message.index].matrix;
  job.current = message.index;
  job.end.totals += message.totals;
  if (message.type == Message::kBegin) {
    SiteRecord& record = Touch(state_.sites, site);
    record.current = Symbol(matrix);
    if (job.assignment.purpose == Assignment::kTurn) record.cursor = record.current;
  } else if (message.type == Message::kRounds) {
    RecordRounds(state_, site, matrix, message.totals, Cause::kReal, Now::Read().wall);
  } else if (message.type == Message::kViolation) {
    OnViolation(job, message);
  } else if (message.type == Message::kCanary) {
    OnCanary(job, message);
  } else if (message.type == Message::kUnsupported) {
    job.end.incident |= RecordUnsupported(state_, site, matrix, message.text, Now::Read().wall);
  }
}

void Supervisor::OnViolation(Job& job, const Message& message) {
  const Site& site = job.assignment.site;
  const std::string& matrix = job.assignment.order.cases[job.current].matrix;
  const bool forced = job.assignment.order.cases[job.current].forced;
  const Cause cause = forced                                 ? Cause::kForced
                      : message.fault != ATOMBURN_FAULT_NONE ? Cause::kDrill
                                                             : Cause::kReal;
  RecordRounds(state_, site, matrix, message.totals, cause, Now::Read().wall);
  Record(job, {.cause = cause,
               .culprits = forced ? Strings() : site.parts,
               .seed = message.seed,
               .message = message.text});
  job.end.violation = message.text;
}

void Supervisor::OnCanary(const Job& job, const Message& message) {
  WorkloadRecord& workload = Touch(state_.workloads, job.assignment.site.workload);
  ++(message.caught ? workload.canaries_caught : workload.canaries_missed);
  if (message.caught) return;
  Record(job, {.trouble = Trouble::kMissedCanary,
               .seed = message.seed,
               .message = "a canary was missed, so this check may not be working"});
}

void Supervisor::OnEnd(Job& job, const Ending& ending) {
  const Assignment& assignment = job.assignment;
  if (ending.trouble) {
    job.current = ending.index;
    Strings culprits;
    for (const uint32_t rank : ending.ranks) {
      if (!assignment.site.hosts.empty()) culprits.push_back(assignment.site.parts[rank]);
    }
    const bool blameless = ending.blameless || assignment.order.cases[job.current].forced;
    if (culprits.empty() && !blameless) culprits = assignment.site.parts;
    const AtomburnFault planted = assignment.order.inject.fault;
    const bool drill = (planted == ATOMBURN_FAULT_HANG && ending.trouble == Trouble::kHang) ||
                       (planted == ATOMBURN_FAULT_CRASH && ending.trouble == Trouble::kCrash);
    Record(job, {.trouble = *ending.trouble,
                 .cause = drill ? Cause::kDrill : Cause::kReal,
                 .culprits = culprits,
                 .seed = assignment.order.seed,
                 .message = ending.message,
                 .log = ending.log});
    job.end.incident = true;
  }
  job.end.stopped = ending.stopped;
  job.over = true;
  scheduler_.Ended(assignment, job.end, Now::Read());
}

void Supervisor::Record(const Job& job, Finding finding) {
  finding.site = job.assignment.site;
  finding.matrix = job.assignment.order.cases[job.current].matrix;
  const size_t index = RecordFinding(state_, std::move(finding), Now::Read().wall);
  // Repeats can wait for the next commit: they are not shown before it.
  if (state_.findings[index].count == 1) next_commit_ = 0;
}

}  // namespace atomburn
