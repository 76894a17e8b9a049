// The one loop: schedule, start workers, record what they report, commit, publish.
#ifndef DAEMON_SUPERVISOR_SUPERVISOR_H_
#define DAEMON_SUPERVISOR_SUPERVISOR_H_

#include <functional>
#include <list>
#include <memory>

#include "daemon/schedule/scheduler.h"
#include "daemon/store/store.h"
#include "daemon/supervisor/pool.h"

namespace atomburn {

class Supervisor {
 public:
  // `publish` gets the state after each commit, so nothing is shown that a crash could take back.
  Supervisor(Pool& pool, Store& store, bool finite, uint64_t seed,
             std::function<void(const State&)> publish);
  ~Supervisor();

  void Adopt(Plan plan);

  // One pass of the loop. It waits for at most `seconds`.
  void Tick(double seconds = 1);

  // Stops all workers, waiting for at most `seconds`, and commits.
  void Stop(double seconds);

  void Commit();

  const Scheduler& scheduler() const { return scheduler_; }

 private:
  struct Job {
    Assignment assignment;
    std::shared_ptr<Child> child;
    JobEnd end;
    size_t current = 0;  // Its case.
    bool over = false;
  };

  void Schedule(const Now& now);
  void Launch(Assignment assignment);
  void OnMessage(Job& job, const Message& message);
  void OnViolation(Job& job, const Message& message);
  void OnCanary(const Job& job, const Message& message);
  void OnEnd(Job& job, const Ending& ending);
  void Record(const Job& job, Finding finding);

  Pool& pool_;
  Store& store_;
  State& state_;
  Scheduler scheduler_;
  std::function<void(const State&)> publish_;
  std::list<Job> jobs_;
  double next_schedule_ = 0, next_commit_ = 0;
};

}  // namespace atomburn

#endif  // DAEMON_SUPERVISOR_SUPERVISOR_H_
