// The work-item, barrier and sub-group primitives on a GPU: a group is a block and a sub-group is a warp, or part of
// one.
#include "driver/builtins/primitives.h"
#include "driver/cuda/abi.h"
#include "driver/cuda/ptx.h"
#include "driver/error.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace krn::driver::cuda {
namespace {

using namespace llvm;

using Registers = std::array<Intrinsic::ID, 3>;
constexpr Registers ThreadId{Intrinsic::nvvm_read_ptx_sreg_tid_x, Intrinsic::nvvm_read_ptx_sreg_tid_y,
                             Intrinsic::nvvm_read_ptx_sreg_tid_z};
constexpr Registers BlockSize{Intrinsic::nvvm_read_ptx_sreg_ntid_x, Intrinsic::nvvm_read_ptx_sreg_ntid_y,
                              Intrinsic::nvvm_read_ptx_sreg_ntid_z};
constexpr Registers BlockId{Intrinsic::nvvm_read_ptx_sreg_ctaid_x, Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                            Intrinsic::nvvm_read_ptx_sreg_ctaid_z};
constexpr Size3 MaxBlockSize{1024, 1024, 64};
constexpr uint32_t MaxGroupCount = INT32_MAX;

/// Builds each value in 32 bits and with its range, from which LLVM narrows the kernel's `size_t` arithmetic.
class Lowering {
public:
  Lowering(Function &entry, const KernelInfo &info)
      : builder_(entry.getContext()), state_(entry.getArg(entry.arg_size() - 1)), required_(info.requiredGroupSize),
        width_(subGroupSizeOf(info)) {
    findWholeBlocks(entry);
  }

  /// What replaces `call`, or null if it is no primitive.
  Value *lower(CallInst &call) {
    builder_.SetInsertPoint(&call);
    std::string_view name = call.getCalledFunction()->getName();
    if (name == primitive::IsLocal || name == primitive::IsPrivate)
      return builder_.CreateIntrinsic(name == primitive::IsLocal ? Intrinsic::nvvm_isspacep_shared
                                                                 : Intrinsic::nvvm_isspacep_local,
                                      {}, call.getArgOperand(0));
    if (name.starts_with(primitive::DotPrefix))
      return dotProduct(name, call);
    if (name == primitive::Variables)
      return loadState(call.getType(), offsetof(LaunchState, variables));
    if (call.arg_size() == 1 && name != primitive::SubGroupBallot)
      return workItemQuery(name, cast<ConstantInt>(call.getArgOperand(0))->getZExtValue());
    if (name == primitive::Barrier)
      return builder_.CreateIntrinsic(Intrinsic::nvvm_barrier0, {}, {});
    if (name == primitive::PrintfBuffer)
      return loadState(call.getType(), offsetof(LaunchState, printfBuffer));
    return subGroupPrimitive(name, call);
  }

private:
  /// Those that every work-item runs exactly once.
  void findWholeBlocks(Function &entry) {
    if (!entry.getParent()->getFunction(primitive::SubGroupShuffle) &&
        !entry.getParent()->getFunction(primitive::SubGroupBallot))
      return;
    const PostDominatorTree postDominators(entry);
    for (auto cycle = scc_begin(&entry); !cycle.isAtEnd(); ++cycle)
      if (!cycle.hasCycle() && postDominators.dominates(cycle->front(), &entry.front()))
        wholeBlocks_.insert(cycle->front());
  }

  Value *dotProduct(std::string_view name, CallInst &call) {
    const std::string types = name == primitive::SignedDot  ? "s32.s32"
                              : name == primitive::MixedDot ? "s32.u32"
                                                            : "u32.u32";
    CallInst *dot = builder_.CreateCall(
        InlineAsm::get(call.getFunctionType(), "dp4a." + types + " $0, $1, $2, 0;", "=r,r,r", false),
        {call.getArgOperand(0), call.getArgOperand(1)});
    dot->setDoesNotAccessMemory();
    return dot;
  }

  Value *workItemQuery(std::string_view name, unsigned dimension) {
    if (name == primitive::LocalId)
      return widen(localId(dimension));
    if (name == primitive::LocalSize)
      return widen(localSize(dimension));
    if (name == primitive::GroupId)
      return widen(groupId(dimension));
    if (name == primitive::NumGroups)
      return widen(inRange(loadState(offsetof(LaunchState, groupCount), dimension), 1, MaxGroupCount));
    Value *offset = widen(loadState(offsetof(LaunchState, globalOffset), dimension));
    if (name == primitive::GlobalOffset)
      return offset;
    if (name != primitive::GlobalId)
      return nullptr;
    Value *first = builder_.CreateMul(widen(groupId(dimension)), widen(localSize(dimension)));
    return builder_.CreateAdd(builder_.CreateAdd(first, offset), widen(localId(dimension)));
  }

  Value *subGroupPrimitive(std::string_view name, CallInst &call) {
    Value *width = builder_.getInt32(width_);
    if (name == primitive::SubGroupSize)
      return subGroupSize();
    if (name == primitive::MaxSubGroupSize)
      return width;
    if (name == primitive::NumSubGroups)
      return builder_.CreateUDiv(builder_.CreateAdd(groupItems(), builder_.getInt32(width_ - 1)), width);
    if (name == primitive::SubGroupId)
      return builder_.CreateUDiv(linearId(), width);
    if (name == primitive::SubGroupLocalId)
      return builder_.CreateAnd(laneInWarp(), width_ - 1);
    if (name == primitive::SubGroupBarrier)
      return builder_.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {}, {allMembers()});
    if (name == primitive::SubGroupShuffle) {
      // The last operand has the mask of the warp's parts above the highest lane of each.
      Value *members = call.getArgOperand(2) == builder_.getTrue() ? allMembers() : activeMembers();
      return builder_.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32, {},
                                      {members, call.getArgOperand(0), call.getArgOperand(1),
                                       builder_.getInt32((WarpSize - width_) << 8 | (WarpSize - 1))});
    }
    if (name != primitive::SubGroupBallot)
      return nullptr;
    Value *members = activeMembers();
    Value *votes = builder_.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync, {}, {members, call.getArgOperand(0)});
    votes = builder_.CreateAnd(votes, members);
    return widen(builder_.CreateLShr(votes, firstLane()));
  }

  Value *localId(unsigned dimension) {
    uint32_t limit = required_.value_or(MaxBlockSize)[dimension];
    return limit == 1 ? builder_.getInt32(0) : inRange(read(ThreadId[dimension]), 0, limit - 1);
  }

  Value *localSize(unsigned dimension) {
    return required_ ? builder_.getInt32((*required_)[dimension])
                     : inRange(read(BlockSize[dimension]), 1, MaxBlockSize[dimension]);
  }

  Value *groupId(unsigned dimension) {
    Value *block = inRange(read(BlockId[dimension]), 0, dimension == 0 ? MaxGroupCount - 1 : UINT16_MAX);
    if (dimension == 0)
      return block;
    Value *first = inRange(loadState(offsetof(LaunchState, firstGroup), dimension - 1), 0, MaxGroupCount - 1);
    return builder_.CreateAdd(block, first, "", /*HasNUW=*/true, /*HasNSW=*/true);
  }

  Value *groupItems() {
    Value *items = localSize(0);
    for (unsigned dimension : {1, 2})
      items = builder_.CreateMul(items, localSize(dimension));
    return items;
  }

  Value *linearId() {
    Value *id = localId(2);
    for (unsigned dimension : {1, 0}) {
      id = builder_.CreateMul(id, localSize(dimension));
      id = builder_.CreateAdd(id, localId(dimension));
    }
    return id;
  }

  /// The last sub-group of a group may be partial.
  Value *subGroupSize() {
    if (required_ && (*required_)[0] * (*required_)[1] * (*required_)[2] % width_ == 0)
      return builder_.getInt32(width_);
    Value *first = builder_.CreateAnd(linearId(), ~(width_ - 1));
    Value *remaining = builder_.CreateSub(groupItems(), first);
    return builder_.CreateBinaryIntrinsic(Intrinsic::umin, remaining, builder_.getInt32(width_));
  }

  Value *laneInWarp() { return inRange(read(Intrinsic::nvvm_read_ptx_sreg_laneid), 0, WarpSize - 1); }
  Value *firstLane() { return builder_.CreateAnd(laneInWarp(), WarpSize - width_); }

  Value *allMembers() {
    Value *lanes = builder_.CreateLShr(builder_.getInt32(UINT32_MAX),
                                       builder_.CreateSub(builder_.getInt32(WarpSize), subGroupSize()));
    return builder_.CreateShl(lanes, firstLane());
  }

  /// Naming a thread that does not come would hang the others, so where that may happen the warp is asked who is here.
  Value *activeMembers() {
    Value *all = allMembers();
    if (wholeBlocks_.contains(builder_.GetInsertBlock()))
      return all;
    auto *signature = FunctionType::get(builder_.getInt32Ty(), false);
    CallInst *active =
        builder_.CreateCall(InlineAsm::get(signature, "activemask.b32 $0;", "=r", /*hasSideEffects=*/true));
    active->setConvergent();
    return builder_.CreateAnd(active, all);
  }

  Instruction *read(Intrinsic::ID specialRegister) { return builder_.CreateIntrinsic(specialRegister, {}, {}); }

  Instruction *loadState(Type *type, size_t offset) {
    return builder_.CreateLoad(type, builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), state_, offset));
  }

  Instruction *loadState(size_t array, unsigned dimension) {
    return loadState(builder_.getInt32Ty(), array + dimension * sizeof(uint32_t));
  }

  Value *inRange(Instruction *value, uint32_t min, uint32_t max) {
    MDBuilder metadata(builder_.getContext());
    value->setMetadata(LLVMContext::MD_range, metadata.createRange(APInt(32, min), APInt(32, max + 1)));
    return value;
  }

  Value *widen(Value *value) { return builder_.CreateZExt(value, builder_.getInt64Ty()); }

  IRBuilder<> builder_;
  Argument *state_;
  std::optional<Size3> required_;
  uint32_t width_; ///< Of a sub-group.
  SmallPtrSet<const BasicBlock *, 8> wholeBlocks_;
};

} // namespace

void lowerPrimitives(Function &entry, const KernelInfo &info) {
  Lowering lowering(entry, info);
  for (Function &function : make_early_inc_range(*entry.getParent())) {
    if (!function.isDeclaration() || function.isIntrinsic())
      continue;
    for (User *user : make_early_inc_range(function.users())) {
      auto *call = dyn_cast<CallInst>(user);
      Value *replacement = call && call->getFunction() == &entry ? lowering.lower(*call) : nullptr;
      if (!replacement)
        throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE,
                    "kernel '" + info.name + "' cannot call '" + function.getName().str() + "' on this device");
      call->replaceAllUsesWith(replacement);
      call->eraseFromParent();
    }
    function.eraseFromParent();
  }
}

} // namespace krn::driver::cuda
