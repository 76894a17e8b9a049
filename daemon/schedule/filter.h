// --only, --skip, --site and `parts`.
#ifndef DAEMON_SCHEDULE_FILTER_H_
#define DAEMON_SCHEDULE_FILTER_H_

#include <string>
#include <vector>

#include "daemon/config/config.h"

namespace atomburn {

// Whether `entry`, as a user wrote it, names `part`. One without a host names it on every host.
bool NamesPart(const std::string& entry, const std::string& part);

// Whether `parts` has one of `entries`, and no other part of a kind that they name.
bool KeepsWithin(const Strings& parts, const Strings& entries);

class Filter {
 public:
  Filter() = default;
  // Each of `only` and `skip` is KEY=VALUE[,VALUE]. Throws a UsageError for a key or value that
  // neither the config nor `plugins` has. `site` is empty, or PART[,PART].
  Filter(const Strings& only, const Strings& skip, const std::string& site, const Config& config,
         const std::vector<PluginInfo>& plugins);

  bool AdmitsWorkload(const Workload& workload) const;
  // A key that `matrix` lacks counts as having any of its values in `otherwise`.
  bool AdmitsMatrix(const std::string& matrix, const Axes& otherwise) const;
  bool AdmitsParts(const Strings& parts) const;
  // For a case within one host. Across hosts, a site is put together from admitted parts.
  bool AdmitsSite(const Strings& parts) const;
  bool has_site() const { return !site_.empty(); }

  // The parts that it names.
  Strings Parts() const;
  const std::string& text() const { return text_; }

 private:
  bool Admits(const std::string& key, const std::string& value) const;

  Axes only_, skip_;
  Strings site_;
  std::string text_;
};

}  // namespace atomburn

#endif  // DAEMON_SCHEDULE_FILTER_H_
