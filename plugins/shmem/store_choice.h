// Which stores a host rank writes its messages with.
#ifndef PLUGINS_SHMEM_STORE_CHOICE_H_
#define PLUGINS_SHMEM_STORE_CHOICE_H_

#include <algorithm>

#include "plugins/shmem/host_team.h"

namespace atomburn::shmem {

// Which are faster depends on the size and on whether the cores share a cache, by a factor of three
// either way. Both need testing, so the slower ones still get a trial now and then.
class StoreChoice {
 public:
  struct Lap {
    U64 messages, nanoseconds;
  };

  explicit StoreChoice(bool messages_fit_in_cache)
      : messages_to_warm_(messages_fit_in_cache ? kMessagesToWarm : 0) {}

  Stores stores() const { return streamed_ ? Stores::kStreamed : Stores::kCached; }

  // A trial takes no more of a round than it needs.
  U64 Shorten(U64 nanoseconds) const {
    if (rounds_to_trial_ > 0) return nanoseconds;
    const U64 needed = messages_owed_ > 0 ? static_cast<U64>(messages_owed_ / rates_[1]) : 0;
    return std::min(nanoseconds, std::max(needed, kBrief));
  }

  // A round can be slow by chance, so a trial counts by its best, and the rate of the kind in use
  // sinks only step by step.
  void Record(Lap lap) {
    const double rate = static_cast<double>(lap.messages) / (lap.nanoseconds + 1);
    double& known = rates_[streamed_];
    if (rounds_to_trial_ > 0) {
      known = std::max(rate, 0.95 * known);
      --rounds_to_trial_;
    } else {
      known = std::max(rate, known);
      messages_owed_ -= std::min(messages_owed_, lap.messages);
      if (++trial_rounds_ < 2 || messages_owed_ > 0) return;
      if (rates_[0] > 0) rounds_to_trial_ = kRoundsForEachOfTrial * trial_rounds_;
    }
    streamed_ = rates_[1] > rates_[0];
    if (rounds_to_trial_ == 0) TryTheOthers();
  }

 private:
  // Streaming empties the cache, and a Xeon's last level takes about 35 passes to fill again.
  static constexpr U64 kMessagesToWarm = 48;
  static constexpr U64 kRoundsForEachOfTrial = 15;
  static constexpr U64 kBrief = 10'000'000;

  void TryTheOthers() {
    streamed_ = !streamed_;
    rates_[streamed_] = 0;
    trial_rounds_ = 0;
    messages_owed_ = streamed_ ? 0 : messages_to_warm_;
  }

  U64 messages_to_warm_;
  double rates_[2] = {};  // Cached and streamed, in messages a nanosecond. 0 until tried.
  bool streamed_ = true;  // They are tried first, so that the cache has to fill only once.
  U64 rounds_to_trial_ = 0, trial_rounds_ = 0, messages_owed_ = 0;
};

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_STORE_CHOICE_H_
