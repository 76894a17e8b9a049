#include "daemon/base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <ctime>
#include <fstream>
#include <numeric>

#include "daemon/base/json.h"

namespace atomburn {
namespace {

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter != b[j - 1])});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

Strings Split(std::string_view text, char separator) {
  Strings pieces;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    if (const auto piece = Trim(text.substr(0, end)); !piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string Join(const Strings& pieces, std::string_view separator) {
  return fmt::to_string(fmt::join(pieces, separator));
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return lower;
}

std::string Suggest(std::string_view word, const Strings& choices) {
  constexpr size_t kLongestWord = 64;
  constexpr size_t kMostChoices = 24;
  if (choices.empty()) return "there is none to choose from";
  const std::string lower = Lower(word.substr(0, kLongestWord));
  const auto distance = [&](const std::string& choice) { return EditDistance(lower, choice); };
  const std::string closest = std::ranges::min(choices, {}, distance);
  if (distance(closest) <= std::min<size_t>(2, (lower.size() + 1) / 2)) {
    return fmt::format("did you mean '{}'?", closest);
  }
  const auto last = choices.begin() + std::min(choices.size(), kMostChoices);
  return fmt::format("choose from {}{}", fmt::join(choices.begin(), last, ", "),
                     last == choices.end() ? "" : ", ...");
}

std::string ValidUtf8(const std::string& text) { return Json::parse(Dump(text)); }

std::string Printable(std::string_view text) {
  std::string line = ValidUtf8(std::string(text));
  std::ranges::replace_if(line, [](uint8_t byte) { return std::iscntrl(byte) != 0; }, ' ');
  return line;
}

std::string ShellQuote(const std::string& word) {
  const auto plain = [](uint8_t letter) {
    return std::isalnum(letter) != 0 ||
           std::ranges::contains(std::string_view("_-+=:,./@%"), letter);
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string HumanCount(double count) {
  const char* unit = "";
  for (const char* larger : {"k", "M", "G", "T", "P", "E"}) {
    if (count < 999.5) break;
    count /= 1000;
    unit = larger;
  }
  return fmt::format("{:.3g}{}", count, unit);
}

std::string HumanSeconds(double seconds) {
  if (seconds < 59.95) return fmt::format("{:.1f}s", seconds);
  const auto whole = std::llround(seconds);
  if (whole < 3600) return fmt::format("{}m{:02}s", whole / 60, whole % 60);
  return fmt::format("{}h{:02}m", whole / 3600, whole / 60 % 60);
}

std::string IsoTime(double unix_seconds) {
  const auto whole = static_cast<time_t>(unix_seconds);
  tm parts{};
  char text[32] = "";
  strftime(text, sizeof text, "%FT%TZ", gmtime_r(&whole, &parts));
  return text;
}

std::string FirstLineOf(const std::string& path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

}  // namespace atomburn
