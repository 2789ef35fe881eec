// A number in MPFR, and how far a result is from it.
#pragma once

#include "formats.h"

#include <cstdint> // before mpfr.h, which looks for it

#include <mpfr.h>

class Real {
public:
  explicit Real(double value = 0) {
    mpfr_init2(value_, 100);
    mpfr_set_d(value_, value, MPFR_RNDN);
  }
  Real(const Real &) = delete;
  Real &operator=(const Real &) = delete;
  ~Real() { mpfr_clear(value_); }
  operator mpfr_ptr() { return value_; }
  double nearest() const { return mpfr_get_d(value_, MPFR_RNDN); }

  /// In ulps of the exact value. A NaN or a zero must be met exactly; an infinity counts as the next power of two.
  double errorOf(double result, const FloatFormat &format) const {
    if (!mpfr_regular_p(value_) || std::isnan(result)) {
      double exact = nearest();
      bool matches =
          std::isnan(exact) ? std::isnan(result) : exact == result && std::signbit(exact) == std::signbit(result);
      return matches ? 0 : Infinity;
    }
    if (std::signbit(result) != std::signbit(nearest()))
      return Infinity;
    long exponent = mpfr_get_exp(value_) - 1;
    if (exponent > format.maxExponent && std::isinf(result))
      return 0;
    Real error(result);
    if (std::isinf(result))
      mpfr_set_si_2exp(error, result < 0 ? -1 : 1, format.maxExponent + 1, MPFR_RNDN);
    mpfr_sub(error, error, value_, MPFR_RNDN);
    mpfr_mul_2si(error, error, -format.ulpExponent(std::min<long>(exponent, format.maxExponent)), MPFR_RNDN);
    return std::fabs(error.nearest());
  }

private:
  mpfr_t value_;
};
