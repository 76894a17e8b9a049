// The transport of UCX, which also has the extended atomics of mlx5 adapters. A null port stands
// for UCX's shared-memory transport.
#ifndef PLUGINS_RDMA_UCX_H_
#define PLUGINS_RDMA_UCX_H_

#include "plugins/rdma/port.h"
#include "plugins/rdma/transport.h"

namespace atomburn::rdma {

UcxOffer ProbeUcx(const Port* port);

std::unique_ptr<Endpoint> OpenUcx(const Port* port, const Capacity& capacity,
                                  InlineReply inline_reply);

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_UCX_H_
