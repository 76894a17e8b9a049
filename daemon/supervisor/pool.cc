#include "daemon/supervisor/pool.h"

#include <sys/resource.h>
#include <sys/signalfd.h>

#include <csignal>
#include <map>

namespace atomburn {
namespace {

constexpr int kGatherMilliseconds = 100;
// By default, sshd drops connections at random once ten are logging in.
constexpr int kLoginsAtOnce = 8;

}  // namespace

Pool::Pool() {
  // A closed pipe or a full file is an error to handle, and no reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t taken;
  sigemptyset(&taken);
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGCHLD}) sigaddset(&taken, signal);
  sigprocmask(SIG_BLOCK, &taken, nullptr);
  signals_ = Descriptor(CheckCall(signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC), "signalfd"));

  // Each worker takes two descriptors, and a rack has thousands.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 16384));
  setrlimit(RLIMIT_NOFILE, &files);
}

std::shared_ptr<Child> Pool::Start(Order order, Listener listener) {
  auto child = std::make_shared<Child>(std::move(order), std::move(listener));
  if (child->hosts().empty()) child->Launch();
  return children_.emplace_back(std::move(child));
}

void Pool::LaunchWaiting() {
  if (stop_requested_ || std::ranges::none_of(children_, &Child::is_waiting)) return;
  std::map<std::string, int> logins;
  for (const auto& child : children_) {
    for (const std::string& host : child->PendingLogins()) ++logins[host];
  }
  const auto has_room = [&](const std::string& host) { return logins[host] < kLoginsAtOnce; };
  for (const auto& child : children_) {
    if (!child->is_waiting() || !std::ranges::all_of(child->hosts(), has_room)) continue;
    child->Launch();
    for (const std::string& host : child->hosts()) ++logins[host];
  }
}

void Pool::Poll(double seconds) {
  LaunchWaiting();
  std::vector<pollfd> descriptors = {{signals_.get(), POLLIN}};
  for (const auto& child : children_) child->AddDescriptors(descriptors);
  int milliseconds = std::max(1, static_cast<int>(seconds * 1000));
  // Waking costs more than reading, so lines are left to gather. A survey would fill its pipe.
  if (std::ranges::none_of(children_, &Child::is_survey)) {
    const int pause = std::min(milliseconds, kGatherMilliseconds);
    milliseconds -= pause;
    poll(descriptors.data(), 1, pause);
  }
  poll(descriptors.data(), descriptors.size(), milliseconds);

  bool exits = false;
  for (signalfd_siginfo info{}; read(signals_.get(), &info, sizeof info) > 0;) {
    exits |= info.ssi_signo == SIGCHLD;
    hang_up_ |= info.ssi_signo == SIGHUP;
    stop_requested_ |= info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT;
  }
  auto child = children_.begin();
  for (size_t i = 1; i < descriptors.size(); i += 2) {
    // Whoever stops us may have signalled the workers too, and that is no crash of theirs.
    if (stop_requested_) (*child)->Stop(1);
    (*child)->Tend((descriptors[i].revents | descriptors[i + 1].revents) != 0, exits);
    child = (*child)->gone() ? children_.erase(child) : std::next(child);
  }
}

}  // namespace atomburn
