// The value of each kind of expression. Chains of operators are walked in loops, so their length costs no stack.
#include "frontend/lower/builtin_lowering.h"
#include "frontend/lower/function_lowering.h"
#include "frontend/lower/operations.h"

namespace krn::frontend {
namespace {

using ir::Op;
using Kind = Expression::Kind;

bool isProduct(const Expression &expression) {
  return expression.is(Kind::Binary) && expression.as<Binary>().arithmetic.op == Operator::Multiply;
}

} // namespace

ir::Value *FunctionLowering::value(const Expression &expression) {
  if (expression.type->isRecord() && !expression.is(Kind::Call) && !expression.is(Kind::Conditional))
    return address(expression).pointer;
  switch (expression.kind) {
  case Kind::Constant: return constant(expression.as<Constant>());
  case Kind::Member:
  case Kind::Swizzle:
  case Kind::Lane: return load(expression);
  case Kind::Load: return load(*expression.as<Unary>().operand);
  case Kind::AddressOf: return address(*expression.as<Unary>().operand).pointer;
  case Kind::Convert:
  case Kind::Negate:
  case Kind::Not: return unary(expression.as<Unary>());
  case Kind::Binary: return binaryChain(expression.as<Binary>());
  case Kind::Logical: return logicalValue(expression.as<Logical>());
  case Kind::Conditional: return conditional(expression.as<Conditional>());
  case Kind::Assign: return assign(expression.as<Assign>());
  case Kind::Call: return call(expression.as<Call>());
  case Kind::BuiltinCall: return builtinCall(expression.as<BuiltinCall>());
  case Kind::VectorLiteral: return vectorLiteral(expression.as<VectorLiteral>());
  case Kind::Sequence: return sequence(expression.as<Sequence>());
  default: throw InternalError("an expression has no value");
  }
}

ir::Value *FunctionLowering::constant(const Constant &constant) {
  const Type *type = constant.type;
  if (type->isPointer() && constant.bits() != 0)
    return builder_.create(Op::IntToPtr, type->ir, builder_.constant(ir::I64, constant.bits()));
  return builder_.module().constantLanes(type->ir, {constant.lanes, type->lanes});
}

ir::Value *FunctionLowering::unary(const Unary &unary) {
  ir::Value *operand = value(*unary.operand);
  if (unary.is(Kind::Convert))
    return convert(builder_, operand, unary.operand->type, unary.type);
  return unary.is(Kind::Not) ? builder_.logicalNot(operand) : builder_.apply(Op::FNeg, operand);
}

ir::Value *FunctionLowering::binaryChain(const Binary &last) {
  llvm::SmallVector<const Binary *, 4> chain{&last};
  while (const auto *previous = chain.back()->left->ifIs<Binary>())
    chain.push_back(previous);
  ir::Value *result = value(*chain.back()->left);
  for (const Binary *binary : llvm::reverse(chain)) {
    Operand left{result, isProduct(*binary->left)}, right{value(*binary->right), isProduct(*binary->right)};
    locate(binary->location);
    result = arithmetic(builder_, binary->arithmetic, binary->left->type, left, right);
  }
  return result;
}

ir::Value *FunctionLowering::logicalValue(const Logical &logical) {
  ir::Block *decided = function_.addBlock(), *undecided = function_.addBlock(), *end = function_.addBlock();
  branchOn(*logical.left, logical.isAnd ? undecided : decided, logical.isAnd ? decided : undecided);
  builder_.moveToEnd(decided);
  builder_.jump(end);
  builder_.moveToEnd(undecided);
  ir::Value *right = value(*logical.right);
  ir::Block *afterRight = builder_.block();
  enter(end);
  ir::Instruction *result = builder_.phi(ir::Bool);
  result->addIncoming(decided, builder_.constant(ir::Bool, !logical.isAnd));
  result->addIncoming(afterRight, right);
  return result;
}

void FunctionLowering::branchOn(const Expression &condition, ir::Block *then, ir::Block *otherwise) {
  if (const auto *known = condition.ifIs<Constant>()) {
    builder_.jump(known->bits() ? then : otherwise);
    return;
  }
  if (condition.is(Kind::Not))
    return branchOn(*condition.as<Unary>().operand, otherwise, then);
  const auto *last = condition.ifIs<Logical>();
  if (!last) {
    builder_.branch(value(condition), then, otherwise);
    return;
  }
  llvm::SmallVector<const Expression *, 4> earlier{last->left};
  while (earlier.back()->is(Kind::Logical) && earlier.back()->as<Logical>().isAnd == last->isAnd) {
    const auto &link = earlier.pop_back_val()->as<Logical>();
    earlier.append({link.right, link.left});
  }
  for (const Expression *operand : llvm::reverse(earlier)) {
    ir::Block *next = function_.addBlock(builder_.block());
    branchOn(*operand, last->isAnd ? next : then, last->isAnd ? otherwise : next);
    builder_.moveToEnd(next);
  }
  branchOn(*last->right, then, otherwise);
}

ir::Value *FunctionLowering::conditional(const Conditional &conditional) {
  const Type *type = conditional.type;
  if (conditional.condition->type->isVector())
    return builder_.apply(Op::Select, {isNegative(builder_, value(*conditional.condition)), value(*conditional.then),
                                       value(*conditional.otherwise)});

  struct Side {
    const Expression *expression;
    ir::Block *block;
    ir::Value *value = nullptr;
  } sides[] = {{conditional.then, function_.addBlock()}, {conditional.otherwise, function_.addBlock()}};
  ir::Block *end = function_.addBlock();
  Address record = type->isRecord() ? temporary(type, type->align) : Address{};
  branchOn(*conditional.condition, sides[0].block, sides[1].block);
  for (Side &side : sides) {
    builder_.moveToEnd(side.block);
    if (type->isRecord())
      store(record, *side.expression);
    else
      side.value = value(*side.expression);
    side.block = builder_.block();
    builder_.jump(end);
  }
  builder_.moveToEnd(end);
  if (type->isRecord() || type->isVoid())
    return record.pointer;
  ir::Instruction *result = builder_.phi(type->ir);
  for (const Side &side : sides)
    result->addIncoming(side.block, side.value);
  return result;
}

ir::Value *FunctionLowering::assign(const Assign &assign) {
  ir::Value *result = value(*assign.value), *old = nullptr;
  Place target = place(*assign.target);
  locate(assign.location);
  if (const Type *working = assign.working) {
    old = read(target);
    Operand left{convert(builder_, old, assign.type, working)}, right{result, isProduct(*assign.value)};
    result = convert(builder_, arithmetic(builder_, assign.arithmetic, working, left, right), working, assign.type);
  }
  write(target, result);
  return assign.gives == Assign::OldValue ? old : result;
}

ir::Value *FunctionLowering::call(const Call &call) {
  llvm::SmallVector<ir::Value *> arguments;
  if (call.type->isRecord())
    arguments.push_back(temporary(call.type, call.type->align).pointer);
  for (const Expression *argument : call.arguments)
    arguments.push_back(argument->type->isRecord() ? privateCopy(*argument).pointer : value(*argument));
  locate(call.location);
  ir::Value *result = builder_.call(module_.function(*call.callee), arguments);
  return call.type->isRecord() ? arguments.front() : call.type->isVoid() ? nullptr : result;
}

ir::Value *FunctionLowering::builtinCall(const BuiltinCall &call) {
  llvm::SmallVector<ir::Value *> arguments;
  for (const Expression *argument : call.arguments)
    arguments.push_back(value(*argument));
  locate(call.location);
  ir::Value *result = lowerBuiltin(builder_, call, arguments);
  return call.type->isVoid() ? nullptr : result;
}

ir::Value *FunctionLowering::vectorLiteral(const VectorLiteral &literal) {
  llvm::SmallVector<ir::Value *, 16> lanes;
  for (const Expression *part : literal.parts)
    llvm::append_range(lanes, lanesOf(builder_, value(*part)));
  return builder_.vector(lanes);
}

ir::Value *FunctionLowering::sequence(const Sequence &sequence) {
  statement(*sequence.effects);
  reopen();
  return sequence.result ? value(*sequence.result) : nullptr;
}

} // namespace krn::frontend
