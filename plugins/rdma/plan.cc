#include "plugins/rdma/plan.h"

#include <algorithm>

namespace atomburn::rdma {
namespace {

using ledger::Kind;

// Keeps only the keys that the reason is about, so that it is reported once.
Case Unavailable(const Matrix& point, std::initializer_list<const char*> keys, std::string reason) {
  Case planned{.support = ATOMBURN_UNAVAILABLE, .reason = std::move(reason)};
  for (const char* key : keys) planned.matrix[key] = point.at(key);
  return planned;
}

Case PlanOperation(const Matrix& point, const Kind& kind, const Repertoire& offered,
                   bool has_inline_replies) {
  if (point.at("inline_reply") != "default" && !has_inline_replies) {
    return Unavailable(point, {"transport", "inline_reply"},
                       "only mlx5 adapters put replies inside completions");
  }
  // The word of an `and` or an `or` would settle without exchanges in between.
  if (kind.is_float || !offered.Has(kind.op, kind.bytes) ||
      (kind.settles && !offered.Has(Op::kExchange, kind.bytes))) {
    return Unavailable(point, {"transport", "op", "type"},
                       point.at("transport") == "verbs"
                           ? "verbs has only add and cas, on 64-bit integers"
                           : "UCX does not offer this operation natively here");
  }
  Case planned{.matrix = point};
  // Faults are planted with CAS.
  if (offered.Has(Op::kCas, kind.bytes)) ledger::SetFaults(kind, planned);
  return planned;
}

Case PlanWithoutNic(const Platform& platform, const Matrix& point, const Kind& kind) {
  if (point.at("transport") != "ucx" || point.at("agents") != "nic") {
    return Unavailable(point, {"transport", "agents"}, "there is no RDMA adapter with atomics");
  }
  Case planned = PlanOperation(point, kind, platform.shared_memory, false);
  planned.parts = {platform.socket};
  planned.note = "on UCX's shared-memory transport: no NIC was tested";
  planned.matrix.erase("agents");
  planned.matrix.erase("depth");
  return planned;
}

Case PlanOnPort(const Candidate& candidate, const Matrix& point, const Kind& kind) {
  const Port& port = candidate.port;
  const Repertoire& offered = point.at("transport") == "ucx" ? candidate.ucx : kStandardAtomics;
  Case planned = port.is_usable() ? PlanOperation(point, kind, offered, port.has_inline_replies)
                                  : Unavailable(point, {}, port.part.problem + port.idle_reason);
  planned.parts = {port.part.name};
  if (planned.support == ATOMBURN_UNAVAILABLE) return planned;
  if (point.at("agents") == "nic") {
    planned.flags = ATOMBURN_CASE_SPANS_HOSTS;
    return planned;
  }
  planned.parts.push_back(candidate.socket);
  if (port.device.atomic_cap != IBV_ATOMIC_GLOB) {
    planned.support = ATOMBURN_UNPROMISED;
    planned.reason = "the adapter is atomic only among its own operations (no IBV_ATOMIC_GLOB)";
  }
  return planned;
}

}  // namespace

bool Platform::FallsBack() const {
  return std::ranges::all_of(candidates, [](const Candidate& each) {
    return each.port.part.problem.empty() && each.port.device.atomic_cap == IBV_ATOMIC_NONE;
  });
}

std::vector<Case> PlanCases(const Platform& platform, const Matrix& point) {
  const std::optional<Kind> kind = ledger::KindOf(point);
  if (!kind) return {};
  if (platform.FallsBack()) return {PlanWithoutNic(platform, point, *kind)};

  const std::vector<Candidate>& candidates = platform.candidates;
  std::vector<Case> cases;
  cases.reserve(candidates.size());
  for (const Candidate& each : candidates) cases.push_back(PlanOnPort(each, point, *kind));

  // Whether two ports of one kind share a fabric, only a trial shows.
  const auto takes_a_peer = [&](size_t port) { return cases[port].flags != 0; };
  for (size_t a = 0; a < candidates.size(); ++a) {
    for (size_t b = a + 1; b < candidates.size(); ++b) {
      if (!takes_a_peer(a) || !takes_a_peer(b)) continue;
      if (candidates[a].port.is_ethernet() != candidates[b].port.is_ethernet()) continue;
      Case pair = cases[a];
      pair.parts.push_back(candidates[b].port.part.name);
      pair.flags = 0;
      pair.faults &= cases[b].faults;
      cases.push_back(std::move(pair));
    }
  }
  return cases;
}

}  // namespace atomburn::rdma
