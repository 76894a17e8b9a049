// What a vendor's back end provides. A failed call throws, with the call, the part and the
// runtime's own message.
#ifndef PLUGINS_GPU_RUNTIME_BACK_END_H_
#define PLUGINS_GPU_RUNTIME_BACK_END_H_

#include <array>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "plugins/gpu_runtime/facts.h"

namespace atomburn::gpu {

enum class MemoryKind {
  kDevice,
  kFine,  // Device memory that is coherent while a kernel runs. On NVIDIA, all of it is.
  kPinned,
  kRegistered,
  kManaged,
  kShared  // On the chip. Allocate gives the device memory that kernels copy it from and to.
};

// Aligned to at least 256 bytes and not cleared. Every GPU can reach host memory.
using Memory = std::shared_ptr<unsigned char>;
using IpcHandle = std::array<char, 64>;

struct Kernel {
  std::shared_ptr<void> module;
  void* function = nullptr;
};

struct Grid {
  uint32_t blocks, threads;
};

// Work runs in order within a stream, and side by side with other streams. Only Wait waits.
class Stream {
 public:
  virtual ~Stream() = default;

  // A kernel has one parameter, a struct: see GPU_KERNEL.
  template <class Parameters>
  void Launch(const Kernel& kernel, Grid grid, const Parameters& parameters) {
    Enqueue(kernel, grid, static_cast<const void*>(&parameters), sizeof parameters);
  }
  virtual void Copy(void* to, const void* from, size_t bytes) = 0;
  virtual void Clear(void* device_memory, size_t bytes) = 0;
  virtual void Wait() = 0;

 private:
  virtual void Enqueue(const Kernel& kernel, Grid grid, const void* parameters, size_t bytes) = 0;
};

struct SourceFile {
  const char* path;
  const char* text;
};

struct Source {
  std::string text;
  std::vector<SourceFile> headers;
  // False promises that atomics reach only the GPU's own coarse-grained memory. AMD's compiler
  // then needs no CAS loops in place of instructions.
  bool any_memory = true;
};

struct Compiled {
  bool accepted;
  std::string code, log;
};

// Needs no GPU, and may be called from many threads at once.
class Compiler {
 public:
  virtual ~Compiler() = default;
  virtual std::string Version() const = 0;
  virtual std::vector<std::string> Options(const std::string& architecture,
                                           bool any_memory) const = 0;
  // A source that the compiler rejects is a result. Any other failure throws.
  virtual Compiled Compile(const Source& source, std::span<const std::string> options) const = 0;
};

struct Labels {
  std::string serial, firmware;
};

// Its context is created by the first call that needs one: facts, links and labels need none.
class Device {
 public:
  virtual ~Device() = default;
  virtual const Facts& facts() const = 0;
  virtual const Compiler& compiler() const = 0;
  virtual Labels ReadLabels() const = 0;
  // The way to the memory of `owner`, a device of the same back end.
  virtual Link LinkTo(const Device& owner) const = 0;

  virtual void EnableAccessTo(const Device& owner) = 0;
  virtual size_t FreeBytes() = 0;
  virtual Memory Allocate(MemoryKind kind, size_t bytes) = 0;
  // Where kernels find registered memory, which need not be where the host does.
  virtual void* AddressOf(void* host_memory) = 0;
  virtual std::unique_ptr<Stream> NewStream() = 0;
  // Loading and freeing may wait for running kernels, so do neither while one waits for you.
  virtual Kernel Load(const std::string& code, const char* name) = 0;

  // For another process. It must drop what it imported before the owner frees it.
  virtual IpcHandle Export(const Memory& device_memory) = 0;
  virtual Memory Import(const IpcHandle& handle) = 0;
};

class BackEnd {
 public:
  virtual ~BackEnd() = default;
  virtual const Compiler& compiler() const = 0;
  // Starts the driver. Throws if there is none, or no GPU.
  virtual std::vector<std::unique_ptr<Device>> OpenDevices() const = 0;
  virtual std::map<std::string, std::string> Versions() const = 0;
};

}  // namespace atomburn::gpu

// The one symbol that a back end's shared object exports.
extern "C" const atomburn::gpu::BackEnd* atomburn_gpu_back_end();

#endif  // PLUGINS_GPU_RUNTIME_BACK_END_H_
