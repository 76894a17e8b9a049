#include "daemon/schedule/follow_ups.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "daemon/schedule/adopt.h"

namespace atomburn {
namespace {

constexpr double kWitnessSeconds = 2;
constexpr double kProbeSeconds = 30;
constexpr size_t kMostProbesOffered = 32;
// Sites that share no part with the finding show whether the whole platform fails.
constexpr size_t kStrangers = 2;

}  // namespace

// Empty if the site can no longer run the finding's case.
std::optional<Assignment> FollowUps::Rerun(size_t finding, const Site& site,
                                           Assignment::Purpose purpose) const {
  const Workload* workload = plan_.config.Find(site.workload);
  const Cases& cases = state_.sites.at(site).cases;
  const auto found = cases.find(Symbol(state_.findings[finding].matrix));
  if (workload == nullptr || found == cases.end() || !found->second.Supported()) return {};
  Assignment job = Assignment::For(*workload, site);
  job.AddCase(found->first, found->second);
  job.purpose = purpose;
  job.finding = finding;
  job.order.short_rounds = true;
  return job;
}

std::vector<Site> FollowUps::Neighbours(const Finding& finding, const SiteTest& can_run) {
  const Site& origin = finding.site;
  const auto rack = plan_.racks.find(origin.workload);
  const bool spans = rack != plan_.racks.end();
  std::vector<Site> sites =
      spans ? AdoptSites(state_, rack->second.Around(origin)) : std::vector<Site>();
  for (auto at = state_.sites.lower_bound({origin.workload});
       !spans && at != state_.sites.end() && at->first.workload == origin.workload; ++at) {
    sites.push_back(at->first);
  }
  const Symbol matrix(finding.matrix);
  size_t strangers = 0;
  std::erase_if(sites, [&](const Site& site) {
    const Cases& cases = state_.sites.at(site).cases;
    if (site == origin || site.parts.size() > origin.parts.size() || !cases.contains(matrix) ||
        !cases.at(matrix).Supported() || !can_run(site))
      return true;
    const bool touches = std::ranges::find_first_of(site.parts, origin.parts) != site.parts.end();
    return !touches && !spans && ++strangers > kStrangers;
  });
  return sites;
}

void FollowUps::AddProbes(const SiteTest& can_run, std::vector<Assignment>& jobs) {
  while (const std::optional<size_t> index = NextToIsolate(state_, can_run)) {
    Finding& finding = state_.findings[*index];
    size_t offered = 0;
    for (const Probe& probe : PendingProbes(finding, Neighbours(finding, can_run))) {
      if (offered == kMostProbesOffered) break;
      std::optional<Assignment> job = Rerun(*index, probe.site, Assignment::kProbe);
      if (!job) continue;
      job->order.seconds = kProbeSeconds;
      job->order.max_rounds = probe.rounds;
      job->order.max_violations = probe.failures;
      jobs.push_back(std::move(*job));
      ++offered;
    }
    isolating_ = offered > 0;
    if (isolating_) return;
    Conclude(finding);
    spdlog::warn("isolation on {}: {}", Printable(Join(finding.site.Labels(), " + ")),
                 Printable(finding.isolation.conclusion));
  }
  isolating_ = false;
}

std::vector<Assignment> FollowUps::Wanted(const SiteTest& can_run) {
  std::vector<Assignment> jobs;
  std::set<Site> sites;
  for (size_t i = 0; i < state_.findings.size(); ++i) {
    const Finding& finding = state_.findings[i];
    if (!finding.open() || !finding.wants_witness || sites.contains(finding.site) ||
        !can_run(finding.site))
      continue;
    std::optional<Assignment> job = Rerun(i, finding.site, Assignment::kWitness);
    if (!job) continue;
    job->order.task = Order::kWitness;
    job->order.seconds = kWitnessSeconds;
    job->order.max_violations = 1;
    jobs.push_back(std::move(*job));
    sites.insert(finding.site);
  }
  // Naming the part matters more than the story.
  std::vector<Assignment> probes;
  if (!probing_) AddProbes(can_run, probes);
  jobs.insert(jobs.begin(), probes.begin(), probes.end());
  pending_ = probing_ || !jobs.empty();
  return jobs;
}

void FollowUps::Ended(const Assignment& job, const JobEnd& end, double now) {
  Finding& finding = state_.findings[job.finding];
  if (job.purpose == Assignment::kProbe) {
    probing_ = false;
    finding.isolation.seconds += now - job.began;
    if (!end.stopped) RecordProbe(finding, job.site, end.totals, end.incident);
  } else if (!end.stopped || !end.violation.empty()) {
    finding.wants_witness = false;
    finding.witness =
        !end.violation.empty()
            ? end.violation
            : fmt::format("it did not recur in {} recorded operations, and still counts",
                          end.totals.operations);
  }
  finding.dirty = true;
}

}  // namespace atomburn
