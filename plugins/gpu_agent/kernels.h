// The kernels of one job, compiled ahead of need and loaded once.
#ifndef PLUGINS_GPU_AGENT_KERNELS_H_
#define PLUGINS_GPU_AGENT_KERNELS_H_

#include <future>
#include <map>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "plugins/gpu_runtime/back_end.h"

namespace atomburn::gpu {

class Kernels {
 public:
  ~Kernels();

  // Compiles these in the background, in order.
  void Prefetch(const Device& device, const std::vector<Source>& sources);

  // The source's one kernel.
  const Kernel& Get(Device& device, const Source& source, const char* name);

 private:
  using Code = std::shared_future<std::string>;

  const Code& CodeOf(const Device& device, const Source& source);

  std::map<std::tuple<std::string, std::string, bool>, Code> code_;
  std::map<std::pair<const Device*, const Code*>, Kernel> loaded_;
  std::vector<std::jthread> compilers_;
};

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_AGENT_KERNELS_H_
