// Single values, as the file and the command line spell them. Letter case does not matter. Each
// function throws a UsageError that says what is wrong and how to write it.
#ifndef DAEMON_CONFIG_VALUES_H_
#define DAEMON_CONFIG_VALUES_H_

#include <string>

#include "daemon/config/config.h"

namespace atomburn {

inline constexpr size_t kMaxHosts = 16384;

bool ParseFlag(const std::string& text);
uint64_t ParseCount(const std::string& text);
uint64_t ParseBytes(const std::string& text);   // 4MiB
double ParseDuration(const std::string& text);  // 1h30m, in seconds, above 0
double ParseShare(const std::string& text);     // 50%, as 0.5
Window ParseWindow(const std::string& text);    // 22:00-06:00
Address ParseAddress(const std::string& text);  // 127.0.0.1:19400
std::string ParseName(const std::string& text);
std::string ParsePart(const std::string& text);
std::string ParseChoice(const std::string& text, const Strings& choices, const std::string& what);
// a,node[01-03,7], or `slurm` for the hosts of the current allocation.
Strings ParseHosts(const std::string& text);
// The same for any list, with no check of the whole and in the letter case that it has.
Strings ExpandHostList(std::string list);
// As the plugin gets it: a word in lower case, or a plain number.
std::string ParseMatrixValue(const std::string& text, const KeyInfo& key);

const Strings& ExpectKeys();

}  // namespace atomburn

#endif  // DAEMON_CONFIG_VALUES_H_
