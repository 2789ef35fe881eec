// Random integer expressions, against 128-bit arithmetic. They mix every width and sign with constants near powers of
// two, which is where a code generator's patterns go wrong.
#include "formats.h"

#include <gtest/gtest.h>

#include <bit>

namespace {

using Wide = __int128;
constexpr size_t Variables = 3, Rows = 64, ExpressionsInKernel = 100;

/// A value for each row of the input.
struct Expression {
  std::string text;
  std::array<Wide, Rows> values;
};

struct Operands {
  const IntegerFormat &format;
  Wide a, b;

  Wide product() const { return Wide(static_cast<unsigned __int128>(a) * b); }
  Wide divisor() const { return b == 0 || b == -1 ? 3 : b; }
  int places() const { return int(b & (std::max(format.bits, 32) - 1)); }
  uint64_t bits() const { return uint64_t(a) & ~uint64_t{0} >> (64 - format.bits); }
  Wide rotated() const { return (Wide(bits()) << (b & (format.bits - 1))) | Wide(bits()) >> (-b & (format.bits - 1)); }
};

/// In `pattern`, A and B are the operands, and U is an unsigned type, in which overflow is defined.
struct Operation {
  const char *pattern;
  Wide (*apply)(const Operands &);
};

constexpr Operation Operations[] = {
    {"(U)A + (U)B", [](const Operands &x) { return x.a + x.b; }},
    {"(U)A - (U)B", [](const Operands &x) { return x.a - x.b; }},
    {"-(U)A", [](const Operands &x) { return -x.a; }},
    {"(U)A * (U)B", [](const Operands &x) { return x.product(); }},
    {"A / DIVISOR(B)", [](const Operands &x) { return x.a / x.divisor(); }},
    {"A % DIVISOR(B)", [](const Operands &x) { return x.a % x.divisor(); }},
    {"(U)A << B", [](const Operands &x) { return x.a << x.places(); }},
    {"A >> B", [](const Operands &x) { return x.a >> x.places(); }},
    {"A & B", [](const Operands &x) { return x.a & x.b; }},
    {"A | B", [](const Operands &x) { return x.a | x.b; }},
    {"A ^ ~B", [](const Operands &x) { return x.a ^ ~x.b; }},
    {"A == B", [](const Operands &x) { return Wide(x.a == x.b); }},
    {"-(A < B)", [](const Operands &x) { return -Wide(x.a < x.b); }},
    {"A & 4 ? B : 7", [](const Operands &x) { return x.a & 4 ? x.b : 7; }},
    {"min(A, B)", [](const Operands &x) { return std::min(x.a, x.b); }},
    {"max(A, B)", [](const Operands &x) { return std::max(x.a, x.b); }},
    {"abs(A)", [](const Operands &x) { return std::max(x.a, -x.a); }},
    {"abs_diff(A, B)", [](const Operands &x) { return std::max(x.a - x.b, x.b - x.a); }},
    {"hadd(A, B)", [](const Operands &x) { return (x.a + x.b) >> 1; }},
    {"add_sat(A, B)", [](const Operands &x) { return x.format.saturate(x.a + x.b); }},
    {"sub_sat(A, B)", [](const Operands &x) { return x.format.saturate(x.a - x.b); }},
    {"mul_hi(A, B)", [](const Operands &x) { return x.product() >> x.format.bits; }},
    {"rotate(A, B)", [](const Operands &x) { return x.rotated(); }},
    {"clz(A)", [](const Operands &x) { return Wide(x.format.bits - int(std::bit_width(x.bits()))); }},
    {"popcount(A)", [](const Operands &x) { return Wide(std::popcount(x.bits())); }},
};

class Generator {
public:
  explicit Generator(size_t seed) : random_(seed) {
    for (uint64_t &value : input)
      value = below(2) ? random_() : constant();
  }

  Expression expression(const IntegerFormat &format, int depth) {
    if (depth == 0)
      return converted(variable(), format);
    if (below(3) == 0)
      return converted(expression(IntegerFormats[below(std::size(IntegerFormats))], depth - 1), format);
    const Operation &operation = Operations[below(std::size(Operations))];
    const Expression a = expression(format, depth - 1);
    const Expression b = below(2) ? expression(format, int(below(depth))) : converted(literal(), format);
    Expression result;
    for (const char *at = operation.pattern; *at; ++at)
      result.text += *at == 'A' ? a.text : *at == 'B' ? b.text : *at == 'U' ? unsignedName(format) : std::string{*at};
    for (size_t row = 0; row < Rows; ++row)
      result.values[row] = operation.apply({format, a.values[row], b.values[row]});
    return converted(result, format);
  }

  std::vector<uint64_t> input = std::vector<uint64_t>(Rows * Variables);

private:
  size_t below(size_t limit) { return random_() % limit; }
  static const char *unsignedName(const IntegerFormat &format) { return format.bits == 64 ? "ulong" : "uint"; }

  uint64_t constant() {
    constexpr int Edges[] = {0, 1, 3, 4, 5, 6, 7, 8, 15, 16, 24, 31, 32, 63};
    const uint64_t value = (uint64_t{1} << Edges[below(std::size(Edges))]) - below(2);
    return below(4) == 0 ? -value : value;
  }

  Expression literal() {
    const uint64_t value = constant();
    Expression result{std::to_string(value) + "UL"};
    result.values.fill(value);
    return result;
  }

  Expression variable() {
    const size_t index = below(Variables);
    Expression result{"x" + std::to_string(index)};
    for (size_t row = 0; row < Rows; ++row)
      result.values[row] = input[row * Variables + index];
    return result;
  }

  static Expression converted(Expression value, const IntegerFormat &format) {
    value.text = "(" + std::string(format.name) + ")(" + value.text + ")";
    for (Wide &each : value.values)
      each = format.wrap(uint64_t(each));
    return value;
  }

  std::mt19937_64 random_;
};

TEST(Expressions, MatchWideArithmetic) {
  for (size_t seed = 0; seed < sampleCount(8); ++seed) {
    Generator generator(seed);
    std::vector<Expression> expressions;
    std::string statements = "\n#define DIVISOR(b) (b == 0 || (b < 0 && b == -1) ? 3 : b)\n"
                             "ulong x0 = in[3 * i], x1 = in[3 * i + 1], x2 = in[3 * i + 2];\n";
    for (size_t index = 0; index < ExpressionsInKernel; ++index) {
      expressions.push_back(
          generator.expression(IntegerFormats[index % std::size(IntegerFormats)], int(2 + index % 3)));
      statements += "out[" + std::to_string(index * Rows) + " + i] = " + expressions.back().text + ";\n";
    }
    std::vector<uint64_t> results(ExpressionsInKernel * Rows);
    runOnDevice("global ulong *out, global const ulong *in", statements, Rows, results, generator.input);
    for (size_t index = 0; index < ExpressionsInKernel; ++index) {
      const std::span<uint64_t> actual(&results[index * Rows], Rows);
      auto [got, wanted] =
          std::ranges::mismatch(actual, expressions[index].values, {}, {}, [](Wide value) { return uint64_t(value); });
      EXPECT_TRUE(got == actual.end()) << "seed " << seed << ", row " << got - actual.begin() << ": "
                                       << expressions[index].text << " is " << *got << ", not " << uint64_t(*wanted);
    }
  }
}

} // namespace
