// Every math function against MPFR, within the bounds of section 7.4 of the OpenCL 1.2 specification.
#include "real.h"

#include <gtest/gtest.h>

#include <climits>
#include <functional>
#include <numbers>

namespace {

constexpr mpfr_rnd_t Nearest = MPFR_RNDN;

/// Sets its first argument, and gives 0 if that is exact.
using Reference = std::function<int(Real &, Real &x, Real &y)>;

Reference of(int (*unary)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)) {
  return [=](Real &out, Real &x, Real &) { return unary(out, x, Nearest); };
}

Reference of(int (*binary)(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t)) {
  return [=](Real &out, Real &x, Real &y) { return binary(out, x, y, Nearest); };
}

/// For the functions that a long double computes exactly enough.
Reference of(long double (*function)(long double, long double)) {
  return [=](Real &out, Real &x, Real &y) { return mpfr_set_ld(out, function(x.nearest(), y.nearest()), Nearest); };
}

Reference withInteger(int (*function)(mpfr_ptr, mpfr_srcptr, long, mpfr_rnd_t)) {
  return [=](Real &out, Real &x, Real &n) { return function(out, x, long(n.nearest()), Nearest); };
}

int logGammaAboveZero(Real &out, Real &x, Real &) {
  mpfr_abs(x, x, Nearest);
  return mpfr_lngamma(out, x, Nearest);
}

int logGammaAwayFromRoots(Real &out, Real &x, Real &) {
  int sign = 0;
  mpfr_lgamma(out, &sign, x, Nearest);
  mpfr_abs(out, out, Nearest);
  return mpfr_add_ui(out, out, 8, Nearest);
}

int gammaSign(Real &out, Real &x, Real &) {
  int sign = 0;
  mpfr_lgamma(out, &sign, x, Nearest);
  double value = x.nearest();
  return mpfr_set_si(out, value <= 0 && value == std::trunc(value) ? 0 : std::isnan(value) ? 1 : sign, Nearest);
}

int quotientBits(Real &out, Real &x, Real &y) {
  long quotient = 0;
  mpfr_remquo(out, &quotient, x, y, Nearest);
  return mpfr_set_si(out, std::isnan(out.nearest()) ? 0 : quotient % 128, Nearest);
}

int inverseRoot(Real &out, Real &x, Real &) {
  return x.nearest() == 0 ? mpfr_ui_div(out, 1, x, Nearest) : mpfr_rec_sqrt(out, x, Nearest);
}

/// MPFR has powr(1, NaN) = 1.
int positivePower(Real &out, Real &x, Real &y) {
  return std::isnan(y.nearest()) ? mpfr_set_d(out, NotANumber, Nearest) : mpfr_powr(out, x, y, Nearest);
}

using Long = long double;
#define EXACTLY(value) of(+[]([[maybe_unused]] Long x, [[maybe_unused]] Long y) -> Long { return (value); })

Long fraction(Long x) { return std::isinf(x) ? std::copysign(0, x) : x == 0 ? x : x - std::floor(x); }
int exponentOf(Long x) { return std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0; }

enum Second : uint8_t { None, Number, Exponent, Integer };

struct Function {
  const char *name;
  /// In terms of the T values x, y and t, and the ints n (which is y) and k.
  const char *expression;
  double bound;
  Reference reference;
  Second second = None;
};

// clang-format off
#define UNARY(name, bound, reference) {#name, #name "(x)", bound, reference}
#define BINARY(name, bound, reference) {#name, #name "(x, y)", bound, reference, Number}

std::vector<Function> functions() {
  return {
    UNARY(acos, 4, of(mpfr_acos)),   UNARY(acosh, 4, of(mpfr_acosh)), UNARY(acospi, 5, of(mpfr_acospi)),
    UNARY(asin, 4, of(mpfr_asin)),   UNARY(asinh, 4, of(mpfr_asinh)), UNARY(asinpi, 5, of(mpfr_asinpi)),
    UNARY(atan, 5, of(mpfr_atan)),   UNARY(atanh, 5, of(mpfr_atanh)), UNARY(atanpi, 5, of(mpfr_atanpi)),
    UNARY(cos, 4, of(mpfr_cos)),     UNARY(cosh, 4, of(mpfr_cosh)),   UNARY(cospi, 4, of(mpfr_cospi)),
    UNARY(sin, 4, of(mpfr_sin)),     UNARY(sinh, 4, of(mpfr_sinh)),   UNARY(sinpi, 4, of(mpfr_sinpi)),
    UNARY(tan, 5, of(mpfr_tan)),     UNARY(tanh, 5, of(mpfr_tanh)),   UNARY(tanpi, 6, of(mpfr_tanpi)),
    UNARY(exp, 3, of(mpfr_exp)),     UNARY(exp2, 3, of(mpfr_exp2)),   UNARY(exp10, 3, of(mpfr_exp10)),
    UNARY(log, 3, of(mpfr_log)),     UNARY(log2, 3, of(mpfr_log2)),   UNARY(log10, 3, of(mpfr_log10)),
    UNARY(expm1, 3, of(mpfr_expm1)), UNARY(log1p, 2, of(mpfr_log1p)), UNARY(cbrt, 2, of(mpfr_cbrt)),
    UNARY(erf, 16, of(mpfr_erf)),    UNARY(erfc, 16, of(mpfr_erfc)),  UNARY(tgamma, 16, of(mpfr_gamma)),
    UNARY(sqrt, 3, of(mpfr_sqrt)),   UNARY(rsqrt, 2, inverseRoot),
    UNARY(degrees, 2, EXACTLY(x * 180 / std::numbers::pi_v<Long>)),
    UNARY(radians, 2, EXACTLY(x * std::numbers::pi_v<Long> / 180)),
    // The specification sets no bound, and below zero the function has roots near which none could hold.
    {"lgamma", "lgamma(fabs(x))", 16, logGammaAboveZero},
    {"lgamma_below_zero", "fabs(lgamma(x)) + 8", 16, logGammaAwayFromRoots},

    BINARY(atan2, 6, of(mpfr_atan2)), BINARY(atan2pi, 6, of(mpfr_atan2pi)), BINARY(hypot, 4, of(mpfr_hypot)),
    {"divide", "x / y", 2.5, of(mpfr_div), Number},
    {"pow", "pow(x, y)", 16, of(mpfr_pow), Exponent},
    {"powr", "powr(x, y)", 16, positivePower, Exponent},
    {"pown", "pown(x, n)", 16, withInteger(mpfr_pow_si), Integer},
    {"rootn", "rootn(x, n)", 16, withInteger(mpfr_rootn_si), Integer},
    {"sincos_sin", "sincos(x, &t)", 4, of(mpfr_sin)},
    {"sincos_cos", "sincos(x, &t), t", 4, of(mpfr_cos)},

    UNARY(ceil, 0, EXACTLY(std::ceil(x))),   UNARY(floor, 0, EXACTLY(std::floor(x))),
    UNARY(rint, 0, EXACTLY(std::rint(x))),   UNARY(round, 0, EXACTLY(std::round(x))),
    UNARY(trunc, 0, EXACTLY(std::trunc(x))), UNARY(fabs, 0, EXACTLY(std::fabs(x))),
    UNARY(logb, 0, EXACTLY(std::logb(x))),
    UNARY(ilogb, 0, EXACTLY(x == 0 ? INT_MIN : std::isfinite(x) ? std::ilogb(x) : INT_MAX)),
    UNARY(sign, 0, EXACTLY(std::isnan(x) ? 0 : x == 0 ? x : std::copysign(1, x))),
    BINARY(fmod, 0, of(mpfr_fmod)), BINARY(remainder, 0, of(mpfr_remainder)), BINARY(fdim, 0.5, of(mpfr_dim)),
    BINARY(step, 0, EXACTLY(y < x ? 0 : 1)),
    // Adding zero hides the sign of a zero, which is left open.
    {"fmin", "fmin(x, y) + (T)0", 0, EXACTLY(std::fmin(x, y) + 0), Number},
    {"fmax", "fmax(x, y) + (T)0", 0, EXACTLY(std::fmax(x, y) + 0), Number},
    {"minmag", "minmag(x, y) + (T)0", 0, EXACTLY((x * x < y * y ? x : y * y < x * x ? y : std::fmin(x, y)) + 0), Number},
    {"maxmag", "maxmag(x, y) + (T)0", 0, EXACTLY((x * x > y * y ? x : y * y > x * x ? y : std::fmax(x, y)) + 0), Number},
    {"copysign", "isnan(y) ? y : copysign(x, y)", 0, EXACTLY(std::isnan(y) ? y : std::copysign(x, y)), Number},
    {"fma", "fma(x, y, x)", 0.5, [](Real &out, Real &x, Real &y) { return mpfr_fma(out, x, y, x, Nearest); }, Number},
    {"ldexp", "ldexp(x, n)", 0.5, [](Real &out, Real &x, Real &n) {
       return mpfr_mul_2si(out, x, std::clamp(long(n.nearest()), -9999L, 9999L), Nearest); }, Integer},
    {"fract", "fract(x, &t)", 1, EXACTLY(fraction(x))},
    {"fract_below_one", "fract(x, &t) >= 1", 0, EXACTLY(0)},
    {"fract_floor", "fract(x, &t), t", 0, EXACTLY(std::floor(x))},
    {"modf", "modf(x, &t)", 0, EXACTLY(std::modf(x, &y))},
    {"modf_whole", "modf(x, &t), t", 0, EXACTLY(std::trunc(x))},
    {"frexp", "frexp(x, &k)", 0, EXACTLY(std::ldexp(x, -exponentOf(x)))},
    {"frexp_exponent", "frexp(x, &k), k", 0, EXACTLY(exponentOf(x))},
    {"lgamma_sign", "lgamma_r(x, &k), k", 0, gammaSign},
    {"remquo", "remquo(x, y, &k)", 0, of(mpfr_remainder), Number},
    {"remquo_quotient", "remquo(x, y, &k), k", 0, quotientBits, Number},
    {"classes", "isnan(x) + 2 * isinf(x) + 4 * isfinite(x) + 8 * (!isnan(x) && signbit(x))", 0,
     EXACTLY(std::isnan(x) ? 1 : (std::isinf(x) ? 2 : 4) + 8 * std::signbit(x))},
  };
}
// clang-format on

class Inputs {
public:
  Inputs(const FloatFormat &format, Second second) : format_(format) {
    std::vector<double> seconds = second == None      ? std::vector<double>{0}
                                  : second == Integer ? std::vector<double>{0, 1, -1, 2, -2, 3, -3, INT_MAX, INT_MIN}
                                                      : specials();
    for (double first : specials())
      for (double other : seconds)
        add(first, other);
    for (size_t i = 0, count = sampleCount(1500); i < count; ++i) {
      double first = any();
      add(first, second == None ? 0 : partnerOf(first, second));
    }
  }

  std::vector<double> x, y;

private:
  void add(double first, double second) {
    x.push_back(first);
    y.push_back(second);
  }

  std::vector<double> specials() const {
    std::vector<double> values{NotANumber};
    double top = format_.maxExponent + 1, epsilon = std::ldexp(1, 1 - format_.precision);
    for (double value : {0.0, 0.25, 0.5, 1 - epsilon / 2, 1.0, 1 + epsilon, 1.5, 2.0, 3.0, 10.0, top, 1 / epsilon + 1,
                         top * std::numbers::ln2, (top + 0.9) * std::numbers::ln2, format_.least(),
                         format_.least() / epsilon, format_.largest(), Infinity})
      values.insert(values.end(), {format_.round(value), format_.round(-value)});
    return values;
  }

  long double uniform() { return std::ldexp(static_cast<long double>(int64_t(random_())), -63); }
  int below(int limit) { return int(random_() % limit); }
  int exponentRange() const { return format_.maxExponent + format_.precision; }

  double any() {
    long double nudge = std::ldexp(uniform(), -below(format_.precision + 4));
    switch (below(8)) {
    case 0: return format_.round(uniform());
    case 1: return format_.round(uniform() * 4);
    case 2: return format_.round(uniform() * 30);
    case 3: return format_.round(uniform() * exponentRange());
    case 4: return format_.round(1 + nudge);
    case 5: return format_.round(std::rint(uniform() * 400) / 2 + nudge);
    case 6: return format_.round(std::rint(std::ldexp(uniform(), below(34))) * std::numbers::pi_v<long double> / 2);
    default: return format_.round(std::ldexp(uniform(), below(2 * exponentRange()) - exponentRange()));
    }
  }

  /// Most exponents are chosen for the power to be in range.
  double partnerOf(double first, Second second) {
    double inRange = double(uniform()) * exponentRange() / std::log2(std::fabs(first));
    if (second == Integer)
      return below(2) && std::fabs(inRange) < INT_MAX ? std::trunc(inRange) : int(std::ldexp(uniform(), below(13)));
    return second == Exponent && below(4) ? format_.round(below(4) ? inRange : std::rint(inRange)) : any();
  }

  FloatFormat format_;
  std::mt19937_64 random_{1};
};

std::vector<double> evaluate(const std::string &expression, const FloatFormat &format, Inputs &inputs) {
  std::vector<double> results(inputs.x.size());
  runOnDevice("global double *out, global const double *xs, global const double *ys",
              "typedef " + std::string(format.name) + " T;\n" +
                  "T x = xs[i], y = ys[i], t; int n = convert_int_sat(ys[i]), k;\nout[i] = (" + expression + ");",
              results.size(), results, inputs.x, inputs.y);
  return results;
}

/// Where an argument is zero or infinite and the result can be exact, the specification asks that it is.
bool mustBeExact(double x, double y, Second second) {
  auto isEdge = [](double value) { return value == 0 || std::isinf(value); };
  return isEdge(x) || (second != None && isEdge(y));
}

void check(const Function &function, const FloatFormat &format, double bound) {
  Inputs inputs(format, function.second);
  std::vector<double> results = evaluate(function.expression, format, inputs);
  double worst = 0;
  for (size_t i = 0, failures = 0; i < results.size() && failures < 5; ++i) {
    Real exact, x(inputs.x[i]), y(inputs.y[i]);
    bool isExact = function.reference(exact, x, y) == 0 && format.round(exact.nearest()) == exact.nearest();
    double error = exact.errorOf(results[i], format);
    worst = std::max(worst, error);
    if (error > (isExact && mustBeExact(inputs.x[i], inputs.y[i], function.second) ? std::min(bound, 0.001) : bound)) {
      ++failures;
      ADD_FAILURE() << format.name << " " << function.expression << " is off by " << error << " ulp" << std::hexfloat
                    << " at " << inputs.x[i] << ", " << inputs.y[i] << ": " << results[i] << " for " << exact.nearest();
    }
  }
  testing::Test::RecordProperty(std::string(format.name) + "_ulp", std::to_string(worst));
}

class Accuracy : public testing::TestWithParam<Function> {};

TEST_P(Accuracy, IsWithinTheBound) {
  const Function &function = GetParam();
  bool isCorrectlyRounded = function.name == std::string("sqrt") || function.name == std::string("divide");
  check(function, Half, isCorrectlyRounded ? 0.5 : std::min(function.bound, 2.0));
  check(function, Float, function.bound);
  check(function, Double, isCorrectlyRounded ? 0.5 : function.bound);
}

void PrintTo(const Function &function, std::ostream *out) { *out << function.expression; }

INSTANTIATE_TEST_SUITE_P(Math, Accuracy, testing::ValuesIn(functions()),
                         [](const auto &info) { return info.param.name; });

TEST(Math, NextAfterAndIsNormalKnowTheFormat) {
  for (const FloatFormat &format : {Half, Float, Double}) {
    Inputs inputs(format, Number);
    std::vector<double> next = evaluate("nextafter(x, y)", format, inputs),
                        normal = evaluate("isnormal(x)", format, inputs);
    for (size_t i = 0; i < next.size(); ++i) {
      long double x = inputs.x[i], y = inputs.y[i];
      double wanted = x == y ? double(y) : format.round(std::nextafter(x, y), x < y ? 'p' : 'n');
      ASSERT_EQ(Real(wanted).errorOf(next[i], format), 0) << format.name << " " << x << " toward " << y;
      ASSERT_EQ(normal[i], std::isfinite(x) && std::fabs(x) >= std::ldexp(1, 1 - format.maxExponent)) << x;
    }
  }
}

TEST(Math, BoundedFunctionsNeverPassOne) {
  for (const FloatFormat &format : {Float, Double}) {
    Inputs inputs(format, None);
    const char *largest = "fmax(fmax(fabs(sin(x)), fabs(cos(x))), fmax(fabs(tanh(x)), fabs(erf(x))))";
    for (double result : evaluate(largest, format, inputs))
      ASSERT_FALSE(result > 1) << format.name;
  }
}

/// A single work-item's values are uniform, so the CPU computes them one at a time.
TEST(Math, BitsDoNotDependOnTheSimdWidth) {
  for (const FloatFormat &format : {Float, Double})
    for (std::string expression : {"sin(x)", "cos(x)", "tan(x)", "cbrt(x)", "lgamma(x)", "pow(fabs(x), x)"}) {
      Inputs inputs(format, None);
      std::vector<double> wide = evaluate(expression, format, inputs), narrow(wide.size());
      int count = int(wide.size());
      runOnDevice("global double *out, global const double *xs, int count",
                  "for (int j = 0; j < count; j++) { " + std::string(format.name) +
                      " x = xs[j]; out[j] = " + expression + "; }",
                  1, narrow, inputs.x, count);
      for (size_t i = 0; i < wide.size(); ++i)
        ASSERT_EQ(Real(wide[i]).errorOf(narrow[i], format), 0) << expression << " at " << inputs.x[i];
    }
}

/// half_ functions may be off by 8192 ulp; native_ ones promise nothing, but on plain inputs do as well.
TEST(Math, LooseFormsFollowTheirFunctions) {
  std::vector<float> x;
  x.reserve(64);
  for (int i = 0; i < 64; ++i)
    x.push_back(0.11F + float(i) / 48);
  for (std::string prefix : {"native_", "half_"}) {
    std::string statements = "float x = xs[i], y = 1.7f; global float *row = out + 14 * i;\n";
    for (const char *ratio : {"divide(x, y) / (x / y)", "recip(x) * x", "powr(x, y) / powr(x, y)"})
      statements += "*row++ = " + prefix + ratio + ";\n";
    for (const char *name : {"cos", "sin", "tan", "exp", "exp2", "exp10", "log", "log2", "log10", "rsqrt", "sqrt"})
      statements += "*row++ = " + prefix + name + "(x) / " + name + "(x);\n";
    std::vector<float> ratios(14 * x.size());
    runOnDevice("global float *out, global const float *xs", statements, x.size(), ratios, x);
    for (size_t i = 0; i < ratios.size(); ++i)
      ASSERT_NEAR(ratios[i], 1, 0x1p-11) << prefix << " number " << i % 14 << " at " << x[i / 14];
  }
}

} // namespace
