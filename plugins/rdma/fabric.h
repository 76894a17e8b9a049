// The ports of a job, connected through one transport.
#ifndef PLUGINS_RDMA_FABRIC_H_
#define PLUGINS_RDMA_FABRIC_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/rdma/transport.h"

namespace atomburn::rdma {

// The ports of a job are its ends. One process has one or two, or each rank has one. At any time
// one end owns the words and all others send to it; an end that is alone sends to itself.
struct Ends {
  std::vector<std::string> names;
  Group group;

  size_t size() const { return names.size(); }
  size_t local_count() const { return size() / group.size(); }
  size_t first_local() const { return group.rank() * local_count(); }
  size_t RankOf(size_t end) const { return end / local_count(); }
  bool IsLocal(size_t end) const { return RankOf(end) == group.rank(); }

  bool Sends(size_t end, size_t owner) const { return end != owner || size() == 1; }
  size_t sending_count() const { return size() == 1 ? 1 : size() - 1; }
  // The end of this process that sends to `owner`. There is at most one.
  std::optional<size_t> LocalSender(size_t owner) const;
};

// Every rank makes the same calls.
class Fabric {
 public:
  // `endpoints` are those of the local ends, all of one capacity.
  Fabric(const Ends& ends, std::vector<std::unique_ptr<Endpoint>> endpoints);

  Endpoint& endpoint(size_t end) const { return *endpoints_.at(end - ends_.first_local()); }

  // Whether all local ends have the operation.
  bool Serves(const ledger::Kind& kind) const;

  // Connects every sender to `owner`, unless that is done. If some cannot reach it, all ranks
  // throw Unreachable, and the fabric is of no more use.
  void Connect(size_t owner);

  Channel& channel(size_t owner, size_t sender) const {
    return *connections_.at(owner).outgoing.at(sender);
  }

 private:
  struct Connections {
    std::vector<std::unique_ptr<Channel>> outgoing, incoming;
  };

  std::vector<ChannelAddress> Offer(size_t owner, Connections& connections) const;
  std::vector<ChannelAddress> Accept(size_t owner, const std::vector<ChannelAddress>& offers,
                                     Connections& connections) const;
  // Runs a step that may throw Unreachable on some ranks, and makes all throw if it did.
  void Together(const std::function<void()>& step) const;

  const Ends& ends_;
  std::vector<std::unique_ptr<Endpoint>> endpoints_;
  size_t senders_;
  std::vector<EndpointAddress> addresses_;  // Of all ends.
  std::map<size_t, Connections> connections_;
};

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_FABRIC_H_
