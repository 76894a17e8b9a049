#include "plugins/ledger/host_ring.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "tests/plugins/ledger/model.h"

namespace atomburn::ledger {
namespace {

struct Outcome {
  std::vector<U8> region;
  std::vector<Tally> tallies;
  Result result;
};

// Two agents take turns. With `spoils`, a bit of some word flips before each turn.
template <class A, class Words>
LEDGER_INLINE Outcome TakeTurns(const Kind& kind, const Layout& layout, U64 seed, bool spoils) {
  constexpr U32 kAgents = 2;
  const Books books(kind, layout, std::vector(layout.words, kAgents), {.seed = seed},
                    seed % 2 * 17);
  Outcome outcome{std::vector<U8>(layout.bytes()), std::vector<Tally>(layout.words)};
  books.Fill(outcome.region);
  std::vector<Account<A>> accounts[kAgents];
  for (U32 i = 0; i < kAgents * layout.words; ++i) {
    accounts[i % kAgents].emplace_back(books.terms(), i / kAgents, i % kAgents);
  }
  std::mt19937_64 random(seed);
  for (U32 turn = 0; turn < 3 * kAgents; ++turn) {
    const size_t offset = layout.Offset(random() % layout.words);
    if (spoils) outcome.region[offset + random() % kind.bytes] ^= 1 << random() % 8;
    const U32 agent = turn % kAgents;
    Ring<A, Words> ring(Route(outcome.region.data(), layout, agent), accounts[agent]);
    for (U32 cycle = 0; cycle < 2; ++cycle) ring.Cycle();
  }
  for (U32 i = 0; i < kAgents * layout.words; ++i) {
    outcome.tallies[i / kAgents] += accounts[i % kAgents][i / kAgents].Close(books.terms());
  }
  outcome.result = books.Audit(outcome.region, outcome.tallies);
  return outcome;
}

template <class A>
Outcome OneByOne(const Kind& kind, const Layout& layout, U64 seed, bool spoils) {
  return TakeTurns<A, typename A::Bits>(kind, layout, seed, spoils);
}

void ForEachScene(const auto& test) {
  for (const auto& [name, kind] : AllKinds()) {
    const auto width = static_cast<size_t>(kind.bytes);
    for (const Layout layout : {Layout{8, width}, Layout{24, width}, Layout{16, 128}}) {
      for (U64 seed = 0; seed < 4; ++seed) {
        SCOPED_TRACE(testing::Message() << name << ", " << layout.words << " words, seed " << seed);
        test(kind, layout, seed);
      }
    }
  }
}

TEST(Ring, BalancesOnCorrectMemoryAndNotWhenBitsFlip) {
  ForEachScene([](const Kind& kind, const Layout& layout, U64 seed) {
    const auto play = Visit(kind, []<class A>(A) { return &OneByOne<A>; });
    const Result clean = play(kind, layout, seed, false).result;
    EXPECT_EQ(clean.status, ATOMBURN_PASSED) << clean.message;
    EXPECT_EQ(clean.operations, 12 * kCycle * layout.words);
    EXPECT_EQ(play(kind, layout, seed, true).result.status, ATOMBURN_VIOLATION);
  });
}

// Plays one cycle of exchanges with no rival, after `prepare` has had the words.
std::vector<Tally> Alone(const Layout& layout, const auto& prepare) {
  using A = Atomic<Op::kExchange, U64>;
  const Kind kind = KindOf({{"op", "exchange"}, {"type", "u64"}}).value();
  const Books books(kind, layout, std::vector<U32>(layout.words, 1), {.seed = 1});
  std::vector<U8> region(layout.bytes());
  books.Fill(region);
  prepare(region);
  const Duty duty{.terms = books.terms(), .layout = layout, .agent = 1};
  std::vector<Account<A>> accounts = duty.OpenAccounts<A>();
  Ring<A, U64>(Route(region.data(), layout, duty.agent), accounts).Cycle();
  std::vector<Tally> tallies;
  tallies.reserve(accounts.size());
  for (const Account<A>& account : accounts) tallies.push_back(account.Close(duty.terms));
  return tallies;
}

TEST(Ring, AnAgentAloneMeetsNoRival) {
  for (const Tally& tally : Alone({24, 8}, [](auto&) {})) {
    EXPECT_EQ(tally.operations, kCycle);
    EXPECT_EQ(tally.effective, kCycle);
    EXPECT_EQ(tally.contended, 0);
  }
}

TEST(Ring, ABadReplyIsHeldAgainstItsOwnWord) {
  const Layout layout{24, 8};
  const std::vector<Tally> tallies =
      Alone(layout, [&](auto& region) { region[layout.Offset(5)] ^= 1; });
  for (size_t word = 0; word < layout.words; ++word)
    EXPECT_EQ(tallies[word].bad_replies, word == 5);
}

#ifdef __x86_64__
template <class A>
[[gnu::target("avx2,bmi2")]] Outcome SideBySide(const Kind& kind, const Layout& layout, U64 seed,
                                                bool spoils) {
  return TakeTurns<A, Vector<typename A::Bits>>(kind, layout, seed, spoils);
}

TEST(Ring, VectorsGiveTheSameWordsAndTalliesAsSingleWords) {
  if (!__builtin_cpu_supports("x86-64-v3")) GTEST_SKIP() << "this CPU has no AVX2";
  ForEachScene([](const Kind& kind, const Layout& layout, U64 seed) {
    const auto [one, many] =
        Visit(kind, []<class A>(A) { return std::pair(&OneByOne<A>, &SideBySide<A>); });
    for (const bool spoils : {false, true}) {
      const Outcome expected = one(kind, layout, seed, spoils);
      const Outcome actual = many(kind, layout, seed, spoils);
      ASSERT_EQ(actual.region, expected.region);
      ASSERT_EQ(actual.result.message, expected.result.message);
      ASSERT_EQ(actual.result.effective, expected.result.effective);
      ASSERT_EQ(actual.result.contended, expected.result.contended);
      for (const auto field :
           {&Tally::share, &Tally::receipts, &Tally::answers, &Tally::operations, &Tally::attempted,
            &Tally::bad_replies, &Tally::bad_reply, &Tally::bad_neighbours, &Tally::planted}) {
        ASSERT_TRUE(std::ranges::equal(actual.tallies, expected.tallies, {}, field, field));
      }
    }
  });
}
#endif

TEST(Route, EverySecondAgentGoesBackwards) {
  const Layout layout{8, 16};
  std::vector<U8> region(layout.bytes());
  for (size_t stop = 0; stop < layout.words; ++stop) {
    EXPECT_EQ(Route(region.data(), layout, 2).Address(stop), &region[layout.Offset(stop)]);
    EXPECT_EQ(Route(region.data(), layout, 3).Address(stop), &region[layout.Offset(7 - stop)]);
  }
}

}  // namespace
}  // namespace atomburn::ledger
