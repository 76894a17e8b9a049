// A round of `atomics` or `rma`.
#ifndef PLUGINS_SHMEM_ATOMICS_ROUND_H_
#define PLUGINS_SHMEM_ATOMICS_ROUND_H_

#include "plugins/shmem/arena.h"

namespace atomburn::shmem {

// All ranks contend for words in the share of one, which is drawn from the seed. All get the same
// result. `names` has one for each rank, for evidence.
Result RunAtomicsRound(Arena& arena, const Group& group, const std::vector<std::string>& names,
                       const Round& round, const Matrix& matrix);

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_ATOMICS_ROUND_H_
