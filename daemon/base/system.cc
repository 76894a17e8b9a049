#include "daemon/base/system.h"

#include <arpa/inet.h>
#include <ifaddrs.h>

#include <chrono>
#include <climits>
#include <ctime>
#include <filesystem>
#include <system_error>

#include "daemon/base/text.h"

namespace atomburn {
namespace {

template <class Clock>
double SecondsOn() {
  return std::chrono::duration<double>(Clock::now().time_since_epoch()).count();
}

}  // namespace

double SteadySeconds() { return SecondsOn<std::chrono::steady_clock>(); }

Now Now::At(double steady, double wall) {
  const auto whole = static_cast<time_t>(wall);
  tm local{};
  localtime_r(&whole, &local);
  return {steady, wall, local.tm_hour * 3600 + local.tm_min * 60 + local.tm_sec};
}

Now Now::Read() { return At(SteadySeconds(), SecondsOn<std::chrono::system_clock>()); }

const std::string& ThisHost() {
  static const std::string name = [] {
    char text[HOST_NAME_MAX + 1] = "";
    CheckCall(gethostname(text, sizeof text), "gethostname");
    return Lower(text);
  }();
  return name;
}

bool IsOwnAddress(const std::string& host) {
  static const Strings addresses = [] {
    ifaddrs* first = nullptr;
    CheckCall(getifaddrs(&first), "getifaddrs");
    Strings found = {"127.0.0.1"};
    for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
      if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET) continue;
      found.emplace_back(inet_ntoa(reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr));
    }
    freeifaddrs(first);
    return found;
  }();
  return std::ranges::contains(addresses, host);
}

bool IsLoopback(const std::string& host) {
  in_addr address{};
  return host == "localhost" || (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
                                 ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

const std::string& ProgramPath() {
  static const std::string path = std::filesystem::read_symlink("/proc/self/exe");
  return path;
}

std::string Installed(const std::string& relative) {
  return std::filesystem::path(ProgramPath()).parent_path().parent_path() / relative;
}

int CheckCall(int result, const std::string& what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

}  // namespace atomburn
