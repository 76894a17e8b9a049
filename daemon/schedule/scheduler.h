// Decides what runs next. It does no I/O and is told the time, so weeks can be simulated.
#ifndef DAEMON_SCHEDULE_SCHEDULER_H_
#define DAEMON_SCHEDULE_SCHEDULER_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/base/system.h"
#include "daemon/schedule/agenda.h"
#include "daemon/schedule/assignment.h"
#include "daemon/schedule/follow_ups.h"
#include "daemon/schedule/plan.h"

namespace atomburn {

class Scheduler {
 public:
  // A `finite` run lasts for the config's duration, and until every case has had a round.
  // Otherwise each part gets that much stress.
  Scheduler(State& state, bool finite, uint64_t seed);

  void Adopt(Plan plan, const Now& now);

  // Jobs to start now. Each holds its parts until Release.
  std::vector<Assignment> Next(const Now& now);
  // Whether a pause, a window, a reload or an isolation has ended the job's turn.
  bool MustStop(const Assignment& job, const Now& now) const;
  void Ended(const Assignment& job, const JobEnd& end, const Now& now);
  // The job's process is gone. With a hung driver that can be long after Ended, or never.
  void Release(const Assignment& job);

  // For a finite run.
  bool Finished(const Now& now) const;
  double SecondsLeft(const Now& now) const { return agenda_.SecondsLeft(now); }

 private:
  using Entry = Agenda::Entry;

  void NoteGaps();
  bool IsFree(const Strings& parts, const Now& now) const;
  void AssignFollowUps(const Now& now, std::set<std::string>& awaited,
                       std::vector<Assignment>& jobs);
  void AssignTurns(const Now& now, std::set<std::string>& awaited, std::vector<Assignment>& jobs);
  Assignment BeginTurn(Entry& entry, size_t sharers, const Now& now);
  void Start(Assignment job, std::vector<Assignment>& jobs);

  State& state_;
  uint64_t seed_;
  Plan plan_;
  std::map<std::string, uint64_t> revisions_;  // By workload; a reload that changes one adds 1.
  FollowUps follow_ups_;
  Agenda agenda_;
  std::set<std::string> held_;                   // Parts.
  std::map<std::string, double> resting_until_;  // By part.
  size_t turns_running_ = 0;
  double last_next_ = 0;
  double last_stress_ = 0;  // When a turn last ended.
};

}  // namespace atomburn

#endif  // DAEMON_SCHEDULE_SCHEDULER_H_
