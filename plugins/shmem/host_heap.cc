#include "plugins/shmem/host_heap.h"

#include <mpi.h>

#include <cstring>
#include <map>

#include "plugins/ledger/host_agent.h"
#include "plugins/shmem/host_team.h"
#include "plugins/shmem/store_choice.h"
#include "plugins/topology/topology.h"

namespace atomburn::shmem {
namespace {

constexpr size_t kWideWords = 1024;
constexpr size_t kSmallestPage = 4096;

class HostHeap : public Heap {
 public:
  // Shares are contiguous, so whole pages keep them aligned.
  HostHeap(const Group& group, size_t bytes_each) : group_(group), bases_(group.size()) {
    U8* mine = nullptr;
    MPI_Win_allocate_shared(static_cast<MPI_Aint>(bytes_each), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                            static_cast<void*>(&mine), &window_);
    std::memset(mine, 0, bytes_each);
    for (U32 rank = 0; rank < group.size(); ++rank) {
      MPI_Aint bytes = 0;
      int unit = 0;
      MPI_Win_shared_query(window_, rank, &bytes, &unit, static_cast<void*>(&bases_[rank]));
    }
  }
  ~HostHeap() override {
    // Freeing waits for every rank, and only this one knows that it has failed.
    if (std::uncaught_exceptions() == 0) MPI_Win_free(&window_);
  }

  U8* Base(U32 rank) const override { return bases_[rank]; }
  U64 Peek(U32 rank, size_t offset) override {
    return *reinterpret_cast<const volatile U64*>(Base(rank) + offset);
  }
  void Store(size_t offset, std::span<const U8> bytes) override {
    std::memcpy(Base(group_.rank()) + offset, bytes.data(), bytes.size());
  }
  void Load(size_t offset, std::span<U8> bytes) override {
    std::memcpy(bytes.data(), Base(group_.rank()) + offset, bytes.size());
  }

  Seating Seat(const Contest& contest) const override {
    const auto layout =
        ledger::Layout::For(contest.pattern, contest.kind, ledger::kHostAdjacentWords, kWideWords);
    return {layout, std::vector(layout.words, group_.size())};
  }

  Returns Contend(const Shift& shift) override {
    Returns returns;
    group_.Barrier();
    const ledger::Duty duty{.kind = shift.kind,
                            .terms = shift.terms,
                            .layout = shift.layout,
                            .agent = group_.rank(),
                            .until = ledger::Duty::After(shift.seconds),
                            .fault = shift.fault,
                            .fault_progress = shift.fault_progress,
                            .entries = shift.witness ? &returns.entries : nullptr,
                            .max_entries = shift.max_entries};
    returns.tallies = ledger::HostAgent{duty, Base(shift.owner)}.Run();
    return returns;
  }

  Receipt RunHandOff(const Orders& orders, const Matrix& /*matrix*/) override {
    for (const Channel& channel : {orders.out, orders.in})
      MapPages(channel.words, orders.range.end);
    const U64 bytes = orders.range.end - orders.range.begin;
    StoreChoice& choice =
        choices_.try_emplace(bytes, bytes * group_.size() <= cache_bytes_).first->second;
    Orders timed = orders;
    timed.nanoseconds = choice.Shorten(orders.nanoseconds);
    HostTeam team(choice.stores());
    Receipt receipt{};
    group_.Barrier();
    const U64 begin = HostTeam::Nanoseconds();
    HandOff(team, timed, &receipt).Run();
    // All go by one rank's lap, so that they choose alike.
    const StoreChoice::Lap lap{receipt.sent, HostTeam::Nanoseconds() - begin};
    choice.Record(group_.AllGather(std::vector{lap}).front());
    return receipt;
  }

 private:
  // The kernel maps many pages for each fault on reading, and only one on writing.
  void MapPages(const volatile U64* share, U64 bytes) {
    for (U64& at = mapped_[share]; at < bytes; at += kSmallestPage)
      std::ignore = U64{share[at / 8]};
  }

  Group group_;
  MPI_Win window_ = MPI_WIN_NULL;
  std::vector<U8*> bases_;
  std::map<const volatile U64*, U64> mapped_;
  size_t cache_bytes_ = Level3CacheBytes();
  std::map<U64, StoreChoice> choices_;  // By the size of the message.
};

}  // namespace

std::unique_ptr<Heap> MakeHostHeap(const Group& group, size_t bytes_each) {
  return std::make_unique<HostHeap>(group, bytes_each);
}

}  // namespace atomburn::shmem
