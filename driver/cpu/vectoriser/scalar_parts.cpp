// Finds and sets apart the code that is to stay scalar within a vectorised kernel.
#include "driver/cpu/vectoriser/scalar_parts.h"

#include "driver/cpu/calls.h"
#include "driver/llvm/versions.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr unsigned FewestAssumptions = 6;

/// Whether `value` can be computed at the very start of the kernel.
bool isFixed(const Value *value, DenseMap<const Value *, bool> &known) {
  const auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || isQuery(instruction))
    return true;
  if (const auto found = known.find(value); found != known.end())
    return found->second;
  const bool result =
      !instruction->mayReadFromMemory() && isSafeToSpeculativelyExecute(instruction) &&
      all_of(instruction->operand_values(), [&](const Value *operand) { return isFixed(operand, known); });
  return known[value] = result;
}

Value *computeAgain(Value *value, IRBuilder<> &builder, DenseMap<const Value *, Value *> &copies) {
  const auto *instruction = dyn_cast<Instruction>(value);
  if (Value *copy = instruction ? copies.lookup(value) : value)
    return copy;
  Instruction *copy = instruction->clone();
  copy->dropPoisonGeneratingFlags();
  for (Use &operand : copy->operands())
    operand.set(computeAgain(operand, builder, copies));
  return copies[value] = builder.Insert(copy);
}

} // namespace

std::vector<Function *> outlineLoops(ArrayRef<const Loop *> loops) {
  std::vector<SmallVector<BasicBlock *>> regions;
  for (const Loop *loop : loops) {
    regions.emplace_back(loop->block_begin(), loop->block_end());
    regions.back().push_back(loop->getUniqueExitBlock());
  }
  std::vector<Function *> functions;
  for (const SmallVector<BasicBlock *> &blocks : regions) {
    blocks.back()->splitBasicBlock(blocks.back()->getFirstNonPHI()); // Results then leave once, not in each round.
    const CodeExtractorAnalysisCache analysis(*blocks.back()->getParent());
    if (Function *function = CodeExtractor(blocks).extractCodeRegion(analysis))
      functions.push_back(function);
  }
  return functions;
}

bool ScalarEdges::isPossible(Function &kernel, const VectorPlan &plan) {
  return !plan.hasEdgesApart && !plan.layout.hasBarriers && !plan.flattensGroups && !usesSubGroups(kernel) &&
         collect<AllocaInst>(kernel).empty();
}

bool ScalarEdges::wouldPay(Function &kernel, const Shapes &shapes) {
  DenseMap<const Value *, bool> known;
  unsigned count = 0;
  for (Instruction &instruction : instructions(kernel)) {
    const Value *pointer = getLoadStorePointerOperand(&instruction);
    if (!pointer || shapes.of(pointer).kind != Shape::Likely)
      continue;
    pointer = shapes.withoutUniformSteps(pointer);
    count += isFixed(isa<GetElementPtrInst>(pointer) ? cast<User>(pointer)->getOperand(1) : pointer, known);
  }
  return count >= FewestAssumptions;
}

ScalarEdges::ScalarEdges(Function &kernel) : kernel_(kernel) {
  ValueToValueMapTy map;
  copy_ = CloneFunction(&kernel, map);
}

bool ScalarEdges::assume(Value *condition, BasicBlock &block) {
  if (!isFixed(condition, isFixed_))
    return false;
  assumed_.insert({&block, condition});
  return true;
}

void ScalarEdges::attach(const VectorPlan &plan) {
  LLVMContext &context = kernel_.getContext();
  const DominatorTree dominators(kernel_);
  BasicBlock *vector = &kernel_.front(), *tests = BasicBlock::Create(context, "tests", &kernel_, vector);
  BasicBlock *top = BasicBlock::Create(context, "edge.lane", &kernel_),
             *bottom = BasicBlock::Create(context, "edge.next", &kernel_);
  BasicBlock *exit = BasicBlock::Create(context, "edge.done", &kernel_);

  IRBuilder<> builder(tests);
  Value *count = createPrimitive(builder, primitive::SubGroupSize, builder.getInt32Ty());
  Value *isInside = builder.CreateICmpEQ(count, builder.getInt32(plan.layout.width));
  DenseMap<const Value *, Value *> copies;
  for (const auto &[block, condition] : assumed_) {
    Value *holds = computeAgain(condition, builder, copies);
    // A path that is meant for other vectors may well fail its tests in this one.
    for (const DomTreeNode *node = dominators[block]; node; node = node->getIDom()) {
      const BasicBlock *before = node->getBlock()->getSinglePredecessor();
      const auto *branch = before && before != tests ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
      if (!branch || !branch->isConditional() || !isFixed(branch->getCondition(), isFixed_))
        continue;
      Value *first = builder.CreateFreeze(computeAgain(branch->getCondition(), builder, copies));
      holds = builder.CreateLogicalOr(branch->getSuccessor(0) == node->getBlock() ? builder.CreateNot(first) : first,
                                      holds);
    }
    isInside = builder.CreateAnd(isInside, holds);
  }
  builder.CreateCondBr(builder.CreateFreeze(isInside), vector, top, MDBuilder(context).createBranchWeights(64, 1));

  builder.SetInsertPoint(top);
  PHINode *lane = builder.CreatePHI(builder.getInt32Ty(), 2);
  Value *offset = builder.CreateZExt(lane, builder.getInt64Ty());
  builder.CreateBr(&copy_->front());
  builder.SetInsertPoint(bottom);
  Value *next = createOpaqueStep(builder, lane, 1, count);
  builder.CreateCondBr(builder.CreateICmpULT(next, count), top, exit);
  lane->addIncoming(builder.getInt32(0), tests);
  lane->addIncoming(next, bottom);
  IRBuilder<>(exit).CreateRetVoid();

  for (Instruction *instruction : collect(*copy_)) {
    builder.SetInsertPoint(instruction);
    const std::string_view name = primitiveOf(instruction);
    if (isa<ReturnInst>(instruction))
      replace(instruction, builder.CreateBr(bottom));
    else if ((name == primitive::GlobalId || name == primitive::LocalId) && dimensionOf(instruction) == 0)
      replace(instruction, builder.CreateNUWAdd(builder.Insert(instruction->clone()), offset));
  }
  for (Argument &parameter : copy_->args())
    parameter.replaceAllUsesWith(kernel_.getArg(parameter.getArgNo()));
  moveBody(*copy_, kernel_);
  copy_->eraseFromParent();
}

} // namespace krn::driver::cpu
