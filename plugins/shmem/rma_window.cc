#include "plugins/shmem/rma_window.h"

#include <mpi.h>

#include <cstring>

#include "plugins/ledger/faults.h"
#include "plugins/ledger/witness.h"

namespace atomburn::shmem {
namespace {

using ledger::Op;

constexpr size_t kGroupWords = 8;
constexpr size_t kWideWords = 256;
// Requests in flight before a flush, unless there are more words.
constexpr size_t kBatch = 32;

MPI_Op MpiOp(Op op) {
  switch (op) {
    case Op::kAdd:
      return MPI_SUM;
    case Op::kMin:
      return MPI_MIN;
    case Op::kMax:
      return MPI_MAX;
    case Op::kAnd:
      return MPI_BAND;
    case Op::kOr:
      return MPI_BOR;
    case Op::kXor:
      return MPI_BXOR;
    default:
      return MPI_REPLACE;
  }
}

// Unsigned where only bits matter: MPI has no CAS on floats, and does not say that signed sums
// wrap.
MPI_Datatype MpiType(const ledger::Kind& kind) {
  const bool narrow = kind.bytes == 4;
  if (kind.is_float && kind.op != Op::kCas) return narrow ? MPI_FLOAT : MPI_DOUBLE;
  if (kind.is_signed && (kind.op == Op::kMin || kind.op == Op::kMax)) {
    return narrow ? MPI_INT32_T : MPI_INT64_T;
  }
  return narrow ? MPI_UINT32_T : MPI_UINT64_T;
}

// The ledger's back end. A lane is a word, counted from `first_word`.
template <class Bits>
struct Remote {
  MPI_Win window;
  const Shift& shift;
  size_t own_word = 0;  // For planting a fault.
  MPI_Op op = MpiOp(shift.kind.op);
  MPI_Datatype type = MpiType(shift.kind);

  // Request and reply must stay where they are until Flush.
  void Post(size_t word, const ledger::Request<Bits>& request, Bits& reply) const {
    if (shift.kind.op == Op::kCas && !request.refresh) {
      MPI_Compare_and_swap(&request.operand, &request.expected, &reply, type, shift.owner,
                           Offset(word), window);
    } else {
      MPI_Fetch_and_op(&request.operand, &reply, type, shift.owner, Offset(word),
                       request.refresh ? MPI_REPLACE : op, window);
    }
  }
  void Flush() const { MPI_Win_flush(shift.owner, window); }

  Bits Issue(const ledger::Request<Bits>& request) const {
    Bits reply = 0;
    Post(own_word, request, reply);
    Flush();
    return reply;
  }
  Bits Exchange(Bits value) const { return Issue({value, 0, true}); }
  Bits Load() const {
    Bits value = 0;
    MPI_Fetch_and_op(nullptr, &value, type, shift.owner, Offset(own_word), MPI_NO_OP, window);
    Flush();
    return value;
  }
  void Spoil() const {
    const U8 bit = 1;
    MPI_Accumulate(&bit, 1, MPI_UINT8_T, shift.owner, shift.layout.Offset(0) - 1, 1, MPI_UINT8_T,
                   MPI_BXOR, window);
    Flush();
  }

  MPI_Aint Offset(size_t word) const { return shift.layout.Offset(word); }
};

template <class A>
class RmaAgent {
 public:
  RmaAgent(MPI_Win window, const Shift& shift, U32 rank)
      : shift_(shift), remote_{window, shift}, sink_{shift.witness ? &entries_ : nullptr, rank} {
    for (U32 word = 0; word < shift.layout.words; ++word) {
      accounts_.emplace_back(shift.terms, word, rank);
    }
  }

  Returns Run() {
    MPI_Barrier(MPI_COMM_WORLD);
    started_ = MPI_Wtime();
    do {
      if constexpr (A::kSettles) {
        // MPI promises atomicity only among calls with one operation. So the exchanges that keep a
        // word from settling get a phase of their own, which ends at a barrier and starts at Done.
        Batch(1, /*refresh=*/true);
        MPI_Barrier(MPI_COMM_WORLD);
        Batch(ledger::kCycle - 1);
      } else {
        // A CAS aims at the last reply, so it must have that first.
        Batch(A::kOp == Op::kCas ? 1 : std::max<size_t>(kBatch / accounts_.size(), 1));
      }
      if (Elapsed() >= shift_.fault_progress * shift_.seconds) PlantOnce();
    } while (!Done());
    PlantOnce();

    std::vector<ledger::Tally> tallies;
    tallies.reserve(accounts_.size());
    for (const auto& account : accounts_) tallies.push_back(account.Close(shift_.terms));
    tallies[0].planted = planted_;
    return {std::move(tallies), std::move(entries_)};
  }

 private:
  using Bits = typename A::Bits;

  // `steps` operations on each word. MPI keeps one rank's calls on one word in order.
  void Batch(size_t steps, bool refresh = false) {
    const size_t words = accounts_.size();
    requests_.resize(steps * words);
    replies_.resize(steps * words);
    const bool near_miss = A::kOp == Op::kCas && batches_++ % ledger::kCycle == 0;
    for (size_t step = 0, i = 0; step < steps; ++step) {
      for (size_t word = 0; word < words; ++word, ++i) {
        requests_[i] = accounts_[word].Draw(refresh || near_miss);
        if (A::kOp == Op::kCas) ledger::Account<A>::Aim(requests_[i], accounts_[word].seen());
        remote_.Post(word, requests_[i], replies_[i]);
      }
    }
    remote_.Flush();
    for (size_t step = 0, i = 0; step < steps; ++step) {
      for (size_t word = 0; word < words; ++word, ++i) {
        sink_.For(word)(replies_[i], accounts_[word].Settle(requests_[i], replies_[i]));
      }
    }
  }

  void PlantOnce() {
    if (shift_.fault == ATOMBURN_FAULT_NONE || std::exchange(tried_, true)) return;
    const size_t word = shift_.terms.seed % accounts_.size();
    Remote<Bits> remote{remote_.window, shift_, word};
    const ledger::Recorder sink = sink_.For(word);
    planted_ = ledger::Plant(shift_.fault, shift_.terms.seed, remote, accounts_[word], sink);
  }

  bool Done() const {
    int done =
        Elapsed() >= shift_.seconds || (shift_.witness && entries_.size() >= shift_.max_entries);
    if (A::kSettles) MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return done != 0;
  }

  double Elapsed() const { return MPI_Wtime() - started_; }

  const Shift& shift_;
  Remote<Bits> remote_;
  std::vector<ledger::Entry> entries_;
  ledger::Recorder sink_;
  std::vector<ledger::Account<A>> accounts_;
  std::vector<ledger::Request<Bits>> requests_;
  std::vector<Bits> replies_;
  double started_ = 0;
  size_t batches_ = 0;
  bool tried_ = false;
  bool planted_ = false;
};

class RmaWindow : public Arena {
 public:
  RmaWindow(const Group& group, size_t bytes_each) : group_(group) {
    MPI_Win_allocate(static_cast<MPI_Aint>(bytes_each), 1, MPI_INFO_NULL, MPI_COMM_WORLD,
                     static_cast<void*>(&mine_), &window_);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window_);
  }
  ~RmaWindow() override {
    // Freeing waits for every rank, and only this one knows that it has failed.
    if (std::uncaught_exceptions() > 0) return;
    MPI_Win_unlock_all(window_);
    MPI_Win_free(&window_);
  }

  void Store(size_t offset, std::span<const U8> bytes) override {
    std::memcpy(mine_ + offset, bytes.data(), bytes.size());
    MPI_Win_sync(window_);
  }
  void Load(size_t offset, std::span<U8> bytes) override {
    MPI_Win_sync(window_);
    std::memcpy(bytes.data(), mine_ + offset, bytes.size());
  }

  Seating Seat(const Contest& contest) const override {
    const auto layout = ledger::Layout::For(contest.pattern, contest.kind, kGroupWords, kWideWords);
    return {layout, std::vector(layout.words, group_.size())};
  }

  Returns Contend(const Shift& shift) override {
    return ledger::Visit(shift.kind, [&]<class A>(A) -> Returns {
      if constexpr (MpiHas(A::kOp)) return RmaAgent<A>(window_, shift, group_.rank()).Run();
      throw std::invalid_argument("MPI has no such operation");
    });
  }

 private:
  Group group_;
  MPI_Win window_ = MPI_WIN_NULL;
  U8* mine_ = nullptr;
};

}  // namespace

std::unique_ptr<Arena> MakeRmaWindow(const Group& group, size_t bytes_each) {
  return std::make_unique<RmaWindow>(group, bytes_each);
}

}  // namespace atomburn::shmem
