// The text ends in a zero and has no spliced lines, so every rule here may look ahead freely.
#include "frontend/lex/lexer.h"

#include "frontend/lex/encoding.h"

#include <array>
#include <cstring>
#include <utility>

namespace krn::frontend {
namespace {

using enum TokenKind;

struct Punctuator {
  std::string_view text;
  TokenKind kind;
};
/// Those with the same first character are together, longest first. A kind's usual spelling comes last.
// clang-format off
constexpr Punctuator punctuators[] = {
    {"%:%:", HashHash}, {"%:", Hash}, {"%>", RightBrace}, {"%=", PercentEqual}, {"%", Percent},
    {"<<=", LessLessEqual}, {"<<", LessLess}, {"<=", LessEqual}, {"<:", LeftBracket}, {"<%", LeftBrace}, {"<", Less},
    {">>=", GreaterGreaterEqual}, {">>", GreaterGreater}, {">=", GreaterEqual}, {">", Greater},
    {":>", RightBracket}, {":", Colon},
    {"...", Ellipsis}, {".", Dot},
    {"##", HashHash}, {"#", Hash},
    {"++", PlusPlus}, {"+=", PlusEqual}, {"+", Plus},
    {"--", MinusMinus}, {"-=", MinusEqual}, {"->", Arrow}, {"-", Minus},
    {"*=", StarEqual}, {"*", Star},
    {"/=", SlashEqual}, {"/", Slash},
    {"&&", AmpAmp}, {"&=", AmpEqual}, {"&", Amp},
    {"||", PipePipe}, {"|=", PipeEqual}, {"|", Pipe},
    {"^=", CaretEqual}, {"^", Caret},
    {"==", EqualEqual}, {"=", Equal},
    {"!=", BangEqual}, {"!", Bang},
    {"(", LeftParen}, {")", RightParen}, {"[", LeftBracket}, {"]", RightBracket}, {"{", LeftBrace}, {"}", RightBrace},
    {",", Comma}, {";", Semicolon}, {"?", Question}, {"~", Tilde},
};
// clang-format on

struct CharacterTraits {
  bool isBlank = false, isDigit = false, isInName = false;
  bool endsSkipping = false;   ///< Could hide or be the end of a line.
  int8_t firstPunctuator = -1; ///< The first entry that starts with it.
};
constexpr auto characterTraits = [] {
  std::array<CharacterTraits, 256> table{};
  for (int at = 0; at < 128; ++at) {
    table[at].isBlank = at == ' ' || at == '\t' || at == '\f' || at == '\v';
    table[at].isDigit = at >= '0' && at <= '9';
    table[at].isInName = table[at].isDigit || ((at | 32) >= 'a' && (at | 32) <= 'z') || at == '_' || at == '$';
    table[at].endsSkipping = at == 0 || at == '\n' || at == '/' || at == '"' || at == '\'';
  }
  for (int at = std::size(punctuators) - 1; at >= 0; --at)
    table[uint8_t(punctuators[at].text[0])].firstPunctuator = int8_t(at);
  return table;
}();

const CharacterTraits &traits(char character) { return characterTraits[uint8_t(character)]; }

const Punctuator *matchPunctuator(const char *at) {
  if (traits(*at).firstPunctuator < 0)
    return nullptr;
  for (const Punctuator *candidate = &punctuators[traits(*at).firstPunctuator];; ++candidate) {
    size_t length = 1;
    while (length < candidate->text.size() && at[length] == candidate->text[length])
      ++length;
    if (length == candidate->text.size())
      return candidate;
  }
}

const char *endOfName(const char *at) {
  while (true) {
    while (traits(*at).isInName)
      ++at;
    if (uint8_t(*at) < 0x80) [[likely]]
      return at;
    auto [character, length] = firstCharacter(at);
    if (!isLetter(character))
      return at;
    at += length;
  }
}

bool isExponentLetter(char character) { return (character | 32) == 'e' || (character | 32) == 'p'; }

const char *endOfNumber(const char *at) {
  while (traits(*at).isInName || *at == '.' || ((*at == '+' || *at == '-') && isExponentLetter(at[-1])))
    ++at;
  return at;
}

/// The closing quote, or the end of the line.
const char *findClosingQuote(const char *at) {
  char quote = *at++;
  while (*at != quote && *at != '\n' && *at)
    at += *at == '\\' && at[1] && at[1] != '\n' ? 2 : 1;
  return at;
}

/// The kind of the token at `at`, and its end.
[[gnu::always_inline]] inline std::pair<TokenKind, const char *> classify(const char *at) {
  if (traits(*at).isDigit || (*at == '.' && traits(at[1]).isDigit))
    return {Number, endOfNumber(at + 1)};
  if (const Punctuator *punctuator = matchPunctuator(at))
    return {punctuator->kind, at + punctuator->text.size()};
  if (const char *end = endOfName(at); end != at)
    return {TokenKind::Identifier, end};
  if (*at == '"' || *at == '\'') {
    const char *end = findClosingQuote(at);
    return *end == *at ? std::pair(*at == '"' ? String : Character, end + 1) : std::pair(Other, end);
  }
  if (*at == '\n' || !*at)
    return {End, at};
  return {Other, at + firstCharacter(at).second};
}

} // namespace

void Lexer::skipBlockComment() {
  if (const char *end = std::strstr(at_ + 2, "*/")) {
    at_ = end + 2;
  } else {
    sourceMap_->fatal(location(), "unterminated comment");
    at_ += std::strlen(at_);
  }
}

inline void Lexer::skipBlanks() {
  const char *from = at_;
  while (true) {
    while (traits(*at_).isBlank)
      ++at_;
    if (at_[0] == '/' && at_[1] == '*')
      skipBlockComment();
    else if (at_[0] == '/' && at_[1] == '/')
      at_ += std::strcspn(at_, "\n");
    else if (at_[0] == '\xEF' && at_[1] == '\xBB' && at_[2] == '\xBF') // The mark of a file joined on to another.
      at_ += 3;
    else
      break;
  }
  hasSpaceBefore_ |= at_ != from;
}

inline Token Lexer::scan() {
  auto [kind, end] = classify(at_);
  Token token{.kind = kind,
              .startsLine = std::exchange(startsLine_, false),
              .hasSpaceBefore = std::exchange(hasSpaceBefore_, false),
              .location = location(),
              .text = {at_, size_t(end - at_)}};
  if (kind == TokenKind::Identifier)
    token.identifier = sourceMap_->intern(token.text);
  at_ = end;
  return token;
}

Token Lexer::next() {
  for (skipBlanks(); *at_ == '\n'; skipBlanks()) {
    ++at_;
    startsLine_ = hasSpaceBefore_ = true;
  }
  return scan();
}

Token Lexer::nextOnLine() {
  skipBlanks();
  return scan();
}

Token Lexer::nextHeaderName() {
  skipBlanks();
  if (*at_ != '"' && *at_ != '<')
    return scan();
  size_t length = 1 + std::strcspn(at_ + 1, *at_ == '"' ? "\"\n" : ">\n");
  if (at_[length] == '\n' || !at_[length])
    return scan();
  Token token{.kind = String, .location = location(), .text = {at_, length + 1}};
  at_ += token.text.size();
  return token;
}

std::string Lexer::restOfLine() {
  std::string text;
  for (Token token = nextOnLine(); !token.is(End); token = nextOnLine())
    text.append(token.hasSpaceBefore && !text.empty() ? " " : "").append(token.text);
  return text;
}

void Lexer::skipToDirective() {
  while (true) {
    while (!traits(*at_).endsSkipping)
      ++at_;
    if (!*at_)
      return;
    if (*at_ == '\n') {
      ++at_;
      skipBlanks();
      startsLine_ = (*at_ == '#' || *at_ == '%') && matchPunctuator(at_)->kind == Hash;
      if (startsLine_)
        return;
    } else if (*at_ == '/' && (at_[1] == '*' || at_[1] == '/')) {
      skipBlanks();
    } else {
      at_ = classify(at_).second;
    }
  }
}

bool wouldMerge(const Token &left, const Token &right) {
  if (left.text.empty() || right.text.empty())
    return false;
  bool opensComment = left.is(Slash) && (right.text[0] == '/' || right.text[0] == '*');
  if (opensComment || (left.is(Dot) && right.is(Dot)))
    return true;
  std::string joined = std::string(left.text).append(right.text);
  return classify(joined.c_str()).second != joined.c_str() + left.text.size();
}

std::string_view spelling(TokenKind kind) {
  constexpr std::string_view words[] = {"end of file", "identifier", "number",         "character constant",
                                        "string",      "#pragma",    "end of #pragma", "stray character"};
  std::string_view text = kind <= Other ? words[size_t(kind)] : "";
  for (const Punctuator &punctuator : punctuators)
    if (punctuator.kind == kind)
      text = punctuator.text;
  return text;
}

} // namespace krn::frontend
