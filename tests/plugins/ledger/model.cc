#include "tests/plugins/ledger/model.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <map>
#include <random>
#include <sstream>

#include "plugins/ledger/faults.h"
#include "plugins/ledger/witness.h"

namespace atomburn::ledger {
namespace {

template <class T>
U64 Specified(Op op, U64 old_bits, U64 operand_bits, U64 expected) {
  using Bits = BitsOf<T>;
  const T old = std::bit_cast<T>(static_cast<Bits>(old_bits));
  const T operand = std::bit_cast<T>(static_cast<Bits>(operand_bits));
  using Number = std::conditional_t<std::is_integral_v<T>, Bits, T>;
  const auto a = std::bit_cast<Number>(old), b = std::bit_cast<Number>(operand);
  switch (op) {
    case Op::kAdd:
      return std::bit_cast<Bits>(Number(a + b));
    case Op::kSub:
      return std::bit_cast<Bits>(Number(a - b));
    case Op::kMin:
      return std::bit_cast<Bits>(std::min(old, operand));
    case Op::kMax:
      return std::bit_cast<Bits>(std::max(old, operand));
    case Op::kInc:
      return old_bits < operand_bits ? old_bits + 1 : 0;
    case Op::kDec:
      return old_bits != 0 && old_bits <= operand_bits ? old_bits - 1 : operand_bits;
    case Op::kAnd:
      return old_bits & operand_bits;
    case Op::kOr:
      return old_bits | operand_bits;
    case Op::kXor:
      return old_bits ^ operand_bits;
    case Op::kExchange:
      return operand_bits;
    case Op::kCas:
      return old_bits == expected ? operand_bits : old_bits;
  }
  throw std::logic_error("unknown operation");
}

U64 WordAt(const std::vector<U8>& region, size_t offset, int bytes) {
  U64 value = 0;
  std::memcpy(&value, &region[offset], bytes);
  return value;
}

// Before each access, other agents may come between.
struct Memory {
  const Kind& kind;
  U64 (*specified)(Op, U64, U64, U64);
  std::vector<U8>& region;
  size_t offset;
  const std::function<void()>& interrupt;

  U64 Load() const {
    interrupt();
    return WordAt(region, offset, kind.bytes);
  }
  U64 Perform(Op op, U64 operand, U64 expected) const {
    const U64 old = Load();
    const U64 left = specified(op, old, operand, expected);
    std::memcpy(&region[offset], &left, kind.bytes);
    return old;
  }
  template <class Bits>
  U64 Issue(const Request<Bits>& request) const {
    return Perform(request.refresh ? Op::kExchange : kind.op, request.operand, request.expected);
  }
  U64 Exchange(U64 value) const { return Perform(Op::kExchange, value, 0); }
  void Spoil() const { region[offset - 1] ^= 1; }
};

struct Agent {
  std::function<void(Memory&)> batch;
  std::function<bool(Memory&)> plant;
  std::function<Tally()> close;
  bool busy = false;
};

template <class A>
Agent MakeAgent(const Terms& terms, AtomburnFault fault, const Recorder& sink) {
  const auto account = std::make_shared<Account<A>>(terms, sink.word, sink.agent);
  return {[=](Memory& memory) { Contend<kCycle>(memory, account.get(), sink); },
          [=](Memory& memory) { return Plant(fault, terms.seed, memory, *account, sink); },
          [=] { return account->Close(terms); }};
}

}  // namespace

Played Play(const Scene& scene) {
  const Layout layout{scene.words, 16};
  Played played{.books = Books(scene.kind, layout, std::vector<U32>(scene.words, scene.agents),
                               scene.round, scene.limit),
                .before = std::vector<U8>(layout.bytes()),
                .tallies = std::vector<Tally>(scene.words),
                .layout = layout};
  played.books.Fill(played.before);
  played.after = played.before;

  const auto [make, specified] = Visit(scene.kind, []<class A>(A) {
    return std::pair(&MakeAgent<A>, &Specified<typename A::Value>);
  });
  std::vector<Agent> agents;
  agents.reserve(scene.words * scene.agents);
  for (U32 i = 0; i < scene.words * scene.agents; ++i) {
    agents.push_back(make(played.books.terms(), scene.round.fault,
                          {&played.entries, i / scene.words, i % scene.words}));
  }

  std::mt19937_64 random(scene.round.seed);
  std::function<void()> interrupt;
  const auto act = [&](size_t i, bool plant) {
    if (agents[i].busy) return;
    agents[i].busy = true;
    Memory memory{scene.kind, specified, played.after, layout.Offset(i % scene.words), interrupt};
    if (plant) {
      played.tallies[0].planted = agents[i].plant(memory);
    } else {
      agents[i].batch(memory);
    }
    agents[i].busy = false;
  };
  interrupt = [&] {
    if (random() % 6 == 0) act(random() % agents.size(), false);
  };

  const size_t turns = 4 * agents.size();
  const size_t faulty_turn = random() % turns;
  for (size_t turn = 0; turn < turns; ++turn) {
    act(turn % agents.size(), false);
    if (turn == faulty_turn && scene.round.fault != ATOMBURN_FAULT_NONE) {
      act(turn % agents.size(), true);
    }
  }
  for (size_t i = 0; i < agents.size(); ++i) played.tallies[i % scene.words] += agents[i].close();
  return played;
}

bool IsExplicable(const Played& played, const Kind& kind) {
  std::vector<U8> rest = played.after;
  for (U32 word = 0; word < played.layout.words; ++word) {
    const size_t offset = played.layout.Offset(word);
    std::memcpy(&rest[offset], &played.before[offset], kind.bytes);

    // An order is a walk from the initial value to the final one that takes every step once.
    std::multimap<U64, U64> steps;
    for (const Entry& entry : played.entries) {
      if (entry.word == word) steps.emplace(entry.reply, entry.left);
    }
    const U64 initial = WordAt(played.before, offset, kind.bytes);
    std::map<U64, int> balance = {{initial, 1}};
    --balance[WordAt(played.after, offset, kind.bytes)];
    for (const auto& [from, to] : steps) --balance[from], ++balance[to];
    if (std::ranges::any_of(balance, [](auto& value) { return value.second != 0; })) return false;
    for (std::vector<U64> reached = {initial}; !reached.empty();) {
      const auto [first, last] = steps.equal_range(reached.back());
      reached.pop_back();
      for (auto step = first; step != last; ++step) reached.push_back(step->second);
      steps.erase(first, last);
    }
    if (!steps.empty()) return false;
  }
  return rest == played.before;
}

std::vector<std::pair<std::string, Kind>> AllKinds() {
  std::vector<std::pair<std::string, Kind>> kinds;
  std::istringstream ops(kAllOps);
  for (std::string op; std::getline(ops, op, ',');) {
    std::istringstream types(kAllTypes);
    for (std::string type; std::getline(types, type, ',');) {
      if (auto kind = KindOf({{"op", op}, {"type", type}}))
        kinds.emplace_back(op + " " + type, *kind);
    }
  }
  return kinds;
}

}  // namespace atomburn::ledger
