// From a config and what the plugins describe, to the cases that are to run.
#ifndef DAEMON_SCHEDULE_PLAN_H_
#define DAEMON_SCHEDULE_PLAN_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/schedule/filter.h"
#include "daemon/schedule/rack.h"

namespace atomburn {

inline constexpr size_t kMaxCases = 1'000'000;

struct FoundPart {
  Part identity;  // Named as in the state.
  std::string finder;
  bool planned = false;
};

struct Plan {
  Config config;  // With only the workloads that are to run from here.
  std::string filter;
  Sites sites;
  std::map<std::string, Rack> racks;  // By workload.
  std::map<std::string, FoundPart> parts;
  std::set<std::pair<std::string, std::string>> surveyed;  // Host and plugin.
  std::map<std::string, std::map<std::string, std::string>> versions;
  Strings gaps;
};

// In its methods, `host` is empty for workloads without `hosts`.
class Planner {
 public:
  // Throws a UsageError if the filter leaves no workload.
  Planner(Config config, Filter filter);

  const std::vector<Workload>& workloads() const { return plan_.config.workloads; }

  void AddPart(const std::string& host, const std::string& plugin, Part part);
  void AddVersion(const std::string& host, const std::string& plugin, const std::string& component,
                  const std::string& version);
  void AddCase(const std::string& host, const Workload& workload, const DescribedCase& described);
  // The plugin has said all that it has to say there, or failed to for the reason in `problem`.
  void EndSurvey(const std::string& host, const std::string& plugin, const std::string& problem);

  // Throws a UsageError if the filter matches nothing, or there are too many cases.
  Plan Finish();

 private:
  // What a workload's runnable cases come to, whatever the filter says.
  struct Offer {
    std::set<std::string> parts;
    bool injected = false;
  };

  // Those parts of a rack's host that are there but can run nothing at all.
  struct Idleness {
    std::map<std::string, std::set<std::string>> parts;  // By reason.
    bool has_other_parts = false;

    void Add(const std::string& part, const DescribedCase& described);
    std::string Text() const;
  };

  bool Admits(const Workload& workload, const Strings& parts) const;
  void AddRack(const Workload& workload);
  void CheckUnseatedHost(const Workload& workload, const std::string& host);
  void CheckUnseatedRack(const Workload& workload);
  void CheckNamedParts();
  void CheckProblems();

  Filter filter_;
  Plan plan_;
  std::map<std::string, std::map<std::string, Rack::Seats>> seats_;  // By workload and host.
  std::map<std::string, Offer> offered_;                             // Workloads with a case.
  std::set<std::string> admitted_;  // Those with one that the filter admits.
  std::map<std::string, std::map<std::string, Idleness>> idleness_;  // By workload and host.
  size_t cases_ = 0;
};

// Whether the workload's `inject` applies to these parts.
bool IsInjected(const Workload& workload, const Strings& parts);

}  // namespace atomburn

#endif  // DAEMON_SCHEDULE_PLAN_H_
