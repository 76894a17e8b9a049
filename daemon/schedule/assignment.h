// A job, as the scheduler hands it out and gets it back.
#ifndef DAEMON_SCHEDULE_ASSIGNMENT_H_
#define DAEMON_SCHEDULE_ASSIGNMENT_H_

#include <string>

#include "daemon/store/state.h"

namespace atomburn {

struct Assignment {
  enum Purpose { kTurn, kWitness, kProbe };

  Purpose purpose = kTurn;
  Site site;
  Order order;
  size_t finding = 0;  // What a witness or a probe follows up.
  double began = 0;
  uint64_t revision = 0;  // Of its workload.

  // With no cases yet.
  static Assignment For(const Workload& workload, const Site& site);
  void AddCase(const Symbol& matrix, const CaseRecord& record);
};

struct JobEnd {
  Totals totals;
  bool incident = false;
  bool stopped = false;   // By us.
  std::string violation;  // The message of its last one.
};

}  // namespace atomburn

#endif  // DAEMON_SCHEDULE_ASSIGNMENT_H_
