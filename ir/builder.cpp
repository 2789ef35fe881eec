#include "ir/builder.h"

namespace krn::ir {

Instruction *Builder::create(Op op, Type type, llvm::ArrayRef<Value *> operands, const Attributes &attributes) {
  Instruction *instruction = function().create(op, type, operands);
  instruction->attributes() = attributes;
  instruction->location = location;
  if (before_)
    instruction->moveBefore(before_);
  else
    instruction->moveToEnd(block_);
  return instruction;
}

Instruction *Builder::apply(Op op, llvm::ArrayRef<Value *> operands, const Attributes &attributes) {
  size_t generic = info(op).operands().find('T');
  std::optional<Type> type =
      typeOfLetter(info(op).result(), generic < operands.size() ? operands[generic]->type() : Void);
  invariant(type && (!type->isVoid() || info(op).result() == 'v'), "the operands determine the result's type");
  return create(op, *type, operands, attributes);
}

Value *Builder::resize(Value *value, Type to, Sign sign) {
  if (value->type() == to)
    return value;
  return create(to.bits() < value->type().bits() ? Op::Narrow
                : sign == Sign::Signed           ? Op::SExt
                                                 : Op::ZExt,
                to, {value});
}

Value *Builder::addMultiple(Value *total, Value *value, uint64_t factor, const Attributes &attributes) {
  return apply(Op::Add, {apply(Op::Mul, {value, constant(value->type(), factor)}, attributes), total}, attributes);
}

Value *Builder::vector(llvm::ArrayRef<Value *> lanes) {
  return lanes.size() == 1 ? lanes[0] : create(Op::Vector, lanes[0]->type().withLanes(lanes.size()), lanes);
}

Value *Builder::splat(Value *scalar, unsigned lanes) {
  if (auto *known = dyn_cast<Constant>(scalar))
    return constant(scalar->type().withLanes(lanes), known->bits());
  return vector(llvm::SmallVector<Value *, 16>(lanes, scalar));
}

Instruction *Builder::phi(Type type) {
  Instruction *phi = create(Op::Phi, type);
  phi->moveBefore(&*block_->begin());
  return phi;
}

Instruction *Builder::allocate(Type element, uint64_t bytes, unsigned align) {
  Instruction *slot =
      create(Op::Alloca, Type::pointer(Space::Private), {}, {.bytes = bytes, .align = align, .element = element});
  Block *entry = function().entry();
  if (entry->empty())
    slot->moveToEnd(entry);
  else
    slot->moveBefore(&*entry->begin());
  return slot;
}

Instruction *Builder::ptrAdd(Value *pointer, Value *index, uint64_t stride) {
  return create(Op::PtrAdd, pointer->type(), {pointer, index}, {.bytes = stride});
}

Value *Builder::offset(Value *pointer, int64_t bytes) {
  return bytes == 0 ? pointer : ptrAdd(pointer, constant(I64, bytes), 1);
}

Instruction *Builder::load(Type type, Value *pointer, unsigned align) {
  return create(Op::Load, type, {pointer}, {.align = align});
}

Instruction *Builder::store(Value *pointer, Value *value, unsigned align) {
  return create(Op::Store, Void, {pointer, value}, {.align = align});
}

Instruction *Builder::call(Function *callee, llvm::ArrayRef<Value *> arguments) {
  return create(Op::Call, callee->result, arguments, {.callee = callee});
}

Instruction *Builder::jump(Block *target) {
  Instruction *jump = create(Op::Jump, Void);
  jump->addTarget(target);
  return jump;
}

Instruction *Builder::branch(Value *condition, Block *then, Block *otherwise) {
  Instruction *branch = create(Op::Branch, Void, {condition});
  branch->addTarget(then);
  branch->addTarget(otherwise);
  return branch;
}

Instruction *Builder::ret(Value *value) { return value ? create(Op::Return, Void, {value}) : create(Op::Return, Void); }

} // namespace krn::ir
