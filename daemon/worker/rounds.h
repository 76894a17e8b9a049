// Runs a job's rounds on a loaded plugin.
#ifndef DAEMON_WORKER_ROUNDS_H_
#define DAEMON_WORKER_ROUNDS_H_

#include <functional>
#include <stdexcept>

#include "daemon/worker/protocol.h"

namespace atomburn {

using Send = std::function<void(Message)>;

// An error for which no part is to blame.
class SoftwareError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws what a plugin's function returned, unless that is null.
void CheckPlugin(const char* error);

// Every rank runs this and sends the same messages. Throws if the job cannot go on.
void RunRounds(const AtomburnPlugin& plugin, const Order& order, const AtomburnGroup& group,
               const Send& send);

}  // namespace atomburn

#endif  // DAEMON_WORKER_ROUNDS_H_
