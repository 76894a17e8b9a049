#include "daemon/schedule/plan.h"

#include <fmt/format.h>

#include "daemon/base/names.h"
#include "daemon/base/system.h"
#include "daemon/config/allocation.h"

namespace atomburn {
namespace {

std::string CanonicalHost(const std::string& host) {
  return host.empty() || IsThisHost(host) ? ThisHost() : host;
}

bool AnyIsNamed(const Strings& parts, const std::string& entry) {
  return std::ranges::any_of(parts,
                             [&](const std::string& part) { return NamesPart(entry, part); });
}

CaseRecord Unsupported(const std::string& reason) {
  return {.reason = Symbol(reason), .outcome = Outcome::kUnsupported, .planned = true};
}

CaseRecord RecordOf(const Workload& workload, const DescribedCase& described) {
  const bool unpromised = described.support == ATOMBURN_UNPROMISED;
  if (described.support != ATOMBURN_PROMISED && (!unpromised || !workload.force)) {
    return Unsupported(described.reason);
  }
  if (described.parts.empty()) return Unsupported("the plugin names no part for it");
  if (!workload.hosts.empty() && (described.flags & ATOMBURN_CASE_SPANS_HOSTS) == 0) {
    return Unsupported("it does not run across hosts");
  }
  return {.note = Symbol(unpromised ? "forced: " + described.reason : described.note),
          .faults = described.faults,
          .blind_faults = described.blind_faults,
          .planned = true,
          .runnable = true,
          .once = (described.flags & ATOMBURN_CASE_ONCE) != 0,
          .forced = unpromised};
}

// A drill that cannot set off the alarm would pass for the wrong reason.
void DropIfFaultCannotShow(AtomburnFault fault, CaseRecord& record) {
  if (!record.runnable || fault >= ATOMBURN_FAULT_HANG) return;
  if ((record.faults >> fault & 1) == 0) {
    record = Unsupported(fmt::format("the fault '{}' does not apply to it", FaultNames()[fault]));
  } else if ((record.blind_faults >> fault & 1) != 0) {
    record = Unsupported(
        fmt::format("the fault '{}' is a blind spot of its check", FaultNames()[fault]));
  }
}

}  // namespace

bool IsInjected(const Workload& workload, const Strings& parts) {
  return workload.inject.fault != ATOMBURN_FAULT_NONE &&
         (workload.inject.part.empty() || Involves(parts, workload.inject.part));
}

Planner::Planner(Config config, Filter filter)
    : filter_(std::move(filter)), plan_{std::move(config), filter_.text()} {
  const auto removed = std::erase_if(plan_.config.workloads, [&](const Workload& workload) {
    return !filter_.AdmitsWorkload(workload);
  });
  if (removed > 0 && workloads().empty()) throw UsageError("nothing matches" + filter_.text());
}

void Planner::AddPart(const std::string& host, const std::string& plugin, Part part) {
  part.name = PartOn(host, part.name);
  FoundPart& found = plan_.parts[part.name];
  // Several plugins may find one part. The one named after its kind knows it best.
  if (found.finder.empty() || plugin == KindOf(part.name))
    found = {std::move(part), plugin, found.planned};
}

void Planner::AddVersion(const std::string& host, const std::string& plugin,
                         const std::string& component, const std::string& version) {
  auto& versions = plan_.versions[plugin];
  const auto [known, fresh] = versions.emplace(component, version);
  if (!fresh && known->second != version) versions[component + " on " + host] = version;
}

bool Planner::Admits(const Workload& workload, const Strings& parts) const {
  return filter_.AdmitsParts(parts) && KeepsWithin(parts, workload.parts);
}

void Planner::AddCase(const std::string& host, const Workload& workload,
                      const DescribedCase& described) {
  Strings parts = described.parts;
  for (std::string& part : parts) part = PartOn(host, part);
  // A case without parts says why there are none, which `parts` should not hide.
  if (!parts.empty() && !KeepsWithin(parts, workload.parts)) return;
  Offer& offer = offered_[workload.name];
  CaseRecord record = RecordOf(workload, described);
  if (record.runnable) {
    offer.parts.insert(parts.begin(), parts.end());
    offer.injected |= IsInjected(workload, parts);
  }
  if (!filter_.AdmitsParts(parts)) return;
  if (!host.empty() && parts.size() == 1) idleness_[workload.name][host].Add(parts[0], described);
  // One that cannot run may stand for many points, and so lack their keys.
  static const Axes kNone;
  const Axes& stands_for = described.support == ATOMBURN_UNAVAILABLE ? workload.matrix : kNone;
  if (!filter_.AdmitsMatrix(described.matrix, stands_for)) return;
  if (host.empty() && !filter_.AdmitsSite(parts)) return;
  admitted_.insert(workload.name);
  if (++cases_ > kMaxCases) return;

  if (IsInjected(workload, parts) ||
      (!host.empty() && workload.inject.fault != ATOMBURN_FAULT_NONE)) {
    DropIfFaultCannotShow(workload.inject.fault, record);
  }
  for (const std::string& part : parts) plan_.parts[part].planned |= record.runnable;
  const Symbol matrix(described.matrix);
  if (host.empty()) {
    plan_.sites[{workload.name, parts, {}, std::max(described.ranks, 1U)}].emplace(matrix, record);
  } else if (parts.size() == 1 && (described.flags & ATOMBURN_CASE_SPANS_HOSTS) != 0) {
    seats_[workload.name][host][described.parts[0]].emplace(matrix, record);
  } else if (parts.size() < 2) {  // Pairs within a host have no place in a tournament.
    plan_.sites[{workload.name}].emplace(matrix, record);
  }
}

void Planner::Idleness::Add(const std::string& part, const DescribedCase& described) {
  if (described.matrix.empty() && described.support == ATOMBURN_UNAVAILABLE) {
    parts[described.reason].insert(part);
  } else {
    has_other_parts = true;
  }
}

std::string Planner::Idleness::Text() const {
  Strings sentences;
  for (const auto& [reason, names] : parts)
    sentences.push_back(Join({names.begin(), names.end()}, ", ") + ": " + reason);
  return Join(sentences, ". ");
}

void Planner::EndSurvey(const std::string& host, const std::string& plugin,
                        const std::string& problem) {
  if (problem.empty()) {
    plan_.surveyed.emplace(CanonicalHost(host), plugin);
  } else {
    plan_.gaps.push_back(fmt::format("plugin {} could not look at {}: {}", plugin,
                                     host.empty() ? "this machine" : "host " + host, problem));
  }
}

void Planner::AddRack(const Workload& workload) {
  if (workload.hosts == Strings{kNoAllocation}) {
    plan_.sites[{workload.name}][{}] = Unsupported("`hosts: slurm` needs a Slurm allocation");
    return;
  }
  if (!seats_.contains(workload.name)) {
    CheckUnseatedRack(workload);
    return;
  }
  const Strings hosts = InSlurmsOrder(workload.hosts);
  std::vector<Rack::Seats> seats;
  for (const std::string& host : hosts) {
    seats.push_back(std::move(seats_[workload.name][host]));
    if (seats.back().empty()) CheckUnseatedHost(workload, host);
  }
  plan_.racks.emplace(workload.name,
                      Rack(workload.name, hosts, std::move(seats), !filter_.has_site()));
}

// `optional` excuses a host that lacks the hardware, but not one that has it and cannot use it.
void Planner::CheckUnseatedHost(const Workload& workload, const std::string& host) {
  if (!plan_.surveyed.contains({CanonicalHost(host), workload.plugin})) return;
  const std::string gap = fmt::format("host {} has no part for workload '{}'", host, workload.name);
  if (const Idleness& idle = idleness_[workload.name][host]; !idle.parts.empty()) {
    plan_.gaps.push_back(
        fmt::format("{} ({}). Mend that, or take it out of `hosts`", gap, idle.Text()));
  } else if (!workload.optional && filter_.Parts().empty()) {
    plan_.gaps.push_back(gap);
  }
}

// One reason for all the hosts, since a dead switch takes down every port.
void Planner::CheckUnseatedRack(const Workload& workload) {
  if (!workload.optional) return;  // Having nothing to run already bars a pass.
  for (const std::string& host : workload.hosts) {
    const Idleness& idle = idleness_[workload.name][host];
    // With no host to compare with, an idle port beside a live one is taken for a spare.
    if (idle.parts.empty() || idle.has_other_parts) continue;
    plan_.gaps.push_back(fmt::format(
        "no host has a part for workload '{0}' ({1}). Mend that, or add --skip workload={0}",
        workload.name, idle.Text()));
    return;
  }
}

void Planner::CheckNamedParts() {
  const Strings names = KeysOf(plan_.parts);
  for (const std::string& entry : filter_.Parts()) {
    if (AnyIsNamed(names, entry)) continue;
    throw UsageError(
        fmt::format("the filter part={} matches nothing; {}", entry, Suggest(entry, names)));
  }
  for (const Workload& workload : workloads()) {
    const Offer offer = offered_.contains(workload.name) ? offered_.at(workload.name) : Offer();
    const Strings used(offer.parts.begin(), offer.parts.end());
    Strings unused = workload.optional ? Strings() : workload.parts;
    // A socket may be named only to say which one the cases that need one should take.
    std::erase_if(unused, [&](const std::string& entry) {
      return AnyIsNamed(KindOf(entry) == "cpu" ? names : used, entry);
    });
    // Across hosts, sites are made later, from these parts.
    const bool injected = workload.hosts.empty() ? offer.injected : IsInjected(workload, used);
    if (!workload.inject.part.empty() && !used.empty() && !injected)
      unused.push_back(workload.inject.part);
    for (const std::string& entry : unused) {
      plan_.gaps.push_back(fmt::format("workload '{}' names {}, but {}", workload.name, entry,
                                       AnyIsNamed(names, entry) || Involves(names, entry)
                                           ? "has no runnable case there"
                                           : "it is not here; " + Suggest(entry, names)));
    }
  }
}

void Planner::CheckProblems() {
  for (auto& [name, part] : plan_.parts) {
    part.identity.name = name;
    const auto wants_it = [&](const Workload& workload) {
      return workload.plugin == part.finder && Admits(workload, {name});
    };
    if (part.identity.problem.empty() || std::ranges::none_of(workloads(), wants_it)) continue;
    plan_.gaps.push_back(
        fmt::format("{0} cannot be tested: {1}. To leave it out, add --skip part={0}", name,
                    part.identity.problem));
  }
}

Plan Planner::Finish() {
  if (cases_ > kMaxCases) {
    throw UsageError(
        fmt::format("{} cases are past the limit of {}; list fewer values", cases_, kMaxCases));
  }
  CheckNamedParts();
  CheckProblems();
  if (admitted_.empty() && !offered_.empty() && plan_.gaps.empty()) {
    throw UsageError("no case matches" + filter_.text());
  }
  // A workload that the filter empties was not asked for.
  std::erase_if(plan_.config.workloads, [&](const Workload& workload) {
    return offered_.contains(workload.name) && !admitted_.contains(workload.name);
  });
  for (const Workload& workload : workloads()) {
    if (!workload.hosts.empty()) AddRack(workload);
  }
  return std::move(plan_);
}

}  // namespace atomburn
