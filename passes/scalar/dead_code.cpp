// Removes what no effect depends on, cycles of phis included, and stores that a later store in the block overwrites.
#include "passes/analysis/aliases.h"
#include "passes/scalar/passes.h"

#include <llvm/ADT/STLExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr size_t MaxStoresTracked = 32;

void removeOverwrittenStores(Block &block, Aliases &aliases) {
  llvm::SmallVector<Footprint> overwritten;
  for (Instruction *next = block.terminator(); Instruction *instruction = next;) {
    next = instruction->previous();
    if (instruction->is(Op::Store) && !instruction->isVolatile) {
      Footprint store = *aliases.written(*instruction);
      auto covers = [&](const Footprint &later) {
        return later.address == store.address && later.bytes >= store.bytes;
      };
      if (llvm::any_of(overwritten, covers))
        instruction->erase();
      else if (overwritten.size() < MaxStoresTracked)
        overwritten.push_back(store);
    } else if (auto read = overwritten.empty() ? std::nullopt : aliases.read(*instruction)) {
      llvm::erase_if(overwritten, [&](const Footprint &later) { return aliases.mayOverlap(later, *read); });
    }
  }
}

} // namespace

void removeDeadCode(Function &function) {
  Aliases aliases;
  std::vector<bool> isLive(function.valueCount());
  llvm::SmallVector<Instruction *> pending;
  auto keep = [&](Instruction *instruction) {
    if (instruction && !isLive[instruction->id()]) {
      isLive[instruction->id()] = true;
      pending.push_back(instruction);
    }
  };
  for (Block &block : function) {
    removeOverwrittenStores(block, aliases);
    for (Instruction &instruction : block)
      if (instruction.hasSideEffects())
        keep(&instruction);
  }
  while (!pending.empty())
    for (Value *operand : pending.pop_back_val()->operands())
      keep(dyn_cast<Instruction>(operand));
  for (Block &block : function)
    for (Instruction &instruction : llvm::make_early_inc_range(block))
      if (!isLive[instruction.id()])
        instruction.erase();
}

} // namespace krn::passes
