// Every convert_ between scalars, in every rounding mode, and the half loads and stores.
#include "formats.h"

#include <gtest/gtest.h>

#include <bit>
#include <functional>
#include <optional>

namespace {

/// Values around each power of two, and around the halfway points of each format above it.
std::vector<long double> edges() {
  std::vector<long double> values{0, -0.0, 0.5, 1.5, 2.5, 65504, 65519, 65520};
  for (int exponent : {-1074, -151, -150, -149, -127, -126, -26, -25, -24, -15, -14, -1, 0,  7,   8,   11,  15,
                       16,    23,   24,   25,   30,   31,   32,  52,  53,  54,  62,  63, 64, 127, 128, 1023})
    for (int gap : {1, 10, 11, 12, 23, 24, 25, 53, 54})
      for (int steps : {-1, 0, 1, 3})
        for (int lastGap : {0, 31, 52, 62})
          values.push_back(
              std::ldexp(1 + std::ldexp(1.0L * steps, -gap) + (lastGap ? std::ldexp(1.0L, -lastGap) : 0), exponent));
  for (size_t i = 0, count = values.size(); i < count; ++i)
    values.push_back(-values[i]);
  return values;
}

/// The bits of a long or a double, or nothing where the result is left to the implementation.
using Expected = std::function<std::optional<uint64_t>(long double)>;

struct Conversion {
  std::string expression;
  Expected expected;
};

uint64_t bitsOf(double value) { return std::bit_cast<uint64_t>(std::isnan(value) ? NotANumber : value); }
std::string asBits(const std::string &value) {
  return "(result = " + value + ", isnan(result) ? 0x7ff8000000000000 : as_ulong(result))";
}

Expected toFloat(FloatFormat to, char mode) {
  return [=](long double x) { return bitsOf(to.round(x, mode)); };
}

Expected toInteger(IntegerFormat to, char mode, bool saturates, bool wraps) {
  return [=](long double x) -> std::optional<uint64_t> {
    if (std::isnan(x))
      return saturates ? std::optional<uint64_t>(0) : std::nullopt;
    auto whole = __int128(roundToWhole(std::clamp(x, -1e30L, 1e30L), mode));
    if (saturates || wraps || to.wrap(whole) == whole)
      return uint64_t(saturates ? to.saturate(whole) : to.wrap(whole));
    return std::nullopt;
  };
}

std::vector<Conversion> conversions(bool isFromFloat) {
  std::vector<Conversion> all;
  for (char mode : {'e', 'z', 'p', 'n'}) {
    std::string ending = std::string("_rt") + mode + "(x)";
    for (const FloatFormat &to : {Half, Float, Double})
      all.push_back({asBits("convert_" + (to.name + ending)), toFloat(to, mode)});
    if (isFromFloat || mode == 'z')
      for (const IntegerFormat &to : IntegerFormats) {
        all.push_back({"convert_" + (to.name + ending), toInteger(to, mode, false, !isFromFloat)});
        all.push_back({"convert_" + (to.name + ("_sat" + ending)), toInteger(to, mode, true, false)});
      }
  }
  return all;
}

/// `load` makes x from the ulong `in[i]`.
void check(const std::string &load, const std::vector<Conversion> &all, const std::vector<long double> &values,
           std::vector<uint64_t> inputs) {
  std::string statements =
      load + ";\ndouble result;\nglobal ulong *row = out + i * " + std::to_string(all.size()) + ";\n";
  for (const Conversion &conversion : all)
    statements += "*row++ = " + conversion.expression + ";\n";
  std::vector<uint64_t> results(all.size() * inputs.size());
  runOnDevice("global ulong *out, global const ulong *in", statements, inputs.size(), results, inputs);
  for (size_t i = 0; i < results.size(); ++i) {
    long double x = values[i / all.size()];
    const Conversion &conversion = all[i % all.size()];
    if (std::optional<uint64_t> expected = conversion.expected(x)) {
      ASSERT_EQ(results[i], *expected) << load << " " << conversion.expression << " at " << std::hexfloat << x;
    }
  }
}

void checkFloats(const FloatFormat &from, const std::vector<Conversion> &all, const std::string &declarations = "") {
  std::vector<long double> values{NotANumber, Infinity, -Infinity};
  for (long double value : edges())
    values.push_back(from.round(value));
  std::vector<uint64_t> inputs(values.size());
  std::ranges::transform(values, inputs.begin(), [](long double value) { return bitsOf(double(value)); });
  check(declarations + from.name + " x = as_double(in[i])", all, values, inputs);
}

TEST(Conversions, FromFloats) {
  for (const FloatFormat &from : {Half, Float, Double})
    checkFloats(from, conversions(true));
}

TEST(Conversions, FromIntegers) {
  for (const IntegerFormat &from : IntegerFormats) {
    std::vector<long double> values;
    std::vector<uint64_t> inputs;
    for (long double value : edges()) {
      __int128 whole = from.saturate(__int128(std::clamp(value, -1e30L, 1e30L)));
      values.push_back(whole);
      inputs.push_back(whole);
    }
    check(from.name + std::string(" x = in[i]"), conversions(false), values, inputs);
  }
}

TEST(Conversions, HalvesInMemory) {
  std::vector<Conversion> all{{asBits("(vstore_half(x, 1, p), vload_half(1, p))"), toFloat(Half, 'e')}};
  for (char mode : {'e', 'z', 'p', 'n'})
    all.push_back(
        {asBits(std::string("(vstore_half_rt") + mode + "(x, 1, p), vload_half(1, p))"), toFloat(Half, mode)});
  for (const FloatFormat &from : {Float, Double})
    checkFloats(from, all, "ushort room[2]; half *p = (half *)room; ");
}

} // namespace
