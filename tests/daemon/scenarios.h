// Configs and faults that the simulation's tests share.
#ifndef TESTS_DAEMON_SCENARIOS_H_
#define TESTS_DAEMON_SCENARIOS_H_

#include "daemon/base/names.h"
#include "tests/daemon/simulation.h"

namespace atomburn {

inline constexpr char kAlone[] = "duration: 1h\nworkloads: [{name: a, plugin: gpu}]";
inline constexpr char kPairs[] =
    "duration: 1h\nworkloads: [{name: a, plugin: gpu, matrix: {agents: pairs}}]";
inline constexpr char kRack[] =
    "duration: 1h\nworkloads: [{name: a, plugin: gpu, hosts: 'n[1-4]'}]";

inline std::function<bool(const Site&)> On(const std::string& thing) {
  return [=](const Site& site) { return Involves(site.parts, thing); };
}

inline Strings With(const Simulation& sim, Standing standing) {
  const Blame blame = AssignBlame(sim.state);
  Strings things = KeysOf(blame.things);
  std::erase_if(things, [&](auto& thing) { return blame.Of(thing) != standing; });
  return things;
}

inline void Break(Simulation& sim, const std::string& thing, double chance = 1) {
  sim.violation_chance = [=](const Site& site) { return Involves(site.parts, thing) ? chance : 0; };
}

}  // namespace atomburn

#endif  // TESTS_DAEMON_SCENARIOS_H_
