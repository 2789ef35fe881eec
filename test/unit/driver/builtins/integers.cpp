// The integer functions on every type, against 128-bit arithmetic.
#include "formats.h"

#include <gtest/gtest.h>

#include <bit>

namespace {

using Wide = __int128;

struct Case {
  const IntegerFormat &format;
  Wide a, b, c;

  uint64_t bits() const { return uint64_t(a) & ~uint64_t{0} >> (64 - format.bits); }

  Wide highProduct() const {
    using Unsigned = unsigned __int128;
    return format.isSigned ? a * b >> format.bits : Wide(Unsigned(a) * Unsigned(b) >> format.bits);
  }

  Wide saturatedProductSum() const {
    Wide sum = 0;
    bool overflows = __builtin_mul_overflow(a, b, &sum) || __builtin_add_overflow(sum, c, &sum);
    return overflows ? format.largest() : format.saturate(sum);
  }

  Wide rotated() const {
    int places = int(b & (format.bits - 1));
    return Wide(bits() << places) | Wide(bits()) >> (format.bits - places);
  }
};

struct Function {
  const char *expression;
  Wide (*expected)(const Case &);
};

constexpr Function Functions[] = {
    {"abs(a)", [](const Case &x) { return x.a < 0 ? -x.a : x.a; }},
    {"abs_diff(a, b)", [](const Case &x) { return std::max(x.a, x.b) - std::min(x.a, x.b); }},
    {"add_sat(a, b)", [](const Case &x) { return x.format.saturate(x.a + x.b); }},
    {"sub_sat(a, b)", [](const Case &x) { return x.format.saturate(x.a - x.b); }},
    {"hadd(a, b)", [](const Case &x) { return (x.a + x.b) >> 1; }},
    {"rhadd(a, b)", [](const Case &x) { return (x.a + x.b + 1) >> 1; }},
    {"clamp(a, min(b, c), max(b, c))",
     [](const Case &x) { return std::clamp(x.a, std::min(x.b, x.c), std::max(x.b, x.c)); }},
    {"mul_hi(a, b)", [](const Case &x) { return x.highProduct(); }},
    {"mad_hi(a, b, c)", [](const Case &x) { return x.highProduct() + x.c; }},
    {"mad_sat(a, b, c)", [](const Case &x) { return x.saturatedProductSum(); }},
    {"rotate(a, b)", [](const Case &x) { return x.rotated(); }},
    {"clz(a)", [](const Case &x) { return Wide(std::countl_zero(x.bits()) - (64 - x.format.bits)); }},
    {"popcount(a)", [](const Case &x) { return Wide(std::popcount(x.bits())); }},
    {"bitselect(a, b, c)", [](const Case &x) { return (x.a & ~x.c) | (x.b & x.c); }},
};

/// Triples of extremes, then of random numbers of every length.
std::vector<uint64_t> operands(const IntegerFormat &format) {
  std::vector<uint64_t> values;
  const Wide extremes[] = {0, 1, -1, 2, format.least(), format.least() + 1, format.largest(), format.largest() / 2 + 1};
  for (Wide a : extremes)
    for (Wide b : extremes)
      for (Wide c : extremes)
        values.insert(values.end(), {uint64_t(a), uint64_t(b), uint64_t(c)});
  std::mt19937_64 random(1);
  for (size_t i = 0, count = 3 * sampleCount(1000); i < count; ++i) {
    auto value = int64_t(random());
    values.push_back(value >> (63 - random() % format.bits));
  }
  return values;
}

TEST(Integers, MatchWideArithmetic) {
  constexpr size_t Count = std::size(Functions);
  for (const IntegerFormat &format : IntegerFormats) {
    std::string statements = format.name + std::string(" a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2];\n") +
                             "global ulong *row = out + i * " + std::to_string(Count) + ";\n";
    for (const Function &function : Functions)
      statements += "*row++ = " + std::string(function.expression) + ";\n";
    std::vector<uint64_t> in = operands(format), results(in.size() / 3 * Count);
    runOnDevice("global ulong *out, global const ulong *in", statements, in.size() / 3, results, in);
    for (size_t i = 0; i < results.size(); ++i) {
      const uint64_t *row = &in[i / Count * 3];
      Case x{format, format.wrap(row[0]), format.wrap(row[1]), format.wrap(row[2])};
      ASSERT_EQ(uint64_t(format.wrap(results[i])), uint64_t(format.wrap(Functions[i % Count].expected(x))))
          << format.name << " " << Functions[i % Count].expression << " of " << row[0] << " " << row[1] << " "
          << row[2];
    }
  }
}

} // namespace
