#include "daemon/schedule/assignment.h"

#include "daemon/schedule/plan.h"

namespace atomburn {

Assignment Assignment::For(const Workload& workload, const Site& site) {
  return {.site = site,
          .order = {.task = Order::kStress,
                    .plugin_file = workload.plugin_file,
                    .parts = site.Labels(),
                    .hosts = site.hosts,
                    .ranks = site.ranks,
                    .inject = IsInjected(workload, site.parts) ? workload.inject : Inject(),
                    .timeout = workload.timeout}};
}

void Assignment::AddCase(const Symbol& matrix, const CaseRecord& record) {
  order.cases.push_back({matrix.text(), record.once, record.forced, record.faults});
}

}  // namespace atomburn
