#include "plugins/topology/crew.h"

#include <utility>

#include "plugins/topology/topology.h"

namespace atomburn {

Crew::Crew(size_t members, const std::vector<int>& cpus) : first_cpu_(cpus.at(0)) {
  for (size_t member = 0; member < members; ++member) {
    threads_.emplace_back([this, member](const std::stop_token& stop) { Serve(stop, member); });
  }
  Start([&](size_t member) { PinThisThread(cpus[member % cpus.size()]); });
  Wait();
}

void Crew::Run(Task task) {
  if (size() == 1) {
    const Pinned pinned(first_cpu_);
    return task(0);
  }
  Start(std::move(task));
  Wait();
}

void Crew::Start(Task task) {
  const std::scoped_lock lock(mutex_);
  task_ = std::move(task);
  ++tasks_;
  asleep_ = working_ = size();
  started_.notify_all();
}

void Crew::Wait() {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return working_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Crew::Serve(const std::stop_token& stop, size_t member) {
  std::unique_lock lock(mutex_);
  for (size_t done = 0; started_.wait(lock, stop, [&] { return tasks_ > done; }); ++done) {
    lock.unlock();
    --asleep_;
    while (asleep_ > 0) std::this_thread::yield();
    std::exception_ptr failure;
    try {
      task_(member);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure) failure_ = std::exchange(failure, nullptr);
    if (--working_ == 0) finished_.notify_one();
  }
}

}  // namespace atomburn
