// From a point of the matrix to cases.
#ifndef PLUGINS_SHMEM_PLAN_H_
#define PLUGINS_SHMEM_PLAN_H_

#include <string>
#include <vector>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/gpu_runtime/back_end.h"
#include "plugins/topology/topology.h"

namespace atomburn::shmem {

struct Hardware {
  std::vector<Socket> sockets;
  uint64_t shared_memory_bytes;  // Free, in /dev/shm.
  std::vector<gpu::Device*> gpus;
  std::string why_no_gpu;
};

// Rank r of a case runs on its part r, modulo the number of parts.
std::vector<Case> PlanCases(const Hardware& hardware, const Matrix& point);

inline bool IsCopy(const Matrix& matrix) {
  return matrix.at("test") == "put" || matrix.at("test") == "get";
}

// What a case needs of each rank's share.
size_t HeapBytes(const Matrix& matrix);

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_PLAN_H_
