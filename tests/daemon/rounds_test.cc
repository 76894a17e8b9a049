#include "daemon/worker/rounds.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <barrier>
#include <chrono>
#include <cstring>
#include <thread>
#include <tuple>

namespace atomburn {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t kRanks = 2;

// The plugin's interface has no room for a context.
thread_local uint32_t my_rank = 0;
thread_local std::barrier<>* meeting = nullptr;
std::array<std::string, kRanks> brought;
std::array<std::vector<std::tuple<size_t, uint64_t, double, AtomburnMode>>, kRanks> played;

void AllGather(const void* mine, size_t bytes, void* all) {
  brought.at(my_rank).assign(static_cast<const char*>(mine), bytes);
  meeting->arrive_and_wait();
  for (uint32_t rank = 0; rank < kRanks; ++rank) {
    std::memcpy(static_cast<char*>(all) + rank * bytes, brought.at(rank).data(), bytes);
  }
  meeting->arrive_and_wait();
}

// Rank 1 takes long over a canary, and has an opinion of its own on every round.
void RunRound(const AtomburnRound* round, AtomburnResult* result) {
  played.at(my_rank).emplace_back(round->case_index, round->seed, round->seconds, round->mode);
  const bool canary = round->mode == ATOMBURN_CANARY;
  if (!canary || my_rank == 1) std::this_thread::sleep_for(100ms);
  const AtomburnStatus status = canary ? ATOMBURN_VIOLATION : ATOMBURN_PASSED;
  *result = {.status = my_rank == 0 ? status : ATOMBURN_INCONCLUSIVE, .operations = 1};
}

TEST(Rounds, RanksPlayTheSameRoundsWhateverEachOneSees) {
  const AtomburnPlugin plugin{.start = [](const AtomburnJob*) -> const char* { return nullptr; },
                              .run_round = RunRound,
                              .finish = [] {}};
  // Long enough for a second canary.
  const Order order{.cases = {{"op=add"}, {"op=xor"}}, .canaries = true, .seconds = 12};
  {
    std::barrier<> barrier(kRanks);
    std::vector<std::jthread> ranks;
    ranks.reserve(kRanks);
    for (uint32_t rank = 0; rank < kRanks; ++rank) {
      ranks.emplace_back([&, rank] {
        my_rank = rank;
        meeting = &barrier;
        RunRounds(plugin, order, {.rank = rank, .size = kRanks, .all_gather = AllGather},
                  [](const Message&) {});
        meeting->arrive_and_drop();
      });
    }
  }
  EXPECT_EQ(played[0], played[1]);
  using testing::_;
  EXPECT_THAT(played[0], testing::Contains(testing::FieldsAre(_, _, _, ATOMBURN_CANARY)).Times(2));
}

}  // namespace
}  // namespace atomburn
