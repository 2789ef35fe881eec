// What stands behind Memory and Image.
#pragma once

#include "runtime/device/device.h"

#include <krn/memory.h>

namespace krn::runtime {

struct Allocation {
  Allocation(std::shared_ptr<DeviceState> device, MemoryKind kind) : device(std::move(device)), kind(kind) {}
  Allocation(const Allocation &) = delete;
  ~Allocation();

  /// Whether it is device memory that belongs to some device other than `user`.
  bool isHiddenFrom(const DeviceState &user) const { return device.get() != &user && kind == MemoryKind::Device; }

  std::shared_ptr<DeviceState> device;
  MemoryKind kind;
  void *owned = nullptr; ///< Null when the memory is the caller's.
};

/// Aligned for every type of OpenCL C.
Memory allocate(const std::shared_ptr<DeviceState> &device, MemoryKind kind, size_t bytes);

struct ImageState {
  std::shared_ptr<DeviceState> device;
  Owned<ze_image_handle_t, zeImageDestroy> handle;
  ImageFormat format;
  ImageShape shape;
  Size size;
  size_t bytes;
};

Image createImage(const std::shared_ptr<DeviceState> &device, ImageFormat format, Size size, ImageShape shape);

/// `image2d_t` and so on.
const char *typeName(ImageShape shape);

} // namespace krn::runtime
