// A rough price for each instruction, in machine instructions, for deciding what to copy.
#pragma once

#include "passes/analysis/aliases.h"
#include "passes/analysis/op_groups.h"

namespace krn::passes {

/// A builtin that becomes one or two instructions on every device.
inline bool isSimpleBuiltin(ir::Op op) {
  using ir::Op;
  return op == Op::Fma || op == Op::FAbs || op == Op::FMin || op == Op::FMax || op == Op::Floor || op == Op::Rotate ||
         (op >= Op::FClamp && op <= Op::Step) || op == Op::SAbs || op == Op::UAbs || isClamp(op);
}

inline unsigned costOf(const ir::Instruction &instruction) {
  using ir::Op;
  Op op = instruction.op();
  unsigned lanes = instruction.type().lanes();
  if (op == Op::Phi || op == Op::SExt || op == Op::PtrAdd || op == Op::Vector || op == Op::Extract)
    return 0;
  if (op >= Op::ImageRead && op <= Op::ImageWrite)
    return 60;
  if (isAtomic(instruction) || op == Op::Call)
    return 16;
  if (op == Op::FDiv || op == Op::Sqrt || op == Op::Rsqrt || isDivision(op))
    return 6 * lanes;
  if (instruction.info().isBuiltin() && !isSimpleBuiltin(op))
    return (instruction.type().isFloat() ? 20 : 4) * lanes;
  return lanes;
}

inline uint64_t costOf(const ir::Block &block) {
  uint64_t cost = 0;
  for (const ir::Instruction &instruction : block)
    cost += costOf(instruction);
  return cost;
}

} // namespace krn::passes
