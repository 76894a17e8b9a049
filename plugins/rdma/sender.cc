#include "plugins/rdma/sender.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace atomburn::rdma {
namespace {

// While one batch is checked and the next drawn, the others keep the adapter busy.
constexpr size_t kBatchesInFlight = 4;
constexpr size_t kLargestBatch = 32;

template <class A>
Operation ToOperation(const ledger::Request<typename A::Bits>& request, size_t offset) {
  return {request.operand, request.expected, static_cast<U32>(offset),
          A::kSettles && request.refresh ? Op::kExchange : A::kOp};
}

// Leaves zero, which no seal fits: the sum alone may miss a reply that never arrived.
template <class Bits>
Bits Take(U8* slot) {
  Bits reply;
  std::memcpy(&reply, slot, sizeof reply);
  std::memset(slot, 0, sizeof reply);
  return reply;
}

// The ledger's back end for planting a fault: one operation at a time, on one word.
template <class A>
struct RemoteWord {
  using Bits = typename A::Bits;

  const Sender& sender;
  U32 offset;

  Bits Issue(const ledger::Request<Bits>& request) const {
    return Perform(ToOperation<A>(request, offset));
  }
  Bits Load() const { return Perform({0, 0, offset, Op::kCas}); }

  // The standard atomics have no exchange. Rivals stop when the round's time is up, so this ends.
  Bits Exchange(Bits value) const {
    Bits seen = Load();
    for (Bits guess = ~seen; guess != seen;) {
      guess = seen;
      seen = Perform({value, guess, offset, Op::kCas});
    }
    return seen;
  }

  // Beside the words or beside a reply, as the seed has it.
  void Spoil() const {
    if (std::popcount(sender.duty.terms.seed) % 2 == 0) {
      const RemoteWord guard{sender, static_cast<U32>(sender.duty.layout.Offset(0) - sizeof(Bits))};
      guard.Exchange(guard.Load() ^ 1);
    } else {
      sender.replies[sender.slots.Offset(0) + sizeof(Bits)] ^= 1;
    }
  }

  Bits Perform(const Operation& operation) const {
    sender.channel.Post({&operation, 1}, sizeof(Bits), 0);
    sender.channel.Await(0);
    return Take<Bits>(sender.replies + sender.slots.Offset(0));
  }
};

// Operation n goes to word n % words. It and its reply wait in slot n % window.
template <class A>
class Pipeline {
 public:
  using Bits = typename A::Bits;
  using Account = ledger::Account<A>;

  explicit Pipeline(const Sender& sender)
      : sender_(sender),
        words_(sender.duty.layout.words),
        batch_(std::clamp<size_t>(sender.depth / kBatchesInFlight, 1, kLargestBatch)),
        window_(sender.depth / batch_ * batch_),
        sink_(sender.duty.recorder()),
        accounts_(sender.duty.OpenAccounts<A>()),
        operations_(window_),
        guesses_(words_) {}

  std::vector<ledger::Tally> Run() {
    return sender_.duty.Serve(
        accounts_, [&](Clock::time_point until) { ContendUntil(until); },
        [&](size_t word) { return RemoteWord<A>{sender_, U32(sender_.duty.layout.Offset(word))}; });
  }

 private:
  void ContendUntil(Clock::time_point until) {
    // A CAS can succeed only once a reply has shown the word.
    const size_t least = 2 * std::max(words_, window_);
    while (posted_ < least || (Clock::now() < until && HasRoomToRecord())) {
      for (size_t first = 0; first < window_; first += batch_) {
        PostBatch(first);
        SettleAllBut(sender_.channel.Await(window_ - batch_));
      }
    }
    SettleAllBut(sender_.channel.Await(0));
  }

  bool HasRoomToRecord() const {
    return sender_.duty.entries == nullptr || posted_ + window_ < sender_.duty.max_entries;
  }

  void PostBatch(size_t first) {
    if (first == 0 || settled_ == posted_) aimed_ = posted_;
    for (size_t i = 0; i < std::min(words_, batch_); ++i) {
      Draw(accounts_[WordOf(posted_ + i)], posted_ + i, first + i, first + batch_);
    }
    sender_.channel.Post({&operations_[first], batch_}, sizeof(Bits), first);
    posted_ += batch_;
  }

  void SettleAllBut(size_t unanswered) {
    for (; settled_ + batch_ + unanswered <= posted_; settled_ += batch_) {
      const size_t first = settled_ % window_;
      for (size_t i = 0; i < std::min(words_, batch_); ++i) {
        const size_t word = WordOf(settled_ + i);
        Settle(accounts_[word], word, first + i, first + batch_);
      }
    }
  }

  // Draw and Settle take one word's share of a batch, so that its account stays in registers.
  //
  // A CAS cannot wait for the reply before it, so it expects that one to have succeeded. Were such
  // a chain never broken, one sender would win for ever, so all start afresh from what they saw.
  void Draw(Account& __restrict account, size_t number, size_t slot, size_t end) {
    const size_t word = WordOf(number);
    const size_t offset = sender_.duty.layout.Offset(word);
    const size_t stride = words_;
    Operation* const operations = operations_.data();
    Bits guess = number - aimed_ < words_ ? account.seen() : guesses_[word];
    for (size_t visit = number >> std::countr_zero(words_); slot < end; slot += stride, ++visit) {
      auto request = account.Draw(visit % ledger::kCycle == 0);
      if constexpr (A::kOp == Op::kCas) {
        Account::Aim(request, guess);
        guess = A::Apply(guess, request);
      }
      operations[slot] = ToOperation<A>(request, offset);
    }
    guesses_[word] = guess;
  }

  void Settle(Account& __restrict account, size_t word, size_t slot, size_t end) {
    const size_t stride = words_;
    const Operation* const operations = operations_.data();
    U8* const replies = sender_.replies;
    const ledger::Layout slots = sender_.slots;
    for (; slot < end; slot += stride) {
      const Operation& sent = operations[slot];
      const Bits reply = Take<Bits>(replies + slots.Offset(slot));
      const ledger::Request<Bits> request{Bits(sent.operand), Bits(sent.expected),
                                          sent.op != A::kOp};
      sink_.For(word)(reply, account.Settle(request, reply));
    }
  }

  size_t WordOf(size_t number) const { return number & (words_ - 1); }

  const Sender sender_;
  const size_t words_, batch_, window_;
  ledger::Recorder sink_;
  std::vector<Account> accounts_;
  std::vector<Operation> operations_;
  std::vector<Bits> guesses_;
  size_t posted_ = 0;
  size_t settled_ = 0;
  size_t aimed_ = 0;  // The operation with which the latest chains began.
};

// Signed words take the same bits through the same instructions.
template <Op kOp>
std::vector<ledger::Tally> Contend(const Sender& sender) {
  if (sender.duty.kind.bytes == 4) return Pipeline<ledger::Atomic<kOp, U32>>(sender).Run();
  return Pipeline<ledger::Atomic<kOp, U64>>(sender).Run();
}

std::vector<ledger::Tally> Contend(const Sender& sender) {
  switch (sender.duty.kind.op) {
    case Op::kAdd:
      return Contend<Op::kAdd>(sender);
    case Op::kAnd:
      return Contend<Op::kAnd>(sender);
    case Op::kOr:
      return Contend<Op::kOr>(sender);
    case Op::kXor:
      return Contend<Op::kXor>(sender);
    case Op::kExchange:
      return Contend<Op::kExchange>(sender);
    case Op::kCas:
      return Contend<Op::kCas>(sender);
    default:
      throw std::invalid_argument("no transport has this operation");
  }
}

}  // namespace

Sender::Outcome Sender::Run() const {
  std::vector<U8> guards(slots.bytes());
  for (size_t at = 0; at < guards.size(); ++at) guards[at] = ledger::GuardByte(duty.terms.seed, at);
  std::ranges::copy(guards, replies);

  Outcome outcome{.tallies = Contend(*this)};

  for (size_t slot = 0; slot < depth; ++slot) {
    std::memcpy(&guards[slots.Offset(slot)], replies + slots.Offset(slot), duty.kind.bytes);
  }
  for (size_t at = 0; at < guards.size(); ++at) {
    outcome.spoilt_reply_guards += guards[at] != replies[at];
  }
  channel.Flush();
  return outcome;
}

}  // namespace atomburn::rdma
