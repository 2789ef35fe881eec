// The built-in variables that tell a work-item where it is.
#include "driver/builtins/call.h"
#include "driver/builtins/primitives.h"

namespace krn::driver::builtins {

namespace {

Value *query(Call &call, std::string_view primitive, unsigned dimension) {
  return call.query(primitive, call.getInt64Ty(), {call.getInt32(dimension)});
}

template <const std::string_view &Primitive>
Value *ask(Call &call, unsigned dimension) {
  return query(call, Primitive, dimension);
}

Value *globalSize(Call &call, unsigned dimension) {
  Value *groups = query(call, primitive::NumGroups, dimension);
  return call.CreateMul(groups, query(call, primitive::LocalSize, dimension), "", true, true);
}

Value *idWithoutOffset(Call &call, unsigned dimension) {
  Value *id = query(call, primitive::GlobalId, dimension);
  return call.CreateSub(id, query(call, primitive::GlobalOffset, dimension), "", true, true);
}

using Component = Value *(*)(Call &, unsigned dimension);

/// `Outside` is the answer for a dimension that does not exist.
template <Component Read, unsigned Outside>
Value *component(Call &call) {
  Value *result = call.getInt64(Outside);
  if (auto *constant = llvm::dyn_cast<llvm::ConstantInt>(call[0])) {
    if (constant->getValue().ult(3))
      result = Read(call, constant->getZExtValue());
  } else {
    for (unsigned dimension = 0; dimension < 3; ++dimension) {
      Value *matches = call.CreateICmpEQ(call[0], llvm::ConstantInt::get(call[0]->getType(), dimension));
      result = call.CreateSelect(matches, Read(call, dimension), result);
    }
  }
  return call.CreateTrunc(result, call.type);
}

Value *linearId(Call &call, Component id, Component size) {
  Value *result = id(call, 2);
  for (unsigned dimension : {1, 0}) {
    result = call.CreateMul(result, size(call, dimension), "", true, true);
    result = call.CreateAdd(result, id(call, dimension), "", true, true);
  }
  return result;
}

/// A Level Zero launch does not say how many dimensions it has.
Value *workDimensions(Call &call) {
  Value *result = llvm::ConstantInt::get(call.type, 1);
  for (unsigned dimension : {1, 2})
    result = call.CreateSelect(call.CreateICmpUGT(globalSize(call, dimension), call.getInt64(1)),
                               llvm::ConstantInt::get(call.type, dimension + 1), result);
  return result;
}

template <const std::string_view &Primitive>
Value *subGroup(Call &call) {
  return call.CreateZExtOrTrunc(call.query(Primitive, call.getInt32Ty()), call.type);
}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"BuiltInGlobalInvocationId", Whole, component<ask<primitive::GlobalId>, 0>},
    {"BuiltInLocalInvocationId", Whole, component<ask<primitive::LocalId>, 0>},
    {"BuiltInWorkgroupId", Whole, component<ask<primitive::GroupId>, 0>},
    {"BuiltInGlobalOffset", Whole, component<ask<primitive::GlobalOffset>, 0>},
    {"BuiltInGlobalSize", Whole, component<globalSize, 1>},
    {"BuiltInWorkgroupSize", Whole, component<ask<primitive::LocalSize>, 1>},
    {"BuiltInEnqueuedWorkgroupSize", Whole, component<ask<primitive::LocalSize>, 1>},
    {"BuiltInNumWorkgroups", Whole, component<ask<primitive::NumGroups>, 1>},
    {"BuiltInWorkDim", Whole, workDimensions},
    {"BuiltInGlobalLinearId", Whole,
     [](Call &call) { return call.CreateTrunc(linearId(call, idWithoutOffset, globalSize), call.type); }},
    {"BuiltInLocalInvocationIndex", Whole, [](Call &call) { return call.CreateTrunc(localLinearId(call), call.type); }},
    {"BuiltInSubgroupSize", Whole, subGroup<primitive::SubGroupSize>},
    {"BuiltInSubgroupMaxSize", Whole, subGroup<primitive::MaxSubGroupSize>},
    {"BuiltInNumSubgroups", Whole, subGroup<primitive::NumSubGroups>},
    {"BuiltInNumEnqueuedSubgroups", Whole, subGroup<primitive::NumSubGroups>},
    {"BuiltInSubgroupId", Whole, subGroup<primitive::SubGroupId>},
    {"BuiltInSubgroupLocalInvocationId", Whole, subGroup<primitive::SubGroupLocalId>},
};

} // namespace

Value *localLinearId(Call &call) { return linearId(call, ask<primitive::LocalId>, ask<primitive::LocalSize>); }

Value *groupItems(Call &call) {
  Value *items = query(call, primitive::LocalSize, 0);
  for (unsigned dimension : {1, 2})
    items = call.CreateMul(items, query(call, primitive::LocalSize, dimension), "", true, true);
  return items;
}

std::span<const Builtin> workItemBuiltins() { return Table; }

} // namespace krn::driver::builtins
