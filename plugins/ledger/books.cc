#include "plugins/ledger/books.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "plugins/ledger/witness.h"

namespace atomburn::ledger {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kScatteredStride = 128;
constexpr size_t kWordsInEvidence = 4;
// A float word starts below this, and all agents together add less than twice as much: under 2^24.
constexpr U32 kFloatStart = 1U << 22;

// Streams of the seed that no word's key uses.
enum Stream : U64 { kLimit = 1ULL << 40, kCanary, kPlanter, kProgress, kRest };

// A constant size makes this a move and not a call, while a GPU waits for its next round.
void CopyWord(void* to, const void* from, int bytes) {
  bytes == 4 ? std::memcpy(to, from, 4) : std::memcpy(to, from, 8);
}

}  // namespace

Layout Layout::For(const std::string& pattern, const Kind& kind, size_t group, size_t wide) {
  const auto width = static_cast<size_t>(kind.bytes);
  if (pattern == "adjacent") return {group, width};
  if (pattern == "scattered") return {group, kScatteredStride};
  return {pattern == "wide" ? wide : 1, width};
}

Planting PlantingFor(U64 seed, U64 agents) {
  return {Derive(seed, kPlanter) % agents, static_cast<double>(Derive(seed, kProgress) % 90) / 100};
}

Rest RestFor(U64 seed, U64 device, double ticks_per_second) {
  // Many trips across any link, and a sweep of a host thread.
  constexpr double kBeatSeconds = 3e-4;
  return {std::bit_floor(static_cast<U64>(kBeatSeconds * ticks_per_second)),
          Derive(seed, kRest + device)};
}

Books::Books(const Kind& kind, const Layout& layout, std::vector<U32> accounts, const Round& round,
             U64 limit)
    : kind_(kind),
      layout_(layout),
      accounts_(std::move(accounts)),
      most_accounts_(std::ranges::max(accounts_)),
      round_(round) {
  if (most_accounts_ == 0 || most_accounts_ > 2 * kFloatStart) {
    throw std::invalid_argument(
        fmt::format("a word takes 1 to {} agents, not {}", 2 * kFloatStart, most_accounts_));
  }
  const U64 large = (Derive(round.seed, kLimit) | 3ULL << 62) >> (64 - 8 * kind.bytes);
  terms_ = {.seed = round.seed,
            .limit = limit != 0 ? limit : large,
            .float_mask = std::max(std::bit_floor(2 * kFloatStart / most_accounts_) - 1, 1U)};
}

U64 Books::Initial(size_t word) const {
  const U64 key = WordKey(round_.seed, word);
  const U64 random = Mix(key, round_.seed);
  if (kind_.counts) {
    if (terms_.limit >> (8 * kind_.bytes - 2) == 0) return random % terms_.limit + 1;
    // Just short of a carry into the high half, and far from wrapping to a small number.
    const U64 carry = terms_.limit / 2 >> 4 * kind_.bytes << 4 * kind_.bytes;
    return kind_.op == Op::kInc ? carry - random % 1024 : carry + random % 1024;
  }
  if (kind_.is_float && (kind_.op == Op::kAdd || kind_.op == Op::kSub)) {
    const U64 whole = 1 + random % (kFloatStart - 1);
    return kind_.bytes == 4 ? BitCast<U32>(static_cast<float>(whole))
                            : BitCast<U64>(static_cast<double>(whole));
  }
  return kind_.seal(random | 1, key);
}

U64 Books::Read(std::span<const U8> region, size_t word) const {
  U64 value = 0;
  CopyWord(&value, &region[layout_.Offset(word)], kind_.bytes);
  return value;
}

void Books::Write(std::span<U8> region, size_t word, U64 value) const {
  CopyWord(&region[layout_.Offset(word)], &value, kind_.bytes);
}

// Over the words too.
void Books::FillGuards(std::span<U8> region) const {
  U8* const first = region.data();
  const U64 seed = round_.seed;
  for (size_t at = 0, end = layout_.bytes(); at < end; at += sizeof(U64)) {
    const U64 guards = GuardBytes(seed, at);
    std::memcpy(first + at, &guards, sizeof guards);
  }
}

void Books::Fill(std::span<U8> region) const {
  FillGuards(region);
  const U64 canary = Derive(round_.seed, kCanary);
  for (size_t word = 0; word < layout_.words; ++word) {
    U64 value = Initial(word);
    if (round_.mode == ATOMBURN_CANARY && word == canary % layout_.words) {
      // Sealed again, so that the sum itself must notice.
      value = kind_.seal(value ^ 1ULL << (8 * kind_.bytes - 12), WordKey(round_.seed, word));
      if (value == Initial(word)) value = kind_.seal(~value, WordKey(round_.seed, word));
    }
    Write(region, word, value);
  }
}

std::string Books::Absentees(std::span<const Tally> tallies) const {
  const U64 nonce = Nonce(round_.seed);
  for (size_t word = 0; word < layout_.words; ++word) {
    if (tallies[word].receipts != nonce * accounts_[word]) {
      return fmt::format("not all {} agents of word {} handed back this round's receipt",
                         accounts_[word], word);
    }
  }
  return "";
}

std::string Books::AuditWord(size_t word, U64 final, const Tally& tally) const {
  const U64 key = WordKey(round_.seed, word);
  const U64 initial = Initial(word);
  std::vector<std::string> findings;
  if (tally.share != Weight(final, key) - Weight(initial, key)) {
    findings.push_back(fmt::format("the replies to {} operations do not lead from {:#x} to {:#x}",
                                   tally.operations, initial, final));
  }
  if (tally.bad_replies > 0) {
    findings.push_back(fmt::format("{} agents got a value that it did not hold, such as {:#x}",
                                   tally.bad_replies, tally.bad_reply));
  }
  if (tally.answers != kind_.known_answer * accounts_[word]) {
    findings.emplace_back("an agent computed a known answer wrongly");
  }
  if (tally.bad_neighbours > 0) {
    findings.push_back(
        fmt::format("{} plain reads beside it saw a wrong byte", tally.bad_neighbours));
  }
  if (findings.empty()) return "";
  return fmt::format("word {} (offset {}): {}", word, layout_.Offset(word),
                     fmt::join(findings, ", and "));
}

std::string Books::AuditGuards(std::span<const U8> region) const {
  std::vector<U8> expected(layout_.bytes());
  FillGuards(expected);
  for (size_t word = 0; word < layout_.words; ++word) Write(expected, word, Read(region, word));
  if (std::memcmp(expected.data(), region.data(), expected.size()) == 0) return "";
  const auto [wanted, seen] = std::ranges::mismatch(expected, region);
  return fmt::format("the guard byte at offset {} changed from {:#04x} to {:#04x}",
                     wanted - expected.begin(), *wanted, *seen);
}

std::string Books::WhyInconclusive(const Tally& total) const {
  if (round_.fault != ATOMBURN_FAULT_NONE && total.planted == 0) {
    return "no operation offered a place for the fault";
  }
  if (total.effective == 0) return "no operation changed a word";
  if (most_accounts_ > 1 && total.contended == 0) return "the agents never overlapped";
  return "";
}

Result Books::Audit(std::span<const U8> region, std::span<const Tally> tallies,
                    std::span<const Entry> entries) const {
  // Without every share the sum means nothing, so this is no violation.
  if (std::string absent = Absentees(tallies); !absent.empty()) {
    return {.status = ATOMBURN_ERROR, .message = std::move(absent)};
  }
  Tally total{};
  std::vector<std::string> evidence;
  size_t bad_words = 0;
  for (size_t word = 0; word < layout_.words; ++word) {
    total += tallies[word];
    const U64 final = Read(region, word);
    std::string finding = AuditWord(word, final, tallies[word]);
    if (finding.empty() || ++bad_words > kWordsInEvidence) continue;
    if (!entries.empty()) {
      const std::string story = Explain(entries, word, Initial(word), final);
      if (!story.empty()) finding = fmt::format("word {}: {}", word, story);
    }
    evidence.push_back(std::move(finding));
  }
  if (bad_words > kWordsInEvidence) {
    evidence.push_back(fmt::format("{} of {} words are wrong", bad_words, layout_.words));
  }
  if (std::string guard = AuditGuards(region); !guard.empty()) evidence.push_back(std::move(guard));

  Result result{.operations = total.operations,
                .attempted = total.attempted,
                .effective = total.effective,
                .contended = total.contended};
  if (!evidence.empty()) {
    result.status = ATOMBURN_VIOLATION;
    result.message = fmt::to_string(fmt::join(evidence, "; "));
  } else if (result.message = WhyInconclusive(total); !result.message.empty()) {
    result.status = ATOMBURN_INCONCLUSIVE;
  }
  return result;
}

}  // namespace atomburn::ledger
