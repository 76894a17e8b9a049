// The transport of rdma-core: the standard atomics, over reliable-connected queue pairs.
#ifndef PLUGINS_RDMA_VERBS_H_
#define PLUGINS_RDMA_VERBS_H_

#include "plugins/rdma/port.h"
#include "plugins/rdma/transport.h"

namespace atomburn::rdma {

std::unique_ptr<Endpoint> OpenVerbs(const Port& port, const Capacity& capacity,
                                    InlineReply inline_reply);

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_VERBS_H_
