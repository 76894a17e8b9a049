#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "daemon/config/allocation.h"
#include "daemon/config/values.h"
#include "tests/daemon/simulation.h"

namespace atomburn {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr char kClean[] = R"(duration: 90m
expect: {gpu: 8}
workloads:
  - name: a
    plugin: gpu
    optional: true
    window: 22:00-06:00
    hosts: node[08-10]
    inject: {fault: lost, chance: 10%}
    matrix:
      op: [add, min]
)";

std::string ErrorOf(const std::string& yaml) {
  try {
    ConfigFrom(yaml);
  } catch (const UsageError& error) {
    return error.what();
  }
  return "";
}

TEST(Config, ReadsEachOption) {
  const Config config = ConfigFrom(kClean);
  EXPECT_EQ(config.duration, 5400);
  EXPECT_EQ(config.expect.at("gpu"), 8);
  const Workload& workload = config.workloads.at(0);
  EXPECT_EQ(workload.window, (Window{22 * 3600, 6 * 3600}));
  EXPECT_THAT(workload.hosts, ElementsAre("node08", "node09", "node10"));
  EXPECT_EQ(workload.inject, (Inject{ATOMBURN_FAULT_LOST, "", 0.1}));
  EXPECT_EQ(workload.matrix, (Axes{{"op", {"add", "min"}}, {"agents", {"one"}}}));
}

TEST(Config, FilesAsPeopleWriteThemMeanTheSame) {
  const Config config = ConfigFrom(
      "\xef\xbb\xbf---\r\n# A comment\r\nduration: 1H 30M\r\n"
      "x-shared: &shared {plugin: GPU, optional: Yes, name: overridden}\r\nx-ops: &ops [ADD, Min, "
      "add]\r\n"
      "workloads: [{<<: [*shared, {optional: no}], name: a, window: '22:00 - 6:00',\r\n"
      "  hosts: [Node08, 'node[09,10]'], inject: {fault: LOST, chance: 10 %}, matrix: {op: "
      "*ops}}]\r\n---\r\n");
  EXPECT_EQ(config.duration, 5400);
  EXPECT_TRUE(config.workloads == ConfigFrom(kClean).workloads);
}

TEST(Config, ALoneCarriageReturnEndsALine) {
  std::string yaml = kClean;
  std::ranges::replace(yaml, '\n', '\r');
  EXPECT_TRUE(ConfigFrom(yaml).workloads == ConfigFrom(kClean).workloads);
}

TEST(Config, GivesAllErrorsAtOnceWithPlaceAndFix) {
  EXPECT_THAT(Split(ErrorOf("duration: 10\n"
                            "worklods: []\n"
                            "workloads:\n"
                            "  - name: a\n"
                            "    plugin: gpu\n"
                            "    plugin: gpu\n"
                            "    force: [true]\n"
                            "    turn:\n"
                            "    matrix: {op: [add, mn]}\n"
                            "  - {name: a, plugin: gpu}\n"
                            "  - {plugin: cpu}\n"),
                    '\n'),
              ElementsAre("test.yaml:1:11: '10' needs a unit, as in 10s, 10m or 10h",
                          "test.yaml:2:1: unknown key 'worklods'; did you mean 'workloads'?",
                          "test.yaml:6:5: 'plugin' is already set on line 5; remove one",
                          "test.yaml:7:12: expected one value, not a list or a map",
                          "test.yaml:8:5: 'turn' has no value; give one or remove it",
                          "test.yaml:9:24: 'mn' is no value of op; did you mean 'min'?",
                          "test.yaml:10:5: another workload is named 'a'; rename one",
                          "test.yaml:11:5: 'name' is missing",
                          "test.yaml:11:14: there is no plugin 'cpu'"));
}

TEST(Config, RefusesWhatIsAmbiguousOrPastALimit) {
  std::string bomb = "x-0: &a0 [x, x, x, x]\n";
  for (int i = 1; i < 30; ++i) {
    const std::string below = "*a" + std::to_string(i - 1);
    bomb += "x-" + std::to_string(i) + ": &a" + std::to_string(i) + " [" +
            Join(Strings(4, below), ", ") + "]\n";
  }
  for (const auto& [yaml, cause] : std::vector<std::pair<std::string, std::string>>{
           {std::string(kClean) + "---\nduration: 1s", "a second document"},
           {bomb, "aliases expand past the limit"},
           {"a: &a [*a]", "contains itself"},
           {"a: " + std::string(100, '[') + std::string(100, ']'), "nested past the limit"},
           {std::string(2 << 20, '#'), "past the limit of 1 MiB"},
           {"# nothing", "the file is empty"},
           {",", "unexpected character"},
           {"workloads:\n\t- name: a", "not tabs"},
           {"workloads: [{name: \"\xff\", plugin: gpu}]", "UTF-8"}}) {
    EXPECT_THAT(ErrorOf(yaml), HasSubstr(cause));
  }
}

TEST(Values, AreReadExactly) {
  EXPECT_EQ(ParseCount("010"), 10);
  EXPECT_EQ(ParseBytes("4MiB"), 4 << 20);
  EXPECT_EQ(ParseBytes("1.5 kb"), 1500);
  EXPECT_EQ(ParseDuration("1d2h3m4s500ms"), 93784.5);
  EXPECT_EQ(ParseAddress("[::1]:80"), (Address{"::1", 80}));
  EXPECT_EQ(ParseWindow("00:00-24:00").SecondsLeft(86399), 1);
  EXPECT_THAT(ParseHosts("r[1-2]n[9-10], x"), ElementsAre("r1n9", "r1n10", "r2n9", "r2n10", "x"));
}

TEST(Values, OfHostsGoBackToSlurmInItsOwnLetterCase) {
  setenv("SLURM_JOB_NODELIST", "GPU-A[1-2]", /*overwrite=*/1);
  EXPECT_THAT(ParseHosts("slurm"), ElementsAre("gpu-a1", "gpu-a2"));
  EXPECT_THAT(InSlurmsSpelling({"gpu-a2", "other"}), ElementsAre("GPU-A2", "other"));
  unsetenv("SLURM_JOB_NODELIST");
}

TEST(Values, AreRefusedIfUnclear) {
  for (const char* text : {"", "0s", "-1s", "1h30", "1e3s", "nans", "1,5h", "99999d"}) {
    EXPECT_THROW(ParseDuration(text), UsageError) << text;
  }
  for (const char* text : {"4M", "0.5", "1e99", "4 MiB 4"})
    EXPECT_THROW(ParseBytes(text), UsageError) << text;
  for (const char* text : {"50", "0.5", "0%", "101%"})
    EXPECT_THROW(ParseShare(text), UsageError) << text;
  for (const char* text : {"22-06", "25:00-01:00", "01:00-01:00"})
    EXPECT_THROW(ParseWindow(text), UsageError) << text;
  for (const char* text :
       {"a", "a,a", "a,$(b)", "a,-oProxy", "n[2-1]", "n[1-99999999999]", "n[1-2"}) {
    EXPECT_THROW(ParseHosts(text), UsageError) << text;
  }
}

// Under the sanitizers this also finds bad reads. FUZZ_ROUNDS makes it run longer.
TEST(Config, MangledFilesAreReadOrRefusedWithAPlace) {
  const Strings pieces = {"[",          "]",
                          "{",          "}",
                          ":",          ",",
                          "-",          "&a ",
                          "*a",         "<<: ",
                          "\n",         " ",
                          "\"",         "'",
                          "|",          "? ",
                          "%",          "#",
                          "---\n",      "!",
                          ".",          "0",
                          "9999999999", "h",
                          "\xff",       std::string(1, '\0')};
  const char* rounds = std::getenv("FUZZ_ROUNDS");
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = rounds != nullptr ? std::stoi(rounds) : 4000; round > 0; --round) {
    std::string yaml = kClean;
    for (auto edits = 1 + random() % 4; edits > 0; --edits) {
      const size_t at = random() % yaml.size(), length = random() % 3;
      yaml.replace(at, length, pieces[random() % pieces.size()]);
    }
    const std::string error = ErrorOf(yaml);
    accepted += error.empty();
    ASSERT_TRUE(error.empty() || error.starts_with("test.yaml:")) << error;
  }
  EXPECT_GT(accepted, 0);
}

}  // namespace
}  // namespace atomburn
