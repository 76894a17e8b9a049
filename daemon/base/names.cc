#include "daemon/base/names.h"

#include <strings.h>

#include "daemon/base/system.h"

namespace atomburn {

std::string HostOf(const std::string& part) {
  if (part.starts_with("host:")) return part.substr(5);
  const size_t slash = part.find('/');
  return slash < part.find(':') ? part.substr(0, slash) : ThisHost();
}

std::string KindOf(const std::string& part) {
  const std::string local = LocalName(part);
  return local.substr(0, local.find(':'));
}

bool IsThisHost(const std::string& host) {
  return host == ThisHost() || host == "localhost" || ThisHost().starts_with(host + ".") ||
         host.starts_with(ThisHost() + ".") || IsOwnAddress(host);
}

std::string PartOn(const std::string& host, const std::string& local_name) {
  return host.empty() || IsThisHost(host) ? local_name : host + "/" + local_name;
}

std::string LinkName(const std::string& a, const std::string& b) {
  return "link:" + std::min(a, b) + "+" + std::max(a, b);
}

std::string HostAsPart(const std::string& host) { return "host:" + host; }

bool Involves(const Strings& parts, const std::string& thing) {
  if (thing.starts_with("link:")) {
    return std::ranges::all_of(Split(thing.substr(5), '+'),
                               [&](const std::string& end) { return Involves(parts, end); });
  }
  const std::string name = PartOn(HostOf(thing), LocalName(thing));
  return std::ranges::any_of(parts, [&](const std::string& part) {
    return thing.starts_with("host:") ? HostOf(part) == HostOf(name)
                                      : strcasecmp(part.c_str(), name.c_str()) == 0;
  });
}

std::string MatrixText(const Matrix& matrix) {
  std::string text;
  for (const auto& [key, value] : matrix) {
    text.append(text.empty() ? "" : " ").append(key).append("=").append(value);
  }
  return text;
}

Matrix ParseMatrixText(const std::string& text) {
  Matrix matrix;
  for (const std::string& setting : Split(text, ' ')) {
    const size_t equals = setting.find('=');
    matrix[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return matrix;
}

std::string MatrixValue(const std::string& text, const std::string& key) {
  const size_t at = (" " + text).find(" " + key + "=");
  if (at == std::string::npos) return "";
  const size_t begin = at + key.size() + 1;
  return text.substr(begin, text.find(' ', begin) - begin);
}

const Strings& FaultNames() {
  static const Strings names = {"none",      "lost",       "doubled",  "nonatomic", "stale",
                                "bitflip",   "misrouted",  "byteswap", "truncated", "wrong-op",
                                "neighbour", "early-flag", "echo",     "unsigned",  "lost-pair",
                                "hang",      "crash"};
  return names;
}

}  // namespace atomburn
