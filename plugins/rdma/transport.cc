#include "plugins/rdma/transport.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <system_error>
#include <thread>

namespace atomburn::rdma {

void FailToPin(const std::string& failure) {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  if (limit.rlim_cur == RLIM_INFINITY) throw std::runtime_error(failure);
  throw OverLimit(
      fmt::format("{}; locked memory is limited to {} KiB: raise that with `ulimit -l unlimited`, "
                  "or LimitMEMLOCK=infinity in a service",
                  failure, limit.rlim_cur / 1024));
}

size_t Channel::Await(size_t unanswered, Clock::duration patience) {
  // Yielding beside a busy thread costs a whole time slice, and an adapter answers well before.
  constexpr std::chrono::microseconds kSpin{200};
  if (const size_t left = Poll(); left <= unanswered) return left;
  const Clock::time_point start = Clock::now();
  while (true) {
    // Read before the poll, so that time spent off the processor is not held against the peer.
    const Clock::duration waited = Clock::now() - start;
    if (const size_t left = Poll(); left <= unanswered) return left;
    if (waited > patience) {
      throw Unreachable(
          fmt::format("no reply in {} s", std::chrono::duration<double>(patience).count()));
    }
    if (waited > kSpin) std::this_thread::yield();
  }
}

void Channel::Flush(Clock::duration patience) {
  PostRead();
  Await(0, patience);
}

Pages::Pages(size_t bytes) {
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  bytes_ = {static_cast<U8*>(start), bytes};
}

Pages::~Pages() { munmap(data(), size()); }

}  // namespace atomburn::rdma
