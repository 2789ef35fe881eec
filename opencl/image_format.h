// OpenCL's image formats.
#pragma once

#include "opencl/context.h"

namespace krn::opencl {

inline bool isSame(const cl_image_format &one, const cl_image_format &other) {
  return one.image_channel_order == other.image_channel_order &&
         one.image_channel_data_type == other.image_channel_data_type;
}

/// Refuses a format that the specification does not define.
void checkFormat(const cl_image_format *format);
/// Nothing for a format that libkrn has no name for.
std::optional<ImageFormat> formatOf(const cl_image_format &format);
bool isSupported(const DeviceObject &device, const cl_image_format &format);
/// Those that some device of the context has.
std::vector<cl_image_format> supportedFormats(const Context &context);

/// The pixel for a colour of four floats or integers, as write_image would store it.
std::vector<std::byte> pixelOf(const cl_image_format &format, const void *colour);

} // namespace krn::opencl
