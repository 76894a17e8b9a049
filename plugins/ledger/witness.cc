#include "plugins/ledger/witness.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace atomburn::ledger {
namespace {

constexpr size_t kValuesInStory = 3;
constexpr size_t kAgentsInStory = 4;
constexpr U32 kHost = ~0U;  // It writes the initial value and fetches the final one.

struct Move {
  U64 value;
  U32 agent;
  bool fetch;
};

// As in "fetched twice, by agents 2 and 5".
std::string Describe(std::span<const Move> moves, bool fetch) {
  const char* verb = fetch ? "fetched" : "written";
  size_t count = 0;
  std::set<U32> agents;
  for (const Move& move : moves) {
    if (move.fetch != fetch) continue;
    ++count;
    agents.insert(move.agent);
  }
  if (count == 0) return fmt::format("never {}", verb);
  const std::string times = count == 1   ? "once"
                            : count == 2 ? "twice"
                                         : fmt::format("{} times", count);
  if (agents.size() > kAgentsInStory) {
    return fmt::format("{} {} (by {} agents)", verb, times, agents.size());
  }
  std::vector<std::string> names;
  names.reserve(agents.size());
  for (const U32 agent : agents) {
    names.push_back(agent == kHost ? "the host" : fmt::format("agent {}", agent));
  }
  return fmt::format("{} {} (by {})", verb, times, fmt::join(names, " and "));
}

}  // namespace

void Recorder::Record(U64 reply, U64 left) const { entries->push_back({reply, left, word, agent}); }

std::string Explain(std::span<const Entry> entries, U32 word, U64 initial, U64 final) {
  std::vector<Move> moves = {{initial, kHost, false}, {final, kHost, true}};
  for (const Entry& entry : entries) {
    if (entry.word != word || entry.reply == entry.left) continue;
    moves.push_back({entry.reply, entry.agent, true});
    moves.push_back({entry.left, entry.agent, false});
  }
  std::ranges::sort(moves, {}, &Move::value);

  std::vector<std::string> story;
  for (auto first = moves.begin(); first != moves.end() && story.size() < kValuesInStory;) {
    const auto last = std::find_if(first, moves.end(),
                                   [&](const Move& move) { return move.value != first->value; });
    const std::span<const Move> same(first, last);
    if (2 * std::ranges::count(same, true, &Move::fetch) != std::ssize(same)) {
      story.push_back(fmt::format("{:#x} was {} and {}", first->value, Describe(same, false),
                                  Describe(same, true)));
    }
    first = last;
  }
  return fmt::to_string(fmt::join(story, "; "));
}

}  // namespace atomburn::ledger
