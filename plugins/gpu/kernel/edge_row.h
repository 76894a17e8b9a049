// What the host and the `edges` kernel exchange.
#ifndef PLUGINS_GPU_KERNEL_EDGE_ROW_H_
#define PLUGINS_GPU_KERNEL_EDGE_ROW_H_

#include "plugins/ledger/bits.h"

namespace atomburn::gpu {

struct EdgeRow {
  ledger::U64 cell;  // The word. One of 32 bits is the low half, and its neighbour the high.
  ledger::U64 operand, expected;
  ledger::U64 reply;
};

struct EdgeParameters {
  EdgeRow* rows;
  ledger::U32 count;
  ledger::U32 stride = 0;  // Between threads' words, for the compiler not to know.
};

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_KERNEL_EDGE_ROW_H_
