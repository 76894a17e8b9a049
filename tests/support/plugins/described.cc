// A plugin for testing the daemon: 8 GPUs and 8 NICs that are only described, whose rounds sleep,
// and that misbehave on request.
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <thread>

#include "atomburn_plugin.h"

namespace {

using namespace atomburn;

constexpr int kParts = 8;
constexpr Key kKeys[] = {
    {"kind", "gpu,nic", "gpu", ""},
    {"agents", "one,pairs", "one", ""},
    {"op", "add,sub,min,max,inc,dec,and,or,xor,exchange,cas", "add", ""},
    {"variant", "", "1", "", ATOMBURN_KEY_COUNT, 1, 1'000'000},
    {"does",
     "pass,crash,hang,ignore-term,garbage,bad-status,nothing,throw,never-overlap,no-check,chatter",
     "pass", ""},
};

void Misbehave(const std::string& does) {
  std::fprintf(stderr, "last words: <b>%s</b> \xff\n", does.c_str());
  if (does == "crash") raise(SIGSEGV);
  if (does == "throw") throw std::runtime_error("the driver said no");
  if (does == "ignore-term") std::signal(SIGTERM, SIG_IGN);
  if (does == "garbage") dprintf(3, "@atomburn [5, \n");
  if (does == "chatter") std::printf("%s", std::string(100'000, 'x').c_str());
  while (does == "hang" || does == "ignore-term") pause();
}

struct Sleeper : Runner {
  explicit Sleeper(const Job& job) : cases(job.cases) {}

  Result Run(const Round& round) override {
    const std::string& does = cases.at(round.case_index).at("does");
    if (does != "pass") Misbehave(does);
    std::this_thread::sleep_for(std::chrono::duration<double>(round.seconds));
    if (does == "bad-status") return {.status = static_cast<AtomburnStatus>(7)};
    if (does == "never-overlap") return {.status = ATOMBURN_INCONCLUSIVE, .message = "no overlap"};
    if (does == "nothing") return {};
    const bool wrong = round.mode == ATOMBURN_CANARY || round.fault != ATOMBURN_FAULT_NONE;
    if (!wrong || does == "no-check") return {.operations = 1000};
    return {.status = ATOMBURN_VIOLATION, .operations = 1000, .message = "<script>word 0</script>"};
  }

  std::vector<Matrix> cases;
};

struct Described : Plugin {
  static std::string Name(const std::string& kind, int number) {
    return kind + ":0000:0" + std::to_string(number) + ":00.0";
  }

  Inventory Discover() override {
    Inventory inventory{.versions = {{"driver", "1.2"}}};
    for (const char* kind : {"gpu", "nic"}) {
      for (int i = 0; i < kParts; ++i) {
        inventory.parts.push_back({.name = Name(kind, i),
                                   .model = "Described",
                                   .serial = kind + std::to_string(i),
                                   .firmware = "3.4",
                                   .pci_bus_id = Name(kind, i).substr(4)});
      }
    }
    return inventory;
  }

  std::vector<Case> Plan(const Matrix& point) override {
    std::vector<Case> cases;
    for (int a = 0; a < kParts; ++a) {
      for (int b = 0; b < kParts; ++b) {
        if ((a == b) != (point.at("agents") == "one")) continue;
        cases.push_back({.matrix = point,
                         .parts = {Name(point.at("kind"), a)},
                         .faults = 1 << ATOMBURN_FAULT_LOST});
        if (a != b) cases.back().parts.push_back(Name(point.at("kind"), b));
      }
    }
    return cases;
  }

  std::unique_ptr<Runner> Start(const Job& job) override { return std::make_unique<Sleeper>(job); }
};

}  // namespace

ATOMBURN_PLUGIN(Described, "Parts that are only described.", kKeys);
