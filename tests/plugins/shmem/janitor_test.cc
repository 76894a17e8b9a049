#include "plugins/mpi/janitor.h"

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <random>

namespace atomburn::mpi {
namespace {

TEST(JanitorTest, RemovesOnlyTheNewAndUnusedFilesOfMpiWhenItsRankIsKilled) {
  const std::string tag = "_test_" + std::to_string(std::random_device()());
  const std::string earlier = "/dev/shm/mpich_earlier" + tag;
  const std::string orphan = "/dev/shm/mpich_orphan" + tag;
  const std::string in_use = "/dev/shm/mpich_in_use" + tag;
  const std::string foreign = "/dev/shm/foreign" + tag;
  std::ofstream(earlier).put(0);
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // To wait for the janitor too.

  const pid_t rank = fork();
  if (rank == 0) {
    const Janitor janitor;
    const std::ofstream files[] = {std::ofstream(orphan), std::ofstream(foreign)};
    raise(SIGSTOP);
    _exit(1);
  }
  ASSERT_GT(rank, 0);
  waitpid(rank, nullptr, WUNTRACED);
  const std::ofstream held(in_use);
  EXPECT_TRUE(std::filesystem::exists(orphan));
  kill(rank, SIGKILL);
  while (wait(nullptr) > 0) {
  }

  EXPECT_FALSE(std::filesystem::remove(orphan));
  for (const std::string& kept : {earlier, in_use, foreign}) {
    EXPECT_TRUE(std::filesystem::remove(kept)) << kept;
  }
}

}  // namespace
}  // namespace atomburn::mpi
