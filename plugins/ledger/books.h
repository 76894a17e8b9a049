// The host's side of a round: it sets the words, and judges what comes back.
#ifndef PLUGINS_LEDGER_BOOKS_H_
#define PLUGINS_LEDGER_BOOKS_H_

#include <span>
#include <string>
#include <vector>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/ledger/agent.h"
#include "plugins/ledger/catalogue.h"

namespace atomburn::ledger {

// Where the words lie in a region that begins and ends with guard bytes.
struct Layout {
  static constexpr size_t kGuardBytes = 128;

  size_t words;
  size_t stride;  // Bytes from one word to the next.

  // `group` words for `adjacent` and `scattered`, `wide` for that pattern, and otherwise one.
  static Layout For(const std::string& pattern, const Kind& kind, size_t group, size_t wide);

  size_t Offset(size_t word) const { return kGuardBytes + word * stride; }
  size_t bytes() const { return (Offset(words) + kGuardBytes + 7) / 8 * 8; }
};

// Where a round's fault goes: `agent` plants it once `progress` of its round has passed.
struct Planting {
  U64 agent;
  double progress;
};
Planting PlantingFor(U64 seed, U64 agents);

// For device number `device`, whose clock has this rate.
Rest RestFor(U64 seed, U64 device, double ticks_per_second);

// A witness round holds no more entries than this, and ends when they are used up.
inline constexpr size_t kMaxEntries = size_t{1} << 20;

class Books {
 public:
  // `accounts` holds, for each word, how many agents will open an account on it. `limit` is for
  // inc and dec; with 0 it is a large one, drawn from the seed.
  Books(const Kind& kind, const Layout& layout, std::vector<U32> accounts, const Round& round,
        U64 limit = 0);

  const Terms& terms() const { return terms_; }

  // Writes the words and guard bytes to layout.bytes() of memory. For a canary, one word differs
  // from the recorded value.
  void Fill(std::span<U8> region) const;

  // Judges the region after the round, and the summed tally of each word. A witness round also
  // brings an entry for every operation.
  Result Audit(std::span<const U8> region, std::span<const Tally> tallies,
               std::span<const Entry> entries = {}) const;

 private:
  U64 Initial(size_t word) const;
  U64 Read(std::span<const U8> region, size_t word) const;
  void Write(std::span<U8> region, size_t word, U64 value) const;
  void FillGuards(std::span<U8> region) const;
  std::string Absentees(std::span<const Tally> tallies) const;
  std::string AuditWord(size_t word, U64 final, const Tally& tally) const;
  std::string AuditGuards(std::span<const U8> region) const;
  std::string WhyInconclusive(const Tally& total) const;

  Kind kind_;
  Layout layout_;
  std::vector<U32> accounts_;
  U32 most_accounts_;
  Round round_;
  Terms terms_;
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_BOOKS_H_
