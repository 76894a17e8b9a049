// The processors that this process may use.
#ifndef PLUGINS_TOPOLOGY_TOPOLOGY_H_
#define PLUGINS_TOPOLOGY_TOPOLOGY_H_

#include <sched.h>

#include <string>
#include <vector>

#include "plugins/api/atomburn_plugin.h"

namespace atomburn {

struct Socket {
  Part part;
  std::vector<int> cpus;  // One thread of each core first, then their siblings.
};

// Sockets that have a usable CPU. Never empty.
std::vector<Socket> FindSockets();

// The CPUs of the sockets among `parts`, taking from each socket in turn. Other parts are ignored.
std::vector<int> CpusOf(const std::vector<Socket>& sockets, const std::vector<std::string>& parts);

// The socket that a PCI device hangs on, or the first if the kernel does not say.
const Socket& SocketNear(const std::vector<Socket>& sockets, const std::string& pci_bus_id);

// Of the first CPU; 0 if it has none.
size_t Level3CacheBytes();

void PinThisThread(int cpu);

// Holds this thread on one CPU for a while, and then gives it back those that it had.
class Pinned {
 public:
  explicit Pinned(int cpu);
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned();

 private:
  cpu_set_t before_[8]{};  // Linux has at most 8,192 CPUs.
};

}  // namespace atomburn

#endif  // PLUGINS_TOPOLOGY_TOPOLOGY_H_
