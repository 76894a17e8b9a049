// Which atomics a platform promises, from nothing but what it reports.
#ifndef PLUGINS_GPU_AGENT_PROMISE_H_
#define PLUGINS_GPU_AGENT_PROMISE_H_

#include <span>
#include <string>

#include "plugins/gpu_agent/variant.h"

namespace atomburn::gpu {

// A GPU that contends, and its way to the words.
struct Route {
  const Facts* gpu;
  const Link* link;  // Null if they are in its own memory.
};

struct Promise {
  AtomburnSupport support = ATOMBURN_PROMISED;
  std::string reason;
};

// `routes` has each GPU once. `with_host` says whether host threads contend too.
Promise PromiseFor(const Variant& variant, std::span<const Route> routes, bool with_host);

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_AGENT_PROMISE_H_
