/* The C interface between atomburn and a plugin: a shared object that exports `atomburn_plugin`.
 *
 * Strings are UTF-8 and never null, unless stated. What one side passes to the other lives until
 * that call returns; what a plugin returns lives until its next call. One thread makes all calls.
 * A function that returns `const char*` gives null on success, and otherwise what went wrong. */
#ifndef ATOMBURN_ABI_H_
#define ATOMBURN_ABI_H_

#include <stddef.h>
#include <stdint.h>

#include "atomburn_fault.h"

#define ATOMBURN_ABI_VERSION 1

enum AtomburnKeyKind { ATOMBURN_KEY_WORD, ATOMBURN_KEY_COUNT, ATOMBURN_KEY_BYTES };

/* A matrix key. Values reach the plugin as one of `words`, or as a plain decimal number. */
struct AtomburnKey {
  const char* name;
  const char* words;    /* Comma-separated, lower case. A numeric key may have some too. */
  const char* defaults; /* Comma-separated, as a user would write them. */
  const char* help;
  enum AtomburnKeyKind kind;
  uint64_t min, max; /* For counts and bytes. */
};

struct AtomburnSetting {
  const char* key;
  const char* value;
};

/* One value for each key. */
struct AtomburnMatrix {
  const struct AtomburnSetting* settings;
  size_t count;
};

struct AtomburnPart {
  const char* name; /* KIND:ADDRESS, the same after a reboot, as in gpu:0000:c1:00.0. */
  const char* model;
  const char* serial;
  const char* firmware;
  const char* slot;
  const char* device; /* What the vendor's tools call it. */
  const char* pci_bus_id;
  const char* problem; /* Why a part that should be tested cannot be opened. Bars a pass. */
};

enum AtomburnSupport {
  ATOMBURN_PROMISED,
  ATOMBURN_UNPROMISED, /* Healthy hardware may fail it. Runs only under `force`. */
  ATOMBURN_UNAVAILABLE
};

enum AtomburnCaseFlag {
  /* A fixed check, not stress: one round a visit, and no canary or witness. */
  ATOMBURN_CASE_ONCE = 1,
  /* Has one part. Under `hosts` it runs with one rank on each host, on that host's like part. */
  ATOMBURN_CASE_SPANS_HOSTS = 2
};

struct AtomburnCase {
  struct AtomburnMatrix matrix; /* Resolved, without the keys that make no difference. */
  const char* const* parts;     /* All that the case occupies, the memory's owner first. */
  size_t part_count;
  enum AtomburnSupport support;
  const char* reason; /* Why it is not promised, or not available. */
  const char* note;   /* What a reader of the result should know. */
  uint32_t ranks;     /* Processes to start. */
  uint32_t flags;
  uint32_t faults;       /* Those that can be planted. */
  uint32_t blind_faults; /* Those of `faults` that the check is known to miss. */
};

struct AtomburnInventory {
  void* context;
  void (*add_part)(void* context, const struct AtomburnPart* part);
  void (*add_version)(void* context, const char* component, const char* version);
  void (*add_case)(void* context, const struct AtomburnCase* planned);
};

/* The ranks of a job. All of them make the same calls in the same order. */
struct AtomburnGroup {
  uint32_t rank, size;
  void (*barrier)(void);
  void (*all_gather)(const void* mine, size_t bytes_each, void* all);
  void (*leave)(void);
};

struct AtomburnJob {
  const struct AtomburnMatrix* cases; /* They are visited in this order, over and over. */
  size_t case_count;
  const char* const* parts; /* Across hosts, each is HOST/PART, and rank r has part r. */
  size_t part_count;
  int spans_hosts;
  struct AtomburnGroup group;
};

enum AtomburnMode {
  ATOMBURN_STRESS,
  ATOMBURN_FAULT,  /* Plant `fault` once, at a place drawn from the seed. */
  ATOMBURN_CANARY, /* Start one word or byte at another value than the recorded one. */
  ATOMBURN_WITNESS /* Record every reply, and explain a violation from them. May have a fault. */
};

/* The same on every rank. */
struct AtomburnRound {
  size_t case_index;
  uint64_t seed;
  double seconds; /* How long to aim for. */
  enum AtomburnMode mode;
  enum AtomburnFault fault;
};

enum AtomburnStatus {
  ATOMBURN_PASSED,
  ATOMBURN_VIOLATION,
  ATOMBURN_INCONCLUSIVE, /* It proved nothing, as when agents never overlapped. It is tried again.
                          */
  ATOMBURN_UNSUPPORTED, /* The parts cannot work together, as with two ports on separate fabrics. */
  ATOMBURN_ERROR,       /* Ends the worker. A new one is started. */
  ATOMBURN_SOFTWARE_ERROR /* An error for which no part is to blame. */
};

/* Rank 0 speaks for the group. Of other ranks' results, only errors are read. */
struct AtomburnResult {
  enum AtomburnStatus status;
  uint64_t operations, bytes; /* Checked ones. */
  uint64_t attempted;         /* Operations of the kind under test. */
  uint64_t effective;         /* Those of `attempted` that changed their word. */
  uint64_t contended;         /* Replies that show that another agent came between. */
  const char* message;        /* For any status but a pass: the evidence, or the cause and cure. */
};

struct AtomburnPlugin {
  uint32_t abi_version; /* First in every version. */
  const char* help;
  const struct AtomburnKey* keys;
  size_t key_count;

  /* Adds the parts and the versions of drivers and libraries. */
  const char* (*discover)(const struct AtomburnInventory* inventory);
  /* After `discover`. Adds the cases of one point of a matrix: none if it means nothing, and one
   * unavailable case without parts if the hardware is absent. Must not stress anything. */
  const char* (*plan)(struct AtomburnMatrix point, const struct AtomburnInventory* inventory);

  /* A worker calls these without `discover`. `join` comes first, and only under mpiexec. */
  const char* (*join)(struct AtomburnGroup* group);
  const char* (*start)(const struct AtomburnJob* job);
  void (*run_round)(const struct AtomburnRound* round, struct AtomburnResult* result);
  void (*finish)(void);
};

#endif /* ATOMBURN_ABI_H_ */
