// Pinned threads contend for words, within each socket and across sockets.
#include <hwloc.h>

#include <chrono>
#include <mutex>
#include <optional>

#include "plugins/api/atomburn_plugin.h"
#include "plugins/ledger/host_agent.h"
#include "plugins/topology/crew.h"
#include "plugins/topology/topology.h"

namespace atomburn {
namespace {

using ledger::Duty;
using ledger::HostAgent;
using ledger::Layout;

constexpr Key kKeys[] = {
    ledger::OpKey(),
    ledger::TypeKey(),
    ledger::PatternKey(),
    {"threads", "all", "all", "Contending threads; `all` is one for each CPU, and at least two.",
     ATOMBURN_KEY_COUNT, 1, 4096},
};

// Rounds move about in this much memory, to reach every cache slice.
constexpr size_t kArenaLines = 16384;
struct alignas(Layout::kGuardBytes) Line {
  ledger::U8 bytes[Layout::kGuardBytes];
};

// A guard byte in a word's own cache line, while they last.
size_t ChurnOffset(const Layout& layout, const ledger::Kind& kind, size_t agent) {
  const size_t gap = kind.bytes + agent / layout.words;
  return gap < layout.stride ? layout.Offset(agent % layout.words) + gap : 0;
}

// Small limits wrap often, and a large one uses the whole word. A planted fault gets the large one,
// to which all faults apply.
ledger::U64 LimitFor(const Round& round) {
  constexpr ledger::U64 kLimits[] = {0, 17, 0, 25};
  return round.fault == ATOMBURN_FAULT_NONE ? kLimits[round.seed % std::size(kLimits)] : 0;
}

class CpuRunner : public Runner {
 public:
  explicit CpuRunner(const Job& job) : cases_(job.cases), cpus_(CpusOf(FindSockets(), job.parts)) {
    // Memory lies on the socket that touches it first.
    const Pinned pinned(cpus_.at(0));
    arena_.resize(kArenaLines);
  }

  Result Run(const Round& round) override {
    const Matrix& matrix = cases_.at(round.case_index);
    const size_t threads = matrix.at("threads") == "all" ? std::max<size_t>(cpus_.size(), 2)
                                                         : Number(matrix, "threads");
    if (!crew_ || crew_->size() != threads) crew_.emplace(threads, cpus_);

    const ledger::Kind kind = ledger::KindOf(matrix).value();
    const Layout layout = ledger::HostLayout(matrix.at("pattern"), kind);
    const size_t line = (round.seed >> 32) % (kArenaLines - layout.bytes() / sizeof(Line));
    const std::span region(reinterpret_cast<ledger::U8*>(&arena_[line]), layout.bytes());
    const ledger::Books books(kind, layout, std::vector<ledger::U32>(layout.words, threads), round,
                              LimitFor(round));
    books.Fill(region);

    const ledger::Planting planting = ledger::PlantingFor(round.seed, threads);
    std::mutex mutex;
    std::vector<ledger::Tally> totals(layout.words);
    std::vector<ledger::Entry> all_entries;
    std::once_flag started;
    Duty::Clock::time_point until;
    crew_->Run([&](size_t member) {
      std::call_once(started, [&] { until = Duty::After(round.seconds); });
      std::vector<ledger::Entry> entries;
      const Duty duty{.kind = kind,
                      .terms = books.terms(),
                      .layout = layout,
                      .agent = static_cast<ledger::U32>(member),
                      .until = until,
                      .fault = member == planting.agent ? round.fault : ATOMBURN_FAULT_NONE,
                      .fault_progress = planting.progress,
                      .entries = round.mode == ATOMBURN_WITNESS ? &entries : nullptr,
                      .max_entries = ledger::kMaxEntries / threads};
      const HostAgent agent{duty, region.data(), ChurnOffset(layout, kind, member)};
      const std::vector<ledger::Tally> tallies = agent.Run();
      const std::scoped_lock lock(mutex);
      for (size_t word = 0; word < totals.size(); ++word) totals[word] += tallies[word];
      all_entries.append_range(entries);
    });
    return books.Audit(region, totals, all_entries);
  }

 private:
  std::vector<Matrix> cases_;
  std::vector<int> cpus_;
  std::vector<Line> arena_;
  std::optional<Crew> crew_;
};

class CpuPlugin : public Plugin {
 public:
  Inventory Discover() override {
    Inventory inventory{.versions = {{"hwloc", HWLOC_VERSION}}};
    for (const Socket& socket : FindSockets()) {
      inventory.parts.push_back(socket.part);
      sockets_.push_back(socket.part.name);
    }
    return inventory;
  }

  // Each socket alone, each pair, and all together.
  std::vector<Case> Plan(const Matrix& point) override {
    const std::optional<ledger::Kind> kind = ledger::KindOf(point);
    if (!kind) return {};
    Case planned{.matrix = point};
    ledger::SetFaults(*kind, planned);
    if (ledger::IsCasLoopOnHost(*kind)) planned.note = "a CAS loop";

    std::vector<Case> cases;
    const auto add = [&](std::vector<std::string> parts) {
      if (point.at("threads") != "all" && Number(point, "threads") < parts.size()) return;
      planned.parts = std::move(parts);
      cases.push_back(planned);
    };
    for (const std::string& socket : sockets_) add({socket});
    for (size_t a = 0; a < sockets_.size(); ++a) {
      for (size_t b = a + 1; b < sockets_.size(); ++b) add({sockets_[a], sockets_[b]});
    }
    if (sockets_.size() > 2) add(sockets_);
    return cases;
  }

  std::unique_ptr<Runner> Start(const Job& job) override {
    return std::make_unique<CpuRunner>(job);
  }

 private:
  std::vector<std::string> sockets_;
};

}  // namespace
}  // namespace atomburn

ATOMBURN_PLUGIN(atomburn::CpuPlugin, "Threads contend within each socket and across sockets.",
                atomburn::kKeys);
