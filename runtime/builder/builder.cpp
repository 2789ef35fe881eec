// The public builder's parameters, memory and control flow. Variables are private memory, which the passes promote.
#include "runtime/builder/state.h"

#include "ir/verifier.h"
#include "runtime/program/load.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace krn {
namespace {

using namespace runtime;
using ir::Op;

constexpr size_t maxArrayBytes = 1 << 30, maxNameLength = 1024;

std::string checkName(const std::string &name) {
  bool isIdentifier = !name.empty() && !llvm::isDigit(name[0]) &&
                      std::ranges::all_of(name, [](char letter) { return llvm::isAlnum(letter) || letter == '_'; });
  if (!isIdentifier || name.size() > maxNameLength || name.starts_with("__"))
    misuse("'" + name + "' cannot be a name: use letters, digits and '_', and do not start with a digit or '__'");
  return name;
}

/// With its size worked out, whatever the caller left there.
ElementType normalised(ElementType type) { return elementType(irTypeOf(type), signOf(type)); }

Value addParameter(BuilderState &state, ir::ParameterAttributes attributes, ir::Type own, ElementType type) {
  for (const ir::Parameter *parameter : state.kernel->parameters())
    if (parameter->name == attributes.name)
      misuse("there is already a parameter named '" + attributes.name + "'");
  return state.wrap(state.kernel->addParameter(own, std::move(attributes)), type, Lifetime::WholeKernel);
}

Value query(BuilderState &state, Op op, unsigned axis) {
  if (axis > 2)
    misuse("an axis is 0, 1 or 2, not " + std::to_string(axis));
  return state.wrap(state.builder.query(op, axis), elementTypeOf<uint64_t>);
}

void requireBody(bool isGiven) {
  if (!isGiven)
    misuse("a branch or a loop was given an empty function");
}

} // namespace

KernelBuilder::KernelBuilder(const std::string &name) : state_(std::make_shared<BuilderState>(checkName(name))) {}

Value KernelBuilder::parameter(const std::string &name, ElementType type) {
  return addParameter(BuilderState::usable(state_), {checkName(name), nameOf(type)}, irTypeOf(type), normalised(type));
}

Value KernelBuilder::pointer(const std::string &name, ElementType type, AddressSpace space) {
  if (space != AddressSpace::Global && space != AddressSpace::Constant && space != AddressSpace::Local)
    misuse("the parameter '" + name + "' must point to global, constant or local memory");
  return addParameter(BuilderState::usable(state_), {checkName(name), nameOf(type) + '*'},
                      ir::Type::pointer(ir::Space(space)), normalised(type));
}

Value KernelBuilder::globalId(unsigned axis) { return query(BuilderState::usable(state_), Op::GlobalId, axis); }
Value KernelBuilder::localId(unsigned axis) { return query(BuilderState::usable(state_), Op::LocalId, axis); }
Value KernelBuilder::groupId(unsigned axis) { return query(BuilderState::usable(state_), Op::GroupId, axis); }
Value KernelBuilder::globalSize(unsigned axis) { return query(BuilderState::usable(state_), Op::GlobalSize, axis); }
Value KernelBuilder::localSize(unsigned axis) { return query(BuilderState::usable(state_), Op::LocalSize, axis); }

Value KernelBuilder::variable(const Value &initial) {
  Value address = array(BuilderState::usable(state_).commonType({initial}), 1);
  store(address, initial);
  return address;
}

Value KernelBuilder::array(ElementType type, size_t count, AddressSpace space) {
  BuilderState &state = BuilderState::usable(state_);
  ir::Type element = irTypeOf(type);
  if (count == 0 || count > maxArrayBytes / element.size())
    misuse("an array must have at least one element, and at most " + std::to_string(maxArrayBytes) + " bytes");
  if (space == AddressSpace::Private)
    return state.wrap(state.builder.allocate(element, count * element.size(), element.size()), normalised(type));
  if (space != AddressSpace::Local)
    misuse("an array must be in private or local memory");
  ir::Global *global = state.module->addGlobal(state.module->uniqueName(state.kernel->name), ir::Space::Local);
  global->element = element;
  global->bytes = count * element.size();
  global->align = element.size();
  return state.wrap(global, normalised(type));
}

Value KernelBuilder::load(const Value &pointer) {
  BuilderState &state = BuilderState::usable(state_);
  const BuiltValue &from = state.pointer(pointer);
  return state.wrap(state.builder.load(irTypeOf(from.type), from.value, from.type.bytes), from.type);
}

void KernelBuilder::store(const Value &pointer, const Value &value) {
  BuilderState &state = BuilderState::usable(state_);
  const BuiltValue &to = state.pointer(pointer);
  if (to.value->type().space() == ir::Space::Constant)
    misuse("constant memory cannot be written");
  state.builder.store(to.value, state.as(value, to.type, "the stored value"), to.type.bytes);
}

void KernelBuilder::barrier() {
  constexpr unsigned localAndGlobal = 3;
  ir::Builder &builder = BuilderState::usable(state_).builder;
  builder.apply(Op::Barrier, {builder.constant(ir::I32, localAndGlobal)});
}

void KernelBuilder::ifThen(const Value &condition, const Body &then, const Body &otherwise) {
  BuilderState &state = BuilderState::usable(state_);
  requireBody(bool(then));
  ir::Value *test = state.condition(condition);
  ir::Block *sides[] = {state.kernel->addBlock(), state.kernel->addBlock()}, *after = state.kernel->addBlock();
  state.builder.branch(test, sides[0], sides[1]);
  for (auto [block, body] : {std::pair(sides[0], &then), std::pair(sides[1], &otherwise)}) {
    state.builder.moveToEnd(block);
    if (*body)
      state.inScope(*body);
    state.builder.jump(after);
  }
  state.builder.moveToEnd(after);
}

void KernelBuilder::whileLoop(const std::function<Value()> &condition, const Body &body) {
  BuilderState &state = BuilderState::usable(state_);
  requireBody(condition && body);
  ir::Block *header = state.kernel->addBlock(), *inside = state.kernel->addBlock(), *after = state.kernel->addBlock();
  state.builder.jump(header);
  state.builder.moveToEnd(header);
  state.inScope([&] {
    state.loopExits.push_back(after);
    state.builder.branch(state.condition(condition()), inside, after);
    state.builder.moveToEnd(inside);
    body();
    state.loopExits.pop_back();
  });
  state.builder.jump(header);
  state.builder.moveToEnd(after);
}

void KernelBuilder::forLoop(const Value &first, const Value &end, const std::function<void(Value)> &body) {
  BuilderState &state = BuilderState::usable(state_);
  requireBody(bool(body));
  ElementType type = state.commonType({first, end});
  if (isFloat(type) || type.lanes != 1)
    misuse("a loop counts in integers, not in '" + nameOf(type) + "'");
  Value limit = state.wrap(state.as(end, type, "the loop's end"), type);
  Value counter = variable(state.wrap(state.as(first, type, "the loop's start"), type)), index;
  whileLoop([&] { return (index = load(counter)) < limit; },
            [&] {
              body(index);
              Value next = index + 1;
              ir::cast<ir::Instruction>(state.check(next).value)->noSignedWrap = isSigned(type);
              store(counter, next);
            });
}

void KernelBuilder::breakLoop() {
  BuilderState &state = BuilderState::usable(state_);
  if (state.loopExits.empty())
    misuse("there is no loop to break out of");
  state.builder.jump(state.loopExits.back());
  state.builder.moveToEnd(state.kernel->addBlock());
}

void KernelBuilder::returnEarly() {
  BuilderState &state = BuilderState::usable(state_);
  state.builder.ret();
  state.builder.moveToEnd(state.kernel->addBlock());
}

Program KernelBuilder::finish(const CompileOptions &options) {
  BuilderState &state = BuilderState::usable(state_);
  if (!state.isOutermost())
    misuse("the kernel cannot be finished inside a branch or a loop");
  state.builder.ret();
  std::unique_ptr<ir::Module> module = std::move(state.module);
  if (std::optional<ir::Violation> violation = ir::verify(*module))
    misuse(violation->message);
  return programFromUnit(std::move(module), options);
}

} // namespace krn
