// Images. Their pixels are in storage like any buffer's bytes, so only kernels need to know more.
#pragma once

#include "opencl/memory.h"

namespace krn::opencl {

/// The type of image that a kernel's parameter takes.
cl_mem_object_type typeOf(ImageShape shape);

/// Refuses an image that the device cannot have, though another of its context can.
void requireSupport(const DeviceObject &device, const MemoryObject &image);

/// OpenCL calls the distance between the layers of a 1D array a slice pitch, and we call it a row pitch.
Pitches ownPitches(cl_mem_object_type type, size_t rowPitch, size_t slicePitch);
/// The other way; 0 for an image that has no slices or layers.
size_t slicePitchOf(const MemoryObject &image);

/// An image as one launch uses it: a view of its pixels where the device can have one, and otherwise a copy.
class KernelImage {
public:
  KernelImage(const Queue &queue, const DeviceObject &device, MemoryObject &memory, Use use);

  const Image &image() const { return *image_; }
  /// Follows the launch. Gives the last command so far.
  Event finish(const Queue &queue, Event last) const;

private:
  const ImageLayout &layout_;
  Bytes pixels_, packed_; ///< The second is for a copy.
  std::optional<Image> image_;
  bool isWritten_;
};

} // namespace krn::opencl
