// Broadcasts, reductions and scans over a work-group, through local memory. Each begins with a barrier, so that nobody
// is still reading what the last one left there.
#include "driver/builtins/groups.h"
#include "driver/builtins/primitives.h"
#include "driver/kernel_info.h"

#include <spirv/unified1/spirv.hpp>

#include <llvm/IR/Module.h>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

void barrier(Call &call) { call.convergent(primitive::Barrier, call.getVoidTy()); }

/// Room for a scalar of any type from each sub-group.
Value *scratch(Call &call) {
  constexpr StringLiteral Name = "krn.group_scratch";
  if (GlobalVariable *variable = call.module().getNamedGlobal(Name))
    return variable;
  Type *type = ArrayType::get(call.getInt64Ty(), GroupScratchBytes / sizeof(uint64_t));
  return new GlobalVariable(call.module(), type, false, GlobalValue::InternalLinkage, UndefValue::get(type), Name,
                            nullptr, GlobalValue::NotThreadLocal, LocalSpace);
}

/// Between two barriers the CPU runs a group's work-items in the order of their linear ids, and its local atomics are
/// plain instructions. So an atomic update gives each the exclusive scan, with the same bits at every vector width.
Value *combineInOrder(Call &call, Value *value, Combiner combiner, uint64_t operation) {
  call.storeIf(call.CreateIsNull(localLinearId(call)), combiner.identity(value->getType()), scratch(call));
  Value *before =
      call.CreateAtomicRMW(combiner.operation, scratch(call), value, MaybeAlign(), AtomicOrdering::Monotonic);
  if (operation != spv::GroupOperationReduce)
    return operation == spv::GroupOperationExclusiveScan ? before : combiner.apply(call, before, value);
  barrier(call);
  return call.CreateLoad(value->getType(), scratch(call));
}

/// Each sub-group publishes its total, and each work-item adds up those that it needs.
Value *combineBySubGroups(Call &call, Value *value, Combiner combiner, uint64_t operation) {
  Type *type = value->getType(), *word = call.getInt32Ty();
  const bool isReduction = operation == spv::GroupOperationReduce;
  Value *own = call.query(primitive::SubGroupId, word), *lane = ownLane(call), *one = call.getInt32(1);
  Value *scan = combineInSubGroup(call, value, combiner, spv::GroupOperationInclusiveScan);
  Value *isLast = call.CreateICmpEQ(call.CreateAdd(lane, one), call.query(primitive::SubGroupSize, word));
  call.storeIf(isLast, scan, call.CreateGEP(type, scratch(call), own));
  barrier(call);
  if (operation == spv::GroupOperationExclusiveScan) {
    Value *below = shuffle(call, scan, call.CreateSub(lane, one), Members::All);
    scan = call.CreateSelect(call.CreateIsNull(lane), combiner.identity(type), below);
  }
  Value *end = isReduction ? call.query(primitive::NumSubGroups, word) : own;
  Call::State state{call.getInt32(0), combiner.identity(type)};
  call.loop(
      state, [&](const Call::State &now) { return call.CreateICmpULT(now[0], end); },
      [&](const Call::State &now) -> Call::State {
        Value *total = call.CreateLoad(type, call.CreateGEP(type, scratch(call), now[0]));
        return {call.CreateAdd(now[0], one), combiner.apply(call, now[1], total)};
      });
  return isReduction ? state[1] : combiner.apply(call, state[1], scan);
}

} // namespace

Value *combineInWorkGroup(Call &call, Value *value, Combiner combiner, uint64_t operation) {
  barrier(call);
  // Halves are combined as floats, so that a long sum keeps its precision.
  Value *wide = value->getType()->isHalfTy() ? call.CreateFPExt(value, call.getFloatTy()) : value;
  Value *result = (call.target == Target::Cpu ? combineInOrder : combineBySubGroups)(call, wide, combiner, operation);
  return call.CreateFPTrunc(result, value->getType());
}

Value *broadcastInWorkGroup(Call &call, Value *value, Value *localId) {
  Value *isSource = call.getTrue();
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    Value *wanted = dimension >= laneCount(localId->getType()) ? call.getInt64(0)
                    : localId->getType()->isVectorTy()         ? call.CreateExtractElement(localId, dimension)
                                                               : localId;
    Value *own = call.query(primitive::LocalId, call.getInt64Ty(), call.getInt32(dimension));
    isSource = call.CreateAnd(call.CreateICmpEQ(own, call.CreateZExt(wanted, call.getInt64Ty())), isSource);
  }
  barrier(call);
  call.storeIf(isSource, value, scratch(call));
  barrier(call);
  return call.CreateLoad(value->getType(), scratch(call));
}

} // namespace krn::driver::builtins
