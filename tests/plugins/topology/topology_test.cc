#include "plugins/topology/topology.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <hwloc.h>
#include <sched.h>

#include "plugins/topology/crew.h"

namespace atomburn {
namespace {

using testing::ElementsAre;

TEST(Topology, TakesCpusFromEachNamedSocketInTurn) {
  const std::vector<Socket> sockets = {
      {{"cpu:0"}, {0, 1}}, {{"cpu:1"}, {2, 3}}, {{"cpu:2"}, {4, 5, 6}}};
  EXPECT_THAT(CpusOf(sockets, {"gpu:0", "cpu:2", "a/cpu:0"}), ElementsAre(4, 0, 5, 1, 6));
  EXPECT_THROW(CpusOf(sockets, {"cpu:9"}), std::runtime_error);
}

TEST(Topology, AgreesWithHwlocOnTheLevel3Cache) {
  hwloc_topology_t topology = nullptr;
  ASSERT_EQ(hwloc_topology_init(&topology), 0);
  ASSERT_EQ(hwloc_topology_load(topology), 0);
  const hwloc_obj* cache = hwloc_get_obj_by_type(topology, HWLOC_OBJ_L3CACHE, 0);
  EXPECT_EQ(Level3CacheBytes(), cache != nullptr ? cache->attr->cache.size : 0);
  hwloc_topology_destroy(topology);
}

TEST(Crew, RunsEachMemberOnItsCpu) {
  const std::vector<int> cpus = FindSockets().front().cpus;
  std::vector<int> seen(3, -1);
  Crew(3, cpus).Run([&](size_t member) { seen[member] = sched_getcpu(); });
  EXPECT_THAT(seen, ElementsAre(cpus[0], cpus[1 % cpus.size()], cpus[2 % cpus.size()]));
}

TEST(Crew, TheCallerStandsInForALoneMemberAndGetsItsCpusBack) {
  const auto allowed = [] {
    cpu_set_t set[8];
    sched_getaffinity(0, sizeof set, set);
    return CPU_COUNT_S(sizeof set, set);
  };
  const int before = allowed();
  const int cpu = FindSockets().front().cpus.back();
  const auto task = [&, caller = std::this_thread::get_id()](size_t) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    EXPECT_EQ(sched_getcpu(), cpu);
    EXPECT_EQ(allowed(), 1);
    throw std::range_error("failed");
  };
  EXPECT_THROW(Crew(1, {cpu}).Run(task), std::range_error);
  EXPECT_EQ(allowed(), before);
}

TEST(Crew, HandsOnAFailureAndKeepsWorking) {
  Crew crew(2, FindSockets().front().cpus);
  EXPECT_THROW(crew.Run([](size_t) { throw std::range_error("failed"); }), std::range_error);
  std::atomic<int> ran = 0;
  crew.Run([&](size_t) { ++ran; });
  EXPECT_EQ(ran, 2);
}

}  // namespace
}  // namespace atomburn
