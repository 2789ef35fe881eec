// The builtins that ask which memory a generic pointer points to.
#include "driver/builtins/call.h"
#include "driver/builtins/primitives.h"
#include "driver/kernel_info.h"

#include <spirv/unified1/spirv.hpp>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

/// Global memory is whatever is neither of the other two.
Value *isIn(Call &call, unsigned space) {
  if (space != GlobalSpace)
    return call.query(space == LocalSpace ? primitive::IsLocal : primitive::IsPrivate, call.getInt1Ty(), call[0]);
  Value *isLocal = isIn(call, LocalSpace);
  return call.CreateNot(call.CreateOr(isLocal, isIn(call, PrivateSpace)));
}

Value *castIfIn(Call &call) {
  Value *isInside = isIn(call, call.type->getPointerAddressSpace());
  return call.CreateSelect(isInside, call.CreateAddrSpaceCast(call[0], call.type), Constant::getNullValue(call.type));
}

Value *semantics(Call &call) {
  Value *others = call.CreateSelect(isIn(call, PrivateSpace), call.getInt32(0),
                                    call.getInt32(spv::MemorySemanticsCrossWorkgroupMemoryMask));
  return call.CreateSelect(isIn(call, LocalSpace), call.getInt32(spv::MemorySemanticsWorkgroupMemoryMask), others);
}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"GenericCastToPtrExplicit_ToGlobal", Whole, castIfIn},
    {"GenericCastToPtrExplicit_ToLocal", Whole, castIfIn},
    {"GenericCastToPtrExplicit_ToPrivate", Whole, castIfIn},
    {"GenericPtrMemSemantics", Whole, semantics},
};

} // namespace

std::span<const Builtin> pointerBuiltins() { return Table; }

} // namespace krn::driver::builtins
