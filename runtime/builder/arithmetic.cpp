// The public builder's operators, conversions and builtins. The sign, which the IR's types lack, picks the operation.
#include "runtime/builder/state.h"

#include <algorithm>

namespace krn {
namespace {

using namespace runtime;
using ir::Op;
using Operator = Value::Operator;

struct OperatorRow {
  const char *symbol;
  Op forSigned, forUnsigned;
  std::optional<Op> forFloat;
};
/// In the order of Value::Operator. The last two swap their operands.
constexpr OperatorRow operatorRows[] = {{"+", Op::Add, Op::Add, Op::FAdd},
                                        {"-", Op::Sub, Op::Sub, Op::FSub},
                                        {"*", Op::Mul, Op::Mul, Op::FMul},
                                        {"/", Op::SDiv, Op::UDiv, Op::FDiv},
                                        {"%", Op::SRem, Op::URem},
                                        {"&", Op::And, Op::And},
                                        {"|", Op::Or, Op::Or},
                                        {"^", Op::Xor, Op::Xor},
                                        {"<<", Op::Shl, Op::Shl},
                                        {">>", Op::AShr, Op::LShr},
                                        {"==", Op::Eq, Op::Eq, Op::FEq},
                                        {"!=", Op::Ne, Op::Ne, Op::FNe},
                                        {"<", Op::SLt, Op::ULt, Op::FLt},
                                        {"<=", Op::SLe, Op::ULe, Op::FLe},
                                        {">", Op::SLt, Op::ULt, Op::FLt},
                                        {">=", Op::SLe, Op::ULe, Op::FLe}};

constexpr OperatorRow atomicRows[] = {{"atomic_add", Op::AtomicAdd, Op::AtomicAdd, Op::AtomicAdd},
                                      {"atomic_and", Op::AtomicAnd, Op::AtomicAnd},
                                      {"atomic_or", Op::AtomicOr, Op::AtomicOr},
                                      {"atomic_xor", Op::AtomicXor, Op::AtomicXor},
                                      {"atomic_min", Op::AtomicSMin, Op::AtomicUMin},
                                      {"atomic_max", Op::AtomicSMax, Op::AtomicUMax},
                                      {"atomic_xchg", Op::AtomicExchange, Op::AtomicExchange},
                                      {"atomic_cmpxchg", Op::AtomicCompareExchange, Op::AtomicCompareExchange}};

[[noreturn]] void refuseType(std::string_view operation, ElementType type) {
  misuse("'" + std::string(operation) + "' does not take '" + nameOf(type) + "'");
}

Op choose(const OperatorRow &row, ElementType type) {
  if (isFloat(type) && !row.forFloat)
    refuseType(row.symbol, type);
  return isFloat(type) ? *row.forFloat : isSigned(type) ? row.forSigned : row.forUnsigned;
}

void checkArgumentCount(std::string_view builtin, const ir::OpInfo &info, size_t given) {
  if (given != info.operands().size())
    misuse("'" + std::string(builtin) + "' takes " + std::to_string(info.operands().size()) + " argument(s), not " +
           std::to_string(given));
}

Value advance(BuilderState &state, const BuiltValue &pointer, const Value &count, Operator operation) {
  ElementType type = state.check(count).owner ? state.commonType({count}) : elementTypeOf<int64_t>;
  if (isFloat(type) || type.lanes != 1)
    misuse("a pointer moves by an integer, not by '" + nameOf(type) + "'");
  ir::Value *index = state.builder.resize(state.as(count, type, "a pointer's offset"), ir::I64, signOf(type));
  if (operation == Operator::Subtract)
    index = state.builder.apply(Op::Sub, {state.builder.constant(ir::I64, 0), index});
  return state.wrap(state.builder.ptrAdd(pointer.value, index, irTypeOf(pointer.type).size()), pointer.type);
}

Value callAtomic(BuilderState &state, const OperatorRow &row, llvm::ArrayRef<Value> arguments) {
  checkArgumentCount(row.symbol, ir::info(row.forSigned), arguments.size());
  const BuiltValue &pointer = state.pointer(arguments[0]);
  ir::Space space = pointer.value->type().space();
  if (space != ir::Space::Global && space != ir::Space::Local)
    misuse(std::string("'") + row.symbol + "' needs global or local memory");
  if (pointer.type.lanes != 1 || irTypeOf(pointer.type).bits() < 32)
    refuseType(row.symbol, pointer.type);
  llvm::SmallVector<ir::Value *> operands{pointer.value};
  for (const Value &argument : arguments.drop_front())
    operands.push_back(state.as(argument, pointer.type, std::string("an argument of '") + row.symbol + "'"));
  return state.wrap(state.builder.apply(choose(row, pointer.type), operands), pointer.type);
}

/// Whether this row of the table, among those of one name, is the overload for the type.
bool takes(const ir::OpInfo &info, ElementType type) {
  bool hasOtherSign = info.domain == (isSigned(type) ? ir::Domain::Unsigned : ir::Domain::Signed);
  bool isGeometric = info.result() == 'S' || info.name.ends_with("normalize");
  return ir::isInDomain(irTypeOf(type), info.domain) && !hasOtherSign && !(isGeometric && type.lanes > 4) &&
         !(info.name.ends_with("24") && irTypeOf(type).bits() != 32) &&
         !(info.result() == 'W' && irTypeOf(type).bits() == 64);
}

/// The type that a letter of a signature stands for; for a pointer, the pointee.
ElementType typeFor(char letter, ElementType generic) {
  if (letter == 'P' || letter == 'Q')
    letter = letter == 'P' ? 'T' : 'N';
  bool isInt = letter == 'N' || letter == 'n';
  return elementType(*ir::typeOfLetter(letter, irTypeOf(generic)), isInt           ? ir::Sign::Signed
                                                                   : letter == 'u' ? ir::Sign::Unsigned
                                                                                   : signOf(generic));
}

Op conversion(ElementType from, ElementType to) {
  if (isFloat(from) && isFloat(to))
    return from.scalar < to.scalar ? Op::FPExt : Op::FPTrunc;
  if (isFloat(from))
    return isSigned(to) ? Op::FPToSI : Op::FPToUI;
  return isSigned(from) ? Op::SIToFP : Op::UIToFP;
}

} // namespace

Value Value::apply(Operator operation, const Value &right) const {
  BuilderState &state = BuilderState::ownerOf({*this, right});
  if (size_t(operation) >= std::size(operatorRows))
    misuse("there is no such operator");
  const OperatorRow &row = operatorRows[size_t(operation)];
  const BuiltValue &left = state.check(*this);
  if (left.isPointer() && (operation == Operator::Add || operation == Operator::Subtract))
    return advance(state, left, right, operation);
  if (left.isCondition() && operation >= Operator::And && operation <= Operator::Xor) {
    ir::Value *other = state.condition(right, left.type.lanes);
    if (other->type() != left.value->type())
      other = state.builder.splat(other, left.type.lanes);
    return state.wrap(state.builder.apply(row.forSigned, {left.value, other}), left.type);
  }

  ElementType type = state.commonType({*this, right});
  Op op = choose(row, type);
  std::string role = std::string("an operand of '") + row.symbol + "'";
  ir::Value *a = state.as(*this, type, role), *b = state.as(right, type, role);
  if (operation == Operator::ShiftLeft || operation == Operator::ShiftRight)
    b = state.builder.apply(Op::And, {b, state.builder.constant(b->type(), b->type().bits() - 1)});
  if (operation >= Operator::Greater)
    std::swap(a, b);
  ir::Value *result = state.builder.apply(op, {a, b});
  return state.wrap(result, elementType(result->type(), signOf(type)));
}

Value Value::operator-() const {
  BuilderState &state = BuilderState::ownerOf({*this});
  ElementType type = state.commonType({*this});
  return isFloat(type) ? state.wrap(state.builder.apply(Op::FNeg, {built_->value}), type) : 0 - *this;
}

Value Value::operator~() const {
  BuilderState &state = BuilderState::ownerOf({*this});
  if (!state.check(*this).isCondition() && isFloat(state.commonType({*this})))
    refuseType("~", built_->type);
  ir::Value *ones = state.builder.constant(built_->value->type(), UINT64_MAX);
  return state.wrap(state.builder.apply(Op::Xor, {built_->value, ones}), built_->type);
}

Value Value::lane(unsigned index) const {
  BuilderState &state = BuilderState::ownerOf({*this});
  const BuiltValue &vector = state.check(*this);
  if (!vector.value->type().isVector() || index >= vector.type.lanes)
    misuse(vector.typeName() + " has no lane " + std::to_string(index));
  ir::Value *result = state.builder.extract(vector.value, index);
  return state.wrap(result, elementType(result->type(), signOf(vector.type)));
}

Value KernelBuilder::convert(const Value &value, ElementType type) {
  BuilderState &state = BuilderState::usable(state_);
  const BuiltValue &built = state.check(value);
  ElementType from = built.isCondition() ? built.type : state.commonType({value});
  if (from.lanes != 1 && from.lanes != type.lanes)
    misuse("cannot convert " + built.typeName() + " to '" + nameOf(type) + "', which has other lanes");
  ir::Type to = irTypeOf(type).withLanes(from.lanes);
  ir::Value *result = built.owner ? built.value : state.as(value, from, "the value");
  if (built.isCondition()) {
    result = state.builder.resize(result, ir::I32.withLanes(from.lanes), ir::Sign::Unsigned);
    from = elementType(result->type(), ir::Sign::Signed);
  }
  if (!isFloat(from) && !isFloat(type))
    result = state.builder.resize(result, to, signOf(from));
  else if (result->type() != to)
    result = state.builder.create(conversion(from, type), to, {result});
  if (from.lanes != type.lanes)
    result = state.builder.splat(result, type.lanes);
  return state.wrap(result, elementType(result->type(), signOf(type)));
}

Value KernelBuilder::vector(const std::vector<Value> &lanes) {
  BuilderState &state = BuilderState::usable(state_);
  ElementType type = state.commonType(lanes);
  if (type.lanes != 1 || lanes.size() < 2 || lanes.size() > 16 || !irTypeOf(type).withLanes(lanes.size()).isValid())
    misuse("a vector is made of 2, 3, 4, 8 or 16 scalars");
  llvm::SmallVector<ir::Value *> scalars;
  for (const Value &lane : lanes)
    scalars.push_back(state.as(lane, type, "a lane"));
  ir::Value *result = state.builder.vector(scalars);
  return state.wrap(result, elementType(result->type(), signOf(type)));
}

Value KernelBuilder::select(const Value &condition, const Value &then, const Value &otherwise) {
  BuilderState &state = BuilderState::usable(state_);
  ElementType type = state.commonType({then, otherwise});
  ir::Value *operands[] = {state.condition(condition, type.lanes), state.as(then, type, "a choice of 'select'"),
                           state.as(otherwise, type, "a choice of 'select'")};
  return state.wrap(state.builder.apply(Op::Select, operands), type);
}

Value KernelBuilder::call(std::string_view builtin, const std::vector<Value> &arguments) {
  BuilderState &state = BuilderState::usable(state_);
  for (const OperatorRow &row : atomicRows)
    if (row.symbol == builtin)
      return callAtomic(state, row, arguments);
  std::span<const ir::OpInfo> ops = ir::allOps();
  auto found = std::ranges::find(ops, builtin, &ir::OpInfo::sourceName);
  if (found == ops.end() || builtin.empty() || found->operands().find('T') == std::string_view::npos)
    misuse("there is no builtin '" + std::string(builtin) + "'");
  checkArgumentCount(builtin, *found, arguments.size());

  std::string_view letters = found->operands();
  std::vector<Value> generic;
  for (size_t at = 0; at < letters.size(); ++at)
    if (letters[at] == 'T' || letters[at] == 't')
      generic.push_back(arguments[at]);
  ElementType type = state.commonType(generic);
  found = std::ranges::find_if(ops, [&](const auto &info) { return info.sourceName == builtin && takes(info, type); });
  if (found == ops.end())
    refuseType(builtin, type);

  llvm::SmallVector<ir::Value *> operands;
  for (size_t at = 0; at < letters.size(); ++at) {
    std::string role = "argument " + std::to_string(at + 1) + " of '" + std::string(builtin) + "'";
    ElementType wanted = typeFor(letters[at], type);
    if (letters[at] != 'P' && letters[at] != 'Q') {
      operands.push_back(state.as(arguments[at], wanted, role));
      continue;
    }
    const BuiltValue &pointer = state.pointer(arguments[at]);
    if (pointer.type != wanted || pointer.value->type().space() == ir::Space::Constant)
      misuse(role + " must point to a '" + nameOf(wanted) + "' that can be written");
    operands.push_back(pointer.value);
  }
  return state.wrap(state.builder.apply(found->op, operands), typeFor(found->result(), type));
}

} // namespace krn
