// zeImage* and zeSampler*: from Level Zero's formats to OpenCL's.
#include "driver/api/image.h"

#include "driver/api/context.h"
#include "driver/api/limits.h"
#include "driver/api/memory.h"
#include "driver/api/tables.h"
#include "support/image_view.h"

namespace krn::driver::api {
namespace {

constexpr uint64_t DescriptorBytes = 128;
static_assert(sizeof(ImageDescriptor) <= DescriptorBytes);

struct ChannelLayout {
  ze_image_format_layout_t name;
  uint32_t channels, channelBytes;
};
constexpr ChannelLayout Layouts[] = {
    {ZE_IMAGE_FORMAT_LAYOUT_8, 1, 1},  {ZE_IMAGE_FORMAT_LAYOUT_8_8, 2, 1},   {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, 4, 1},
    {ZE_IMAGE_FORMAT_LAYOUT_16, 1, 2}, {ZE_IMAGE_FORMAT_LAYOUT_16_16, 2, 2}, {ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16, 4, 2},
    {ZE_IMAGE_FORMAT_LAYOUT_32, 1, 4}, {ZE_IMAGE_FORMAT_LAYOUT_32_32, 2, 4}, {ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32, 4, 4},
};

struct Encoding {
  ze_image_format_type_t type;
  uint32_t channelBytes;
  ChannelType channelType;
};
constexpr Encoding Encodings[] = {
    {ZE_IMAGE_FORMAT_TYPE_UINT, 1, ChannelType::UnsignedInt8},
    {ZE_IMAGE_FORMAT_TYPE_UINT, 2, ChannelType::UnsignedInt16},
    {ZE_IMAGE_FORMAT_TYPE_UINT, 4, ChannelType::UnsignedInt32},
    {ZE_IMAGE_FORMAT_TYPE_SINT, 1, ChannelType::SignedInt8},
    {ZE_IMAGE_FORMAT_TYPE_SINT, 2, ChannelType::SignedInt16},
    {ZE_IMAGE_FORMAT_TYPE_SINT, 4, ChannelType::SignedInt32},
    {ZE_IMAGE_FORMAT_TYPE_UNORM, 1, ChannelType::UnormInt8},
    {ZE_IMAGE_FORMAT_TYPE_UNORM, 2, ChannelType::UnormInt16},
    {ZE_IMAGE_FORMAT_TYPE_SNORM, 1, ChannelType::SnormInt8},
    {ZE_IMAGE_FORMAT_TYPE_SNORM, 2, ChannelType::SnormInt16},
    {ZE_IMAGE_FORMAT_TYPE_FLOAT, 2, ChannelType::HalfFloat},
    {ZE_IMAGE_FORMAT_TYPE_FLOAT, 4, ChannelType::Float},
};

/// `swizzle` says where a kernel's x, y, z and w come from: R, G, B and A are the channels in memory order.
struct Order {
  uint32_t channels;
  std::string_view swizzle;
  ChannelOrder order;
};
constexpr Order Orders[] = {
    {1, "R001", ChannelOrder::R},         {1, "000R", ChannelOrder::A},    {1, "RRRR", ChannelOrder::Intensity},
    {1, "RRR1", ChannelOrder::Luminance}, {2, "RG01", ChannelOrder::RG},   {2, "R00G", ChannelOrder::RA},
    {4, "RGBA", ChannelOrder::RGBA},      {4, "BGRA", ChannelOrder::BGRA}, {4, "GBAR", ChannelOrder::ARGB},
};

bool matches(const Order &order, const ze_image_format_t &format) {
  const ze_image_format_swizzle_t swizzles[] = {format.x, format.y, format.z, format.w};
  for (size_t i = 0; i < 4; ++i) {
    requireAtMost(swizzles[i], ZE_IMAGE_FORMAT_SWIZZLE_X + 1); // Later versions add D, for depth, which no order has.
    const bool isAbsent = swizzles[i] <= ZE_IMAGE_FORMAT_SWIZZLE_A && swizzles[i] >= order.channels;
    const char source = isAbsent ? "0001"[swizzles[i]] : "RGBA01XD"[swizzles[i]];
    if (source != 'X' && source != order.swizzle[i])
      return false;
  }
  return true;
}

template <typename Row, size_t Size, typename Predicate>
const Row &findFormat(const Row (&rows)[Size], Predicate predicate, const char *message) {
  const Row *row = std::find_if(rows, rows + Size, predicate);
  require(row != rows + Size, ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT, message);
  return *row;
}

ImageDescriptor formatOf(const ze_image_format_t &format) {
  const ChannelLayout &layout = findFormat(
      Layouts, [&](const ChannelLayout &row) { return row.name == format.layout; },
      "an image has 1, 2 or 4 channels of 8, 16 or 32 bits");
  const Encoding &encoding = findFormat(
      Encodings,
      [&](const Encoding &row) { return row.type == format.type && row.channelBytes == layout.channelBytes; },
      "the type of the image does not suit the size of its channels");
  const Order &order = findFormat(
      Orders, [&](const Order &row) { return row.channels == layout.channels && matches(row, format); },
      "the swizzle of the image is none of OpenCL's channel orders");
  return {.pixelBytes = layout.channels * layout.channelBytes, .order = order.order, .type = encoding.channelType};
}

Size3 sizeOf(const ze_image_desc_t &image, uint32_t pixelBytes) {
  const auto side = [](uint64_t size, uint64_t limit) {
    require(size != 0 && size <= limit, ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "the image is empty or too large");
    return static_cast<uint32_t>(size);
  };
  switch (image.type) {
  case ZE_IMAGE_TYPE_1D: return {side(image.width, MaxImageSide), 1, 1};
  case ZE_IMAGE_TYPE_1DARRAY: return {side(image.width, MaxImageSide), side(image.arraylevels, MaxImageLayers), 1};
  case ZE_IMAGE_TYPE_2D: return {side(image.width, MaxImageSide), side(image.height, MaxImageSide), 1};
  case ZE_IMAGE_TYPE_2DARRAY:
    return {side(image.width, MaxImageSide), side(image.height, MaxImageSide), side(image.arraylevels, MaxImageLayers)};
  case ZE_IMAGE_TYPE_3D:
    return {side(image.width, MaxImageSide3d), side(image.height, MaxImageSide3d), side(image.depth, MaxImageSide3d)};
  default: return {side(image.width / pixelBytes, MaxImageBufferBytes / pixelBytes), 1, 1};
  }
}

ImageDescriptor shapeOf(const ze_image_desc_t *description) {
  requireAtMost(nonNull(description)->flags, ZE_IMAGE_FLAG_KERNEL_WRITE | ZE_IMAGE_FLAG_BIAS_UNCACHED);
  requireAtMost(description->type, ZE_IMAGE_TYPE_BUFFER);
  require(description->miplevels == 0, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "an image cannot have mipmaps");
  refuseExtensions(description->pNext, {ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_DESC,
                                        ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, ZE_STRUCTURE_TYPE_SRGB_EXT_DESC});
  ImageDescriptor shape = formatOf(description->format);
  std::ranges::copy(sizeOf(*description, shape.pixelBytes), shape.size);
  shape.rowPitch = uint64_t{shape.size[0]} * shape.pixelBytes;
  shape.slicePitch = shape.rowPitch * shape.size[1];
  return shape;
}

void getProperties(ze_device_handle_t device, const ze_image_desc_t *description, ze_image_properties_t *properties) {
  DeviceObject::of(device);
  cleared(properties);
  shapeOf(description);
  const ze_image_format_type_t type = description->format.type;
  properties->samplerFilterFlags = ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT;
  if (type != ZE_IMAGE_FORMAT_TYPE_UINT && type != ZE_IMAGE_FORMAT_TYPE_SINT)
    properties->samplerFilterFlags |= ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR;
}

void place(ImageDescriptor &shape, const DeviceObject &device, const ImageViewDescription &view) {
  const uint64_t sliceBytes = (shape.size[1] - 1) * view.rowPitch + shape.rowPitch;
  require(view.rowPitch >= shape.rowPitch && view.slicePitch >= sliceBytes, ZE_RESULT_ERROR_INVALID_SIZE,
          "a pitch is smaller than the image");
  checkAccess(device, view.pixels, (shape.size[2] - 1) * view.slicePitch + sliceBytes);
  shape.data = reinterpret_cast<uintptr_t>(view.pixels);
  shape.rowPitch = view.rowPitch;
  shape.slicePitch = view.slicePitch;
  require((shape.data | shape.rowPitch | shape.slicePitch) % shape.pixelBytes == 0,
          ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT, "each pixel of an image must be aligned to its size");
}

void createImage(ze_context_handle_t context, ze_device_handle_t device, const ze_image_desc_t *description,
                 ze_image_handle_t *image) {
  DeviceObject &owner = Context::of(context).device(device);
  ImageDescriptor shape = shapeOf(description);
  const auto viewType = ze_structure_type_t(ImageViewDescription::StructureType);
  if (const auto *view = findExtension<ImageViewDescription>(description->pNext, viewType))
    place(shape, owner, *view);
  Image::create(image, owner, shape);
}

void getAllocProperties(ze_context_handle_t context, ze_image_handle_t image,
                        ze_image_allocation_ext_properties_t *out) {
  Context::of(context);
  refuseExtensions(nonNull(out)->pNext, {ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD});
  out->id = Image::of(image).id();
}

void getMemoryProperties(ze_image_handle_t image, ze_image_memory_properties_exp_t *out) {
  const ImageDescriptor &shape = Image::of(image).descriptor();
  nonNull(out)->size = shape.slicePitch * shape.size[2];
  out->rowPitch = shape.rowPitch;
  out->slicePitch = shape.slicePitch;
}

void createSampler(ze_context_handle_t context, ze_device_handle_t device, const ze_sampler_desc_t *description,
                   ze_sampler_handle_t *sampler) {
  static constexpr uint64_t Modes[] = {AddressNone, AddressRepeat, AddressClampToEdge, AddressClamp,
                                       AddressMirroredRepeat};
  Context::of(context).device(device);
  requireAtMost(nonNull(description)->addressMode, ZE_SAMPLER_ADDRESS_MODE_MIRROR);
  requireAtMost(description->filterMode, ZE_SAMPLER_FILTER_MODE_LINEAR);
  uint64_t bits = Modes[description->addressMode];
  bits |= description->filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR ? FilterLinear : FilterNearest;
  if (description->isNormalized)
    bits |= NormalizedCoordinates;
  Sampler::create(sampler, bits);
}

} // namespace

Image::Image(DeviceObject &device, const ImageDescriptor &shape)
    : device_(device), descriptor_(shape), block_(nullptr, {device.backEnd.get()}) {
  const uint64_t bytes = DescriptorBytes + (shape.data ? 0 : shape.slicePitch * shape.size[2]);
  require(bytes <= device.info().memoryBytes, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
          "the image is larger than the device's memory");
  block_.reset(device.backEnd->allocate(MemoryKind::Device, bytes, DescriptorBytes));
  if (!shape.data)
    descriptor_.data = reinterpret_cast<uintptr_t>(block_.get()) + DescriptorBytes;
  const std::unique_ptr<Stream> stream = device.backEnd->createStream();
  stream->copy(block_.get(), &descriptor_, {.width = sizeof descriptor_});
  stream->mark(Timing::Off)->wait(std::chrono::nanoseconds::max());
}

void Image::Release::operator()(void *block) const noexcept {
  try {
    device->free(MemoryKind::Device, block);
  } catch (...) {
    recordFailure("zeImageDestroy");
  }
}

void fill(ze_image_dditable_t &table) {
  KRN_ENTRY(table, Image, GetProperties, getProperties);
  KRN_ENTRY(table, Image, Create, createImage);
  KRN_ENTRY(table, Image, Destroy, Image::destroy);
  KRN_ENTRY(table, Image, GetAllocPropertiesExt, getAllocProperties);
}

void fill(ze_image_exp_dditable_t &table) { KRN_ENTRY(table, Image, GetMemoryPropertiesExp, getMemoryProperties); }

void fill(ze_sampler_dditable_t &table) {
  KRN_ENTRY(table, Sampler, Create, createSampler);
  KRN_ENTRY(table, Sampler, Destroy, Sampler::destroy);
}

} // namespace krn::driver::api
