// The ranks of a job, joined through MPI.
#ifndef PLUGINS_MPI_WORLD_H_
#define PLUGINS_MPI_WORLD_H_

#include <string>

#include "plugins/api/atomburn_abi.h"

namespace atomburn::mpi {

// Starts MPI, for Plugin::Join. Only the calling thread may use it. Every wait yields the
// processor, so there may be more ranks than cores. A failure, now or in any later MPI call, ends
// the process with MPI's own message.
AtomburnGroup Join();

// As in "MPICH 5.0.2". Needs no Join.
std::string Version();

}  // namespace atomburn::mpi

#endif  // PLUGINS_MPI_WORLD_H_
