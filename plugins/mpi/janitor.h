// Clears up after a rank that dies while MPI starts.
#ifndef PLUGINS_MPI_JANITOR_H_
#define PLUGINS_MPI_JANITOR_H_

#include <sys/types.h>

namespace atomburn::mpi {

// MPI's shared-memory files have names until all ranks have mapped them. If this process dies while
// a Janitor lives, a child removes those that have appeared since and that no process has open.
class Janitor {
 public:
  Janitor();
  Janitor(const Janitor&) = delete;
  ~Janitor();

 private:
  pid_t child_ = -1;
  int lifeline_ = -1;
};

}  // namespace atomburn::mpi

#endif  // PLUGINS_MPI_JANITOR_H_
