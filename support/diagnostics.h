// How the compiler reports bad input, and its own broken invariants.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace krn {

enum class Severity : uint8_t { Note, Warning, Error };

/// One message. A note belongs to the error or warning before it.
struct Diagnostic {
  Severity severity = Severity::Error;
  std::string file;    ///< Empty when the message is about no file.
  unsigned line = 0;   ///< From 1; 0 when it is about the whole file.
  unsigned column = 0; ///< From 1, in bytes of `sourceLine`.
  std::string message;
  std::string sourceLine; ///< Shown with a caret, when not empty.
};

/// The messages of one compilation, in order.
class Diagnostics {
public:
  void report(Diagnostic diagnostic);
  /// An error with no place in any file.
  void error(std::string message) { report({.message = std::move(message)}); }

  bool hasErrors() const { return errorCount_ != 0; }
  unsigned errorCount() const { return errorCount_; }
  const std::vector<Diagnostic> &all() const { return diagnostics_; }

  /// Every message as `file:line:column: error: message`, followed by the source line and a caret.
  std::string render(bool colour = false) const;

private:
  std::vector<Diagnostic> diagnostics_;
  unsigned errorCount_ = 0;
};

/// A fault in krn itself. It is thrown, not aborted on, because the compiler lives in somebody else's process.
class InternalError : public std::logic_error {
public:
  explicit InternalError(const std::string &what) : std::logic_error("internal compiler error: " + what) {}
};

inline void invariant(bool holds, const char *claim) {
  if (!holds) [[unlikely]]
    throw InternalError(claim);
}

} // namespace krn
