#include "plugins/shmem/copy_round.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "plugins/shmem/diagnosis.h"
#include "plugins/shmem/sabotage.h"

namespace atomburn::shmem {
namespace {

constexpr size_t kFlagOffset = 0;
constexpr size_t kAnswerOffset = 256;
constexpr size_t kPayloadOffset = 1024;
constexpr size_t kGuardBytes = 256;
constexpr size_t kAlignments = 128;
static_assert(kAnswerOffset + sizeof(U64) + kGuardBytes <= kPayloadOffset);
static_assert(kPayloadOffset + kAlignments + kGuardBytes <= kCopyOverhead);

constexpr U64 kPatienceSeconds = 20;
constexpr size_t kLeftoversKept = 256;
constexpr size_t kFindingsInEvidence = 4;

// Streams of the seed that no rank uses.
enum Draw : U64 { kDistance = 1ULL << 40, kAlignment, kSaboteur };

// Odd sizes always start at an odd address, and the others anywhere in one round of four.
Range RangeFor(U64 seed, U64 bytes) {
  const U64 random = ledger::Derive(seed, kAlignment);
  const bool odd = bytes % 2 == 1;
  const U64 offset = odd || random >> 62 == 0 ? random % kAlignments | U64{odd} : 0;
  return {kPayloadOffset + offset, kPayloadOffset + offset + bytes};
}

using Guard = std::array<U8, kGuardBytes>;

std::array<size_t, 2> GuardOffsets(Range range) { return {range.begin - kGuardBytes, range.end}; }

Guard GuardAt(U64 seed, size_t offset) {
  Guard guard;
  for (U8& byte : guard) byte = ledger::GuardByte(seed, offset++);
  return guard;
}

}  // namespace

// Each rank sends to the one `distance` places on.
struct CopyRounds::Ring {
  U64 seed;
  U32 size, distance;
  Range range;
  bool put;  // The messages lie in the reader's heap, and otherwise in the writer's.

  U32 ReaderOf(U32 writer) const { return (writer + distance) % size; }
  U32 WriterOf(U32 reader) const { return (reader + size - distance) % size; }
  U64 Stream(U32 writer) const { return ledger::Derive(seed, writer); }
};

struct CopyRounds::Report {
  Receipt receipt;
  U64 wrong_guard_offset;  // In this rank's heap; 0 if all are right.
  U64 wrong_guard;
};

Result CopyRounds::Run(const Round& round, const Matrix& matrix) {
  const Ring ring{
      .seed = round.seed,
      .size = group_.size(),
      .distance = static_cast<U32>(1 + ledger::Derive(round.seed, kDistance) % (group_.size() - 1)),
      .range = RangeFor(round.seed, Number(matrix, "bytes")),
      .put = matrix.at("test") == "put"};
  Prepare(ring);
  Report report{.receipt = heap_.RunHandOff(OrdersFor(ring, round), matrix)};
  // A writer's stray store may come at any time until it is done.
  group_.Barrier();
  CheckGuards(ring, report);

  const std::vector<Report> reports = group_.AllGather(std::vector{report});
  Result result = Judge(ring, reports);
  for (U32 rank = 0; rank < ring.size; ++rank) {
    leftovers_.push_back(Payload::Of(ring.Stream(rank), reports[rank].receipt.sent));
  }
  leftovers_.erase(leftovers_.begin(),
                   leftovers_.end() - std::min(leftovers_.size(), kLeftoversKept * ring.size));
  return result;
}

void CopyRounds::Prepare(const Ring& ring) {
  const U32 rank = group_.rank();
  heap_.Store(kFlagOffset, BytesOf(SignalFor(ring.Stream(ring.WriterOf(rank)), 0)));
  heap_.Store(kAnswerOffset, BytesOf(SignalFor(ring.Stream(rank), 0)));
  for (const size_t offset : GuardOffsets(ring.range)) {
    heap_.Store(offset, GuardAt(ring.seed, offset));
  }
}

Orders CopyRounds::OrdersFor(const Ring& ring, const Round& round) const {
  const auto at = [&](U32 rank, size_t offset) {
    return reinterpret_cast<U64*>(heap_.Base(rank) + offset);
  };
  const auto channel_of = [&](U32 writer) {
    const U32 reader = ring.ReaderOf(writer);
    return Channel{ring.Stream(writer), at(ring.put ? reader : writer, 0), at(reader, kFlagOffset),
                   at(writer, kAnswerOffset)};
  };
  const U32 rank = group_.rank();
  const bool saboteur = rank == ledger::Derive(round.seed, kSaboteur) % ring.size;
  return {.out = channel_of(rank),
          .in = channel_of(ring.WriterOf(rank)),
          .range = ring.range,
          .nanoseconds = static_cast<U64>(round.seconds * 1e9),
          .patience = kPatienceSeconds * 1'000'000'000,
          .sabotage = saboteur ? SabotageFor(round, ring.Stream(rank), ring.range) : Sabotage{}};
}

void CopyRounds::CheckGuards(const Ring& ring, Report& report) {
  for (const size_t offset : GuardOffsets(ring.range)) {
    Guard guard;
    heap_.Load(offset, guard);
    const Guard expected = GuardAt(ring.seed, offset);
    if (const U8* wrong = std::ranges::mismatch(guard, expected).in1; wrong != guard.end()) {
      report.wrong_guard_offset = offset + (wrong - guard.begin());
      report.wrong_guard = *wrong;
    }
  }
}

std::vector<std::string> CopyRounds::Evidence(const Ring& ring, U32 rank,
                                              const Report& report) const {
  const Receipt& receipt = report.receipt;
  const U32 writer = ring.WriterOf(rank);
  std::vector<std::string> findings;
  if (receipt.wrong_words > 0) {
    findings.push_back(
        fmt::format("{} read {} wrong {} from {}: {}", names_[rank], receipt.wrong_words,
                    receipt.wrong_words == 1 ? "word" : "words", names_[writer],
                    Diagnose(receipt.mismatch, ring.Stream(writer), ring.range, leftovers_)));
  }
  if (receipt.wrong_signals > 0) {
    findings.push_back(fmt::format("{} found {:#x} in a flag that should have held {:#x}",
                                   names_[rank], receipt.signal_seen, receipt.signal_expected));
  }
  if (const U64 offset = report.wrong_guard_offset; offset != 0) {
    findings.push_back(fmt::format(
        "in the heap of {}, the guard byte at offset {} changed from {:#04x} to {:#04x}",
        names_[rank], static_cast<long long>(offset - ring.range.begin),
        ledger::GuardByte(ring.seed, offset), report.wrong_guard));
  }
  return findings;
}

Result CopyRounds::Judge(const Ring& ring, const std::vector<Report>& reports) const {
  Result result;
  std::vector<std::string> evidence;
  std::vector<std::string> errors;
  for (U32 rank = 0; rank < ring.size; ++rank) {
    const Receipt& receipt = reports[rank].receipt;
    const U64 sent = reports[ring.WriterOf(rank)].receipt.sent;
    const U64 bytes_sent = sent * (ring.range.end - ring.range.begin);
    result.operations += receipt.received;
    result.bytes += receipt.bytes_checked;
    result.contended += receipt.awaited;
    if (evidence.size() < kFindingsInEvidence) {
      std::ranges::move(Evidence(ring, rank, reports[rank]), std::back_inserter(evidence));
    }
    if (receipt.timeouts > 0) {
      errors.push_back(fmt::format("{} waited {} s for a flag, having sent {} and received {}",
                                   names_[rank], kPatienceSeconds, receipt.sent, receipt.received));
    } else if (sent == 0 || receipt.bytes_checked != bytes_sent) {
      errors.push_back(fmt::format("{} checked {} bytes of the {} sent to it", names_[rank],
                                   receipt.bytes_checked, bytes_sent));
    }
  }
  result.attempted = result.effective = result.operations;
  if (!evidence.empty() || !errors.empty()) {
    result.status = evidence.empty() ? ATOMBURN_ERROR : ATOMBURN_VIOLATION;
    result.message = fmt::to_string(fmt::join(evidence.empty() ? errors : evidence, "; "));
  } else if (result.contended == 0) {
    result.status = ATOMBURN_INCONCLUSIVE;
    result.message = "no reader was waiting when its flag rose";
  }
  return result;
}

}  // namespace atomburn::shmem
