// A channel as an agent: the pipelined loop that both transports share.
#ifndef PLUGINS_RDMA_SENDER_H_
#define PLUGINS_RDMA_SENDER_H_

#include <vector>

#include "plugins/ledger/host_duty.h"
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

  // Its layout is of the peer's region, with a power of two of words. It uses each word and slot
  // twice at least.
  ledger::Duty duty;

  // On return, every operation has reached the peer's memory.
  Outcome Run() const;
};

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_SENDER_H_
