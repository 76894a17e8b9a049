// No mpiexec is installed beside this test, so each worker that is launched fails at once.
#include "daemon/supervisor/pool.h"

#include <gtest/gtest.h>

namespace atomburn {
namespace {

class Logins : public testing::Test {
 protected:
  void Start(const Strings& hosts, int count) {
    const auto on_end = [this](const Ending& ending) { ++(ending.stopped ? stopped : failed); };
    while (count-- > 0) {
      children.push_back(
          pool.Start({.task = Order::kStress, .hosts = hosts, .ranks = 2}, {.on_end = on_end}));
    }
  }

  void AwaitAll() {
    while (!std::ranges::all_of(children, &Child::gone)) pool.Poll(0.01);
  }

  Pool pool;
  std::vector<std::shared_ptr<Child>> children;
  int stopped = 0, failed = 0;
};

TEST_F(Logins, ReachAHostEightAtATimeAndHoldUpNoOtherHost) {
  Start({"a.invalid", "b.invalid"}, 6);
  Start({"c.invalid", "b.invalid"}, 6);
  Start({"c.invalid", "d.invalid"}, 1);
  pool.Poll(0);
  EXPECT_EQ(std::ranges::count_if(children, &Child::is_waiting), 4);
  EXPECT_FALSE(children.back()->is_waiting());
  AwaitAll();
  EXPECT_EQ(failed, 13);
}

TEST_F(Logins, ThatAreStoppedWhileTheyWaitEndWithNoTrouble) {
  Start({"a.invalid", "b.invalid"}, 10);
  pool.Poll(0);
  children.back()->Stop(1);
  AwaitAll();
  EXPECT_EQ(stopped, 1);
  EXPECT_EQ(failed, 9);
}

}  // namespace
}  // namespace atomburn
