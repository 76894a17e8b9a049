#include "daemon/store/repeat.h"

namespace atomburn {

std::string RepeatCommand(const std::string& config_file, const Finding& finding) {
  Strings words = {"atomburn", "run"};
  if (!config_file.empty()) words.push_back(config_file);
  const auto add = [&](const char* flag, const std::string& value) {
    words.insert(words.end(), {flag, value});
  };
  add("--only", "workload=" + finding.site.workload);
  for (const std::string& setting : Split(finding.matrix, ' ')) add("--only", setting);
  if (!finding.site.parts.empty()) add("--site", Join(finding.site.Labels(), ","));
  if (!finding.site.hosts.empty()) add("--hosts", Join(finding.site.hosts, ","));
  add("--seed", std::to_string(finding.seed));
  add("--duration", "10s");
  for (std::string& word : words) word = ShellQuote(word);
  return Join(words, " ");
}

}  // namespace atomburn
