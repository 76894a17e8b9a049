#include "plugins/rdma/transport.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <fstream>
#include <system_error>
#include <thread>

namespace atomburn::rdma {
namespace {

size_t PinnedBytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmPin:";) continue;
  size_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

// The kernel holds locked and pinned memory to one limit, and exempts the same processes from it.
bool MayPinMore() {
  constexpr size_t kMoreThanAnyCallPins = 16 << 20;
  const size_t bytes = PinnedBytes() + kMoreThanAnyCallPins;
  void* trial = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

}  // namespace

void FailToPin(const std::string& failure) {
  if (MayPinMore()) throw std::runtime_error(failure);
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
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
