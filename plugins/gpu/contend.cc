#include "plugins/gpu/contend.h"

#include <fmt/format.h>

#include <algorithm>

#include "plugins/ledger/host_agent.h"

namespace atomburn::gpu {
namespace {

// Kernels and host threads have equal shares of a witness round's entries.
size_t EntriesForKernels(const Setup& setup, const Round& round) {
  if (round.mode != ATOMBURN_WITNESS) return 0;
  return setup.host_threads > 0 ? ledger::kMaxEntries / 2 : ledger::kMaxEntries;
}

// What the ledger cannot know about a violation.
std::string Circumstances(const Contest& contest, const Region& region, const Round& round,
                          std::span<const ledger::Tally> tallies) {
  const Shape& shape = contest.shape;
  std::string text = fmt::format(" ({} x {} blocks of {} threads", shape.kernels, shape.grid.blocks,
                                 shape.grid.threads);
  text += fmt::format("; the words begin {:#x} bytes into memory",
                      region.offset + shape.layout.Offset(0));
  if (!IsBeyondGpu(region.kind)) text += " of " + contest.seats[0].device->facts().part();
  const auto planted = std::ranges::find(tallies, 1, &ledger::Tally::planted);
  if (planted != tallies.end() && round.fault != ATOMBURN_FAULT_NEIGHBOUR) {
    text += fmt::format("; the fault was planted on word {}", planted - tallies.begin());
  }
  return text + ")";
}

}  // namespace

Shape ContendTest::ShapeOn(const std::vector<Device*>& devices, const Setup& setup,
                           const Round& round) {
  Device* owner = devices[0];
  std::vector<Route> routes;
  for (Device* device : devices) {
    const Link* link = IsBeyondGpu(setup.variant.memory) ? &device->facts().host : nullptr;
    if (link == nullptr && device != owner) {
      if (!links_.contains({device, owner})) {
        device->EnableAccessTo(*owner);
        links_[{device, owner}] = device->LinkTo(*owner);
      }
      link = &links_.at({device, owner});
    }
    routes.push_back({&device->facts(), link});
  }
  Wish wish = setup.wish;
  wish.max_entries = EntriesForKernels(setup, round);
  Shape shape = ShapeFor(setup.variant, routes, wish);
  if (!shape.problem.empty()) throw std::runtime_error(shape.problem);
  return shape;
}

void ContendTest::StartGuests(const Contest& contest, const Region& region, const Round& round) {
  if (!crew_ || crew_->size() != contest.guests) crew_.emplace(contest.guests, rig_.cpus());
  crew_->Start([=, this](size_t number) {
    Guest& guest = guests_[number];
    guest.met = team_.Meet(number);
    const ledger::Layout& layout = contest.shape.layout;
    const uint32_t gap = ChurnGap(contest, contest.shape.kernels + number);
    const ledger::Duty duty{.kind = contest.variant.kind,
                            .terms = contest.terms,
                            .layout = layout,
                            .agent = static_cast<ledger::U32>(number),
                            .until = ledger::Duty::After(round.seconds),
                            .entries = contest.max_entries > 0 ? &guest.entries : nullptr,
                            .max_entries = contest.max_entries / contest.guests};
    const size_t churn_offset = gap != 0 ? layout.Offset(number % layout.words) + gap : 0;
    guest.tallies = ledger::HostAgent{duty, region.ForHost(), churn_offset, contest.rests}.Run();
  });
}

// Leaves the tallies and entries, and returns whether all agents ran at the same time.
bool ContendTest::Play(const Contest& contest, const Region& region, const Round& round) {
  guests_.assign(contest.guests, {});
  if (contest.guests > 0) StartGuests(contest, region, round);
  team_.Start();
  tallies_.assign(contest.shape.layout.words, {});
  entries_.clear();
  bool together = team_.Finish(tallies_, entries_);
  if (contest.guests > 0) crew_->Wait();
  for (const Guest& guest : guests_) {
    together &= guest.met;
    for (size_t word = 0; word < tallies_.size(); ++word) tallies_[word] += guest.tallies[word];
    entries_.append_range(guest.entries);
  }
  // A story told from some of the replies would be false.
  if (!entries_.empty()) {
    uint64_t operations = 0;
    for (const ledger::Tally& tally : tallies_) operations += tally.operations;
    if (operations != entries_.size()) entries_.clear();
  }
  return together;
}

// The sum balances without a device whose operations all failed, but then its path is untested.
std::string ContendTest::WhoHadNoEffect(const std::vector<Device*>& devices) const {
  const auto had_effect = [](const Guest& guest) {
    return std::ranges::any_of(guest.tallies,
                               [](const auto& tally) { return tally.effective > 0; });
  };
  if (!guests_.empty() && std::ranges::none_of(guests_, had_effect))
    return "no operation of the host changed a word";
  for (const Device* device : devices) {
    if (!team_.HadEffect(*device))
      return fmt::format("no operation of {} changed a word", device->facts().part());
  }
  return "";
}

Result ContendTest::Run(const Setup& setup, const Round& round) {
  std::vector<Device*> devices = rig_.Devices(round.seed);
  if (setup.peers && devices.size() == 1) devices.push_back(devices[0]);
  if (devices.size() != 2 || IsBeyondGpu(setup.variant.memory)) return RunOn(devices, setup, round);

  // Each of a pair owns the words for half of the round, so that one round covers both ways.
  Round half = round;
  half.seconds /= 2;
  Result first = RunOn(devices, setup, half);
  if (first.status != ATOMBURN_PASSED || round.mode == ATOMBURN_CANARY ||
      round.fault != ATOMBURN_FAULT_NONE)
    return first;
  half.seed = ledger::Derive(round.seed, 1);
  Result both = RunOn({devices[1], devices[0]}, setup, half);
  both.operations += first.operations;
  both.attempted += first.attempted;
  both.effective += first.effective;
  both.contended += first.contended;
  return both;
}

Result ContendTest::RunOn(const std::vector<Device*>& devices, const Setup& setup,
                          const Round& round) {
  Device& owner = *devices[0];
  const Shape shape = ShapeOn(devices, setup, round);
  const MemoryKind memory = setup.variant.memory;
  const bool roam = setup.wish.pattern == "wide" && memory == MemoryKind::kDevice && !setup.peers;
  const Region region = rig_.Place(owner, memory, shape.layout.bytes(), round.seed, roam);

  std::vector<ledger::U32> accounts = shape.Accounts();
  for (ledger::U32& count : accounts) count += setup.host_threads;
  const ledger::Books books(setup.variant.kind, shape.layout, std::move(accounts), round,
                            setup.limit);
  const bool alone = devices.size() == 1 && setup.host_threads == 0;
  Contest contest{.variant = setup.variant,
                  .shape = shape,
                  .terms = books.terms(),
                  .seconds = round.seconds,
                  .first_agent = setup.host_threads,
                  .guests = setup.host_threads,
                  .rests = !alone && NeedsRests(setup.variant.kind),
                  .fault = round.fault,
                  .max_entries = EntriesForKernels(setup, round)};
  for (Device* device : devices) {
    contest.seats.insert(contest.seats.end(), setup.wish.kernels_each,
                         {device, region.For(*device)});
  }
  team_.Prepare(contest);

  const std::span staging = rig_.Staging(owner, shape.layout.bytes());
  books.Fill(staging);
  rig_.Copy(owner, region.ForHost(), staging.data(), staging.size());
  const bool together = Play(contest, region, round);
  rig_.Copy(owner, staging.data(), region.ForHost(), staging.size());

  Result result = books.Audit(staging, tallies_, entries_);
  if (result.status == ATOMBURN_VIOLATION) {
    result.message += Circumstances(contest, region, round, tallies_);
  } else if (result.status == ATOMBURN_PASSED) {
    result.message =
        together ? WhoHadNoEffect(devices)
                 : "the agents did not all run at the same time; is something else using the GPU?";
    if (!result.message.empty()) result.status = ATOMBURN_INCONCLUSIVE;
  }
  return result;
}

}  // namespace atomburn::gpu
