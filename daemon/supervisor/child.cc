#include "daemon/supervisor/child.h"

#include <fmt/format.h>

#include <csignal>

#include "daemon/supervisor/launch.h"

namespace atomburn {
namespace {

// In seconds.
constexpr double kStartUp = 10;  // On top of the timeout, for loading drivers and reaching hosts.
constexpr double kSilence = 3;
constexpr double kTermGrace = 1;
constexpr double kKillGrace = 2;

constexpr size_t kLogBytes = 4096;
constexpr size_t kLongestLine = 1 << 20;
constexpr int kMostFinalReads = 64;

}  // namespace

Child::Child(Order order, Listener listener)
    : order_(std::move(order)), listener_(std::move(listener)), last_heard_(order_.ranks) {}

void Child::Launch() {
  phase_ = kWorking;
  launched_ = last_news_ = SteadySeconds();
  deadline_ = launched_ + order_.timeout + kStartUp;
  try {
    process_.emplace(CommandFor(order_));
  } catch (const std::system_error& error) {
    ending_ = {Trouble::kError, false, true,
               fmt::format("cannot start a worker: {}", error.what())};
    settled_ = true;
  }
}

void Child::Stop(double grace) {
  if (!std::exchange(settled_, true)) ending_.stopped = true;
  Terminate(grace);
}

bool Child::IsSilent() const {
  return phase_ == kWorking && SteadySeconds() - last_news_ > kSilence;
}

Strings Child::PendingLogins() const {
  Strings hosts;
  // A host that is dead must not hold up its partners for a whole timeout.
  if (phase_ != kWorking || SteadySeconds() - launched_ > kStartUp) return hosts;
  for (size_t rank = 0; rank < order_.hosts.size(); ++rank) {
    if (last_heard_[rank] == 0) hosts.push_back(order_.hosts[rank]);
  }
  return hosts;
}

void Child::GiveUp() {
  Stop(0);
  End();
  Abandon();
}

void Child::Abandon() {
  listener_ = {};
  Stop(0);
}

void Child::Fail(Trouble trouble, std::string message) {
  if (std::exchange(settled_, true)) return;
  ending_.trouble = trouble;
  ending_.message = std::move(message);
  Terminate(kTermGrace);
}

void Child::Terminate(double grace) {
  if (!process_ || phase_ != kWorking) return;
  // Gforker takes seconds over a polite end, and its ranks have nothing to save.
  const bool at_once = grace == 0 || (order_.ranks > 1 && order_.hosts.empty());
  process_->Signal(at_once ? SIGKILL : SIGTERM);
  phase_ = at_once ? kKilled : kTerminated;
  // A healthy driver can take its time to free what a worker held.
  const double to_die = ending_.trouble ? kKillGrace : order_.timeout + kKillGrace;
  deadline_ = SteadySeconds() + (at_once ? to_die : grace);
}

void Child::AddDescriptors(std::vector<pollfd>& descriptors) {
  descriptors.push_back({process_ ? process_->output().get() : -1, POLLIN});
  descriptors.push_back({process_ ? process_->errors().get() : -1, POLLIN});
}

bool Child::ReadSome() {
  const std::string output = Process::Read(process_->output());
  const std::string errors = Process::Read(process_->errors());
  TakeLines(errors_ += errors, false);
  TakeLines(output_ += output, true);
  return !output.empty() || !errors.empty();
}

void Child::TakeLines(std::string& buffer, bool tagged) {
  size_t begin = 0;
  for (size_t end = 0; (end = buffer.find('\n', begin)) != std::string::npos; begin = end + 1) {
    TakeLine(std::string_view(buffer).substr(begin, end - begin), tagged);
  }
  buffer.erase(0, begin);
  if (buffer.size() > kLongestLine) TakeLine(std::exchange(buffer, ""), tagged);
}

void Child::TakeLine(std::string_view line, bool tagged) {
  std::optional<Message> message;
  try {
    if (tagged) message = DecodeMessage(line, order_);
  } catch (const std::exception& error) {
    // A line that our own signal cut short is no one's fault.
    if (!settled_) ending_.blameless = true;
    Fail(Trouble::kError, fmt::format("the worker sent a malformed result: {:.200}", error.what()));
  }
  if (message) return TakeMessage(*message);

  const std::optional<uint32_t> rank = DeadRankIn(line, order_);
  if (rank && !settled_ && ending_.ranks.empty()) ending_.ranks = {*rank};
  std::string& log = ending_.log.append(line).append("\n");
  log.erase(0, log.size() - std::min(log.size(), kLogBytes));
}

void Child::TakeMessage(const Message& message) {
  const double now = SteadySeconds();
  last_heard_[message.rank] = now;
  if (message.type == Message::kAlive) return;
  last_news_ = now;
  if (phase_ == kWorking) deadline_ = now + order_.timeout;
  if (message.type == Message::kDone) {
    settled_ = true;
    Terminate(0);  // All that is left is the launcher's leave-taking.
  } else if (message.type < Message::kError) {
    if (!ending_.trouble) ending_.index = message.index;
    if (listener_.on_message && !ended_) listener_.on_message(message);
  } else if (!settled_) {
    ending_.blameless = message.type == Message::kSoftwareError;
    const std::string speaker =
        order_.hosts.empty() ? "" : "on " + order_.hosts[message.rank] + ": ";
    Fail(Trouble::kError, speaker + message.text);
  }
}

// Across hosts, each rank sends a heartbeat, so those without one are the ones that were lost.
void Child::NoteSilence(double now) {
  std::string message = fmt::format("no round finished in {}", HumanSeconds(order_.timeout));
  if (order_.hosts.size() > 1) {
    Strings silent;
    for (uint32_t rank = 0; rank < order_.ranks; ++rank) {
      if (now - last_heard_[rank] < order_.timeout / 2) continue;
      ending_.ranks.push_back(rank);
      silent.push_back(order_.hosts[rank]);
    }
    if (!silent.empty()) message += "; nothing is heard from " + Join(silent, ", ");
  }
  if (is_survey()) message = "no answer in " + HumanSeconds(order_.timeout);
  Fail(Trouble::kHang, message);
}

void Child::NoteExit(const std::string& how) {
  for (int reads = 0; reads < kMostFinalReads && ReadSome(); ++reads) {
  }
  for (std::string* unfinished : {&output_, &errors_}) {
    if (!unfinished->empty()) TakeLine(*unfinished, false);
  }
  std::string message = "the worker " + how;
  if (order_.ranks > 1) message = "a rank died";
  for (const uint32_t rank : ending_.ranks) {
    message = fmt::format("rank {}{} died", rank,
                          order_.hosts.empty() ? "" : " on " + order_.hosts[rank]);
  }
  Fail(Trouble::kCrash, message);
  process_.reset();
}

void Child::End() {
  ending_.log = ValidUtf8(ending_.log);
  ending_.message = ValidUtf8(ending_.message);
  if (!std::exchange(ended_, true) && listener_.on_end) listener_.on_end(ending_);
}

void Child::Tend(bool readable, bool may_have_exited) {
  if (is_waiting()) return;
  if (process_) {
    if (readable) ReadSome();
    if (const auto how = may_have_exited ? process_->Reap() : std::nullopt) NoteExit(*how);
  }
  if (!process_) {
    End();
    gone_ = true;
    if (listener_.on_gone) listener_.on_gone();
    return;
  }
  const double now = SteadySeconds();
  // If we were the ones held up, its news is still in the pipe.
  if (now < deadline_ || ended_ || (phase_ == kWorking && ReadSome() && now < deadline_)) return;
  if (phase_ == kWorking) {
    NoteSilence(now);
  } else if (phase_ == kTerminated) {
    phase_ = kWorking;
    Terminate(0);
  } else {
    // A process that survives SIGKILL is stuck in a driver.
    if (!ending_.trouble)
      ending_ = {Trouble::kHang, false, false,        "the worker did not end",
                 ending_.log,    {},    ending_.index};
    ending_.message += "; it cannot be killed, so its parts stay out of use until it ends";
    End();
  }
}

}  // namespace atomburn
