#include "daemon/config/allocation.h"

#include <cstdlib>
#include <map>

#include "daemon/config/values.h"

namespace atomburn {
namespace {

struct Node {
  size_t place;
  std::string spelling;
};

// By name in lower case.
std::map<std::string, Node> Nodes() {
  const char* list = std::getenv(kAllocationVariable);
  std::map<std::string, Node> nodes;
  for (const std::string& name : ExpandHostList(list == nullptr ? "" : list)) {
    nodes.emplace(Lower(name), Node{nodes.size(), name});
  }
  return nodes;
}

}  // namespace

Strings InSlurmsOrder(Strings hosts) {
  const auto nodes = Nodes();
  std::ranges::stable_sort(hosts, {}, [&](const std::string& host) {
    return nodes.contains(host) ? nodes.at(host).place : nodes.size();
  });
  return hosts;
}

Strings InSlurmsSpelling(Strings hosts) {
  const auto nodes = Nodes();
  for (std::string& host : hosts) {
    if (nodes.contains(host)) host = nodes.at(host).spelling;
  }
  return hosts;
}

}  // namespace atomburn
