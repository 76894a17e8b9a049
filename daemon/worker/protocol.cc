#include "daemon/worker/protocol.h"

#include "daemon/worker/protocol_json.h"

namespace atomburn {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KeyInfo, name, help, words, defaults, kind, min, max)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PluginInfo, help, keys)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inject, fault, chance)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OrderedCase, matrix, once, faults)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Order, task, plugin_file, matrices, cases, parts, hosts, ranks,
                                   seed, inject, canaries, timeout, cover, seconds, short_rounds,
                                   max_rounds, max_violations)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DescribedCase, matrix, reason, note, parts, support, ranks,
                                   flags, faults, blind_faults)

namespace {

constexpr std::string_view kTag = "@atomburn ";
constexpr size_t kArgumentBytes = 64 * 1024;

// Calls field(member) for each member that this type of message has. A message is an array of its
// type and these, since reading their names too would be much of a busy supervisor's work.
template <class AnyMessage, class Field>
void ForEachField(AnyMessage& message, Field field) {
  const auto fields = [&](auto&... members) { (field(members), ...); };
  fields(message.rank, message.index);
  switch (message.type) {
    case Message::kPlugin:
      return field(message.plugin);
    case Message::kPart:
      return field(message.part);
    case Message::kCase:
      return field(message.described);
    case Message::kBegin:
    case Message::kAlive:
    case Message::kDone:
      return;
    default:
      auto& totals = message.totals;
      fields(totals.rounds, totals.violations, totals.operations, totals.bytes, totals.attempted,
             totals.effective, totals.contended, totals.seconds);
      if (message.type == Message::kRounds) return;
      fields(message.seed, message.fault, message.caught, message.name, message.text);
  }
}

bool Answers(const Message& message, const Order& order) {
  if (message.rank >= order.ranks || !(message.totals.seconds >= 0)) return false;
  if (message.type >= Message::kError) return true;
  if (order.task == Order::kKeys) return message.type == Message::kPlugin;
  if (order.task == Order::kDescribe) {
    return message.type != Message::kPlugin && message.type <= Message::kCase &&
           message.index < order.matrices.size();
  }
  return message.type >= Message::kBegin && message.index < order.cases.size();
}

}  // namespace

Totals& Totals::operator+=(const Totals& other) {
  rounds += other.rounds;
  violations += other.violations;
  operations += other.operations;
  bytes += other.bytes;
  attempted += other.attempted;
  effective += other.effective;
  contended += other.contended;
  seconds += other.seconds;
  return *this;
}

Strings Encode(const Order& order) {
  const std::string text = Dump(order);
  Strings arguments;
  // The prefix keeps mpiexec from taking a piece for its own ":".
  for (size_t at = 0; at < text.size(); at += kArgumentBytes) {
    arguments.push_back("+" + text.substr(at, kArgumentBytes));
  }
  return arguments;
}

Order DecodeOrder(const Strings& arguments) {
  std::string text;
  for (const std::string& argument : arguments) text += argument.substr(1);
  return Json::parse(text).get<Order>();
}

std::string Encode(const Message& message) {
  Json json = Json::array({message.type});
  ForEachField(message, [&](const auto& member) { json.emplace_back(member); });
  return std::string(kTag) + Dump(json) + "\n";
}

std::optional<Message> DecodeMessage(std::string_view line, const Order& order) {
  const size_t tag = line.find(kTag);
  if (tag == std::string_view::npos) return std::nullopt;
  const Json json = Json::parse(line.substr(tag + kTag.size()));
  const auto type = json.at(0).get<uint64_t>();
  if (type > Message::kDone) throw std::runtime_error("unknown type of message");
  Message message{.type = static_cast<Message::Type>(type)};
  size_t next = 1;
  ForEachField(message, [&](auto& member) { json.at(next++).get_to(member); });
  if (!Answers(message, order)) throw std::runtime_error("it does not answer the job");
  return message;
}

}  // namespace atomburn
