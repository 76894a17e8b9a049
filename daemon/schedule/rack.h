// A workload across hosts, as a round-robin tournament: in each stage every host meets one other,
// and in the last all contend together. Stages are made on demand, so cost follows one stage.
#ifndef DAEMON_SCHEDULE_RACK_H_
#define DAEMON_SCHEDULE_RACK_H_

#include <map>
#include <string>
#include <vector>

#include "daemon/store/state.h"

namespace atomburn {

using Sites = std::map<Site, Cases>;

class Rack {
 public:
  using Seats = std::map<std::string, Cases>;  // One host's cases, by the local name of their part.

  // `seats` has an entry for each of `hosts`. Without `in_pairs` there is only the last stage.
  Rack(std::string workload, Strings hosts, std::vector<Seats> seats, bool in_pairs);

  size_t stages() const;
  Sites Stage(size_t stage) const;
  // None if no stage has the site.
  Cases CasesAt(const Site& site) const;

  // Pairs that tell the parts and hosts of `site` apart: each host with a few others, on the same
  // rail and on the next.
  Sites Around(const Site& site) const;

 private:
  struct Seat {
    std::string part;
    Cases cases;
  };

  // These give the number of hosts, or of rails, if there is no such one.
  size_t IndexOf(const std::string& host) const;
  size_t RailOf(size_t host, const std::string& part) const;
  std::vector<size_t> Everyone() const;
  void Meet(const std::vector<size_t>& hosts, size_t rail, Sites& sites) const;

  std::string workload_;
  Strings hosts_;
  bool in_pairs_;
  // By host and rail. A rail is the like part of every host; `part` is empty where one lacks it.
  std::vector<std::vector<Seat>> seats_;
  size_t rails_ = 0;
};

}  // namespace atomburn

#endif  // DAEMON_SCHEDULE_RACK_H_
