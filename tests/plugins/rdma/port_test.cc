#include "plugins/rdma/port.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <filesystem>
#include <fstream>

#include "plugins/rdma/transport.h"

namespace atomburn::rdma {
namespace {

namespace fs = std::filesystem;

using testing::ElementsAre;

// One PCI function with two devices, as on a ConnectX-8.
class ListPortsTest : public testing::Test {
 protected:
  ListPortsTest() {
    setenv("ATOMBURN_SYSFS", root_.c_str(), 1);
    fs::create_directories(function_);
    fs::create_symlink("../../bus/pci", function_ / "subsystem");
    for (const auto& [name, port] : {std::pair{"mlx5_0", "1"}, {"smi0", "1"}, {"smi0", "2"}}) {
      fs::create_directories(root_ / "class/infiniband" / name / "ports" / port);
    }
    for (const char* name : {"mlx5_0", "smi0"}) {
      fs::create_symlink(function_, root_ / "class/infiniband" / name / "device");
    }
  }
  ~ListPortsTest() override { fs::remove_all(root_); }

  static std::vector<std::string> Listed() {
    std::vector<std::string> listed;
    for (const Port& port : ListPorts()) listed.push_back(port.part.device + " " + port.part.name);
    return listed;
  }

  const fs::path root_ = fs::path(testing::TempDir()) / "sys";
  const fs::path function_ = root_ / "devices/0000:41:00.0";
};

TEST_F(ListPortsTest, SkipsADeviceForSubnetManagement) {
  fs::create_directories(function_ / "infiniband_verbs/uverbs0");
  std::ofstream(function_ / "infiniband_verbs/uverbs0/ibdev") << "mlx5_0\n";
  EXPECT_THAT(Listed(), ElementsAre("mlx5_0 nic:0000:41:00.0/1"));
}

TEST_F(ListPortsTest, KeepsAnAdapterWhileVerbsIsNotLoaded) {
  EXPECT_THAT(Listed(), testing::Contains("mlx5_0 nic:0000:41:00.0/1"));
}

TEST(Partition, IsTheFirstWithFullMembershipOrElseTheFirstValidOne) {
  using Keys = std::vector<uint16_t>;
  EXPECT_EQ(ChoosePartition(Keys{0xffff, 0x8001}), 0);
  EXPECT_EQ(ChoosePartition(Keys{0x7fff, 0x8000, 0x8001, 0x8002}), 2);
  EXPECT_EQ(ChoosePartition(Keys{0, 0x7fff, 0x0001}), 1);
  EXPECT_EQ(ChoosePartition({}), 0);
}

TEST(FailToPin, BlamesTheLimitOnlyIfItBindsThisProcess) {
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  limit.rlim_cur = 0;
  ASSERT_EQ(setrlimit(RLIMIT_MEMLOCK, &limit), 0);
  const bool exempt = mlock(&limit, sizeof limit) == 0;
  try {
    FailToPin("Input/output error");
  } catch (const std::runtime_error& error) {
    EXPECT_EQ(dynamic_cast<const OverLimit*>(&error) == nullptr, exempt) << error.what();
  }
}

}  // namespace
}  // namespace atomburn::rdma
