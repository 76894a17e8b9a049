// Owners for what verbs and UCX hand out.
#ifndef PLUGINS_RDMA_OWNED_H_
#define PLUGINS_RDMA_OWNED_H_

#include <memory>

namespace atomburn::rdma {

template <auto kRelease>
struct Releaser {
  void operator()(auto* handle) const { kRelease(handle); }
};

template <class T, auto kRelease>
using Owned = std::unique_ptr<T, Releaser<kRelease>>;

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_OWNED_H_
