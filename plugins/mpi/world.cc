#include "plugins/mpi/world.h"

#include <mpi.h>
#include <net/if.h>
#include <ucs/config/global_opts.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string_view>

#include "plugins/mpi/janitor.h"

namespace atomburn::mpi {
namespace {

// Only mpiexec.hydra starts ranks on other hosts, and it tells each how many share its own.
bool OnOneHost() {
  const char* here = std::getenv("MPI_LOCALNRANKS");
  const char* all = std::getenv("PMI_SIZE");
  return here == nullptr || all == nullptr || std::string_view(here) == all;
}

// Otherwise MPI takes the adapters under test, and one that is sick stalls the jobs of all others.
// UCT, through which the rdma plugin reaches them, reads neither variable.
void PreferTcp() {
  // Half of a choice, completed from here, could leave MPI with no device at all.
  if (std::getenv("UCX_TLS") != nullptr || std::getenv("UCX_NET_DEVICES") != nullptr) return;
  setenv("UCX_TLS", "tcp,self", /*overwrite=*/0);
  const char* interface = std::getenv("HYDRA_IFACE");
  // It names an interface of the first host, which this one may lack.
  if (interface == nullptr || if_nametoindex(interface) == 0) return;
  setenv("UCX_NET_DEVICES", interface, /*overwrite=*/0);
  setenv("UCX_TCP_BRIDGE_ENABLE", "y", /*overwrite=*/0);  // In case it is one.
}

void Configure() {
  // MPI carries host memory only. These modules would open every GPU, however sick.
  ucs_global_opts_set_value("MODULES", "^cuda,rocm,ze,gda");
  if (OnOneHost()) {
    // Otherwise UCX listens on every interface and sends through every NIC.
    setenv("UCX_TLS", "self,posix,sysv", /*overwrite=*/1);
  } else {
    PreferTcp();
  }
  // Makes MPICH's own waits yield.
  setenv("MPIR_CVAR_CH4_PROGRESS_THROTTLE", "1", /*overwrite=*/0);
  setenv("MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT", "64", /*overwrite=*/0);
}

// MPICH keeps its message queues in a named file until MPI_Finalize, which a killed rank never
// reaches. Once every rank has mapped the file, nobody needs the name.
void UnlinkSharedMemory() {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    const size_t path = line.find("/dev/shm/mpich_");
    if (path != std::string::npos && !line.ends_with("(deleted)")) unlink(&line[path]);
  }
}

void Barrier() { MPI_Barrier(MPI_COMM_WORLD); }

void AllGather(const void* mine, size_t bytes_each, void* all) {
  const auto count = static_cast<MPI_Count>(bytes_each);
  MPI_Allgather_c(mine, count, MPI_BYTE, all, count, MPI_BYTE, MPI_COMM_WORLD);
}

void Leave() { MPI_Finalize(); }

}  // namespace

AtomburnGroup Join() {
  Configure();
  const Janitor janitor;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  Barrier();
  UnlinkSharedMemory();

  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return {static_cast<uint32_t>(rank), static_cast<uint32_t>(size), Barrier, AllGather, Leave};
}

std::string Version() { return "MPICH " MPICH_VERSION; }

}  // namespace atomburn::mpi
