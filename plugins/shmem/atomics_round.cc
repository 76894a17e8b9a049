#include "plugins/shmem/atomics_round.h"

#include <fmt/format.h>
#include <mpi.h>

#include <numeric>

namespace atomburn::shmem {
namespace {

constexpr U64 kOwnerStream = 1ULL << 41;

// The items of all ranks, on `root` alone. Ranks may bring different numbers.
template <class T>
std::vector<T> Gather(const Group& group, const std::vector<T>& mine, U32 root) {
  const MPI_Count bytes = std::span(mine).size_bytes();
  const std::vector<MPI_Count> counts = group.AllGather(std::vector{bytes});
  std::vector<MPI_Aint> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), MPI_Aint{0});
  std::vector<T> all(group.rank() == root ? (starts.back() + counts.back()) / sizeof(T) : 0);
  MPI_Gatherv_c(mine.data(), bytes, MPI_BYTE, all.data(), counts.data(), starts.data(), MPI_BYTE,
                root, MPI_COMM_WORLD);
  return all;
}

// The sum over all ranks, on `root` alone.
std::vector<ledger::Tally> Sum(const std::vector<ledger::Tally>& mine, U32 root) {
  MPI_User_function* add = [](void* from, void* to, int* count, MPI_Datatype*) {
    for (int i = 0; i < *count; ++i) {
      static_cast<ledger::Tally*>(to)[i] += static_cast<ledger::Tally*>(from)[i];
    }
  };
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Op op = MPI_OP_NULL;
  MPI_Type_contiguous(sizeof(ledger::Tally) / sizeof(U64), MPI_UINT64_T, &type);
  MPI_Type_commit(&type);
  MPI_Op_create(add, /*commute=*/1, &op);
  std::vector<ledger::Tally> sum(mine.size());
  MPI_Reduce(mine.data(), sum.data(), mine.size(), type, op, root, MPI_COMM_WORLD);
  MPI_Op_free(&op);
  MPI_Type_free(&type);
  return sum;
}

Result Broadcast(Result result, U32 root) {
  uint64_t fields[] = {result.status,    result.operations, result.attempted,
                       result.effective, result.contended,  result.message.size()};
  MPI_Bcast(fields, std::size(fields), MPI_UINT64_T, root, MPI_COMM_WORLD);
  const auto [status, operations, attempted, effective, contended, length] = fields;
  result.message.resize(length);
  MPI_Bcast(result.message.data(), length, MPI_CHAR, root, MPI_COMM_WORLD);
  return {.status = static_cast<AtomburnStatus>(status),
          .operations = operations,
          .attempted = attempted,
          .effective = effective,
          .contended = contended,
          .message = std::move(result.message)};
}

Result Judge(const ledger::Books& books, std::span<const U8> region, Returns returns,
             const std::string& owner) {
  // A story told from part of the replies would be false.
  size_t operations = 0;
  for (const ledger::Tally& tally : returns.tallies) operations += tally.operations;
  if (returns.entries.size() != operations) returns.entries.clear();

  Result result = books.Audit(region, returns.tallies, returns.entries);
  if (result.status == ATOMBURN_VIOLATION) {
    result.message = fmt::format("in the memory of {}, {}", owner, result.message);
  } else if (result.status == ATOMBURN_PASSED && returns.apart) {
    result.status = ATOMBURN_INCONCLUSIVE;
    result.message = "the ranks' kernels may not have overlapped";
  }
  return result;
}

}  // namespace

Result RunAtomicsRound(Arena& arena, const Group& group, const std::vector<std::string>& names,
                       const Round& round, const Matrix& matrix) {
  const auto owner = static_cast<U32>(ledger::Derive(round.seed, kOwnerStream) % group.size());
  const Contest contest{ledger::KindOf(matrix).value(), matrix.at("pattern"), owner,
                        round.mode == ATOMBURN_WITNESS};
  const auto [layout, accounts] = arena.Seat(contest);
  const ledger::Books books(contest.kind, layout, accounts, round);
  std::vector<U8> region(layout.bytes());
  if (group.rank() == owner) {
    books.Fill(region);
    arena.Store(0, region);
  }

  const auto [planter, progress] = ledger::PlantingFor(round.seed, group.size());
  Returns returns =
      arena.Contend({contest, layout, books.terms(), round.seconds,
                     group.rank() == planter ? round.fault : ATOMBURN_FAULT_NONE, progress,
                     contest.witness ? ledger::kMaxEntries / group.size() : 0});
  returns.tallies = Sum(returns.tallies, owner);
  if (contest.witness) returns.entries = Gather(group, returns.entries, owner);
  if (group.rank() != owner) return Broadcast({}, owner);
  arena.Load(0, region);
  return Broadcast(Judge(books, region, std::move(returns), names[owner]), owner);
}

}  // namespace atomburn::shmem
