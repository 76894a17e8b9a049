#include "plugins/rdma/contest.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "plugins/ledger/host_agent.h"
#include "plugins/rdma/overlap.h"
#include "plugins/rdma/sender.h"

namespace atomburn::rdma {
namespace {

using ledger::Entry;
using ledger::Tally;

constexpr size_t kWideWords = 512;
// Shared memory answers at once, so there the depth only sets the size of a batch.
constexpr size_t kSharedMemoryDepth = 128;

// What the agents of one process, or of all, hand back.
struct Returns {
  std::vector<Tally> tallies;
  std::vector<Entry> entries;
  size_t spoilt_reply_guards = 0;
  // Of this process alone.
  Clock::duration sent{};
  bool host_met_nic = false;

  // `more` holds any number of whole sets of tallies.
  void AddTallies(const std::vector<Tally>& more) {
    for (size_t i = 0; i < more.size(); ++i) tallies[i % tallies.size()] += more[i];
  }
};

size_t AgentCount(const Contest& contest) {
  return contest.ends.sending_count() * contest.settings.threads();
}

Sender::Outcome RunAgent(const Contest& contest, const ledger::Terms& terms, size_t member,
                         Clock::time_point until, std::vector<Entry>* entries) {
  const auto& [settings, ends, fabric, owner, crew, round] = contest;
  const size_t end = ends.LocalSender(owner).value();
  const auto agent = static_cast<U32>((end - (end > owner)) * settings.threads() + member);
  const ledger::Planting planting = ledger::PlantingFor(round.seed, AgentCount(contest));
  const ledger::Duty duty{.kind = settings.kind,
                          .terms = terms,
                          .layout = settings.layout,
                          .agent = agent,
                          .until = until,
                          .fault = agent == planting.agent ? round.fault : ATOMBURN_FAULT_NONE,
                          .fault_progress = planting.progress,
                          .entries = entries,
                          .max_entries = ledger::kMaxEntries / AgentCount(contest)};
  const Endpoint& endpoint = fabric.endpoint(end);
  if (member >= settings.senders) {
    const bool rests = settings.kind.op == Op::kCas;  // Or none of the adapter's would succeed.
    return {ledger::HostAgent{.duty = duty, .region = endpoint.region(), .rests = rests}.Run()};
  }
  return Sender{.channel = fabric.channel(owner, member),
                .replies = endpoint.replies(member),
                .slots = endpoint.capacity().replies(),
                .depth = settings.depth,
                .duty = duty}
      .Run();
}

Returns RunLocalAgents(const Contest& contest, const ledger::Terms& terms) {
  Returns returns{.tallies = std::vector<Tally>(contest.settings.layout.words)};
  if (contest.crew == nullptr) return returns;
  std::mutex mutex;
  std::once_flag started;
  Clock::time_point began, until;
  contest.crew->Run([&](size_t member) {
    std::call_once(started, [&] {
      began = Clock::now();
      until = ledger::Duty::After(contest.round.seconds);
    });
    std::vector<Entry> entries;
    const Sender::Outcome outcome = RunAgent(
        contest, terms, member, until, contest.round.mode == ATOMBURN_WITNESS ? &entries : nullptr);
    const std::scoped_lock lock(mutex);
    returns.AddTallies(outcome.tallies);
    returns.entries.append_range(entries);
    returns.spoilt_reply_guards += outcome.spoilt_reply_guards;
    returns.sent = Clock::now() - began;
    if (member >= contest.settings.senders) {
      returns.host_met_nic = std::ranges::any_of(outcome.tallies, &Tally::contended);
    }
  });
  return returns;
}

// One end's senders contend among themselves, so their replies do not show that another party came
// between. Those of the one CPU thread do. `opened` is from before the barrier that starts a round.
bool PartiesMet(const Contest& contest, const Returns& mine, Clock::time_point opened) {
  if (contest.settings.host_threads > 0) return mine.host_met_nic;
  if (contest.ends.sending_count() == 1) return true;
  const Group& group = contest.ends.group;
  group.Barrier();
  return AllMet(group.AllGather<Stint>({{Clock::now() - opened, mine.sent}}), contest.owner);
}

Returns Gather(const Group& group, Returns mine) {
  if (group.size() == 1) return mine;
  struct Counts {
    size_t entries, spoilt_reply_guards;
  };
  const auto counts = group.AllGather<Counts>({{mine.entries.size(), mine.spoilt_reply_guards}});
  Returns all{.tallies = std::vector<Tally>(mine.tallies.size())};
  all.AddTallies(group.AllGather(mine.tallies));

  const size_t most = std::ranges::max(counts, {}, &Counts::entries).entries;
  mine.entries.resize(most);
  const std::vector<Entry> padded = most > 0 ? group.AllGather(mine.entries) : mine.entries;
  for (size_t rank = 0; rank < counts.size(); ++rank) {
    const auto entries = std::span(padded).subspan(rank * most, counts[rank].entries);
    all.entries.append_range(entries);
    all.spoilt_reply_guards += counts[rank].spoilt_reply_guards;
  }
  return all;
}

}  // namespace

Settings::Settings(const Matrix& matrix)
    : kind(ledger::KindOf(matrix).value()),
      layout(ledger::Layout::For(matrix.at("pattern"), kind, ledger::kHostPackWords, kWideWords)),
      uses_ucx(matrix.at("transport") == "ucx"),
      senders(Number(matrix, "senders")),
      depth(matrix.contains("depth") ? Number(matrix, "depth") : kSharedMemoryDepth),
      host_threads(matrix.contains("agents") && matrix.at("agents") == "host+nic" ? 1 : 0) {
  if (matrix.at("inline_reply") != "default") inline_reply = Number(matrix, "inline_reply");
}

Result Contest::Run() const {
  const ledger::Layout& layout = settings.layout;
  const ledger::Books books(settings.kind, layout,
                            std::vector<U32>(layout.words, AgentCount(*this)), round);
  std::vector<U8> copy(layout.bytes());
  const std::span<U8> region(ends.IsLocal(owner) ? fabric.endpoint(owner).region() : copy.data(),
                             layout.bytes());
  books.Fill(region);
  const Clock::time_point opened = Clock::now();
  ends.group.Barrier();

  Returns mine = RunLocalAgents(*this, books.terms());
  // A witness ends when its record is full.
  const bool met = round.mode == ATOMBURN_WITNESS || PartiesMet(*this, mine, opened);
  const Returns returns = Gather(ends.group, std::move(mine));
  const auto regions = ends.group.AllGather(std::vector<U8>(region.begin(), region.end()));
  Result result = books.Audit(std::span(regions).subspan(ends.RankOf(owner) * region.size()),
                              returns.tallies, returns.entries);
  if (returns.spoilt_reply_guards > 0) {
    result.message =
        fmt::format("{} guard bytes beside the replies changed{}", returns.spoilt_reply_guards,
                    result.status == ATOMBURN_VIOLATION ? "; " + result.message : "");
    result.status = ATOMBURN_VIOLATION;
  } else if (result.status == ATOMBURN_PASSED && !met) {
    result.status = ATOMBURN_INCONCLUSIVE;
    result.message = settings.host_threads > 0 ? "the CPU and the adapter never overlapped"
                                               : "the hosts may not have overlapped";
  }
  return result;
}

}  // namespace atomburn::rdma
