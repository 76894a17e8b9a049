// Asks workers about plugins, parts and cases, since the supervisor loads no plugin itself.
#ifndef DAEMON_SUPERVISOR_SURVEYOR_H_
#define DAEMON_SUPERVISOR_SURVEYOR_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "daemon/schedule/plan.h"
#include "daemon/supervisor/pool.h"

namespace atomburn {

// We were told to stop, or ran out of time, in the middle of a wait.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A worker's order, and who listens to it.
using Errand = std::pair<Order, Listener>;

class Surveyor {
 public:
  // While it waits it calls `pump`, which must poll the pool, and may throw Interrupted.
  Surveyor(Pool& pool, std::function<void()> pump) : pool_(pool), pump_(std::move(pump)) {}
  explicit Surveyor(Pool& pool);

  // Throws a UsageError if there is no such plugin, or it is refused.
  PluginInfo Plugin(const std::string& name, const Strings& plugin_path);
  // All that can be loaded. Why the others cannot is added to `refusals`.
  std::vector<PluginInfo> AllPlugins(const Strings& plugin_path, Strings& refusals);

  Plan Survey(Config config, Filter filter);

  // Runs errands, `at_once` at a time, until all have ended.
  void Await(std::vector<Errand> errands, size_t at_once);

 private:
  void Load(const Strings& files);

  Pool& pool_;
  std::function<void()> pump_;
  std::map<std::string, PluginInfo> plugins_;  // By file, as are the refusals.
  std::map<std::string, std::string> refusals_;
};

// The message and the last thing that the worker printed.
std::string Summary(const Ending& ending);

}  // namespace atomburn

#endif  // DAEMON_SUPERVISOR_SURVEYOR_H_
