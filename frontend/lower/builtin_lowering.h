// Spells out a call of a builtin in IR, by the form that its row names.
#pragma once

#include "frontend/check/builtins.h"
#include "ir/builder.h"

namespace krn::frontend {

/// The result means nothing when the call's type is void.
ir::Value *lowerBuiltin(ir::Builder &builder, const BuiltinCall &call, ArrayRef<ir::Value *> arguments);

/// The forms that only compute: from Dot to Reinterpret.
ir::Value *lowerComputation(ir::Builder &builder, const BuiltinCall &call, ArrayRef<ir::Value *> arguments);

} // namespace krn::frontend
