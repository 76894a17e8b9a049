// The rounds of one job.
#ifndef PLUGINS_RDMA_RUNNER_H_
#define PLUGINS_RDMA_RUNNER_H_

#include <memory>

#include "plugins/api/atomburn_plugin.h"

namespace atomburn::rdma {

// A job that names no NIC runs on UCX's shared-memory transport.
std::unique_ptr<Runner> StartRunner(const Job& job);

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_RUNNER_H_
