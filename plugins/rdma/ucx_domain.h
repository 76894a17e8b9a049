// A device as UCX's transport layer (UCT) opens it. The layer above, UCP, is no use here: it falls
// back to software atomics without a word.
#ifndef PLUGINS_RDMA_UCX_DOMAIN_H_
#define PLUGINS_RDMA_UCX_DOMAIN_H_

#include <uct/api/uct.h>

#include <string>

#include "plugins/rdma/port.h"
#include "plugins/rdma/transport.h"

namespace atomburn::rdma {

// UCX has no reliable transport for this adapter.
struct NoUcxTransport : std::runtime_error {
  using runtime_error::runtime_error;
};

void CheckUcx(ucs_status_t status, const char* call);

// What one thread needs to send.
struct UcxInterface {
  Owned<ucs_async_context_t, ucs_async_context_destroy> async;
  Owned<uct_worker, uct_worker_destroy> worker;
  Owned<uct_iface, uct_iface_close> iface;
  uct_iface_attr_t attributes;
};

class UcxDomain {
 public:
  // Without a port, it is the shared-memory transport.
  explicit UcxDomain(const Port* port);

  uct_component_h component() const { return component_; }
  uct_md_h md() const { return md_.get(); }
  const std::string& transport() const { return transport_; }
  bool is_shared_memory() const { return is_shared_memory_; }

  // CheckUcx, for a call that pins memory.
  void CheckPinning(ucs_status_t status, const char* call) const;

  UcxInterface OpenInterface(size_t depth, InlineReply inline_reply) const;

 private:
  void ChooseTransport();

  bool is_shared_memory_;
  uct_component_h component_;
  Owned<uct_md, uct_md_close> md_;
  std::string device_, transport_;
};

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_UCX_DOMAIN_H_
