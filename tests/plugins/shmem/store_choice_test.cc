#include "plugins/shmem/store_choice.h"

#include <gtest/gtest.h>

namespace atomburn::shmem {
namespace {

constexpr U64 kRound = 50'000'000;

struct Rates {
  double streamed, cached_cold, cached_warm;
};

// The share of the time in which stores are streamed.
double StreamedShare(StoreChoice& choice, Rates rates) {
  double streamed = 0, all = 0;
  bool warm = false;
  for (int round = 0; round < 320; ++round) {
    U64 nanoseconds = kRound;
    const bool streams = choice.Next(nanoseconds) == Stores::kStreamed;
    choice.Record(streams ? rates.streamed : warm ? rates.cached_warm : rates.cached_cold);
    warm = !streams;
    all += nanoseconds;
    if (streams) streamed += nanoseconds;
  }
  return streamed / all;
}

TEST(StoreChoice, TakesCachedStoresThatWinOnlyOnceTheCacheIsWarm) {
  StoreChoice choice;
  const double share = StreamedShare(choice, {14, 8, 24});
  EXPECT_LT(share, 0.02);
  EXPECT_GT(share, 0.01);
}

TEST(StoreChoice, FollowsAChangeInWhichAreFaster) {
  StoreChoice choice;
  EXPECT_GT(StreamedShare(choice, {14, 8, 8}), 0.97);
  EXPECT_LT(StreamedShare(choice, {14, 8, 24}), 0.15);
}

TEST(StoreChoice, OutlastsASlowRound) {
  StoreChoice choice;
  for (int round = 0; round < 30; ++round) {
    U64 nanoseconds = kRound;
    const bool streams = choice.Next(nanoseconds) == Stores::kStreamed;
    EXPECT_TRUE(streams || round < 5) << "round " << round;
    choice.Record(round == 10 ? 10 : streams ? 36 : 30);
  }
}

TEST(StoreChoice, ShortensTheSameRoundsWhateverTheRates) {
  StoreChoice one, other;
  for (int round = 0; round < 100; ++round) {
    U64 first = kRound, second = kRound;
    one.Record(one.Next(first) == Stores::kStreamed ? 2 : 1);
    other.Record(other.Next(second) == Stores::kStreamed ? 1 : 2);
    EXPECT_EQ(first, second) << "round " << round;
  }
}

}  // namespace
}  // namespace atomburn::shmem
