// Images and samplers as kernels see them. On both devices an image is plain memory, sampled by library code.
#pragma once

#include <stdint.h> // The library includes this header too, and has only the compiler's own.

namespace krn::driver {

/// Numbered as SPIR-V's Image Channel Order and Image Channel Data Type.
enum class ChannelOrder : uint32_t { R, A, RG, RA, RGB, RGBA, BGRA, ARGB, Intensity, Luminance };
// clang-format off
enum class ChannelType : uint32_t {
  SnormInt8, SnormInt16, UnormInt8, UnormInt16, UnormShort565, UnormShort555, UnormInt101010,
  SignedInt8, SignedInt16, SignedInt32, UnsignedInt8, UnsignedInt16, UnsignedInt32, HalfFloat, Float,
};
// clang-format on

struct ImageDescriptor {
  uint64_t data;
  uint64_t rowPitch, slicePitch;
  uint32_t size[3]; ///< 1 where unused. An array's layers are the dimension after its last.
  uint32_t pixelBytes;
  ChannelOrder order;
  ChannelType type;
};

/// OpenCL C's CLK_ flags.
enum SamplerBits : uint64_t {
  NormalizedCoordinates = 1,
  AddressNone = 0,
  AddressClampToEdge = 2,
  AddressClamp = 4,
  AddressRepeat = 6,
  AddressMirroredRepeat = 8,
  AddressMask = 14,
  FilterNearest = 0x10,
  FilterLinear = 0x20,
};

} // namespace krn::driver
