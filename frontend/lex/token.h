// What the preprocessor hands to the parser.
#pragma once

#include <cstdint>
#include <string_view>

namespace krn::frontend {

/// A place in a file or in a macro's expansion, which SourceMap can explain. 0 is nowhere.
enum class SourceLocation : uint32_t {};

/// One object for each distinct name, so names compare by address.
struct Identifier {
  std::string_view text;
  unsigned index; ///< Dense from 0, so that keywords, macros and scopes can live in side arrays.
};

enum class TokenKind : uint8_t {
  End,
  Identifier, ///< Keywords too.
  Number,     ///< A preprocessing number, not yet checked.
  Character,  ///< With its quotes and escapes.
  String,     ///< Likewise; neighbours are not joined.
  Pragma,     ///< Opens a #pragma or _Pragma that the preprocessor did not consume. Its tokens follow, with macros
  PragmaEnd,  ///< expanded unless it starts with OPENCL or STDC, and then this.
  Other,      ///< A stray character. The preprocessor reports it: the parser never sees one.
  // clang-format off
  LeftParen, RightParen, LeftBracket, RightBracket, LeftBrace, RightBrace,
  Dot, Arrow, Ellipsis, Comma, Semicolon, Colon, Question, Hash, HashHash,
  Plus, Minus, Star, Slash, Percent, Amp, Pipe, Caret, Tilde, Bang, LessLess, GreaterGreater,
  PlusPlus, MinusMinus, AmpAmp, PipePipe, Less, Greater, LessEqual, GreaterEqual, EqualEqual, BangEqual,
  Equal, PlusEqual, MinusEqual, StarEqual, SlashEqual, PercentEqual, AmpEqual, PipeEqual, CaretEqual,
  LessLessEqual, GreaterGreaterEqual,
  // clang-format on
};

struct Token {
  TokenKind kind = TokenKind::End;
  bool startsLine = false, hasSpaceBefore = false;
  bool isPainted = false; ///< Names a macro that must never be expanded here.
  SourceLocation location{};
  std::string_view text; ///< Lives as long as the SourceMap.
  const Identifier *identifier = nullptr;

  bool is(TokenKind other) const { return kind == other; }
};

} // namespace krn::frontend
