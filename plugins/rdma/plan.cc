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

// A failed probe must not shrink the plan. The cases meet the same failure and report it against
// this port alone, or else they run.
Repertoire Expected(const UcxOffer& ucx, bool is_mlx5) {
  if (ucx.failure.empty()) return ucx.repertoire;
  return is_mlx5 ? kExtendedAtomics : kStandardAtomics;
}

std::string NoteOn(const UcxOffer& ucx) {
  if (!ucx.failure.empty()) return "UCX could not be asked what it offers (" + ucx.failure + ")";
  return ucx.transport.empty() ? "UCX has no reliable transport here"
                               : "through UCX's " + ucx.transport;
}

Case PlanOperation(const Matrix& point, const Kind& kind, const UcxOffer& ucx, bool is_mlx5) {
  if (point.at("inline_reply") != "default" && !is_mlx5) {
    return Unavailable(point, {"transport", "inline_reply"},
                       "only mlx5 adapters put replies inside completions");
  }
  const bool uses_ucx = point.at("transport") == "ucx";
  const Repertoire offered = uses_ucx ? Expected(ucx, is_mlx5) : kStandardAtomics;
  if (!offered.Serves(kind)) {
    return Unavailable(point, {"transport", "op", "type"},
                       uses_ucx ? NoteOn(ucx) + ": this operation is not offered natively"
                                : "verbs has only add and cas, on 64-bit integers");
  }
  Case planned{.matrix = point, .note = uses_ucx ? NoteOn(ucx) : ""};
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
  Case planned = port.is_usable() ? PlanOperation(point, kind, candidate.ucx, port.is_mlx5)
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
      if (cases[b].note != pair.note) pair.note += "; " + cases[b].note;
      pair.faults &= cases[b].faults;
      cases.push_back(std::move(pair));
    }
  }
  return cases;
}

}  // namespace atomburn::rdma
