// Alias analysis by address space, by object, and by constant offsets from one pointer. Types play no part.
#include "passes/analysis/aliases.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr unsigned MaxSearch = 32;

bool isObject(Value *value) { return isa<Parameter>(value) || isa<Global>(value) || match(value, Op::Alloca); }

bool areDisjoint(Value *a, Value *b) {
  auto excludesParameters = [](Value *object) {
    auto *parameter = dyn_cast<Parameter>(object);
    return parameter ? parameter->noAlias : !isa<Global>(object);
  };
  return (!isa<Parameter>(a) && !isa<Parameter>(b)) || excludesParameters(a) || excludesParameters(b);
}

bool mayShareMemory(Space a, Space b) {
  return a == b || ((a == Space::Generic || b == Space::Generic) && a != Space::Constant && b != Space::Constant);
}

bool escapes(Value *allocation) {
  llvm::SmallVector<Value *> pending{allocation};
  while (!pending.empty())
    for (const Use &use : pending.pop_back_val()->uses()) {
      Instruction *user = use.user;
      if (user->is(Op::PtrAdd))
        pending.push_back(user);
      else if (user->isVolatile ||
               !(user->is(Op::Copy) || user->is(Op::Clear) || (isPlainAccess(*user) && use.index == 0)))
        return true;
    }
  return false;
}

} // namespace

Address addressOf(Value *pointer) {
  uint64_t offset = 0;
  for (unsigned steps = 0; steps < MaxSearch; ++steps) {
    Instruction *step = match(pointer, Op::PtrAdd);
    auto *index = step ? dyn_cast<Constant>(step->operand(1)) : nullptr;
    if (!index)
      break;
    offset += index->bits() * step->bytes;
    pointer = step->operand(0);
  }
  return {pointer, int64_t(offset)};
}

Value *Aliases::objectOf(Value *pointer) {
  if (auto known = objects_.find(pointer); known != objects_.end())
    return known->second;
  Value *object = nullptr;
  llvm::SmallVector<Value *> pending{pointer};
  llvm::SmallPtrSet<Value *, 8> seen;
  while (!pending.empty()) {
    Value *value = pending.pop_back_val();
    if (!seen.insert(value).second)
      continue;
    if (seen.size() > MaxSearch)
      return objects_[pointer] = nullptr;
    if (Value *found = isObject(value) ? value : objects_.lookup(value)) {
      if (object && object != found)
        return objects_[pointer] = nullptr;
      object = found;
    } else if (Instruction *step = match(value, Op::PtrAdd)) {
      pending.push_back(step->operand(0));
    } else if (Instruction *cast = match(value, Op::SpaceCast)) {
      pending.push_back(cast->operand(0));
    } else if (Instruction *select = match(value, Op::Select)) {
      llvm::append_range(pending, select->operands().drop_front());
    } else if (Instruction *phi = match(value, Op::Phi); phi && phi->operands().size() <= MaxSearch) {
      llvm::append_range(pending, phi->operands());
    } else {
      return objects_[pointer] = nullptr;
    }
  }
  return objects_[pointer] = object;
}

/// An allocation whose address no other function and no memory ever holds.
bool Aliases::isHidden(Value *object) {
  if (!object || !match(object, Op::Alloca))
    return false;
  auto [entry, isNew] = isHidden_.try_emplace(object);
  if (isNew)
    entry->second = !escapes(object);
  return entry->second;
}

std::optional<Footprint> Aliases::read(const Instruction &instruction) {
  if (instruction.isVolatile)
    return Footprint{};
  if (instruction.is(Op::Load))
    return footprint(instruction.operand(0), instruction.type().storeSize());
  if (instruction.is(Op::Copy))
    return footprint(instruction.operand(1), instruction.bytes);
  return instruction.has(Reads) ? std::optional(Footprint{}) : std::nullopt;
}

std::optional<Footprint> Aliases::written(const Instruction &instruction) {
  if (instruction.isVolatile)
    return Footprint{};
  if (instruction.is(Op::Store))
    return footprint(instruction.operand(0), accessedType(instruction).storeSize());
  if (instruction.is(Op::Copy) || instruction.is(Op::Clear))
    return footprint(instruction.operand(0), instruction.bytes);
  return instruction.has(Writes) ? std::optional(Footprint{}) : std::nullopt;
}

bool Aliases::mayOverlap(const Footprint &a, const Footprint &b) {
  Value *first = a.address.base, *second = b.address.base;
  if (!first || !second) {
    const Footprint &other = first ? a : b;
    return !other.address.base || (other.address.base->type().space() != Space::Constant && !isHidden(other.object));
  }
  if (!mayShareMemory(first->type().space(), second->type().space()))
    return false;
  if (first == second) {
    uint64_t distance = uint64_t(b.address.offset) - uint64_t(a.address.offset);
    return distance < a.bytes || -distance < b.bytes;
  }
  return !a.object || !b.object || a.object == b.object || !areDisjoint(a.object, b.object);
}

} // namespace krn::passes
