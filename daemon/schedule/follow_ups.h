// The reruns that follow a finding: one with every reply recorded, and those that isolate it.
#ifndef DAEMON_SCHEDULE_FOLLOW_UPS_H_
#define DAEMON_SCHEDULE_FOLLOW_UPS_H_

#include <optional>
#include <vector>

#include "daemon/schedule/assignment.h"
#include "daemon/schedule/isolation.h"
#include "daemon/schedule/plan.h"

namespace atomburn {

class FollowUps {
 public:
  FollowUps(State& state, const Plan& plan) : state_(state), plan_(plan) {}

  // Jobs that are wanted on sites that can run, most urgent first. Probes are offered only while
  // none is running.
  std::vector<Assignment> Wanted(const SiteTest& can_run);
  void Started(const Assignment& job) { probing_ |= job.purpose == Assignment::kProbe; }
  void Ended(const Assignment& job, const JobEnd& end, double now);

  // As of the last call of Wanted.
  bool pending() const { return pending_; }
  bool isolating() const { return isolating_; }
  // A finding may have come up.
  void Expect() { pending_ = true; }

 private:
  std::optional<Assignment> Rerun(size_t finding, const Site& site,
                                  Assignment::Purpose purpose) const;
  std::vector<Site> Neighbours(const Finding& finding, const SiteTest& can_run);
  void AddProbes(const SiteTest& can_run, std::vector<Assignment>& jobs);

  State& state_;
  const Plan& plan_;
  bool probing_ = false, isolating_ = false, pending_ = false;
};

}  // namespace atomburn

#endif  // DAEMON_SCHEDULE_FOLLOW_UPS_H_
