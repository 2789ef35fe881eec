// Replaces macros in a stream of tokens.
#pragma once

#include "frontend/lex/macro_table.h"

#include <optional>
#include <span>

namespace krn::frontend {

class TokenSource {
public:
  virtual Token nextToken() = 0;

protected:
  ~TokenSource() = default;
};

/// Reads from its source only when no expansion is pending, so the source may use it to expand a directive's line.
class Expander {
public:
  static constexpr unsigned maxArgumentDepth = 512;
  static constexpr size_t maxTokensPerUse = 1 << 23, maxTokens = 1 << 26;

  Expander(TokenSource &source, MacroTable &macros, SourceMap &sourceMap)
      : source_(source), macros_(macros), sourceMap_(sourceMap) {}

  Token next();
  Token nextUnexpanded();
  /// Puts tokens in front of the stream.
  void inject(std::vector<Token> tokens) { push(std::move(tokens), nullptr); }

private:
  /// Tokens being rescanned. Its macro stays switched off until a read goes beyond its end.
  struct Context {
    const Token *next, *end;
    Macro *macro;
    bool isArgument; ///< Its end is the end of the stream.
    std::vector<Token> storage;
  };
  class Arguments;

  void push(std::vector<Token> tokens, Macro *macro);
  void pop();
  std::vector<Token> takeBuffer();
  bool spend(size_t tokenCount, SourceLocation location);
  bool acceptLeftParen();
  bool expand(Macro &macro, Token &name);
  bool collect(const Macro &macro, const Token &name, Arguments &arguments);
  void expandArgument(std::span<const Token> argument, std::vector<Token> &out);
  std::vector<Token> substitute(const Macro &macro, const Token &name, Arguments &arguments);
  Token stringify(std::span<const Token> tokens, SourceLocation location);
  bool paste(Token &left, const Token &right);

  TokenSource &source_;
  MacroTable &macros_;
  SourceMap &sourceMap_;
  std::vector<Context> contexts_;
  std::vector<std::vector<Token>> spareBuffers_;
  std::optional<Token> lookahead_; ///< Read from the source in search of a `(`.
  size_t spent_ = 0, spentBeforeUse_ = 0;
  unsigned argumentDepth_ = 0, counter_ = 0;
};

/// The tokens as text, with one space wherever they were apart.
std::string join(std::span<const Token> tokens);
/// A string literal with these contents.
std::string asStringLiteral(std::string_view text);

} // namespace krn::frontend
