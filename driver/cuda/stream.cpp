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
void print(void *buffer) noexcept {
  try {
    std::string text = formatPrintfBuffer(*static_cast<const PrintfBuffer *>(buffer));
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  } catch (const std::exception &) {
    return; // Out of memory: the text is lost, as it is when the buffer is full.
  }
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

  void launch(const NativeKernel &native, const Launch &launch) override {
    const auto &kernel = static_cast<const Kernel &>(native);
    Current current(context_);
    StreamHandle stream = timeline_->extend();
    if (!kernel.usesPrintf())
      return kernel.enqueue(stream, launch, nullptr);

    if (!printedOnHost_) {
      printed_ = make(context_, api().allocateDevice, api().freeDevice, sizeof(PrintfBuffer));
      printedOnHost_ = make(context_, api().allocateHost, api().freeHost, sizeof(PrintfBuffer), 0U);
    }
    api().fill8(printed_.get(), 0, sizeof(PrintfBuffer), stream);
    kernel.enqueue(stream, launch, printed_.get());
    api().copy(printedOnHost_.get(), printed_.get(), sizeof(PrintfBuffer), stream);
    api().callOnHost(stream, print, printedOnHost_.get());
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

  std::shared_ptr<Marker> mark(bool timed) override { return timeline_->mark(timed); }

private:
  ContextHandle context_;
  std::shared_ptr<Timeline> timeline_;
  Owned<void *> printed_, printedOnHost_; ///< PrintfBuffers, made for the first kernel that prints.
};

} // namespace

std::unique_ptr<Stream> createStream(ContextHandle context) { return std::make_unique<CudaStream>(context); }

} // namespace krn::driver::cuda
