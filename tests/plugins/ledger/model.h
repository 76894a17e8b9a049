// A round on a model of memory, in which agents interleave at random.
#ifndef TESTS_PLUGINS_LEDGER_MODEL_H_
#define TESTS_PLUGINS_LEDGER_MODEL_H_

#include <string>
#include <vector>

#include "plugins/ledger/books.h"

namespace atomburn::ledger {

struct Scene {
  Kind kind;
  Round round;
  U32 agents = 3;
  U32 words = 2;
  U64 limit = 0;
};

struct Played {
  Books books;
  std::vector<U8> before, after;
  std::vector<Tally> tallies;
  std::vector<Entry> entries;
  Layout layout;

  Result Audit() const { return books.Audit(after, tallies, entries); }
};

// Memory follows a plain statement of each operation that shares no code with the ledger.
Played Play(const Scene& scene);

// The reference check: with every reply stored, is there an order in which a correct memory gives
// them all, ends in the final values and leaves the other bytes alone?
bool IsExplicable(const Played& played, const Kind& kind);

// Every meaningful pair of operation and type, by name.
std::vector<std::pair<std::string, Kind>> AllKinds();

}  // namespace atomburn::ledger

#endif  // TESTS_PLUGINS_LEDGER_MODEL_H_
