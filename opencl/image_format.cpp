// Which formats there are, and how a colour is stored in each.
#include "opencl/image_format.h"

#include <CL/cl_half.h>

#include <cmath>
#include <cstring>

namespace krn::opencl {
namespace {

bool isOneOf(cl_uint value, std::initializer_list<cl_uint> list) { return std::ranges::count(list, value) != 0; }

bool isPacked(cl_channel_type type) {
  return isOneOf(type, {CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010});
}

bool goTogether(cl_channel_order order, cl_channel_type type) {
  if (isPacked(type) || order == CL_RGB || order == CL_RGBx)
    return isPacked(type) && (order == CL_RGB || order == CL_RGBx);
  if (type == CL_UNORM_INT_101010_2)
    return order == CL_RGBA;
  if (isOneOf(order, {CL_BGRA, CL_ARGB, CL_ABGR}))
    return isOneOf(type, {CL_UNORM_INT8, CL_SNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8});
  if (order == CL_INTENSITY || order == CL_LUMINANCE)
    return type < CL_SIGNED_INT8 || type > CL_UNSIGNED_INT32;
  return true;
}

/// For each channel in memory, the part of the colour that it stores.
std::string_view channelsOf(ChannelOrder order) {
  constexpr std::string_view Channels[] = {"0", "3", "01", "03", "012", "0123", "2103", "3012", "0", "0"};
  return Channels[int(order)];
}

template <typename T>
T normalised(float value) {
  constexpr float Lowest = std::is_signed_v<T> ? -1 : 0;
  return std::isnan(value) ? 0 : T(std::nearbyint(std::clamp(value, Lowest, 1.0F) * std::numeric_limits<T>::max()));
}

template <typename T>
T saturated(uint32_t bits) {
  const int64_t value = std::is_signed_v<T> ? int64_t(int32_t(bits)) : bits;
  return T(std::clamp<int64_t>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

/// In the low bits. A 32-bit channel is stored as it is.
uint32_t encode(cl_channel_type type, uint32_t bits) {
  const auto real = std::bit_cast<float>(bits);
  switch (type) {
  case CL_SNORM_INT8: return normalised<int8_t>(real);
  case CL_SNORM_INT16: return normalised<int16_t>(real);
  case CL_UNORM_INT8: return normalised<uint8_t>(real);
  case CL_UNORM_INT16: return normalised<uint16_t>(real);
  case CL_SIGNED_INT8: return saturated<int8_t>(bits);
  case CL_SIGNED_INT16: return saturated<int16_t>(bits);
  case CL_UNSIGNED_INT8: return saturated<uint8_t>(bits);
  case CL_UNSIGNED_INT16: return saturated<uint16_t>(bits);
  case CL_HALF_FLOAT: return cl_half_from_float(real, CL_HALF_RTE);
  default: return bits;
  }
}

} // namespace

void checkFormat(const cl_image_format *format) {
  require(format, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  const auto [order, type] = *format;
  const bool areKnown = order >= CL_R && order <= CL_ABGR && type >= CL_SNORM_INT8 && type <= CL_UNORM_INT_101010_2;
  require(areKnown && goTogether(order, type), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
}

std::optional<ImageFormat> formatOf(const cl_image_format &format) {
  const auto [order, type] = format;
  if (order > CL_LUMINANCE || type > CL_FLOAT || isPacked(type))
    return std::nullopt;
  return ImageFormat{ChannelOrder(order - CL_R), ChannelType(type - CL_SNORM_INT8)};
}

bool isSupported(const DeviceObject &device, const cl_image_format &format) {
  const std::optional<ImageFormat> own = formatOf(format);
  return own && supports(device.device, *own);
}

std::vector<cl_image_format> supportedFormats(const Context &context) {
  std::vector<cl_image_format> formats;
  for (cl_channel_order order = CL_R; order <= CL_LUMINANCE; ++order)
    for (cl_channel_type type = CL_SNORM_INT8; type <= CL_FLOAT; ++type)
      if (auto hasIt = [&](const DeviceObject &device) { return isSupported(device, {order, type}); };
          goTogether(order, type) && context.anyDevice(hasIt))
        formats.push_back({order, type});
  return formats;
}

std::vector<std::byte> pixelOf(const cl_image_format &format, const void *colour) {
  const ImageFormat own = formatOf(format).value();
  const std::string_view channels = channelsOf(own.order);
  const size_t channelBytes = own.pixelBytes() / channels.size();
  uint32_t parts[4];
  std::memcpy(parts, colour, sizeof parts);
  std::vector<std::byte> pixel(own.pixelBytes());
  for (size_t index = 0; index < channels.size(); ++index) {
    const uint32_t bits = encode(format.image_channel_data_type, parts[channels[index] - '0']);
    std::memcpy(&pixel[index * channelBytes], &bits, channelBytes);
  }
  return pixel;
}

} // namespace krn::opencl
