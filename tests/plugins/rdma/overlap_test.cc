#include "plugins/rdma/overlap.h"

#include <gtest/gtest.h>

namespace atomburn::rdma {
namespace {

using namespace std::chrono_literals;

TEST(Overlap, HostsMetIfNoTwoFitInTheTightestWindow) {
  EXPECT_TRUE(AllMet({{90ms, 10ms}, {90ms, 0ms}, {19ms, 10ms}}, /*owner=*/1));
}

TEST(Overlap, OneHostThatMayHaveComeLateIsEnoughToDoubt) {
  EXPECT_FALSE(AllMet({{25ms, 0ms}, {25ms, 20ms}, {25ms, 20ms}, {25ms, 5ms}}, /*owner=*/0));
}

}  // namespace
}  // namespace atomburn::rdma
