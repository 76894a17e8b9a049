// Whether hosts sent at the same time, told without a common clock.
#ifndef PLUGINS_RDMA_OVERLAP_H_
#define PLUGINS_RDMA_OVERLAP_H_

#include <algorithm>
#include <chrono>
#include <vector>

namespace atomburn::rdma {

// One host's times, by its own clock.
struct Stint {
  std::chrono::nanoseconds window;  // From before any host began until after all had ended.
  std::chrono::nanoseconds sent;    // Zero for the owner.
};

// If even the two shortest stints do not fit in the window end to end, each two overlapped, and
// then there was a moment when all did. At least two hosts must have sent.
inline bool AllMet(std::vector<Stint> stints, size_t owner) {
  const auto window = std::ranges::min(stints, {}, &Stint::window).window;
  stints.erase(stints.begin() + owner);
  std::ranges::sort(stints, {}, &Stint::sent);
  return stints[0].sent + stints[1].sent > window;
}

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_OVERLAP_H_
