// One agent's part in a round, for any agent that the host drives: a thread, or an adapter's queue.
#ifndef PLUGINS_LEDGER_HOST_DUTY_H_
#define PLUGINS_LEDGER_HOST_DUTY_H_

#include <chrono>
#include <vector>

#include "plugins/ledger/books.h"
#include "plugins/ledger/faults.h"
#include "plugins/ledger/witness.h"

namespace atomburn::ledger {

struct Duty {
  using Clock = std::chrono::steady_clock;

  Kind kind;
  Terms terms;
  Layout layout;
  U32 agent;                // Its number among all agents of the round.
  Clock::time_point until;  // It stops then, but not before it has visited every word.
  AtomburnFault fault = ATOMBURN_FAULT_NONE;
  double fault_progress = 0;
  std::vector<Entry>* entries = nullptr;  // For a witness round.
  size_t max_entries = 0;

  static Clock::time_point After(double seconds) {
    const std::chrono::duration<double> wait(seconds);
    return Clock::now() + std::chrono::duration_cast<Clock::duration>(wait);
  }

  Recorder recorder() const { return {entries, agent}; }

  // One for each word.
  template <class A>
  std::vector<Account<A>> OpenAccounts() const {
    std::vector<Account<A>> accounts;
    accounts.reserve(layout.words);
    for (U32 word = 0; word < layout.words; ++word) accounts.emplace_back(terms, word, agent);
    return accounts;
  }

  // Contends to the end, with a pause for the fault if there is one, and closes the accounts.
  // `memory_of` gives the back end through which to plant it in a word.
  template <class A>
  std::vector<Tally> Serve(std::vector<Account<A>>& accounts, const auto& contend_until,
                           const auto& memory_of) const {
    bool planted = false;
    if (fault != ATOMBURN_FAULT_NONE) {
      const std::chrono::duration<double> left = until - Clock::now();
      contend_until(After(left.count() * fault_progress));
      const size_t word = terms.seed % accounts.size();
      auto memory = memory_of(word);
      const Recorder sink = recorder().For(word);
      planted = Plant(fault, terms.seed, memory, accounts[word], sink);
    }
    contend_until(until);
    std::vector<Tally> tallies;
    tallies.reserve(accounts.size());
    for (const Account<A>& account : accounts) tallies.push_back(account.Close(terms));
    tallies[0].planted = planted;
    return tallies;
  }
};

}  // namespace atomburn::ledger

#endif  // PLUGINS_LEDGER_HOST_DUTY_H_
