// What host and hand-off kernel tell each other.
#ifndef PLUGINS_SHMEM_LAUNCH_H_
#define PLUGINS_SHMEM_LAUNCH_H_

#include "plugins/shmem/handoff.h"

namespace atomburn::shmem {

// In device memory, and all zeros at the start.
struct LaunchState {
  Receipt receipt;
  U64 arrivals[2];  // Blocks that have finished each Stage, summed over all messages.
};

struct Launch {
  Orders orders;
  LaunchState* state;
  U64 nanoseconds_per_tick;
  bool one_warp;
};

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_LAUNCH_H_
