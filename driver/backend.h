// What a kind of device must provide. api/ builds Level Zero on this; cpu/ and cuda/ implement it. Failures are
// thrown as driver::Error.
#pragma once

#include "driver/error.h"
#include "driver/kernel_info.h"

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>

namespace krn::driver {

class Program;

struct DeviceInfo {
  std::string name;
  std::string target; ///< Names the native code that it runs: binaries move only between equal targets.
  bool isGpu = false;
  uint32_t vendorId = 0, deviceId = 0, clockMegahertz = 0;
  std::array<uint8_t, 16> uuid{};
  uint32_t busBits = 64; ///< Of its memory. A process cannot ask a CPU, so there it is that of one channel.
  uint32_t computeUnits = 1, simdWidth = 1;
  uint32_t maxGroupItems = 1;
  Size3 maxGroupSize{}, maxGroupCount{};
  uint64_t maxLocalBytes = 0, memoryBytes = 0, cacheBytes = 0;
  uint64_t printfBytes = 0; ///< For the records of one launch.
  uint32_t maxArgumentBytes = MaxArgumentBytes;
  bool pagesOnDemand = true;
};

struct LaunchRequest {
  Size3 groupCount{1, 1, 1}, groupSize{1, 1, 1}, globalOffset{};
  std::vector<std::byte> arguments; ///< Laid out as KernelInfo::parameters says.
  uint64_t argumentLocalBytes = 0;  ///< The local memory that the arguments ask for, together.
  void *variables = nullptr;        ///< The block of the program's variables.
};

/// A kernel in native code, loaded on one device. Safe to use from several threads.
class NativeKernel {
public:
  virtual ~NativeKernel() = default;
  /// Divides `globalSize` in each dimension.
  virtual Size3 suggestGroupSize(Size3 globalSize) const = 0;
  virtual uint32_t maxGroupItems() const = 0;
  virtual uint32_t subGroupSize() const = 0;
  virtual uint64_t privateBytes() const = 0;
  /// What the back end made of the kernel, in lines of plain words.
  virtual std::string report() const { return {}; }
};

/// Whether a marker records when it is reached, which costs time on a GPU.
enum class Timing : uint8_t { Off, On };

/// A point in a stream. Safe to use from any thread.
class Marker {
public:
  virtual ~Marker() = default;
  /// Whether all before it finished within `timeout`, where max() is for ever. Throws if some of that work faulted.
  virtual bool wait(std::chrono::nanoseconds timeout) = 0;
  /// When it was reached, by Device::now's clock. Only for a timed marker that has been reached.
  virtual uint64_t nanoseconds() = 0;
};

/// A box of bytes at each end of a copy.
struct CopyRegion {
  uint64_t width = 0, height = 1, depth = 1;
  uint64_t toRowPitch = 0, toSlicePitch = 0, fromRowPitch = 0, fromSlicePitch = 0;
};

/// Work that a device does in order. One thread at a time uses it. On the CPU each call does its work before it
/// returns, with the calling thread taking part; on a GPU it only enqueues. A kernel's printf reaches standard output
/// before a later marker is reached. The caller keeps kernels and memory alive until then.
class Stream {
public:
  virtual ~Stream() = default;
  virtual void launch(const NativeKernel &kernel, const LaunchRequest &launch) = 0;
  /// Either end may be any memory of this device, or ordinary host memory.
  virtual void copy(void *to, const void *from, const CopyRegion &region) = 0;
  virtual void fill(void *to, std::span<const std::byte> pattern, uint64_t bytes) = 0;
  virtual std::shared_ptr<Marker> mark(Timing timing) = 0;
};

enum class MemoryKind : uint8_t { Host, Device, Shared };

/// Safe to use from several threads. Making one is cheap: costly set-up waits for the first use.
class Device {
public:
  virtual ~Device() = default;
  virtual const DeviceInfo &info() const = 0;
  virtual uint64_t now() = 0; ///< In nanoseconds.
  /// Throws if this process cannot use the device.
  virtual void requireUsable() const {}

  virtual void *allocate(MemoryKind kind, uint64_t bytes, uint64_t align) = 0;
  virtual void free(MemoryKind kind, void *memory) = 0;

  /// Native code for one kernel of `program`, as bytes that `load` takes, also in a later process.
  virtual std::string compile(const Program &program, const KernelInfo &kernel) = 0;
  virtual std::unique_ptr<NativeKernel> load(const KernelInfo &kernel, const std::string &code) = 0;

  virtual std::unique_ptr<Stream> createStream() = 0;
};

std::unique_ptr<Device> createCpuDevice();
/// Adds a line to `missing` for each GPU that cannot be used, or for the reason that there is none.
std::vector<std::unique_ptr<Device>> createCudaDevices(std::string &missing);
/// Differs between releases of NVIDIA's driver, whose assembler makes the native code. Does not start CUDA.
std::string cudaDriverVersion();

/// The code that a kernel compiles to, for people to read. Neither needs the device to be present.
std::string cpuAssembly(const Program &program, const KernelInfo &kernel);
std::string cudaAssembly(const Program &program, const KernelInfo &kernel);

} // namespace krn::driver
