#include "daemon/worker/rounds.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <cmath>
#include <csignal>
#include <cstring>

#include "daemon/base/names.h"
#include "daemon/base/system.h"

namespace atomburn {
namespace {

// All in seconds.
constexpr double kShortestRound = 0.01;
constexpr double kLongestRound = 0.1;
constexpr double kLongestVisit = 2;
constexpr double kBriefRound = 0.002;  // For canaries and selftests, which need no volume.
constexpr double kLongestRetry = 0.25;
constexpr double kReportEvery = 0.25;
constexpr double kCanaryEvery = 10;

constexpr int kMaxInconclusive = 24;
constexpr size_t kLongestMessage = 2000;

struct Played {
  AtomburnStatus status;
  Totals totals;
  uint64_t seed;
  std::string message;
};

class Rounds {
 public:
  Rounds(const AtomburnPlugin& plugin, const Order& order, const Group& group, const Send& send)
      : plugin_(plugin), order_(order), group_(group), send_(send), seed_(order.seed) {}

  void Stress() {
    const size_t count = order_.cases.size();
    const double visit = std::clamp(order_.seconds / count, kShortestRound, kLongestVisit);
    const double round =
        order_.short_rounds ? kShortestRound : visit / std::ceil(visit / kLongestRound);
    std::vector<bool> unsupported(count);
    for (size_t visits = 0, runnable = count; runnable > 0 && !AtLimit(); ++visits) {
      if (visits >= order_.cover && now_ >= order_.seconds) return;
      const size_t index = visits % count;
      if (unsupported[index]) continue;
      send_({.type = Message::kBegin, .index = index});
      if (!Visit(index, std::min(now_ + visit, order_.seconds), round)) {
        unsupported[index] = true;
        --runnable;
      }
    }
  }

  // Each case plays a clean round, which must not alarm, and then its faults.
  void Selftest() {
    for (size_t index = 0; index < order_.cases.size(); ++index) {
      send_({.type = Message::kBegin, .index = index});
      if (!Trial(index, ATOMBURN_FAULT_NONE)) continue;
      for (uint32_t rest = order_.cases[index].faults; rest != 0; rest &= rest - 1) {
        for (uint64_t i = 0; i < order_.max_rounds; ++i) {
          Trial(index, static_cast<AtomburnFault>(std::countr_zero(rest)));
        }
      }
    }
  }

 private:
  bool AtLimit() const {
    return done_.rounds >= order_.max_rounds || done_.violations >= order_.max_violations;
  }

  // Plays at least one round. Returns false if the case turns out to be unsupported.
  bool Visit(size_t index, double until, double seconds) {
    const bool once = order_.cases[index].once;
    Totals unsent;
    bool more = true;
    while (more) {
      const AtomburnFault fault = FaultOfNextRound();
      const AtomburnMode mode = order_.task == Order::kWitness ? ATOMBURN_WITNESS
                                : fault != ATOMBURN_FAULT_NONE ? ATOMBURN_FAULT
                                                               : ATOMBURN_STRESS;
      const Played played = Play({index, 0, seconds, mode, fault});
      if (played.status == ATOMBURN_UNSUPPORTED) return Decline(index, played);
      done_ += played.totals;
      if (played.status == ATOMBURN_VIOLATION) {
        send_({Message::kViolation, 0, index, played.totals, played.seed, fault, true, "",
               played.message});
      } else if (fault != ATOMBURN_FAULT_NONE) {
        throw SoftwareError(fmt::format("the planted fault '{}' was not caught, with seed {}",
                                        FaultNames()[fault], played.seed));
      } else {
        unsent += played.totals;
      }
      more = !once && now_ + seconds / 2 < until && !AtLimit();
      if (unsent.rounds > 0 && (!more || now_ >= next_report_)) {
        send_({.type = Message::kRounds, .index = index, .totals = std::exchange(unsent, {})});
        next_report_ = now_ + std::min(kReportEvery, order_.timeout / 4);
      }
      if (order_.canaries && !once && now_ >= next_canary_) Canary(index);
    }
    return true;
  }

  bool Decline(size_t index, const Played& played) {
    send_({.type = Message::kUnsupported, .index = index, .text = played.message});
    return false;
  }

  AtomburnFault FaultOfNextRound() const {
    // The seeds step by the golden ratio, so they spread evenly over their range.
    const double place = std::ldexp(static_cast<double>(seed_ >> 11), -53);
    return place < order_.inject.chance ? order_.inject.fault : ATOMBURN_FAULT_NONE;
  }

  void Canary(size_t index) {
    const Played played = Play({index, 0, kBriefRound, ATOMBURN_CANARY, ATOMBURN_FAULT_NONE});
    send_({.type = Message::kCanary,
           .index = index,
           .seed = played.seed,
           .caught = played.status == ATOMBURN_VIOLATION});
    next_canary_ = now_ + std::max(kCanaryEvery, 200 * played.totals.seconds);
  }

  bool Trial(size_t index, AtomburnFault fault) {
    const AtomburnMode mode = fault == ATOMBURN_FAULT_NONE ? ATOMBURN_STRESS : ATOMBURN_FAULT;
    const Played played = Play({index, 0, kBriefRound, mode, fault});
    if (played.status == ATOMBURN_UNSUPPORTED) return Decline(index, played);
    send_({Message::kTrial, 0, index, played.totals, played.seed, fault,
           played.status == ATOMBURN_VIOLATION, "", played.message});
    return true;
  }

  // Repeats a round that proved nothing, longer each time, since a busy machine may just not have
  // run the agents together.
  Played Play(Round round) {
    for (int attempt = 1;; ++attempt) {
      Played played = PlayOnce(round);
      if (played.status != ATOMBURN_INCONCLUSIVE) return played;
      if (attempt == kMaxInconclusive) {
        throw SoftwareError(
            fmt::format("{} rounds in a row proved nothing: {}", attempt, played.message));
      }
      round.seconds = std::min(2 * round.seconds, kLongestRetry);
    }
  }

  Played PlayOnce(Round round) {
    round.seed = std::exchange(seed_, seed_ + kRoundSeedStep);
    if (round.fault >= ATOMBURN_FAULT_HANG) Fail(round.fault);
    AtomburnResult result{.status = ATOMBURN_ERROR, .message = "the plugin gave no result"};
    const double start = SteadySeconds();
    plugin_.run_round(&round, &result);
    const double end = SteadySeconds();
    const std::string message =
        std::string(result.message != nullptr ? result.message : "").substr(0, kLongestMessage);
    Vet(result, message);

    // Only rank 0's clock and status may steer. Ranks that play different rounds find each other's
    // words wrong, and healthy parts get the blame.
    struct Lead {
      AtomburnStatus status;
      double now, seconds;
    };
    const Lead lead = group_.AllGather<Lead>({{result.status, end - began_, end - start}}).front();
    now_ = lead.now;
    return {lead.status,
            {1, lead.status == ATOMBURN_VIOLATION, result.operations, result.bytes,
             result.attempted, result.effective, result.contended, lead.seconds},
            round.seed,
            message};
  }

  void Vet(const AtomburnResult& result, const std::string& message) const {
    uint32_t status = 0;  // A plugin may have put anything there.
    std::memcpy(&status, &result.status, sizeof status);
    if (status == ATOMBURN_ERROR) throw std::runtime_error(message);
    if (status == ATOMBURN_SOFTWARE_ERROR) throw SoftwareError(message);
    if (status > ATOMBURN_SOFTWARE_ERROR) {
      throw SoftwareError(fmt::format("malformed result: the plugin gave status {}", status));
    }
    if (group_.rank() == 0 && status == ATOMBURN_PASSED && result.operations + result.bytes == 0) {
      throw SoftwareError("malformed result: the plugin passed a round that checked nothing");
    }
  }

  [[noreturn]] static void Fail(AtomburnFault fault) {
    if (fault == ATOMBURN_FAULT_CRASH) {
      const rlimit no_core{};
      setrlimit(RLIMIT_CORE, &no_core);
      fmt::print(stderr, "crashing on purpose\n");
      std::abort();
    }
    fmt::print(stderr, "hanging on purpose\n");
    std::signal(SIGTERM, SIG_IGN);  // As a hung driver would.
    while (true) pause();
  }

  const AtomburnPlugin& plugin_;
  const Order& order_;
  const Group& group_;
  const Send& send_;
  uint64_t seed_;
  Totals done_;
  const double began_ = SteadySeconds();
  double now_ = 0;  // Since began_, at the end of the last round.
  double next_report_ = 0;
  double next_canary_ = 0;
};

}  // namespace

void CheckPlugin(const char* error) {
  if (error != nullptr) throw std::runtime_error(std::string(error).substr(0, kLongestMessage));
}

void RunRounds(const AtomburnPlugin& plugin, const Order& order, const AtomburnGroup& group,
               const Send& send) {
  std::vector<Matrix> matrices;
  std::vector<std::vector<AtomburnSetting>> settings;
  std::vector<AtomburnMatrix> cases;
  matrices.reserve(order.cases.size());
  for (const OrderedCase& ordered : order.cases) {
    settings.push_back(abi::Settings(matrices.emplace_back(ParseMatrixText(ordered.matrix))));
    cases.push_back({settings.back().data(), settings.back().size()});
  }
  const std::vector<const char*> parts = abi::Pointers(order.parts);
  const AtomburnJob job{cases.data(), cases.size(),         parts.data(),
                        parts.size(), !order.hosts.empty(), group};
  CheckPlugin(plugin.start(&job));

  const Group ranks(group);
  Rounds rounds(plugin, order, ranks, send);
  if (order.task == Order::kSelftest) {
    rounds.Selftest();
  } else {
    rounds.Stress();
  }
  plugin.finish();
}

}  // namespace atomburn
