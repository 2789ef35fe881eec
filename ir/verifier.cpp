// The rules that relate instructions, blocks and symbols to each other. typing.cpp has those for one instruction.
#include "ir/verifier.h"

#include "ir/dominators.h"
#include "ir/typing.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

namespace krn::ir {
namespace {

using Symbols = llvm::DenseSet<const void *>;

class FunctionVerifier {
public:
  FunctionVerifier(const Function &function, const Symbols &symbols)
      : function_(function), symbols_(symbols), position_(function.valueCount()) {}

  std::optional<Violation> run() {
    if (const char *error = signatureError())
      return Violation{error, &function_};
    for (Block &block : function_)
      if (std::optional<Violation> violation = checkShape(block))
        return violation;
    Dominators dominators(function_);
    for (Block &block : function_)
      for (Instruction &instruction : block)
        if (std::string error = instructionError(instruction, dominators); !error.empty())
          return Violation{std::string(instruction.info().name) + ": " + error, &function_, &instruction};
    return std::nullopt;
  }

private:
  const char *signatureError() const {
    if (function_.isKernel && !function_.result.isVoid())
      return "a kernel returns nothing";
    if (auto size = function_.requiredGroupSize)
      if (llvm::any_of(*size, [](uint64_t extent) { return extent == 0 || extent > UINT32_MAX; }))
        return "a group size is from 1 to 4294967295";
    if (unsigned size = function_.requiredSubGroupSize; size && !llvm::isPowerOf2_32(size))
      return "a sub-group size is a power of two";
    for (Parameter *parameter : function_.parameters()) {
      Type type = parameter->type();
      bool isPrivate = type == Type::pointer(Space::Private);
      if (type.isVoid() || !type.isValid())
        return "a parameter has no valid type";
      if (parameter->align && !llvm::isPowerOf2_32(parameter->align))
        return "a parameter's alignment must be a power of two";
      if (parameter->structBytes && !isPrivate)
        return "a struct parameter must be a private pointer";
      if (function_.isKernel && (type.isBool() || type == Type::event() || (isPrivate && !parameter->structBytes)))
        return "a kernel cannot take a bool, an event or a private pointer";
      if (function_.isKernel && type == Type::pointer(Space::Generic))
        return "a kernel cannot take a generic pointer";
    }
    return nullptr;
  }

  std::optional<Violation> checkShape(Block &block) {
    if (block.empty())
      return Violation{"a block is empty", &function_};
    unsigned position = 0;
    for (Instruction &instruction : block) {
      position_[instruction.id()] = ++position;
      if (const char *error = placementError(instruction))
        return Violation{error, &function_, &instruction};
    }
    return std::nullopt;
  }

  const char *placementError(const Instruction &instruction) const {
    if (instruction.isTerminator() != !instruction.next())
      return "a block must end with a terminator, and have only one";
    if (instruction.is(Op::Phi) && instruction.previous() && !instruction.previous()->is(Op::Phi))
      return "phis must come first in their block";
    if (instruction.is(Op::Alloca) && instruction.block() != function_.entry())
      return "an alloca must be in the entry block";
    if (instruction.is(Op::Phi) && instruction.block() == function_.entry())
      return "the entry block cannot have a phi";
    for (Block *block : instruction.targets()) {
      if (block->isErased() || &block->function() != &function_)
        return "a block that is not in this function is named";
      if (instruction.isTerminator() && block == function_.entry())
        return "the entry block cannot be a target";
    }
    return nullptr;
  }

  std::string instructionError(const Instruction &instruction, const Dominators &dominators) const {
    if (instruction.callee && !symbols_.contains(instruction.callee))
      return "the callee is not in this module";
    for (Value *operand : instruction.operands())
      if (const char *error = operandError(operand))
        return error;
    if (std::string error = typeError(instruction); !error.empty())
      return error;
    if (instruction.is(Op::Phi) && !coversPredecessors(instruction))
      return "there must be one value for each predecessor";
    for (unsigned index = 0; index < instruction.operands().size(); ++index)
      if (!isDefinedBeforeUse(instruction, index, dominators))
        return "operand " + std::to_string(index + 1) + " does not dominate its use";
    return {};
  }

  const char *operandError(Value *operand) const {
    Type type = operand->type();
    if (type.isVoid() || !type.isValid())
      return "an operand has no valid type";
    if (auto *constant = dyn_cast<Constant>(operand)) {
      bool isOpaque = type.isPointer() || type.isImage() || type == Type::event();
      return isOpaque && !constant->isZero() ? "a constant pointer, image or event must be 0" : nullptr;
    }
    bool isHere = symbols_.contains(operand);
    if (auto *parameter = dyn_cast<Parameter>(operand))
      isHere =
          parameter->index() < function_.parameters().size() && function_.parameters()[parameter->index()] == parameter;
    else if (auto *definition = dyn_cast<Instruction>(operand))
      isHere = !definition->isErased() && &definition->block()->function() == &function_;
    return isHere ? nullptr : "an operand is erased, or belongs elsewhere";
  }

  static bool coversPredecessors(const Instruction &phi) {
    llvm::SmallVector<Block *, 4> wanted = phi.block()->predecessors();
    llvm::SmallVector<Block *, 4> given(phi.incomingBlocks().begin(), phi.incomingBlocks().end());
    llvm::sort(wanted);
    llvm::sort(given);
    return wanted == given;
  }

  bool isDefinedBeforeUse(const Instruction &user, unsigned index, const Dominators &dominators) const {
    auto *definition = dyn_cast<Instruction>(user.operand(index));
    Block *usedIn = user.is(Op::Phi) ? user.incomingBlocks()[index] : user.block();
    if (!definition || !dominators.isReachable(usedIn))
      return true;
    if (definition->block() == usedIn)
      return user.is(Op::Phi) || position_[definition->id()] < position_[user.id()];
    return dominators.isReachable(definition->block()) && dominators.dominates(definition->block(), usedIn);
  }

  const Function &function_;
  const Symbols &symbols_;
  std::vector<unsigned> position_; // within its block
};

const char *globalError(const Global &global, const Symbols &symbols) {
  Space space = global.type().space();
  if (space == Space::Private || space == Space::Generic)
    return "a global lives in constant, global or local memory";
  if (!llvm::isPowerOf2_32(global.align))
    return "the alignment must be a power of two";
  if (!global.element.isValid() || !global.element.size() || global.bytes % global.element.size() != 0)
    return "the size must be a whole number of elements";
  bool hasContents = space != Space::Local && !global.isDeclaration;
  if (global.contents.size() != (hasContents ? global.bytes : 0))
    return "the data must fill a definition in constant or global memory, and nothing else has any";
  uint64_t firstFree = 0;
  for (const Global::Relocation &relocation : global.relocations) {
    if (relocation.offset < firstFree || global.contents.size() < 8 || relocation.offset > global.contents.size() - 8)
      return "pointers must lie inside the data, in order and apart";
    if (!symbols.contains(relocation.target) || relocation.target->type().space() == Space::Local)
      return "a pointer in data must point to constant or global memory of this module";
    firstFree = relocation.offset + 8;
  }
  return nullptr;
}

} // namespace

std::optional<Violation> verify(const Module &module) {
  Symbols symbols;
  llvm::StringSet<> names;
  for (const auto &global : module.globals()) {
    symbols.insert(global.get());
    if (!names.insert(global->name).second)
      return Violation{"'" + global->name + "' is defined twice", nullptr, nullptr, global.get()};
  }
  for (const auto &function : module.functions()) {
    symbols.insert(function.get());
    if (!names.insert(function->name).second)
      return Violation{"'" + function->name + "' is defined twice", function.get()};
  }
  for (const auto &global : module.globals())
    if (const char *error = globalError(*global, symbols))
      return Violation{error, nullptr, nullptr, global.get()};
  for (const auto &function : module.functions())
    if (std::optional<Violation> violation = FunctionVerifier(*function, symbols).run())
      return violation;
  return std::nullopt;
}

void verifyOrThrow(const Module &module, llvm::StringRef culprit) {
  std::optional<Violation> violation = verify(module);
  if (!violation)
    return;
  std::string place = violation->global ? violation->global->name : violation->function->name;
  if (violation->instruction && violation->instruction->location)
    place += ", line " + std::to_string(violation->instruction->location.line);
  throw InternalError(culprit.str() + " left invalid IR in " + place + ": " + violation->message);
}

} // namespace krn::ir
