// JSON for a type that the protocol and the store share.
#ifndef DAEMON_WORKER_PROTOCOL_JSON_H_
#define DAEMON_WORKER_PROTOCOL_JSON_H_

#include "daemon/base/json.h"
#include "daemon/worker/protocol.h"

namespace atomburn {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Part, name, model, serial, firmware, slot, device, pci_bus_id,
                                   problem)

}  // namespace atomburn

#endif  // DAEMON_WORKER_PROTOCOL_JSON_H_
