// How parts, links, matrices and faults are spelt.
#ifndef DAEMON_BASE_NAMES_H_
#define DAEMON_BASE_NAMES_H_

#include <string>

#include "daemon/base/text.h"
#include "plugins/api/atomburn_plugin.h"

namespace atomburn {

// A part of this machine is KIND:ADDRESS, and one of another is HOST/KIND:ADDRESS.
std::string HostOf(const std::string& part);
std::string KindOf(const std::string& part);
std::string PartOn(const std::string& host, const std::string& local_name);
bool IsThisHost(const std::string& host);

std::string LinkName(const std::string& a, const std::string& b);
std::string HostAsPart(const std::string& host);
// Whether a case on `parts` uses `thing`: a part, link:A+B or host:NAME, in any letter case.
bool Involves(const Strings& parts, const std::string& thing);

// "op=add type=u32"
std::string MatrixText(const Matrix& matrix);
Matrix ParseMatrixText(const std::string& text);
// Empty if the matrix has no such key.
std::string MatrixValue(const std::string& text, const std::string& key);

// By AtomburnFault, after "none".
const Strings& FaultNames();

}  // namespace atomburn

#endif  // DAEMON_BASE_NAMES_H_
