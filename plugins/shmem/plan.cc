#include "plugins/shmem/plan.h"

#include <fmt/format.h>

#include <algorithm>

#include "plugins/gpu_agent/shape.h"
#include "plugins/ledger/host_agent.h"
#include "plugins/shmem/copy_round.h"
#include "plugins/shmem/gpu_heap.h"
#include "plugins/shmem/rma_window.h"
#include "plugins/shmem/routes.h"
#include "plugins/shmem/sabotage.h"

namespace atomburn::shmem {
namespace {

constexpr U64 kMiB = 1 << 20;
// More than the caches of either kind of processor.
constexpr U64 kLargeOnHost = 256 * kMiB;
constexpr U64 kLargeOnGpu = 512 * kMiB;
// One GPU thread needs about a tenth of a second to pull this much from a peer.
constexpr U64 kMostBytesPerThread = 4 * kMiB;
// What MPICH and UCX keep in /dev/shm for each rank.
constexpr U64 kQueueBytes = 8 * kMiB;

using Numbers = std::vector<U64>;

Numbers Sizes(const Matrix& point, U64 large) {
  if (point.at("bytes") != "sweep") return {Number(point, "bytes")};
  return {4, 7, 128, 65537, 4 * kMiB, large};
}

Numbers ThreadCounts(const Matrix& point) {
  if (point.at("group") == "thread") return {1};
  if (point.at("threads") != "sweep") return {Number(point, "threads")};
  return {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 768, 1024};
}

Matrix Only(const Matrix& point, std::initializer_list<const char*> keys) {
  Matrix matrix;
  for (const char* key : keys) matrix[key] = point.at(key);
  return matrix;
}

void Refuse(Case& planned, AtomburnSupport support, std::string reason) {
  if (support <= planned.support) return;
  planned.support = support;
  planned.reason = std::move(reason);
}

// Two ranks: each part alone, and each pair. More: as many parts as there are ranks, until each has
// had its turn.
template <class T>
std::vector<std::vector<T>> Placements(const std::vector<T>& parts, size_t ranks) {
  std::vector<std::vector<T>> placements;
  if (ranks == 2) {
    for (size_t a = 0; a < parts.size(); ++a) {
      placements.push_back({parts[a]});
      for (size_t b = a + 1; b < parts.size(); ++b) placements.push_back({parts[a], parts[b]});
    }
    return placements;
  }
  const size_t size = std::min(ranks, parts.size());
  for (size_t first = 0; first < parts.size(); first += size) {
    const auto begin = parts.begin() + std::min(first, parts.size() - size);
    placements.emplace_back(begin, begin + size);
  }
  return placements;
}

// What all cases of a point have in common. `all` is the number of ranks that that word stands for.
Case Outline(const Matrix& point, size_t all) {
  Case outline;
  outline.ranks = point.at("ranks") == "all" ? std::max<size_t>(all, 2) : Number(point, "ranks");
  if (IsCopy(point)) {
    outline.matrix = Only(point, {"test", "heap"});
  } else {
    outline.matrix = Only(point, {"test", "heap", "op", "type", "pattern"});
    ledger::SetFaults(*ledger::KindOf(point), outline);
  }
  outline.matrix["ranks"] = std::to_string(outline.ranks);
  return outline;
}

Case WithSize(Case planned, U64 bytes) {
  planned.matrix["bytes"] = std::to_string(bytes);
  planned.faults = PayloadFaults(bytes);
  return planned;
}

std::vector<Case> HostVariants(const Matrix& point, Case outline) {
  if (IsCopy(point)) {
    std::vector<Case> cases;
    for (const U64 bytes : Sizes(point, kLargeOnHost)) cases.push_back(WithSize(outline, bytes));
    return cases;
  }
  const ledger::Kind kind = *ledger::KindOf(point);
  if (point.at("test") == "atomics") {
    if (ledger::IsCasLoopOnHost(kind)) outline.note = "a CAS loop";
    return {outline};
  }
  outline.note = "MPI may use locks or messages, and not the hardware's atomics";
  if (outline.parts.size() == 1) outline.flags = ATOMBURN_CASE_SPANS_HOSTS;
  if (!MpiHas(kind.op)) Refuse(outline, ATOMBURN_UNAVAILABLE, "MPI has no " + point.at("op"));
  return {outline};
}

// A full /dev/shm would end a rank with SIGBUS, which looks like a fault of the socket.
void CheckRoom(const Hardware& hardware, Case& planned) {
  const U64 side_by_side = hardware.sockets.size() / planned.parts.size();
  const U64 needed = (HeapBytes(planned.matrix) + kQueueBytes) * planned.ranks * side_by_side;
  if (needed <= hardware.shared_memory_bytes) return;
  Refuse(planned, ATOMBURN_UNAVAILABLE,
         fmt::format("it needs {} MiB in /dev/shm, which has less free; enlarge that, in a "
                     "container with --shm-size",
                     needed / kMiB));
}

std::vector<Case> PlanOnHost(const Hardware& hardware, const Matrix& point) {
  std::vector<std::string> sockets;
  size_t cpus = 0;
  for (const Socket& socket : hardware.sockets) {
    sockets.push_back(socket.part.name);
    cpus += socket.cpus.size();
  }
  Case outline = Outline(point, cpus);
  std::vector<Case> cases;
  for (const std::vector<std::string>& parts : Placements(sockets, outline.ranks)) {
    outline.parts = parts;
    for (Case& planned : HostVariants(point, outline)) {
      CheckRoom(hardware, planned);
      cases.push_back(std::move(planned));
    }
  }
  return cases;
}

// A sweep leaves out what the GPUs cannot do. What was asked for by number is refused aloud.
std::vector<Case> TeamVariants(const Matrix& point, const Case& outline,
                               const std::vector<gpu::Device*>& gpus) {
  const std::string& group = point.at("group");
  U32 most_threads = ~0U;
  U32 blocks = group == "grid" ? ~0U : 1;
  const size_t sharers = (outline.ranks + gpus.size() - 1) / gpus.size();
  for (const gpu::Device* gpu : gpus) {
    const gpu::Facts& facts = gpu->facts();
    most_threads = std::min(most_threads, group == "warp" ? facts.warp : facts.max_threads);
    blocks = std::min(blocks, GridBlocks(facts, sharers));
  }
  std::vector<Case> cases;
  for (const U64 threads : ThreadCounts(point)) {
    for (const U64 bytes : Sizes(point, kLargeOnGpu)) {
      const bool too_wide = threads > most_threads;
      const bool too_slow = bytes > kMostBytesPerThread * threads * blocks;
      if (too_wide && point.at("threads") == "sweep") continue;
      if (too_slow && point.at("bytes") == "sweep") continue;
      Case& planned = cases.emplace_back(WithSize(outline, bytes));
      planned.matrix["group"] = group;
      if (group != "thread") planned.matrix["threads"] = std::to_string(threads);
      if (too_wide) {
        Refuse(planned, ATOMBURN_UNAVAILABLE,
               fmt::format("this GPU has at most {} threads in a {}", most_threads,
                           group == "warp" ? "warp" : "block"));
      }
      if (too_slow) Refuse(planned, ATOMBURN_UNAVAILABLE, "a thread copies at most 4 MiB");
    }
  }
  return cases;
}

// A peer's stores over PCIe can stay in an AMD GPU's host data path (HDP) until a register is
// written, which no fence does. RCCL leaves that write out for these architectures alone.
bool NeedsHdpFlush(const gpu::Route& route) {
  if (route.gpu->vendor != gpu::Vendor::kAmd || route.link == nullptr || route.link->fabric) {
    return false;
  }
  const std::string name = route.gpu->base_architecture();
  return name != "gfx90a" && name != "gfx942" && name != "gfx950";
}

// Any rank may be the one that owns the memory, and flags are raised by exchange.
void CheckPromises(const std::vector<gpu::Device*>& gpus, const Matrix& point, Case& outline) {
  const ledger::Kind kind =
      *ledger::KindOf(IsCopy(point) ? Matrix{{"op", "exchange"}, {"type", "u64"}} : point);
  if (gpu::IsCasLoop(kind)) outline.note += outline.note.empty() ? "a CAS loop" : "; a CAS loop";
  for (const gpu::Device* owner : gpus) {
    const Routes routes(gpus, *owner);
    const gpu::Promise promise =
        gpu::PromiseFor(VariantOf(kind), routes.get(), /*with_host=*/false);
    Refuse(outline, promise.support, promise.reason);
    if (point.at("test") == "put" && std::ranges::any_of(routes.get(), NeedsHdpFlush)) {
      Refuse(outline, ATOMBURN_UNPROMISED,
             "over PCIe, these GPUs see a peer's stores only after an HDP flush");
    }
    if (owner->facts().exclusive && gpus.size() < outline.ranks) {
      Refuse(outline, ATOMBURN_UNAVAILABLE, "the GPU's compute mode admits one process at a time");
    }
  }
}

std::vector<Case> PlanOnGpus(const Hardware& hardware, const Matrix& point) {
  if (point.at("test") == "rma") return {};
  if (hardware.gpus.empty()) {
    return {{.matrix = Only(point, {"test", "heap"}),
             .support = ATOMBURN_UNAVAILABLE,
             .reason = "no GPU. " + hardware.why_no_gpu}};
  }
  const Case common = Outline(point, hardware.gpus.size());
  std::vector<Case> cases;
  for (const std::vector<gpu::Device*>& gpus : Placements(hardware.gpus, common.ranks)) {
    Case outline = common;
    for (const gpu::Device* gpu : gpus) outline.parts.push_back(gpu->facts().part());
    if (gpus.size() < outline.ranks) outline.note = "ranks on one GPU may run only in turns";
    CheckPromises(gpus, point, outline);
    if (IsCopy(point)) {
      std::ranges::move(TeamVariants(point, outline, gpus), std::back_inserter(cases));
    } else {
      cases.push_back(std::move(outline));
    }
  }
  return cases;
}

}  // namespace

std::vector<Case> PlanCases(const Hardware& hardware, const Matrix& point) {
  if (!IsCopy(point) && !ledger::KindOf(point)) return {};
  return point.at("heap") == "gpu" ? PlanOnGpus(hardware, point) : PlanOnHost(hardware, point);
}

size_t HeapBytes(const Matrix& matrix) {
  if (!IsCopy(matrix)) return matrix.at("heap") == "gpu" ? gpu::kMostRegionBytes : kMiB;
  constexpr size_t kLargestPage = 65536;
  return (Number(matrix, "bytes") + kCopyOverhead + kLargestPage - 1) / kLargestPage * kLargestPage;
}

}  // namespace atomburn::shmem
