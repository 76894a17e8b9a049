// Two or more parts that are alike and fail alike point at their driver or platform.
#ifndef DAEMON_STORE_PLATFORM_WIDE_H_
#define DAEMON_STORE_PLATFORM_WIDE_H_

#include <string>

#include "daemon/store/state.h"

namespace atomburn {

// If the case has now failed on every part of the kind, marks its open findings. The mark is
// stored, since it must outlast a `clear` of one part, or a config without the case.
void NotePlatformWide(State& state, const Site& site, const std::string& matrix);

}  // namespace atomburn

#endif  // DAEMON_STORE_PLATFORM_WIDE_H_
