// Memory that every rank has a share of, and the ways to work on it.
#ifndef PLUGINS_SHMEM_ARENA_H_
#define PLUGINS_SHMEM_ARENA_H_

#include <span>
#include <vector>

#include "plugins/ledger/books.h"
#include "plugins/shmem/handoff.h"

namespace atomburn::shmem {

// What all ranks contend for in a round.
struct Contest {
  ledger::Kind kind;
  std::string pattern;
  U32 owner;
  bool witness;
};

// Where the words lie in the owner's share, and how many agents of all ranks have each.
struct Seating {
  ledger::Layout layout;
  std::vector<U32> accounts;
};

// One rank's part in a contest.
struct Shift : Contest {
  ledger::Layout layout;
  ledger::Terms terms;
  double seconds;
  AtomburnFault fault;
  double fault_progress;
  size_t max_entries;  // For a witness round.
};

struct Returns {
  std::vector<ledger::Tally> tallies;  // For each word.
  std::vector<ledger::Entry> entries;
  // Whether the ranks may not have overlapped. With one agent in each, the tallies tell.
  bool apart = false;
};

// All ranks make and destroy an arena together.
class Arena {
 public:
  virtual ~Arena() = default;

  // Plain copies to and from this rank's own share, between rounds.
  virtual void Store(size_t offset, std::span<const U8> bytes) = 0;
  virtual void Load(size_t offset, std::span<U8> bytes) = 0;

  virtual Seating Seat(const Contest& contest) const = 0;
  // Starts with the other ranks.
  virtual Returns Contend(const Shift& shift) = 0;
};

// An arena whose shares are all mapped into every rank.
class Heap : public Arena {
 public:
  // Where this rank sees that one's share. Only the heap's own processor may follow the pointer.
  virtual U8* Base(U32 rank) const = 0;
  // Reads through the mapping.
  virtual U64 Peek(U32 rank, size_t offset) = 0;
  // Starts with the other ranks, with the team that `matrix` asks for.
  virtual Receipt RunHandOff(const Orders& orders, const Matrix& matrix) = 0;
};

template <class T>
std::span<const U8> BytesOf(const T& value) {
  return {reinterpret_cast<const U8*>(&value), sizeof(T)};
}

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_ARENA_H_
