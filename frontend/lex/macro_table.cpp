// A definition is checked and digested once, so that each use is a plain walk over its pieces.
#include "frontend/lex/macro_table.h"

#include "frontend/lex/predefined.h"

#include <algorithm>

namespace krn::frontend {
namespace {

constexpr size_t maxParameters = 1024;

constexpr std::pair<std::string_view, Macro::Kind> dynamicMacros[] = {
    {"__FILE__", Macro::Kind::File},         {"__LINE__", Macro::Kind::Line},
    {"__COUNTER__", Macro::Kind::Counter},   {"__has_include", Macro::Kind::Query},
    {"__has_builtin", Macro::Kind::Query},   {"__has_attribute", Macro::Kind::Query},
    {"__has_extension", Macro::Kind::Query}, {"__has_feature", Macro::Kind::Query}};

class DefinitionReader {
public:
  DefinitionReader(Macro &macro, Lexer &lexer, SourceMap &sourceMap)
      : macro_(macro), lexer_(lexer), sourceMap_(sourceMap), token_(lexer.nextOnLine()) {}

  /// definition: ['(' parameters ')'] piece*
  bool read() {
    if (!token_.hasSpaceBefore && accept(TokenKind::LeftParen)) {
      macro_.kind = Macro::Kind::Function;
      if (!accept(TokenKind::RightParen) && !readParameters())
        return false;
    }
    while (!token_.is(TokenKind::End))
      if (!readPiece())
        return false;
    return optionalDepth_ == 0 || fail("expected ')' to end __VA_OPT__");
  }

private:
  bool accept(TokenKind kind) {
    if (!token_.is(kind))
      return false;
    token_ = lexer_.nextOnLine();
    return true;
  }

  bool fail(std::string message) {
    sourceMap_.error(token_.location, std::move(message));
    return false;
  }

  int parameterIndex() const {
    auto found = std::ranges::find(macro_.parameters, token_.identifier);
    return found == macro_.parameters.end() ? -1 : int(found - macro_.parameters.begin());
  }

  /// parameters: (name ',')* (name | name '...' | '...')
  bool readParameters() {
    do {
      if (!token_.identifier && !token_.is(TokenKind::Ellipsis))
        return fail("expected the name of a macro parameter");
      if (parameterIndex() >= 0)
        return fail("duplicate macro parameter '" + std::string(token_.text) + "'");
      if (macro_.parameters.size() == maxParameters)
        return fail("a macro may have at most " + std::to_string(maxParameters) + " parameters");
      macro_.parameters.push_back(token_.identifier ? token_.identifier : sourceMap_.intern("__VA_ARGS__"));
      accept(TokenKind::Identifier);
      macro_.isVariadic = accept(TokenKind::Ellipsis);
    } while (!macro_.isVariadic && accept(TokenKind::Comma));
    return accept(TokenKind::RightParen) || fail("expected ')' after the macro's parameters");
  }

  /// piece: ['##'] (token | '#' parameter | '__VA_OPT__' '(' piece* ')')
  bool readPiece() {
    Macro::Piece piece;
    if (token_.is(TokenKind::HashHash)) {
      if (macro_.body.empty())
        return fail("'##' cannot start a macro");
      while (accept(TokenKind::HashHash))
        macro_.body.back().isRaw = piece.isPasted = true;
      if (token_.is(TokenKind::End))
        return fail("'##' cannot end a macro");
    }
    bool hasSpaceBefore = token_.hasSpaceBefore;
    if (macro_.isVariadic && optionalDepth_ == 0 && token_.text == "__VA_OPT__") {
      accept(TokenKind::Identifier);
      if (!accept(TokenKind::LeftParen))
        return fail("expected '(' after __VA_OPT__");
      optionalDepth_ = 1;
    }
    if (optionalDepth_ != 0) {
      optionalDepth_ += token_.is(TokenKind::LeftParen) - token_.is(TokenKind::RightParen);
      if (optionalDepth_ == 0)
        return accept(TokenKind::RightParen);
    }

    piece.isOptional = optionalDepth_ != 0;
    piece.isStringified = macro_.kind == Macro::Kind::Function && accept(TokenKind::Hash);
    piece.isRaw = piece.isPasted || piece.isStringified;
    piece.parameter = parameterIndex();
    if (piece.isStringified && piece.parameter < 0)
      return fail("'#' must be followed by a macro parameter");
    piece.token = token_;
    piece.token.startsLine = false;
    piece.token.hasSpaceBefore = hasSpaceBefore && !macro_.body.empty() && !piece.isPasted;
    macro_.body.push_back(piece);
    return accept(token_.kind);
  }

  Macro &macro_;
  Lexer &lexer_;
  SourceMap &sourceMap_;
  Token token_;
  int optionalDepth_ = 0; ///< Open parentheses, counting that of __VA_OPT__.
};

bool isSameDefinition(const Macro &a, const Macro &b) {
  return a.kind == b.kind && a.isVariadic == b.isVariadic && a.parameters == b.parameters &&
         std::ranges::equal(a.body, b.body, [](const Macro::Piece &x, const Macro::Piece &y) {
           return x.token.text == y.token.text && x.token.hasSpaceBefore == y.token.hasSpaceBefore &&
                  x.isPasted == y.isPasted && x.isStringified == y.isStringified && x.isOptional == y.isOptional;
         });
}

} // namespace

Macro *MacroTable::read(const Token &name, Lexer &lexer) {
  Macro macro{.name = name.identifier, .location = name.location};
  if (!DefinitionReader(macro, lexer, sourceMap_).read())
    return nullptr;
  macro.length = uint32_t(lexer.location()) - uint32_t(name.location);
  return &macros_.emplace_back(std::move(macro));
}

void MacroTable::define(const Token &name, Lexer &lexer) {
  Macro *macro = read(name, lexer), *old = find(name.identifier);
  if (!macro)
    return;
  // Programs often define M_PI_F and the like for themselves, and cannot know how we spell them.
  if (old && old->location != SourceLocation{} && !isSameDefinition(*old, *macro)) {
    sourceMap_.warning(name.location, "macro '" + std::string(name.text) + "' is redefined");
    sourceMap_.note(old->location, "the previous definition is here");
  }
  set(name.identifier, macro);
}

void MacroTable::set(const Identifier *name, Macro *macro) {
  if (name->index >= slots_.size())
    slots_.resize(2 * name->index + 1);
  slots_[name->index] = {macro, true};
}

Macro *MacroTable::predefine(const Identifier *name) {
  Macro *macro = nullptr;
  if (const char *definition = predefinedMacro(name->text, options_)) {
    Lexer lexer(definition, {}, sourceMap_);
    macro = read({.identifier = name}, lexer);
  }
  for (auto [text, kind] : dynamicMacros)
    if (text == name->text)
      macro = &macros_.emplace_back(Macro{.name = name, .kind = kind});
  set(name, macro);
  return macro;
}

} // namespace krn::frontend
