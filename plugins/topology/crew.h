// Pinned threads that start each task together.
#ifndef PLUGINS_TOPOLOGY_CREW_H_
#define PLUGINS_TOPOLOGY_CREW_H_

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace atomburn {

class Crew {
 public:
  using Task = std::function<void(size_t member)>;

  // Members take `cpus` in order, and start over if there are more members than CPUs.
  Crew(size_t members, const std::vector<int>& cpus);

  size_t size() const { return threads_.size(); }

  // Every member runs `task`, none before all are awake. Each Start needs a Wait.
  void Start(Task task);
  // Throws what a member threw.
  void Wait();

  // Starts and waits. The caller stands in for a lone member, which saves waking it.
  void Run(Task task);

 private:
  void Serve(const std::stop_token& stop, size_t member);

  int first_cpu_;
  std::mutex mutex_;
  std::condition_variable_any started_;
  std::condition_variable finished_;
  Task task_;
  size_t tasks_ = 0;
  size_t working_ = 0;
  std::atomic<size_t> asleep_ = 0;
  std::exception_ptr failure_;
  std::vector<std::jthread> threads_;  // Last, so that they end before the rest goes.
};

}  // namespace atomburn

#endif  // PLUGINS_TOPOLOGY_CREW_H_
