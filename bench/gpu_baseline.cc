// gpu_baseline unchecked|sort PART SECONDS CASE...
// Prints the operations a second of each case, a resolved matrix as in "op=add type=u32 ...", on
// the words that the gpu plugin would use.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <numeric>
#include <random>
#include <set>
#include <sstream>

#include "bench/gpu_baseline_headers.h"
#include "bench/gpu_baseline_parameters.h"
#include "plugins/gpu/rig.h"
#include "plugins/gpu/setup.h"

namespace atomburn::gpu {
namespace {

using ledger::U32;

constexpr size_t kMostOutputs = size_t{1} << 22;

double Seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

Setup Parse(const std::string& text) {
  Matrix matrix;
  std::istringstream stream(text);
  for (std::string key, value; std::getline(stream >> std::ws, key, '=') >> value;)
    matrix[key] = value;
  return Setup(matrix);
}

Source BaselineSource(const Setup& setup, bool sorts) {
  const auto& [kernel, parameters] = kBaselineHeaders;
  Source source = SourceOf(setup.variant, kernel, sorts);
  source.headers.push_back(parameters);
  return source;
}

class Baseline {
 public:
  Baseline(Rig& rig, const Setup& setup, bool sorts)
      : rig_(rig),
        device_(*rig.Devices(0)[0]),
        variant_(setup.variant),
        kernel_(rig.kernels().Get(device_, BaselineSource(setup, sorts), "Baseline")) {
    const Route route{&device_.facts(),
                      IsBeyondGpu(variant_.memory) ? &device_.facts().host : nullptr};
    shape_ = ShapeFor(variant_, {&route, 1}, setup.wish);
    parameters_ = {.group = shape_.block_words != 0 ? shape_.block_words : shape_.words(),
                   .stride = static_cast<U32>(shape_.layout.stride),
                   .limit = ~0ULL};
  }

  // With the fastest of several grids and depths. More threads in a CAS loop would only change
  // how many operations have nothing to do.
  double Unchecked(double seconds, U32* out) {
    parameters_.out = out;
    const Facts& gpu = device_.facts();
    const U32 most =
        std::max(2 * gpu.units * gpu.max_threads / shape_.grid.threads, shape_.grid.blocks);
    std::set<U32> grids = {shape_.grid.blocks};
    if (!MayLoop(variant_, gpu.vendor)) {
      for (const U32 factor : {2, 8}) grids.insert(std::min(shape_.grid.blocks * factor, most));
    }
    std::tuple<double, U32, bool> best;
    for (const U32 blocks : grids) {
      for (const bool paced : {false, true}) {
        best = std::max(best, {Rate(blocks, paced, std::min(seconds / 12, 0.02)), blocks, paced});
      }
    }
    // The rate depends on where the words lie, so it takes several places, as the plugin does.
    const int places = std::max(2, static_cast<int>(seconds / 0.02));
    double sum = 0;
    for (int i = 0; i < places; ++i) {
      place_ = std::random_device()();
      sum += Rate(std::get<U32>(best), std::get<bool>(best), seconds / places);
    }
    return sum / places;
  }

  // The sorted replies of each word must count up from 0.
  double StoreAndSort(double seconds, U32* out) {
    parameters_.out = out;
    const size_t count = size_t{shape_.threads()} * kBaselineDepth;
    auto* replies = reinterpret_cast<U32*>(rig_.Staging(device_, count * sizeof(U32)).data());
    const size_t each = count / parameters_.group;
    const double start = Seconds();
    double checked = 0;
    do {
      Play(shape_.grid);
      rig_.Copy(device_, replies, out, count * sizeof(U32));
      for (U32* word = replies; word < replies + count; word += each) {
        std::sort(word, word + each);
        for (size_t i = 0; i < each; ++i) {
          if (word[i] != i) throw std::runtime_error("the sorted replies have a gap");
        }
      }
      checked += static_cast<double>(count);
    } while (Seconds() - start < seconds);
    return checked / (Seconds() - start);
  }

 private:
  // Returns the seconds that the kernel took.
  double Play(Grid grid) {
    const U32 copies = variant_.own_words() ? (grid.blocks - 1) / shape_.grid.blocks + 1 : 1;
    const size_t bytes = shape_.layout.bytes() * copies;
    const Region region = rig_.Place(device_, variant_.memory, bytes, place_);
    rig_.Copy(device_, region.ForHost(), std::vector<char>(bytes).data(), bytes);
    parameters_.words = region.For(device_) + shape_.layout.Offset(0);
    const double start = Seconds();
    rig_.StreamOf(device_).Launch(kernel_, grid, parameters_);
    rig_.StreamOf(device_).Wait();
    return Seconds() - start;
  }

  double Rate(U32 blocks, bool paced, double seconds) {
    const Grid grid{blocks, shape_.grid.threads};
    parameters_.paced = paced;
    parameters_.ticks = static_cast<ledger::U64>(seconds * device_.facts().ticks_per_second);
    const double taken = Play(grid);
    std::vector<U32> counts(size_t{grid.blocks} * grid.threads);
    rig_.Copy(device_, counts.data(), parameters_.out, counts.size() * sizeof(U32));
    return std::accumulate(counts.begin(), counts.end(), 0.0) / taken;
  }

  Rig& rig_;
  Device& device_;
  Variant variant_;
  const Kernel& kernel_;
  Shape shape_;
  BaselineParameters parameters_{};
  uint64_t place_ = 0;
};

void Main(const std::vector<std::string>& arguments) {
  const bool sorts = arguments.at(0) == "sort";
  const double seconds = std::stod(arguments.at(2));
  const Machine machine(OwnFolder() / "../lib/atomburn/gpu");
  Rig rig(machine, {"cpu:0", arguments.at(1)});
  Device& device = *rig.Devices(0)[0];
  const Memory out = device.Allocate(MemoryKind::kDevice, kMostOutputs * sizeof(U32));

  std::vector<Setup> setups;
  std::vector<Source> sources;
  for (const std::string& text : std::span(arguments).subspan(3)) {
    sources.push_back(BaselineSource(setups.emplace_back(Parse(text)), sorts));
  }
  rig.kernels().Prefetch(device, sources);
  std::vector<double> rates;
  for (const Setup& setup : setups) {
    Baseline baseline(rig, setup, sorts);
    auto* results = reinterpret_cast<U32*>(out.get());
    rates.push_back(sorts ? baseline.StoreAndSort(seconds, results)
                          : baseline.Unchecked(seconds, results));
  }
  fmt::print("{{\"rates\": [{}]}}\n", fmt::join(rates, ", "));
}

}  // namespace
}  // namespace atomburn::gpu

int main(int count, char** arguments) try {
  atomburn::gpu::Main({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "gpu_baseline: %s\n", error.what());
  return 1;
}
