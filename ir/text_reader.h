// The words of the IR's text form, for the parser. The form is line by line, and `;` starts a comment.
#pragma once

#include "ir/module.h"

namespace krn::ir {

class TextReader {
public:
  /// Thrown at the first mistake.
  struct Error {
    const char *at;
    std::string message;
  };

  explicit TextReader(llvm::StringRef text) : rest_(text) { skipSpace(); }

  const char *position() const { return rest_.data(); }
  [[noreturn]] void fail(std::string message) const { throw Error{position(), std::move(message)}; }

  bool isAtEnd() const { return rest_.empty(); }
  bool isAtLineEnd() const { return isAtEnd() || peek() == '\n'; }
  char peek() const { return rest_.empty() ? '\0' : rest_.front(); }
  void skipBlankLines();
  void endLine();

  bool accept(char punctuation);
  void expect(char punctuation);
  bool accept(llvm::StringRef keyword);
  void expect(llvm::StringRef keyword);

  llvm::StringRef peekWord() const;
  llvm::StringRef word(const char *what);
  std::string string();
  /// After the sigil, a word or a string.
  std::string name(char sigil);
  uint64_t number(uint64_t limit = UINT64_MAX);
  /// Decimal, from the least signed value to the greatest unsigned one of that width, or hexadecimal.
  uint64_t integer(unsigned bits);
  std::optional<Type> acceptType();
  Type type();
  /// What follows a constant's type.
  Constant *constant(Type type, Module &module);

private:
  void advance(size_t count);
  void skipSpace();
  uint64_t lane(Type type, Module &module);

  llvm::StringRef rest_;
};

} // namespace krn::ir
