// An extension of Level Zero that our driver and libkrn share: an image whose pixels are in the caller's memory.
#pragma once

#include <cstdint>

namespace krn {

/// For the pNext chain of ze_image_desc_t. The memory must outlive the image, and each pixel must be aligned to its
/// size.
struct ImageViewDescription {
  static constexpr uint32_t StructureType = 0x7F6B0001;

  uint32_t stype = StructureType;
  const void *pNext = nullptr;
  void *pixels = nullptr;
  uint64_t rowPitch = 0, slicePitch = 0; ///< An array's layers are the dimension after its last.
};

} // namespace krn
