// How long a CPU thread's batches are, on one word.
#ifndef PLUGINS_LEDGER_HOST_PACE_H_
#define PLUGINS_LEDGER_HOST_PACE_H_

#include <bit>

#include "plugins/ledger/account.h"

namespace atomburn::ledger {

// Where a line changes hands every few operations, long batches let threads take turns, one
// checking while the other runs unopposed. Where it stays for longer, short ones are slower and
// meet hardly more rivals in a second. Only short ones tell the two apart, so they are tried again.
class Pace {
 public:
  // A CAS takes the longest to check, so it gets more atomics to make up for the pause.
  template <class A>
  static constexpr int kShortBatch = A::kOp == Op::kCas ? 2 * kCycle : kCycle;
  static constexpr int kLongBatch = 64;
  static constexpr U32 kStretch = 512;  // Operations between two choices.

  // A third agent fills the pauses of two, so only the first two ever pay for short batches.
  explicit Pace(U32 agent) : in_crowd_(agent >= 2) {}

  // Soon after a busy stretch, since a rival may only have been interrupted; then seldom.
  bool wants_short() const {
    return !in_crowd_ && (calm_ % kSeldom == 0 || std::has_single_bit(calm_));
  }

  // How many replies of the last stretch showed that a rival came between.
  void Note(U32 contended) { calm_ = contended > kStretch / 5 ? 0 : calm_ + 1; }

 private:
  static constexpr U32 kSeldom = 128;

  bool in_crowd_;
  U32 calm_ = 0;  // Stretches in a row.
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_HOST_PACE_H_
