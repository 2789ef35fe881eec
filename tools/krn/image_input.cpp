// Reading the ARGs for images and samplers.

#include "format.h"
#include "input.h"
#include "runtime/program/signature.h"

#include <krn/error.h>

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace krn::tool {
namespace {

// OpenCL's names, by ChannelOrder, ChannelType and Addressing.
constexpr const char *Orders[] = {"r", "a", "rg", "ra", "rgb", "rgba", "bgra", "argb", "intensity", "luminance"};
constexpr const char *Types[] = {
    "snorm_int8",      "snorm_int16",      "unorm_int8",     "unorm_int16",  "unorm_short_565",
    "unorm_short_555", "unorm_int_101010", "signed_int8",    "signed_int16", "signed_int32",
    "unsigned_int8",   "unsigned_int16",   "unsigned_int32", "half_float",   "float"};
constexpr const char *SamplerWords[] = {"none",    "clamp_to_edge", "clamp",     "repeat", "mirrored_repeat",
                                        "nearest", "linear",        "normalized"};

/// How a channel, or a packed pixel, is stored; by ChannelType.
constexpr ElementType Storage[] = {elementTypeOf<int8_t>,   elementTypeOf<int16_t>,  elementTypeOf<uint8_t>,
                                   elementTypeOf<uint16_t>, elementTypeOf<uint16_t>, elementTypeOf<uint16_t>,
                                   elementTypeOf<uint32_t>, elementTypeOf<int8_t>,   elementTypeOf<int16_t>,
                                   elementTypeOf<int32_t>,  elementTypeOf<uint8_t>,  elementTypeOf<uint16_t>,
                                   elementTypeOf<uint32_t>, elementTypeOf<Half>,     elementTypeOf<float>};

size_t choose(llvm::StringRef word, std::span<const char *const> names) {
  auto found = std::ranges::find_if(names, [&](const char *name) { return word.equals_insensitive(name); });
  if (found == names.end())
    throw Error("'" + word.str() + "' is none of " +
                llvm::join(std::vector<std::string>(names.begin(), names.end()), ", "));
  return found - names.begin();
}

unsigned rankOf(ImageShape shape) {
  return shape == ImageShape::Line || shape == ImageShape::LineBuffer ? 1 : shape >= ImageShape::PlaneArray ? 3 : 2;
}

Input blankImage(ImageFormat format, Size size) {
  ElementType channel = Storage[int(format.type)];
  std::vector<uint64_t> shape;
  for (unsigned axis = size.rank(); axis--;)
    shape.push_back(size[axis]);
  if (unsigned channels = format.pixelBytes() / channel.bytes; channels > 1)
    shape.push_back(channels);
  return {.array = Array::zeros(channel, shape), .format = format, .imageSize = size};
}

Input imageOfArray(Array array, unsigned rank, PixelUse use) {
  const std::vector<uint64_t> &shape = array.shape;
  uint64_t channels = shape.size() == rank ? 1 : shape.size() == rank + 1 ? shape.back() : 0;
  if (channels != 1 && channels != 2 && channels != 4)
    throw Error("the array must have " + std::to_string(rank) + " axes, and may have a last one of 1, 2 or 4 channels");
  const ElementType *first =
      use == PixelUse::Floats && array.type.bytes <= 2 ? Storage : Storage + int(ChannelType::SignedInt8);
  const ElementType *type = std::find(first, std::end(Storage), array.type);
  if (type == std::end(Storage))
    throw Error("an image cannot hold " + runtime::typeName(array.type));
  ChannelOrder order = channels == 1 ? ChannelOrder::R : channels == 2 ? ChannelOrder::Rg : ChannelOrder::Rgba;
  Size size = rank == 1 ? Size(shape[0]) : rank == 2 ? Size(shape[1], shape[0]) : Size(shape[2], shape[1], shape[0]);
  return {.array = std::move(array), .format = {order, ChannelType(type - Storage)}, .imageSize = size};
}

void fillImage(Array &pixels, llvm::StringRef contents) {
  if (contents == "iota") {
    for (size_t index = 0; index < pixels.size(); ++index)
      pixels.set(index, index);
  } else if (contents.take_front() == "@") {
    Array file = readArray(contents);
    if (file.type != pixels.type || file.size() != pixels.size())
      throw Error("the image takes " + std::to_string(pixels.size()) + " numbers of type " +
                  runtime::typeName(pixels.type) + ", but the file has " + std::to_string(file.size()) + " of type " +
                  runtime::typeName(file.type));
    pixels.bytes = std::move(file.bytes);
  } else if (!contents.empty()) {
    parseValues(pixels, contents);
  }
}

} // namespace

Input parseImage(llvm::StringRef word, ImageShape shape, PixelUse use) {
  if (word.take_front() == "@")
    return imageOfArray(readArray(word), rankOf(shape), use);
  llvm::SmallVector<llvm::StringRef> parts;
  word.split(parts, ':', 4);
  if (parts.size() == 2 && parts[0] == "zeros")
    return blankImage({ChannelOrder::Rgba, use == PixelUse::Floats ? ChannelType::Float : ChannelType::SignedInt32},
                      parseSize(parts[1], "the size"));
  if (parts.size() < 4 || parts[0] != "image")
    throw Error("an image is @FILE.npy, zeros:WxH or image:ORDER:TYPE:WxH[:CONTENTS], not '" + word.str() + "'");
  ImageFormat format{ChannelOrder(choose(parts[1], Orders)), ChannelType(choose(parts[2], Types))};
  Input input = blankImage(format, parseSize(parts[3], "the size"));
  fillImage(input.array, parts.size() == 5 ? parts[4] : "");
  return input;
}

Sampler parseSampler(llvm::StringRef word) {
  if (!word.consume_front("sampler:"))
    throw Error("a sampler is given as, for example, sampler:repeat,linear,normalized, not '" + word.str() + "'");
  Sampler sampler;
  for (llvm::StringRef part : llvm::split(word, ',')) {
    size_t index = choose(part, SamplerWords), firstFilter = size_t(Addressing::MirroredRepeat) + 1;
    if (index < firstFilter)
      sampler.addressing = Addressing(index);
    else if (index < firstFilter + 2)
      sampler.filter = Filter(index - firstFilter);
    else
      sampler.normalised = true;
  }
  return sampler;
}

} // namespace krn::tool
