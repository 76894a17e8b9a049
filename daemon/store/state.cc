#include "daemon/store/state.h"

namespace atomburn {
namespace {

template <class Chosen>
void Reopen(SiteRecord& site, Chosen chosen) {
  for (auto& [matrix, each] : site.cases) {
    if (!chosen(each)) continue;
    each.outcome = each.planned && !each.runnable ? Outcome::kUnsupported : Outcome::kUnreached;
    each.reason = {};
    each.dirty = site.dirty = true;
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
