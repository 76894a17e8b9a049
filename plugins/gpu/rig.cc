#include "plugins/gpu/rig.h"

#include <algorithm>
#include <optional>

#include "plugins/gpu/setup.h"
#include "plugins/topology/topology.h"

namespace atomburn::gpu {
namespace {

constexpr size_t kArenaBytes = 2 * kMostRegionBytes;
constexpr size_t kAlignment = 256;

// An integrated GPU's memory is the host's, which has other users.
size_t RoamingBytes(Device& owner) {
  const size_t share = owner.FreeBytes() / 8 * (owner.facts().integrated ? 1 : 7);
  return std::max(share, kArenaBytes);
}

}  // namespace

unsigned char* Region::For(Device& device) const {
  if (kind != MemoryKind::kRegistered) return ForHost();
  return static_cast<unsigned char*>(device.AddressOf(arena)) + offset;
}

Rig::Rig(const Machine& machine, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (part.starts_with("gpu:")) gpus_.push_back(machine.Find(part));
  }
  if (gpus_.size() < parts.size()) cpus_ = CpusOf(FindSockets(), parts);
}

std::vector<Device*> Rig::Devices(uint64_t seed) const {
  std::vector<Device*> devices;
  for (const std::vector<Device*>& partitions : gpus_) {
    seed = ledger::Derive(seed, devices.size());
    devices.push_back(partitions[seed % partitions.size()]);
  }
  std::swap(devices[0], devices[(seed >> 32) % devices.size()]);
  return devices;
}

Region Rig::Place(Device& owner, MemoryKind kind, size_t bytes, uint64_t seed, bool roam) {
  Arena& arena = arenas_[{&owner, kind, roam}];
  if (arena.memory == nullptr) {
    arena.bytes = roam ? RoamingBytes(owner) : kArenaBytes;
    // Host memory lies on the socket that asks for it.
    std::optional<Pinned> pinned;
    if (IsHostMemory(kind)) pinned.emplace(cpus_.at(0));
    arena.memory = owner.Allocate(kind, arena.bytes);
  }
  const size_t places = (arena.bytes - bytes) / kAlignment;
  return {arena.memory.get(), ledger::Derive(seed, places) % places * kAlignment, kind};
}

std::span<unsigned char> Rig::Staging(Device& owner, size_t bytes) {
  if (bytes > staging_.bytes) staging_ = {owner.Allocate(MemoryKind::kPinned, bytes), bytes};
  return {staging_.memory.get(), bytes};
}

Stream& Rig::StreamOf(Device& device) {
  std::unique_ptr<Stream>& stream = streams_[&device];
  if (stream == nullptr) stream = device.NewStream();
  return *stream;
}

void Rig::Copy(Device& owner, void* to, const void* from, size_t bytes) {
  StreamOf(owner).Copy(to, from, bytes);
  StreamOf(owner).Wait();
}

}  // namespace atomburn::gpu
