// Making images, describing them, and showing them to kernels.
#include "opencl/image.h"

#include "opencl/entry.h"
#include "opencl/image_format.h"

namespace krn::opencl {
namespace {

struct Type {
  cl_mem_object_type name;
  unsigned rank; ///< With an array's layers.
  bool isArray = false;
};

// By ImageShape.
constexpr Type Types[] = {
    {CL_MEM_OBJECT_IMAGE1D, 1}, {CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, true}, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1},
    {CL_MEM_OBJECT_IMAGE2D, 2}, {CL_MEM_OBJECT_IMAGE2D_ARRAY, 3, true}, {CL_MEM_OBJECT_IMAGE3D, 3},
};

const Type &typeNamed(cl_mem_object_type name, cl_int otherwise = CL_INVALID_IMAGE_DESCRIPTOR) {
  const Type *type = std::ranges::find(Types, name, &Type::name);
  require(type != std::end(Types), otherwise);
  return *type;
}

bool fits(const DeviceObject &device, cl_mem_object_type type, const Box &size) {
  const Box most = device.maxImageSize(type);
  return size[0] <= most[0] && size[1] <= most[1] && size[2] <= most[2];
}

Box checkedSize(const Context &context, const cl_image_desc &given) {
  const Type &type = typeNamed(given.image_type);
  Box size{given.image_width, type.rank > 1 ? given.image_height : 1, type.rank > 2 ? given.image_depth : 1};
  if (type.isArray)
    size[type.rank - 1] = given.image_array_size;
  auto canHold = [&](const DeviceObject &device) { return fits(device, type.name, size); };
  require(std::ranges::count(size, 0) == 0 && context.anyDevice(canHold), CL_INVALID_IMAGE_SIZE);
  return size;
}

/// Of the memory that the program supplies.
Pitches checkedPitches(const cl_image_desc &given, const ImageLayout &layout) {
  const Type &type = typeNamed(given.image_type);
  const size_t width = layout.size[0] * layout.pixelBytes, row = given.image_row_pitch ? given.image_row_pitch : width;
  require(row >= width && row % layout.pixelBytes == 0 && row <= UINT32_MAX * size_t{16}, CL_INVALID_IMAGE_DESCRIPTOR);
  const size_t least = type.name == CL_MEM_OBJECT_IMAGE1D_ARRAY ? row : row * layout.size[1];
  const size_t slice = given.image_slice_pitch && (type.isArray || type.rank == 3) ? given.image_slice_pitch : least;
  require(slice >= least && slice % row == 0 && slice <= PTRDIFF_MAX / layout.size[1] / layout.size[2],
          CL_INVALID_IMAGE_DESCRIPTOR);
  return type.name == CL_MEM_OBJECT_IMAGE1D_ARRAY ? Pitches{slice, slice * layout.size[1]} : Pitches{row, slice};
}

void shareWith(MemoryDescription &image, const cl_image_desc &given) {
  MemoryObject &parent = MemoryObject::of(given.mem_object, CL_INVALID_IMAGE_DESCRIPTOR);
  image.context->requireSame(*parent.context);
  ImageLayout &layout = *image.image;
  if (parent.image) { // only formats that differ in being sRGB may share, and we have none of those
    require(parent.type == CL_MEM_OBJECT_IMAGE2D && image.type == parent.type && parent.image->size == layout.size,
            CL_INVALID_IMAGE_DESCRIPTOR);
    require(isSame(parent.image->format, layout.format), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    layout.pitches = parent.image->pitches;
    image.size = parent.size;
  }
  require(image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER || image.type == CL_MEM_OBJECT_IMAGE2D,
          CL_INVALID_IMAGE_DESCRIPTOR);
  require(image.size <= parent.size, CL_INVALID_IMAGE_SIZE);
  image.share(parent, 0);
}

cl_mem createWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                            const cl_image_format *format, const cl_image_desc *given, void *hostPointer) {
  require(Context::of(context).anyDevice([](const DeviceObject &device) { return device.info.hasImages; }),
          CL_INVALID_OPERATION);
  require(!given || !given->mem_object || !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)), CL_INVALID_VALUE);
  MemoryDescription image = MemoryDescription::checked(context, properties, flags, hostPointer);
  checkFormat(format);
  require(given && given->num_mip_levels == 0 && given->num_samples == 0, CL_INVALID_IMAGE_DESCRIPTOR);
  image.type = given->image_type;
  const Box size = checkedSize(*image.context, *given);
  require(image.context->anyDevice([&](const DeviceObject &device) { return isSupported(device, *format); }),
          CL_IMAGE_FORMAT_NOT_SUPPORTED);
  require(hostPointer || given->mem_object || (given->image_row_pitch == 0 && given->image_slice_pitch == 0),
          CL_INVALID_IMAGE_DESCRIPTOR);
  ImageLayout &layout = image.image.emplace(ImageLayout{*format, formatOf(*format)->pixelBytes(), size});
  layout.pitches = checkedPitches(*given, layout);

  image.size = layout.pitches.slice * size[2];
  if (given->mem_object || image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
    shareWith(image, *given);
  else // the program's own memory may end with the last pixel, before the last pitch does
    image.allocate(layout.pitches.span(layout.bytes()), hostPointer);
  return MemoryObject::create(std::move(image));
}

cl_mem create(cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *given,
              void *hostPointer) {
  return createWithProperties(context, nullptr, flags, format, given, hostPointer);
}

/// The calls of OpenCL 1.1 have no descriptor to blame.
cl_mem createOldWay(cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc &given,
                    void *hostPointer) {
  try {
    return create(context, flags, format, &given, hostPointer);
  } catch (const Failure &failure) {
    throw Failure{failure.code == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : failure.code};
  }
}

cl_mem create2d(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width, size_t height,
                size_t rowPitch, void *hostPointer) {
  return createOldWay(context, flags, format, {CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, rowPitch}, hostPointer);
}

cl_mem create3d(cl_context context, cl_mem_flags flags, const cl_image_format *format, size_t width, size_t height,
                size_t depth, size_t rowPitch, size_t slicePitch, void *hostPointer) {
  Context::of(context);
  require(depth > 1, CL_INVALID_IMAGE_SIZE);
  return createOldWay(context, flags, format, {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 1, rowPitch, slicePitch},
                      hostPointer);
}

void getFormats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type, cl_uint room, cl_image_format *formats,
                cl_uint *countOut) {
  const Context &context = Context::of(handle);
  checkFlags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE});
  typeNamed(type, CL_INVALID_VALUE);
  const bool canBe = !(flags & CL_MEM_KERNEL_READ_AND_WRITE) || context.anyDevice([](const DeviceObject &device) {
    return device.offer.has("__opencl_c_read_write_images");
  });
  deliverList(canBe ? supportedFormats(context) : std::vector<cl_image_format>(), room, formats, countOut);
}

Answer imageInfo(cl_mem handle, cl_image_info name) {
  const MemoryObject &image = MemoryObject::imageIn(*MemoryObject::of(handle).context, handle);
  const ImageLayout &layout = *image.image;
  const Type &type = typeNamed(image.type);
  const unsigned sides = type.rank - type.isArray;
  switch (name) {
  case CL_IMAGE_FORMAT: return layout.format;
  case CL_IMAGE_ELEMENT_SIZE: return layout.pixelBytes;
  case CL_IMAGE_ROW_PITCH: return layout.pitches.row;
  case CL_IMAGE_SLICE_PITCH: return slicePitchOf(image);
  case CL_IMAGE_WIDTH: return layout.size[0];
  case CL_IMAGE_HEIGHT: return sides > 1 ? layout.size[1] : 0;
  case CL_IMAGE_DEPTH: return sides > 2 ? layout.size[2] : 0;
  case CL_IMAGE_ARRAY_SIZE: return type.isArray ? layout.size[sides] : 0;
  case CL_IMAGE_BUFFER: return image.parent ? image.parent->handle() : nullptr;
  case CL_IMAGE_NUM_MIP_LEVELS:
  case CL_IMAGE_NUM_SAMPLES: return cl_uint{0};
  default: throw Failure{CL_INVALID_VALUE};
  }
}

} // namespace

cl_mem_object_type typeOf(ImageShape shape) { return Types[int(shape)].name; }

void requireSupport(const DeviceObject &device, const MemoryObject &image) {
  if (image.context->devices.size() == 1)
    return;
  require(device.info.hasImages, CL_INVALID_OPERATION);
  require(fits(device, image.type, image.image->size), CL_INVALID_IMAGE_SIZE);
  require(isSupported(device, image.image->format), CL_IMAGE_FORMAT_NOT_SUPPORTED);
}

Pitches ownPitches(cl_mem_object_type type, size_t rowPitch, size_t slicePitch) {
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
    return {slicePitch ? slicePitch : rowPitch};
  return {rowPitch, typeNamed(type).rank == 3 ? slicePitch : 0};
}

size_t slicePitchOf(const MemoryObject &image) {
  const Pitches &pitches = image.image->pitches;
  return image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? pitches.row : typeNamed(image.type).rank == 3 ? pitches.slice : 0;
}

KernelImage::KernelImage(const Queue &queue, const DeviceObject &device, MemoryObject &memory, Use use)
    : layout_(*memory.image), isWritten_(use != Use::Read) {
  pixels_ = memory.storage->acquire(queue, memory.whole(), use);
  const Type &type = typeNamed(memory.type);
  const auto shape = ImageShape(&type - Types);
  const auto [x, y, z] = layout_.size;
  const Size size = type.rank == 1 ? Size(x) : type.rank == 2 ? Size(x, y) : Size(x, y, z);
  const ImageFormat format = formatOf(layout_.format).value();

  if (device.capabilities.images.canViewMemory &&
      reinterpret_cast<uintptr_t>(pixels_.address()) % layout_.pixelBytes == 0) {
    const std::lock_guard lock(memory.mutex);
    if (!memory.views.contains(&device))
      memory.views.emplace(&device, queue.image(format, size, shape, pixels_.argument(), layout_.pitches));
    image_ = memory.views.at(&device);
    return;
  }
  image_ = queue.image(format, size, shape);
  packed_ = Bytes(queue.allocate<std::byte>(image_->bytes()));
  queue.copy(packed_.argument(), {}, pixels_.argument(), layout_.pitches, layout_.bytes());
  queue.copy(*image_, packed_.argument());
}

Event KernelImage::finish(const Queue &queue, Event last) const {
  if (!packed_.address() || !isWritten_)
    return last;
  queue.copy(packed_.argument(), *image_);
  return queue.copy(pixels_.argument(), layout_.pitches, packed_.argument(), {}, layout_.bytes());
}

void addImageCalls(Table &table) {
  table.clCreateImage = entry<create>;
  table.clCreateImageWithProperties = entry<createWithProperties>;
  table.clCreateImage2D = entry<create2d>;
  table.clCreateImage3D = entry<create3d>;
  table.clGetSupportedImageFormats = entry<getFormats>;
  table.clGetImageInfo = entry<imageInfo>;
}

} // namespace krn::opencl
