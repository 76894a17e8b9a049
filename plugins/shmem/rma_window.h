// An arena that is reached only through MPI's one-sided atomics, and so may span hosts.
#ifndef PLUGINS_SHMEM_RMA_WINDOW_H_
#define PLUGINS_SHMEM_RMA_WINDOW_H_

#include <memory>

#include "plugins/shmem/arena.h"

namespace atomburn::shmem {

constexpr bool MpiHas(ledger::Op op) {
  return op != ledger::Op::kSub && op != ledger::Op::kInc && op != ledger::Op::kDec;
}

std::unique_ptr<Arena> MakeRmaWindow(const Group& group, size_t bytes_each);

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_RMA_WINDOW_H_
