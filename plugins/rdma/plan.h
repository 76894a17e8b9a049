// Which cases a point of the matrix gives, and which of them the platform promises.
#ifndef PLUGINS_RDMA_PLAN_H_
#define PLUGINS_RDMA_PLAN_H_

#include <string>
#include <vector>

#include "plugins/rdma/port.h"
#include "plugins/rdma/transport.h"

namespace atomburn::rdma {

struct Candidate {
  Port port;
  std::string socket;  // The part that it hangs on.
  UcxOffer ucx;
};

struct Platform {
  std::vector<Candidate> candidates;
  // For the fallback: where it runs, and what it offers.
  std::string socket;
  UcxOffer shared_memory;

  // False as soon as one port could be tested once it is plugged in or repaired: a pass on shared
  // memory would hide that it was not.
  bool FallsBack() const;
};

std::vector<Case> PlanCases(const Platform& platform, const Matrix& point);

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_PLAN_H_
