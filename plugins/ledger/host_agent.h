// A CPU thread as an agent, for any plugin that has some.
#ifndef PLUGINS_LEDGER_HOST_AGENT_H_
#define PLUGINS_LEDGER_HOST_AGENT_H_

#include <atomic>
#include <chrono>
#include <vector>

#include "plugins/ledger/books.h"

namespace atomburn::ledger {

// A host agent visits this many words at a time, so a layout has one word or a multiple of it.
inline constexpr int kHostLanes = 8;
// A multiple of either is visited as a ring, each word once in a lap. Lines then travel between
// cores side by side, where a few would be waited for one after another.
inline constexpr int kHostScatteredWords = 256;
inline constexpr int kHostWideWords = 1024;

// Operations on each word between checks. More run faster only because they contend less.
constexpr int HostSteps(int lanes) { return lanes == 1 ? 32 : kCycle; }

// Returns visitor(lanes), with the number of words that a host agent visits at a time as a
// constant.
auto VisitLanes(const Layout& layout, const auto& visitor) {
  if (layout.words == 1) return visitor(std::integral_constant<int, 1>());
  if (layout.words % kHostWideWords == 0)
    return visitor(std::integral_constant<int, kHostWideWords>());
  if (layout.words % kHostScatteredWords == 0)
    return visitor(std::integral_constant<int, kHostScatteredWords>());
  return visitor(std::integral_constant<int, kHostLanes>());
}

// For threads on their own, with no slower agent to wait for.
Layout HostLayout(const std::string& pattern, const Kind& kind);

// Whether the host has no instruction for this operation that returns the old value.
bool IsCasLoopOnHost(const Kind& kind);

struct HostAgent {
  using Clock = std::chrono::steady_clock;

  Kind kind;
  Terms terms;
  Layout layout;
  U8* region;
  U32 agent;                // Its number among all agents of the round.
  Clock::time_point until;  // It stops then, but not before it has visited every word.
  const std::atomic<bool>* stop = nullptr;  // If given, it also stops once this is true.
  // The offset of a guard byte that is this agent's alone, for plain traffic; or 0 for none.
  size_t churn_offset = 0;
  AtomburnFault fault = ATOMBURN_FAULT_NONE;
  double fault_progress = 0;
  std::vector<Entry>* entries = nullptr;  // For a witness round.
  size_t max_entries = 0;
  Rest rest;  // In nanoseconds.

  static Clock::time_point After(double seconds) {
    const std::chrono::duration<double> wait(seconds);
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
  }

  // Opens an account on every word, contends, and returns a tally for each word.
  std::vector<Tally> Run() const;
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_HOST_AGENT_H_
