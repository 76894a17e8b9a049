#include "plugins/gpu/overloads.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <future>
#include <string_view>

namespace atomburn::gpu {
namespace {

// Each letter stands for a type.
constexpr std::string_view kLetters = "iulLsfd";
constexpr const char* kTypes[] = {"int",       "unsigned", "unsigned long", "unsigned long long",
                                  "long long", "float",    "double"};

struct Function {
  std::string_view op;
  const char* name;
  std::string_view nvidia, amd;
};

constexpr Function kFunctions[] = {
    {"add", "atomicAdd", "iuLfd", "iulLfd"}, {"sub", "atomicSub", "iu", "iulLfd"},
    {"min", "atomicMin", "iuLs", "iulLsfd"}, {"max", "atomicMax", "iuLs", "iulLsfd"},
    {"inc", "atomicInc", "u", "u"},          {"dec", "atomicDec", "u", "u"},
    {"and", "atomicAnd", "iuL", "iulL"},     {"or", "atomicOr", "iuL", "iulL"},
    {"xor", "atomicXor", "iuL", "iulL"},     {"exchange", "atomicExch", "iuLf", "iulLfd"},
    {"cas", "atomicCAS", "iuL", "iulLfd"},
};

// Valid and invalid calls differ in nothing but the types of their arguments.
Snippet Call(const std::string& name, const std::string& address, const std::string& value,
             bool valid) {
  const bool literal = std::isdigit(address[0]) != 0;
  const std::string text = fmt::format(
      "class Thing {{ int member; }};\n"
      "extern \"C\" __global__ void Snippet({} address, {} value) {{ {}({}, value{}); }}\n",
      literal ? "int" : address, value, name, literal ? address : "address",
      name.starts_with("atomicCAS") ? ", value" : "");
  return {fmt::format("{}({}, {})", name, address, value), text, valid};
}

}  // namespace

std::vector<Snippet> SnippetsFor(const Matrix& matrix, Vendor vendor) {
  const Function& function = *std::ranges::find(kFunctions, matrix.at("op"), &Function::op);
  const std::string& scope = matrix.at("scope");
  const bool counts = function.op == "inc" || function.op == "dec";
  if (vendor == Vendor::kAmd && (scope == "block" || (scope == "system" && counts))) return {};

  const std::string name = function.name + (scope == "device" ? "" : "_" + scope);
  std::vector<Snippet> snippets;
  for (const char letter : vendor == Vendor::kAmd ? function.amd : function.nvidia) {
    const std::string type = kTypes[kLetters.find(letter)];
    snippets.push_back(Call(name, type + "*", type, true));
  }
  for (const auto& [address, value] : {std::pair{"unsigned**", "unsigned"},
                                       {"unsigned*", "unsigned*"},
                                       {"1234", "unsigned"},
                                       {"Thing*", "unsigned"},
                                       {"char*", "char"},
                                       {"short*", "short"}}) {
    snippets.push_back(Call(name, address, value, false));
  }
  return snippets;
}

Result JudgeSnippets(const Compiler& compiler, const std::string& architecture,
                     const std::vector<Snippet>& snippets) {
  const std::vector<std::string> options = compiler.Options(architecture, true);
  std::vector<std::future<Compiled>> answers;
  answers.reserve(snippets.size());
  for (const Snippet& snippet : snippets) {
    answers.push_back(
        std::async(std::launch::async, [&] { return compiler.Compile({snippet.text}, options); }));
  }
  std::vector<std::string> wrong;
  for (size_t i = 0; i < snippets.size(); ++i) {
    const Compiled answer = answers[i].get();
    if (answer.accepted == snippets[i].valid) continue;
    wrong.push_back(answer.accepted
                        ? "accepted " + snippets[i].call
                        : fmt::format("rejected {}: {:.300}", snippets[i].call, answer.log));
  }
  if (wrong.empty()) return {.operations = snippets.size()};
  return {.status = ATOMBURN_SOFTWARE_ERROR,
          .message = fmt::format("{} {}", compiler.Version(), fmt::join(wrong, "; "))};
}

}  // namespace atomburn::gpu
