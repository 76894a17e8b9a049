// One rank of a job.
#ifndef PLUGINS_SHMEM_RUNNER_H_
#define PLUGINS_SHMEM_RUNNER_H_

#include <memory>

#include "plugins/api/atomburn_plugin.h"

namespace atomburn::shmem {

// Sets up and checks the memory that the job's cases need. All ranks call it together.
std::unique_ptr<Runner> StartRank(const Job& job);

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_RUNNER_H_
