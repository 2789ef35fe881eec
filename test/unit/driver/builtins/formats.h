// OpenCL's scalar types as the host models them. A long double holds every value of each exactly.
#pragma once

#include <krn/krn.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <random>
#include <string>

static_assert(std::numeric_limits<long double>::digits >= 64);

inline constexpr double Infinity = std::numeric_limits<double>::infinity();
inline constexpr double NotANumber = std::numeric_limits<double>::quiet_NaN();

/// `mode` is the last letter of _rte, _rtz, _rtp or _rtn.
inline long double roundToWhole(long double x, char mode) {
  return mode == 'e' ? std::rint(x) : mode == 'z' ? std::trunc(x) : mode == 'p' ? std::ceil(x) : std::floor(x);
}

struct FloatFormat {
  const char *name;
  int precision, maxExponent;

  /// Of the spacing of values in [2^exponent, 2^(exponent + 1)).
  int ulpExponent(int exponent) const { return std::max(exponent, 1 - maxExponent) - (precision - 1); }
  double least() const { return std::ldexp(1, ulpExponent(-maxExponent)); }
  double largest() const { return std::ldexp(2 - std::ldexp(1, 1 - precision), maxExponent); }

  double round(long double x, char mode = 'e') const {
    if (!std::isfinite(x) || x == 0)
      return double(x);
    int unit = ulpExponent(std::ilogb(x));
    long double result = std::ldexp(roundToWhole(std::ldexp(x, -unit), mode), unit);
    bool mayOverflow = mode == 'e' || mode == (x > 0 ? 'p' : 'n');
    return std::fabs(result) <= largest() ? double(result) : std::copysign(mayOverflow ? Infinity : largest(), x);
  }
};

inline constexpr FloatFormat Half{"half", 11, 15}, Float{"float", 24, 127}, Double{"double", 53, 1023};

struct IntegerFormat {
  const char *name;
  int bits;
  bool isSigned;

  __int128 least() const { return isSigned ? -(__int128{1} << (bits - 1)) : 0; }
  __int128 largest() const { return (__int128{1} << (bits - isSigned)) - 1; }
  __int128 saturate(__int128 x) const { return std::clamp(x, least(), largest()); }
  __int128 wrap(__int128 x) const { return ((x - least()) & (largest() - least())) + least(); }
};

inline constexpr IntegerFormat IntegerFormats[] = {{"char", 8, true},     {"uchar", 8, false}, {"short", 16, true},
                                                   {"ushort", 16, false}, {"int", 32, true},   {"uint", 32, false},
                                                   {"long", 64, true},    {"ulong", 64, false}};

/// How many random inputs to try: `usual`, times the variable KRN_TEST_EFFORT.
inline size_t sampleCount(size_t usual) {
  const char *effort = std::getenv("KRN_TEST_EFFORT");
  return usual * (effort ? std::stoul(effort) : 1);
}

/// Runs `statements` for each `i` below `count`, in a kernel with these parameters.
template <typename... Arguments>
void runOnDevice(const std::string &parameters, const std::string &statements, size_t count, Arguments &...arguments) {
  krn::Queue queue;
  std::string source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
                       "kernel void test(" +
                       parameters + ") {\n  size_t i = get_global_id(0);\n" + statements + "\n}\n";
  queue.launch(queue.compile(source).kernel("test"), {count}, arguments...).wait();
}
