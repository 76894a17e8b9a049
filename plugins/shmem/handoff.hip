#include "plugins/shmem/device_team.h"

GPU_KERNEL(RunHandOff, atomburn::shmem::Launch) {
  using namespace atomburn::shmem;
  GPU_SHARED(U64, shared, 2);
  DeviceTeam team(parameters, shared);
  HandOff<DeviceTeam>(team, parameters.orders, &parameters.state->receipt).Run();
}
