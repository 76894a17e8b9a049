#include "daemon/config/values.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <set>

#include "daemon/base/names.h"

namespace atomburn {
namespace {

constexpr size_t kLongestName = 200;
constexpr double kLongestDuration = 3650 * 86400.0;

[[noreturn]] void Reject(std::string_view text, std::string_view why) {
  throw UsageError(fmt::format("'{}' {}", Printable(text.substr(0, kLongestName)), why));
}

// Takes a number that has no sign off the front of `rest`.
template <class Number, class... Format>
std::optional<Number> TakeNumber(std::string_view& rest, Format... format) {
  Number number{};
  if (rest.empty() || (std::isdigit(static_cast<uint8_t>(rest[0])) == 0 && rest[0] != '.'))
    return {};
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), number, format...);
  if (error != std::errc()) return {};
  rest = Trim({end, rest.end()});
  return number;
}

std::optional<uint64_t> WholeNumber(std::string_view text) {
  text = Trim(text);
  const auto number = TakeNumber<uint64_t>(text);
  return text.empty() ? number : std::nullopt;
}

// Takes a number and its unit off the front of `rest`, and returns their product.
std::optional<double> TakeQuantity(std::string_view& rest,
                                   const std::map<std::string_view, double>& units) {
  const auto number = TakeNumber<double>(rest, std::chars_format::fixed);
  const size_t length = std::min(rest.find_first_of("0123456789. "), rest.size());
  const auto unit = units.find(rest.substr(0, length));
  if (!number || unit == units.end()) return {};
  rest = Trim(rest.substr(length));
  return *number * unit->second;
}

std::optional<double> Quantity(const std::string& text,
                               const std::map<std::string_view, double>& units) {
  const std::string lower = Lower(text);
  std::string_view rest = Trim(lower);
  const auto quantity = TakeQuantity(rest, units);
  return rest.empty() ? quantity : std::nullopt;
}

std::optional<int> TimeOfDay(const std::string& text) {
  const Strings fields = Split(text, ':');
  if (fields.size() != 2 || fields[1].size() != 2) return {};
  const auto hour = WholeNumber(fields[0]), minute = WholeNumber(fields[1]);
  if (!hour || !minute || *minute > 59 || *hour > 24 || (*hour == 24 && *minute > 0)) return {};
  return static_cast<int>(*hour * 3600 + *minute * 60);
}

void AddHost(const std::string& host, Strings& hosts) {
  const auto allowed = [](uint8_t letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '.' || letter == '_';
  };
  if (host.size() > 253 || host[0] == '-' || !std::ranges::all_of(host, allowed)) {
    Reject(host, "is no host name; use letters, digits, '-', '_' and '.'");
  }
  if (hosts.size() == kMaxHosts)
    Reject(host, fmt::format("is past the limit of {} hosts", kMaxHosts));
  hosts.push_back(host);
}

void ExpandHosts(const std::string& pattern, Strings& hosts) {
  const size_t open = pattern.find('['), close = pattern.find(']');
  if (open > close || close == std::string::npos) return AddHost(pattern, hosts);
  const Strings ranges = Split(pattern.substr(open + 1, close - open - 1), ',');
  if (ranges.empty() || std::ranges::count(pattern, '[') > 8) {
    Reject(pattern, "is no range; write one like node[01-64]");
  }
  for (const std::string& range : ranges) {
    const size_t dash = range.find('-');
    const std::string low(Trim(range.substr(0, dash)));
    const auto first = WholeNumber(low);
    const auto last = dash == std::string::npos ? first : WholeNumber(range.substr(dash + 1));
    if (!first || !last || *first > *last) Reject(range, "is no range; write one like node[01-64]");
    for (uint64_t step = 0; step <= *last - *first; ++step) {
      ExpandHosts(fmt::format("{}{:0{}}{}", pattern.substr(0, open), *first + step, low.size(),
                              pattern.substr(close + 1)),
                  hosts);
    }
  }
}

}  // namespace

bool ParseFlag(const std::string& text) {
  const std::string word = Lower(Trim(text));
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  Reject(text, "is neither true nor false");
}

uint64_t ParseCount(const std::string& text) {
  const auto number = WholeNumber(text);
  if (!number) Reject(text, "is no whole number; write digits only, as in 1024");
  return *number;
}

uint64_t ParseBytes(const std::string& text) {
  static const std::map<std::string_view, double> kUnits = {
      {"", 1},     {"b", 1},    {"kib", 0x1p10}, {"mib", 0x1p20},
      {"kb", 1e3}, {"mb", 1e6}, {"gb", 1e9},     {"gib", 0x1p30}};
  const auto bytes = Quantity(text, kUnits);
  if (!bytes || *bytes > 0x1p53 || std::abs(*bytes - std::round(*bytes)) > 1e-6) {
    Reject(text, "is no size; write one like 128, 64KiB or 4MiB");
  }
  return std::llround(*bytes);
}

double ParseDuration(const std::string& text) {
  static const std::map<std::string_view, double> kUnits = {
      {"ms", 1e-3}, {"s", 1},       {"sec", 1},      {"second", 1},   {"seconds", 1}, {"m", 60},
      {"min", 60},  {"minute", 60}, {"minutes", 60}, {"h", 3600},     {"hour", 3600}, {"hr", 3600},
      {"d", 86400}, {"day", 86400}, {"days", 86400}, {"hours", 3600}, {"w", 604800}};
  if (Quantity(text, {{"", 1}}))
    Reject(text, fmt::format("needs a unit, as in {0}s, {0}m or {0}h", text));
  const std::string lower = Lower(text);
  std::string_view rest = Trim(lower);
  double seconds = 0;
  do {
    const auto piece = TakeQuantity(rest, kUnits);
    if (!piece) Reject(text, "is no duration; write one like 500ms, 45s, 1h30m or 3d");
    seconds += *piece;
  } while (!rest.empty());
  if (seconds < 1e-3 || seconds > kLongestDuration) Reject(text, "must be from 1ms to 3650d");
  return seconds;
}

double ParseShare(const std::string& text) {
  const auto percent = Quantity(text, {{"%", 1}});
  if (!percent || *percent <= 0 || *percent > 100) {
    Reject(text, "is no share; write one above 0% and up to 100%, with the percent sign");
  }
  return *percent / 100;
}

Window ParseWindow(const std::string& text) {
  const Strings ends = Split(text, '-');
  const auto opens = ends.size() == 2 ? TimeOfDay(ends[0]) : std::nullopt;
  const auto closes = ends.size() == 2 ? TimeOfDay(ends[1]) : std::nullopt;
  if (!opens || !closes) Reject(text, "is no window; write one like 22:00-06:00");
  if (*opens == *closes) Reject(text, "could mean never or always; omit the window for always");
  return {*opens % Window::kDay, *closes % Window::kDay};
}

Address ParseAddress(const std::string& text) {
  const size_t colon = text.rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : WholeNumber(text.substr(colon + 1));
  if (!port || *port == 0 || *port > 65535) {
    Reject(text, "is no address; write one like 127.0.0.1:19400 or [::1]:19400");
  }
  std::string host = Lower(Trim(text.substr(0, colon)));
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  return {host.empty() ? "0.0.0.0" : host, static_cast<uint16_t>(*port)};
}

std::string ParseName(const std::string& text) {
  std::string name(Trim(text));
  if (ValidUtf8(name) != name) Reject(text, "is not UTF-8; save the file as UTF-8");
  if (name.empty() || name.size() > kLongestName || Printable(name) != name) {
    Reject(text, fmt::format("must be one line of 1 to {} bytes", kLongestName));
  }
  return name;
}

std::string ParsePart(const std::string& text) {
  std::string part = Lower(ParseName(text));
  if (KindOf(part).empty() || KindOf(part).size() + 1 >= LocalName(part).size()) {
    Reject(text, "is no part; `atomburn list` names them, as in gpu:0000:c1:00.0");
  }
  return part;
}

std::string ParseChoice(const std::string& text, const Strings& choices, const std::string& what) {
  std::string word = Lower(Trim(text));
  if (!std::ranges::contains(choices, word))
    Reject(text, fmt::format("is no {}; {}", what, Suggest(word, choices)));
  return word;
}

const Strings& ExpectKeys() {
  static const Strings keys = {"cpu", "gpu", "nic", "gpu_peers", "nic_peers"};
  return keys;
}

Strings ExpandHostList(std::string list) {
  int depth = 0;
  for (char& letter : list) {
    depth += (letter == '[') - (letter == ']');
    if (depth == 0 && (letter == ',' || letter == ' ')) letter = '\n';
  }
  Strings hosts;
  for (const std::string& pattern : Split(list, '\n')) {
    if (pattern.size() > 64 * 1024) Reject(pattern, "is too long for a range of hosts");
    ExpandHosts(pattern, hosts);
  }
  return hosts;
}

Strings ParseHosts(const std::string& text) {
  std::string list = Lower(Trim(text));
  if (list == "slurm") {
    const char* allocation = std::getenv(kAllocationVariable);
    if (allocation == nullptr) return {kNoAllocation};
    list = Lower(allocation);
  }
  Strings hosts = ExpandHostList(list);
  std::set<std::string> seen;
  for (const std::string& host : hosts) {
    if (!seen.insert(host).second) Reject(host, "is named twice");
  }
  if (hosts.size() < 2) Reject(text, "names fewer than two hosts; omit `hosts` to test this one");
  return hosts;
}

std::string ParseMatrixValue(const std::string& text, const KeyInfo& key) {
  const std::string word = Lower(Trim(text));
  const bool is_word = !key.words.empty() && std::isalpha(static_cast<uint8_t>(word[0])) != 0;
  if (key.kind == ATOMBURN_KEY_WORD || is_word || std::ranges::contains(key.words, word)) {
    return ParseChoice(text, key.words, "value of " + key.name);
  }
  const uint64_t number = key.kind == ATOMBURN_KEY_BYTES ? ParseBytes(text) : ParseCount(text);
  if (number < key.min || number > key.max) {
    Reject(text, fmt::format("is out of range; {} is from {} to {}", key.name, key.min, key.max));
  }
  return std::to_string(number);
}

}  // namespace atomburn
