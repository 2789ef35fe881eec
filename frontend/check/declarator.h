// The parts of a declaration, as the parser hands them to the checker.
#pragma once

#include "frontend/check/tree.h"

#include <llvm/ADT/SmallVector.h>

namespace krn::frontend {

struct Attributes {
  unsigned align = 0;
  unsigned vectorLanes = 0;
  unsigned unrollHint = 0;
  unsigned requiredSubGroupSize = 0;
  bool isPacked = false, isOverloadable = false;
  ir::Inlining inlining = ir::Inlining::Default;
  const ir::Size3 *requiredGroupSize = nullptr;
  std::string_view hints; ///< As ir::Function::hints.
};

/// An attribute's name may have two underscores on each side.
inline std::string_view withoutUnderscores(std::string_view name) {
  return name.size() > 4 && name.starts_with("__") && name.ends_with("__") ? name.substr(2, name.size() - 4) : name;
}

enum class Storage : uint8_t { None, Typedef, Extern, Static };

/// What comes before the declarators.
struct Specifiers {
  SourceLocation location{};
  QualifiedType type;
  Spelling spelling;
  Storage storage = Storage::None;
  bool isKernel = false, isInline = false;
  bool isAuto = false;           ///< `__auto_type`: the type is void until an initialiser gives one.
  Type *definedRecord = nullptr; ///< A struct or union whose body is among them.
  Attributes attributes;
};

struct Declarator {
  /// One `*`, `[]` or `()`.
  struct Step {
    enum class Kind : uint8_t { Pointer, Array, Function };
    Kind kind;
    SourceLocation location;
    Qualifiers qualifiers{};
    const Expression *length = nullptr;
    ArrayRef<Variable *> parameters{};
    bool isVariadic = false;
  };

  const Identifier *name = nullptr;
  SourceLocation location{};
  llvm::SmallVector<Step, 2> steps; ///< From the name outwards.
  Attributes attributes;            ///< With those of the specifiers.

  bool isFunction() const { return !steps.empty() && steps.front().kind == Step::Kind::Function; }
};

/// An expression, or a list in braces.
struct InitialiserSyntax {
  /// `.field`, `[index]` or `[index ... last]`
  struct Designator {
    SourceLocation location;
    const Identifier *field;
    const Expression *index, *last = nullptr;
  };

  SourceLocation location{};
  std::vector<Designator> designators;
  const Expression *value = nullptr;
  std::vector<InitialiserSyntax> items;
};

/// A struct's or union's member before layout.
struct FieldDeclaration {
  const Identifier *name;
  SourceLocation location;
  QualifiedType type;
  Attributes attributes;
};

} // namespace krn::frontend
