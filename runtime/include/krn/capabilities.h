// What a device can do, beyond the DeviceInfo that every launch needs, and what a kernel needs of it.
#pragma once

#include <krn/device.h>
#include <krn/program.h>

namespace krn {

/// Only the library makes one, and later releases may add members at the end.
struct KRN_API Capabilities {
  /// An extension of OpenCL C, such as `cl_khr_fp64`, or one of its optional features, such as `__opencl_c_images`.
  struct Extension {
    std::string name;
    unsigned majorVersion = 1;
  };
  struct Images {
    uint64_t maxLine = 0, maxPlaneSide = 0, maxVolumeSide = 0, maxLayers = 0, maxBufferBytes = 0;
    uint32_t maxSamplers = 0, maxReadArguments = 0, maxWriteArguments = 0;
    bool canViewMemory = false; ///< Whether Queue::image takes the memory for the pixels.
  };
  struct Floats {
    bool hasSubnormals = false, hasFusedMultiplyAdd = false;
  };

  static Capabilities of(const Device &device);

  std::vector<Extension> extensions;
  Images images;
  Floats halves, singles, doubles;
  std::vector<uint32_t> subGroupSizes;
  std::array<uint8_t, 16> uuid{};
  uint32_t clockMegahertz = 0, cacheLineBytes = 0, argumentBytes = 0, printfBytes = 0;
  uint64_t cacheBytes = 0, nanosecondsPerTick = 1;
  bool correctsErrors = false;
};

/// Whether the device can have images of that format.
KRN_API bool supports(const Device &device, ImageFormat format);

/// These hold for every variant of a kernel, and asking compiles nothing.
struct KRN_API KernelLimits {
  static KernelLimits of(const Kernel &kernel, const Device &device);

  uint64_t maxGroupItems = 0; ///< Groups of this size are sure to run. On a GPU larger ones may.
  uint64_t groupMultiple = 1; ///< Groups of a multiple of this leave no lane idle.
  uint64_t localBytes = 0;    ///< Of its local variables.
  uint64_t privateBytes = 0;  ///< Of each work-item's arrays and structs that stay in memory.
};

/// Of the program's variables in global memory. 0 for a program that is only SPIR-V.
KRN_API uint64_t variableBytes(const Program &program);

/// Only the driver knows this, so asking compiles the kernel.
KRN_API uint32_t subGroupSize(const Kernel &kernel, const Device &device);

} // namespace krn
