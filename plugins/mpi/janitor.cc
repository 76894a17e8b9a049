#include "plugins/mpi/janitor.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <string>
#include <system_error>

namespace atomburn::mpi {
namespace {

// The kernel lets go of a dead process's files a moment after its pipes.
constexpr int kSweeps = 10;
constexpr useconds_t kSweepMicroseconds = 20'000;

std::set<std::string> NamesIn(const char* folder) {
  std::set<std::string> names;
  std::error_code none_to_clear;
  for (const auto& entry : std::filesystem::directory_iterator(folder, none_to_clear)) {
    names.insert(entry.path().filename());
  }
  return names;
}

// A write lease is granted only on a file that nobody else has open or mapped.
void RemoveIfUnused(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return;
  if (fcntl(file, F_SETLEASE, F_WRLCK) == 0) unlink(path.c_str());
  close(file);
}

[[noreturn]] void Watch(int lifeline, const std::set<std::string>& earlier) {
  setsid();  // A job is killed as a process group.
  std::signal(SIGIO, SIG_IGN);
  // The launcher waits for the rank's pipes to close.
  for (const std::string& name : NamesIn("/proc/self/fd")) {
    if (std::stoi(name) != lifeline) close(std::stoi(name));
  }
  char nothing = 0;
  if (read(lifeline, &nothing, 1) != 0) _exit(1);
  for (int sweep = 0; sweep < kSweeps; ++sweep, usleep(kSweepMicroseconds)) {
    for (const std::string& name : NamesIn("/dev/shm")) {
      const bool of_mpi = name.starts_with("mpich_") || name.starts_with("ucx_shm_");
      if (of_mpi && !earlier.contains(name)) RemoveIfUnused("/dev/shm/" + name);
    }
  }
  _exit(0);
}

}  // namespace

Janitor::Janitor() {
  const std::set<std::string> earlier = NamesIn("/dev/shm");
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) == 0) child_ = fork();
  if (child_ < 0) throw std::system_error(errno, std::generic_category(), "starting a process");
  if (child_ == 0) Watch(ends[0], earlier);
  close(ends[0]);
  lifeline_ = ends[1];
}

Janitor::~Janitor() {
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
  close(lifeline_);
}

}  // namespace atomburn::mpi
