// Enters what workers report into the state.
#ifndef DAEMON_STORE_HISTORY_H_
#define DAEMON_STORE_HISTORY_H_

#include "daemon/store/state.h"

namespace atomburn {

// Past these, a new finding counts as a repeat of its site's last one of the kind, so that a part
// that fails every round of every case fills no disk. A site's first of each kind is always kept,
// since blame rests on it.
inline constexpr size_t kMaxFindingsOfASite = 8;
inline constexpr size_t kMaxOpenFindings = 500;

// Counts checked rounds. Their violations have `cause`.
void RecordRounds(State& state, const Site& site, const std::string& matrix, const Totals& totals,
                  Cause cause, double now);

// Takes a finding with its first group of fields set. Returns the index of the one that it became
// or was added to.
size_t RecordFinding(State& state, Finding finding, double now);

// A trial showed that the case cannot run. That is an error if its route has worked before; returns
// whether so.
bool RecordUnsupported(State& state, const Site& site, const std::string& matrix,
                       const std::string& reason, double now);

// For state whose daemon is gone: what it was running was interrupted, unless that was announced.
void RecordInterruptions(State& state, const std::string& boot);

// The part must be stressed, and its cases passed, all over again.
void RestartPart(State& state, const std::string& part);

// Sites that use this part or link need no longer reach each other just because they once did.
void ForgetRoutes(State& state, const std::string& thing);

}  // namespace atomburn

#endif  // DAEMON_STORE_HISTORY_H_
