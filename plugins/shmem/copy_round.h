// A round of `put` or `get`.
#ifndef PLUGINS_SHMEM_COPY_ROUND_H_
#define PLUGINS_SHMEM_COPY_ROUND_H_

#include <vector>

#include "plugins/shmem/arena.h"

namespace atomburn::shmem {

// What a heap needs besides its messages, for signals, guard bytes and odd offsets.
inline constexpr size_t kCopyOverhead = 4096;

class CopyRounds {
 public:
  // `names` has one for each rank, for evidence.
  CopyRounds(Heap& heap, Group group, std::vector<std::string> names)
      : heap_(heap), group_(group), names_(std::move(names)) {}

  // All ranks get the same result.
  Result Run(const Round& round, const Matrix& matrix);

 private:
  struct Ring;
  struct Report;

  Orders OrdersFor(const Ring& ring, const Round& round) const;
  void Prepare(const Ring& ring);
  void CheckGuards(const Ring& ring, Report& report);
  std::vector<std::string> Evidence(const Ring& ring, U32 rank, const Report& report) const;
  Result Judge(const Ring& ring, const std::vector<Report>& reports) const;

  Heap& heap_;
  Group group_;
  std::vector<std::string> names_;
  std::vector<Payload> leftovers_;
};

}  // namespace atomburn::shmem

#endif  // PLUGINS_SHMEM_COPY_ROUND_H_
