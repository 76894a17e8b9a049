#include "plugins/gpu/plan.h"

#include <algorithm>
#include <set>

#include "plugins/gpu/overloads.h"
#include "plugins/gpu/setup.h"

namespace atomburn::gpu {
namespace {

using Members = std::vector<size_t>;  // Indices of GPUs.

Matrix Only(const Matrix& point, std::initializer_list<const char*> keys) {
  Matrix matrix;
  for (const char* key : keys) matrix[key] = point.at(key);
  return matrix;
}

// Drops the keys that make no difference, and settles `auto` where the vendor alone decides it.
Matrix Resolved(Matrix matrix, Vendor vendor) {
  const std::string test = matrix.at("test");
  if (test == "compile") return Only(matrix, {"test", "op", "scope"});
  if (test == "edges") matrix["agents"] = "gpu";
  if (matrix["memory"] == "auto") {
    const bool fine = HasPeers(matrix) && vendor == Vendor::kAmd;
    matrix["memory"] = HasHost(matrix) ? "pinned" : fine ? "fine" : "device";
  }
  if (test == "edges") return Only(matrix, {"test", "op", "type", "scope", "memory"});
  if (matrix["kernels"] == "auto") matrix["kernels"] = HasPeers(matrix) ? "2" : "1";
  if (!HasHost(matrix)) matrix.erase("host_threads");
  if (!ledger::KindOf(matrix)->counts) matrix.erase("limit");
  return matrix;
}

bool MeansSomething(const Matrix& point) {
  if (point.at("test") == "compile") return true;
  if (!ledger::KindOf(point)) return false;
  // Words that belong to one block are shared with no other agent.
  const bool own_words = point.at("scope") == "block" || point.at("memory") == "shared";
  return point.at("test") == "edges" || point.at("agents") == "gpu" || !own_words;
}

std::string NoteOn(const Variant& variant, Vendor vendor) {
  if (IsCasLoop(variant.kind)) return "a CAS loop";
  if (MayLoop(variant, vendor)) return "the compiler may make this a CAS loop";
  const bool same_as_device = vendor == Vendor::kNvidia && variant.memory == MemoryKind::kFine;
  return same_as_device ? "on NVIDIA, `fine` is plain device memory" : "";
}

// The cases of one vendor's GPUs.
class Planner {
 public:
  Planner(const Platform& platform, Members gpus, const Matrix& point, std::vector<Case>& cases)
      : gpus_(platform.gpus),
        all_(std::move(gpus)),
        vendor_(gpus_[all_[0]].facts.vendor),
        matrix_(Resolved(point, vendor_)),
        cases_(cases) {}

  void Plan() {
    const std::string& test = matrix_.at("test");
    if (test == "compile") return PlanCompile();
    if (test == "edges") return PlanEdges();
    const Setup setup(matrix_);
    if (setup.peers) return PlanPeers(setup);
    for (const size_t gpu : all_) AddContend(setup, {gpu});
  }

 private:
  // The compiler is the same for all GPUs of one architecture.
  void PlanCompile() {
    std::set<std::string> architectures;
    for (const size_t gpu : all_) {
      if (!architectures.insert(gpus_[gpu].facts.architecture).second) continue;
      Case planned{
          .matrix = matrix_, .parts = {gpus_[gpu].facts.part()}, .flags = ATOMBURN_CASE_ONCE};
      if (SnippetsFor(matrix_, vendor_).empty()) {
        planned.support = ATOMBURN_UNAVAILABLE;
        planned.reason = "HIP has no such function at this scope";
      }
      cases_.push_back(std::move(planned));
    }
  }

  void PlanEdges() {
    const Variant variant = VariantOf(matrix_);
    for (const size_t gpu : all_) {
      Case& planned = Add(variant, {gpu}, false);
      planned.flags = ATOMBURN_CASE_ONCE;
    }
  }

  void PlanPeers(const Setup& setup) {
    if (all_.size() == 1) {
      Case& planned = AddContend(setup, {all_[0], all_[0]});
      if (planned.support == ATOMBURN_UNAVAILABLE) return;
      planned.support = ATOMBURN_UNPROMISED;
      planned.reason = "there is no second GPU; `force` lets this one play both peers";
      return;
    }
    for (const size_t a : all_) {
      for (const size_t b : all_) {
        if (a < b) AddContend(setup, {a, b});
      }
    }
    if (all_.size() > 2) AddContend(setup, all_);
  }

  std::vector<Route> Routes(const Members& members, size_t owner, MemoryKind memory) const {
    std::vector<Route> routes;
    for (const size_t member : members) {
      const DescribedGpu& gpu = gpus_[member];
      const Link* link = IsBeyondGpu(memory) ? &gpu.facts.host
                         : member == owner   ? nullptr
                                             : &gpu.peers[owner];
      routes.push_back({&gpu.facts, link});
    }
    return routes;
  }

  Case& Add(const Variant& variant, const Members& members, bool with_host) {
    Case planned{.matrix = matrix_, .note = NoteOn(variant, vendor_)};
    if (with_host || IsHostMemory(variant.memory)) planned.parts = {gpus_[members[0]].socket};
    for (const size_t member : members) {
      const std::string part = gpus_[member].facts.part();
      if (std::ranges::count(planned.parts, part) == 0) planned.parts.push_back(part);
    }
    // The GPUs own the memory in turn, so every way between them counts.
    for (const size_t owner : members) {
      Promise promise = PromiseFor(variant, Routes(members, owner, variant.memory), with_host);
      if (promise.support <= planned.support) continue;
      planned.support = promise.support;
      planned.reason = std::move(promise.reason);
    }
    return cases_.emplace_back(std::move(planned));
  }

  Case& AddContend(const Setup& setup, const Members& members) {
    Case& planned = Add(setup.variant, members, setup.host_threads > 0);
    ledger::SetFaults(setup.variant.kind, planned, setup.limit);
    Shape shape =
        ShapeFor(setup.variant, Routes(members, members[0], setup.variant.memory), setup.wish);
    if (planned.support != ATOMBURN_UNAVAILABLE && !shape.problem.empty()) {
      planned.support = ATOMBURN_UNAVAILABLE;
      planned.reason = std::move(shape.problem);
    }
    return planned;
  }

  const std::vector<DescribedGpu>& gpus_;
  Members all_;
  Vendor vendor_;
  Matrix matrix_;
  std::vector<Case>& cases_;
};

}  // namespace

std::vector<Case> PlanCases(const Platform& platform, const Matrix& point) {
  if (!MeansSomething(point)) return {};
  if (platform.gpus.empty()) {
    return {{.matrix = Resolved(point, Vendor::kNvidia),
             .support = ATOMBURN_UNAVAILABLE,
             .reason = "no GPU. " + platform.why_none}};
  }
  std::map<Vendor, Members> by_vendor;
  for (size_t gpu = 0; gpu < platform.gpus.size(); ++gpu) {
    by_vendor[platform.gpus[gpu].facts.vendor].push_back(gpu);
  }
  std::vector<Case> cases;
  for (const auto& [vendor, gpus] : by_vendor) Planner(platform, gpus, point, cases).Plan();
  return cases;
}

}  // namespace atomburn::gpu
