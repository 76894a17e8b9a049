// One end owns the words, and the senders of all others contend for them.
#ifndef PLUGINS_RDMA_CONTEST_H_
#define PLUGINS_RDMA_CONTEST_H_

#include <optional>
#include <vector>

#include "plugins/rdma/fabric.h"
#include "plugins/topology/crew.h"

namespace atomburn::rdma {

// A case's matrix, as plain values.
struct Settings {
  explicit Settings(const Matrix& matrix);

  ledger::Kind kind;
  ledger::Layout layout;
  bool uses_ucx;
  InlineReply inline_reply;
  size_t senders;  // On each end that sends.
  size_t depth;
  size_t host_threads;

  size_t threads() const { return senders + host_threads; }
};

struct Contest {
  const Settings& settings;
  const Ends& ends;
  const Fabric& fabric;  // Connected to the owner.
  size_t owner;
  Crew* crew;  // settings.threads() members, or null if this process does not send.
  Round round;

  // Every rank calls this, and gets the same result.
  Result Run() const;
};

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_CONTEST_H_
