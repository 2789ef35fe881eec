// What stands behind Memory and Image.
#pragma once

#include "runtime/device/access.h"
#include "runtime/device/device.h"

#include <krn/memory.h>

namespace krn::runtime {

struct Allocation {
  Allocation(std::shared_ptr<DeviceState> device, MemoryKind kind, void *base, size_t bytes)
      : device(std::move(device)), kind(kind), base(base), bytes(bytes) {}
  Allocation(const Allocation &) = delete;
  ~Allocation();

  /// Whether it is device memory that belongs to some device other than `user`.
  bool isHiddenFrom(const DeviceState &user) const { return device.get() != &user && kind == MemoryKind::Device; }

  std::shared_ptr<DeviceState> device;
  MemoryKind kind;
  void *base;
  size_t bytes;
  bool isOwned = false; ///< Otherwise the memory is the caller's.
};

/// Whether a kernel might reach the same byte through both arrays. It may step outside a slice, as a stencil does to
/// read its halo, so two parts of one allocation count as overlapping.
bool mayShareMemory(const Operand &first, const Operand &second);
/// Whether the device's kernels can use a buffer or a host array in place.
bool canReach(const DeviceState &device, const Operand &array);

/// Aligned for every type of OpenCL C.
Memory allocate(const std::shared_ptr<DeviceState> &device, MemoryKind kind, size_t bytes);

struct ImageState {
  std::shared_ptr<DeviceState> device;
  Owned<ze_image_handle_t, zeImageDestroy> handle;
  ImageFormat format;
  ImageShape shape;
  Size size;
  size_t bytes;
  std::shared_ptr<Allocation> viewed; ///< Holds the pixels of an image that has none of its own.
};

/// Given `pixels`, the image is a view of them.
Image createImage(const std::shared_ptr<DeviceState> &device, ImageFormat format, Size size, ImageShape shape,
                  const Operand *pixels = nullptr, Pitches pitches = {});

/// `image2d_t` and so on.
const char *typeName(ImageShape shape);

} // namespace krn::runtime
