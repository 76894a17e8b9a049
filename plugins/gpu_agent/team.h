// The kernels of one round, as agents of the ledger.
#ifndef PLUGINS_GPU_AGENT_TEAM_H_
#define PLUGINS_GPU_AGENT_TEAM_H_

#include <chrono>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "plugins/gpu_agent/kernels.h"
#include "plugins/gpu_agent/shape.h"

namespace atomburn::gpu {

// Where one kernel runs, and where it finds the region.
struct Seat {
  Device* device;
  ledger::U8* region;
};

struct Contest {
  Variant variant;
  Shape shape;
  std::vector<Seat> seats;  // shape.kernels of them.
  ledger::Terms terms;
  double seconds;
  // Its threads take the next seats.size() * shape.threads() agent numbers.
  ledger::U32 first_agent = 0;
  // Kernels are numbered from this, among all that share the region, to give each a guard byte.
  uint32_t first_party = 0;
  uint32_t guests = 0;  // Host threads that will call Team::Meet.
  bool rests = false;   // See ledger::Rest.

  AtomburnFault fault = ATOMBURN_FAULT_NONE;  // One thread of one kernel plants it.
  size_t max_entries = 0;                     // For a witness round, as in the shape's Wish.
};

// From a word to a guard byte that only this party writes; 0 if there is none.
uint32_t ChurnGap(const Contest& contest, uint32_t party);

class Team {
 public:
  explicit Team(Kernels& kernels);
  ~Team();

  // Does all that may be slow, or may wait for the GPU.
  void Prepare(const Contest& contest);
  // The region must be ready. No kernel begins before all, and all guests, are running.
  void Start();
  // For guest number `guest`, in its own thread, after Prepare. False if the others did not come.
  bool Meet(uint32_t guest) const;

  // Adds to each word's tally, and to the entries of a witness round, of which some may be
  // missing. Returns whether all ran at the same time.
  bool Finish(std::span<ledger::Tally> tallies, std::vector<ledger::Entry>& entries);
  // After Finish: whether some operation of this device changed a word.
  bool HadEffect(const Device& device) const;

 private:
  class Member;

  Kernels& kernels_;
  std::map<std::pair<Device*, size_t>, std::unique_ptr<Member>> members_;
  std::vector<Member*> playing_;
  Memory gate_;
  uint32_t parties_ = 0;
  std::chrono::duration<double> length_{};
  std::chrono::steady_clock::time_point started_;
};

}  // namespace atomburn::gpu

#endif  // PLUGINS_GPU_AGENT_TEAM_H_
