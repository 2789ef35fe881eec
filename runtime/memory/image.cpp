// Making images, and spelling OpenCL's formats as Level Zero does.

#include "runtime/memory/memory.h"
#include "support/image_view.h"

#include <krn/capabilities.h>

#include <utility>

namespace krn::runtime {
namespace {

struct OrderRow {
  unsigned channels;
  std::string_view swizzle; ///< Where x, y, z and w come from; R, G, B and A are the channels in memory order.
};

// By ChannelOrder.
constexpr OrderRow Orders[] = {{1, "R001"}, {1, "000R"}, {2, "RG01"}, {2, "R00G"}, {3, "RGB1"},
                               {4, "RGBA"}, {4, "BGRA"}, {4, "GBAR"}, {1, "RRRR"}, {1, "RRR1"}};

struct TypeRow {
  unsigned bytes; ///< Of a channel, or of a packed pixel.
  ze_image_format_type_t type;
  ze_image_format_layout_t packedLayout = ZE_IMAGE_FORMAT_LAYOUT_FORCE_UINT32;

  bool isPacked() const { return packedLayout != ZE_IMAGE_FORMAT_LAYOUT_FORCE_UINT32; }
};

// By ChannelType.
constexpr TypeRow Types[] = {
    {1, ZE_IMAGE_FORMAT_TYPE_SNORM},
    {2, ZE_IMAGE_FORMAT_TYPE_SNORM},
    {1, ZE_IMAGE_FORMAT_TYPE_UNORM},
    {2, ZE_IMAGE_FORMAT_TYPE_UNORM},
    {2, ZE_IMAGE_FORMAT_TYPE_UNORM, ZE_IMAGE_FORMAT_LAYOUT_5_6_5},
    {2, ZE_IMAGE_FORMAT_TYPE_UNORM, ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1},
    {4, ZE_IMAGE_FORMAT_TYPE_UNORM, ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2},
    {1, ZE_IMAGE_FORMAT_TYPE_SINT},
    {2, ZE_IMAGE_FORMAT_TYPE_SINT},
    {4, ZE_IMAGE_FORMAT_TYPE_SINT},
    {1, ZE_IMAGE_FORMAT_TYPE_UINT},
    {2, ZE_IMAGE_FORMAT_TYPE_UINT},
    {4, ZE_IMAGE_FORMAT_TYPE_UINT},
    {2, ZE_IMAGE_FORMAT_TYPE_FLOAT},
    {4, ZE_IMAGE_FORMAT_TYPE_FLOAT},
};

struct ShapeRow {
  const char *name;
  ze_image_type_t type;
  unsigned rank;
  bool isArray = false;
};

// By ImageShape.
constexpr ShapeRow Shapes[] = {
    {"image1d_t", ZE_IMAGE_TYPE_1D, 1},
    {"image1d_array_t", ZE_IMAGE_TYPE_1DARRAY, 2, true},
    {"image1d_buffer_t", ZE_IMAGE_TYPE_BUFFER, 1},
    {"image2d_t", ZE_IMAGE_TYPE_2D, 2},
    {"image2d_array_t", ZE_IMAGE_TYPE_2DARRAY, 3, true},
    {"image3d_t", ZE_IMAGE_TYPE_3D, 3},
};

ze_image_format_t nativeFormat(ImageFormat format) {
  // By the logarithms of the channel's bytes and of the channel count.
  static constexpr ze_image_format_layout_t Layouts[3][3] = {
      {ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_LAYOUT_8_8, ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8},
      {ZE_IMAGE_FORMAT_LAYOUT_16, ZE_IMAGE_FORMAT_LAYOUT_16_16, ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16},
      {ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_LAYOUT_32_32, ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32}};
  const OrderRow &order = Orders[int(format.order)];
  const TypeRow &type = Types[int(format.type)];
  auto swizzle = [&](int at) { return ze_image_format_swizzle_t(std::string_view("RGBA01").find(order.swizzle[at])); };
  auto layout = type.isPacked() ? type.packedLayout : Layouts[type.bytes / 2][order.channels / 2];
  return {layout, type.type, swizzle(0), swizzle(1), swizzle(2), swizzle(3)};
}

ImageViewDescription viewOf(const DeviceState &device, const Operand &pixels, Pitches pitches, unsigned pixelBytes,
                            Size size) {
  if (!device.isOurs())
    throw Error("an image cannot be a view of memory on " + device.info.name);
  if (!pixels.isArray() || !canReach(device, pixels))
    throw Error("the pixels of an image must be in a buffer or a host array that the device can reach");
  Size box(size[0] * pixelBytes, size.padded()[1], size.padded()[2]);
  if (pitches.span(box) > pixels.bytes)
    throw Error("an image does not fit in its " + std::to_string(pixels.bytes) + " bytes, or its rows overlap");
  pitches = pitches.filledIn(box);
  return {.pixels = pixels.address, .rowPitch = pitches.row, .slicePitch = pitches.slice};
}

} // namespace

const char *typeName(ImageShape shape) { return Shapes[int(shape)].name; }

Image createImage(const std::shared_ptr<DeviceState> &device, ImageFormat format, Size size, ImageShape shape,
                  const Operand *pixels, Pitches pitches) {
  const ShapeRow &row = Shapes[int(shape)];
  if (size.rank() != row.rank)
    throw Error(std::string("the size of an ") + row.name + " has " + std::to_string(row.rank) + " numbers, not " +
                std::to_string(size.rank()));
  size_t bytes = format.pixelBytes();
  auto extents = size.padded();
  for (uint64_t extent : extents)
    if (extent == 0 || extent > INT32_MAX || __builtin_mul_overflow(bytes, extent, &bytes))
      throw Error("an image cannot have a side of " + std::to_string(int64_t(extent)) + " pixels");

  ze_image_desc_t description{ZE_STRUCTURE_TYPE_IMAGE_DESC, nullptr, ZE_IMAGE_FLAG_KERNEL_WRITE, row.type,
                              nativeFormat(format)};
  if (row.isArray)
    description.arraylevels = std::exchange(extents[row.rank - 1], 1);
  // Intel's driver refuses this type, but a kernel addresses the pixels of a one-dimensional image in the same way.
  if (shape == ImageShape::LineBuffer && !device->isOurs())
    description.type = ZE_IMAGE_TYPE_1D;
  description.width = description.type == ZE_IMAGE_TYPE_BUFFER ? bytes : extents[0];
  description.height = extents[1];
  description.depth = extents[2];
  auto image = std::make_shared<ImageState>(ImageState{device, nullptr, format, shape, size, bytes});
  ImageViewDescription view;
  if (pixels) {
    view = viewOf(*device, *pixels, pitches, format.pixelBytes(), size);
    description.pNext = &view;
    image->viewed = pixels->allocation ? *pixels->allocation : nullptr;
  }
  KRN_ZE_ON(*device, zeImageCreate, device->context(), device->handle, &description, Into(image->handle));
  return Access::make<Image>(std::move(image));
}

} // namespace krn::runtime

namespace krn {

unsigned ImageFormat::pixelBytes() const {
  const auto &row = runtime::Types[int(type)];
  if (row.isPacked() != (order == ChannelOrder::Rgb))
    throw Error("the channel order RGB and the packed channel types (565, 555 and 101010) go only with each other");
  return row.isPacked() ? row.bytes : row.bytes * runtime::Orders[int(order)].channels;
}

bool supports(const Device &device, ImageFormat format) {
  if (!device.info().hasImages || runtime::Types[int(format.type)].isPacked() != (format.order == ChannelOrder::Rgb))
    return false;
  ze_image_desc_t description{ZE_STRUCTURE_TYPE_IMAGE_DESC,  nullptr, 0, ZE_IMAGE_TYPE_2D,
                              runtime::nativeFormat(format), 1,       1, 1};
  ze_image_properties_t properties{ZE_STRUCTURE_TYPE_IMAGE_PROPERTIES};
  return KRN_ZE_RESULT(zeImageGetProperties, runtime::Access::state(device)->handle, &description, &properties) ==
         ZE_RESULT_SUCCESS;
}

ImageFormat Image::format() const { return state_->format; }
ImageShape Image::shape() const { return state_->shape; }
Size Image::size() const { return state_->size; }
size_t Image::bytes() const { return state_->bytes; }

} // namespace krn
