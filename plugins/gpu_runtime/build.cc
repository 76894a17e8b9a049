#include "plugins/gpu_runtime/build.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "plugins/gpu_runtime/common_headers.h"

namespace atomburn::gpu {
namespace {

namespace fs = std::filesystem;

constexpr size_t kDigestLength = 16;

std::string Digest(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>{}(text));
}

// Empty if there is nowhere to keep anything.
fs::path CacheFile(const std::string& name) {
  for (const auto& [variable, folder] : {std::pair{"CACHE_DIRECTORY", "kernels"},
                                         {"XDG_CACHE_HOME", "atomburn/kernels"},
                                         {"HOME", ".cache/atomburn/kernels"}}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root == '/') return fs::path(root) / folder / name;
  }
  return {};
}

// A file starts with the digest of the rest: damaged code would get a healthy GPU blamed.
std::string Recall(const fs::path& file) {
  std::ostringstream buffer;
  buffer << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string kept = std::move(buffer).str();
  const std::string code = kept.substr(std::min(kDigestLength, kept.size()));
  return kept.starts_with(Digest(code)) ? code : "";
}

void Keep(const fs::path& file, const std::string& code) {
  if (file.empty()) return;
  std::error_code only_slower;
  fs::create_directories(file.parent_path(), only_slower);
  const fs::path draft = fmt::format("{}.{}-{}", file.string(), getpid(), Digest(code));
  std::ofstream(draft, std::ios::binary) << Digest(code) << code;
  fs::rename(draft, file, only_slower);
}

}  // namespace

std::string Build(const Compiler& compiler, const std::string& architecture, Source source) {
  source.headers.append_range(kCommonHeaders);
  const std::vector<std::string> options = compiler.Options(architecture, source.any_memory);
  std::string inputs =
      fmt::format("{}\n{}\n{}", compiler.Version(), fmt::join(options, " "), source.text);
  for (const SourceFile& header : source.headers) inputs += header.text;

  const fs::path file = CacheFile(Digest(inputs));
  if (std::string code = Recall(file); !code.empty()) return code;
  const Compiled compiled = compiler.Compile(source, options);
  if (!compiled.accepted) {
    throw std::runtime_error(fmt::format("{} rejected a kernel for {}: {}", compiler.Version(),
                                         architecture, compiled.log));
  }
  Keep(file, compiled.code);
  return compiled.code;
}

}  // namespace atomburn::gpu
