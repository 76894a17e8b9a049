// A back end without a GPU: it compiles the real kernels with the host's compiler and runs them on
// host threads. ATOMBURN_GPU_BACK_END names it, and these describe its machine:
//
//   GPU_DOUBLE_COUNT   how many GPUs (1), which are gpu:0000:01:00.0, gpu:0000:02:00.0 and so on
//   GPU_DOUBLE_LINKS   `pcie` for links that carry no atomics, `none` for no peer access
//   GPU_DOUBLE_FLAW    `torn`, `unsigned` or `outrun` (emulated.h), `full` for no memory, or
//                      `serial` for kernels that never run side by side
//   GPU_DOUBLE_FLAWED  the one GPU that has the flaw, from 0; otherwise all have
//   GPU_DOUBLE_MPS     1 for processes that share a GPU side by side
//   GPU_DOUBLE_LOG     a file that gets a line for each launch and each peer access enabled
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <barrier>
#include <cstring>
#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <thread>

#include "plugins/gpu_runtime/back_end.h"
#include "tests/plugins/gpu_runtime/emulation_headers.h"
#include "tests/plugins/gpu_runtime/place.h"

namespace atomburn::gpu {
namespace {

namespace fs = std::filesystem;

constexpr size_t kSharedBytes = 48 << 10;
constexpr size_t kResidentThreads = 256;

std::string Setting(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

void Log(const std::string& line) {
  std::ofstream(Setting("GPU_DOUBLE_LOG", "/dev/null"), std::ios::app) << line + "\n";
}

std::string Contents(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

struct Scratch {
  Scratch() {
    std::string name = fs::temp_directory_path() / "gpu-double-XXXXXX";
    folder = mkdtemp(name.data());
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
  }

  fs::path Write(const std::string& name, const std::string& text) const {
    fs::create_directories((folder / name).parent_path());
    std::ofstream(folder / name, std::ios::binary) << text;
    return folder / name;
  }

  fs::path folder;
};

class HostCompiler : public Compiler {
 public:
  std::string Version() const override {
    std::string headers;
    for (const SourceFile& header : kEmulationHeaders) headers += header.text;
    return fmt::format("double {:x}", std::hash<std::string>{}(headers));
  }

  std::vector<std::string> Options(const std::string&, bool) const override {
    return {"-std=c++20",
            "-shared",
            "-fPIC",
            "-fno-gnu-unique",
            "-fno-exceptions",
            "-nostdlib",
            "-DGPU_PRIMITIVES=\"tests/plugins/gpu_runtime/emulated.h\""};
  }

  Compiled Compile(const Source& source, std::span<const std::string> options) const override {
    const Scratch scratch;
    for (const SourceFile& header : source.headers) scratch.Write(header.path, header.text);
    for (const SourceFile& header : kEmulationHeaders) scratch.Write(header.path, header.text);
    const fs::path code = scratch.folder / "kernel.so";
    const fs::path log = scratch.folder / "log";
    std::vector<std::string> command = {
        Setting("CONDA_PREFIX") + "/bin/g++",    "-I", scratch.folder,
        scratch.Write("kernel.cc", source.text), "-o", code};
    command.append_range(options);
    return {Succeeds(command, log), Contents(code), Contents(log)};
  }

 private:
  static bool Succeeds(std::vector<std::string>& command, const fs::path& log) {
    std::vector<char*> words(command.size() + 1);
    for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT,
                                     0600);
    pid_t child = 0;
    int status = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (status != 0) throw std::runtime_error("the test double cannot start " + command[0]);
    waitpid(child, &status, 0);
    return status == 0;
  }
};

using Entry = void (*)(const Place&, const void*);

class Block {
 public:
  Block(Entry entry, Place place, const void* parameters) : barrier_(place.threads.x) {
    place.shared = shared_.data();
    place.block_barrier = &barrier_;
    place.wait = [](void* barrier) { static_cast<std::barrier<>*>(barrier)->arrive_and_wait(); };
    for (unsigned& thread = place.thread.x; thread < place.threads.x; ++thread) {
      if (thread % kEmulatedWarp == 0) {
        place.warp_barrier =
            &warps_.emplace_back(std::min(kEmulatedWarp, place.threads.x - thread));
      }
      threads_.emplace_back([=, this] {
        entry(place, parameters);
        barrier_.arrive_and_drop();
      });
    }
  }

 private:
  std::vector<char> shared_ = std::vector<char>(kSharedBytes, '?');
  std::barrier<> barrier_;
  std::deque<std::barrier<>> warps_;
  std::vector<std::jthread> threads_;
};

class EmulatedStream : public Stream {
 public:
  EmulatedStream(std::string part, std::string flaw)
      : part_(std::move(part)), flaw_(std::move(flaw)) {}

  void Copy(void* to, const void* from, size_t bytes) override {
    Then([=] { std::memcpy(to, from, bytes); });
  }
  void Clear(void* memory, size_t bytes) override {
    Then([=] { std::memset(memory, 0, bytes); });
  }
  void Wait() override { last_ = {}; }

 private:
  void Then(std::function<void()> work) {
    last_ = std::jthread([before = std::move(last_), work = std::move(work)]() mutable {
      before = {};
      work();
    });
  }

  void Enqueue(const Kernel& kernel, Grid grid, const void* parameters, size_t bytes) override {
    Dl_info symbol{};
    dladdr(kernel.function, &symbol);
    Log(fmt::format("launch {} {} {}x{}", part_, symbol.dli_sname, grid.blocks, grid.threads));
    const Flaw flaw = flaw_ == "torn"       ? Flaw::kTorn
                      : flaw_ == "unsigned" ? Flaw::kUnsigned
                      : flaw_ == "outrun"   ? Flaw::kOutrun
                                            : Flaw::kNone;
    Then([=, copy = std::string(static_cast<const char*>(parameters), bytes)] {
      std::deque<Block> resident;
      for (unsigned block = 0; block < grid.blocks; ++block) {
        if (resident.size() * grid.threads >= kResidentThreads) resident.pop_front();
        resident.emplace_back(
            reinterpret_cast<Entry>(kernel.function),
            Place{
                .block = {block}, .threads = {grid.threads}, .blocks = {grid.blocks}, .flaw = flaw},
            copy.data());
      }
    });
    if (flaw_ == "serial") Wait();
  }

  std::string part_, flaw_;
  std::jthread last_;
};

class EmulatedDevice : public Device {
 public:
  EmulatedDevice(int ordinal, const Compiler& compiler)
      : facts_{.vendor = Vendor::kNvidia,
               .ordinal = ordinal,
               .pci_bus_id = fmt::format("0000:{:02x}:00.0", ordinal + 1),
               .model = "Test double",
               .architecture = "host",
               .units = 2,
               .max_threads = 2 * kEmulatedWarp,
               .warp = kEmulatedWarp,
               .ticks_per_second = 1e9,
               .managed = true,
               .concurrent_managed = true,
               .host = LinkOf(true),
               .time_sliced = Setting("GPU_DOUBLE_MPS") != "1"},
        compiler_(compiler) {
    const std::string own = std::to_string(ordinal);
    if (Setting("GPU_DOUBLE_FLAWED", own.c_str()) == own) flaw_ = Setting("GPU_DOUBLE_FLAW");
  }

  const Facts& facts() const override { return facts_; }
  const Compiler& compiler() const override { return compiler_; }
  Labels ReadLabels() const override { return {fmt::format("D{}", facts_.ordinal), "1.0"}; }
  Link LinkTo(const Device&) const override {
    return LinkOf(Setting("GPU_DOUBLE_LINKS") != "none");
  }
  void EnableAccessTo(const Device& owner) override {
    if (&owner != this) Log(fmt::format("access {} {}", facts_.part(), owner.facts().part()));
  }
  size_t FreeBytes() override { return size_t{256} << 20; }
  void* AddressOf(void* host_memory) override { return host_memory; }

  std::unique_ptr<Stream> NewStream() override {
    return std::make_unique<EmulatedStream>(facts_.part(), flaw_);
  }

  Memory Allocate(MemoryKind, size_t bytes) override {
    const int file = flaw_ == "full" ? -1 : memfd_create("gpu", MFD_CLOEXEC);
    if (ftruncate(file, static_cast<off_t>(bytes)) != 0) {
      throw std::runtime_error("allocating failed on " + facts_.part() + ": out of memory");
    }
    Memory memory = Map(file);
    files_[memory.get()] = file;
    return memory;
  }

  Kernel Load(const std::string& code, const char* name) override {
    const Scratch scratch;
    void* library = dlopen(scratch.Write("kernel.so", code).c_str(), RTLD_NOW);
    void* function = library != nullptr ? dlsym(library, name) : nullptr;
    if (function == nullptr) throw std::runtime_error(dlerror());
    return {{library, dlclose}, function};
  }

  IpcHandle Export(const Memory& memory) override {
    IpcHandle handle{};
    fmt::format_to(handle.data(), "/proc/{}/fd/{}", getpid(), files_.at(memory.get()));
    return handle;
  }

  Memory Import(const IpcHandle& handle) override {
    return Map(open(handle.data(), O_RDWR | O_CLOEXEC));
  }

 private:
  static Link LinkOf(bool reachable) {
    const bool fabric = reachable && Setting("GPU_DOUBLE_LINKS") != "pcie";
    return {reachable, fabric, fabric ? kAllInstructions : 0, fabric ? kAllInstructions : 0};
  }

  static Memory Map(int file) {
    const size_t bytes = lseek(file, 0, SEEK_END);
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (memory == MAP_FAILED) throw std::runtime_error("the test double cannot map memory");
    return {static_cast<unsigned char*>(memory), [=](void*) {
              munmap(memory, bytes);
              close(file);
            }};
  }

  Facts facts_;
  const Compiler& compiler_;
  std::string flaw_;
  std::map<void*, int> files_;
};

class Double : public BackEnd {
 public:
  const Compiler& compiler() const override { return compiler_; }
  std::map<std::string, std::string> Versions() const override { return {{"double driver", "1"}}; }

  std::vector<std::unique_ptr<Device>> OpenDevices() const override {
    std::vector<std::unique_ptr<Device>> devices(std::stoi(Setting("GPU_DOUBLE_COUNT", "1")));
    for (int ordinal = 0; auto& device : devices) {
      device = std::make_unique<EmulatedDevice>(ordinal++, compiler_);
    }
    return devices;
  }

 private:
  HostCompiler compiler_;
};

}  // namespace
}  // namespace atomburn::gpu

const atomburn::gpu::BackEnd* atomburn_gpu_back_end() {
  static const atomburn::gpu::Double back_end;
  return &back_end;
}
