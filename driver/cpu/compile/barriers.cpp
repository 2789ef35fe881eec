// Splits a kernel at its barriers.
//
// A *resume point* is the kernel's start or the place after a barrier. A *sweep* takes each vector of the group from
// its resume point to its next barrier, or to its end.
//
// If the whole group provably takes the same path to every barrier, each resume point gets a sweep of its own, a copy
// of the code that it reaches. Otherwise there is one sweep, which is repeated until all vectors have ended, and each
// vector remembers its own resume point. A barrier thus waits only for those that have not ended, and never hangs.
//
// The place after a yield is a resume point too, but one that waits for nobody. A sweep in which a vector yields leaves
// the barriers closed, and the group returns to the host, which may run others before it calls this one again.
//
// A value that is live at a resume point is computed again if that is cheap, kept once if it is the same for the whole
// group, and otherwise saved in the vector's context.
#include "driver/cpu/compile/barriers.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/prepare/prepare.h"
#include "driver/cpu/vectoriser/shapes.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// A value that takes up to this many instructions is computed again after a barrier, which is as fast as saving it.
constexpr int RecomputeLimit = 12;
/// How far the copies for separate sweeps may grow a kernel, for the sake of compile time: by a factor, and a small
/// kernel by some instructions more.
constexpr size_t CopyFactor = 3, CopyAllowance = 1000;
constexpr unsigned Ended = 1U << 30; ///< In place of a resume point's number.

/// Whether at most `budget` instructions compute `value` from what never changes.
bool isCheap(const Value *value, int &budget) {
  const auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction || isQuery(instruction))
    return true;
  return isa<CastInst, BinaryOperator, CmpInst, SelectInst, GetElementPtrInst, InsertElementInst, ShuffleVectorInst>(
             instruction) &&
         !instruction->isIntDivRem() && instruction->getOpcode() != Instruction::FDiv && --budget >= 0 &&
         all_of(instruction->operand_values(), [&](const Value *operand) { return isCheap(operand, budget); });
}

Value *recompute(Value *value, IRBuilder<> &builder) {
  const auto *instruction = dyn_cast<Instruction>(value);
  if (!instruction)
    return value;
  Instruction *copy = instruction->clone();
  for (Use &operand : copy->operands())
    operand.set(recompute(operand, builder));
  return builder.Insert(copy);
}

class Splitter {
public:
  Splitter(Function &kernel, EntryLayout &layout) : kernel_(kernel), layout_(layout), builder_(kernel.getContext()) {}

  Sweeps run() {
    EliminateUnreachableBlocks(kernel_); // Linearising can leave some, which would lead into the blocks deleted below.
    findGroupUniformValues();
    findResumePoints();
    layout_.yields = firstYield_ < resumePoints_.size(); // A loop that waits may have been found never to repeat.
    if (resumePoints_.size() == 1)
      return withoutBarriers();
    if (sweeps_.isConvergent && copiesAreTooLarge())
      sweeps_.isConvergent = false;
    carryValuesAcross();

    sweeps_.group = {createBlock("group"), createBlock("group.end")};
    kernel_.getEntryBlock().getTerminator()->setSuccessor(0, sweeps_.group.first);
    IRBuilder<>(sweeps_.group.last).CreateRetVoid();
    if (sweeps_.isConvergent)
      buildSweepForEachPoint();
    else
      buildSingleSweep();
    SmallVector<BasicBlock *> originals(reachedFrom(resumePoints_).takeVector());
    DeleteDeadBlocks(originals);
    return sweeps_;
  }

private:
  using Blocks = SetVector<BasicBlock *, SmallVector<BasicBlock *>>;

  BasicBlock *createBlock(const char *name) { return BasicBlock::Create(kernel_.getContext(), name, &kernel_); }

  void findGroupUniformValues() {
    if (!layout_.hasBarriers)
      return;
    unifyExits(kernel_);
    sweeps_.isConvergent = !layout_.yields && canonicaliseLoops(kernel_);
    if (!sweeps_.isConvergent)
      return;
    const Shapes shapes(kernel_, Shapes::Across::Vectors);
    for (const Instruction &instruction : instructions(kernel_)) {
      if (shapes.isUniform(&instruction))
        groupUniform_.insert(&instruction);
      if (primitiveOf(&instruction) == primitive::Barrier)
        sweeps_.isConvergent &= shapes.schedule().stepOf(instruction.getParent()).waiting.empty();
    }
  }

  /// Ends a block at each barrier and yield, and leaves only the stack's variables in the entry block.
  void findResumePoints() {
    BasicBlock &entry = kernel_.getEntryBlock();
    Instruction *start = &*find_if(entry, [](const Instruction &instruction) { return !isa<AllocaInst>(instruction); });
    for (AllocaInst *variable : collect<AllocaInst>(kernel_))
      variable->moveBefore(start);
    resumePoints_.push_back(entry.splitBasicBlock(start, "start"));
    addResumePoints(primitive::Barrier);
    firstYield_ = resumePoints_.size();
    addResumePoints(primitive::Yield);
  }

  void addResumePoints(std::string_view stop) {
    for (CallInst *call : collect<CallInst>(kernel_)) {
      if (primitiveOf(call) != stop)
        continue;
      BasicBlock *resumePoint = call->getParent()->splitBasicBlock(call->getNextNode(), "resume");
      numbers_[resumePoint] = resumePoints_.size();
      resumePoints_.push_back(resumePoint);
      call->eraseFromParent();
    }
  }

  Sweeps withoutBarriers() {
    unifyExits(kernel_);
    sweeps_.group = {resumePoints_[0], &kernel_.back()};
    sweeps_.vectors = {sweeps_.group};
    return sweeps_;
  }

  /// The blocks that run from `points` on, up to the next barriers.
  Blocks reachedFrom(ArrayRef<BasicBlock *> points) const {
    Blocks blocks(points.begin(), points.end());
    for (size_t index = 0; index < blocks.size(); ++index)
      for (BasicBlock *successor : successors(blocks[index]))
        if (!numbers_.count(successor))
          blocks.insert(successor);
    return blocks;
  }

  bool copiesAreTooLarge() const {
    size_t size = 0;
    for (BasicBlock *point : resumePoints_)
      for (const BasicBlock *block : reachedFrom(point))
        size += block->size();
    return size > CopyFactor * kernel_.getInstructionCount() + CopyAllowance;
  }

  SmallVector<BasicBlock *> pointsWhereLive(Instruction &value) const {
    Blocks live;
    auto markLive = [&](BasicBlock *block) { return block != value.getParent() && live.insert(block); };
    for (const Use &use : value.uses()) {
      auto *user = cast<Instruction>(use.getUser());
      markLive(isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(use) : user->getParent());
    }
    SmallVector<BasicBlock *> points;
    for (size_t index = 0; index < live.size(); ++index) {
      if (numbers_.count(live[index]))
        points.push_back(live[index]);
      for (BasicBlock *predecessor : predecessors(live[index]))
        markLive(predecessor);
    }
    return points;
  }

  struct Slot {
    uint64_t offset;
    Align align;
  };
  Slot addToContext(Type *type) {
    const uint64_t size = kernel_.getParent()->getDataLayout().getTypeAllocSize(type);
    const Align align(std::clamp<uint64_t>(PowerOf2Ceil(size), 1, 64));
    const uint64_t offset = alignTo(layout_.contextBytes, align);
    layout_.contextBytes = offset + size;
    return {offset, align};
  }
  Value *addressOf(Slot slot) {
    Value *context = createPrimitive(builder_, primitive::Context, builder_.getPtrTy());
    return builder_.CreateConstGEP1_64(builder_.getInt8Ty(), context, slot.offset);
  }

  /// Arranges for `value` to survive a barrier, and returns what gets it back at the builder's place.
  std::function<Value *()> save(Instruction *value) {
    if (int budget = RecomputeLimit; isCheap(value, budget))
      return [=, this] { return recompute(value, builder_); };
    Type *type = value->getType();
    builder_.SetInsertPoint(isa<PHINode>(value) ? &*value->getParent()->getFirstInsertionPt() : value->getNextNode());
    if (sweeps_.isConvergent && groupUniform_.contains(value)) {
      const Shared shared = shared_.emplace_back(Shared{createVariable(kernel_, type), createVariable(kernel_, type)});
      builder_.CreateStore(value, shared.latest);
      return [=, this] { return builder_.CreateLoad(type, shared.atSweepStart); };
    }
    const Slot slot = addToContext(type);
    builder_.CreateAlignedStore(value, addressOf(slot), slot.align);
    return [=, this] { return builder_.CreateAlignedLoad(type, addressOf(slot), slot.align); };
  }

  /// Puts each value that crosses a barrier in a variable, which the resume points assign.
  void carryValuesAcross() {
    std::vector<std::pair<Instruction *, SmallVector<BasicBlock *>>> crossing;
    for (Instruction &value : instructions(kernel_))
      if (auto points = isa<AllocaInst>(value) ? SmallVector<BasicBlock *>() : pointsWhereLive(value); !points.empty())
        crossing.emplace_back(&value, std::move(points));

    std::vector<SmallVector<Instruction *>> restored;
    for (auto &[value, points] : crossing) {
      const std::function<Value *()> restore = save(value);
      restored.emplace_back();
      for (BasicBlock *point : points) {
        builder_.SetInsertPoint(&point->front());
        restored.back().push_back(cast<Instruction>(restore()));
      }
    }
    for (size_t index = 0; index < crossing.size(); ++index) {
      AllocaInst *variable = DemoteRegToStack(*crossing[index].first);
      for (Instruction *value : restored[index])
        IRBuilder<>(value->getNextNode()).CreateStore(value, variable);
    }
  }

  /// Copies what `points` reach into a new sweep, and returns the copies of the points. Wherever a vector stops,
  /// `stop` is given the number of its next resume point. The sweep's first and last block are left open.
  SmallVector<BasicBlock *> addSweep(ArrayRef<BasicBlock *> points, function_ref<void(unsigned)> stop) {
    const Span span = sweeps_.vectors.emplace_back(Span{createBlock("sweep"), createBlock("sweep.end")});
    const Blocks blocks = reachedFrom(points);
    ValueToValueMapTy copyOf;
    SmallVector<BasicBlock *> copies;
    for (BasicBlock *block : blocks) {
      BasicBlock *copy = copies.emplace_back(CloneBasicBlock(block, copyOf, "", &kernel_));
      copy->moveBefore(span.last);
      copyOf[block] = copy;
      for (PHINode &phi : copy->phis())
        for (unsigned index = phi.getNumIncomingValues(); index-- > 0;)
          if (!blocks.contains(phi.getIncomingBlock(index)))
            phi.removeIncomingValue(index);
      const auto next = numbers_.find(block->getSingleSuccessor());
      if (next == numbers_.end() && !succ_empty(block))
        continue;
      copy->getTerminator()->eraseFromParent();
      builder_.SetInsertPoint(copy);
      stop(succ_empty(block) ? Ended : next->second);
      builder_.CreateBr(span.last);
    }
    remapInstructionsInBlocks(copies, copyOf);
    copies.resize(points.size());
    return copies;
  }

  void buildSweepForEachPoint() {
    AllocaInst *next = createVariable(kernel_, builder_.getInt32Ty(), "next");
    SmallVector<BasicBlock *> starts;
    for (size_t number = 0; number < resumePoints_.size(); ++number)
      starts.push_back(createBlock("sweep.start"));
    IRBuilder<>(sweeps_.group.first).CreateBr(starts[0]);

    for (size_t number = 0; number < resumePoints_.size(); ++number) {
      SmallSetVector<unsigned, 4> stops;
      BasicBlock *body = addSweep(resumePoints_[number], [&](unsigned point) {
        builder_.CreateStore(builder_.getInt32(point), next);
        stops.insert(point);
      })[0];
      const Span span = sweeps_.vectors.back();
      builder_.SetInsertPoint(starts[number]);
      for (const Shared &shared : shared_)
        builder_.CreateStore(builder_.CreateLoad(shared.latest->getAllocatedType(), shared.latest),
                             shared.atSweepStart);
      builder_.CreateBr(span.first);
      IRBuilder<>(span.first).CreateBr(body);

      auto startOf = [&](unsigned point) { return point == Ended ? sweeps_.group.last : starts[point]; };
      BasicBlock *after = createBlock("sweep.next");
      IRBuilder<>(span.last).CreateBr(after);
      builder_.SetInsertPoint(after);
      SwitchInst *choice = builder_.CreateSwitch(builder_.CreateLoad(builder_.getInt32Ty(), next),
                                                 startOf(stops.empty() ? Ended : stops.pop_back_val()));
      for (const unsigned point : stops)
        choice->addCase(builder_.getInt32(point), startOf(point));
    }
  }

  void buildSingleSweep() {
    Type *number = builder_.getInt32Ty();
    auto constant = [&](GroupPhase phase) { return builder_.getInt32(uint32_t(phase)); };
    const Slot state = addToContext(number);
    AllocaInst *phase = createVariable(kernel_, number, "phase");
    const SmallVector<BasicBlock *> bodies = addSweep(resumePoints_, [&](unsigned point) {
      builder_.CreateStore(builder_.getInt32(point), addressOf(state));
      if (point == Ended)
        return;
      Value *own = constant(point < firstYield_ ? GroupPhase::AtBarrier : GroupPhase::Yielded);
      builder_.CreateStore(builder_.CreateBinaryIntrinsic(Intrinsic::umax, builder_.CreateLoad(number, phase), own),
                           phase);
    });
    const Span span = sweeps_.vectors.back();
    BasicBlock *start = createBlock("sweep.start"), *after = createBlock("sweep.next");

    builder_.SetInsertPoint(sweeps_.group.first);
    auto hostsPhase = [&] { return createPrimitive(builder_, primitive::Phase, builder_.getPtrTy()); };
    builder_.CreateStore(
        layout_.yields ? builder_.CreateLoad(number, hostsPhase()) : cast<Value>(constant(GroupPhase::Start)), phase);
    builder_.CreateBr(start);

    builder_.SetInsertPoint(start);
    Value *previous = builder_.CreateLoad(number, phase);
    Value *isFirst = builder_.CreateICmpEQ(previous, constant(GroupPhase::Start));
    Value *isClosed =
        layout_.yields ? builder_.CreateICmpEQ(previous, constant(GroupPhase::Yielded)) : builder_.getFalse();
    builder_.CreateStore(builder_.CreateSelect(isClosed, constant(GroupPhase::AtBarrier), constant(GroupPhase::Ended)),
                         phase);
    builder_.CreateBr(span.first);

    builder_.SetInsertPoint(span.first);
    Value *point = builder_.CreateLoad(number, addressOf(state));
    Value *isHeld = builder_.CreateLogicalAnd(isClosed, builder_.CreateICmpULT(point, builder_.getInt32(firstYield_)));
    point = builder_.CreateSelect(isHeld, builder_.getInt32(Ended), point);
    SwitchInst *choice = builder_.CreateSwitch(builder_.CreateSelect(isFirst, builder_.getInt32(0), point), span.last);
    for (size_t index = 0; index < bodies.size(); ++index)
      choice->addCase(builder_.getInt32(index), bodies[index]);

    IRBuilder<>(span.last).CreateBr(after);
    builder_.SetInsertPoint(after);
    Value *reached = builder_.CreateLoad(number, phase);
    if (layout_.yields)
      builder_.CreateStore(reached, hostsPhase());
    builder_.CreateCondBr(builder_.CreateICmpEQ(reached, constant(GroupPhase::AtBarrier)), start, sweeps_.group.last);
  }

  /// A value that is kept once. The first vector must not overwrite it before the others have read it.
  struct Shared {
    AllocaInst *latest, *atSweepStart;
  };

  Function &kernel_;
  EntryLayout &layout_;
  IRBuilder<> builder_;
  Sweeps sweeps_;
  DenseSet<const Value *> groupUniform_;
  SmallVector<BasicBlock *> resumePoints_;
  DenseMap<const BasicBlock *, unsigned> numbers_; ///< Of the resume points after barriers and yields.
  unsigned firstYield_ = 0;                        ///< The points after yields have the highest numbers.
  std::vector<Shared> shared_;
};

} // namespace

Sweeps splitAtBarriers(Function &kernel, EntryLayout &layout) { return Splitter(kernel, layout).run(); }

} // namespace krn::driver::cpu
