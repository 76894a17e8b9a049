// The Slurm allocation that this process runs in. Outside one, hosts are left as they are.
#ifndef DAEMON_CONFIG_ALLOCATION_H_
#define DAEMON_CONFIG_ALLOCATION_H_

#include "daemon/base/text.h"

namespace atomburn {

// Slurm numbers ranks in the order of its allocation, whatever order they were asked for in.
Strings InSlurmsOrder(Strings hosts);

// Hosts are kept in lower case, but Slurm knows a node by one spelling only.
Strings InSlurmsSpelling(Strings hosts);

}  // namespace atomburn

#endif  // DAEMON_CONFIG_ALLOCATION_H_
