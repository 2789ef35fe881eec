// What each name means at the current point of the program.
#pragma once

#include "frontend/check/tree.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::frontend {

struct Symbol {
  /// An Invalid name has been reported already. Struct, Union and Enum are tags.
  enum class Kind : uint8_t { None, Invalid, Variable, Function, Typedef, Enumerator, Struct, Union, Enum };

  Kind kind = Kind::None;
  unsigned depth = 0; ///< Of its scope.
  SourceLocation location{};
  Variable *variable = nullptr;
  QualifiedType type{};
  Type *record = nullptr;
  const Expression *value = nullptr; ///< An enumerator's.
};

/// One name space. The innermost meaning of each name is in an array, and leaving a scope puts back what it hid.
class Scopes {
public:
  unsigned depth() const { return starts_.size(); }
  void enter() { starts_.push_back(hidden_.size()); }
  void leave() {
    for (; hidden_.size() > starts_.back(); hidden_.pop_back())
      symbols_[hidden_.back().first->index] = hidden_.back().second;
    starts_.pop_back();
  }

  Symbol find(const Identifier *name) const { return name->index < symbols_.size() ? symbols_[name->index] : Symbol{}; }
  bool isInCurrentScope(const Symbol &symbol) const {
    return symbol.kind != Symbol::Kind::None && symbol.depth == depth();
  }

  void declare(const Identifier *name, Symbol symbol) {
    if (name->index >= symbols_.size())
      symbols_.resize(name->index + 1);
    hidden_.emplace_back(name, symbols_[name->index]);
    symbol.depth = depth();
    symbols_[name->index] = symbol;
  }

  /// Every name in scope, oldest first, perhaps more than once.
  auto names() const { return llvm::make_first_range(hidden_); }

private:
  std::vector<Symbol> symbols_;
  std::vector<std::pair<const Identifier *, Symbol>> hidden_;
  std::vector<size_t> starts_;
};

} // namespace krn::frontend
