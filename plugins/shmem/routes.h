// How GPUs reach the memory of one of them.
#ifndef PLUGINS_SHMEM_ROUTES_H_
#define PLUGINS_SHMEM_ROUTES_H_

#include <deque>
#include <span>
#include <vector>

#include "plugins/gpu_agent/promise.h"

namespace atomburn::shmem {

class Routes {
 public:
  Routes(const std::vector<gpu::Device*>& devices, const gpu::Device& owner) {
    for (const gpu::Device* device : devices) {
      const bool kin = device->facts().vendor == owner.facts().vendor;
      links_.push_back(kin ? device->LinkTo(owner) : gpu::Link{});
      routes_.push_back({&device->facts(), device == &owner ? nullptr : &links_.back()});
    }
  }
  Routes(const Routes&) = delete;

  std::span<const gpu::Route> get() const { return routes_; }

 private:
  std::deque<gpu::Link> links_;
  std::vector<gpu::Route> routes_;
};

// How ranks work on each other's GPU memory.
inline gpu::Variant VariantOf(const ledger::Kind& kind) {
  return {.kind = kind, .scope = gpu::Scope::kSystem, .memory = gpu::MemoryKind::kFine};
}

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_ROUTES_H_
