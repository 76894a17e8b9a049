// Faults and canaries for the hand-off.
#ifndef PLUGINS_SHMEM_SABOTAGE_H_
#define PLUGINS_SHMEM_SABOTAGE_H_

#include "plugins/api/atomburn_plugin.h"
#include "plugins/shmem/handoff.h"

namespace atomburn::shmem {

// The faults that can be planted in messages of this size.
uint32_t PayloadFaults(U64 bytes);

// What the writer of `stream` does wrong in this round, at a place drawn from the seed.
Sabotage SabotageFor(const Round& round, U64 stream, Range range);

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_SABOTAGE_H_
