// Finds the generic pointers that always point into one named address space, and makes their accesses use that space.
// Since OpenCL C 2.0 every plain pointer is generic, so without this no variable whose address is taken could move into
// a register, and a GPU would test the space at each access.
//
//     %any = space_cast %tile                %at: ptr.local = ptradd %tile, %i
//     %at = ptradd %any, %i           =>     store %at, %x
//     store %at, %x
#include "ir/builder.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr Type GenericPointer = Type::pointer(Space::Generic);

/// Whether its result points where its pointer operands do.
bool passesPointerOn(const Instruction &instruction) {
  return instruction.type() == GenericPointer &&
         (instruction.is(Op::PtrAdd) || instruction.is(Op::Select) || instruction.is(Op::Phi));
}

/// The operand of a cast to the generic space, or null.
Value *namedPointer(Value *pointer) {
  Instruction *cast = pointer->type() == GenericPointer ? match(pointer, Op::SpaceCast) : nullptr;
  return cast ? cast->operand(0) : nullptr;
}

class Inference {
public:
  /// Starts by assuming nothing of the derived pointers, so that a loop's pointer takes the space that it starts in.
  explicit Inference(llvm::ArrayRef<Instruction *> derived) {
    for (Instruction *pointer : derived)
      spaces_[pointer] = std::nullopt;
    for (std::vector<Instruction *> pending(derived.rbegin(), derived.rend()); !pending.empty();) {
      Instruction *pointer = pending.back();
      pending.pop_back();
      if (std::optional<Space> space = commonSpace(*pointer); std::exchange(spaces_[pointer], space) != space)
        for (const Use &use : pointer->uses())
          if (passesPointerOn(*use.user))
            pending.push_back(use.user);
    }
  }

  /// Generic where it is not known. Null counts as global, because local and private memory may start at address 0.
  std::optional<Space> spaceOf(Value *pointer) const {
    if (auto found = spaces_.find(pointer); found != spaces_.end())
      return found->second;
    Value *named = namedPointer(pointer);
    return named ? named->type().space() : isa<Constant>(pointer) ? Space::Global : Space::Generic;
  }

private:
  std::optional<Space> commonSpace(const Instruction &pointer) const {
    std::optional<Space> common;
    for (Value *operand : pointer.operands())
      if (std::optional<Space> space = operand->type() == GenericPointer ? spaceOf(operand) : std::nullopt)
        common = !common || common == space ? *space : Space::Generic;
    return common;
  }

  llvm::DenseMap<Value *, std::optional<Space>> spaces_;
};

/// Replaces each derived pointer whose space is known with a cast of the same computation in that space.
void deriveInNamedSpaces(llvm::ArrayRef<Instruction *> derived, std::vector<Instruction *> &casts) {
  Inference inference(derived);
  std::vector<Instruction *> twins;
  for (Instruction *pointer : derived) {
    Space space = inference.spaceOf(pointer).value_or(Space::Generic);
    if (space == Space::Generic)
      continue;
    Builder builder(pointer);
    Instruction *twin = twins.emplace_back(builder.create(pointer->op(), Type::pointer(space), {}, *pointer));
    for (unsigned index = 0; index < pointer->operands().size(); ++index)
      if (pointer->is(Op::Phi))
        twin->addIncoming(pointer->incomingBlocks()[index], pointer->operand(index));
      else
        twin->addOperand(pointer->operand(index));
    if (pointer->is(Op::Phi))
      builder.moveBefore(pointer->block()->firstNonPhi());
    pointer->replaceAndErase(casts.emplace_back(builder.create(Op::SpaceCast, GenericPointer, twin)));
  }
  for (Instruction *twin : twins)
    for (unsigned index = 0; index < twin->operands().size(); ++index)
      if (Value *operand = twin->operand(index); operand->type() == GenericPointer)
        twin->setOperand(index,
                         isa<Constant>(operand) ? Builder(twin).constant(twin->type(), 0) : namedPointer(operand));
}

/// Whether the operand is an address that the instruction accesses, and may as well be in `space`.
bool acceptsSpace(const Use &use, Space space) {
  const Instruction &user = *use.user;
  if (user.has(Atomic))
    return space != Space::Private;
  return user.has(Reads | Writes) && !user.is(Op::Call) && !user.is(Op::Printf) &&
         !(user.is(Op::Store) && use.index == 1);
}

/// Gives the named pointer to those users of the cast that can take it. Returns whether there were any.
bool bypass(Instruction &cast) {
  Value *named = cast.operand(0);
  size_t before = cast.uses().size();
  for (const Use &use : llvm::to_vector(cast.uses())) {
    Instruction &user = *use.user;
    if (acceptsSpace(use, named->type().space()))
      user.setOperand(use.index, named);
    else if (user.has(Conversion) && user.type() == named->type())
      user.replaceAndErase(named);
    else if (user.is(Op::TrySpaceCast))
      user.replaceAndErase(Builder(&user).constant(user.type(), 0));
  }
  return cast.uses().size() != before;
}

} // namespace

bool inferSpaces(Function &function) {
  if (!function.mayHave(Op::SpaceCast))
    return false;
  std::vector<Instruction *> derived, casts;
  for (Block *block : removeUnreachableBlocks(function))
    for (Instruction &instruction : *block)
      if (passesPointerOn(instruction))
        derived.push_back(&instruction);
      else if (namedPointer(&instruction))
        casts.push_back(&instruction);
  deriveInNamedSpaces(derived, casts);
  bool hasChanged = false;
  for (Instruction *cast : casts)
    hasChanged |= bypass(*cast);
  for (Instruction *cast : casts)
    if (!cast->isErased())
      eraseIfDead(cast);
  return hasChanged;
}

} // namespace krn::passes
