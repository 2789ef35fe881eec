// Spells out a call of a builtin in IR, by the form that its row names.
#pragma once

#include "frontend/check/builtins.h"
#include "ir/builder.h"

namespace krn::frontend {

/// The result means nothing when the call's type is void.
ir::Value *lowerBuiltin(ir::Builder &builder, const BuiltinCall &call, ArrayRef<ir::Value *> arguments);

/// The forms that are one operation, and those by which work-items meet: barriers, atomics and collectives.
ir::Value *lowerOperation(ir::Builder &builder, const BuiltinCall &call, ArrayRef<ir::Value *> arguments);

/// The forms that only compute: from Dot to Reinterpret.
ir::Value *lowerComputation(ir::Builder &builder, const BuiltinCall &call, ArrayRef<ir::Value *> arguments);

/// Short names for the files that define these.
namespace lowering {
using ir::Builder;
using ir::Op;
using ir::Value;
using Form = Builtin::Form;
using Values = ArrayRef<Value *>;
} // namespace lowering

} // namespace krn::frontend
