#include "daemon/supervisor/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "plugins/api/atomburn_plugin.h"

namespace atomburn {
namespace {

// Returns the end for the child to write to.
Descriptor OpenPipe(Descriptor& reading) {
  int ends[2];
  CheckCall(pipe2(ends, O_CLOEXEC), "pipe");
  reading = Descriptor(ends[0]);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return Descriptor(ends[1]);
}

Strings EnvironmentFor(const Command& command) {
  Strings environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    // Only the supervisor speaks to systemd.
    if (!text.starts_with("NOTIFY_SOCKET=") && !text.starts_with("WATCHDOG_"))
      environment.emplace_back(text);
  }
  for (const std::string& entry : command.default_environment) {
    if (std::getenv(entry.substr(0, entry.find('=')).c_str()) == nullptr)
      environment.push_back(entry);
  }
  return environment;
}

std::vector<const char*> NullTerminated(const Strings& strings) {
  std::vector<const char*> pointers = abi::Pointers(strings);
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Process::Process(const Command& command) {
  const Strings environment = EnvironmentFor(command);
  const auto arguments = NullTerminated(command.arguments), variables = NullTerminated(environment);
  const std::string failure = "cannot start " + command.arguments[0] + "\n";
  const Descriptor input(CheckCall(open("/dev/null", O_RDONLY | O_CLOEXEC), "/dev/null"));
  const Descriptor output = OpenPipe(output_), errors = OpenPipe(errors_);
  const pid_t parent = getpid();
  pid_ = CheckCall(fork(), "fork");
  if (pid_ != 0) return;

  // The metrics thread may hold any lock, so only system calls are safe from here on.
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int ignored : {SIGPIPE, SIGXFSZ, SIGINT, SIGTERM}) std::signal(ignored, SIG_DFL);
  dup2(input.get(), STDIN_FILENO);
  dup2(output.get(), STDOUT_FILENO);
  dup2(errors.get(), STDERR_FILENO);
  execve(arguments[0], const_cast<char* const*>(arguments.data()),
         const_cast<char* const*>(variables.data()));
  _exit(write(STDERR_FILENO, failure.data(), failure.size()) < 0 ? 126 : 127);
}

Process::~Process() { Signal(SIGKILL); }

std::string Process::Read(Descriptor& pipe) {
  if (!pipe) return "";
  char buffer[65536];
  const ssize_t count = read(pipe.get(), buffer, sizeof buffer);
  if (count == 0) pipe = Descriptor();
  return {buffer, static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

void Process::Signal(int signal) const {
  // It has no group until it has called setsid.
  if (pid_ != 0 && kill(-pid_, signal) != 0) kill(pid_, signal);
}

std::optional<std::string> Process::Reap() {
  siginfo_t end{};
  // While it is not reaped, no other group can have its number.
  waitid(P_PID, pid_, &end, WEXITED | WNOHANG | WNOWAIT);
  if (end.si_pid == 0) return std::nullopt;
  Signal(SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
  if (end.si_code == CLD_EXITED) return fmt::format("exited with code {}", end.si_status);
  return fmt::format("was killed by signal {} ({})", end.si_status, strsignal(end.si_status));
}

}  // namespace atomburn
