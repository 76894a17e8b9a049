#include "daemon/schedule/stages.h"

#include "daemon/schedule/adopt.h"

namespace atomburn {
namespace {

// Whether some stage of the workload, this or another, has anything to do.
bool HasWorkLeft(const State& state, const Agenda& agenda, const std::string& workload,
                 const Now& now) {
  const WorkloadRecord& played = state.workloads.at(workload);
  if (played.stages_played < played.stages) return true;
  if (agenda.TimeIsUp(now)) return false;
  const auto planned = [&](const std::string& part) { return state.parts.at(part).planned; };
  return std::ranges::any_of(state.sites, [&](const auto& entry) {
    const auto& [site, record] = entry;
    return site.workload == workload && !site.hosts.empty() &&
           std::ranges::all_of(site.parts, planned) && record.AnyCase(&CaseRecord::Playable) &&
           (record.AnyCase(&CaseRecord::Awaited) || agenda.StressLeft(site, now) > 0);
  });
}

bool StageIsOver(const Agenda& agenda, const std::string& workload, const Now& now) {
  for (auto at = agenda.slots().lower_bound({workload});
       at != agenda.slots().end() && at->first.workload == workload; ++at) {
    const Slot& slot = at->second;
    const bool waits = !slot.served || (agenda.finite() && agenda.MustCover(slot));
    if (slot.record->running || (waits && agenda.Wants(*at, now))) return false;
  }
  return true;
}

}  // namespace

void AdvanceStages(State& state, const Plan& plan, Agenda& agenda, const Now& now) {
  for (const auto& [name, rack] : plan.racks) {
    if (!StageIsOver(agenda, name, now) || !HasWorkLeft(state, agenda, name, now)) continue;
    WorkloadRecord& record = Touch(state.workloads, name);
    ++record.stages_played;
    // Another stage would try again the sites that were given up on.
    if (agenda.TimeIsUp(now) && record.stages_played >= record.stages) continue;
    record.stage = (record.stage + 1) % rack.stages();
    if (rack.stages() == 1) {  // Its sites stay, and keep their back-off.
      for (auto& [site, slot] : agenda.slots()) slot.served &= site.workload != name;
      continue;
    }
    std::erase_if(agenda.slots(), [&](const auto& entry) { return entry.first.workload == name; });
    agenda.Add(AdoptSites(state, rack.Stage(record.stage)), now);
  }
}

bool HasStagesLeft(const State& state, const Plan& plan, const Agenda& agenda, const Now& now) {
  return std::ranges::any_of(
      plan.racks, [&](const auto& rack) { return HasWorkLeft(state, agenda, rack.first, now); });
}

}  // namespace atomburn
