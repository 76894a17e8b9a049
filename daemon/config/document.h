// YAML as a plain tree with positions. yaml-cpp's own tree accepts duplicate keys, ignores merges
// and does not bound aliases, so this one is built from its parser's events.
#ifndef DAEMON_CONFIG_DOCUMENT_H_
#define DAEMON_CONFIG_DOCUMENT_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace atomburn {

inline constexpr size_t kMaxConfigBytes = 1 << 20;
inline constexpr size_t kMaxDepth = 32;
inline constexpr size_t kMaxExpandedBytes = 8 << 20;  // With aliases written out.

struct Position {
  int line = 1, column = 1;
  auto operator<=>(const Position&) const = default;
};

struct Problem {
  Position position;
  std::string message;
  auto operator<=>(const Problem&) const = default;
};

struct Node {
  using Pointer = std::shared_ptr<const Node>;
  enum Kind { kNull, kScalar, kList, kMap };

  Kind kind = kNull;
  Position position;
  std::string text;
  std::vector<Pointer> items;
  std::vector<std::pair<Pointer, Pointer>> entries;  // Keys are distinct scalars; merges are done.
  size_t expanded_bytes = 1;

  // Null if there is no such key.
  const Node* Find(const std::string& key) const;
};

// Adds what is wrong to `problems`. Returns null if the rest cannot be read.
Node::Pointer ParseDocument(std::string text, std::vector<Problem>& problems);

}  // namespace atomburn

#endif  // DAEMON_CONFIG_DOCUMENT_H_
