// A rough price for each instruction, in machine instructions, for deciding what to copy.
#pragma once

#include "ir/function.h"

namespace krn::passes {

inline unsigned costOf(const ir::Instruction &instruction) {
  using ir::Op;
  Op op = instruction.op();
  unsigned lanes = instruction.type().lanes();
  if (op == Op::Phi || op == Op::SExt || op == Op::PtrAdd || op == Op::Vector || op == Op::Extract)
    return 0;
  if (instruction.has(ir::Pixel))
    return 60;
  if (instruction.has(ir::Atomic) || op == Op::Call)
    return 16;
  if (op == Op::FDiv || op == Op::Sqrt || op == Op::Rsqrt || instruction.has(ir::Division))
    return 6 * lanes;
  if (instruction.info().isBuiltin() && !instruction.has(ir::Cheap))
    return (instruction.type().isFloat() ? 20 : 4) * lanes;
  return lanes;
}

inline uint64_t costOf(const ir::Block &block) {
  uint64_t cost = 0;
  for (const ir::Instruction &instruction : block)
    cost += costOf(instruction);
  return cost;
}

inline uint64_t costOf(const ir::Function &function) {
  uint64_t cost = 0;
  for (const ir::Block &block : function)
    cost += costOf(block);
  return cost;
}

} // namespace krn::passes
