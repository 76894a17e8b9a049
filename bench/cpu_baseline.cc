// cpu_baseline unchecked|sort|merge OP TYPE PATTERN SECONDS
// The cpu plugin's threads, words and instructions without the ledger. Prints the rate as JSON.
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "plugins/ledger/host_agent.h"
#include "plugins/ledger/host_memory.h"
#include "plugins/topology/crew.h"
#include "plugins/topology/topology.h"

namespace atomburn::ledger {
namespace {

using Clock = Duty::Clock;

struct Counts {
  U64 operations = 0, contended = 0;
};

struct Field {
  Layout layout;
  U8* region;
  Terms terms;
};

// Operands are drawn beforehand, and replies only compared with the last, to measure contention.
template <class A, bool kOneWord>
Counts Unchecked(const Field& field, U32 agent, Clock::time_point until) {
  using Bits = typename A::Bits;
  constexpr size_t kBetweenClocks = 4096;
  const Route route(field.region, field.layout, agent);
  const size_t words = kOneWord ? 1 : route.words;
  Account<A> account(field.terms, 0, agent);
  std::vector<Bits> operands(kBetweenClocks), seen(words);
  for (Bits& operand : operands) operand = account.Draw(false).operand;

  Bits alone = 0;  // Stays in a register.
  Bits* const last = kOneWord ? &alone : seen.data();
  U64 operations = 0, contended = 0;
  for (; Clock::now() < until; operations += kBetweenClocks) {
    for (const Bits *next = operands.data(), *end = next + kBetweenClocks; next != end;) {
      LEDGER_UNROLL
      for (int step = 0; step < kCycle; ++step) {
        for (size_t stop = 0; stop < words; ++stop) {
          Request<Bits> request = Account<A>::RequestFor(*next++, step == 0);
          request.expected ^= last[stop];
          const HostMemory<A> memory{route.Address(stop)};
          if (words > 1) memory.Claim();
          const Bits reply = memory.Issue(request);
          contended += reply != last[stop];
          last[stop] = A::Apply(reply, request);
        }
      }
    }
  }
  return {operations, contended};
}

// The usual method: add 1, keep every reply, sort, and look for each number once. With
// `merge` it uses a merge sort, which gains from each thread's replies being in order already.
Counts StoreAndSort(const Field& field, Crew& crew, bool merge) {
  const size_t words = field.layout.words;
  const size_t each = (size_t{1} << 20) / words;
  const size_t column = each * crew.size();
  static std::vector<U32> replies(words * column);
  std::fill_n(field.region, field.layout.bytes(), 0);
  crew.Run([&](size_t member) {
    const Route route(field.region, field.layout, member);
    for (size_t i = member * each; i < (member + 1) * each; ++i) {
      for (size_t stop = 0; stop < words; ++stop) {
        const HostMemory<Atomic<Op::kAdd, U32>> memory{route.Address(stop)};
        if (words > 1) memory.Claim();
        replies[route.Word(stop) * column + i] = memory.Issue({1});
      }
    }
  });
  crew.Run([&](size_t member) {
    for (size_t word = member; word < words; word += crew.size()) {
      const std::span sorted(&replies[word * column], column);
      merge ? std::ranges::stable_sort(sorted) : std::ranges::sort(sorted);
      for (size_t i = 0; i < column; ++i) {
        if (sorted[i] != i) throw std::runtime_error("a reply is missing");
      }
    }
  });
  return {replies.size()};
}

void Measure(const std::string& method, const Matrix& matrix, double seconds) {
  const Kind kind = KindOf(matrix).value();
  const Layout layout = HostLayout(matrix.at("pattern"), kind);
  const std::vector<int> cpus = FindSockets().front().cpus;
  Crew crew(std::max<size_t>(cpus.size(), 2), cpus);
  alignas(Layout::kGuardBytes) static U8 region[1 << 16];
  const Books books(kind, layout, std::vector<U32>(layout.words, crew.size()), {.seed = 1});
  books.Fill(region);
  const Field field{layout, region, books.terms()};

  std::vector<Counts> counts(crew.size());
  const Clock::time_point start = Clock::now(), until = Duty::After(seconds);
  if (method != "unchecked") {
    while (Clock::now() < until)
      counts[0].operations += StoreAndSort(field, crew, method == "merge").operations;
  } else {
    const auto loop = Visit(kind, [&]<class A>(A) {
      return layout.words == 1 ? &Unchecked<A, true> : &Unchecked<A, false>;
    });
    crew.Run([&](size_t member) { counts[member] = loop(field, member, until); });
  }
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  double operations = 0, contended = 0;
  for (const Counts& each : counts) {
    operations += each.operations;
    contended += each.contended;
  }
  fmt::println(R"({{"rate": {}, "contended": {}}})", operations / elapsed.count(),
               contended / operations);
}

}  // namespace
}  // namespace atomburn::ledger

int main(int count, char** words) try {
  if (count != 6)
    throw std::invalid_argument("usage: cpu_baseline unchecked|sort|merge OP TYPE PATTERN SECONDS");
  atomburn::ledger::Measure(words[1], {{"op", words[2]}, {"type", words[3]}, {"pattern", words[4]}},
                            std::stod(words[5]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
