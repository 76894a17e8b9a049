// The state as Prometheus metrics.
#ifndef DAEMON_METRICS_EXPOSITION_H_
#define DAEMON_METRICS_EXPOSITION_H_

#include <prometheus/metric_family.h>

#include <vector>

#include "daemon/store/state.h"
#include "daemon/verdict/verdict.h"

namespace atomburn {

using Snapshot = std::vector<prometheus::MetricFamily>;

Snapshot TakeSnapshot(const State& state, const Judgement& judgement, bool reload_succeeded);

}  // namespace atomburn

#endif  // DAEMON_METRICS_EXPOSITION_H_
