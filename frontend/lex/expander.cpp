// Macro replacement by a stack of contexts. A macro is off while its replacement is being read, and its name, if met
// then, is painted so that it stays off. Only the expansion of arguments recurses.
#include "frontend/lex/expander.h"

#include <llvm/ADT/SmallVector.h>

#include <utility>

namespace krn::frontend {
namespace {

std::string escape(std::string_view text) {
  std::string escaped;
  for (char character : text) {
    if (character == '"' || character == '\\' || character == '\n')
      escaped += '\\';
    escaped += character == '\n' ? 'n' : character;
  }
  return escaped;
}

} // namespace

/// The arguments of one use of a macro, as written and, when first needed, expanded.
class Expander::Arguments {
public:
  explicit Arguments(Expander &expander) : expander_(expander) {}
  ~Arguments() {
    for (std::vector<Token> *buffer : {&raw_, &expanded_})
      if (buffer->capacity())
        expander_.spareBuffers_.push_back(std::move(*buffer));
  }

  void start() {
    if (ranges_.empty())
      raw_ = expander_.takeBuffer();
    ranges_.push_back({raw_.size()});
  }
  void add(const Token &token) {
    raw_.push_back(token);
    ++ranges_.back().rawCount;
  }
  size_t size() const { return ranges_.size(); }
  size_t tokenCount() const { return raw_.size(); }

  std::span<const Token> raw(size_t index) const {
    return std::span(raw_).subspan(ranges_[index].rawStart, ranges_[index].rawCount);
  }
  /// Valid until the next call.
  std::span<const Token> expanded(size_t index) {
    Range &range = ranges_[index];
    if (!range.isExpanded) {
      if (!expanded_.capacity())
        expanded_ = expander_.takeBuffer();
      range.expandedStart = expanded_.size();
      expander_.expandArgument(raw(index), expanded_);
      range.expandedCount = expanded_.size() - range.expandedStart;
      range.isExpanded = true;
    }
    return std::span(expanded_).subspan(range.expandedStart, range.expandedCount);
  }

private:
  struct Range {
    size_t rawStart, rawCount = 0, expandedStart = 0, expandedCount = 0;
    bool isExpanded = false;
  };
  Expander &expander_;
  std::vector<Token> raw_, expanded_;
  llvm::SmallVector<Range, 8> ranges_;
};

std::string join(std::span<const Token> tokens) {
  std::string text;
  for (const Token &token : tokens)
    text.append(token.hasSpaceBefore && !text.empty() ? " " : "").append(token.text);
  return text;
}

std::string asStringLiteral(std::string_view text) { return '"' + escape(text) + '"'; }

std::vector<Token> Expander::takeBuffer() {
  if (spareBuffers_.empty())
    return {};
  std::vector<Token> buffer = std::move(spareBuffers_.back());
  spareBuffers_.pop_back();
  buffer.clear();
  return buffer;
}

void Expander::push(std::vector<Token> tokens, Macro *macro) {
  if (macro)
    macro->isExpanding = true;
  contexts_.push_back({tokens.data(), tokens.data() + tokens.size(), macro, false, std::move(tokens)});
}

void Expander::pop() {
  Context &context = contexts_.back();
  if (context.macro)
    context.macro->isExpanding = false;
  if (context.storage.capacity())
    spareBuffers_.push_back(std::move(context.storage));
  contexts_.pop_back();
}

bool Expander::spend(size_t tokenCount, SourceLocation location) {
  spent_ += tokenCount;
  if (spent_ - spentBeforeUse_ > maxTokensPerUse)
    sourceMap_.fatal(location, "expanding this macro takes more than " + std::to_string(maxTokensPerUse) + " tokens");
  else if (spent_ > maxTokens)
    sourceMap_.fatal(location, "expanding macros takes more than " + std::to_string(maxTokens) + " tokens in all");
  return !sourceMap_.hasStopped();
}

Token Expander::nextUnexpanded() {
  if (sourceMap_.hasStopped())
    return {};
  for (; !contexts_.empty(); pop()) {
    Context &context = contexts_.back();
    if (context.next != context.end)
      return *context.next++;
    if (context.isArgument)
      return {};
  }
  if (lookahead_)
    return *std::exchange(lookahead_, std::nullopt);
  spentBeforeUse_ = spent_;
  return source_.nextToken();
}

Token Expander::next() {
  Token token = nextUnexpanded();
  while (token.identifier && !token.isPainted) {
    Macro *macro = macros_.find(token.identifier);
    if (!macro || !expand(*macro, token))
      break;
    Token name = std::exchange(token, nextUnexpanded());
    token.startsLine |= name.startsLine;
    token.hasSpaceBefore |= name.hasSpaceBefore;
  }
  return token;
}

bool Expander::acceptLeftParen() {
  Token token = nextUnexpanded();
  if (token.is(TokenKind::LeftParen) || token.is(TokenKind::End))
    return token.is(TokenKind::LeftParen);
  if (contexts_.empty())
    lookahead_ = token;
  else
    --contexts_.back().next;
  return false;
}

/// False if `name`, which this may change, is itself the result.
bool Expander::expand(Macro &macro, Token &name) {
  auto become = [&](TokenKind kind, const std::string &text) {
    name = {kind, name.startsLine, name.hasSpaceBefore, false, name.location, sourceMap_.keep(text)};
    return false;
  };
  if (macro.isExpanding) {
    name.isPainted = true;
    return false;
  }
  Arguments arguments(*this);
  switch (macro.kind) {
  case Macro::Kind::File:
    return become(TokenKind::String, asStringLiteral(sourceMap_.position(name.location).file->text));
  case Macro::Kind::Line: return become(TokenKind::Number, std::to_string(sourceMap_.position(name.location).line));
  case Macro::Kind::Counter: return become(TokenKind::Number, std::to_string(counter_++));
  case Macro::Kind::Query: return false;
  case Macro::Kind::Object: break;
  case Macro::Kind::Function:
    if (!acceptLeftParen() || !collect(macro, name, arguments))
      return false;
  }
  if (spend(1 + arguments.tokenCount(), name.location) && !macro.body.empty())
    push(substitute(macro, name, arguments), &macro);
  return true;
}

bool Expander::collect(const Macro &macro, const Token &name, Arguments &arguments) {
  size_t wanted = macro.parameters.size();
  arguments.start();
  for (int parentheses = 0, pragmas = 0;;) {
    Token token = nextUnexpanded();
    parentheses += token.is(TokenKind::LeftParen) - token.is(TokenKind::RightParen);
    pragmas += token.is(TokenKind::Pragma) - token.is(TokenKind::PragmaEnd);
    if (parentheses < 0)
      break;
    if (token.is(TokenKind::End) || pragmas < 0) {
      sourceMap_.fatal(name.location, "the arguments of macro '" + std::string(name.text) + "' have no closing ')'");
      return false;
    }
    if (token.is(TokenKind::Comma) && parentheses + pragmas == 0 && !(macro.isVariadic && arguments.size() == wanted)) {
      arguments.start();
      continue;
    }
    if (const Macro *named = token.identifier ? macros_.find(token.identifier) : nullptr)
      token.isPainted |= named->isExpanding;
    token.startsLine = false;
    arguments.add(token);
  }
  if (macro.isVariadic && arguments.size() + 1 == wanted)
    arguments.start();
  size_t given = wanted == 0 && arguments.size() == 1 && arguments.tokenCount() == 0 ? 0 : arguments.size();
  if (given == wanted)
    return true;

  size_t least = wanted - macro.isVariadic;
  sourceMap_.error(name.location, "macro '" + std::string(name.text) + "' takes " +
                                      (macro.isVariadic ? "at least " : "") + std::to_string(least) +
                                      (least == 1 ? " argument" : " arguments") + ", not " + std::to_string(given));
  if (macro.location != SourceLocation{})
    sourceMap_.note(macro.location, "it is defined here");
  // Going on with what there is spares the parser an error of its own about the macro's name.
  while (arguments.size() < wanted) {
    arguments.start();
    arguments.add({.kind = TokenKind::Number, .location = name.location, .text = "0"});
  }
  return true;
}

void Expander::expandArgument(std::span<const Token> argument, std::vector<Token> &out) {
  if (argument.empty())
    return;
  if (argumentDepth_ == maxArgumentDepth)
    return sourceMap_.fatal(argument[0].location,
                            "macro arguments are nested more than " + std::to_string(maxArgumentDepth) + " deep");
  size_t outerContexts = contexts_.size();
  contexts_.push_back({argument.data(), argument.data() + argument.size(), nullptr, true, {}});
  ++argumentDepth_;
  for (Token token = next(); !token.is(TokenKind::End); token = next())
    out.push_back(token);
  --argumentDepth_;
  while (contexts_.size() > outerContexts)
    pop();
}

std::vector<Token> Expander::substitute(const Macro &macro, const Token &name, Arguments &arguments) {
  // A predefined macro has no definition to show, so all its tokens stand where its name did.
  SourceLocation start =
      macro.length ? sourceMap_.addExpansion(macro.name, macro.location, macro.length, name.location) : name.location;
  int rest = macro.isVariadic ? int(macro.parameters.size() - 1) : -2;
  std::vector<Token> out = takeBuffer();
  bool hasLeftOperand = false, hasSpaceBefore = false;
  for (const Macro::Piece &piece : macro.body) {
    Token own = piece.token;
    own.location = SourceLocation(uint32_t(start) + (uint32_t(own.location) - uint32_t(macro.location)));
    std::span<const Token> tokens(&own, 1);
    if (piece.isOptional && arguments.expanded(rest).empty())
      tokens = {};
    else if (piece.isStringified)
      own = stringify(arguments.raw(piece.parameter), own.location);
    else if (piece.parameter >= 0)
      tokens = piece.isRaw ? arguments.raw(piece.parameter) : arguments.expanded(piece.parameter);
    if (!spend(tokens.size(), name.location))
      break;

    hasSpaceBefore |= piece.token.hasSpaceBefore;
    bool isPasted = piece.isPasted && hasLeftOperand;
    hasLeftOperand = isPasted || !tokens.empty();
    if (isPasted && piece.parameter == rest && !piece.isStringified && out.back().is(TokenKind::Comma)) {
      // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma if there are no such arguments.
      if (tokens.empty())
        out.pop_back();
      hasLeftOperand = !tokens.empty();
    } else if (isPasted && !tokens.empty() && paste(out.back(), tokens[0])) {
      tokens = tokens.subspan(1);
    }
    if (tokens.empty())
      continue;
    out.push_back(tokens[0]);
    if (!isPasted)
      out.back().hasSpaceBefore = std::exchange(hasSpaceBefore, false);
    out.insert(out.end(), tokens.begin() + 1, tokens.end());
  }
  return out;
}

Token Expander::stringify(std::span<const Token> tokens, SourceLocation location) {
  std::string text = "\"";
  for (const Token &token : tokens) {
    if (token.hasSpaceBefore && text.size() > 1)
      text += ' ';
    bool isQuoted = token.text.starts_with('"') || token.text.starts_with('\'');
    text += isQuoted ? escape(token.text) : std::string(token.text);
  }
  spend(text.size(), location);
  return {.kind = TokenKind::String, .location = location, .text = sourceMap_.keep(text + '"')};
}

bool Expander::paste(Token &left, const Token &right) {
  std::string_view text = sourceMap_.keep(std::string(left.text).append(right.text));
  spend(text.size() / 4, left.location);
  bool opensComment = text.starts_with("/*") || text.starts_with("//");
  Token token = opensComment ? Token{} : Lexer(text, {}, sourceMap_).nextOnLine();
  if (token.text.size() != text.size() || left.text.empty() || right.text.empty()) {
    sourceMap_.error(left.location,
                     "pasting '" + std::string(left.text) + "' and '" + std::string(right.text) + "' gives no token");
    return false;
  }
  left = {token.kind, left.startsLine, left.hasSpaceBefore, false, left.location, token.text, token.identifier};
  return true;
}

} // namespace krn::frontend
