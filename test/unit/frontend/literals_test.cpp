// The values and types of literals, and the splitting of option strings.
#include "frontend/lex/literals.h"

#include <gtest/gtest.h>

#include <cmath>

namespace krn::frontend {
namespace {

class Literals : public testing::Test {
protected:
  static Token token(std::string_view text) { return {.text = text}; }

  std::string typeOf(std::string_view text) {
    std::optional<IntegerLiteral> literal = decodeInteger(token(text), map);
    return !literal ? "error" : std::string(literal->isUnsigned ? "u" : "") + (literal->isLong ? "long" : "int");
  }
  double valueOf(std::string_view text) { return decodeFloat(token(text), map)->value; }

  Options options;
  Diagnostics diagnostics;
  SourceMap map{options, diagnostics};
};

TEST_F(Literals, IntegersTakeTheFirstTypeThatFits) {
  const std::pair<const char *, const char *> cases[] = {{"2147483647", "int"},
                                                         {"2147483648", "long"},
                                                         {"0x80000000", "uint"},
                                                         {"020000000000", "uint"},
                                                         {"0x100000000", "long"},
                                                         {"4294967296u", "ulong"},
                                                         {"0x8000000000000000", "ulong"},
                                                         {"0xffffffffl", "long"},
                                                         {"1LLU", "ulong"},
                                                         {"18446744073709551616", "error"},
                                                         {"1uu", "error"},
                                                         {"1lL", "error"},
                                                         {"0x", "error"},
                                                         {"1f", "error"}};
  for (auto [text, type] : cases)
    EXPECT_EQ(typeOf(text), type) << text;
  EXPECT_EQ(decodeInteger(token("0xE1f"), map)->value, 0xE1FU);
  EXPECT_FALSE(isFloatLiteral(token("0xE1f")));
}

TEST_F(Literals, FloatsAreRoundedOnce) {
  // Rounded to double first, this would be a tie and go down to 1.
  EXPECT_EQ(valueOf("1.00000005960464477539062500001f"), 1 + 0x1p-23);
  EXPECT_EQ(valueOf("0.1f"), double(0.1F));
  EXPECT_EQ(valueOf("0.1h"), 0x1.998p-4);
  EXPECT_EQ(valueOf("0x.8p-1073"), 0x1p-1074);
  EXPECT_TRUE(diagnostics.all().empty());
  EXPECT_TRUE(std::isinf(valueOf("1e39f")));
  EXPECT_EQ(diagnostics.render(), "warning: floating constant is too large for 'float'\n");
  for (const char *bad : {"1e", "0x1.8", "1.2.3", "1.0q", "0x.p1"})
    EXPECT_FALSE(decodeFloat(token(bad), map)) << bad;
}

TEST_F(Literals, Escapes) {
  EXPECT_EQ(decodeString(token(R"("a\n\0011\x41\u00e9\"")"), map), "a\n\0011A\xC3\xA9\"");
  EXPECT_EQ(decodeCharacter(token(R"('\xff')"), map), -1);
  for (const char *bad : {"''", R"('\400')", R"('\x')", R"('\ud800')", "'\xC3\xA9'"})
    EXPECT_FALSE(decodeCharacter(token(bad), map)) << bad;
}

TEST(Options, SplitAsAShellDoes) {
  std::vector<std::string> expected{"-I", "my folder", "-DS=\"a\\n\"", "-DT=x y", "", "a b"};
  EXPECT_EQ(splitOptions(R"( -I "my folder"  -DS="\"a\n\"" -DT='x y' '' a\ b)"), expected);
}

} // namespace
} // namespace krn::frontend
