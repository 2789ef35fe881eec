// Reading and writing every image format, against section 8.3 of the OpenCL 1.2 specification.
#include <krn/krn.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <random>

namespace {

using krn::ChannelOrder;
using krn::ChannelType;

struct Order {
  ChannelOrder order;
  std::string_view colour; ///< For red, green, blue and alpha: a stored channel from `a` on, or a constant.
  std::string_view stored; ///< For each stored channel, the lane of the colour that is written to it.
};

constexpr Order Orders[] = {{ChannelOrder::R, "a001", "0"},        {ChannelOrder::A, "000a", "3"},
                            {ChannelOrder::Rg, "ab01", "01"},      {ChannelOrder::Ra, "a00b", "03"},
                            {ChannelOrder::Rgba, "abcd", "0123"},  {ChannelOrder::Bgra, "cbad", "2103"},
                            {ChannelOrder::Argb, "bcda", "3012"},  {ChannelOrder::Intensity, "aaaa", "0"},
                            {ChannelOrder::Luminance, "aaa1", "0"}};

struct Channel {
  ChannelType type;
  enum Kind : uint8_t { Normalised, Integer, Float } kind;
  int bits;
  bool isSigned;

  double largest() const { return std::ldexp(1, bits - isSigned) - 1; }

  double decode(uint32_t raw) const {
    if (kind == Float)
      return bits == 32 ? std::bit_cast<float>(raw) : decodeHalf(raw);
    double whole = raw > largest() ? raw - std::ldexp(1, bits) : raw;
    return kind == Integer ? whole : std::max(whole / largest(), -1.0);
  }

  /// What is read back after `value` is written.
  double quantise(double value) const {
    if (kind == Float) {
      double unit = std::ldexp(1, std::max(std::ilogb(value), -14) - 10);
      return bits == 32 ? value : std::rint(value / unit) * unit;
    }
    double least = isSigned ? -largest() - 1 : 0;
    if (kind == Integer)
      return std::clamp(value, least, largest());
    return std::max(std::clamp(std::rint(double(float(value * largest()))), least, largest()) / largest(), -1.0);
  }

  static double decodeHalf(uint32_t raw) {
    int exponent = int(raw >> 10 & 31), fraction = int(raw & 1023);
    double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                 : std::ldexp(exponent ? 1024 + fraction : 2 * fraction, exponent - 25);
    return raw >> 15 ? -size : size;
  }

  bool suits(const Order &order) const {
    if (order.order == ChannelOrder::Bgra || order.order == ChannelOrder::Argb)
      return bits == 8;
    return kind != Integer || (order.order != ChannelOrder::Intensity && order.order != ChannelOrder::Luminance);
  }

  std::string suffix() const { return kind != Integer ? "f" : isSigned ? "i" : "ui"; }
};

constexpr Channel Channels[] = {
    {ChannelType::SnormInt8, Channel::Normalised, 8, true},  {ChannelType::SnormInt16, Channel::Normalised, 16, true},
    {ChannelType::UnormInt8, Channel::Normalised, 8, false}, {ChannelType::UnormInt16, Channel::Normalised, 16, false},
    {ChannelType::SignedInt8, Channel::Integer, 8, true},    {ChannelType::UnsignedInt8, Channel::Integer, 8, false},
    {ChannelType::SignedInt16, Channel::Integer, 16, true},  {ChannelType::UnsignedInt16, Channel::Integer, 16, false},
    {ChannelType::SignedInt32, Channel::Integer, 32, true},  {ChannelType::UnsignedInt32, Channel::Integer, 32, false},
    {ChannelType::HalfFloat, Channel::Float, 16, true},      {ChannelType::Float, Channel::Float, 32, true}};

constexpr const char *Source = R"(
#define KERNELS(suffix, type)                                                                                  \
  kernel void read_##suffix(read_only image2d_t image, global double *out) {                                   \
    int2 place = (int2)(get_global_id(0), get_global_id(1));                                                   \
    sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;                   \
    vstore4(convert_double4(read_image##suffix(image, border, place)), place.y * WIDTH + place.x, out);        \
  }                                                                                                            \
  kernel void write_##suffix(write_only image2d_t image, global const double *in) {                            \
    int2 place = (int2)(get_global_id(0), get_global_id(1));                                                   \
    write_image##suffix(image, place, convert_##type(vload4(place.y * WIDTH + place.x, in)));                  \
  }
KERNELS(f, float4) KERNELS(i, int4) KERNELS(ui, uint4)

kernel void describe(read_only image2d_t image, global int *out) {
  out[0] = get_image_channel_order(image) - CLK_R;
  out[1] = get_image_channel_data_type(image) - CLK_SNORM_INT8;
})";

constexpr size_t Width = 37, Height = 9, Pixels = Width * Height;

class Formats : public testing::Test {
protected:
  void forEachFormat(const std::function<void(const Order &, const Channel &, const krn::Image &)> &check) {
    for (const Order &order : Orders)
      for (const Channel &channel : Channels)
        if (channel.suits(order) && !HasFailure()) {
          SCOPED_TRACE("order " + std::to_string(int(order.order)) + ", type " + std::to_string(int(channel.type)));
          check(order, channel, queue.image({order.order, channel.type}, {Width, Height}));
        }
  }

  static double storedChannel(const std::vector<uint8_t> &bytes, const Channel &channel, size_t index) {
    uint32_t raw = 0;
    std::memcpy(&raw, &bytes[index * channel.bits / 8], channel.bits / 8);
    return channel.decode(raw);
  }

  krn::Queue queue;
  krn::Program program = queue.compile(Source, {.defines = {"WIDTH=" + std::to_string(Width)}});
  std::mt19937 random{1};
};

TEST_F(Formats, AreRead) {
  forEachFormat([&](const Order &order, const Channel &channel, const krn::Image &image) {
    // The first bytes make the extremes of every type. The row after the last is the border.
    std::vector<uint8_t> bytes{0, 0, 0xff, 0xff, 0xff, 0x7f, 0, 0x80, 1, 0x80, 0x81, 0};
    while (bytes.size() < image.bytes())
      bytes.push_back(random());
    std::vector<double> colours(4 * (Pixels + Width));
    queue.copy(image, bytes);
    queue.launch(program.kernel("read_" + channel.suffix()), {Width, Height + 1}, image, colours).wait();

    for (size_t i = 0; i < colours.size(); ++i) {
      char source = order.colour[i % 4];
      double wanted = source == '1';
      if (source >= 'a' && i / 4 < Pixels)
        wanted = storedChannel(bytes, channel, i / 4 * order.stored.size() + (source - 'a'));
      if (channel.kind == Channel::Normalised && std::fabs(wanted) != 1 && wanted != 0)
        ASSERT_NEAR(colours[i], wanted, std::ldexp(1.5, std::ilogb(wanted) - 23)) << i;
      else
        ASSERT_TRUE(colours[i] == wanted || (std::isnan(wanted) && std::isnan(colours[i]))) << i << ": " << colours[i];
    }
  });
}

TEST_F(Formats, AreWritten) {
  forEachFormat([&](const Order &order, const Channel &channel, const krn::Image &image) {
    std::vector<double> colours(4 * Pixels);
    for (double &value : colours) {
      uint32_t bits = random(), shift = random() % 32;
      value = channel.kind != Channel::Integer ? float(std::ldexp(int32_t(bits | 1), -30))
              : channel.isSigned               ? double(int32_t(bits) >> shift)
                                               : double(bits >> shift);
    }
    std::vector<uint8_t> bytes(image.bytes());
    queue.launch(program.kernel("write_" + channel.suffix()), {Width, Height}, image, colours);
    queue.copy(bytes, image).wait();

    for (size_t i = 0, count = order.stored.size(); i < Pixels * count; ++i) {
      double written = colours[i / count * 4 + (order.stored[i % count] - '0')];
      ASSERT_EQ(storedChannel(bytes, channel, i), channel.quantise(written)) << i << ": " << written;
    }
  });
}

TEST_F(Formats, AreReported) {
  forEachFormat([&](const Order &order, const Channel &channel, const krn::Image &image) {
    std::vector<int> answers(2);
    queue.launch(program.kernel("describe"), {1}, image, answers).wait();
    EXPECT_EQ(answers, (std::vector{int(order.order), int(channel.type)}));
  });
}

} // namespace
