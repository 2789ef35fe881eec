// The CPU as a device: its memory and its streams.
#include "driver/backend.h"
#include "driver/cpu/compile/compile.h"
#include "driver/cpu/run/heap.h"
#include "driver/cpu/run/host.h"
#include "driver/cpu/run/kernel.h"
#include "support/fork.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <cstring>

namespace krn::driver::cpu {
namespace {

/// The least that is worth another thread's while to copy or fill.
constexpr uint64_t CopyUnit = 256 << 10;

uint64_t nanosecondsNow() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// All work is done by the time that it is marked.
class ReachedMarker final : public Marker {
public:
  explicit ReachedMarker(uint64_t time) : time_(time) {}
  bool wait(std::chrono::nanoseconds) override { return true; }
  uint64_t nanoseconds() override { return time_; }

private:
  uint64_t time_;
};

class CpuStream final : public Stream {
public:
  explicit CpuStream(PerProcess<ThreadPool> &pool) : pool_(pool) {}

  void launch(const NativeKernel &kernel, const LaunchRequest &launch) override {
    static_cast<const Kernel &>(kernel).run(launch, *pool_, *scratch_);
  }

  void copy(void *to, const void *from, const CopyRegion &region) override {
    for (uint64_t z = 0; z < region.depth; ++z)
      for (uint64_t y = 0; y < region.height; ++y)
        copyRow(static_cast<std::byte *>(to) + z * region.toSlicePitch + y * region.toRowPitch,
                static_cast<const std::byte *>(from) + z * region.fromSlicePitch + y * region.fromRowPitch,
                region.width);
  }

  void fill(void *to, std::span<const std::byte> pattern, uint64_t bytes) override {
    // What has been filled is copied on, in blocks that stay in the first-level cache.
    const uint64_t block = llvm::alignTo(4096, pattern.size());
    inParallel(bytes, llvm::alignTo(CopyUnit, block), [&](uint64_t offset, uint64_t size) {
      std::byte *start = static_cast<std::byte *>(to) + offset;
      uint64_t done = std::min<uint64_t>(size, pattern.size());
      std::memcpy(start, pattern.data(), done);
      for (uint64_t step = 0; done < size; done += step)
        std::memcpy(start + done, start, step = std::min({done, block, size - done}));
    });
  }

  std::shared_ptr<Marker> mark(Timing timing) override {
    return timing == Timing::On ? std::make_shared<ReachedMarker>(nanosecondsNow()) : untimed_;
  }

private:
  void inParallel(uint64_t bytes, uint64_t unit, llvm::function_ref<void(uint64_t offset, uint64_t size)> work) {
    if (bytes != 0)
      pool_->run(llvm::divideCeil(bytes, unit), [&](unsigned, uint64_t begin, uint64_t end) {
        work(begin * unit, std::min(end * unit, bytes) - begin * unit);
      });
  }

  void copyRow(std::byte *to, const std::byte *from, uint64_t bytes) {
    if (std::less()(to, from + bytes) && std::less()(from, to + bytes))
      std::memmove(to, from, bytes);
    else
      inParallel(bytes, CopyUnit,
                 [&](uint64_t offset, uint64_t size) { std::memcpy(to + offset, from + offset, size); });
  }

  PerProcess<ThreadPool> &pool_;
  PerProcess<Pages> scratch_;
  std::shared_ptr<Marker> untimed_ = std::make_shared<ReachedMarker>(0);
};

class CpuDevice final : public Device {
public:
  const DeviceInfo &info() const override { return info_; }
  uint64_t now() override { return nanosecondsNow(); }

  void *allocate(MemoryKind kind, uint64_t bytes, uint64_t align) override {
    void *memory = bytes <= info_.memoryBytes ? heap_.allocate(bytes, align) : nullptr;
    if (!memory)
      throw Error(kind == MemoryKind::Host ? ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY : ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                  "cannot allocate " + std::to_string(bytes) + " bytes");
    return memory;
  }
  void free(MemoryKind, void *memory) override { heap_.free(memory); }

  std::string compile(const Program &program, const KernelInfo &kernel) override {
    return compileKernel(program, kernel, machine_, Output::Object);
  }
  std::unique_ptr<NativeKernel> load(const KernelInfo &kernel, const std::string &code) override {
    return std::make_unique<Kernel>(kernel, code, info_);
  }
  std::unique_ptr<Stream> createStream() override { return std::make_unique<CpuStream>(pool_); }

private:
  Heap heap_;
  Machine machine_ = Machine::host();
  PerProcess<ThreadPool> pool_;
  DeviceInfo info_ = describeHost(machine_, pool_->cores());
};

} // namespace
} // namespace krn::driver::cpu

namespace krn::driver {

std::unique_ptr<Device> createCpuDevice() { return std::make_unique<cpu::CpuDevice>(); }

std::string cpuAssembly(const Program &program, const KernelInfo &kernel) {
  return cpu::compileKernel(program, kernel, cpu::Machine::host(), cpu::Output::Assembly);
}

} // namespace krn::driver
