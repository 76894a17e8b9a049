// What verbs and UCX both offer: words that peers can reach, and reliable channels to reach them.
#ifndef PLUGINS_RDMA_TRANSPORT_H_
#define PLUGINS_RDMA_TRANSPORT_H_

#include <array>
#include <bitset>
#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "plugins/ledger/books.h"

namespace atomburn::rdma {

using ledger::Op;
using ledger::U32;
using ledger::U64;
using ledger::U8;
using Clock = std::chrono::steady_clock;

// The adapter resends after 4.096 us * 2^16 (0.27 s). Soft-RoCE takes 7 retries to mean for ever.
inline constexpr int kResendExponent = 16;
inline constexpr int kRetries = 6;
// A backstop, for an adapter that reports neither a reply nor a failure.
inline constexpr std::chrono::seconds kPatience{20};

inline constexpr size_t kRegionBytes = 8192;

// The peer did not answer, or there is no route to it.
struct Unreachable : std::runtime_error {
  using runtime_error::runtime_error;
};

// This process's limits are at fault, and no part.
struct OverLimit : std::runtime_error {
  using runtime_error::runtime_error;
};

// For a failed call that pins memory: throws OverLimit, with the cure, if the memlock limit is
// near.
[[noreturn]] void FailToPin(const std::string& failure);

// The operations that an adapter performs itself.
struct Repertoire {
  std::bitset<ledger::kOpCount> on_32_bits, on_64_bits;

  bool Has(Op op, int bytes) const {
    return (bytes == 4 ? on_32_bits : on_64_bits)[static_cast<size_t>(op)];
  }
  // The word of an `and` or an `or` would settle without exchanges in between.
  bool Serves(const ledger::Kind& kind) const {
    return !kind.is_float && Has(kind.op, kind.bytes) &&
           (!kind.settles || Has(Op::kExchange, kind.bytes));
  }
};

// What UCX has for a device.
struct UcxOffer {
  Repertoire repertoire;
  std::string transport;  // UCT's name for it. Empty if there is none.
  std::string failure;    // Why UCX could not be asked.
};

template <Op... kOps>
inline constexpr unsigned kSetOf = ((1U << static_cast<int>(kOps)) | ...);

// Those of the InfiniBand standard, and those of an mlx5 adapter.
inline constexpr Repertoire kStandardAtomics{.on_64_bits = kSetOf<Op::kAdd, Op::kCas>};
inline constexpr unsigned kExtendedOps =
    kSetOf<Op::kAdd, Op::kAnd, Op::kOr, Op::kXor, Op::kExchange, Op::kCas>;
inline constexpr Repertoire kExtendedAtomics{kExtendedOps, kExtendedOps};

struct Operation {
  U64 operand, expected;
  U32 offset;  // In the peer's region.
  Op op;
};

// Addresses travel between hosts, and only the transport reads them.
using EndpointAddress = std::array<U8, 384>;
using ChannelAddress = std::array<U8, 24>;

// One end of a connection. The peer performs its operations in the order of posting.
class Channel {
 public:
  virtual ~Channel() = default;

  virtual ChannelAddress address() const = 0;
  virtual void Connect(const EndpointAddress& endpoint, const ChannelAddress& channel) = 0;

  // Starts operations on words of `bytes`. Their replies go to the slots from `slot` on.
  virtual void Post(std::span<const Operation> batch, int bytes, size_t slot) = 0;
  // Starts a plain read of the peer's region, which may overwrite slot 0.
  virtual void PostRead() = 0;
  // How many of the latest operations are unanswered. Throws if one has failed.
  virtual size_t Poll() = 0;

  // Polls until no more than `unanswered` are left, and returns how many are.
  size_t Await(size_t unanswered, Clock::duration patience = kPatience);
  // A reply may overtake the atomic's write to the peer's memory, but a later read cannot.
  void Flush(Clock::duration patience = kPatience);
};

struct Capacity {
  size_t senders = 1;
  size_t depth = 1;  // Operations in flight for each sender.

  // A reply slot is followed by guard bytes.
  ledger::Layout replies() const { return {.words = depth, .stride = 16}; }
};

// Zeroed pages of its own, so that registering them pins nothing else.
class Pages {
 public:
  explicit Pages(size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  U8* data() const { return bytes_.data(); }
  size_t size() const { return bytes_.size(); }

 private:
  std::span<U8> bytes_;
};

// A port, opened through one transport. It must outlive its channels.
class Endpoint {
 public:
  explicit Endpoint(const Capacity& capacity)
      : capacity_(capacity), replies_(capacity.senders * capacity.replies().bytes()) {}
  virtual ~Endpoint() = default;

  // kRegionBytes, the only memory whose key peers are given.
  virtual U8* region() const = 0;
  virtual Repertoire repertoire() const = 0;
  virtual EndpointAddress address() const = 0;
  // A sender's channels share its reply slots and its thread, so it posts on one at a time.
  virtual std::unique_ptr<Channel> Open(size_t sender) = 0;

  const Capacity& capacity() const { return capacity_; }
  // Laid out as capacity().replies().
  U8* replies(size_t sender) const {
    return replies_.data() + sender * capacity_.replies().bytes();
  }

 protected:
  const Pages& all_replies() const { return replies_; }

 private:
  Capacity capacity_;
  Pages replies_;
};

// How many bytes of a reply may arrive inside its completion; empty for the library's default.
using InlineReply = std::optional<int>;

}  // namespace atomburn::rdma

#endif  // PLUGINS_RDMA_TRANSPORT_H_
