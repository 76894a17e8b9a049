// This machine, this installation and the clock.
#ifndef DAEMON_BASE_SYSTEM_H_
#define DAEMON_BASE_SYSTEM_H_

#include <unistd.h>

#include <string>
#include <utility>

namespace atomburn {

inline constexpr char kVersion[] = "0.1.0";

struct Now {
  double steady = 0;      // Seconds on a clock that never steps.
  double wall = 0;        // Seconds since 1970.
  int second_of_day = 0;  // In local time.

  static Now At(double steady, double wall);
  static Now Read();
};

double SteadySeconds();

const std::string& ThisHost();
// Whether `host` is the IPv4 address of one of this machine's interfaces.
bool IsOwnAddress(const std::string& host);
bool IsLoopback(const std::string& host);
const std::string& ProgramPath();
// A file or folder of the installation, as in Installed("lib/atomburn/plugins").
std::string Installed(const std::string& relative);

// Returns `result`, or throws the system's message if it is negative.
int CheckCall(int result, const std::string& what);

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

}  // namespace atomburn

#endif  // DAEMON_BASE_SYSTEM_H_
