// Every shape of image with every sampler, against the formulas in section 8.2 of the OpenCL 1.2 specification.
#include <krn/krn.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace {

using krn::Addressing;
using krn::Filter;
using krn::ImageShape;
using Place = std::array<int, 3>;

struct Shape {
  ImageShape shape;
  const char *type, *lanes;
  int dimensions;
  krn::Size size;
};

constexpr Shape Shapes[] = {{ImageShape::Line, "image1d_t", "x", 1, {7}},
                            {ImageShape::LineArray, "image1d_array_t", "xy", 1, {7, 3}},
                            {ImageShape::Plane, "image2d_t", "xy", 2, {7, 5}},
                            {ImageShape::PlaneArray, "image2d_array_t", "xyzw", 2, {7, 5, 3}},
                            {ImageShape::Volume, "image3d_t", "xyzw", 3, {7, 5, 3}}};

constexpr const char *Source = R"(
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
#define I get_global_id(0)
kernel void number(write_only IMAGE image) {
  int4 place = (int4)(I, get_global_id(1), get_global_id(2), 0);
  write_imagef(image, place.LANES, (float4)(1 + place.x + 8 * place.y + 64 * place.z));
}
kernel void atFloats(read_only IMAGE image, sampler_t sampler, global const float *places, global float *out) {
  vstore2(read_imagef(image, sampler, vload4(I, places).LANES).xw, I, out);
}
kernel void atInts(read_only IMAGE image, sampler_t sampler, global const float *places, global float *out) {
  vstore2(read_imagef(image, sampler, convert_int4(vload4(I, places)).LANES).xw, I, out);
})";

/// The two pixels along one axis, and the weight of the second. -1 is the border.
struct Neighbours {
  int first, second;
  double weight;
};

Neighbours neighbours(double s, int size, krn::Sampler sampler) {
  if (sampler.addressing == Addressing::Repeat)
    s -= std::floor(s);
  if (sampler.addressing == Addressing::MirroredRepeat)
    s = std::fabs(s - 2 * std::rint(s / 2));
  double u = (sampler.normalised ? s * size : s) - (sampler.filter == Filter::Linear ? 0.5 : 0);
  auto address = [&](int i) {
    if (sampler.addressing == Addressing::Repeat)
      return (i + size) % size;
    return sampler.addressing == Addressing::Border && (i < 0 || i >= size) ? -1 : std::clamp(i, 0, size - 1);
  };
  int first = int(std::floor(u));
  return {address(first), address(first + 1), sampler.filter == Filter::Linear ? u - first : 0};
}

double expected(const Shape &shape, const float *place, krn::Sampler sampler) {
  std::array<Neighbours, 3> axes{};
  for (int axis = 0; axis < int(shape.size.rank()); ++axis) {
    int size = int(shape.size[axis]), layer = std::clamp(int(std::rint(place[axis])), 0, size - 1);
    axes[axis] = axis < shape.dimensions ? neighbours(place[axis], size, sampler) : Neighbours{layer, layer, 0};
  }
  double sum = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Place pixel;
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      pixel[axis] = corner >> axis & 1 ? axes[axis].second : axes[axis].first;
      weight *= corner >> axis & 1 ? axes[axis].weight : 1 - axes[axis].weight;
    }
    if (std::ranges::min(pixel) >= 0)
      sum += weight * (1 + pixel[0] + 8 * pixel[1] + 64 * pixel[2]);
  }
  return sum;
}

class Sampling : public testing::TestWithParam<Shape> {
protected:
  Sampling() { queue.launch(program.kernel("number"), shape.size, image); }

  /// Multiples of `step` are exact in every formula, and often on a pixel's edge.
  void check(const char *kernel, krn::Sampler sampler, float step) {
    SCOPED_TRACE(std::string(kernel) + ", addressing " + std::to_string(int(sampler.addressing)) + ", filter " +
                 std::to_string(int(sampler.filter)) + (sampler.normalised ? ", normalised" : ""));
    std::vector<float> places(4 * Count), results(2 * Count);
    for (size_t i = 0; i < places.size(); ++i) {
      float size = sampler.normalised && int(i % 4) < shape.dimensions ? 1 : float(shape.size.padded()[i % 4 % 3]);
      float place = size * std::uniform_real_distribution<float>(i % 3 ? 0 : -2, i % 3 ? 1 : 3)(random);
      places[i] = std::rint(place / step) * step;
    }
    queue.launch(program.kernel(kernel), {Count}, image, sampler, places, results).wait();
    for (size_t i = 0; i < Count; ++i) {
      const float *place = &places[4 * i];
      ASSERT_NEAR(results[2 * i], expected(shape, place, sampler), 1e-4)
          << place[0] << " " << place[1] << " " << place[2];
      ASSERT_NEAR(results[2 * i + 1], 1, 1e-6);
    }
  }

  static constexpr size_t Count = 1000;
  const Shape &shape = GetParam();
  krn::Queue queue;
  krn::Program program =
      queue.compile(Source, {.defines = {std::string("IMAGE=") + shape.type, std::string("LANES=") + shape.lanes}});
  krn::Image image = queue.image({krn::ChannelOrder::R, krn::ChannelType::Float}, shape.size, shape.shape);
  std::mt19937 random{1};
};

TEST_P(Sampling, FollowsTheFormulas) {
  for (Filter filter : {Filter::Nearest, Filter::Linear}) {
    for (Addressing addressing : {Addressing::ClampToEdge, Addressing::Border}) {
      check("atFloats", {addressing, filter, false}, 1.0F / 8);
      check("atFloats", {addressing, filter, true}, 1.0F / 64);
    }
    check("atFloats", {Addressing::Repeat, filter, true}, 1.0F / 64);
    check("atFloats", {Addressing::MirroredRepeat, filter, true}, 1.0F / 64);
    // Outside the image this is undefined; we take the edge.
    check("atFloats", {Addressing::Unchecked, filter, false}, 1.0F / 8);
  }
  for (Addressing addressing : {Addressing::Unchecked, Addressing::ClampToEdge, Addressing::Border})
    check("atInts", {addressing, Filter::Nearest, false}, 1);

  std::vector<float> wild{NAN, INFINITY, -INFINITY, 0, 3e38F, -3e38F, NAN, 0}, results(4);
  for (Addressing addressing : {Addressing::Unchecked, Addressing::Repeat, Addressing::MirroredRepeat}) {
    queue.launch(program.kernel("atFloats"), {2}, image, krn::Sampler{addressing, Filter::Linear, true}, wild, results)
        .wait();
    EXPECT_TRUE(results[0] >= 1 && results[2] >= 1) << "every pixel is at least 1";
  }
}

void PrintTo(const Shape &shape, std::ostream *out) { *out << shape.type; }

INSTANTIATE_TEST_SUITE_P(Images, Sampling, testing::ValuesIn(Shapes), [](const auto &info) { return info.param.type; });

TEST(Images, KnowTheirSizes) {
  krn::Queue queue;
  krn::Program program = queue.compile(R"(
    kernel void sizes(read_only image1d_buffer_t line, read_only image2d_array_t planes, read_only image3d_t volume,
                      global int *out) {
      vstore4((int4)(get_image_width(line), get_image_dim(planes), (int)get_image_array_size(planes)), 0, out);
      vstore4(get_image_dim(volume), 1, out);
      out[8] = read_imagei(line, 4).x;
    })");
  krn::ImageFormat format{krn::ChannelOrder::R, krn::ChannelType::SignedInt32};
  krn::Image line = queue.image(format, {6}, ImageShape::LineBuffer);
  std::vector<int> pixels{10, 11, 12, 13, -14, 15}, out(9);
  queue.copy(line, pixels);
  queue
      .launch(program.kernel("sizes"), {1}, line, queue.image(format, {2, 3, 4}, ImageShape::PlaneArray),
              queue.image(format, {9, 8, 7}, ImageShape::Volume), out)
      .wait();
  EXPECT_EQ(out, (std::vector{6, 2, 3, 4, 9, 8, 7, 0, -14}));
}

} // namespace
