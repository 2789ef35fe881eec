// The builtins that are one operation, and those by which work-items meet: barriers, atomics and collectives.
#include "frontend/lower/builtin_lowering.h"
#include "frontend/lower/operations.h"

namespace krn::frontend {
namespace {

using namespace lowering;
using Order = ir::MemoryOrder;
using Scope = ir::MemoryScope;

/// What the constant argument stands for in `table`. One that is not known gets the table's last entry, the strongest.
template <class Enum>
Enum decode(Value *argument, std::initializer_list<Enum> table) {
  return table.begin()[std::min<uint64_t>(ir::constantBits(argument).value_or(~0U), table.size() - 1)];
}

/// Takes the orders and the scope off the end of the arguments.
ir::Attributes takeOrdering(const Builtin &builtin, Values &arguments) {
  ir::Attributes ordering{.order = builtin.order};
  auto endsWith = [&](char letter) { return !arguments.empty() && builtin.signature[arguments.size() + 1] == letter; };
  if (endsWith('Z')) {
    ordering.scope = decode(arguments.back(), {Scope::WorkItem, Scope::WorkGroup, Scope::Device, Scope::AllDevices,
                                               Scope::SubGroup, Scope::AllDevices});
    arguments = arguments.drop_back();
  }
  // A comparison has a second order, for when it fails. The result is at least as strong as both.
  for (Order other = Order::Default; endsWith('M'); arguments = arguments.drop_back(), other = ordering.order) {
    Order order = decode(arguments.back(), {Order::Default, Order::Acquire, Order::Acquire, Order::Release,
                                            Order::AcquireRelease, Order::Sequential});
    ordering.order =
        order == Order::Release && other == Order::Acquire ? Order::AcquireRelease : std::max(order, other);
  }
  bool isOneWay = builtin.op == Op::AtomicLoad || builtin.op == Op::AtomicStore;
  Order fitting = builtin.op == Op::AtomicLoad ? Order::Acquire : Order::Release;
  if (isOneWay && ordering.order != Order::Default && ordering.order != fitting)
    ordering.order = Order::Sequential;
  return ordering;
}

Value *direct(Builder &builder, const BuiltinCall &call, Values arguments, const ir::Attributes &ordering) {
  llvm::SmallVector<Value *> operands(arguments.begin(), arguments.end());
  if (call.builtin->immediate)
    operands.push_back(builder.constant(ir::I32, *call.builtin->immediate));
  return builder.create(call.builtin->op, call.type->ir, operands, ordering);
}

/// Flags that are not known order every kind of memory, and those that ask for nothing both local and global.
Value *barrier(Builder &builder, const Builtin &builtin, Value *flags, const ir::Attributes &ordering) {
  constexpr uint64_t localAndGlobal = 3, all = 7;
  if (builtin.signature == "v:jMZ" && ordering.order == Order::Default) // A relaxed fence does nothing.
    return nullptr;
  uint64_t known = builtin.immediate ? *builtin.immediate : ir::constantBits(flags).value_or(all) & all;
  return builder.create(builtin.op, ir::Void, builder.constant(ir::I32, known ? known : localAndGlobal), ordering);
}

Value *atomicSubtract(Builder &builder, Value *pointer, Value *value, const ir::Attributes &ordering) {
  Value *negated = value->type().isFloat() ? builder.apply(Op::FNeg, value)
                                           : builder.apply(Op::Sub, {builder.constant(value->type(), 0), value});
  return builder.create(Op::AtomicAdd, value->type(), {pointer, negated}, ordering);
}

/// C11's comparison is of bits, and it writes the expected value only when it fails.
Value *atomicCompare(Builder &builder, Values arguments, const ir::Attributes &ordering) {
  Value *desired = bitsOf(builder, arguments[2]);
  ir::Type type = desired->type();
  Value *expected = builder.load(type, arguments[1], type.size());
  Value *old = builder.apply(Op::AtomicCompareExchange, {arguments[0], expected, desired}, ordering);
  Value *succeeded = builder.apply(Op::Eq, {old, expected});
  ir::Block *failed = builder.function().addBlock(builder.block()), *end = builder.function().addBlock(failed);
  builder.branch(succeeded, end, failed);
  builder.moveToEnd(failed);
  builder.store(arguments[1], old, type.size());
  builder.jump(end);
  builder.moveToEnd(end);
  return succeeded;
}

Value *eachLane(Builder &builder, Op op, Value *vector, Value *source) {
  auto lanes = lanesOf(builder, vector);
  for (Value *&lane : lanes)
    lane = builder.apply(op, {lane, source});
  return builder.vector(lanes);
}

Value *collective(Builder &builder, const Builtin &builtin, Values arguments) {
  Value *zero = builder.constant(ir::I32, 0);
  bool isLogical = builtin.form == Form::LogicalCollective, isNonUniform = ir::info(builtin.op).has(ir::NonUniform);
  llvm::SmallVector<Value *, 3> operands{arguments[0], builder.constant(ir::I32, *builtin.immediate)};
  if (isLogical)
    operands[0] = builder.resize(builder.apply(Op::Ne, {arguments[0], zero}), ir::I32, Sign::Unsigned);
  if (isNonUniform)
    operands.push_back(arguments.size() == 2 ? arguments[1] : zero);
  Value *result = builder.apply(builtin.op, operands);
  // An exclusive scan with `and` starts from all ones.
  return isLogical && isNonUniform ? builder.apply(Op::And, {result, builder.constant(ir::I32, 1)}) : result;
}

} // namespace

Value *lowerOperation(Builder &builder, const BuiltinCall &call, Values arguments) {
  const Builtin &builtin = *call.builtin;
  const ir::Attributes ordering = takeOrdering(builtin, arguments);
  ir::Type type = call.type->ir;
  auto exchange = [&](Value *bits) { return builder.apply(Op::AtomicExchange, {arguments[0], bits}, ordering); };
  switch (builtin.form) {
  case Form::Barrier: return barrier(builder, builtin, arguments[0], ordering);
  case Form::AtomicExchange: return bitcast(builder, exchange(bitsOf(builder, arguments[1])), type);
  case Form::TestAndSet:
    return builder.apply(Op::Ne, {exchange(builder.constant(ir::I32, 1)), builder.constant(ir::I32, 0)});
  case Form::AtomicSubtract: return atomicSubtract(builder, arguments[0], arguments[1], ordering);
  case Form::AtomicStep:
    return builder.apply(Op::AtomicAdd, {arguments[0], builder.constant(type, *builtin.immediate)});
  case Form::AtomicCompare: return atomicCompare(builder, arguments, ordering);
  case Form::Collective:
  case Form::LogicalCollective: return collective(builder, builtin, arguments);
  case Form::EachLane: return eachLane(builder, builtin.op, arguments[0], arguments[1]);
  case Form::SubGroupRelative:
    return eachLane(builder, Op::SubGroupShuffle, arguments[0],
                    builder.apply(builtin.op, {builder.create(Op::SubGroupLocalId, ir::I32), arguments[1]}));
  default: return direct(builder, call, arguments, ordering);
  }
}

} // namespace krn::frontend
