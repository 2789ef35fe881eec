// Images and samplers. A Queue makes images.
#pragma once

#include <krn/api.h>
#include <krn/range.h>

#include <memory>

namespace krn {

// These two are in the order of OpenCL's CL_R... and CL_SNORM_INT8...
enum class ChannelOrder { R, A, Rg, Ra, Rgb, Rgba, Bgra, Argb, Intensity, Luminance };
// clang-format off
enum class ChannelType {
  SnormInt8, SnormInt16, UnormInt8, UnormInt16, UnormShort565, UnormShort555, UnormInt101010,
  SignedInt8, SignedInt16, SignedInt32, UnsignedInt8, UnsignedInt16, UnsignedInt32, HalfFloat, Float,
};
// clang-format on

struct KRN_API ImageFormat {
  ChannelOrder order = ChannelOrder::Rgba;
  ChannelType type = ChannelType::UnormInt8;

  /// An Error if the order and the type do not go together.
  unsigned pixelBytes() const;
};

/// `image1d_t`, `image1d_array_t`, `image1d_buffer_t`, `image2d_t`, `image2d_array_t` and `image3d_t`.
enum class ImageShape { Line, LineArray, LineBuffer, Plane, PlaneArray, Volume };

class KRN_API Image {
public:
  ImageFormat format() const;
  ImageShape shape() const;
  /// An array's layer count comes last.
  Size size() const;
  /// Of its pixels, with no gaps between rows, as a copy takes and gives them.
  size_t bytes() const;

private:
  friend runtime::Access;
  explicit Image(std::shared_ptr<runtime::ImageState> state) : state_(std::move(state)) {}
  std::shared_ptr<runtime::ImageState> state_;
};

/// What a read outside the image gives. `Unchecked` is CLK_ADDRESS_NONE and `Border` is CLK_ADDRESS_CLAMP.
enum class Addressing { Unchecked, ClampToEdge, Border, Repeat, MirroredRepeat };
enum class Filter { Nearest, Linear };

/// The argument for a `sampler_t`.
struct Sampler {
  Addressing addressing = Addressing::ClampToEdge;
  Filter filter = Filter::Nearest;
  bool normalised = false; ///< Coordinates run from 0 to 1.
};

} // namespace krn
