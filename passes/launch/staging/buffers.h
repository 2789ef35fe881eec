// Which buffer a pointer leads into, and whether anything can write there during the launch.
#pragma once

#include "passes/analysis/aliases.h"
#include "passes/analysis/summary.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {

/// Whether an instruction touches no buffer and no image.
inline bool staysInGroup(const ir::Instruction &access) {
  return llvm::all_of(access.operands(), [](const ir::Value *operand) {
    const ir::Type type = operand->type();
    return type.isPointer() ? type.space() == ir::Space::Private || type.space() == ir::Space::Local : !type.isImage();
  });
}

class Buffers {
public:
  explicit Buffers(const ir::Function &kernel) : usages_(summarise(kernel).parameters) {}

  /// The parameter that a pointer to global or constant memory comes from, or null.
  ir::Parameter *of(ir::Value *pointer) {
    const ir::Space space = pointer->type().space();
    const bool isOutside = space == ir::Space::Global || space == ir::Space::Constant;
    return isOutside ? llvm::dyn_cast_or_null<ir::Parameter>(aliases_.objectOf(pointer)) : nullptr;
  }
  /// Whether a load gives the same for every work-item, at any time during the launch.
  bool isSteady(const ir::Instruction &load) {
    if (!load.is(ir::Op::Load) || load.isVolatile)
      return false;
    const ir::Parameter *buffer = of(load.operand(0));
    return load.operand(0)->type().space() == ir::Space::Constant ||
           (buffer && buffer->noAlias && !usages_[buffer->index()].isWritten);
  }

private:
  std::vector<ParameterUsage> usages_;
  Aliases aliases_;
};

} // namespace krn::passes
