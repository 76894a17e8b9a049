// The heap in host memory: an MPI shared window.
#ifndef PLUGINS_SHMEM_HOST_HEAP_H_
#define PLUGINS_SHMEM_HOST_HEAP_H_

#include <memory>

#include "plugins/shmem/arena.h"

namespace atomburn::shmem {

// Each rank's share lies on the socket where that rank is running.
std::unique_ptr<Heap> MakeHostHeap(const Group& group, size_t bytes_each);

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_HOST_HEAP_H_
