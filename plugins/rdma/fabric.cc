#include "plugins/rdma/fabric.h"

#include <fmt/format.h>

#include <algorithm>

namespace atomburn::rdma {
namespace {

// Time for every resend. Separate rails cost this much for each pair, so it is far below kPatience.
constexpr std::chrono::seconds kFirstReply{2};

}  // namespace

std::optional<size_t> Ends::LocalSender(size_t owner) const {
  for (size_t end = first_local(); end < first_local() + local_count(); ++end) {
    if (Sends(end, owner)) return end;
  }
  return std::nullopt;
}

Fabric::Fabric(const Ends& ends, std::vector<std::unique_ptr<Endpoint>> endpoints)
    : ends_(ends),
      endpoints_(std::move(endpoints)),
      senders_(endpoints_.front()->capacity().senders) {
  for (const auto& local : endpoints_) addresses_.push_back(local->address());
  addresses_ = ends.group.AllGather(addresses_);
}

bool Fabric::Serves(const ledger::Kind& kind) const {
  return std::ranges::all_of(endpoints_,
                             [&](const auto& local) { return local->repertoire().Serves(kind); });
}

void Fabric::Connect(size_t owner) {
  const auto [entry, is_new] = connections_.try_emplace(owner);
  if (!is_new) return;
  Connections& connections = entry->second;
  const std::optional<size_t> from = ends_.LocalSender(owner);

  const std::vector<ChannelAddress> offers = ends_.group.AllGather(Offer(owner, connections));
  std::vector<ChannelAddress> answers(offers.size());
  Together([&] {
    if (ends_.IsLocal(owner)) answers = Accept(owner, offers, connections);
  });
  answers = ends_.group.AllGather(answers);
  Together([&] {
    if (!from) return;
    const size_t first = ends_.RankOf(owner) * offers.size() + *from * senders_;
    for (size_t sender = 0; sender < senders_; ++sender) {
      connections.outgoing[sender]->Connect(addresses_[owner], answers[first + sender]);
    }
    connections.outgoing.front()->Flush(ends_.size() == 1 ? kPatience : kFirstReply);
  });
}

// Offers and answers hold one address for each sender of each end.
std::vector<ChannelAddress> Fabric::Offer(size_t owner, Connections& connections) const {
  std::vector<ChannelAddress> offers(ends_.local_count() * senders_);
  if (const std::optional<size_t> from = ends_.LocalSender(owner)) {
    for (size_t sender = 0; sender < senders_; ++sender) {
      offers[(*from - ends_.first_local()) * senders_ + sender] =
          connections.outgoing.emplace_back(endpoint(*from).Open(sender))->address();
    }
  }
  return offers;
}

std::vector<ChannelAddress> Fabric::Accept(size_t owner, const std::vector<ChannelAddress>& offers,
                                           Connections& connections) const {
  std::vector<ChannelAddress> answers(offers.size());
  for (size_t i = 0; i < offers.size(); ++i) {
    if (!ends_.Sends(i / senders_, owner)) continue;
    Channel& channel = *connections.incoming.emplace_back(endpoint(owner).Open(i % senders_));
    answers[i] = channel.address();
    channel.Connect(addresses_[i / senders_], offers[i]);
  }
  return answers;
}

void Fabric::Together(const std::function<void()>& step) const {
  std::vector<std::array<char, 128>> failures(1);
  try {
    step();
  } catch (const Unreachable& failure) {
    fmt::format_to_n(failures[0].data(), failures[0].size() - 1, "{}", failure.what());
  }
  failures = ends_.group.AllGather(failures);
  for (size_t rank = 0; rank < failures.size(); ++rank) {
    const std::string failure = failures[rank].data();
    if (failure.empty()) continue;
    throw Unreachable(failures.size() > 2 ? ends_.names[rank] + ": " + failure : failure);
  }
}

}  // namespace atomburn::rdma
