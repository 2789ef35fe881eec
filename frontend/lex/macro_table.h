// Macro definitions: reading them, and finding them by name.
#pragma once

#include "frontend/lex/lexer.h"

#include <deque>

namespace krn::frontend {

struct Macro {
  /// A token of the body, with the operators around it folded in.
  struct Piece {
    Token token;
    int parameter = -1;
    bool isStringified = false; ///< After `#`.
    bool isPasted = false;      ///< After `##`.
    bool isRaw = false;         ///< Next to either, so that an argument is not expanded first.
    bool isOptional = false;    ///< Inside `__VA_OPT__`.
  };
  enum class Kind : uint8_t {
    Object,
    Function,
    // These have no body.
    File,
    Line,
    Counter,
    Query, ///< `__has_include` and its like, which only #if understands.
  };

  const Identifier *name = nullptr;
  SourceLocation location{}; ///< Of the name in its definition; nowhere for a predefined macro.
  uint32_t length = 0;       ///< Of the definition, from there.
  Kind kind = Kind::Object;
  bool isVariadic = false; ///< The last parameter takes the remaining arguments.
  bool isExpanding = false;
  std::vector<const Identifier *> parameters;
  std::vector<Piece> body;
};

class MacroTable {
public:
  MacroTable(const Options &options, SourceMap &sourceMap) : options_(options), sourceMap_(sourceMap) {}

  Macro *find(const Identifier *name) {
    return name->index < slots_.size() && slots_[name->index].isKnown ? slots_[name->index].macro : predefine(name);
  }
  /// Reads the rest of a #define line.
  void define(const Token &name, Lexer &lexer);
  /// Makes `name` stand for a macro that `find` once gave, or for none.
  void set(const Identifier *name, Macro *macro);

private:
  struct Slot {
    Macro *macro = nullptr;
    bool isKnown = false; ///< Until then, it may be predefined.
  };
  Macro *predefine(const Identifier *name);
  Macro *read(const Token &name, Lexer &lexer);

  const Options &options_;
  SourceMap &sourceMap_;
  std::vector<Slot> slots_;
  std::deque<Macro> macros_; ///< None is ever freed: a directive may stand among the arguments of a macro in use.
};

} // namespace krn::frontend
