#include "plugins/shmem/store_choice.h"

#include <gtest/gtest.h>

namespace atomburn::shmem {
namespace {

constexpr U64 kRound = 100'000'000;

// Rates are in messages a round.
struct Processor {
  double streamed, cached_cold, cached_warm;
  U64 passes_to_warm = 1;
  U64 passes = 0;

  StoreChoice::Lap Play(Stores stores, U64 nanoseconds) {
    StoreChoice::Lap lap{};
    for (; lap.nanoseconds < nanoseconds; ++lap.messages) {
      passes = stores == Stores::kStreamed ? 0 : passes + 1;
      const double cached = passes > passes_to_warm ? cached_warm : cached_cold;
      lap.nanoseconds += static_cast<U64>(kRound / (passes == 0 ? streamed : cached));
    }
    return lap;
  }
};

struct Outcome {
  double rate, streamed_share;
};

Outcome Play(StoreChoice& choice, Processor processor, int rounds) {
  double messages = 0, streamed = 0, all = 0;
  for (int round = 0; round < rounds; ++round) {
    const StoreChoice::Lap lap = processor.Play(choice.stores(), choice.Shorten(kRound));
    messages += lap.messages;
    all += lap.nanoseconds;
    if (choice.stores() == Stores::kStreamed) streamed += lap.nanoseconds;
    choice.Record(lap);
  }
  return {messages / all * kRound, streamed / all};
}

TEST(StoreChoice, WaitsForACacheThatFillsSlowly) {
  StoreChoice choice(/*messages_fit_in_cache=*/true);
  const Processor xeon{.streamed = 16, .cached_cold = 13, .cached_warm = 25, .passes_to_warm = 25};
  EXPECT_GT(Play(choice, xeon, 16).rate, 0.9 * xeon.cached_warm);
  EXPECT_GT(Play(choice, xeon, 1000).rate, 0.95 * xeon.cached_warm);
}

TEST(StoreChoice, DoesNotWaitForACacheThatIsTooSmall) {
  StoreChoice choice(/*messages_fit_in_cache=*/false);
  EXPECT_GT(Play(choice, {4, 2, 2}, 16).rate, 0.9 * 4);
}

TEST(StoreChoice, MakesLongTrialsRare) {
  StoreChoice choice(/*messages_fit_in_cache=*/true);
  EXPECT_GT(Play(choice, {6, 4, 4}, 2000).rate, 0.95 * 6);
}

TEST(StoreChoice, KeepsTestingTheSlowerStores) {
  StoreChoice cached(/*messages_fit_in_cache=*/true), streamed(/*messages_fit_in_cache=*/true);
  Play(cached, {140, 240, 240}, 10);
  EXPECT_GT(Play(cached, {140, 240, 240}, 320).streamed_share, 0.005);
  Play(streamed, {240, 140, 140}, 10);
  EXPECT_LT(Play(streamed, {240, 140, 140}, 320).streamed_share, 0.995);
}

TEST(StoreChoice, FollowsAChangeInWhichAreFaster) {
  StoreChoice choice(/*messages_fit_in_cache=*/true);
  EXPECT_GT(Play(choice, {1400, 800, 800}, 320).streamed_share, 0.97);
  EXPECT_LT(Play(choice, {1400, 800, 2400}, 320).streamed_share, 0.15);
}

TEST(StoreChoice, OutlastsASlowRoundInATrialOrAfterIt) {
  for (const int slow : {0, 1, 10}) {
    StoreChoice choice(/*messages_fit_in_cache=*/false);
    for (int round = 0; round < 30; ++round) {
      const bool streams = choice.stores() == Stores::kStreamed;
      EXPECT_TRUE(streams || round < 4) << "round " << round << " after " << slow;
      choice.Record({round == slow ? 10U : streams ? 36U : 30U, kRound});
    }
  }
}

}  // namespace
}  // namespace atomburn::shmem
