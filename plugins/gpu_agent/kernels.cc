#include "plugins/gpu_agent/kernels.h"

#include <algorithm>

#include "plugins/gpu_runtime/build.h"

namespace atomburn::gpu {

// Deferred, so whichever thread first waits for the code compiles it.
const Kernels::Code& Kernels::CodeOf(const Device& device, const Source& source) {
  Code& code = code_[{device.facts().architecture, source.text, source.any_memory}];
  if (!code.valid()) {
    code = std::async(std::launch::deferred, [&device, source] { return Build(device, source); });
  }
  return code;
}

void Kernels::Prefetch(const Device& device, const std::vector<Source>& sources) {
  std::vector<Code> queue;
  for (const Source& source : sources) {
    const size_t known = code_.size();
    const Code& code = CodeOf(device, source);
    if (code_.size() > known) queue.push_back(code);
  }
  const size_t threads = std::clamp<size_t>(std::thread::hardware_concurrency() / 2, 1, 8);
  for (size_t first = 0; first < std::min(threads, queue.size()); ++first) {
    compilers_.emplace_back([=](const std::stop_token& stop) {
      for (size_t i = first; i < queue.size() && !stop.stop_requested(); i += threads) {
        queue[i].wait();
      }
    });
  }
}

Kernels::~Kernels() {
  for (std::jthread& compiler : compilers_) compiler.request_stop();
}

const Kernel& Kernels::Get(Device& device, const Source& source, const char* name) {
  const Code& code = CodeOf(device, source);
  Kernel& kernel = loaded_[{&device, &code}];
  if (kernel.function == nullptr) kernel = device.Load(code.get(), name);
  return kernel;
}

}  // namespace atomburn::gpu
