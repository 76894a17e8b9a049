// Which stores a host rank writes its messages with.
#ifndef PLUGINS_SHMEM_STORE_CHOICE_H_
#define PLUGINS_SHMEM_STORE_CHOICE_H_

#include <algorithm>
#include <limits>

#include "plugins/shmem/host_team.h"

namespace atomburn::shmem {

// Which are faster depends on the size and on whether the cores share a cache, by a factor of three
// either way. Both need testing, so the slower ones still get two brief rounds now and then.
class StoreChoice {
 public:
  // May shorten the round. All ranks do so in the same ones.
  Stores Next(U64& nanoseconds) {
    const U64 phase = rounds_++ % kRoundsBetweenTrials;
    trial_ = phase == 1 || phase == 2;
    const bool streamed = (rates_[1] > rates_[0]) != trial_;
    if (trial_ || rates_[streamed] == kUntried) nanoseconds = std::min(nanoseconds, kBrief);
    warm_ = rounds_ > 1 && streamed == streamed_;
    streamed_ = streamed;
    return streamed ? Stores::kStreamed : Stores::kCached;
  }

  // Streaming empties the cache, so a first round after it says little about cached stores. A round
  // can also be slow by chance, so the rate of the kind in use sinks only step by step.
  void Record(double rate) {
    if (!warm_) return;
    double& known = rates_[streamed_];
    known = trial_ || known == kUntried ? rate : std::max(rate, 0.95 * known);
  }

 private:
  static constexpr U64 kRoundsBetweenTrials = 32;
  static constexpr U64 kBrief = 10'000'000;
  static constexpr double kUntried = std::numeric_limits<double>::infinity();

  double rates_[2] = {kUntried, kUntried};
  U64 rounds_ = 0;
  bool streamed_ = false, trial_ = false, warm_ = false;
};

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_STORE_CHOICE_H_
