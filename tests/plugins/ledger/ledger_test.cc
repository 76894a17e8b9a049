#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <set>

#include "plugins/ledger/witness.h"
#include "tests/plugins/ledger/model.h"

namespace atomburn::ledger {
namespace {

using testing::HasSubstr;

Kind Named(const char* op, const char* type) {
  return KindOf({{"op", op}, {"type", type}}).value();
}

U64 LimitFor(U64 seed) { return std::array<U64, 3>{0, 17, 25}[seed % 3]; }

TEST(Catalogue, HasEveryMeaningfulPairAndNoOther) {
  EXPECT_EQ(AllKinds().size(), 6 * 6 + 3 * 4 + 2 * 2);
  EXPECT_FALSE(KindOf({{"op", "xor"}, {"type", "f32"}}));
  EXPECT_FALSE(KindOf({{"op", "inc"}, {"type", "i64"}}));
}

TEST(Ledger, CleanRoundsNeverAlarm) {
  for (const auto& [name, kind] : AllKinds()) {
    for (U32 seed = 0; seed < 60; ++seed) {
      const Played played =
          Play({kind, {.seed = seed}, 1 + seed % 5, 1 + seed % 2, LimitFor(seed)});
      ASSERT_TRUE(IsExplicable(played, kind)) << name << " seed " << seed;
      const Result result = played.Audit();
      // A lone agent's dozen mins can all miss.
      const bool idle = seed % 5 == 0 && kind.settles && result.effective == 0;
      ASSERT_EQ(result.status, idle ? ATOMBURN_INCONCLUSIVE : ATOMBURN_PASSED)
          << name << " seed " << seed << result.message;
      ASSERT_EQ(result.operations, played.entries.size());
      ASSERT_EQ(result.contended == 0, seed % 5 == 0) << name << " seed " << seed;
    }
  }
}

TEST(Ledger, FindsEveryPlantedFaultOutsideItsBlindSpotsAsTheReferenceDoes) {
  for (const auto& [name, kind] : AllKinds()) {
    for (U32 seed = 0; seed < 15; ++seed) {
      Case planned;
      SetFaults(kind, planned, LimitFor(seed));
      for (uint32_t rest = planned.faults & ~planned.blind_faults; rest != 0; rest &= rest - 1) {
        const auto fault = static_cast<AtomburnFault>(std::countr_zero(rest));
        SCOPED_TRACE(testing::Message() << name << " fault " << fault << " seed " << seed);
        const Played played =
            Play({kind, {.seed = seed, .fault = fault}, 1 + seed % 4, 2, LimitFor(seed)});
        ASSERT_FALSE(IsExplicable(played, kind));
        ASSERT_EQ(played.Audit().status, ATOMBURN_VIOLATION);
      }
    }
  }
}

TEST(Ledger, CatchesEveryCanaryWithItsSum) {
  for (const auto& [name, kind] : AllKinds()) {
    for (U32 seed = 0; seed < 15; ++seed) {
      Played played = Play({kind, {.seed = seed, .mode = ATOMBURN_CANARY}, 2, 3, LimitFor(seed)});
      played.entries.clear();
      ASSERT_THAT(played.Audit().message, HasSubstr("do not lead from")) << name << seed;
    }
  }
}

TEST(Ledger, KeepsSettlingOperationsEffective) {
  for (const char* op : {"min", "max", "and", "or"}) {
    const Result result = Play({Named(op, "u32"), {.seed = 1}, 16}).Audit();
    EXPECT_GT(result.effective, result.attempted / 5) << op;
  }
}

TEST(Ledger, AMissingReceiptIsAnErrorAndNoViolation) {
  Played played = Play({Named("add", "u32"), {.seed = 1}});
  played.tallies[1] = {};
  EXPECT_EQ(played.Audit().status, ATOMBURN_ERROR);
}

TEST(Ledger, LastRoundsReceiptsAreNotAccepted) {
  Played played = Play({Named("add", "u32"), {.seed = 1}});
  played.tallies = Play({Named("add", "u32"), {.seed = 2}}).tallies;
  EXPECT_EQ(played.Audit().status, ATOMBURN_ERROR);
}

TEST(Ledger, ARoundWithoutOverlapOrEffectIsNoPass) {
  for (U64 Tally::* count : {&Tally::contended, &Tally::effective}) {
    Played played = Play({Named("add", "u32"), {.seed = 1}});
    for (Tally& tally : played.tallies) tally.*count = 0;
    EXPECT_EQ(played.Audit().status, ATOMBURN_INCONCLUSIVE);
  }
}

TEST(Ledger, AWrongKnownAnswerIsAViolation) {
  Played played = Play({Named("min", "f32"), {.seed = 1}});
  ++played.tallies[0].answers;
  EXPECT_THAT(played.Audit().message, HasSubstr("known answer"));
}

TEST(Seals, RejectZeroAndEverySingleBitFlip) {
  for (const auto& [name, kind] : AllKinds()) {
    Visit(kind, [&]<class A>(A) {
      for (U64 seed = 0; A::kSealed && seed < 50; ++seed) {
        const U64 key = Derive(seed, 0);
        const auto sealed = A::Seal(static_cast<A::Bits>(Derive(seed, 1)), key);
        ASSERT_EQ(A::Seal(sealed, key), sealed) << name;
        ASSERT_FALSE(A::IsUnsealed(sealed, key)) << name;
        ASSERT_TRUE(A::IsUnsealed(0, key)) << name;
        for (typename A::Bits bit = 1; bit != 0; bit <<= 1) {
          ASSERT_TRUE(A::IsUnsealed(sealed ^ bit, key)) << name;
        }
      }
    });
  }
}

// Values that differ little, as those of counters and floats do, are the hash's hardest test.
TEST(Weight, TellsApartNearbyValuesAndTheStepsBetweenThem) {
  for (U64 seed = 0; seed < 8; ++seed) {
    const U64 width = seed < 4 ? ~0U : ~0ULL;
    const U64 key = WordKey(seed, 0), base = seed % 2 == 0 ? 0 : Derive(seed, 1) & width;
    for (const int shift : {0, 9, 20, 32, 52}) {
      if (2048ULL << shift > width) continue;
      std::set<U64> weights, steps;
      for (U64 i = 0; i < 2048; ++i) {
        const U64 weight = Weight(base + (i << shift), key);
        weights.insert(weight);
        steps.insert(Weight(base + ((i + 1) << shift), key) - weight);
      }
      EXPECT_EQ(weights.size(), 2048) << seed << " " << shift;
      EXPECT_EQ(steps.size(), 2048) << seed << " " << shift;
    }
  }
}

TEST(Rest, EachDeviceRestsForAQuarterOfTheTimeAndNotAlwaysWithAnother) {
  const Rest one = RestFor(1, 0, 1e9), other = RestFor(1, 1, 1e9);
  U64 resting = 0, alone = 0;
  for (U64 now = 0; now < 4 * one.beat; ++now) {
    resting += one.Covers(now);
    alone += one.Covers(now) && !other.Covers(now);
  }
  EXPECT_EQ(resting, one.beat);
  EXPECT_GT(alone, 0);
  EXPECT_FALSE(Rest{}.Covers(0));
}

TEST(Account, NoticesMemoryThatStoresNothingAndEchoesTheOperand) {
  const Terms terms{.seed = 1};
  Account<Atomic<Op::kMin, U64>> account(terms, 0, 0);
  const auto request = account.Draw(false);
  account.Settle(request, request.operand);
  EXPECT_EQ(account.Close(terms).share, 0);
  EXPECT_EQ(account.Close(terms).bad_replies, 1);
}

TEST(Account, FloatSumsStayExactWithAMillionAgents) {
  constexpr U32 kAgents = 1 << 20;
  const Books books(Named("add", "f32"), {1, 4}, {kAgents}, {.seed = 1});
  Account<Atomic<Op::kAdd, float>> account(books.terms(), 0, 0);
  float total = 0;
  for (int i = 0; i < 1000; ++i) {
    const auto operand = std::bit_cast<float>(account.Draw(false).operand);
    total += operand;
    ASSERT_TRUE(operand != 0 && operand == std::round(operand));
    ASSERT_TRUE(total >= 0 && total * kAgents < 1 << 23);
  }
}

TEST(Witness, NamesAValueThatWasFetchedTwice) {
  const std::vector<Entry> entries = {{1, 7, 0, 0}, {7, 8, 0, 2}, {7, 9, 0, 5}, {7, 3, 1, 6}};
  EXPECT_EQ(Explain(entries, 0, 1, 9),
            "0x7 was written once (by agent 0) and fetched twice (by agent 2 and agent 5); "
            "0x8 was written once (by agent 2) and never fetched");
}

}  // namespace
}  // namespace atomburn::ledger
