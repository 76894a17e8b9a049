#include "daemon/cli/output.h"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

namespace atomburn {
namespace {

Strings Outputs(const Options& options) {
  Strings files = {options.json, options.ocp, options.html};
  std::erase(files, "");
  return files;
}

}  // namespace

int ExitCode(Verdict verdict) {
  if (verdict == Verdict::kPass) return kExitPass;
  return verdict == Verdict::kFail ? kExitFail : kExitIncomplete;
}

void CheckOutputs(const Options& options) {
  const Strings files = Outputs(options);
  for (const std::string& file : files) {
    if (std::ranges::count(files, file) > 1)
      throw UsageError(fmt::format("two reports cannot both go to {}", file));
    if (file == "-") continue;
    const std::filesystem::path path = std::filesystem::absolute(file);
    const bool exists = access(path.c_str(), F_OK) == 0;
    if (access((exists ? path : path.parent_path()).c_str(), W_OK) != 0) {
      throw UsageError(fmt::format("cannot write {}: {}", file, std::strerror(errno)));
    }
    if (std::filesystem::is_directory(path))
      throw UsageError(fmt::format("cannot write {}: it is a folder", file));
  }
}

void WriteFile(const std::string& file, const std::string& text) {
  std::ofstream named;
  if (file != "-") named.open(file, std::ios::binary);
  std::ostream& stream = file == "-" ? std::cout : named;
  if (!(stream << text << std::flush))
    throw std::runtime_error(fmt::format("cannot write {}: {}", file, std::strerror(errno)));
}

void Show(const Options& options, const std::string& text) {
  (std::ranges::contains(Outputs(options), "-") ? std::cerr : std::cout) << text << std::flush;
}

void WriteReports(const Options& options, const Report& report) {
  if (!options.json.empty()) WriteFile(options.json, JsonReport(report));
  if (!options.ocp.empty()) WriteFile(options.ocp, OcpReport(report, options.command_line));
  if (!options.html.empty()) WriteFile(options.html, HtmlReport(report));
}

}  // namespace atomburn
