// Chooses how many work-items a vector has, which they are, and in what order the vectors run.
#include "driver/cpu/vectoriser/choices.h"

#include "driver/cpu/calls.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>

#include <bit>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr unsigned MostRegisters = 4; ///< For one value.
/// The machine instructions, roughly, that more registers for each value may bring a kernel to. They take time to
/// compile.
constexpr unsigned SizeLimit = 600;

unsigned registersFor(const Value &value) {
  return value.getType()->getScalarSizeInBits() > 32 || value.getType()->isPointerTy() ? 2 : 1;
}

/// Whether each lane needs instructions of its own for this.
bool goesLaneByLane(Instruction &instruction, const Shapes &shapes) {
  if (const Value *pointer = getLoadStorePointerOperand(&instruction))
    return !shapes.of(pointer).hasStride() || std::abs(shapes.of(pointer).stride) > 16;
  return instruction.isAtomic();
}

/// The registers that one round of an innermost loop hands to the next.
unsigned carriedRegisters(const Loop &loop, const Shapes &shapes) {
  unsigned count = 0;
  for (const PHINode &phi : loop.getHeader()->phis())
    count += shapes.of(&phi).hasStride() ? 0 : registersFor(phi);
  SmallVector<BasicBlock *> exits;
  loop.getUniqueExitBlocks(exits);
  const bool diverges = any_of(exits, [&](const BasicBlock *exit) { return shapes.schedule().stepOf(exit).mixes; });
  return count + (diverges ? 2 : 0); // A mask, and a result for the lanes that have left.
}

/// Several registers for each value give the processor independent work while it waits for a result, and share the cost
/// of what is uniform. That pays until registers run out.
unsigned chooseRegisters(Function &kernel, const LoopInfo &loops, const Shapes &shapes, const Machine &machine) {
  unsigned size = 0, limit = SizeLimit, registers = MostRegisters;
  for (Instruction &instruction : instructions(kernel)) {
    if (isa<AllocaInst>(instruction))
      return 1;
    if (const Value *pointer = getLoadStorePointerOperand(&instruction);
        pointer && shapes.of(pointer).kind == Shape::Likely && std::abs(shapes.of(pointer).stride) > 1)
      registers =
          std::min(registers, std::max(1U, 16 / machine.lanes)); // The wider a vector, the more lies at an edge.
    if (goesLaneByLane(instruction, shapes))
      size += 3 * machine.lanes;
    else if (shapes.of(&instruction).kind == Shape::Varying)
      size += registersFor(instruction) * (instruction.getType()->isVectorTy() ? 12 : 1); // It is transposed.
  }
  for (const Loop *loop : loops.getLoopsInPreorder()) {
    if (!loop->isInnermost())
      continue;
    if (carriedRegisters(*loop, shapes) <= 2) // Such a loop waits for its own results.
      limit = 2 * SizeLimit;
    registers = std::min(registers, machine.registers / (carriedRegisters(*loop, shapes) + 2));
    for (BasicBlock *block : loop->blocks())
      if (any_of(*block, [&](Instruction &instruction) { return goesLaneByLane(instruction, shapes); }))
        registers = std::min(registers, machine.lanes > 8 ? 1U : 2U);
  }
  return std::max<unsigned>(1, std::bit_floor(std::min(registers, limit / (size + 1))));
}

/// The values that depend on the global id in one dimension.
DenseSet<const Value *> dependentsOfId(Function &kernel, unsigned dimension) {
  DenseSet<const Value *> found;
  SmallVector<const Value *> work;
  for (const Instruction &instruction : instructions(kernel))
    if (primitiveOf(&instruction) == primitive::GlobalId && dimensionOf(&instruction) == dimension)
      work.push_back(&instruction);
  while (!work.empty())
    if (const Value *value = work.pop_back_val(); found.insert(value).second)
      append_range(work, value->users());
  return found;
}

/// Narrow tiles pay if a loop reads the same memory in every row, or if neighbouring rows share cache lines.
unsigned chooseTileWidth(Function &kernel, const LoopInfo &loops, const Shapes &shapes, unsigned width) {
  const DenseSet<const Value *> byRow = dependentsOfId(kernel, 1);
  unsigned tileWidth = 0;
  for (Instruction &instruction : instructions(kernel)) {
    const Value *pointer = getLoadStorePointerOperand(&instruction);
    if (!pointer || shapes.isUniform(pointer) || pointer->getType()->getPointerAddressSpace() == PrivateSpace)
      continue;
    if (!byRow.contains(pointer) && loops.getLoopFor(instruction.getParent()) && !byRow.empty())
      return std::max(width, 16U);
    if (byRow.contains(pointer) && std::abs(shapes.of(pointer).stride) >= 64)
      tileWidth = std::max(width, 16U);
  }
  return tileWidth;
}

} // namespace

bool shouldFlattenGroups(Function &kernel, const VectorPlan &plan, const Machine &machine) {
  if (plan.layout.ignoresGroups)
    return false;
  if (!plan.groupSize) // All sub-groups but a group's last must be full.
    return usesSubGroups(kernel);
  const auto [x, y, z] = *plan.groupSize;
  const unsigned width = machine.forcedWidth.value_or(machine.lanes);
  if (y * z == 1 || x % width == 0)
    return false;
  return usesSubGroups(kernel) || 2 * x <= std::min(width, 8U);
}

void chooseWidthAndTiles(Function &kernel, const Shapes &shapes, const Machine &machine, VectorPlan &plan) {
  const LoopInfo loops{DominatorTree(kernel)};
  EntryLayout &layout = plan.layout;
  uint64_t row = plan.groupSize ? (*plan.groupSize)[0] : 0;
  if (plan.groupSize && plan.flattensGroups)
    row *= uint64_t{(*plan.groupSize)[1]} * (*plan.groupSize)[2];

  layout.width = machine.lanes;
  if (machine.forcedWidth) {
    layout.width = *machine.forcedWidth;
  } else if (!usesSubGroups(kernel)) {
    layout.width *= chooseRegisters(kernel, loops, shapes, machine);
    if (row != 0 && row % std::min(machine.lanes, 8U) == 0) // Rather a narrower vector than a partial one.
      layout.width = MinAlign(layout.width, row);
    else if (!layout.ignoresGroups) // Rows may be short.
      layout.width =
          std::min<uint64_t>(layout.width, std::max<uint64_t>(machine.lanes, row ? std::bit_floor(row) : 16));
  }
  plan.hasPartialVectors = row == 0 || row % layout.width != 0;
  if (layout.ignoresGroups)
    layout.tileWidth = chooseTileWidth(kernel, loops, shapes, layout.width);
}

} // namespace krn::driver::cpu
