#include "daemon/store/state.h"

namespace atomburn {
namespace {

template <class Chosen>
void Reopen(SiteRecord& site, Chosen chosen) {
  for (auto& [matrix, each] : site.cases) {
    if (!chosen(each)) continue;
    each.outcome = each.planned && !each.runnable ? Outcome::kUnsupported : Outcome::kUnreached;
    each.reason = {};
    site.TouchCase(matrix);
  }
}

}  // namespace

bool AnyIsRunnable(const Cases& cases) {
  return std::ranges::any_of(cases, [](const auto& entry) { return entry.second.runnable; });
}

Strings Site::Labels() const {
  Strings labels = parts;
  for (size_t i = 0; i < hosts.size(); ++i) labels[i] = hosts[i] + "/" + LocalName(parts[i]);
  return labels;
}

void CaseRecord::Worsen(Outcome now, const std::string& why) {
  if (now <= outcome) return;
  outcome = now;
  reason = Symbol(why);
}

const Census& SiteRecord::TakeCensus() const {
  if (last_census) return *last_census;
  Census& census = last_census.emplace();
  for (const auto& [matrix, each] : cases) {
    if (!each.planned) continue;
    ++census.coverage[Index(each.outcome)];
    census.supported |= each.Supported();
    census.stresses |= each.Supported() && !each.once;
    if (census.first_reason.empty()) census.first_reason = each.reason;
  }
  return census;
}

CaseRecord& SiteRecord::TouchCase(Symbol matrix) {
  dirty = true;
  dirty_cases.insert(matrix);
  last_census.reset();
  return cases[matrix];
}

// The commonest change by far, so it keeps the census where it can.
const CaseRecord& SiteRecord::AddRounds(Symbol matrix, const Totals& totals) {
  const std::optional<Census> census = last_census;
  CaseRecord& each = TouchCase(matrix);
  if (each.Supported()) last_census = census;
  each.totals += totals;
  worked = true;
  if (last_census) --last_census->coverage[Index(each.outcome)];
  if (totals.rounds > totals.violations) each.Worsen(Outcome::kPass, {});
  if (last_census) ++last_census->coverage[Index(each.outcome)];
  return each;
}

bool SiteRecord::AnyCase(bool (CaseRecord::*test)() const) const {
  return std::ranges::any_of(cases, [&](const auto& entry) { return (entry.second.*test)(); });
}

void SiteRecord::ForgetPasses() {
  Reopen(*this, [](auto& each) { return each.outcome == Outcome::kPass || each.Unanswered(); });
}

void SiteRecord::ForgetFailures() {
  Reopen(*this, [](auto& each) { return each.outcome > Outcome::kPass; });
}

}  // namespace atomburn
