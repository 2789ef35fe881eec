// clang's `__builtin_` functions. The names in these tables lack that prefix. Those that take a type, or that do not
// evaluate an operand, are keywords instead: see syntax/parse_dialect.cpp.
#include "frontend/check/builtin_rows.h"

#include <llvm/Support/MathExtras.h>

#include <bit>

namespace krn::frontend::rows {
namespace {

constexpr Builtin folding(Builtin row, uint64_t (*fold)(uint64_t value, unsigned bits)) {
  row.fold = fold;
  return row;
}

// The overflow tests work out the exact result in two words, and compare it with what was stored.
#define KRN_STORE_AND_TEST "*c = low; return (ulong)*c != low || high != (ulong)-(*c < 0);"
constexpr const char *addOverflow =
    "ulong low = (ulong)a + b, high = (low < (ulong)a) - (a < 0) - (b < 0);" KRN_STORE_AND_TEST;
constexpr const char *subOverflow =
    "ulong low = (ulong)a - b, high = (b < 0) - (a < 0) - ((ulong)a < (ulong)b);" KRN_STORE_AND_TEST;
constexpr const char *mulOverflow = R"(
    ulong low = (ulong)a * b;
    ulong high = mul_hi((ulong)a, (ulong)b) - (a < 0 ? (ulong)b : 0) - (b < 0 ? (ulong)a : 0);)" KRN_STORE_AND_TEST;
#undef KRN_STORE_AND_TEST

#define KRN_REDUCE(next) "S x = a[0]; for (int i = 1; i < L; i++) x = " next "; return x;"
constexpr unsigned Vectors = Any & ~One;

constexpr const char *copyBytes = "for (size_t i = 0; i < c; i++) a[i] = b[i]; return a;";

// clang-format off
constexpr Builtin table[] = {
    plain("trap", "v:", Form::Trap),
    plain("debugtrap", "v:", Form::Trap),
    plain("unreachable", "v:", Form::Nothing),
    {"expect", "T:TT", setOf(Scalar::Long), One, Form::FirstArgument},
    {"expect_with_probability", "T:TT=", setOf(Scalar::Long), One, Form::FirstArgument},
    {"unpredictable", "T:T", setOf(Scalar::Long), One, Form::FirstArgument},
    plain("assume_aligned", "p:qz", Form::FirstArgument),
    plain("assume_aligned", "p:qzz", Form::FirstArgument),
    plain("prefetch", "v:q", Form::Nothing),
    plain("prefetch", "v:qi", Form::Nothing),
    plain("prefetch", "v:qii", Form::Nothing),
    written("nontemporal_load", "T:V", Numbers, Any, "return *a;"),
    written("nontemporal_store", "v:TP", Numbers, Any, "*b = a;"),

    // A copy of a known size is one instruction, so its body serves only the others.
    {.name = "memcpy", .signature = "p:pqz", .scalars = Int, .lanes = One, .form = Form::Copy, .body = copyBytes},
    {.name = "memcpy_inline", .signature = "p:pqz", .scalars = Int, .lanes = One, .form = Form::Copy, .body = copyBytes},
    written("memset", "p:piz", "for (size_t i = 0; i < c; i++) a[i] = b; return a;"),
    written("memmove", "p:pqz", R"(
        bool goesUp = (size_t)a < (size_t)b;
        for (size_t i = 0; i < c; i++) a[goesUp ? i : c - 1 - i] = b[goesUp ? i : c - 1 - i];
        return a;)"),
    written("memcmp", "i:qqz", "for (size_t i = 0; i < c; i++) if (a[i] != b[i]) return a[i] - b[i]; return 0;"),

    written("strlen", "z:q", "size_t length = 0; while (a[length]) length++; return length;"),

    written("add_overflow", "b:==P", Integers, One, addOverflow),
    written("sub_overflow", "b:==P", Integers, One, subOverflow),
    written("mul_overflow", "b:==P", Integers, One, mulOverflow),

    written("abs", "T:T", Int, One, "return abs(a);"),
    written("labs", "T:T", setOf(Scalar::Long), One, "return abs(a);"),
    written("llabs", "T:T", setOf(Scalar::Long), One, "return abs(a);"),
    written("elementwise_abs", "T:T", Signed, Any, "return __builtin_astype(abs(a), T);"),
    {"elementwise_abs", "T:T", Floats, Any, Form::Direct, Op::FAbs},

    written("reduce_add", "S:T", Integers, Vectors, KRN_REDUCE("x + a[i]")),
    written("reduce_mul", "S:T", Integers, Vectors, KRN_REDUCE("x * a[i]")),
    written("reduce_and", "S:T", Integers, Vectors, KRN_REDUCE("x & a[i]")),
    written("reduce_or", "S:T", Integers, Vectors, KRN_REDUCE("x | a[i]")),
    written("reduce_xor", "S:T", Integers, Vectors, KRN_REDUCE("x ^ a[i]")),
    written("reduce_min", "S:T", Numbers, Vectors, KRN_REDUCE("a[i] < x || x != x ? a[i] : x")),
    written("reduce_max", "S:T", Numbers, Vectors, KRN_REDUCE("a[i] > x || x != x ? a[i] : x")),
#undef KRN_REDUCE

    {"signbitf", "R:T", Float, One, Form::Classify, {}, Builtin::SignBit},
    written("isinf_sign", "i:T", Floats, One, "return !isinf(a) ? 0 : a < 0 ? -1 : 1;"),
    written("fpclassify", "i:iiiiiT", Floats, One, "return isnan(f) ? a : isinf(f) ? b : isnormal(f) ? c : f != 0 ? d : e;"),
    {"inff", "T:", Float, One, Form::Literal, {}, 0},      {"inf", "T:", Double, One, Form::Literal, {}, 0},
    {"huge_valf", "T:", Float, One, Form::Literal, {}, 0}, {"huge_val", "T:", Double, One, Form::Literal, {}, 0},
    {"nanf", "T:", Float, One, Form::Literal, {}, 1},      {"nan", "T:", Double, One, Form::Literal, {}, 1},
};

/// Each takes a suffix from `widths`.
constexpr Builtin bySize[] = {
    folding(written("popcount", "i:T", Unsigned, One, "return popcount(a);"),
            [](uint64_t value, unsigned) -> uint64_t { return std::popcount(value); }),
    folding(written("parity", "i:T", Unsigned, One, "return popcount(a) & 1;"),
            [](uint64_t value, unsigned) -> uint64_t { return std::popcount(value) & 1; }),
    folding(written("clz", "i:T", Unsigned, One, "return clz(a);"),
            [](uint64_t value, unsigned bits) -> uint64_t { return bits - std::bit_width(value); }),
    folding(written("ctz", "i:T", Unsigned, One, "return ctz(a);"),
            [](uint64_t value, unsigned bits) -> uint64_t { return value ? std::countr_zero(value) : bits; }),
    folding(written("ffs", "i:T", Signed, One, "return a ? ctz(a) + 1 : 0;"),
            [](uint64_t value, unsigned) -> uint64_t { return value ? std::countr_zero(value) + 1 : 0; }),
    written("clrsb", "i:T", Signed, One, "return clz((T)(a < 0 ? ~a : a)) - 1;"),
    folding(written("bswap", "T:T", Unsigned, One, R"(
                T swapped = 0;
                for (uint n = 0; n < 8 * sizeof(T); n += 8) swapped = swapped << 8 | (a >> n & 255);
                return swapped;)"),
            [](uint64_t value, unsigned bits) -> uint64_t { return __builtin_bswap64(value) >> (64 - bits); }),
    folding(written("bitreverse", "T:T", Unsigned, One, "return bit_reverse(a);"),
            [](uint64_t value, unsigned bits) { return llvm::reverseBits(value) >> (64 - bits); }),
    {"rotateleft", "T:TT", Unsigned, One, Form::Direct, Op::Rotate},
    written("rotateright", "T:TT", Unsigned, One, "return rotate(a, (T)-b);"),
    written("addc", "T:TTTP", Unsigned, One, "T sum = a + b, all = sum + c; *d = sum < a || all < sum; return all;"),
    written("subc", "T:TTTP", Unsigned, One, "T rest = a - b; *d = a < b || rest < c; return rest - c;"),
    written("sadd_overflow", "b:TTP", Signed, One, addOverflow), written("uadd_overflow", "b:TTP", Unsigned, One, addOverflow),
    written("ssub_overflow", "b:TTP", Signed, One, subOverflow), written("usub_overflow", "b:TTP", Unsigned, One, subOverflow),
    written("smul_overflow", "b:TTP", Signed, One, mulOverflow), written("umul_overflow", "b:TTP", Unsigned, One, mulOverflow),
};

struct Suffix {
  llvm::StringLiteral text;
  unsigned scalars;
};
constexpr unsigned Bytes = setOf(Scalar::Char, Scalar::UChar), Shorts = setOf(Scalar::Short, Scalar::UShort),
                   Ints = Int | UInt, Longs = setOf(Scalar::Long, Scalar::ULong);
constexpr Suffix widths[] = {{"", Ints}, {"s", Shorts}, {"l", Longs}, {"ll", Longs},
                             {"b", Bytes}, {"8", Bytes}, {"16", Shorts}, {"32", Ints}, {"64", Longs}};
constexpr Suffix precisions[] = {{"", Double}, {"f", Float}, {"f16", Half}};

/// C's functions that OpenCL C lacks. Each takes a suffix from `precisions`, as do those that both have.
constexpr Builtin libm[] = {
    {"nearbyint", "T:T", Floats, One, Form::Direct, Op::Rint},
    {"roundeven", "T:T", Floats, One, Form::Direct, Op::Rint},
    {"scalbn", "T:Ti", Floats, One, Form::Direct, Op::Ldexp},
    {"powi", "T:Ti", Floats, One, Form::Direct, Op::Pown},
    written("lrint", "l:T", Floats, One, "return rint(a);"),
    written("lround", "l:T", Floats, One, "return round(a);"),
};
// clang-format on

/// Keeps those rows whose T can be one of these scalars.
void addNarrowed(Rows &rows, const Rows &candidates, unsigned scalars) {
  for (Builtin row : candidates) {
    row.scalars &= scalars;
    row.lanes &= One;
    if (row.scalars && row.lanes)
      rows.push_back(row);
  }
}

} // namespace

Rows clangRows(std::string_view name, const Types &types) {
  StringRef rest = name.substr(std::string_view("__builtin_").size());
  Rows rows = rowsNamed(rest, table);
  if (!rows.empty())
    return rows;
  if (rest.consume_front("elementwise_"))
    return coreRows(rest == "roundeven" ? StringRef("rint") : rest, types);
  if (std::string_view(rest).starts_with("is") || rest == "signbit") { // These take any floating type.
    addNarrowed(rows, coreRows(rest, types), Floats);
    return rows;
  }
  for (auto [suffix, scalars] : precisions)
    if (StringRef stem = rest; stem.consume_back(suffix)) {
      addNarrowed(rows, rowsNamed(stem, libm), scalars);
      for (const ir::OpInfo &info : ir::allOps())
        if (info.domain == ir::Domain::Float && info.name == info.sourceName && info.name == std::string_view(stem))
          addNarrowed(rows, coreRows(stem, types), scalars);
    }
  std::string ending = rest.consume_back("_overflow") ? "_overflow" : "";
  for (auto [suffix, scalars] : widths)
    if (StringRef stem = rest; stem.consume_back(suffix))
      addNarrowed(rows, rowsNamed(stem.str() + ending, bySize), scalars);
  return rows;
}

} // namespace krn::frontend::rows
