// Cuts one text into preprocessing tokens.
#pragma once

#include "frontend/lex/source_map.h"

namespace krn::frontend {

class Lexer {
public:
  /// `text` has a zero after it and none within. `start` is the location of its first byte, or nowhere.
  Lexer(std::string_view text, SourceLocation start, SourceMap &sourceMap)
      : begin_(text.data()), at_(begin_), start_(start), sourceMap_(&sourceMap) {}

  Token next();
  /// Gives End at the end of the line, and stays there.
  Token nextOnLine();

  /// A String token for `"name"` or `<name>`, in which nothing is an escape or a comment; else as `nextOnLine`.
  Token nextHeaderName();
  /// What is left of the line, with comments as spaces.
  std::string restOfLine();
  /// Moves to the next `#` that starts a line, or to the end, without making tokens.
  void skipToDirective();

  SourceLocation location() const { return locationOf(at_); }

private:
  SourceLocation locationOf(const char *at) const {
    return start_ == SourceLocation{} ? start_ : SourceLocation(uint32_t(start_) + (at - begin_));
  }
  void skipBlanks();
  void skipBlockComment();
  Token scan();

  const char *begin_, *at_;
  SourceLocation start_;
  SourceMap *sourceMap_;
  bool startsLine_ = true, hasSpaceBefore_ = false;
};

/// How a kind of punctuation is written, such as `<<=`; for other kinds, words such as `identifier`.
std::string_view spelling(TokenKind kind);

/// Whether the two would be read as other tokens if nothing stood between them.
bool wouldMerge(const Token &left, const Token &right);

} // namespace krn::frontend
