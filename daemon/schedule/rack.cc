#include "daemon/schedule/rack.h"

#include <numeric>

#include "daemon/base/names.h"

namespace atomburn {

Rack::Rack(std::string workload, Strings hosts, std::vector<Seats> seats, bool in_pairs)
    : workload_(std::move(workload)), hosts_(std::move(hosts)), in_pairs_(in_pairs) {
  const Strings rail_names = KeysOf(*std::ranges::max_element(seats, {}, &Seats::size));
  rails_ = rail_names.size();
  for (size_t host = 0; host < hosts_.size(); ++host) {
    // By name where hosts are built alike, so that a missing port does not shift the rest.
    const bool alike = std::ranges::includes(rail_names, KeysOf(seats[host]));
    std::vector<Seat>& row = seats_.emplace_back(rails_);
    size_t next = 0;
    for (auto& [name, cases] : seats[host]) {
      const size_t rail = alike ? std::ranges::find(rail_names, name) - rail_names.begin() : next++;
      row[rail] = {PartOn(hosts_[host], name), std::move(cases)};
    }
  }
}

size_t Rack::stages() const {
  const size_t count = hosts_.size();
  return count == 2 || !in_pairs_ ? 1 : count + count % 2;
}

Sites Rack::Stage(size_t stage) const {
  // The circle method: one place stays put and the others turn. With an odd count, it is empty.
  const size_t count = hosts_.size();
  const size_t turning = count + count % 2 - 1;
  std::vector<std::vector<size_t>> meetings;
  if (stage == turning || !in_pairs_) {
    meetings.push_back(Everyone());
  } else {
    if (turning < count) meetings.push_back({stage, turning});
    for (size_t step = 1; step <= turning / 2; ++step) {
      const size_t a = (stage + step) % turning, b = (stage + turning - step) % turning;
      meetings.push_back({std::min(a, b), std::max(a, b)});
    }
  }
  Sites sites;
  for (const std::vector<size_t>& meeting : meetings) {
    for (size_t rail = 0; rail < rails_; ++rail) Meet(meeting, rail, sites);
  }
  return sites;
}

Cases Rack::CasesAt(const Site& site) const {
  const size_t a = IndexOf(site.hosts[0]), b = IndexOf(site.hosts[1]);
  const size_t rail = RailOf(a, site.parts[0]);
  if (rail == rails_ || b == hosts_.size()) return {};
  Sites sites;
  const bool is_pair = site.hosts.size() == 2 && in_pairs_;
  Meet(is_pair ? std::vector{std::min(a, b), std::max(a, b)} : Everyone(), rail, sites);
  return std::move(sites[site]);
}

Sites Rack::Around(const Site& site) const {
  constexpr size_t kPartners = 3;
  Sites sites;
  for (size_t i = 0; i < site.hosts.size(); ++i) {
    const size_t host = IndexOf(site.hosts[i]);
    const size_t rail = RailOf(host, site.parts[i]);
    if (rail == rails_) continue;
    for (size_t step = 1; step <= kPartners && step < hosts_.size(); ++step) {
      const size_t other = (host + step) % hosts_.size();
      for (const size_t each : {rail, (rail + 1) % rails_}) {
        Meet({std::min(host, other), std::max(host, other)}, each, sites);
      }
    }
  }
  return sites;
}

size_t Rack::IndexOf(const std::string& host) const {
  return std::ranges::find(hosts_, host) - hosts_.begin();
}

size_t Rack::RailOf(size_t host, const std::string& part) const {
  if (host == hosts_.size()) return rails_;
  return std::ranges::find(seats_[host], part, &Seat::part) - seats_[host].begin();
}

std::vector<size_t> Rack::Everyone() const {
  std::vector<size_t> everyone(hosts_.size());
  std::iota(everyone.begin(), everyone.end(), 0);
  return everyone;
}

// A case runs where all of its hosts can run it.
void Rack::Meet(const std::vector<size_t>& hosts, size_t rail, Sites& sites) const {
  Site site{.workload = workload_};
  Cases cases;
  for (const size_t host : hosts) {
    const Seat& seat = seats_[host][rail];
    if (seat.part.empty()) continue;
    if (site.parts.empty()) cases = seat.cases;
    site.parts.push_back(seat.part);
    site.hosts.push_back(hosts_[host]);
    std::erase_if(cases, [&](const auto& entry) { return !seat.cases.contains(entry.first); });
    for (auto& [matrix, record] : cases) {
      const CaseRecord& theirs = seat.cases.at(matrix);
      if (record.runnable && (!theirs.runnable || theirs.forced)) record = theirs;
    }
  }
  site.ranks = site.parts.size();
  if (site.ranks >= 2) sites.emplace(std::move(site), std::move(cases));
}

}  // namespace atomburn
