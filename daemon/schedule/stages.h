// Takes each tournament from one stage to the next.
#ifndef DAEMON_SCHEDULE_STAGES_H_
#define DAEMON_SCHEDULE_STAGES_H_

#include "daemon/schedule/agenda.h"

namespace atomburn {

// Where a stage is over, the next one's sites take its place on the agenda.
void AdvanceStages(State& state, const Plan& plan, Agenda& agenda, const Now& now);

// Whether a finite run has a stage yet to play.
bool HasStagesLeft(const State& state, const Plan& plan, const Agenda& agenda, const Now& now);

}  // namespace atomburn

#endif  // DAEMON_SCHEDULE_STAGES_H_
