// Turns a record of every operation into plain words about what went wrong.
#ifndef PLUGINS_LEDGER_WITNESS_H_
#define PLUGINS_LEDGER_WITNESS_H_

#include <span>
#include <string>
#include <vector>

#include "plugins/ledger/agent.h"

namespace atomburn::ledger {

// The host's sink. It records nothing without `entries`, so one loop serves both kinds of round.
struct Recorder {
  std::vector<Entry>* entries = nullptr;
  U32 agent = 0;
  U32 first_word = 0;  // The word of lane 0.

  LEDGER_INLINE void operator()(int lane, U64 reply, U64 left) const {
    if (entries != nullptr) [[unlikely]] {
      Record(lane, reply, left);
    }
  }
  void Record(int lane, U64 reply, U64 left) const;
};

// Names the first values of `word` that were not fetched as often as they were written. Empty if
// there are none.
std::string Explain(std::span<const Entry> entries, U32 word, U64 initial, U64 final);

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_WITNESS_H_
