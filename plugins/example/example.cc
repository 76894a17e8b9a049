// A whole plugin: threads draw tickets from one counter, and each ticket must be drawn once.
//
//   c++ -std=c++20 -O2 -shared -fPIC -pthread -I atomburn/include/atomburn example.cc -o example.so
#include <atomic>
#include <chrono>
#include <thread>

#include "atomburn_plugin.h"

namespace {

using namespace atomburn;

constexpr Key kKeys[] = {{"threads", "", "2", "Threads that draw.", ATOMBURN_KEY_COUNT, 1, 64}};

struct Tickets : Runner {
  explicit Tickets(const Job& job) : cases(job.cases) {}

  Result Run(const Round& round) override {
    // A canary starts from another value than the check expects, and must be caught.
    std::atomic<uint64_t> counter = round.mode == ATOMBURN_CANARY ? 1 : 0;
    std::atomic<uint64_t> drawn = 0, sum = 0;
    const auto draw = [&](const std::stop_token& stop) {
      uint64_t count = 0, total = 0;
      for (; !stop.stop_requested(); ++count) total += counter.fetch_add(1);
      drawn += count;
      sum += total;
    };
    std::vector<std::jthread> threads(Number(cases.at(round.case_index), "threads"));
    for (std::jthread& thread : threads) thread = std::jthread(draw);
    std::this_thread::sleep_for(std::chrono::duration<double>(round.seconds));
    threads.clear();

    if (drawn == 0) return {.status = ATOMBURN_INCONCLUSIVE, .message = "no thread ran"};
    if (counter == drawn && 2 * sum == drawn * (drawn - 1)) return {.operations = drawn};
    return {.status = ATOMBURN_VIOLATION, .operations = drawn, .message = "a ticket is missing"};
  }

  std::vector<Matrix> cases;
};

struct Example : Plugin {
  Inventory Discover() override { return {.parts = {{.name = "example:0"}}}; }

  std::vector<Case> Plan(const Matrix& point) override {
    return {{.matrix = point, .parts = {"example:0"}}};
  }

  std::unique_ptr<Runner> Start(const Job& job) override { return std::make_unique<Tickets>(job); }
};

}  // namespace

ATOMBURN_PLUGIN(Example, "Threads draw tickets from one counter.", kKeys);
