#include "daemon/schedule/agenda.h"

#include <limits>

namespace atomburn {
namespace {

// After this many incidents in a row, a finite run no longer waits for a site's other cases.
constexpr int kFailuresToGiveUp = 3;

}  // namespace

bool IsOpen(const Workload& workload, const Now& now) {
  return !workload.window || workload.window->SecondsLeft(now.second_of_day) > 0;
}

void Agenda::Replace(const std::vector<Site>& sites, const Now& now) {
  const std::map<Site, Slot> earlier = std::exchange(slots_, {});
  Add(sites, now);
  for (auto& [site, slot] : slots_) {
    const auto found = earlier.find(site);
    if (found == earlier.end()) continue;
    const Workload* workload = slot.workload;
    slot = found->second;
    slot.workload = workload;
  }
  ends_ = now.steady + plan_.config.duration;
}

void Agenda::Add(const std::vector<Site>& sites, const Now& now) {
  for (const Site& site : sites) {
    SiteRecord& record = state_.sites.at(site);
    if (!AnyIsRunnable(record.cases)) continue;
    Slot& slot = slots_[site] = {plan_.config.Find(site.workload), &record};
    // From here on only the steady clock counts. A turn in the future means that time stepped back.
    if (record.last_turn > 0)
      slot.turn_began = now.steady - std::max(0.0, now.wall - record.last_turn);
  }
}

double Agenda::StressLeft(const Site& site, const Now& now) const {
  if (finite_) return TimeIsUp(now) ? 0 : SecondsLeft(now);
  if (plan_.config.duration == 0) return std::numeric_limits<double>::infinity();
  double most = 0;
  for (const std::string& part : site.parts) {
    most = std::max(most, plan_.config.duration - state_.parts.at(part).stress_seconds);
  }
  return most;
}

bool Agenda::MustCover(const Slot& slot) const {
  return (!finite_ || slot.failures < kFailuresToGiveUp) &&
         slot.record->AnyCase(&CaseRecord::Awaited);
}

bool Agenda::Wants(const Entry& entry, const Now& now) const {
  const auto& [site, slot] = entry;
  return !IsStuck(site) && slot.record->AnyCase(&CaseRecord::Playable) &&
         (StressLeft(site, now) > 0 || MustCover(slot));
}

bool Agenda::IsDue(const Entry& entry, const Now& now) const {
  const auto& [site, slot] = entry;
  if (slot.record->running || now.steady < slot.retry_at || !IsOpen(*slot.workload, now) ||
      !Wants(entry, now))
    return false;
  if (finite_ && MustCover(slot)) return true;
  if (slot.served && !site.hosts.empty()) return false;  // It waits for the rest of its stage.
  return slot.PeriodIsOver(now) || slot.record->turn_left > kShortestRemainder;
}

bool Agenda::CanRun(const Site& site, const Now& now) const {
  const Workload* workload = plan_.config.Find(site.workload);
  return (workload == nullptr || IsOpen(*workload, now)) && !IsStuck(site);
}

bool Agenda::IsStuck(const Site& site) const {
  return std::ranges::any_of(site.parts, [&](auto& part) { return state_.stuck.contains(part); });
}

}  // namespace atomburn
