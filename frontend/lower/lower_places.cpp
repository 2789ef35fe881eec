// Memory: where variables and lvalues are, and how they are read, written and initialised.
#include "frontend/lower/function_lowering.h"

namespace krn::frontend {
namespace {

using ir::Op;
using Kind = Expression::Kind;

/// A longer constant initialiser is copied from a table instead of being stored piece by piece.
constexpr size_t mostStores = 32;

/// An array of constants that is never changed, nor has its address taken, can be one table for all work-items.
bool isTable(const Variable &variable) {
  return variable.type->isArray() && variable.hasStaticInitialiser && variable.isOnlyRead() &&
         !variable.type.qualifiers.isVolatile;
}

/// Whether the steps, in order, leave no byte unwritten.
bool coversAll(const Variable &variable) {
  uint64_t reached = 0;
  for (const Initial &step : variable.initialiser)
    if (step.offset == reached)
      reached += step.type->size;
  return reached == variable.type->size;
}

} // namespace

FunctionLowering::Address FunctionLowering::temporary(const Type *type, unsigned align) {
  Allocation allocation = allocationFor(type, align);
  return {builder_.allocate(allocation.element, allocation.bytes, allocation.align), allocation.align};
}

FunctionLowering::Address FunctionLowering::variableAddress(const Variable &variable) {
  if (!variable.isPrivate() || isTable(variable))
    return {module_.global(variable), variable.align};
  ir::Value *&pointer = variables_[variable.index];
  if (!pointer) {
    pointer = temporary(variable.type.type, variable.align).pointer;
    if (variable.name)
      llvm::cast<ir::Instruction>(pointer)->location = module_.location(variable.location);
  }
  return {pointer, variable.align};
}

void FunctionLowering::initialise(const Variable &variable) {
  if (isTable(variable))
    return;
  Address whole = variableAddress(variable);
  const Type *type = variable.type.type;
  if (variable.hasStaticInitialiser && variable.initialiser.size() > mostStores)
    return copy(whole, {module_.global(variable), variable.align}, type);

  auto clear = [&](Address part, uint64_t bytes) {
    if (bytes != 0)
      builder_.create(Op::Clear, ir::Void, part.pointer, {.bytes = bytes, .align = part.align});
  };
  if (!coversAll(variable))
    clear(whole, type->size);
  for (const Initial &step : variable.initialiser) {
    Address part{builder_.offset(whole.pointer, step.offset), unsigned(llvm::MinAlign(whole.align, step.offset))};
    if (step.repeats && step.value && !step.value->ifIs<Constant>())
      copy(part,
           {builder_.offset(part.pointer, -int64_t(step.repeats)), unsigned(llvm::MinAlign(part.align, step.repeats))},
           step.type);
    else if (step.value)
      store(part, *step.value);
    else
      clear(part, step.type->size);
  }
}

FunctionLowering::Address FunctionLowering::address(const Expression &expression) {
  switch (expression.kind) {
  case Kind::VariableUse: return variableAddress(*expression.as<VariableUse>().variable);
  case Kind::CompoundLiteral:
    initialise(*expression.as<CompoundLiteral>().variable);
    return variableAddress(*expression.as<CompoundLiteral>().variable);
  case Kind::Dereference: return {value(*expression.as<Unary>().operand), expression.qualifiedType().align()};
  case Kind::Load: return place(*expression.as<Unary>().operand).address;
  case Kind::Member: {
    const auto &member = expression.as<Member>();
    Address record = member.record->isLvalue ? address(*member.record) : privateCopy(*member.record);
    return {builder_.offset(record.pointer, member.offset), unsigned(llvm::MinAlign(record.align, member.offset))};
  }
  case Kind::Element: {
    const auto &element = expression.as<Element>();
    Address array = address(*element.array);
    uint64_t stride = element.type->size;
    ir::Value *index = value(*element.index);
    return {stride ? builder_.ptrAdd(array.pointer, index, stride) : array.pointer,
            unsigned(llvm::MinAlign(array.align, stride))};
  }
  case Kind::Call:
  case Kind::Conditional: return {value(expression), expression.type->align};
  case Kind::Sequence:
    statement(*expression.as<Sequence>().effects);
    reopen();
    return address(*expression.as<Sequence>().result);
  case Kind::Assign: {
    const auto &assignment = expression.as<Assign>();
    Address source = address(*assignment.value), target = place(*assignment.target).address;
    locate(expression.location);
    copy(target, source, expression.type);
    return target;
  }
  default: throw InternalError("an expression has no address");
  }
}

FunctionLowering::Address FunctionLowering::privateCopy(const Expression &record) {
  if (record.is(Kind::Call) || record.is(Kind::Conditional))
    return address(record);
  Address result = temporary(record.type, record.type->align);
  store(result, record);
  return result;
}

FunctionLowering::Place FunctionLowering::place(const Expression &lvalue) {
  if (const auto *swizzle = lvalue.ifIs<Swizzle>()) {
    Place vector = place(*swizzle->vector);
    vector.lanes = swizzle->named();
    return vector;
  }
  if (const auto *lane = lvalue.ifIs<Lane>()) {
    Place vector = place(*lane->vector);
    vector.lane = value(*lane->index);
    return vector;
  }
  Address object = address(lvalue);
  object.isVolatile = lvalue.qualifiers.isVolatile;
  return {object, lvalue.type};
}

ir::Value *FunctionLowering::load(const Expression &lvalue) {
  const auto *swizzled = lvalue.ifIs<Swizzle>();
  const auto *lane = lvalue.ifIs<Lane>();
  const Expression &whole = swizzled ? *swizzled->vector : lane ? *lane->vector : lvalue;
  ir::Value *result = nullptr;
  if (!whole.isLvalue && !whole.is(Kind::Member)) {
    result = value(whole);
  } else if (const auto *use = whole.ifIs<VariableUse>(); use && staysValue(*use->variable)) {
    result = variables_[use->variable->index];
  } else {
    Place object = place(whole);
    locate(whole.location);
    result = read(object);
  }
  if (swizzled)
    return swizzle(result, swizzled->named());
  return lane ? builder_.apply(Op::Extract, {result, value(*lane->index)}) : result;
}

ir::Value *FunctionLowering::swizzle(ir::Value *vector, ArrayRef<uint8_t> lanes) {
  llvm::SmallVector<ir::Value *, 16> picked;
  for (unsigned lane : lanes)
    picked.push_back(lane < vector->type().lanes()
                         ? builder_.extract(vector, lane)
                         : static_cast<ir::Value *>(builder_.constant(vector->type().scalar(), 0)));
  return builder_.vector(picked);
}

ir::Value *FunctionLowering::read(const Place &place) {
  ir::Instruction *whole =
      builder_.load(place.type->inMemory(), place.address.pointer, std::min(place.address.align, place.type->align));
  whole->isVolatile = place.address.isVolatile;
  if (place.type->isBool())
    return builder_.apply(Op::Ne, {whole, builder_.constant(ir::I8, 0)});
  if (place.lane)
    return builder_.apply(Op::Extract, {whole, place.lane});
  return place.lanes.empty() ? whole : swizzle(whole, place.lanes);
}

void FunctionLowering::write(const Place &place, ir::Value *value) {
  if (place.lane || !place.lanes.empty())
    return writeLanes(place, value);
  if (place.type->isBool())
    value = builder_.resize(value, ir::I8, ir::Sign::Unsigned);
  builder_.store(place.address.pointer, value, std::min(place.address.align, place.type->align))->isVolatile =
      place.address.isVolatile;
}

/// A private vector is rewritten whole, so that it can become one SSA value. Elsewhere, the other lanes may belong to
/// other work-items.
void FunctionLowering::writeLanes(const Place &place, ir::Value *value) {
  llvm::SmallVector<std::pair<ir::Value *, ir::Value *>, 16> writes;
  if (place.lane)
    writes.emplace_back(place.lane, value);
  for (unsigned index = 0; index < place.lanes.size(); ++index)
    if (place.lanes[index] < place.type->lanes)
      writes.emplace_back(builder_.constant(ir::I32, place.lanes[index]),
                          place.lanes.size() == 1 ? value : builder_.extract(value, index));

  Place whole{place.address, place.type};
  if (place.address.pointer->type().space() == ir::Space::Private) {
    ir::Value *vector = read(whole);
    for (auto [lane, scalar] : writes)
      vector = builder_.apply(Op::Insert, {vector, scalar, lane});
    return write(whole, vector);
  }
  const Type *element = place.type->element;
  for (auto [lane, scalar] : writes) {
    ir::Value *pointer =
        builder_.ptrAdd(place.address.pointer, builder_.resize(lane, ir::I64, ir::Sign::Signed), element->size);
    write({{pointer, place.address.align, place.address.isVolatile}, element}, scalar);
  }
}

void FunctionLowering::copy(Address to, Address from, const Type *type) {
  if (type->size != 0)
    builder_.create(Op::Copy, ir::Void, {to.pointer, from.pointer},
                    {.bytes = type->size,
                     .align = std::min({to.align, from.align, type->align}),
                     .isVolatile = to.isVolatile || from.isVolatile});
}

void FunctionLowering::store(Address to, const Expression &source) {
  if (!source.type->isRecord())
    return write({to, source.type}, value(source));
  copy(to, address(source), source.type);
}

} // namespace krn::frontend
