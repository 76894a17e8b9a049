// Descriptions of the config format, made from the option tables and the plugins' keys.
#ifndef DAEMON_CONFIG_REFERENCE_H_
#define DAEMON_CONFIG_REFERENCE_H_

#include <string>
#include <vector>

#include "daemon/config/config.h"

namespace atomburn {

std::string JsonSchema(const std::vector<PluginInfo>& plugins);
std::string MarkdownReference(const std::vector<PluginInfo>& plugins);

// "add, sub" or "all, 1 to 4096"
std::string ValuesText(const KeyInfo& key);

}  // namespace atomburn

#endif  // DAEMON_CONFIG_REFERENCE_H_
