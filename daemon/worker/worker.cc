#include "daemon/worker/worker.h"

#include <fcntl.h>
#include <sys/prctl.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <span>
#include <thread>

#include "daemon/base/names.h"
#include "daemon/base/system.h"
#include "daemon/worker/loader.h"
#include "daemon/worker/rounds.h"

namespace atomburn {
namespace {

// The way to the supervisor. What plugins and their libraries print goes to stderr instead.
class Channel {
 public:
  Channel() : out_(fdopen(CheckCall(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "dup"), "w")) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, nullptr, _IOLBF, 0);
  }

  // Rank 0 speaks for all, but each rank tells of its own life and errors.
  void Send(Message message) {
    if (message.type != Message::kAlive) last_progress_ = SteadySeconds();
    message.rank = rank_;
    if (rank_ != 0 && (message.type < Message::kError || message.type == Message::kDone)) return;
    fputs(Encode(message).c_str(), out_);
    if (message.type != Message::kCase && fflush(out_) != 0) _exit(1);
  }

  void set_rank(uint32_t rank) { rank_ = rank; }
  double last_progress() const { return last_progress_; }

 private:
  FILE* out_;
  uint32_t rank_ = 0;
  std::atomic<double> last_progress_ = SteadySeconds();
};

// Lets the supervisor tell which host fell silent. A rank that is cut off cannot be killed from
// there, so it also ends itself, once the supervisor must have given up.
void Heartbeat(Channel& channel, double timeout) {
  constexpr double kSupervisorsPatience = 15;
  while (SteadySeconds() - channel.last_progress() < timeout + kSupervisorsPatience) {
    channel.Send({.type = Message::kAlive});
    std::this_thread::sleep_for(std::chrono::duration<double>(std::min(timeout / 8, 2.0)));
  }
  raise(SIGKILL);
}

void SendKeys(const AtomburnPlugin& plugin, Channel& channel) {
  Message message{.type = Message::kPlugin, .plugin = {.help = plugin.help}};
  for (const AtomburnKey& key : std::span(plugin.keys, plugin.key_count)) {
    message.plugin.keys.push_back({key.name, key.help, Split(key.words, ','),
                                   Split(key.defaults, ','), key.kind, key.min, key.max});
  }
  channel.Send(message);
  channel.Send({.type = Message::kDone});
}

template <class Visit>
void ForEachPoint(const Axes& axes, Axes::const_iterator axis, Matrix& point, const Visit& visit) {
  if (axis == axes.end()) return visit(point);
  for (const std::string& value : axis->second) {
    point[axis->first] = value;
    ForEachPoint(axes, std::next(axis), point, visit);
  }
}

void Describe(const AtomburnPlugin& plugin, const Order& order, Channel& channel) {
  struct Context {
    Channel& channel;
    size_t index = 0;
  } context{channel};
  static constexpr auto send = [](void* opaque, Message message) {
    message.index = static_cast<Context*>(opaque)->index;
    static_cast<Context*>(opaque)->channel.Send(std::move(message));
  };
  const AtomburnInventory inventory{
      &context,
      [](void* opaque, const AtomburnPart* part) {
        send(opaque, {.type = Message::kPart,
                      .part = {part->name, part->model, part->serial, part->firmware, part->slot,
                               part->device, part->pci_bus_id, part->problem}});
      },
      [](void* opaque, const char* component, const char* version) {
        send(opaque, {.type = Message::kVersion, .name = component, .text = version});
      },
      [](void* opaque, const AtomburnCase* planned) {
        send(opaque,
             {.type = Message::kCase,
              .described = {
                  MatrixText(abi::ToMatrix(planned->matrix)), planned->reason, planned->note,
                  Strings(planned->parts, planned->parts + planned->part_count), planned->support,
                  planned->ranks, planned->flags, planned->faults, planned->blind_faults}});
      }};
  CheckPlugin(plugin.discover(&inventory));
  for (const Axes& axes : order.matrices) {
    Matrix point;
    ForEachPoint(axes, axes.begin(), point, [&](const Matrix& matrix) {
      const auto settings = abi::Settings(matrix);
      CheckPlugin(plugin.plan({settings.data(), settings.size()}, &inventory));
    });
    ++context.index;
  }
  channel.Send({.type = Message::kDone});
}

void Work(const AtomburnPlugin& plugin, const Order& order, Channel& channel) {
  AtomburnGroup group{.rank = 0, .size = 1};
  if (order.ranks > 1) {
    // mpiexec gives the rank before MPI does, and a host may be lost while MPI starts.
    const char* rank = std::getenv("PMI_RANK");
    channel.set_rank(rank != nullptr ? std::stoul(rank) : 0);
    if (!order.hosts.empty()) std::thread(Heartbeat, std::ref(channel), order.timeout).detach();
    CheckPlugin(plugin.join(&group));
    if (group.size != order.ranks) throw SoftwareError("MPI started the wrong number of ranks");
  }
  RunRounds(plugin, order, group, [&](Message message) { channel.Send(std::move(message)); });
  // Once any rank exits, mpiexec may end the others, so the word goes out before they part.
  if (order.ranks > 1) group.barrier();
  channel.Send({.type = Message::kDone});
  if (order.ranks > 1) group.leave();
}

}  // namespace

void WorkerMain(const Strings& arguments) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // A rank's parent is mpiexec.
  Channel channel;
  try {
    const Order order = DecodeOrder(arguments);
    const AtomburnPlugin& plugin = LoadPlugin(order.plugin_file);
    if (order.task == Order::kKeys) {
      SendKeys(plugin, channel);
    } else if (order.task == Order::kDescribe) {
      Describe(plugin, order, channel);
    } else {
      Work(plugin, order, channel);
    }
    // Drivers' exit handlers can hang or crash, and have nothing left to do for us.
    _exit(0);
  } catch (const SoftwareError& error) {
    channel.Send({.type = Message::kSoftwareError, .text = error.what()});
  } catch (const std::exception& error) {
    channel.Send({.type = Message::kError, .text = error.what()});
  }
  _exit(1);
}

}  // namespace atomburn
