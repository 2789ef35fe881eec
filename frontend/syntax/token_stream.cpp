// Keywords, the pragmas that need no parser, and recovery from syntax errors.
#include "frontend/syntax/token_stream.h"

#include "frontend/lex/lexer.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::frontend {
namespace {

using K = Keyword;

// clang-format off
constexpr std::pair<std::string_view, Keyword> keywordSpellings[] = {
    {"void", K::Void}, {"bool", K::Bool}, {"_Bool", K::Bool}, {"char", K::Char}, {"short", K::Short}, {"int", K::Int},
    {"long", K::Long}, {"float", K::Float}, {"double", K::Double}, {"signed", K::Signed}, {"__signed__", K::Signed},
    {"unsigned", K::Unsigned}, {"struct", K::Struct}, {"union", K::Union}, {"enum", K::Enum},
    {"typeof", K::Typeof}, {"__typeof", K::Typeof}, {"__typeof__", K::Typeof},
    {"const", K::Const}, {"__const", K::Const}, {"__const__", K::Const},
    {"volatile", K::Volatile}, {"__volatile", K::Volatile}, {"__volatile__", K::Volatile},
    {"restrict", K::Restrict}, {"__restrict", K::Restrict}, {"__restrict__", K::Restrict},
    {"private", K::Private}, {"__private", K::Private}, {"global", K::Global}, {"__global", K::Global},
    {"constant", K::Constant}, {"__constant", K::Constant}, {"local", K::Local}, {"__local", K::Local},
    {"__generic", K::Generic}, {"read_only", K::ReadOnly}, {"__read_only", K::ReadOnly},
    {"write_only", K::WriteOnly}, {"__write_only", K::WriteOnly},
    {"read_write", K::ReadWrite}, {"__read_write", K::ReadWrite},
    {"__attribute__", K::Attribute}, {"__attribute", K::Attribute},
    {"typedef", K::Typedef}, {"extern", K::Extern}, {"static", K::Static}, {"auto", K::Auto}, {"register", K::Auto},
    {"inline", K::Inline}, {"__inline", K::Inline}, {"__inline__", K::Inline},
    {"kernel", K::Kernel}, {"__kernel", K::Kernel}, {"_Static_assert", K::StaticAssert},
    {"_Complex", K::Unsupported}, {"_Imaginary", K::Unsupported}, {"_Atomic", K::Unsupported},
    {"_Thread_local", K::Unsupported}, {"__int128", K::Unsupported},
    {"if", K::If}, {"else", K::Else}, {"while", K::While}, {"do", K::Do}, {"for", K::For}, {"switch", K::Switch},
    {"case", K::Case}, {"default", K::Default}, {"break", K::Break}, {"continue", K::Continue}, {"goto", K::Goto},
    {"return", K::Return}, {"asm", K::Asm}, {"__asm", K::Asm}, {"__asm__", K::Asm},
    {"sizeof", K::Sizeof}, {"_Alignof", K::Alignof}, {"__alignof", K::Alignof}, {"__alignof__", K::Alignof},
    {"vec_step", K::VecStep}, {"__builtin_offsetof", K::Offsetof}, {"__signed", K::Signed},
    {"__auto_type", K::AutoType}, {"_Alignas", K::Alignas}, {"__label__", K::LocalLabel}, {"_Generic", K::Selection},
    {"__builtin_choose_expr", K::ChooseExpr}, {"__builtin_types_compatible_p", K::TypesCompatible},
    {"__builtin_constant_p", K::ConstantP}, {"__builtin_assume", K::Assume}, {"__builtin_astype", K::AsType},
    {"__builtin_convertvector", K::ConvertVector}, {"__builtin_shufflevector", K::ShuffleVector},
    {"__extension__", K::Ignored}, {"_Noreturn", K::Ignored}, {"generic", K::Generic}};
// clang-format on

bool endsPragma(const Token &token) { return token.is(TokenKind::PragmaEnd) || token.is(TokenKind::End); }

/// Whether a pragma, given as its words with a space after each, is one of other compilers that must not be ignored.
bool changesMeaning(std::string_view words) {
  constexpr std::string_view starts[] = {"OPENCL SELECT_ROUNDING_MODE ",
                                         "STDC FENV_ROUND ",
                                         "align ",
                                         "options align ",
                                         "clang attribute ",
                                         "clang fp eval_method ",
                                         "ms_struct ",
                                         "redefine_extname ",
                                         "scalar_storage_order "};
  bool asksForDefault = words.ends_with(" rte ") || words.ends_with(" FE_TONEAREST ");
  return !asksForDefault && llvm::any_of(starts, [&](std::string_view start) { return words.starts_with(start); });
}

} // namespace

bool isKeyword(std::string_view word) {
  return llvm::any_of(keywordSpellings, [&](const auto &spelt) { return spelt.first == word; });
}

TokenStream::TokenStream(Preprocessor &preprocessor, SourceMap &sourceMap, const Options &options, bool &enablesHalf)
    : preprocessor_(preprocessor), sourceMap_(sourceMap), enablesHalf_(enablesHalf) {
  for (auto [text, word] : keywordSpellings) {
    unsigned index = sourceMap.intern(text)->index;
    keywords_.resize(std::max<size_t>(keywords_.size(), index + 1));
    keywords_[index] = text == "generic" && options.languageVersion < 200 ? K::None : word;
  }
  current_ = fetch();
}

Token TokenStream::fetch() {
  while (true) {
    Token token = preprocessor_.next();
    if (keyword(token) == K::Ignored)
      continue;
    if (!token.is(TokenKind::Pragma))
      return token;
    if (std::optional<Token> kept = pragma())
      return *kept;
  }
}

std::optional<Token> TokenStream::pragma() {
  Token first = preprocessor_.next();
  if (first.text == "unroll" || first.text == "nounroll" || first.text == "pack") {
    first.kind = TokenKind::Pragma;
    return first;
  }
  std::string words;
  for (Token token = first; !endsPragma(token); token = preprocessor_.next())
    words.append(token.text).append(" ");
  llvm::StringRef rest = words;
  bool isStandard = rest.consume_front("OPENCL ") || rest.consume_front("STDC ");
  if (isStandard && rest.consume_front("EXTENSION ")) {
    extensionPragma(rest, first.location);
    return std::nullopt;
  }
  bool isClangs = words.starts_with("clang fp ") && rest.contains("contract ( ");
  if (isClangs || (isStandard && rest.consume_front("FP_CONTRACT "))) {
    bool isOff = isClangs ? rest.contains("contract ( off )") : rest == "OFF ";
    if (!isClangs && !isOff && rest != "ON " && rest != "DEFAULT ")
      sourceMap_.error(first.location, "expected 'ON', 'OFF' or 'DEFAULT' after FP_CONTRACT");
    return Token{.kind = TokenKind::Pragma, .location = first.location, .text = isOff ? "contract-off" : "contract-on"};
  }
  if (changesMeaning(words) || (first.text == "float_control" && preprocessor_.isDefined("__FAST_RELAXED_MATH__")))
    sourceMap_.error(first.location, "this pragma would change what the program means, and is not supported");
  return std::nullopt;
}

/// EXTENSION name : (enable | disable)
void TokenStream::extensionPragma(llvm::StringRef words, SourceLocation location) {
  auto [name, action] = words.split(" : ");
  if (name.contains(' ') || (action != "enable " && action != "disable "))
    return sourceMap_.warning(location, "expected 'NAME : enable' or 'NAME : disable'; the pragma is ignored");
  if (name == "cl_khr_fp16" || name == "all")
    enablesHalf_ = action == "enable ";
  if (name != "all" && (!std::string_view(name).starts_with("cl_") || !preprocessor_.isDefined(name)))
    sourceMap_.warning(location, "extension '" + name.str() + "' is not supported");
}

const Token &TokenStream::lookahead() {
  if (!lookahead_)
    lookahead_ = fetch();
  return *lookahead_;
}

Token TokenStream::take() {
  switch (current_.kind) {
  case TokenKind::LeftBrace: ++depth_.braces; break;
  case TokenKind::RightBrace: depth_.braces -= depth_.braces != 0; break;
  case TokenKind::LeftParen: ++depth_.parentheses; break;
  case TokenKind::RightParen: depth_.parentheses -= depth_.parentheses != 0; break;
  default: break;
  }
  if (transcript)
    transcript->append(!transcript->empty() && (current_.hasSpaceBefore || current_.startsLine), ' ')
        .append(current_.text);
  previous_ = current_;
  current_ = lookahead_ ? *lookahead_ : fetch();
  lookahead_.reset();
  return previous_;
}

Token TokenStream::expect(TokenKind kind) {
  if (!at(kind))
    expected("'" + std::string(spelling(kind)) + "'");
  return take();
}

Token TokenStream::expectName() {
  if (atName())
    return take();
  // In `int local = 1`, the name has been taken for a qualifier.
  Keyword last = keyword(previous_);
  bool wasQualifier = (last >= K::Private && last <= K::ReadWrite) || last == K::Kernel;
  if (!at(TokenKind::Identifier) && !wasQualifier)
    expected("a name");
  const Token &word = at(TokenKind::Identifier) ? current_ : previous_;
  fail(word.location, "expected a name, but '" + std::string(word.text) + "' is a keyword");
}

/// Just past the last token, if that is in a file. The place after a macro's body belongs to something else.
SourceLocation TokenStream::endOfPrevious() const {
  SourceLocation end{uint32_t(previous_.location) + uint32_t(previous_.text.size())};
  return SourceMap::isInMacro(previous_.location) ? previous_.location : end;
}

void TokenStream::expectSemicolon() {
  if (accept(TokenKind::Semicolon))
    return;
  if (!current_.startsLine && !at(TokenKind::RightBrace))
    expected("';'");
  sourceMap_.error(endOfPrevious(), "expected ';'");
}

void TokenStream::expected(std::string_view what) {
  std::string message = "expected " + std::string(what);
  if (at(TokenKind::End) && std::exchange(hasFailedAtEnd_, true))
    throw SyntaxError();
  if (at(TokenKind::End))
    fail(endOfPrevious(), message + " at the end of the file");
  if (at(TokenKind::PragmaEnd))
    fail(endOfPrevious(), message + " at the end of the pragma");
  fail(location(),
       message + " before '" + (at(TokenKind::Pragma) ? "#pragma " : "") + std::string(current_.text) + "'");
}

void TokenStream::fail(SourceLocation location, std::string message) {
  sourceMap_.error(location, std::move(message));
  throw SyntaxError();
}

void TokenStream::recover(Depth start, Skipping what) {
  transcript = nullptr;
  while (!at(TokenKind::End) && !(at(TokenKind::RightBrace) && depth_.braces == start.braces && start.braces != 0)) {
    TokenKind taken = take().kind;
    if (depth_.braces > start.braces)
      continue;
    bool isInHead = what == Skipping::For && depth_.parentheses > start.parentheses;
    // After a brace, a name on the same line is the declarator of a struct.
    bool continues = at(TokenKind::Semicolon) || at(TokenKind::RightParen) || at(TokenKind::Comma) ||
                     (atName() && !current_.startsLine);
    bool ends = (taken == TokenKind::Semicolon && !isInHead) || (taken == TokenKind::RightBrace && !continues);
    if (ends && !at(Keyword::Else))
      break;
  }
  hasFailedAtEnd_ |= at(TokenKind::End);
  depth_.parentheses = start.parentheses;
}

void TokenStream::skipParenthesised() {
  for (unsigned inside = depth_.parentheses; depth_.parentheses >= inside; take())
    if (at(TokenKind::End) || at(TokenKind::Semicolon))
      expected("')'");
}

void TokenStream::skipPragma() {
  while (!endsPragma(take())) {
  }
}

} // namespace krn::frontend
