// What the supervisor and a worker say to each other. The order travels in the worker's arguments,
// and the worker answers in tagged lines of JSON, since under mpiexec others print too.
#ifndef DAEMON_WORKER_PROTOCOL_H_
#define DAEMON_WORKER_PROTOCOL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/config/config.h"
#include "plugins/api/atomburn_plugin.h"

namespace atomburn {

struct Totals {
  uint64_t rounds = 0, violations = 0;
  uint64_t operations = 0, bytes = 0, attempted = 0, effective = 0, contended = 0;
  double seconds = 0;

  Totals& operator+=(const Totals& other);
};

struct OrderedCase {
  std::string matrix;
  bool once = false, forced = false;
  uint32_t faults = 0;  // Those that a selftest plants.
};

struct Order {
  enum Task { kKeys, kDescribe, kStress, kWitness, kSelftest };

  Task task = kKeys;
  std::string plugin_file;
  std::vector<Axes> matrices;  // For kDescribe.

  std::vector<OrderedCase> cases;
  Strings parts;
  Strings hosts;  // One for each rank; none if all are on this machine.
  uint32_t ranks = 1;
  uint64_t seed = 0;  // That of the first round.
  Inject inject;
  bool canaries = false;
  double timeout = 60;

  // A job ends when it has visited `cover` cases and stressed for `seconds`, or at either limit.
  size_t cover = 1;
  double seconds = 0;
  bool short_rounds = false;
  uint64_t max_rounds = UINT64_MAX;  // For kSelftest, the rounds of each fault.
  uint64_t max_violations = UINT64_MAX;
};

// Successive rounds and jobs step their seeds by these, so `--seed` can start at any round.
inline constexpr uint64_t kRoundSeedStep = 0x9e3779b97f4a7c15;
inline constexpr uint64_t kJobSeedStep = 0xd1342543de82ef95;

struct DescribedCase {
  std::string matrix, reason, note;
  Strings parts;
  AtomburnSupport support = ATOMBURN_PROMISED;
  uint32_t ranks = 1, flags = 0, faults = 0, blind_faults = 0;
};

struct Message {
  enum Type {
    kPlugin,         // plugin
    kPart,           // part
    kVersion,        // name, text
    kCase,           // index of the matrix, described
    kBegin,          // index of the case, here and below
    kRounds,         // totals
    kViolation,      // totals, seed, fault, text
    kUnsupported,    // text
    kCanary,         // caught, seed
    kTrial,          // fault, caught, text
    kError,          // text
    kSoftwareError,  // text
    kAlive,
    kDone,
  };

  Type type = kDone;
  uint32_t rank = 0;
  size_t index = 0;
  Totals totals;
  uint64_t seed = 0;
  AtomburnFault fault = ATOMBURN_FAULT_NONE;
  bool caught = false;
  std::string name, text;
  PluginInfo plugin;
  Part part;
  DescribedCase described;
};

// In pieces, since the kernel limits the length of one argument.
Strings Encode(const Order& order);
Order DecodeOrder(const Strings& arguments);

std::string Encode(const Message& message);
// Empty if the line is somebody else's. Throws if it is tagged but no answer to `order`.
std::optional<Message> DecodeMessage(std::string_view line, const Order& order);

}  // namespace atomburn

#endif  // DAEMON_WORKER_PROTOCOL_H_
