// Appends instructions at a position. It folds nothing and checks nothing: passes and the verifier do.
#pragma once

#include "ir/module.h"

namespace krn::ir {

class Builder {
public:
  explicit Builder(Block *atEndOf) { moveToEnd(atEndOf); }
  /// Also takes the instruction's location.
  explicit Builder(Instruction *before) : location(before->location) { moveBefore(before); }

  void moveToEnd(Block *block) { block_ = block, before_ = nullptr; }
  void moveBefore(Instruction *instruction) { block_ = instruction->block(), before_ = instruction; }
  Block *block() const { return block_; }
  Function &function() const { return block_->function(); }
  Module &module() const { return function().module(); }

  Constant *constant(Type type, uint64_t bits) const { return module().constant(type, bits); }

  /// Any operation.
  Instruction *create(Op op, Type type, llvm::ArrayRef<Value *> operands = {}, const Attributes &attributes = {});
  /// An operation whose result type follows from its signature: arithmetic, comparisons, select, extract, insert,
  /// atomics and builtins, but not conversions.
  Instruction *apply(Op op, llvm::ArrayRef<Value *> operands, const Attributes &attributes = {});

  /// Narrows or extends an integer or a bool; no instruction if it has that type already.
  Value *resize(Value *value, Type to, Sign sign);
  /// `value * factor + total`, of integers of one type.
  Value *addMultiple(Value *total, Value *value, uint64_t factor, const Attributes &attributes = {});
  Value *logicalNot(Value *condition) { return apply(Op::Xor, {condition, constant(condition->type(), 1)}); }
  Instruction *extract(Value *vector, unsigned lane) { return apply(Op::Extract, {vector, constant(I32, lane)}); }
  /// A vector of these scalars, or the scalar itself when there is one.
  Value *vector(llvm::ArrayRef<Value *> lanes);
  Value *splat(Value *scalar, unsigned lanes);
  /// GlobalId and its kin.
  Instruction *query(Op op, unsigned dimension) { return apply(op, {constant(I32, dimension)}); }
  /// An empty phi, first in the current block.
  Instruction *phi(Type type);

  /// Goes first in the entry block, wherever the builder is.
  Instruction *allocate(Type element, uint64_t bytes, unsigned align);
  Instruction *ptrAdd(Value *pointer, Value *index, uint64_t stride);
  /// Adds a constant number of bytes; no instruction for 0.
  Value *offset(Value *pointer, int64_t bytes);
  Instruction *load(Type type, Value *pointer, unsigned align);
  Instruction *store(Value *pointer, Value *value, unsigned align);
  Instruction *call(Function *callee, llvm::ArrayRef<Value *> arguments);

  Instruction *jump(Block *target);
  Instruction *branch(Value *condition, Block *then, Block *otherwise);
  Instruction *ret(Value *value = nullptr);

  /// Given to each new instruction.
  Location location;

private:
  Block *block_;
  Instruction *before_;
};

} // namespace krn::ir
