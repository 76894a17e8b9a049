// The sites of the current plan and stages, and which of them still want a turn.
#ifndef DAEMON_SCHEDULE_AGENDA_H_
#define DAEMON_SCHEDULE_AGENDA_H_

#include <map>
#include <optional>
#include <vector>

#include "daemon/base/system.h"
#include "daemon/schedule/plan.h"

namespace atomburn {

// A finite run starts no turn in its last moment.
inline constexpr double kLastMoment = 0.1;
// With `every`, what is left of a turn that was cut short is taken up again, if it is this long.
inline constexpr double kShortestRemainder = 1;

// A site with runnable cases. Times are steady.
struct Slot {
  const Workload* workload;
  SiteRecord* record;
  std::optional<double> turn_began;
  double retry_at = 0;
  int failures = 0;     // Incidents in a row, with no round between.
  bool served = false;  // It has had its turn in this stage.

  bool PeriodIsOver(const Now& now) const {
    return !turn_began || now.steady - *turn_began >= workload->every;
  }
};

class Agenda {
 public:
  using Entry = std::pair<const Site, Slot>;

  Agenda(State& state, const Plan& plan, bool finite)
      : state_(state), plan_(plan), finite_(finite) {}

  // For a new plan. Sites that stay keep their slots.
  void Replace(const std::vector<Site>& sites, const Now& now);
  void Add(const std::vector<Site>& sites, const Now& now);
  void Postpone(double seconds) { ends_ += seconds; }

  std::map<Site, Slot>& slots() { return slots_; }
  const std::map<Site, Slot>& slots() const { return slots_; }
  bool finite() const { return finite_; }
  // When a finite run's duration is over.
  double ends() const { return ends_; }
  double SecondsLeft(const Now& now) const { return std::max(0.0, ends_ - now.steady); }
  bool TimeIsUp(const Now& now) const { return finite_ && SecondsLeft(now) <= kLastMoment; }

  double StressLeft(const Site& site, const Now& now) const;
  bool MustCover(const Slot& slot) const;
  // Whether the site needs more turns, and whether one may begin now.
  bool Wants(const Entry& entry, const Now& now) const;
  bool IsDue(const Entry& entry, const Now& now) const;
  // Whether its window is open, and none of its parts is stuck.
  bool CanRun(const Site& site, const Now& now) const;

 private:
  bool IsStuck(const Site& site) const;

  State& state_;
  const Plan& plan_;
  bool finite_;
  std::map<Site, Slot> slots_;
  double ends_ = 0;
};

bool IsOpen(const Workload& workload, const Now& now);

}  // namespace atomburn

#endif  // DAEMON_SCHEDULE_AGENDA_H_
