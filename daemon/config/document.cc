#include "daemon/config/document.h"

#include <fmt/format.h>
#include <yaml-cpp/anchor.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

#include "daemon/base/text.h"

namespace atomburn {
namespace {

Position PositionOf(const YAML::Mark& mark) {
  return {std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
}

class Builder : public YAML::EventHandler {
 public:
  explicit Builder(std::vector<Problem>& problems) : problems_(problems) {}

  Node::Pointer root() const { return root_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // The parser yields empty documents without end at some stray characters.
    if (mark.pos == last_start_) throw YAML::ParserException(mark, "unexpected character");
    last_start_ = mark.pos;
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    Finish({Node::kNull, PositionOf(mark)}, anchor, mark);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    Finish({Node::kScalar, PositionOf(mark), text, {}, {}, text.size() + 1}, anchor, mark);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    if (!anchors_.contains(anchor)) throw YAML::ParserException(mark, "this alias contains itself");
    Attach(anchors_[anchor], mark);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    Open(Node::kList, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    Open(Node::kMap, mark, anchor);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Frame {
    Node node;
    YAML::anchor_t anchor;
    YAML::Mark mark;
  };

  void Open(Node::Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    if (open_.size() == kMaxDepth) {
      throw YAML::ParserException(mark, fmt::format("nested past the limit of {}", kMaxDepth));
    }
    open_.push_back({{kind, PositionOf(mark)}, anchor, mark});
  }

  void Close() {
    Frame frame = std::move(open_.back());
    open_.pop_back();
    if (frame.node.kind == Node::kMap) PairUp(frame.node);
    Finish(std::move(frame.node), frame.anchor, frame.mark);
  }

  void Finish(Node node, YAML::anchor_t anchor, const YAML::Mark& mark) {
    const auto finished = std::make_shared<const Node>(std::move(node));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = finished;
    Attach(finished, mark);
  }

  void Attach(const Node::Pointer& node, const YAML::Mark& mark) {
    if (open_.empty()) {
      if (node->kind == Node::kNull) return;
      if (root_) throw YAML::ParserException(mark, "a second document; remove the '---' above it");
      root_ = node;
      return;
    }
    Node& parent = open_.back().node;
    parent.items.push_back(node);
    parent.expanded_bytes += node->expanded_bytes;
    if (parent.expanded_bytes > kMaxExpandedBytes) {
      throw YAML::ParserException(
          mark, fmt::format("aliases expand past the limit of {} MiB", kMaxExpandedBytes >> 20));
    }
  }

  // A map's own keys win over merged ones, and earlier merges over later ones.
  void PairUp(Node& map) {
    const std::vector<Node::Pointer> items = std::exchange(map.items, {});
    std::map<std::string, int> lines;
    std::vector<Node::Pointer> sources;
    for (size_t i = 0; i + 1 < items.size(); i += 2) {
      const Node::Pointer &key = items[i], &value = items[i + 1];
      if (key->kind != Node::kScalar) {
        problems_.push_back({key->position, "a key must be a word"});
      } else if (key->text == "<<") {
        sources.append_range(value->items);
        if (value->kind != Node::kList) sources.push_back(value);
      } else if (const auto [first, fresh] = lines.emplace(key->text, key->position.line); !fresh) {
        problems_.push_back(
            {key->position, fmt::format("'{}' is already set on line {}; remove one",
                                        Printable(key->text), first->second)});
      } else {
        map.entries.emplace_back(key, value);
      }
    }
    for (const Node::Pointer& source : sources) {
      if (source->kind != Node::kMap)
        problems_.push_back({source->position, "<< merges only maps"});
      for (const auto& entry : source->entries) {
        if (lines.emplace(entry.first->text, 0).second) map.entries.push_back(entry);
      }
    }
  }

  std::vector<Problem>& problems_;
  std::vector<Frame> open_;
  std::map<YAML::anchor_t, Node::Pointer> anchors_;
  Node::Pointer root_;
  int last_start_ = -1;
};

// The parser's own messages do not name what pasting from elsewhere brings along.
std::string Hint(const std::string& text) {
  for (const auto& [mark, hint] : {std::pair("\n\t", "; indent with spaces, not tabs"),
                                   {"\u00a0", "; the file has non-breaking spaces, so retype them"},
                                   {"```", "; remove the ``` lines"}}) {
    if (text.contains(mark)) return hint;
  }
  return "";
}

}  // namespace

const Node* Node::Find(const std::string& key) const {
  for (const auto& [name, value] : entries) {
    if (name->text == key) return value.get();
  }
  return nullptr;
}

Node::Pointer ParseDocument(std::string text, std::vector<Problem>& problems) {
  if (text.size() > kMaxConfigBytes) {
    problems.push_back(
        {{}, fmt::format("the file is past the limit of {} MiB", kMaxConfigBytes >> 20)});
    return nullptr;
  }
  Builder builder(problems);
  try {
    // YAML also ends a line at a lone carriage return, which the parser overlooks.
    if (!text.contains('\n')) std::ranges::replace(text, '\r', '\n');
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    problems.push_back({PositionOf(error.mark), Printable(error.msg) + Hint(text)});
    return nullptr;
  }
  if (!builder.root()) problems.push_back({{}, "the file is empty; it needs `workloads`"});
  return builder.root();
}

}  // namespace atomburn
