// Calls of the `krn.*` functions: those of builtins/primitives.h, and the ones that this back end's stages leave for
// each other. Once a kernel is widened, an id is that of the vector's first lane.
#pragma once

#include "driver/builtins/primitives.h"
#include "driver/kernel_info.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace krn::driver::primitive {

// ptr (): the group's local memory, and the memory that belongs to this vector alone.
inline constexpr std::string_view LocalMemory = "krn.local_memory", Context = "krn.context";
// void (i1): the rest of the block is only for the work-items where the operand is true: at least one.
inline constexpr std::string_view Mask = "krn.mask";
// i1 (i1): whether the operand is true in any lane.
inline constexpr std::string_view Any = "krn.any";
// i1 (): Frame::streams.
inline constexpr std::string_view Streams = "krn.streams";
// void (): lets the group's other work-items, and other groups, run before this one goes on.
inline constexpr std::string_view Yield = "krn.yield";
// i64 (i32 constant): the address at which the group's local memory begins (0), at which that ends and its contexts
// begin (1), and at which those end (2).
inline constexpr std::string_view ScratchBound = "krn.scratch_bound";
// ptr (): Tile::phase.
inline constexpr std::string_view Phase = "krn.phase";
// any (i64...): a parameter of a function that is being vectorised (vectoriser/callees.h). A number may follow the
// name.
inline constexpr std::string_view Parameter = "krn.parameter";

} // namespace krn::driver::primitive

namespace krn::driver::cpu {

/// The name of the `krn.*` function that `value` calls, or nothing.
inline std::string_view primitiveOf(const llvm::Value *value) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(value);
  const llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
  const std::string_view name = callee && callee->isDeclaration() ? std::string_view(callee->getName()) : "";
  return name.starts_with("krn.") ? name : "";
}

inline bool isMath(const llvm::Value *value) { return primitiveOf(value).starts_with(primitive::MathPrefix); }
inline bool isParameter(const llvm::Value *value) { return primitiveOf(value).starts_with(primitive::Parameter); }

/// Whether `value` asks where the work-item is or what the launch is like. The answer never changes.
inline bool isQuery(const llvm::Value *value) {
  using namespace primitive;
  const std::string_view name = primitiveOf(value);
  return !name.empty() && !isMath(value) && !isParameter(value) && name != Barrier && name != SubGroupBarrier &&
         name != SubGroupShuffle && name != SubGroupBallot && name != Mask && name != Any && name != Yield;
}

inline unsigned dimensionOf(const llvm::Value *query) {
  return llvm::cast<llvm::ConstantInt>(llvm::cast<llvm::CallInst>(query)->getArgOperand(0))->getZExtValue();
}

inline llvm::CallInst *createPrimitive(llvm::IRBuilderBase &builder, std::string_view name, llvm::Type *result,
                                       llvm::ArrayRef<llvm::Value *> arguments = {}) {
  llvm::SmallVector<llvm::Type *> types;
  for (const llvm::Value *argument : arguments)
    types.push_back(argument->getType());
  llvm::Module *module = builder.GetInsertBlock()->getModule();
  return builder.CreateCall(module->getOrInsertFunction(name, llvm::FunctionType::get(result, types, false)),
                            arguments);
}

/// The instructions of class T, in order, in a list that stays valid while they are replaced.
template <class T = llvm::Instruction>
std::vector<T *> collect(llvm::Function &function) {
  std::vector<T *> found;
  for (llvm::Instruction &instruction : llvm::instructions(function))
    if (auto *match = llvm::dyn_cast<T>(&instruction))
      found.push_back(match);
  return found;
}

inline bool usesPrimitive(llvm::Function &function, std::initializer_list<std::string_view> names) {
  return llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction &instruction) {
    return llvm::is_contained(names, primitiveOf(&instruction));
  });
}

inline bool usesSubGroups(llvm::Function &function) {
  using namespace primitive;
  return usesPrimitive(function, {SubGroupBarrier, SubGroupSize, MaxSubGroupSize, NumSubGroups, SubGroupId,
                                  SubGroupLocalId, SubGroupShuffle, SubGroupBallot});
}

/// Whether the instruction is a load or a store of one of the work-item's own variables.
inline bool isPrivateAccess(const llvm::Instruction &instruction) {
  const llvm::Value *pointer = getLoadStorePointerOperand(&instruction);
  return pointer && pointer->stripInBoundsOffsets()->getType()->getPointerAddressSpace() == PrivateSpace;
}

/// Whether the one branch that leads to the block is marked as going the other way more than `odds` times as often.
inline bool isUnlikely(const llvm::BasicBlock &block, uint64_t odds = 1) {
  const llvm::BasicBlock *before = block.getSinglePredecessor();
  const llvm::MDNode *weights = before ? before->getTerminator()->getMetadata(llvm::LLVMContext::MD_prof) : nullptr;
  if (!weights || before->getTerminator()->getNumSuccessors() != 2)
    return false;
  auto weight = [&](bool ofThisSide) {
    const unsigned side = (before->getTerminator()->getSuccessor(1) == &block) == ofThisSide;
    const llvm::MDOperand &number = weights->getOperand(weights->getNumOperands() - 2 + side);
    return llvm::mdconst::extract<llvm::ConstantInt>(number)->getZExtValue();
  };
  return weight(true) * odds < weight(false);
}

/// On an atomic update that goes to its thread's table (compile/tallies.h).
inline constexpr const char *TallyMark = "krn.tally";

/// Whether an atomic update will need no bus lock.
inline bool staysInThread(const llvm::Instruction &update) {
  return update.getOperand(0)->getType()->getPointerAddressSpace() == LocalSpace || update.hasMetadata(TallyMark);
}

inline void replace(llvm::Instruction *old, llvm::Value *replacement) {
  old->replaceAllUsesWith(replacement);
  old->eraseFromParent();
}

/// A loop's next count, written as `min(counter + step, end)` to hide from LLVM that it is an induction variable. LLVM
/// then skips strength reduction, which gains nothing on a large body and takes longer than all its other passes.
inline llvm::Value *createOpaqueStep(llvm::IRBuilderBase &builder, llvm::Value *counter, uint64_t step,
                                     llvm::Value *end) {
  llvm::Value *next = builder.CreateNUWAdd(counter, llvm::ConstantInt::get(counter->getType(), step));
  return builder.CreateBinaryIntrinsic(llvm::Intrinsic::umin, next, end);
}

/// Sets the attributes of a function that we make, and that may hold vector code.
inline void suitToVectors(llvm::Function &function) {
  function.setDoesNotThrow();
  function.addFnAttr("prefer-vector-width", "512");
  // LLVM decides whether to align the stack before it knows that it will spill vectors, which then straddle lines.
  function.addFnAttr(llvm::Attribute::getWithStackAlignment(function.getContext(), llvm::Align(64)));
}

/// A stack slot at the top of the function.
inline llvm::AllocaInst *createVariable(llvm::Function &function, llvm::Type *type, const llvm::Twine &name = "") {
  return llvm::IRBuilder<>(&function.getEntryBlock(), function.getEntryBlock().begin())
      .CreateAlloca(type, nullptr, name);
}

inline uint64_t bytesOf(const llvm::AllocaInst &variable) {
  return variable.getModule()->getDataLayout().getTypeAllocSize(variable.getAllocatedType()) *
         llvm::cast<llvm::ConstantInt>(variable.getArraySize())->getZExtValue();
}

} // namespace krn::driver::cpu
