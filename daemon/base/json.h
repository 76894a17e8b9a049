#ifndef DAEMON_BASE_JSON_H_
#define DAEMON_BASE_JSON_H_

#include <nlohmann/json.hpp>
#include <string>

#include "daemon/base/symbol.h"

namespace atomburn {

using Json = nlohmann::ordered_json;

// Drivers and dying processes print anything, so bytes that are no UTF-8 are replaced.
inline std::string Dump(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

inline void to_json(Json& json, const Symbol& symbol) { json = symbol.text(); }
inline void from_json(const Json& json, Symbol& symbol) {
  symbol = Symbol(json.get<std::string>());
}

}  // namespace atomburn

#endif  // DAEMON_BASE_JSON_H_
