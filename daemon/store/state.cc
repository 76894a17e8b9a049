#include "daemon/store/state.h"

namespace atomburn {

Strings Site::Labels() const {
  Strings labels = parts;
  for (size_t i = 0; i < hosts.size(); ++i) labels[i] = hosts[i] + "/" + LocalName(parts[i]);
  return labels;
}

bool SiteRecord::AnyCase(bool (CaseRecord::*test)() const) const {
  return std::ranges::any_of(cases, [&](const auto& entry) { return (entry.second.*test)(); });
}

}  // namespace atomburn
