// Launches, copies and fills on a GPU.
#include "driver/cuda/stream.h"

#include "driver/builtins/printf_buffer.h"
#include "driver/cuda/kernel.h"
#include "driver/cuda/timeline.h"

#include <algorithm>
#include <climits>
#include <cstdio>
#include <cstring>

namespace krn::driver::cuda {
namespace {

/// Runs on a thread of CUDA's, which no exception may reach.
void printOnHost(void *buffer) noexcept {
  try {
    print(*static_cast<const PrintfBuffer *>(buffer));
  } catch (const std::exception &error) {
    std::fprintf(stderr, "krn: output of printf was lost: %s\n", error.what());
  }
}

/// Kernels count in a PrintfBuffer on the device, and write their records straight to the host's memory, after its copy
/// of that buffer. So a launch moves only what it prints.
struct PrintfMemory {
  Owned<void *> onDevice, onHost;
};

PrintfMemory makePrintfMemory(ContextHandle context, StreamHandle stream) {
  PrintfMemory memory{
      make(context, api().allocateDevice, api().freeDevice, sizeof(PrintfBuffer)),
      make(context, api().allocateHost, api().freeHost, sizeof(PrintfBuffer) + PrintfBytes, HostAllocDeviceMap)};
  auto *start = static_cast<std::byte *>(memory.onHost.get());
  new (start) PrintfBuffer{.capacity = PrintfBytes, .records = start + sizeof(PrintfBuffer)};
  api().copy(memory.onDevice.get(), start, sizeof(PrintfBuffer), stream);
  return memory;
}

void copyRows(StreamHandle stream, std::byte *to, const std::byte *from, const CopyRegion &region) {
  auto suitsCuda = [&](uint64_t pitch) { return pitch >= region.width && pitch <= INT_MAX; };
  if (region.height > 1 && suitsCuda(region.toRowPitch) && suitsCuda(region.fromRowPitch)) {
    Copy2d rows{.from = {.address = from, .pitch = region.fromRowPitch},
                .to = {.address = to, .pitch = region.toRowPitch},
                .width = region.width,
                .height = region.height};
    // CUDA may refuse a pitch that it did not choose itself.
    if (Status status = api().copy2d.unchecked(&rows, stream); status != Status::InvalidValue)
      return check(status, api().copy2d.symbol);
  }
  for (uint64_t row = 0; row < region.height; ++row)
    api().copy(to + row * region.toRowPitch, from + row * region.fromRowPitch, region.width, stream);
}

/// False if CUDA's own fills do not suit the pattern or the memory.
bool fillDirectly(StreamHandle stream, void *to, std::span<const std::byte> pattern, uint64_t bytes) {
  auto repeatsEvery = [&](size_t period) {
    return pattern.size() % period == 0 && std::equal(pattern.begin() + period, pattern.end(), pattern.begin());
  };
  if (repeatsEvery(1))
    return api().fill8.unchecked(to, uint8_t(pattern[0]), bytes, stream) == Status::Success;
  uint32_t word = 0;
  if (!repeatsEvery(sizeof word) || (reinterpret_cast<uintptr_t>(to) | bytes) % sizeof word != 0)
    return false;
  std::memcpy(&word, pattern.data(), sizeof word);
  return api().fill32.unchecked(to, word, bytes / sizeof word, stream) == Status::Success;
}

class CudaStream final : public Stream {
public:
  explicit CudaStream(ContextHandle context) : context_(context), timeline_(std::make_shared<Timeline>(context)) {}

  void launch(const NativeKernel &native, const LaunchRequest &launch) override {
    const auto &kernel = static_cast<const Kernel &>(native);
    Current current(context_);
    StreamHandle stream = timeline_->extend();
    if (!kernel.usesPrintf())
      return kernel.enqueue(stream, launch, nullptr);

    if (!printf_)
      printf_ = makePrintfMemory(context_, stream);
    api().fill8(printf_->onDevice.get(), 0, offsetof(PrintfBuffer, capacity), stream);
    kernel.enqueue(stream, launch, printf_->onDevice.get());
    api().copy(printf_->onHost.get(), printf_->onDevice.get(), offsetof(PrintfBuffer, capacity), stream);
    api().callOnHost(stream, printOnHost, printf_->onHost.get());
  }

  void copy(void *to, const void *from, const CopyRegion &region) override {
    Current current(context_);
    StreamHandle stream = timeline_->extend();
    for (uint64_t slice = 0; slice < region.depth && region.width != 0; ++slice)
      copyRows(stream, static_cast<std::byte *>(to) + slice * region.toSlicePitch,
               static_cast<const std::byte *>(from) + slice * region.fromSlicePitch, region);
  }

  void fill(void *to, std::span<const std::byte> pattern, uint64_t bytes) override {
    Current current(context_);
    StreamHandle stream = timeline_->extend();
    if (bytes == 0 || fillDirectly(stream, to, pattern, bytes))
      return;
    // CUDA reads pageable memory before the call returns. Each further copy doubles what is filled.
    std::vector<std::byte> pageable(pattern.begin(), pattern.end());
    api().copy(to, pageable.data(), std::min<uint64_t>(pattern.size(), bytes), stream);
    for (uint64_t filled = pattern.size(); filled < bytes; filled *= 2)
      api().copy(static_cast<std::byte *>(to) + filled, to, std::min(filled, bytes - filled), stream);
  }

  std::shared_ptr<Marker> mark(Timing timing) override { return timeline_->mark(timing); }

private:
  ContextHandle context_;
  std::shared_ptr<Timeline> timeline_;
  std::optional<PrintfMemory> printf_; ///< Made for the first kernel that prints.
};

} // namespace

std::unique_ptr<Stream> createStream(ContextHandle context) { return std::make_unique<CudaStream>(context); }

} // namespace krn::driver::cuda
