// Tells stale from corrupt from misplaced.
#ifndef PLUGINS_SHMEM_DIAGNOSIS_H_
#define PLUGINS_SHMEM_DIAGNOSIS_H_

#include <span>
#include <string>

#include "plugins/shmem/handoff.h"

namespace atomburn::shmem {

// Describes a wrong word of `stream`. `leftovers` are the last messages of earlier rounds.
std::string Diagnose(const Mismatch& mismatch, U64 stream, Range range,
                     std::span<const Payload> leftovers);

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_DIAGNOSIS_H_
