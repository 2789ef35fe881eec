// The parser's view of the tokens: with keywords, one token of lookahead, and ways to get past a mistake.
#pragma once

#include "frontend/lex/preprocessor.h"

#include <optional>

namespace krn::frontend {

/// Those up to Attribute can begin a type's name, and those up to Unsupported a declaration.
// clang-format off
enum class Keyword : uint8_t {
  None,
  Void, Bool, Char, Short, Int, Long, Float, Double, Signed, Unsigned, Struct, Union, Enum, Typeof, AutoType,
  Const, Volatile, Restrict, Private, Global, Constant, Local, Generic, ReadOnly, WriteOnly, ReadWrite, Attribute,
  Typedef, Extern, Static, Auto, Inline, Kernel, StaticAssert, Alignas, Unsupported,
  If, Else, While, Do, For, Switch, Case, Default, Break, Continue, Goto, Return, Asm, LocalLabel,
  Sizeof, Alignof, VecStep, Offsetof,
  Selection, ChooseExpr, TypesCompatible, ConstantP, Assume, AsType, ConvertVector, ShuffleVector,
  Ignored, // The parser never sees it.
};
// clang-format on

bool isKeyword(std::string_view word);

/// Thrown once a mistake has been reported, and caught where a statement or a declaration began.
struct SyntaxError {};

/// Few pragmas come through. `unroll`, `nounroll` and `pack` are a Pragma token with that text, then their arguments,
/// then PragmaEnd. Those that control contraction are one Pragma token, `contract-on` or `contract-off`.
class TokenStream {
public:
  /// How many brackets are open.
  struct Depth {
    unsigned braces = 0, parentheses = 0;
  };

  /// `enablesHalf` follows the pragmas for cl_khr_fp16.
  TokenStream(Preprocessor &preprocessor, SourceMap &sourceMap, const Options &options, bool &enablesHalf);

  const Token &current() const { return current_; }
  const Token &lookahead();
  SourceLocation location() const { return current_.location; }
  Keyword keyword() const { return keyword(current_); }
  Keyword keyword(const Token &token) const {
    bool isListed = token.is(TokenKind::Identifier) && token.identifier->index < keywords_.size();
    return isListed ? keywords_[token.identifier->index] : Keyword::None;
  }
  /// An identifier that is no keyword.
  bool isName(const Token &token) const { return token.is(TokenKind::Identifier) && keyword(token) == Keyword::None; }

  bool at(TokenKind kind) const { return current_.kind == kind; }
  bool at(Keyword word) const { return keyword() == word; }
  bool atName() const { return isName(current_); }

  Token take();
  template <class Kind>
  bool accept(Kind kind) {
    return at(kind) && (take(), true);
  }
  Token expect(TokenKind kind);
  Token expectName();
  /// Carries on if the semicolon is missing at the end of a line.
  void expectSemicolon();
  /// "expected WHAT before 'x'"
  [[noreturn]] void expected(std::string_view what);
  [[noreturn]] void fail(SourceLocation location, std::string message);

  Depth depth() const { return depth_; }
  /// A `for` needs more care than other statements, because its head holds semicolons.
  enum class Skipping : uint8_t { Statement, For };
  /// Skips the rest of a statement or declaration that began at this depth.
  void recover(Depth start, Skipping what = Skipping::Statement);
  /// Takes tokens up to the `)` that closes the last `(`, and that too.
  void skipParenthesised();
  void skipPragma();

  /// While this is set, the text of each token that is taken is added to it.
  std::string *transcript = nullptr;

private:
  Token fetch();
  std::optional<Token> pragma();
  void extensionPragma(llvm::StringRef words, SourceLocation location);
  SourceLocation endOfPrevious() const;

  Preprocessor &preprocessor_;
  SourceMap &sourceMap_;
  bool &enablesHalf_;
  std::vector<Keyword> keywords_;
  Token previous_, current_;
  std::optional<Token> lookahead_;
  Depth depth_;
  bool hasFailedAtEnd_ = false;
};

} // namespace krn::frontend
