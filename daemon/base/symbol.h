#ifndef DAEMON_BASE_SYMBOL_H_
#define DAEMON_BASE_SYMBOL_H_

#include <string>
#include <unordered_set>

namespace atomburn {

// A string that is stored once, however many cases share it. For one thread only.
class Symbol {
 public:
  Symbol() = default;
  explicit Symbol(const std::string& text) {
    static auto* const pool = new std::unordered_set<std::string>;
    if (!text.empty()) text_ = &*pool->insert(text).first;
  }

  const std::string& text() const { return *text_; }
  bool empty() const { return text_->empty(); }

  bool operator==(const Symbol& other) const = default;
  bool operator<(const Symbol& other) const { return text() < other.text(); }

 private:
  static inline const std::string kEmpty;
  const std::string* text_ = &kEmpty;
};

}  // namespace atomburn

#endif  // DAEMON_BASE_SYMBOL_H_
