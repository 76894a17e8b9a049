// Plugins in C++: derive from Plugin and Runner, and name the class in ATOMBURN_PLUGIN. Report a
// failure by throwing. atomburn_abi.h has the contract of each field and call.
#ifndef ATOMBURN_PLUGIN_H_
#define ATOMBURN_PLUGIN_H_

#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

#include "atomburn_abi.h"

namespace atomburn {

using Key = AtomburnKey;
using Round = AtomburnRound;
using Matrix = std::map<std::string, std::string, std::less<>>;

inline uint64_t Number(const Matrix& matrix, const std::string& key) {
  return std::stoull(matrix.at(key));
}

// "node7/nic:rxe0/1" is "nic:rxe0/1" on its own host.
inline std::string LocalName(const std::string& part) {
  const size_t slash = part.find('/');
  return slash < part.find(':') ? part.substr(slash + 1) : part;
}

struct Part {
  std::string name, model, serial, firmware, slot, device, pci_bus_id, problem;
};

struct Inventory {
  std::vector<Part> parts;
  std::map<std::string, std::string> versions;
};

struct Case {
  Matrix matrix;
  std::vector<std::string> parts;
  AtomburnSupport support = ATOMBURN_PROMISED;
  std::string reason, note;
  uint32_t ranks = 1;
  uint32_t flags = 0;
  uint32_t faults = 0;
  uint32_t blind_faults = 0;
};

class Group {
 public:
  Group() = default;  // This process alone.
  explicit Group(const AtomburnGroup& group) : group_(group) {}

  uint32_t rank() const { return group_.rank; }
  uint32_t size() const { return group_.size; }

  void Barrier() const {
    if (size() > 1) group_.barrier();
  }

  // Every rank's items, in rank order. All ranks must bring the same number.
  template <class T>
  std::vector<T> AllGather(const std::vector<T>& mine) const {
    static_assert(std::is_trivially_copyable_v<T>);
    if (size() == 1) return mine;
    std::vector<T> all(mine.size() * size());
    group_.all_gather(mine.data(), mine.size() * sizeof(T), all.data());
    return all;
  }

 private:
  AtomburnGroup group_{.rank = 0, .size = 1};
};

struct Job {
  std::vector<Matrix> cases;
  std::vector<std::string> parts;
  bool spans_hosts = false;
  Group group;
};

struct Result {
  AtomburnStatus status = ATOMBURN_PASSED;
  uint64_t operations = 0, bytes = 0, attempted = 0, effective = 0, contended = 0;
  std::string message;
};

// Lives for one job, so that set-up is paid once.
class Runner {
 public:
  virtual ~Runner() = default;
  virtual Result Run(const Round& round) = 0;
};

class Plugin {
 public:
  virtual ~Plugin() = default;
  virtual Inventory Discover() = 0;
  virtual std::vector<Case> Plan(const Matrix& point) = 0;
  virtual std::unique_ptr<Runner> Start(const Job& job) = 0;
  virtual AtomburnGroup Join() { throw std::runtime_error("this plugin runs on one host only"); }
};

// Conversions between the two languages, for the daemon too.
namespace abi {

inline Matrix ToMatrix(AtomburnMatrix matrix) {
  Matrix result;
  for (size_t i = 0; i < matrix.count; ++i) {
    result[matrix.settings[i].key] = matrix.settings[i].value;
  }
  return result;
}

inline std::vector<AtomburnSetting> Settings(const Matrix& matrix) {
  std::vector<AtomburnSetting> result;
  result.reserve(matrix.size());
  for (const auto& [key, value] : matrix) result.push_back({key.c_str(), value.c_str()});
  return result;
}

inline std::vector<const char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<const char*> result;
  result.reserve(strings.size());
  for (const std::string& text : strings) result.push_back(text.c_str());
  return result;
}

template <class Implementation>
class Adapter {
 public:
  static constexpr AtomburnPlugin Table(const char* help, const Key* keys,
                                        size_t key_count) noexcept {
    return {ATOMBURN_ABI_VERSION, help, keys, key_count, Discover, Plan, Join, Start, Run, Finish};
  }

 private:
  // Built on first use, so that reading the keys touches no driver.
  static Plugin& Instance() {
    static Implementation plugin;
    return plugin;
  }

  template <class Call>
  static const char* Guarded(Call call) noexcept {
    try {
      call();
      return nullptr;
    } catch (const std::exception& error) {
      message_ = error.what();
    } catch (...) {
      message_ = "the plugin threw something that is not a std::exception";
    }
    return message_.c_str();
  }

  static const char* Discover(const AtomburnInventory* out) {
    return Guarded([&] {
      const Inventory inventory = Instance().Discover();
      for (const Part& found : inventory.parts) {
        const AtomburnPart part{found.name.c_str(),       found.model.c_str(),
                                found.serial.c_str(),     found.firmware.c_str(),
                                found.slot.c_str(),       found.device.c_str(),
                                found.pci_bus_id.c_str(), found.problem.c_str()};
        out->add_part(out->context, &part);
      }
      for (const auto& [component, version] : inventory.versions) {
        out->add_version(out->context, component.c_str(), version.c_str());
      }
    });
  }

  static const char* Plan(AtomburnMatrix point, const AtomburnInventory* out) {
    return Guarded([&] {
      for (const Case& planned : Instance().Plan(ToMatrix(point))) {
        const auto settings = Settings(planned.matrix);
        const auto parts = Pointers(planned.parts);
        const AtomburnCase plain{.matrix = {settings.data(), settings.size()},
                                 .parts = parts.data(),
                                 .part_count = parts.size(),
                                 .support = planned.support,
                                 .reason = planned.reason.c_str(),
                                 .note = planned.note.c_str(),
                                 .ranks = planned.ranks,
                                 .flags = planned.flags,
                                 .faults = planned.faults,
                                 .blind_faults = planned.blind_faults};
        out->add_case(out->context, &plain);
      }
    });
  }

  static const char* Join(AtomburnGroup* group) {
    return Guarded([&] { *group = Instance().Join(); });
  }

  static const char* Start(const AtomburnJob* plain) {
    return Guarded([&] {
      Job job{.parts = {plain->parts, plain->parts + plain->part_count},
              .spans_hosts = plain->spans_hosts != 0,
              .group = Group(plain->group)};
      for (size_t i = 0; i < plain->case_count; ++i) job.cases.push_back(ToMatrix(plain->cases[i]));
      runner_ = Instance().Start(job);
    });
  }

  static void Run(const Round* round, AtomburnResult* out) {
    const char* error = Guarded([&] {
      const Result result = runner_->Run(*round);
      message_ = result.message;
      *out = {result.status,    result.operations, result.bytes,    result.attempted,
              result.effective, result.contended,  message_.c_str()};
    });
    if (error != nullptr) *out = {.status = ATOMBURN_ERROR, .message = error};
  }

  static void Finish() { runner_.reset(); }

  static inline std::string message_;
  static inline std::unique_ptr<Runner> runner_;
};

}  // namespace abi
}  // namespace atomburn

// `keys` is a constant array of atomburn::Key.
#define ATOMBURN_PLUGIN(Implementation, help, keys)                                        \
  extern "C" __attribute__((visibility("default"))) const AtomburnPlugin atomburn_plugin = \
      atomburn::abi::Adapter<Implementation>::Table(help, std::data(keys), std::size(keys))

#endif  // ATOMBURN_PLUGIN_H_
