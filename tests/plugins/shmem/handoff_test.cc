#include "plugins/shmem/handoff.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>

#include "plugins/shmem/diagnosis.h"
#include "plugins/shmem/host_team.h"
#include "plugins/shmem/sabotage.h"

namespace atomburn::shmem {
namespace {

using testing::HasSubstr;

constexpr U8 kUntouched = 0x5a;
constexpr U64 kMargin = 64;

// A ring of one rank, which sends to itself.
class Loop {
 public:
  Loop(U64 stream, U64 offset, U64 bytes)
      : lines_((offset + bytes + 2 * kMargin) / sizeof(Line) + 1),
        flag_(SignalFor(stream, 0)),
        answer_(flag_) {
    std::ranges::fill(Bytes(), kUntouched);
    const Channel channel{stream, lines_[0].words, &flag_, &answer_};
    orders = {.out = channel, .in = channel, .range = {kMargin + offset, kMargin + offset + bytes}};
  }

  Receipt Run() {
    HostTeam team(stores);
    Receipt receipt{};
    HandOff(team, orders, &receipt).Run();
    return receipt;
  }

  Receipt Run(AtomburnFault fault, AtomburnMode mode = ATOMBURN_FAULT) {
    orders.sabotage = SabotageFor({.mode = mode, .fault = fault}, orders.out.stream, orders.range);
    return Run();
  }

  std::string Evidence(const Receipt& receipt) const {
    return Diagnose(receipt.mismatch, orders.in.stream, orders.range, {});
  }

  std::span<U8> Bytes() {
    return {reinterpret_cast<U8*>(lines_.data()), lines_.size() * sizeof(Line)};
  }

  bool Strayed() {
    const auto touched = [](U8 byte) { return byte != kUntouched; };
    return std::ranges::any_of(Bytes().first(orders.range.begin), touched) ||
           std::ranges::any_of(Bytes().subspan(orders.range.end), touched);
  }

  bool Holds(U64 message) {
    const Payload payload = Payload::Of(orders.out.stream, message);
    const std::span<U8> bytes = Bytes();
    for (U64 at = orders.range.begin; at < orders.range.end; ++at) {
      if (bytes[at] != U8(payload.Word(at / 8) >> at % 8 * 8)) return false;
    }
    return true;
  }

  Orders orders;
  Stores stores = Stores::kCached;

 private:
  struct alignas(64) Line {
    U64 words[8];
  };
  std::vector<Line> lines_;
  U64 flag_, answer_;
};

void ExpectExactCopy(Stores stores, U64 offset, U64 bytes) {
  SCOPED_TRACE(testing::Message() << bytes << " bytes at " << offset);
  Loop loop(ledger::Derive(offset, bytes), offset, bytes);
  loop.stores = stores;
  const Receipt receipt = loop.Run();
  EXPECT_EQ(receipt.received, 1);
  EXPECT_EQ(receipt.bytes_checked, bytes);
  EXPECT_EQ(receipt.wrong_words + receipt.wrong_signals + receipt.timeouts, 0);
  EXPECT_TRUE(loop.Holds(1));
  EXPECT_FALSE(loop.Strayed());
}

TEST(HandOffTest, WritesAndChecksExactlyItsBytesAtEverySizeAndOffset) {
  for (const Stores stores : {Stores::kCached, Stores::kStreamed}) {
    for (U64 offset = 0; offset <= 64; ++offset) {
      for (U64 bytes = 1; bytes < 200; ++bytes) ExpectExactCopy(stores, offset, bytes);
      ExpectExactCopy(stores, offset, 10000);
    }
  }
}

TEST(HandOffTest, CatchesAWrongBitInAnyByte) {
  constexpr U64 kBytes = 4200;
  for (U64 byte = 0; byte < kBytes; ++byte) {
    Loop loop(byte, 3, kBytes);
    const U64 at = loop.orders.range.begin + byte;
    loop.orders.sabotage = {.message = 1,
                            .hole = {loop.orders.range.end, loop.orders.range.end},
                            .patches = {{at / 8, 1ULL << (at % 8 * 8 + byte / 8 % 8)}}};
    const Receipt receipt = loop.Run();
    ASSERT_EQ(receipt.wrong_words, 1) << byte;
    ASSERT_EQ(receipt.mismatch.index, at / 8);
  }
}

TEST(HandOffTest, CatchesEveryFaultThatItOffersWithEverySeed) {
  for (const U64 bytes : {1, 4, 7, 31, 32, 128, 1001}) {
    for (uint32_t rest = PayloadFaults(bytes); rest != 0; rest &= rest - 1) {
      const auto fault = static_cast<AtomburnFault>(std::countr_zero(rest));
      for (U64 seed = 0; seed < 100; ++seed) {
        Loop loop(ledger::Derive(seed, bytes), seed % 32, bytes);
        const bool caught = loop.Run(fault).wrong_words > 0;
        ASSERT_EQ(caught, fault != ATOMBURN_FAULT_NEIGHBOUR)
            << fault << " " << bytes << " " << seed;
        ASSERT_EQ(loop.Strayed(), fault == ATOMBURN_FAULT_NEIGHBOUR);
      }
    }
  }
}

TEST(HandOffTest, ACanaryIsOneWrongWord) {
  EXPECT_EQ(Loop(1, 0, 128).Run(ATOMBURN_FAULT_NONE, ATOMBURN_CANARY).wrong_words, 1);
  EXPECT_EQ(Loop(1, 0, 128).Run(ATOMBURN_FAULT_NONE, ATOMBURN_WITNESS).wrong_words, 0);
}

TEST(HandOffTest, AfterAnEarlyFlagTheRestStillArrives) {
  Loop early(7, 0, 4096);
  EXPECT_TRUE(early.Holds(early.Run(ATOMBURN_FAULT_EARLY_FLAG).sent));
  Loop truncated(7, 0, 4096);
  EXPECT_FALSE(truncated.Holds(truncated.Run(ATOMBURN_FAULT_TRUNCATED).sent));
}

TEST(HandOffTest, GivesUpOnAFlagThatNeverRises) {
  Loop loop(1, 0, 8);
  U64 silent = SignalFor(1, 0);
  loop.orders.in.flag = &silent;
  loop.orders.patience = 1000;
  const Receipt receipt = loop.Run();
  EXPECT_EQ(receipt.timeouts, 1);
  EXPECT_EQ(receipt.bytes_checked, 0);
}

TEST(HandOffTest, ReportsAFlagValueThatNobodyWrote) {
  Loop waiting(1, 0, 8);
  U64 garbled = 0x1234;
  waiting.orders.in.flag = &garbled;
  EXPECT_EQ(waiting.Run().signal_seen, 0x1234);

  Loop raising(1, 0, 8);
  *raising.orders.out.flag = 0x5678;
  EXPECT_EQ(raising.Run().signal_seen, 0x5678);
}

TEST(DiagnosisTest, TellsStaleFromCorruptFromMisplaced) {
  for (U64 seed = 0; seed < 100; ++seed) {
    for (const auto& [fault, words] :
         {std::pair{ATOMBURN_FAULT_STALE, "stale: it is left from message"},
          {ATOMBURN_FAULT_BITFLIP, "corrupt: 1 bit"},
          {ATOMBURN_FAULT_BYTESWAP, "corrupt"},
          {ATOMBURN_FAULT_MISROUTED, "misplaced"}}) {
      Loop loop(ledger::Derive(seed, 0), 0, 1024);
      EXPECT_THAT(loop.Evidence(loop.Run(fault)), HasSubstr(words));
    }
  }
}

TEST(DiagnosisTest, GivesOffsetAndBothReadsOfTheMessagesOwnBytes) {
  const U64 right = Payload::Of(1, 5).Word(1);
  const Mismatch mismatch{
      .message = 5, .index = 1, .seen = right ^ 1ULL << 40, .seen_again = right};
  EXPECT_EQ(Diagnose(mismatch, 1, {13, 15}, {}),
            fmt::format("message 5, offset 0 is corrupt: 1 bit is wrong (expected {0:#06x}, seen "
                        "{1:#06x}, on a second read {0:#06x}, which is right)",
                        right >> 40 & 0xffff, (right >> 40 & 0xffff) ^ 1));
}

TEST(DiagnosisTest, KnowsWhatAnEarlierRoundLeft) {
  const std::vector earlier = {Payload::Of(9, 77)};
  const Mismatch mismatch{.message = 1, .index = 3, .seen = earlier[0].Word(3)};
  EXPECT_THAT(Diagnose(mismatch, 1, {0, 64}, earlier), HasSubstr("an earlier round"));
  EXPECT_THAT(Diagnose(mismatch, 1, {0, 64}, {}), HasSubstr("corrupt"));
}

}  // namespace
}  // namespace atomburn::shmem
