// The `contend` test: kernels and host threads on the same words, under the ledger.
#ifndef PLUGINS_GPU_CONTEND_H_
#define PLUGINS_GPU_CONTEND_H_

#include <optional>

#include "plugins/gpu/rig.h"
#include "plugins/gpu/setup.h"
#include "plugins/gpu_agent/team.h"
#include "plugins/topology/crew.h"

namespace atomburn::gpu {

class ContendTest {
 public:
  explicit ContendTest(Rig& rig) : rig_(rig), team_(rig.kernels()) {}

  Result Run(const Setup& setup, const Round& round);

 private:
  // What a host thread brings back.
  struct Guest {
    bool met = false;
    std::vector<ledger::Tally> tallies;
    std::vector<ledger::Entry> entries;
  };

  Result RunOn(const std::vector<Device*>& devices, const Setup& setup, const Round& round);
  Shape ShapeOn(const std::vector<Device*>& devices, const Setup& setup, const Round& round);
  void StartGuests(const Contest& contest, const Region& region, const Round& round);
  bool Play(const Contest& contest, const Region& region, const Round& round);
  std::string WhoHadNoEffect(const std::vector<Device*>& devices) const;

  Rig& rig_;
  Team team_;
  std::map<std::pair<Device*, Device*>, Link> links_;
  std::vector<ledger::Tally> tallies_;
  std::vector<ledger::Entry> entries_;
  std::vector<Guest> guests_;
  std::optional<Crew> crew_;
};

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_CONTEND_H_
