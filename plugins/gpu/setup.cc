#include "plugins/gpu/setup.h"

#include <map>

namespace atomburn::gpu {
namespace {

// 0 if the key is absent, or holds a word.
uint32_t NumberOrZero(const Matrix& matrix, const char* key) {
  const auto found = matrix.find(key);
  return found != matrix.end() && std::isdigit(found->second[0]) != 0 ? Number(matrix, key) : 0;
}

}  // namespace

bool IsHostMemory(MemoryKind memory) {
  return memory == MemoryKind::kPinned || memory == MemoryKind::kRegistered;
}

bool IsBeyondGpu(MemoryKind memory) {
  return IsHostMemory(memory) || memory == MemoryKind::kManaged;
}

Scope ScopeOf(const Matrix& matrix) {
  static const std::map<std::string, Scope> scopes = {
      {"block", Scope::kBlock}, {"device", Scope::kDevice}, {"system", Scope::kSystem}};
  return scopes.at(matrix.at("scope"));
}

Variant VariantOf(const Matrix& matrix) {
  static const std::map<std::string, MemoryKind> memories = {
      {"device", MemoryKind::kDevice},   {"fine", MemoryKind::kFine},
      {"pinned", MemoryKind::kPinned},   {"registered", MemoryKind::kRegistered},
      {"managed", MemoryKind::kManaged}, {"shared", MemoryKind::kShared}};
  const auto pattern = matrix.find("pattern");
  return {.kind = ledger::KindOf(matrix).value(),
          .scope = ScopeOf(matrix),
          .memory = memories.at(matrix.at("memory")),
          .uniform = pattern != matrix.end() && pattern->second == "uniform"};
}

Setup::Setup(const Matrix& matrix)
    : variant(VariantOf(matrix)),
      wish{.pattern = matrix.at("pattern"),
           .kernels_each = NumberOrZero(matrix, "kernels"),
           .grid = {NumberOrZero(matrix, "blocks"), NumberOrZero(matrix, "threads")}},
      peers(HasPeers(matrix)),
      host_threads(NumberOrZero(matrix, "host_threads")),
      limit(NumberOrZero(matrix, "limit")) {}

}  // namespace atomburn::gpu
