// Wraps the code of one vector in the loops that run a tile.
#include "driver/cpu/compile/entry.h"

#include "driver/cpu/calls.h"
#include "driver/error.h"
#include "driver/llvm/versions.h"

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// With more accesses than this, the loops hide their steps from LLVM's strength reduction (createOpaqueStep).
constexpr int ManyAccesses = 16;

class EntryBuilder {
public:
  EntryBuilder(Function &kernel, const VectorPlan &plan)
      : plan_(plan), layout_(plan.layout), builder_(kernel.getContext()) {
    Type *pointer = builder_.getPtrTy();
    auto *type =
        FunctionType::get(builder_.getVoidTy(), {pointer, pointer, builder_.getPtrTy(LocalSpace), pointer}, false);
    kernel.setName("");
    entry_ = Function::Create(type, GlobalValue::ExternalLinkage, EntrySymbol, kernel.getParent());
    suitToVectors(*entry_);
    hasManyAccesses_ =
        count_if(instructions(kernel), [](const Instruction &access) {
          return isa<LoadInst, StoreInst>(access) && !isa<AllocaInst>(getLoadStorePointerOperand(&access));
        }) > ManyAccesses;
    moveBody(kernel, *entry_);
  }

  Function &build(Function &kernel, const Sweeps &sweeps, const KernelInfo &info) {
    builder_.SetInsertPoint(entry_->getEntryBlock().getTerminator());
    readLaunch();
    for (Argument &parameter : kernel.args())
      parameter.replaceAllUsesWith(readArgument(parameter, info.parameters[parameter.getArgNo()]));
    kernel.eraseFromParent();

    Span group = sweeps.group;
    if (!layout_.ignoresGroups)
      for (const Span &sweep : sweeps.vectors)
        if (const Span loops = loopOverVectors(sweep); sweep.first == group.first)
          group = loops;
    group = loop(group, outer_[0], begin_[0], end_[0], layout_.ignoresGroups ? layout_.width : 1);
    loop(group, outer_[1], begin_[1], end_[1], 1);

    for (CallInst *call : collect<CallInst>(*entry_)) {
      if (!isQuery(call))
        continue;
      builder_.SetInsertPoint(call);
      Value *value = answer(call);
      replace(call, value->getType()->isPointerTy()
                        ? builder_.CreatePointerBitCastOrAddrSpaceCast(value, call->getType())
                        : builder_.CreateTrunc(value, call->getType()));
    }
    return *entry_;
  }

private:
  Value *constant(uint64_t value) { return builder_.getInt64(value); }
  Value *add(Value *left, Value *right) { return builder_.CreateAdd(left, right, "", true); }
  Value *multiply(Value *left, Value *right) { return builder_.CreateMul(left, right, "", true); }
  Value *offsetBy(Value *pointer, Value *bytes) { return builder_.CreateGEP(builder_.getInt8Ty(), pointer, bytes); }
  Value *read(AllocaInst *counter) { return builder_.CreateLoad(builder_.getInt64Ty(), counter); }
  Value *readField(Type *type, Value *record, uint64_t offset, unsigned index = 0) {
    return builder_.CreateLoad(type, offsetBy(record, constant(offset + 8 * index)));
  }

  void readLaunch() {
    Value *frame = entry_->getArg(0), *tile = entry_->getArg(1);
    Type *number = builder_.getInt64Ty();
    arguments_ = readField(builder_.getPtrTy(), frame, offsetof(Frame, arguments));
    printfBuffer_ = readField(builder_.getPtrTy(), frame, offsetof(Frame, printfBuffer));
    variables_ = readField(builder_.getPtrTy(), frame, offsetof(Frame, variables));
    contextBytes_ = readField(number, frame, offsetof(Frame, contextBytes));
    streams_ = readField(number, frame, offsetof(Frame, streams));
    for (unsigned d = 0; d < 3; ++d) {
      groupSize_[d] =
          plan_.groupSize ? constant((*plan_.groupSize)[d]) : readField(number, frame, offsetof(Frame, groupSize), d);
      groupCount_[d] = readField(number, frame, offsetof(Frame, groupCount), d);
      globalOffset_[d] = readField(number, frame, offsetof(Frame, globalOffset), d);
      extent_[d] = groupSize_[d];
      outer_[d] = createVariable(*entry_, number, "outer");
      inner_[d] = createVariable(*entry_, number, "inner");
      builder_.CreateStore(constant(0), inner_[d]);
    }
    for (unsigned d = 0; d < 2; ++d) {
      begin_[d] = readField(number, tile, offsetof(Tile, begin), d);
      end_[d] = readField(number, tile, offsetof(Tile, end), d);
    }
    builder_.CreateStore(readField(number, tile, offsetof(Tile, z)), outer_[2]);
    if (plan_.flattensGroups) {
      extent_[0] = multiply(multiply(extent_[0], extent_[1]), extent_[2]);
      extent_[1] = extent_[2] = constant(1);
    }
    vectorsInRow_ = builder_.CreateUDiv(add(extent_[0], constant(layout_.width - 1)), constant(layout_.width));
  }

  Value *readArgument(const Argument &parameter, const ParameterInfo &info) {
    Value *address = offsetBy(arguments_, constant(info.offset));
    if (parameter.hasByValAttr())
      return builder_.CreatePointerBitCastOrAddrSpaceCast(address, parameter.getType());
    if (info.kind != ParameterInfo::Kind::Local)
      return builder_.CreateAlignedLoad(parameter.getType(), address, Align(1));
    Value *offset = builder_.CreateAlignedLoad(builder_.getInt64Ty(), address, Align(1));
    return offsetBy(entry_->getArg(2), add(offset, constant(layout_.localBytes)));
  }

  /// Repeats `body`, at least once, and returns the span of the whole loop.
  Span loop(Span body, AllocaInst *counter, Value *begin, Value *end, uint64_t step) {
    BasicBlock *after = body.last->splitBasicBlock(body.last->getTerminator(), "after");
    BasicBlock *top = body.first->splitBasicBlock(&body.first->front(), "loop");
    builder_.SetInsertPoint(body.first->getTerminator());
    builder_.CreateStore(begin, counter);

    BasicBlock *bottom = after->getSinglePredecessor();
    bottom->getTerminator()->eraseFromParent();
    builder_.SetInsertPoint(bottom);
    Value *next =
        hasManyAccesses_ ? createOpaqueStep(builder_, read(counter), step, end) : add(read(counter), constant(step));
    builder_.CreateStore(next, counter);
    builder_.CreateCondBr(builder_.CreateICmpULT(next, end), top, after);
    return {body.first, after};
  }

  Span loopOverVectors(Span span) {
    for (unsigned d = 0; d < 3; ++d) {
      const uint64_t step = d == 0 ? layout_.width : 1;
      const auto *known = dyn_cast<ConstantInt>(extent_[d]);
      if (!known || known->getZExtValue() > step)
        span = loop(span, inner_[d], constant(0), extent_[d], step);
    }
    return span;
  }

  Value *vectorNumber() {
    Value *row = add(multiply(read(inner_[2]), extent_[1]), read(inner_[1]));
    return add(multiply(row, vectorsInRow_), builder_.CreateExactUDiv(read(inner_[0]), constant(layout_.width)));
  }

  Value *globalId(unsigned d) {
    Value *id = read(outer_[d]);
    if (!layout_.ignoresGroups)
      id = add(multiply(id, groupSize_[d]), read(inner_[d]));
    return add(id, globalOffset_[d]);
  }

  Value *liveLanes() {
    if (!plan_.hasPartialVectors)
      return constant(layout_.width);
    Value *left = layout_.ignoresGroups ? builder_.CreateSub(end_[0], read(outer_[0]))
                                        : builder_.CreateSub(extent_[0], read(inner_[0]));
    return builder_.CreateBinaryIntrinsic(Intrinsic::umin, left, constant(layout_.width));
  }

  Value *scratchBound(unsigned index) {
    Value *start = builder_.CreatePtrToInt(entry_->getArg(index == 0 ? 2 : 3), builder_.getInt64Ty());
    return index == 2 ? add(start, contextBytes_) : start;
  }

  Value *answer(const CallInst *query) {
    using namespace primitive;
    const std::string_view name = primitiveOf(query);
    // clang-format off
    if (name == GlobalId) return globalId(dimensionOf(query));
    if (name == LocalId) return read(inner_[dimensionOf(query)]);
    if (name == GroupId) return read(outer_[dimensionOf(query)]);
    if (name == LocalSize) return groupSize_[dimensionOf(query)];
    if (name == NumGroups) return groupCount_[dimensionOf(query)];
    if (name == GlobalOffset) return globalOffset_[dimensionOf(query)];
    if (name == SubGroupSize) return liveLanes();
    if (name == MaxSubGroupSize) return constant(layout_.width);
    if (name == NumSubGroups) return multiply(multiply(vectorsInRow_, extent_[1]), extent_[2]);
    if (name == SubGroupId) return vectorNumber();
    if (name == SubGroupLocalId) return constant(0);
    if (name == primitive::PrintfBuffer) return printfBuffer_;
    if (name == Variables) return variables_;
    if (name == ScratchBound) return scratchBound(dimensionOf(query));
    if (name == Streams) return streams_;
    if (name == Phase) return offsetBy(entry_->getArg(1), constant(offsetof(Tile, phase)));
    if (name == LocalMemory) return entry_->getArg(2);
    // clang-format on
    if (name != Context)
      throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "the CPU device has no function " + std::string(name));
    Value *contexts = entry_->getArg(3);
    return layout_.hasBarriers ? offsetBy(contexts, multiply(vectorNumber(), constant(layout_.contextBytes)))
                               : contexts;
  }

  const VectorPlan &plan_;
  const EntryLayout &layout_;
  IRBuilder<> builder_;
  Function *entry_;
  bool hasManyAccesses_;
  Value *arguments_{}, *printfBuffer_{}, *variables_{}, *contextBytes_{}, *streams_{}, *groupSize_[3]{},
      *groupCount_[3]{}, *globalOffset_[3]{};
  Value *begin_[2]{}, *end_[2]{};
  Value *extent_[3]{}, *vectorsInRow_{}; ///< Of a group, as its vectors walk it.
  AllocaInst *outer_[3]{}, *inner_[3]{}; ///< The place in the grid, in the tile's units, and the place in the group.
};

} // namespace

Function &buildEntry(Function &kernel, const Sweeps &sweeps, const KernelInfo &info, const VectorPlan &plan) {
  return EntryBuilder(kernel, plan).build(kernel, sweeps, info);
}

} // namespace krn::driver::cpu
