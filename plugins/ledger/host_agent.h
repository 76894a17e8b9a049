// A CPU thread as an agent, for any plugin that has some.
#ifndef PLUGINS_LEDGER_HOST_AGENT_H_
#define PLUGINS_LEDGER_HOST_AGENT_H_

#include <cstddef>
#include <vector>

#include "plugins/ledger/host_duty.h"

namespace atomburn::ledger {

// A host agent's layout has one word, or a multiple of this many.
inline constexpr size_t kHostPackWords = 8;
// The widest warp. They fill several cache lines, since one line's trips would cap the rate.
inline constexpr size_t kHostAdjacentWords = 64;

// For threads on their own, with no slower agent to wait for.
Layout HostLayout(const std::string& pattern, const Kind& kind);

// The order in which an agent visits the words. Every second one goes backwards: threads that go
// the same way either never meet or stay together, while these meet twice in every lap.
struct Route {
  Route(U8* region, const Layout& layout, U32 agent)
      : words(layout.words),
        backwards(agent % 2 == 1),
        first(region + layout.Offset(Word(0))),
        stride(static_cast<ptrdiff_t>(layout.stride) * (backwards ? -1 : 1)) {}

  size_t Word(size_t stop) const { return backwards ? words - 1 - stop : stop; }
  U8* Address(size_t stop) const { return first + static_cast<ptrdiff_t>(stop) * stride; }

  size_t words;
  bool backwards;
  U8* first;
  ptrdiff_t stride;
};

// Whether the host has no instruction for this operation that returns the old value.
bool IsCasLoopOnHost(const Kind& kind);

struct HostAgent {
  Duty duty;
  U8* region;
  // The offset of a guard byte that is this agent's alone, for plain traffic; or 0 for none.
  size_t churn_offset = 0;
  bool rests = false;  // As device 0: see Rest.

  // Opens an account on every word, contends, and returns a tally for each word.
  std::vector<Tally> Run() const;
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_HOST_AGENT_H_
