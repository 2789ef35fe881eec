// Summarises each function after those that it calls.
#include "passes/analysis/summary.h"

#include "passes/analysis/aliases.h"
#include "passes/analysis/call_graph.h"
#include "passes/analysis/loops.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

using Summaries = llvm::DenseMap<const Function *, KernelSummary>;

/// The worst, for a callee that is only declared or is still being summarised.
ParameterUsage usageByCall(const Summaries &summaries, const Use &use) {
  auto found = summaries.find(use.user->callee);
  return found != summaries.end() ? found->second.parameters[use.index]
                                  : ParameterUsage{.isRead = true, .isWritten = true};
}

void tracePointer(Parameter *parameter, const Summaries &summaries, ParameterUsage &usage) {
  llvm::DenseSet<Value *> seen;
  llvm::SmallVector<Value *> pending{parameter};
  while (!pending.empty())
    for (const Use &use : pending.pop_back_val()->uses()) {
      Instruction *user = use.user;
      bool escapes = user->is(Op::PtrToInt) || user->is(Op::Return) || (user->is(Op::Store) && use.index == 1);
      if (user->is(Op::PtrAdd) || user->is(Op::Phi) || user->is(Op::Select) || user->is(Op::SpaceCast) ||
          user->is(Op::TrySpaceCast)) {
        if (seen.insert(user).second)
          pending.push_back(user);
      } else if (user->is(Op::Call)) {
        usage.isRead |= usageByCall(summaries, use).isRead;
        usage.isWritten |= usageByCall(summaries, use).isWritten;
      } else if (user->is(Op::Copy)) {
        (use.index == 0 ? usage.isWritten : usage.isRead) = true;
      } else {
        usage.isRead |= escapes || user->info().has(Reads);
        usage.isWritten |= escapes || user->info().has(Writes);
      }
    }
  if (parameter->type().isImage())
    usage.isWritten &= parameter->type().imageAccess() != ImageAccess::Read;
  else
    usage.isWritten &= parameter->type().space() != Space::Constant;
}

bool isIndexArithmetic(const Instruction &instruction) {
  return instruction.has(Arithmetic | Division | Shift | Resize | Product24) || instruction.is(Op::Phi);
}

/// Marks the values in `pending`, and all that index arithmetic makes them from.
std::vector<bool> markSources(const Function &function, std::vector<Value *> pending) {
  std::vector<bool> isMarked(function.valueCount());
  while (!pending.empty()) {
    Value *value = pending.back();
    pending.pop_back();
    if (!value->isLocal() || !value->type().isInt() || isMarked[value->id()])
      continue;
    isMarked[value->id()] = true;
    if (auto *instruction = dyn_cast<Instruction>(value); instruction && isIndexArithmetic(*instruction))
      llvm::append_range(pending, instruction->operands());
  }
  return isMarked;
}

std::vector<bool> findIndices(const Function &function, const Summaries &summaries) {
  std::vector<Value *> indices;
  for (Block &block : function)
    for (Instruction &instruction : block)
      for (unsigned index = 0; index < instruction.operands().size(); ++index)
        if (instruction.is(Op::PtrAdd) ||
            (instruction.is(Op::Call) && usageByCall(summaries, {&instruction, index}).isOffset))
          indices.push_back(instruction.operand(index));
  return markSources(function, std::move(indices));
}

/// The values that feed a bound, a stride or a divisor.
std::vector<bool> findWorthFixing(const Function &function, const std::vector<bool> &isIndex,
                                  const Summaries &summaries) {
  std::vector<Value *> wanted;
  for (Block &block : function)
    for (Instruction &instruction : block) {
      llvm::ArrayRef<Value *> operands = instruction.operands();
      Op op = instruction.op();
      bool isProduct = op == Op::Mul || op == Op::Shl || instruction.has(Product24);
      if (instruction.has(Comparison | Clamp) || op == Op::Switch)
        llvm::append_range(wanted, operands);
      else if (instruction.has(Division))
        wanted.push_back(operands[1]);
      else if (isProduct && isIndex[instruction.id()])
        llvm::append_range(wanted, operands.take_front(2));
      else if (op == Op::Call)
        for (unsigned index = 0; index < operands.size(); ++index)
          if (usageByCall(summaries, {&instruction, index}).isWorthFixing)
            wanted.push_back(operands[index]);
    }
  return markSources(function, std::move(wanted));
}

bool observesGroup(const Instruction &instruction) {
  return instruction.has(SeesGroup | SeesSubGroup) || llvm::any_of(instruction.operands(), [](Value *operand) {
           return operand->type() == Type::pointer(Space::Local);
         });
}

bool isStrayPointer(const Instruction &instruction) {
  Type type = instruction.type();
  return (type == Type::pointer(Space::Global) || type == Type::pointer(Space::Generic)) &&
         (instruction.is(Op::Load) || instruction.is(Op::IntToPtr));
}

bool isDouble(const Value *value) { return value->type().isFloat() && value->type().bits() == 64; }

KernelSummary summariseOne(const Function &function, const Summaries &summaries) {
  KernelSummary summary{.observesGroup = function.requiredGroupSize.has_value(),
                        .hasLoops = !Loops(function).all().empty()};
  for (Block &block : function)
    for (Instruction &instruction : block) {
      ++summary.instructions;
      summary.observesGroup |= observesGroup(instruction);
      summary.usesWorkDim |= instruction.is(Op::WorkDim);
      summary.hasStrayPointers |= isStrayPointer(instruction);
      summary.followsStoredPointers |=
          summary.hasStrayPointers || (instruction.type() == Type::pointer(Space::Constant) &&
                                       (instruction.is(Op::Load) || instruction.is(Op::IntToPtr)));
      summary.prints |= instruction.is(Op::Printf);
      summary.usesDoubles |= isDouble(&instruction) || llvm::any_of(instruction.operands(), isDouble);
      summary.synchronises |= instruction.isVolatile || instruction.has(Atomic | Fences);
    }
  const std::vector<bool> isIndex = findIndices(function, summaries);
  const std::vector<bool> isWorthFixing = findWorthFixing(function, isIndex, summaries);
  for (Parameter *parameter : function.parameters()) {
    ParameterUsage &usage = summary.parameters.emplace_back();
    usage.isWorthFixing = isWorthFixing[parameter->id()] && !parameter->type().isVector();
    usage.isOffset = isIndex[parameter->id()] && parameter->type() == I32;
    if (parameter->type().isPointer() || parameter->type().isImage())
      tracePointer(parameter, summaries, usage);
  }
  return summary;
}

} // namespace

KernelSummary summarise(const Function &kernel) {
  Summaries summaries;
  KernelSummary whole;
  for (const Function *function : calleesFirst(const_cast<Function *>(&kernel))) {
    if (function->isDeclaration())
      continue;
    KernelSummary summary = summariseOne(*function, summaries);
    whole.parameters = summary.parameters; // The kernel comes last.
    whole.observesGroup |= summary.observesGroup;
    whole.synchronises |= summary.synchronises;
    whole.hasStrayPointers |= summary.hasStrayPointers;
    whole.followsStoredPointers |= summary.followsStoredPointers;
    whole.prints |= summary.prints;
    whole.usesDoubles |= summary.usesDoubles;
    whole.usesWorkDim |= summary.usesWorkDim;
    whole.hasLoops |= summary.hasLoops;
    whole.instructions += summary.instructions;
    summaries[function] = std::move(summary);
  }
  return whole;
}

} // namespace krn::passes
