#include "daemon/store/store.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "daemon/base/names.h"
#include "daemon/report/report.h"
#include "daemon/store/history.h"
#include "tests/daemon/simulation.h"

namespace atomburn {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Stored : public testing::Test {
 protected:
  void SetUp() override {
    fs::remove_all(folder_);
    Own().Commit();
  }
  Store Own() const { return Store::Own(folder_, true); }
  auto Refuses(const char* why) const { return testing::ThrowsMessage<UsageError>(HasSubstr(why)); }

  std::string folder_ = testing::TempDir() + "state";
  std::string file_ = folder_ + "/state.db";
};

TEST_F(Stored, AllThatAReportShowsComesBack) {
  Simulation sim("workloads: [{name: a, plugin: gpu, matrix: {agents: [one, pairs]}}]",
                 {.parts = 4});
  sim.violation_chance = [](const Site& site) { return Involves(site.parts, "link:gpu:1+gpu:2"); };
  {
    Store store = Own();
    for (int commit = 0; commit < 10; ++commit) {
      sim.Run(100);
      if (commit == 9) sim.Restart();
      std::swap(store.state(), sim.state);
      store.Commit();
      std::swap(store.state(), sim.state);
    }
  }
  ASSERT_FALSE(sim.state.findings.empty());
  EXPECT_EQ(JsonReport(Report(Own().state(), 0)), JsonReport(Report(sim.state, 0)));
}

TEST_F(Stored, ARepeatAfterARestartIsCountedWithItsFinding) {
  for (int start = 0; start < 2; ++start) {
    Store store = Own();
    for (const char* part : {"gpu:0", "gpu:1"}) {
      Touch(store.state().parts, part);
      RecordFinding(store.state(), {.site = {"a", {part}}, .culprits = {part}}, 1);
    }
    store.Commit();
  }
  const auto twice = testing::Field(&Finding::count, 2);
  EXPECT_THAT(Own().state().findings, testing::ElementsAre(twice, twice));
}

TEST_F(Stored, ASecondOwnerIsRefused) {
  const Store first = Own();
  EXPECT_THAT([&] { Own(); }, Refuses("another atomburn"));
}

TEST_F(Stored, ANewerSchemaIsRefused) {
  Sqlite(file_, false).Run("PRAGMA user_version = 99");
  EXPECT_THAT([&] { Own(); }, Refuses("schema version 99"));
}

TEST_F(Stored, AnotherMachinesIsRefused) {
  {
    Store store = Own();
    store.state().overview.machine = "elsewhere";
    store.Commit();
  }
  EXPECT_THAT([&] { Own(); }, Refuses("another machine"));
}

TEST_F(Stored, AFolderInRamIsRefusedUnlessAllowed) {
  const std::string in_ram = "/dev/shm/atomburn-test-" + std::to_string(getpid());
  EXPECT_THAT([&] { Store::Own(in_ram, false); }, Refuses("volatile_state"));
  EXPECT_NO_THROW(Store::Own(in_ram, true));
  fs::remove_all(in_ram);
}

TEST_F(Stored, ADamagedOrEmptiedFileIsReportedAndLeftAlone) {
  for (const std::string& contents : {std::string(5000, 'x'), std::string()}) {
    fs::remove(file_ + "-wal");
    std::ofstream(file_) << contents;
    Store store = Own();
    store.Commit();
    EXPECT_THAT(store.state().store_problem, HasSubstr("not being saved"));
    EXPECT_EQ(Judge(store.state()).verdict, Verdict::kIncomplete);
    EXPECT_EQ(FirstLineOf(file_), contents);
  }
}

TEST_F(Stored, WhatAFailedCommitMissedIsWrittenByTheNext) {
  {
    Store store = Own();
    Touch(store.state().parts, "gpu:0").operations = 7;
    Sqlite(file_, false).Run("ALTER TABLE records RENAME TO hidden");
    store.Commit();
    EXPECT_NE(store.state().store_problem, "");
    Sqlite(file_, false).Run("ALTER TABLE hidden RENAME TO records");
    store.Commit();
    EXPECT_EQ(store.state().store_problem, "");
  }
  EXPECT_EQ(Own().state().parts.at("gpu:0").operations, 7);
}

TEST_F(Stored, ARemovedFileIsNoticed) {
  Store store = Own();
  fs::remove(file_);
  store.Commit();
  EXPECT_THAT(store.state().store_problem, HasSubstr("removed"));
}

TEST_F(Stored, ARequestReachesTheOwnerOnce) {
  Store owner = Own();
  Store visitor = Store::Visit(folder_, true);
  ASSERT_TRUE(visitor.has_other_owner());
  std::jthread asking([&] { visitor.Submit({"clear", "gpu:0"}); });
  Strings parts;
  for (int after = 0; after < 3; after += !parts.empty()) {
    owner.TakeRequests([&](const Request& request) { parts.push_back(request.part); });
    owner.Commit();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  EXPECT_THAT(parts, testing::ElementsAre("gpu:0"));
}

}  // namespace
}  // namespace atomburn
