// From a point of the matrix to cases, for a machine that is only described.
#ifndef PLUGINS_GPU_PLAN_H_
#define PLUGINS_GPU_PLAN_H_

#include <string>
#include <vector>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/gpu_runtime/facts.h"

namespace atomburn::gpu {

struct DescribedGpu {
  Facts facts;
  std::string socket;       // The part that it hangs on.
  std::vector<Link> peers;  // To each GPU of the platform.
};

struct Platform {
  std::vector<DescribedGpu> gpus;
  std::string why_none;
};

std::vector<Case> PlanCases(const Platform& platform, const Matrix& point);

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_PLAN_H_
