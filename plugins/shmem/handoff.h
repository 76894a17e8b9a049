// The hand-off, for CPUs and GPUs. The ranks form a ring, and each one repeats: write a message,
// raise the next rank's flag, wait for its own flag, check that message, acknowledge it.
//
// A team is the threads of one rank. All of them make each call, except where it says "one":
//   U64 index(), size()
//   void Generate(U64* words, U64 first, U64 last, Payload)   writes those words, both ends even
//   U64 Compare(const U64* words, U64 first, U64 last, Payload, Report)
//                                   calls report(index, seen) for each wrong one, and returns how
//                                   many words this thread read
//   bool Finish(Stage, U64 message) releases each thread's work, and once all have come, is true
//                                   in one
//   Awaited Await(const U64* word, U64 old, U64 patience)     acquires a change of the word
//   U64 Exchange(U64* word, U64 value)                        one; releases at system scope
//   U64 Add(U64* counter, U64 amount)                         one; returns the old count
//   U64 Nanoseconds()                                         one
#ifndef PLUGINS_SHMEM_HANDOFF_H_
#define PLUGINS_SHMEM_HANDOFF_H_

#include "plugins/shmem/payload.h"

namespace atomburn::shmem {

// A planted fault, as plain data. The message that has it is the last one.
struct Sabotage {
  struct Patch {
    U64 index, inverted_bits;
  };

  U64 message;  // 0 for none.
  Range hole;   // Is not written before the flag.
  bool fill_hole_late;
  Patch patches[2];
};

// One rank's end of a stream. The flag is in the reader's heap, and the answer in the writer's.
struct Channel {
  U64 stream;
  U64* words;  // The heap that holds the messages, aligned to 64 bytes.
  U64* flag;
  U64* answer;
};

// What the flag and the answer hold after `message`. The low bit marks the last one.
LEDGER_INLINE constexpr U64 SignalFor(U64 stream, U64 message) { return (stream + message) * 2; }

struct Orders {
  Channel out, in;
  Range range;
  U64 nanoseconds;  // The first message that is written after these is the last.
  U64 patience;     // For any one wait, in nanoseconds.
  Sabotage sabotage;
};

struct Mismatch {
  U64 message, index, seen, seen_again;
};

struct Receipt {
  U64 sent, received, bytes_checked;
  U64 awaited;  // Messages for which the reader was waiting before the flag rose.
  U64 wrong_words, wrong_signals, timeouts;
  Mismatch mismatch;
  U64 signal_seen, signal_expected;
};

struct Awaited {
  U64 value;  // The old one, if patience ran out.
  bool waited;
};

enum Stage { kWritten, kChecked };

template <class Team>
class HandOff {
 public:
  // The receipt starts as zeros.
  LEDGER_INLINE HandOff(Team& team, const Orders& orders, Receipt* receipt)
      : team_(team), orders_(orders), receipt_(receipt), started_(team.Nanoseconds()) {}

  // Each stream ends when its writer says so, so the ranks need agree on nothing.
  LEDGER_INLINE void Run() {
    bool sending = true;
    bool receiving = true;
    for (U64 message = 1; (sending || receiving) && !gave_up_; ++message) {
      if (sending) Send(message);
      if (receiving) receiving = Receive(message);
      if (sending && !gave_up_) sending = AwaitAnswer(message);
    }
    if (bytes_checked_ > 0) team_.Add(&receipt_->bytes_checked, bytes_checked_);
    if (team_.index() == 0) receipt_->awaited = awaited_;
  }

 private:
  LEDGER_INLINE void Send(U64 message) {
    const Sabotage& sabotage = orders_.sabotage;
    const bool spoilt = message == sabotage.message;
    if (spoilt) {
      Write(message, {orders_.range.begin, sabotage.hole.begin});
      Write(message, {sabotage.hole.end, orders_.range.end});
    } else {
      Write(message, orders_.range);
    }
    if (!team_.Finish(kWritten, message)) return;
    if (spoilt) {
      for (const Sabotage::Patch& patch : sabotage.patches) {
        static_cast<volatile U64*>(orders_.out.words)[patch.index] =
            ReadAgain(orders_.out.words + patch.index) ^ patch.inverted_bits;
      }
    }
    const bool last =
        sabotage.message != 0 ? spoilt : team_.Nanoseconds() - started_ >= orders_.nanoseconds;
    Signal(orders_.out.flag, orders_.out.stream, message, last);
    receipt_->sent = message;
  }

  // This and the next return whether the stream goes on.
  LEDGER_INLINE bool Receive(U64 message) {
    const Awaited flag = AwaitSignal(orders_.in.flag, orders_.in.stream, message);
    if (gave_up_) return false;
    awaited_ += flag.waited;
    Check(message);
    const bool last = (flag.value & 1) != 0;
    if (team_.Finish(kChecked, message)) {
      Signal(orders_.in.answer, orders_.in.stream, message, last);
      receipt_->received = message;
    }
    return !last;
  }

  LEDGER_INLINE bool AwaitAnswer(U64 message) {
    const Awaited answer = AwaitSignal(orders_.out.answer, orders_.out.stream, message);
    // Held back until now, so that the reader is sure to have met the hole.
    if (message == orders_.sabotage.message && orders_.sabotage.fill_hole_late) {
      Write(message, orders_.sabotage.hole);
    }
    return (answer.value & 1) == 0;
  }

  LEDGER_INLINE void Signal(U64* word, U64 stream, U64 message, bool last) {
    const U64 reply = team_.Exchange(word, SignalFor(stream, message) | U64(last));
    if (reply != SignalFor(stream, message - 1)) WrongSignal(reply, SignalFor(stream, message - 1));
  }

  LEDGER_INLINE Awaited AwaitSignal(const U64* word, U64 stream, U64 message) {
    Awaited awaited = team_.Await(word, SignalFor(stream, message - 1), orders_.patience);
    if (awaited.value == SignalFor(stream, message - 1)) {
      gave_up_ = true;
      team_.Add(&receipt_->timeouts, 1);
    } else if ((awaited.value & ~1ULL) != SignalFor(stream, message)) {
      gave_up_ = true;
      WrongSignal(awaited.value, SignalFor(stream, message));
    }
    return awaited;
  }

  LEDGER_INLINE void WrongSignal(U64 seen, U64 expected) {
    if (team_.Add(&receipt_->wrong_signals, 1) > 0) return;
    receipt_->signal_seen = seen;
    receipt_->signal_expected = expected;
  }

  // Shares out the words on either side of the body, from the end backwards.
  template <class Visit>
  LEDGER_INLINE void EachEdge(Range range, const Visit& visit) {
    for (U64 edge = team_.index(); edge < 4; edge += team_.size()) {
      const U64 index = edge < 2 ? range.body_end() + 1 - edge : range.body_begin() + 1 - edge;
      if (const U64 mask = range.Mask(index); mask != 0) visit(index, mask);
    }
  }

  LEDGER_INLINE void Write(U64 message, Range range) {
    const Payload payload = Payload::Of(orders_.out.stream, message);
    U64* words = orders_.out.words;
    team_.Generate(words, range.body_begin(), range.body_end(), payload);
    EachEdge(range, [&](U64 index, U64 mask) {
      for (int byte = 0; byte < 8; ++byte) {
        if (U8(mask >> 8 * byte) == 0) continue;
        reinterpret_cast<U8*>(words + index)[byte] = U8(payload.Word(index) >> 8 * byte);
      }
    });
  }

  LEDGER_INLINE void Check(U64 message) {
    const Payload payload = Payload::Of(orders_.in.stream, message);
    const U64* words = orders_.in.words;
    const auto report = [&](U64 index, U64 seen) {
      if (team_.Add(&receipt_->wrong_words, 1) > 0) return;
      receipt_->mismatch = {message, index, seen, ReadAgain(words + index)};
    };
    EachEdge(orders_.range, [&](U64 index, U64 mask) {
      const U64 seen = ReadAgain(words + index);
      if (((seen ^ payload.Word(index)) & mask) != 0) report(index, seen);
      // Adds up the low bit of each byte.
      bytes_checked_ += (mask & 0x0101010101010101ULL) * 0x0101010101010101ULL >> 56;
    });
    bytes_checked_ += 8 * team_.Compare(words, orders_.range.body_begin(), orders_.range.body_end(),
                                        payload, report);
  }

  LEDGER_INLINE static U64 ReadAgain(const volatile U64* word) { return *word; }

  Team& team_;
  const Orders& orders_;
  Receipt* receipt_;
  U64 started_;
  U64 bytes_checked_ = 0;
  U64 awaited_ = 0;
  bool gave_up_ = false;
};

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_HANDOFF_H_
