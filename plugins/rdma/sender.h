// A channel as an agent: the pipelined loop that both transports share.
#ifndef PLUGINS_RDMA_SENDER_H_
#define PLUGINS_RDMA_SENDER_H_

#include <vector>

#include "plugins/ledger/books.h"
#include "plugins/rdma/transport.h"

namespace atomburn::rdma {

struct Sender {
  struct Outcome {
    std::vector<ledger::Tally> tallies;  // One for each word.
    size_t spoilt_reply_guards;
  };

  Channel& channel;
  U8* replies;
  ledger::Layout slots;  // Of `replies`.
  size_t depth;

  ledger::Kind kind;
  ledger::Terms terms;
  ledger::Layout layout;    // Of the peer's region. The number of words is a power of two.
  U32 agent;                // Its number among all agents of the round.
  Clock::time_point until;  // It stops then, but not before it has used each word and slot twice.
  AtomburnFault fault = ATOMBURN_FAULT_NONE;
  double fault_progress = 0;
  std::vector<ledger::Entry>* entries = nullptr;  // For a witness round.
  size_t max_entries = 0;

  // On return, every operation has reached the peer's memory.
  Outcome Run() const;
};

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_SENDER_H_
