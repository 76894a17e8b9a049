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
  U32 word = 0;

  LEDGER_INLINE void operator()(U64 reply, U64 left) const {
    if (entries != nullptr) [[unlikely]] {
      Record(reply, left);
    }
  }
  void Record(U64 reply, U64 left) const;
  Recorder For(size_t other_word) const { return {entries, agent, static_cast<U32>(other_word)}; }
};

// Names the first values of `word` that were not fetched as often as they were written. Empty if
// there are none.
std::string Explain(std::span<const Entry> entries, U32 word, U64 initial, U64 final);

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_WITNESS_H_
