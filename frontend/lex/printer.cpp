// The preprocessor's output as text that compiles to the same program, with the same line numbers.
#include "frontend/lex/expander.h"
#include "frontend/lex/preprocessor.h"

namespace krn::frontend {
namespace {

class Printer {
public:
  explicit Printer(const SourceMap &sourceMap) : sourceMap_(sourceMap) {}

  void print(const Token &token) {
    if (token.is(TokenKind::Pragma)) {
      moveTo(sourceMap_.position(token.location));
      text_ += "#pragma ";
    } else if (token.is(TokenKind::PragmaEnd)) {
      endLine();
    } else {
      if (token.startsLine || isAtLineStart()) {
        Position position = sourceMap_.position(token.location);
        moveTo(position);
        if (token.startsLine && position.column <= maxIndent)
          text_.append(position.column - 1, ' ');
      } else if (text_.back() != ' ' && (token.hasSpaceBefore || wouldMerge(previous_, token))) {
        text_ += ' ';
      }
      text_ += token.text;
    }
    previous_ = token;
  }

  std::string finish() {
    endLine();
    return std::move(text_);
  }

private:
  static constexpr unsigned maxBlankLines = 8, maxIndent = 80;

  bool isAtLineStart() const { return text_.empty() || text_.back() == '\n'; }

  void endLine() {
    if (!isAtLineStart()) {
      text_ += '\n';
      ++position_.line;
    }
  }

  void moveTo(Position target) {
    endLine();
    if (target.file == position_.file && target.line - position_.line <= maxBlankLines)
      text_.append(target.line - position_.line, '\n');
    else
      text_ += "#line " + std::to_string(target.line) + ' ' + asStringLiteral(target.file->text) + '\n';
    position_ = target;
  }

  const SourceMap &sourceMap_;
  std::string text_;
  Position position_;
  Token previous_;
};

} // namespace

std::string printTokens(Preprocessor &preprocessor, const SourceMap &sourceMap) {
  Printer printer(sourceMap);
  for (Token token = preprocessor.next(); !token.is(TokenKind::End); token = preprocessor.next())
    printer.print(token);
  return printer.finish();
}

} // namespace krn::frontend
