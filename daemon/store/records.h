// The stored format: each record of the state is a row of kind, key and JSON.
#ifndef DAEMON_STORE_RECORDS_H_
#define DAEMON_STORE_RECORDS_H_

#include <functional>
#include <string>
#include <string_view>

#include "daemon/store/state.h"

namespace atomburn {

// Raise this, and migrate, whenever a stored field or the order of a stored enum changes.
inline constexpr int kSchemaVersion = 1;

using PutRecord =
    std::function<void(const char* kind, const std::string& key, const std::string& body)>;

void PutDirtyRecords(const State& state, const PutRecord& put);
void MarkClean(State& state);
// Throws if the row is damaged.
void TakeRecord(State& state, std::string_view kind, std::string_view key, std::string_view body);

}  // namespace atomburn

#endif  // DAEMON_STORE_RECORDS_H_
