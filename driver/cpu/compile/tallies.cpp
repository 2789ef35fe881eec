// The table is a direct-mapped cache: an address has one place in it, which holds the updates so far, combined.
#include "driver/cpu/compile/tallies.h"

#include "driver/cpu/calls.h"
#include "driver/kernel_info.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// Enough for the usual histograms, yet quick to clear for each tile and small beside the first-level cache.
constexpr uint64_t Places = 1024;

bool canCombine(const AtomicRMWInst &update) {
  using enum AtomicRMWInst::BinOp;
  return update.use_empty() && update.getOrdering() == AtomicOrdering::Monotonic &&
         is_contained({Add, Sub, And, Or, Xor, Min, Max, UMin, UMax}, update.getOperation());
}

bool areAlike(const AtomicRMWInst *left, const AtomicRMWInst *right) {
  return left->getOperation() == right->getOperation() && left->getType() == right->getType();
}

/// Nothing if `buffer` has any other use.
std::vector<AtomicRMWInst *> updatesThrough(const Argument &buffer) {
  std::vector<AtomicRMWInst *> updates;
  for (SmallVector<const Value *> pending{&buffer}; !pending.empty();)
    for (const Use &use : pending.pop_back_val()->uses()) {
      auto *update = dyn_cast<AtomicRMWInst>(use.getUser());
      if (isa<GetElementPtrInst, BitCastInst>(use.getUser()))
        pending.push_back(use.getUser());
      else if (update && canCombine(*update))
        updates.push_back(update);
      else
        return {};
    }
  return updates;
}

bool isGlobalPointer(const Value *value) {
  return value->getType()->isPointerTy() && value->getType()->getPointerAddressSpace() == GlobalSpace;
}

/// Whether a work-item could learn that another has made its updates, other than at a barrier.
bool signals(const Instruction &instruction) {
  return isa<FenceInst>(instruction) || instruction.isVolatile() ||
         (instruction.isAtomic() && !instruction.use_empty());
}

/// Whether all that the kernel does to a launch's memory is updates like `updates`, accesses of these buffers, and
/// plain accesses that come before all updates. If one of the last met another work-item's update, the two would race.
bool onlyUpdatesOrUses(Function &kernel, ArrayRef<AtomicRMWInst *> updates, ArrayRef<const Argument *> buffers) {
  const AtomicRMWInst &model = *updates.front();
  const bool isSilent = none_of(instructions(kernel), signals);
  auto comesFirst = [&](const Instruction &access) {
    return isSilent && isa<LoadInst, StoreInst>(access) && !access.isAtomic() &&
           none_of(updates, [&](const Instruction *update) { return isPotentiallyReachable(update, &access); });
  };
  return all_of(instructions(kernel), [&](const Instruction &access) {
    const auto *update = dyn_cast<AtomicRMWInst>(&access);
    if (!access.mayReadOrWriteMemory() || (update && canCombine(*update) && areAlike(update, &model)))
      return true;
    if (isa<CallInst>(access) && !isa<IntrinsicInst>(access) && primitiveOf(&access).empty())
      return false;
    if (comesFirst(access))
      return true;
    return all_of(access.operand_values(), [&](const Value *operand) {
      if (!operand->getType()->isPointerTy() || operand->getType()->getPointerAddressSpace() == LocalSpace)
        return true;
      const Value *object = getUnderlyingObject(operand, /*MaxLookup=*/0);
      const auto *variable = dyn_cast<GlobalVariable>(object);
      return isa<AllocaInst, Function>(object) || (variable && variable->isConstant()) || is_contained(buffers, object);
    });
  });
}

/// After such a fence, the host or another kernel may be told that the updates are there.
bool hasDeviceFence(Function &function) {
  return any_of(collect<FenceInst>(function),
                [](FenceInst *fence) { return fence->getSyncScopeID() == SyncScope::System; });
}

class Table {
public:
  Table(Function &entry, const AtomicRMWInst &model)
      : builder_(entry.getContext()), operation_(model.getOperation()), type_(model.getType()),
        pointer_(model.getPointerOperand()->getType()),
        addresses_(createVariable(entry, ArrayType::get(pointer_, Places))),
        totals_(createVariable(entry, ArrayType::get(type_, Places))) {
    builder_.SetInsertPoint(addresses_->getNextNode());
    builder_.CreateMemSet(addresses_, builder_.getInt8(0), bytesOf(*addresses_), addresses_->getAlign());
  }

  void absorb(AtomicRMWInst &update) {
    builder_.SetInsertPoint(&update);
    Value *address = update.getPointerOperand(), *operand = update.getValOperand();
    Value *number = builder_.CreateLShr(builder_.CreatePtrToInt(address, builder_.getInt64Ty()),
                                        Log2_32(type_->getIntegerBitWidth() / 8));
    Value *place = builder_.CreateAnd(number, Places - 1);
    Instruction *hit = nullptr, *miss = nullptr;
    SplitBlockAndInsertIfThenElse(builder_.CreateICmpEQ(addressAt(place), address), &update, &hit, &miss,
                                  MDBuilder(update.getContext()).createBranchWeights(16, 1));
    builder_.SetInsertPoint(hit);
    lowerAtomicRMWInst(builder_.CreateAtomicRMW(operation_ == AtomicRMWInst::Sub ? AtomicRMWInst::Add : operation_,
                                                builder_.CreateGEP(type_, totals_, place), operand, MaybeAlign(),
                                                AtomicOrdering::Monotonic));
    passOn(place, miss);
    builder_.CreateStore(address, builder_.CreateGEP(pointer_, addresses_, place));
    builder_.CreateStore(operand, builder_.CreateGEP(type_, totals_, place));
    update.eraseFromParent();
  }

  void passOnAll(Instruction &before) {
    BasicBlock *start = before.getParent(), *loop = start->splitBasicBlock(&before),
               *end = loop->splitBasicBlock(&before);
    Instruction *onward = loop->getTerminator();
    builder_.SetInsertPoint(onward);
    PHINode *place = builder_.CreatePHI(builder_.getInt64Ty(), 2);
    passOn(place, onward);
    Value *next = builder_.CreateNUWAdd(place, builder_.getInt64(1));
    place->addIncoming(builder_.getInt64(0), start);
    place->addIncoming(next, onward->getParent());
    replace(onward, builder_.CreateCondBr(builder_.CreateICmpULT(next, builder_.getInt64(Places)), loop, end));
  }

private:
  Value *addressAt(Value *place) {
    return builder_.CreateLoad(pointer_, builder_.CreateGEP(pointer_, addresses_, place));
  }

  /// Leaves the builder at `before`.
  void passOn(Value *place, Instruction *before) {
    builder_.SetInsertPoint(before);
    Value *address = addressAt(place);
    builder_.SetInsertPoint(
        SplitBlockAndInsertIfThen(builder_.CreateIsNotNull(address), before, /*Unreachable=*/false));
    Value *total = builder_.CreateLoad(type_, builder_.CreateGEP(type_, totals_, place));
    builder_.CreateAtomicRMW(operation_, address, total, MaybeAlign(), AtomicOrdering::Monotonic);
    builder_.SetInsertPoint(before);
  }

  IRBuilder<> builder_;
  AtomicRMWInst::BinOp operation_;
  Type *type_, *pointer_;
  AllocaInst *addresses_, *totals_;
};

} // namespace

std::vector<const Argument *> separateBuffers(Function &kernel) {
  std::vector<const Argument *> buffers;
  for (const Argument &parameter : kernel.args())
    if (parameter.hasNoAliasAttr() && isGlobalPointer(&parameter))
      buffers.push_back(&parameter);
  return buffers;
}

bool markTallies(Function &kernel, ArrayRef<const Argument *> buffers) {
  const AtomicRMWInst *model = nullptr; // There is one table, for one kind of update.
  for (const Argument &buffer : kernel.args()) {
    const std::vector<AtomicRMWInst *> updates =
        isGlobalPointer(&buffer) ? updatesThrough(buffer) : std::vector<AtomicRMWInst *>();
    if (updates.empty() || any_of(*kernel.getParent(), hasDeviceFence) ||
        !all_of(updates, [&](const AtomicRMWInst *each) { return areAlike(each, model ? model : updates[0]); }) ||
        !(is_contained(buffers, &buffer) || onlyUpdatesOrUses(kernel, updates, buffers)))
      continue;
    model = updates[0];
    for (AtomicRMWInst *update : updates)
      update->setMetadata(TallyMark, MDNode::get(kernel.getContext(), {}));
  }
  return model != nullptr;
}

void keepTallies(Function &entry) {
  std::vector<AtomicRMWInst *> updates = collect<AtomicRMWInst>(entry);
  std::erase_if(updates, [](const AtomicRMWInst *update) { return !update->getMetadata(TallyMark); });
  if (updates.empty())
    return;
  Table table(entry, *updates[0]);
  for (AtomicRMWInst *update : updates)
    table.absorb(*update);
  for (ReturnInst *exit : collect<ReturnInst>(entry))
    table.passOnAll(*exit);
}

} // namespace krn::driver::cpu
