#ifndef DAEMON_BASE_TEXT_H_
#define DAEMON_BASE_TEXT_H_

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace atomburn {

using Strings = std::vector<std::string>;

// The user asked for something that cannot be done as asked: exit code 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The keys of a map.
template <class Map>
Strings KeysOf(const Map& map) {
  return map | std::views::keys | std::ranges::to<Strings>();
}

// The pieces between separators, trimmed. Empty ones are dropped.
Strings Split(std::string_view text, char separator);
std::string Join(const Strings& pieces, std::string_view separator);
std::string_view Trim(std::string_view text);
std::string Lower(std::string_view text);

// "did you mean 'x'?" if one choice is close to `word`, and otherwise the choices.
std::string Suggest(std::string_view word, const Strings& choices);

// With what is no UTF-8 replaced.
std::string ValidUtf8(const std::string& text);
// One line that is safe on a terminal and in a log.
std::string Printable(std::string_view text);
std::string ShellQuote(const std::string& word);

std::string HumanCount(double count);      // 1.83G
std::string HumanSeconds(double seconds);  // 1h05m
std::string IsoTime(double unix_seconds);  // In UTC.

// Empty if the file cannot be read.
std::string FirstLineOf(const std::string& path);

}  // namespace atomburn

#endif  // DAEMON_BASE_TEXT_H_
