// Seeded, well-defined, race-free kernels, each compared in several forms. KRN_TEST_SEEDS=FIRST,COUNT runs others.
#include "variants.h"

#include <gtest/gtest.h>
#include <llvm/ADT/StringRef.h>

#include <cstdlib>
#include <random>

namespace krn::test {
namespace {

using Choices = std::vector<const char *>;

// In these, `$e` is an expression, `$c` a condition, `$v` a variable, `$s` some statements, `$k` a small number, `$b` a
// loop's bound, `$l` statements within a loop that counts with `$i`, and `$n` a number that is unique to the statement.
const Choices Variables = {"a",
                           "b",
                           "c",
                           "d",
                           "s.whole",
                           "s.pair[1]",
                           "t.whole",
                           "u.words[0]",
                           "u.words[1]",
                           "v.y",
                           "v.w",
                           "fixed[2]",
                           "table[$e % 4]",
                           "out[SLOT]",
                           "out[SLOT + 1]",
                           "twin[SLOT]",
                           "twin[SLOT + ($e & 3)]",
                           "*p"};
const Choices Leaves = {"a",
                        "b",
                        "c",
                        "d",
                        "$v",
                        "$ku",
                        "$ku",
                        "(uint)X",
                        "(uint)Y",
                        "(uint)count",
                        "(uint)width",
                        "(uint)get_global_id(0)",
                        "0xFFFFFFF0u",
                        "0x80000000u",
                        "(uint)u.bytes[5]",
                        "(uint)t.small",
                        "in[X + $k]",
                        "in[(Y + $k) * width + X]",
                        "in[clamp(X - $k, 0, width - 1)]"};
const Choices Operations = {"($e + $e)",
                            "($e - $e)",
                            "($e * $e)",
                            "($e ^ $e)",
                            "($e & $e)",
                            "($e | $e)",
                            "($e << $k)",
                            "($e >> $e)",
                            "($e / ($e | 1))",
                            "($e % ($ku + 1))",
                            "(uint)((int)$e / ($k + 1))",
                            "(uint)((int)$e % ($k + 2))",
                            "(uint)((int)$e >> $k)",
                            "($c ? $e : $e)",
                            "(uint)$c",
                            "(uint)(char)$e",
                            "(uint)(ushort)$e",
                            "min($e, $e)",
                            "(uint)max((int)$e, $k)",
                            "clamp($e, $ku, 20u)",
                            "(uint)abs((int)($e & 63) - $k)",
                            "in[$e % 512]",
                            "mix2($e, $e)",
                            "(uint)(((ulong)$e * $e + $e) >> $k)",
                            "(uint)(((long)X - $k) * $k / ($k + 1))",
                            "(uint)((get_global_id(1) - $k) % ($k + 1))",
                            "(uint)((float)($e >> 9) * 0.3f + $k)"};
const Choices Conditions = {
    "($e < $e)", "((int)$e <= (int)$e)",     "($e % 3 == 0)", "($e != $e)", "(X < width - $k)", "(Y >= $k)",
    "(X == $k)", "((uint)(X - $k) < width)", "(count > $k)",  "($c && $c)", "($c || $c)",       "(!$c)"};
const Choices Bounds = {"$k", "$k", "count", "count * $k", "(int)($e % 5)", "X % 4", "Y % 3 + $k"};
const Choices Simple = {"$v = $e;",         "$v += $e;",
                        "$v ^= $e;",        "a += $e;",
                        "t = s;",           "s = swapped(t);",
                        "v = v.wxyz + $e;", "u.bytes[$k & 7] = $e;",
                        "s.small = $e;",    "p = $c ? out + SLOT + 2 : twin + SLOT;",
                        "bump(&b, $e);"};
const Choices Compound = {
    "if ($c) { $s }",
    "if ($c) { $s } else { $s }",
    "for (int $i = 0, end = $b; $i < end; $i++) { $l }",
    "for (uint $i = $b; $i > 0; $i /= 2) { $l }",
    "for (int $i = X + $k; $i >= X - 1; $i -= 2) { $l }",
    "{ size_t $i = 0, end = $b; do { $l } while (++$i < end); }",
    "switch ($e % 5) { case 0: $s case 1: $s break; case 3: break; default: $s }",
    "{ if ($c) goto skip$n; $s skip$n:; }",
    "{ int n = 0; if ($c) goto middle$n; top$n: a += $e; middle$n: b ^= a; if (++n < 3) goto top$n; }"};
const Choices InLoop = {"$s a += in[$i & 1023];",
                        "$s c = c * 3 + (uint)$i;",
                        "if ($c) break; $s",
                        "$s if ($c) continue; $s",
                        "d += in[($i & 63) * width + X] * in[Y * count + ($i & 63)]; $s",
                        "out[SLOT] += $e;"};
const Choices Exchanges = {"shared[ID] = $e; barrier(CLK_LOCAL_MEM_FENCE); a += shared[(ID + $k) % 24] ^ shared[$k];"
                           "barrier(CLK_LOCAL_MEM_FENCE);",
                           "for (int n = 0; n < count; n++) { shared[ID] = a; $s barrier(CLK_LOCAL_MEM_FENCE);"
                           "b += shared[23 - ID] + get_group_id(0); barrier(CLK_LOCAL_MEM_FENCE); }"};

constexpr const char *Opening = R"(
#define ID (get_local_id(1) * 4 + get_local_id(0))
typedef struct { char small; uint whole, pair[2]; } Record;
uint mix2(uint x, uint y) { if (x & 1) return x * 5 + y; return y >> 1; }
void bump(uint *x, uint by) { *x += by; }
Record swapped(Record r) { Record n = {r.small, r.pair[1], {r.whole, r.pair[0]}}; return n; }
KERNEL {
  uint a = X, b = in[Y], c = count, d = 1, fixed[3] = {0}, table[4] = {1, 2, 3, 4};
  Record s = {1, 2, {3, 4}}, t = s;
  union { uint words[2]; uchar bytes[8]; } u = {{5, 6}};
  uint4 v = (uint4)(a, b, 7, 8);
  global uint *p = twin + SLOT + 3;
)";
constexpr const char *Closing = R"(
  out[SLOT + 3] += a + 3 * b + 5 * c + 7 * d + fixed[2] + table[1] + s.whole + t.pair[0] + u.words[1] + v.x + t.small;
})";

class Generator {
public:
  explicit Generator(unsigned seed) : random_(seed), hasGroups(below(4) == 0) {}
  unsigned below(unsigned limit) { return random_() % limit; }

  std::string kernel() {
    std::string text = std::string(Opening) + (hasGroups ? "local uint shared[24];\n" : "");
    for (unsigned count = 2 + below(4); count > 0; --count) {
      text += statements(0);
      if (below(3) == 0)
        text += expand(hasGroups ? pick(Exchanges) : "if ($c) return;", 1) + "\n";
    }
    return text + Closing;
  }

private:
  const char *pick(const Choices &choices) { return choices[below(choices.size())]; }

  std::string statements(unsigned depth) {
    std::string text;
    for (unsigned count = 1 + below(2); count > 0; --count)
      text += expand(pick(depth < 3 && below(2) == 0 ? Compound : Simple), depth + 1, ++labels_) + "\n";
    return text;
  }

  std::string part(char kind, unsigned depth, unsigned label) {
    switch (kind) {
    case 'e': return depth > 8 ? "a" : expand(pick(depth < 4 && below(3) != 0 ? Operations : Leaves), depth + 1);
    case 'c': return depth > 5 ? "(a < b)" : expand(pick(Conditions), depth + 1);
    case 'v': return expand(pick(Variables), depth + 2);
    case 'b': return expand(pick(Bounds), depth + 1);
    case 'l': return expand(pick(InLoop), depth, label);
    case 's': return statements(depth);
    case 'k': return std::to_string(below(9));
    case 'i': return "i" + std::to_string(label);
    default: return std::to_string(label);
    }
  }

  std::string expand(std::string_view pattern, unsigned depth, unsigned label = 0) {
    std::string text;
    for (size_t at = 0; at < pattern.size(); ++at)
      text += pattern[at] == '$' ? part(pattern[++at], depth, label) : std::string(1, pattern[at]);
    return text;
  }

  std::mt19937 random_;
  unsigned labels_ = 0;

public:
  const bool hasGroups;
};

void compareForms(unsigned seed) {
  Generator random(seed);
  std::string source = random.kernel();
  SCOPED_TRACE("seed " + std::to_string(seed) + source);
  Shape shape{.global = {17 + random.below(50), 1 + random.below(36), 1},
              .offset = {random.below(2) * 5, random.below(3), 0},
              .count = int(random.below(12)),
              .isOverlapping = random.below(2) == 0,
              .isMisaligned = random.below(2) == 0};
  if (random.hasGroups) {
    shape.global = {12, 12, 1};
    shape.group = {4, 6, 1};
  }
  shape.width = int(shape.global[0] - random.below(3));
  ASSERT_NO_THROW({
    Variants variants(source, shape);
    variants.expectOptimisedAgrees();
    variants.expectSpecialisedAgrees(seed % 2 ? Cpu : Nvidia);
    variants.expectSpecialisedAgrees(seed % 2 ? Nvidia : Other, ir::Size3{1 + random.below(2), 1 + random.below(3), 1});
  });
}

TEST(RandomKernels, EveryFormAgrees) {
  unsigned first = 1, count = 6;
  if (const char *seeds = std::getenv("KRN_TEST_SEEDS")) {
    auto [from, howMany] = llvm::StringRef(seeds).split(',');
    ASSERT_FALSE(from.getAsInteger(10, first) || howMany.getAsInteger(10, count));
  }
  for (unsigned seed = first; seed < first + count; ++seed)
    compareForms(seed);
}

// A loop with two entries before a barrier: the plan allows a merging that the kernel then refuses.
TEST(RandomKernels, MergingThatFailsLateIsGivenUp) { compareForms(221); }

// NVIDIA's assembler gets these wrong unless it is helped.
TEST(RandomKernels, WarpsMeetAgain) {
  compareForms(33);  // needs too many convergence registers
  compareForms(190); // has a loop with two entries
  compareForms(851); // has a join before a barrier that one path can bypass
}

} // namespace
} // namespace krn::test
