// Lengths and directions, also where the squares overflow or underflow.
#include "real.h"

#include <gtest/gtest.h>

namespace {

TEST(Geometry, IsAccurateAtEveryScale) {
  for (const FloatFormat &format : {Half, Float, Double})
    for (int lanes : {2, 3, 4}) {
      std::mt19937_64 random(1);
      std::vector<double> in;
      for (int exponent = format.ulpExponent(-format.maxExponent); exponent <= format.maxExponent; ++exponent)
        for (int lane = 0; lane < 4; ++lane)
          in.push_back(lane < lanes ? format.round(std::ldexp(double(int64_t(random())), exponent - 61)) : 0);
      std::ranges::replace_if(in, [](double x) { return std::isinf(x); }, format.largest());
      std::vector<double> out(in.size());
      std::string type = format.name + std::to_string(lanes);
      std::string value = "convert_" + type + "(vload4(i, in)." + std::string("xyzw", lanes) + ")";
      runOnDevice("global double *out, global const double *in",
                  type.append(" v = ").append(value) + ", unit = normalize(v);\n" +
                      "vstore4((double4)(length(v), distance(v, v - v), unit.x, unit.y), i, out);",
                  in.size() / 4, out, in);
      for (size_t i = 0; i < in.size(); i += 4) {
        Real length;
        for (int lane = 0; lane < lanes; ++lane)
          mpfr_hypot(length, length, Real(in[i + lane]), MPFR_RNDN);
        for (int part : {0, 1}) {
          ASSERT_LE(length.errorOf(out[i + part], format), 3) << type << " " << in[i];
          Real unit(in[i + part]);
          if (length.nearest() != 0)
            mpfr_div(unit, unit, length, MPFR_RNDN);
          ASSERT_LE(unit.errorOf(out[i + 2 + part], format), 2 + lanes) << type << " " << in[i];
        }
      }
    }
}

TEST(Geometry, NormalizesZerosInfinitiesAndNans) {
  float inf = Infinity, nan = NotANumber;
  std::vector<float> in{0, -0.0F, 0, -inf, 3e38F, -1, nan, 1, inf}, out(in.size());
  runOnDevice("global float *out, global const float *in", "vstore3(normalize(vload3(i, in)), i, out);", 3, out, in);
  const double wanted[] = {0, -0.0, 0, -1, 0, -0.0, nan, nan, nan};
  for (size_t i = 0; i < out.size(); ++i)
    EXPECT_LE(Real(wanted[i]).errorOf(out[i], Float), 2) << i;
}

TEST(Geometry, NormalizeKeepsASmallLaneBesideAHugeOne) {
  std::vector<float> in{0x1p79F, 0x1.1acbaep-38F}, out(2);
  runOnDevice("global float *out, global const float *in", "vstore2(normalize(vload2(i, in)), i, out);", 1, out, in);
  EXPECT_LE(Real(0x1.1acbaep-117).errorOf(out[1], Float), 4);
}

} // namespace
