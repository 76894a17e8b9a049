#ifndef DAEMON_BASE_TABLE_H_
#define DAEMON_BASE_TABLE_H_

#include <string>
#include <vector>

#include "daemon/base/text.h"

namespace atomburn {

// Rows in aligned columns, safe to print on a terminal.
std::string Table(const std::vector<Strings>& rows, const std::string& indent = "");

}  // namespace atomburn

#endif  // DAEMON_BASE_TABLE_H_
