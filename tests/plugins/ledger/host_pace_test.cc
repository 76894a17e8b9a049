#include "plugins/ledger/host_pace.h"

#include <gtest/gtest.h>

namespace atomburn::ledger {
namespace {

// How many of `stretches` are short, where the share that is contended depends on the length.
int CountShort(Pace& pace, int stretches, double when_short, double when_long) {
  int count = 0;
  for (int i = 0; i < stretches; ++i) {
    const bool is_short = pace.wants_short();
    count += is_short;
    pace.Note(U32(Pace::kStretch * (is_short ? when_short : when_long)));
  }
  return count;
}

TEST(Pace, StaysShortWhileThatKeepsTheLineMoving) {
  Pace pace(/*agent=*/1);
  EXPECT_EQ(CountShort(pace, 1000, 0.3, 0.04), 1000);
}

TEST(Pace, IsLongForAThirdAgent) {
  Pace pace(/*agent=*/2);
  EXPECT_EQ(CountShort(pace, 1000, 0.4, 0.3), 0);
}

TEST(Pace, IsMostlyLongWhereTheLineStaysAnyway) {
  Pace pace(/*agent=*/1);
  EXPECT_LT(CountShort(pace, 10000, 0.12, 0.05), 100);
}

TEST(Pace, FindsContentionThatLongBatchesHide) {
  Pace pace(/*agent=*/1);
  CountShort(pace, 10000, 0.12, 0.05);
  EXPECT_GT(CountShort(pace, 1000, 0.6, 0.04), 850);
}

TEST(Pace, RecoversSoonWhenARivalWasInterrupted) {
  Pace pace(/*agent=*/1);
  CountShort(pace, 5, 0, 0);
  EXPECT_GT(CountShort(pace, 100, 0.6, 0.04), 94);
}

}  // namespace
}  // namespace atomburn::ledger
