#ifndef DAEMON_WORKER_LOADER_H_
#define DAEMON_WORKER_LOADER_H_

#include <string>

#include "plugins/api/atomburn_abi.h"

namespace atomburn {

// Loads a plugin for the rest of the process's life, or throws the reason for refusing it.
const AtomburnPlugin& LoadPlugin(const std::string& file);

}  // namespace atomburn

#endif  // DAEMON_WORKER_LOADER_H_
