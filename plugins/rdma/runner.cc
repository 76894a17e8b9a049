#include "plugins/rdma/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "plugins/rdma/contest.h"
#include "plugins/rdma/ucx.h"
#include "plugins/rdma/verbs.h"
#include "plugins/topology/topology.h"

namespace atomburn::rdma {
namespace {

// An end in this process.
struct Station {
  std::optional<Port> port;  // None for shared memory.
  std::vector<int> cpus;
  std::optional<Crew> crew;
};

// What one transport has found. Another may fare differently, as in another partition.
struct Reach {
  bool answered = false;
  std::string why_not;
};

Ends EndsOf(const Job& job) {
  Ends ends{.group = job.group};
  std::ranges::copy_if(job.parts, std::back_inserter(ends.names),
                       [](const std::string& part) { return LocalName(part).starts_with("nic:"); });
  if (ends.names.empty()) ends.names = {job.parts.at(0)};
  return ends;
}

// `lead` is the first port that this process serves.
void Equip(Station& station, const std::string& name, const std::string& lead, size_t threads) {
  const std::vector<Socket> sockets = FindSockets();
  if (!LocalName(name).starts_with("nic:")) {
    station.cpus = CpusOf(sockets, {name});
    return;
  }
  const std::vector<Port> ports = ListPorts();
  const auto find = [&](const std::string& part) {
    return std::ranges::find(ports, LocalName(part), [](auto& port) { return port.part.name; });
  };
  const auto found = find(name);
  if (found == ports.end()) throw std::runtime_error(name + " is gone; see the kernel's log");
  Port& port = station.port.emplace(*found);
  Examine(port);
  if (!port.is_usable()) {
    throw std::runtime_error(fmt::format("{}: {}{}", name, port.part.problem, port.idle_reason));
  }
  // Jobs run side by side, so each starts at other CPUs. The ports of one job send in turn.
  station.cpus = SocketNear(sockets, port.part.pci_bus_id).cpus;
  const size_t first = (find(lead) - ports.begin()) * threads % station.cpus.size();
  std::ranges::rotate(station.cpus, station.cpus.begin() + first);
}

class RdmaRunner : public Runner {
 public:
  explicit RdmaRunner(const Job& job)
      : cases_(job.cases.begin(), job.cases.end()),
        ends_(EndsOf(job)),
        stations_(ends_.local_count()) {
    for (const Settings& settings : cases_) {
      capacity_.senders = std::max(capacity_.senders, settings.senders);
      capacity_.depth = std::max(capacity_.depth, settings.depth);
    }
    const std::span local = std::span(ends_.names).subspan(ends_.first_local());
    for (size_t i = 0; i < stations_.size(); ++i) {
      Equip(stations_[i], local[i], local[0], capacity_.senders);
    }
  }

  // The seed picks the owner. A case's first stress round has two in turn, so that even a single
  // round tests both directions of a pair.
  Result Run(const Round& round) override {
    const size_t owner = (round.seed >> 32 ^ round.seed) % ends_.size();
    if (ends_.size() == 1 || round.mode != ATOMBURN_STRESS || both_ways_.contains(round.case_index))
      return RunWithOwner(owner, round);

    Round half = round;
    half.seconds /= 2;
    Result first = RunWithOwner(owner, half);
    if (first.status != ATOMBURN_PASSED) return first;
    half.seed = ledger::Derive(round.seed, 0);
    Result both = RunWithOwner((owner + 1) % ends_.size(), half);
    if (both.status == ATOMBURN_PASSED) both_ways_.insert(round.case_index);
    both.operations += first.operations;
    both.attempted += first.attempted;
    both.effective += first.effective;
    both.contended += first.contended;
    return both;
  }

 private:
  Result RunWithOwner(size_t owner, const Round& round) {
    const Settings& settings = cases_.at(round.case_index);
    Reach& reach = reaches_[settings.uses_ucx];
    if (!reach.why_not.empty()) return {.status = ATOMBURN_UNSUPPORTED, .message = reach.why_not};
    Result result;
    try {
      Fabric& fabric = FabricFor(settings);
      if (!fabric.Serves(settings.kind)) {
        return {
            .status = ATOMBURN_SOFTWARE_ERROR,
            .message = "UCX lacks this operation, which was expected of it; start atomburn again"};
      }
      fabric.Connect(owner);
      reach.answered = true;
      result = Contest{settings, ends_, fabric, owner, CrewFor(settings, owner), round}.Run();
    } catch (const Unreachable& failure) {
      result = NoAnswer(reach, failure.what());
    } catch (const OverLimit& failure) {
      result = {.status = ATOMBURN_SOFTWARE_ERROR, .message = failure.what()};
    } catch (const std::runtime_error& failure) {
      result = {.status = ATOMBURN_ERROR, .message = failure.what()};
    }
    if (result.status != ATOMBURN_PASSED) result.message = Route(owner) + ": " + result.message;
    if (result.status == ATOMBURN_UNSUPPORTED) reach.why_not = result.message;
    return result;
  }

  Result NoAnswer(const Reach& reach, const std::string& failure) const {
    if (reach.answered || ends_.size() == 1) {
      return {.status = ATOMBURN_ERROR,
              .message = failure + "; check the cables, the switch and the ports' error counters"};
    }
    return {.status = ATOMBURN_UNSUPPORTED,
            .message = fmt::format("not reachable ({}), as on separate rails", failure)};
  }

  std::string Route(size_t owner) const {
    if (!stations_.front().port) return "in the shared memory of " + ends_.names[owner];
    const std::optional<size_t> from = ends_.size() == 2 ? 1 - owner : ends_.LocalSender(owner);
    return fmt::format("from {} to {}", ends_.size() > 2 ? "all others" : ends_.names[*from],
                       ends_.names[owner]);
  }

  Fabric& FabricFor(const Settings& settings) {
    const std::pair key(settings.uses_ucx, settings.inline_reply);
    if (const auto found = fabrics_.find(key); found != fabrics_.end()) return found->second;
    std::vector<std::unique_ptr<Endpoint>> endpoints;
    for (const Station& station : stations_) {
      const Port* port = station.port ? &*station.port : nullptr;
      endpoints.push_back(settings.uses_ucx
                              ? OpenUcx(port, capacity_, settings.inline_reply)
                              : OpenVerbs(station.port.value(), capacity_, settings.inline_reply));
    }
    return fabrics_.try_emplace(key, ends_, std::move(endpoints)).first->second;
  }

  Crew* CrewFor(const Settings& settings, size_t owner) {
    const std::optional<size_t> from = ends_.LocalSender(owner);
    if (!from) return nullptr;
    Station& station = stations_[*from - ends_.first_local()];
    if (!station.crew || station.crew->size() != settings.threads()) {
      station.crew.emplace(settings.threads(), station.cpus);
    }
    return &*station.crew;
  }

  std::vector<Settings> cases_;
  std::set<size_t> both_ways_;  // The cases that have passed with two owners.
  Ends ends_;
  std::vector<Station> stations_;
  Capacity capacity_;  // Enough for every case, so that none has to connect anew.
  std::map<std::pair<bool, InlineReply>, Fabric> fabrics_;
  std::array<Reach, 2> reaches_;  // Through verbs, and through UCX.
};

}  // namespace

std::unique_ptr<Runner> StartRunner(const Job& job) { return std::make_unique<RdmaRunner>(job); }

}  // namespace atomburn::rdma
