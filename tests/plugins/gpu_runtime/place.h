// What the test double tells each thread of an emulated kernel.
#ifndef TESTS_PLUGINS_GPU_RUNTIME_PLACE_H_
#define TESTS_PLUGINS_GPU_RUNTIME_PLACE_H_

constexpr unsigned kEmulatedWarp = 8;

enum class Flaw { kNone, kTorn, kUnsigned, kOutrun };

struct Place {
  struct {
    unsigned x;
  } thread, block, threads, blocks;
  void* shared;
  void* block_barrier;
  void* warp_barrier;
  void (*wait)(void* barrier);
  Flaw flaw;
};

#endif  // TESTS_PLUGINS_GPU_RUNTIME_PLACE_H_
