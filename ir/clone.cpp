#include "ir/clone.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace krn::ir {
namespace {

/// The functions and globals that `root` refers to, directly or not, and itself.
llvm::DenseSet<const void *> reachableFrom(const Function &root) {
  llvm::DenseSet<const void *> seen = {&root};
  std::vector<const Function *> functions = {&root};
  std::vector<const Global *> globals;
  for (size_t at = 0; at < functions.size(); ++at)
    for (Block &block : *functions[at])
      for (Instruction &instruction : block) {
        if (instruction.callee && seen.insert(instruction.callee).second)
          functions.push_back(instruction.callee);
        for (Value *operand : instruction.operands())
          if (auto *global = dyn_cast<Global>(operand); global && seen.insert(global).second)
            globals.push_back(global);
      }
  for (size_t at = 0; at < globals.size(); ++at)
    for (const Global::Relocation &relocation : globals[at]->relocations)
      if (seen.insert(relocation.target).second)
        globals.push_back(relocation.target);
  return seen;
}

void copyBody(const Function &function, Function &copy, CloneMap &map) {
  static_cast<FunctionAttributes &>(copy) = function;
  copy.hints = function.hints;
  for (Parameter *parameter : function.parameters()) {
    bool exists = parameter->index() < copy.parameters().size();
    map.values[parameter] =
        exists ? copy.parameters()[parameter->index()] : copy.addParameter(parameter->type(), *parameter);
  }
  std::vector<Block *> blocks;
  for (Block &block : function)
    blocks.push_back(&block);
  cloneBlocks(blocks, copy, map);
}

} // namespace

Value *CloneMap::operator()(Value *value) const {
  Value *copy = values.lookup(value);
  return copy ? copy : value;
}

Block *CloneMap::operator()(Block *block) const {
  Block *copy = blocks.lookup(block);
  return copy ? copy : block;
}

void cloneBlocks(llvm::ArrayRef<Block *> blocks, Function &into, CloneMap &map, Block *after) {
  // Operands may be defined later than their uses, so they are filled in once every instruction has its copy.
  std::vector<std::pair<Instruction *, Instruction *>> copies;
  for (Block *block : blocks) {
    after = map.blocks[block] = into.addBlock(after);
    after->unrollHint = block->unrollHint;
    for (Instruction &instruction : *block) {
      Value *&known = map.values[&instruction];
      if (known)
        continue;
      Instruction *copy = into.create(instruction.op(), instruction.type());
      copy->attributes() = instruction.attributes();
      copy->location = instruction.location;
      if (Function *callee = map.functions.lookup(instruction.callee))
        copy->callee = callee;
      copy->moveToEnd(after);
      copies.emplace_back(&instruction, copy);
      known = copy;
    }
  }

  bool isForeign = !blocks.empty() && &blocks.front()->function().module() != &into.module();
  auto mapped = [&](Value *value) -> Value * {
    auto *constant = dyn_cast<Constant>(value);
    return constant && isForeign ? into.module().constantLanes(value->type(), constant->lanes()) : map(value);
  };
  for (auto [original, copy] : copies) {
    for (unsigned index = 0; index < original->operands().size(); ++index)
      if (original->is(Op::Phi))
        copy->addIncoming(map(original->incomingBlocks()[index]), mapped(original->operand(index)));
      else
        copy->addOperand(mapped(original->operand(index)));
    if (original->isTerminator())
      for (Block *target : original->targets())
        copy->addTarget(map(target));
  }
}

Function *cloneFunction(const Function &function, std::string name) {
  Function *copy = function.module().addFunction(std::move(name), function.result);
  CloneMap map;
  copyBody(function, *copy, map);
  return copy;
}

void cloneBodyInto(const Function &function, Module &into, CloneMap &map) {
  Function &copy = *map.functions.lookup(&function);
  copyBody(function, copy, map);
  const std::vector<std::string> &files = function.module().files;
  if (files == into.files)
    return;
  auto relocate = [&, last = ~0U, moved = 0U](Location &location) mutable {
    if (!location)
      return;
    if (location.file != last)
      moved = into.fileIndex(files[last = location.file]);
    location.file = moved;
  };
  relocate(copy.location);
  for (Block &block : copy)
    for (Instruction &instruction : block)
      relocate(instruction.location);
}

void cloneBodyInto(const Global &global, CloneMap &map) {
  auto *copy = cast<Global>(map.values.lookup(&global));
  copy->linkage = global.linkage;
  copy->isDeclaration = global.isDeclaration;
  copy->element = global.element;
  copy->bytes = global.bytes;
  copy->align = global.align;
  copy->contents = global.contents;
  copy->location = global.location;
  copy->relocations = global.relocations;
  for (Global::Relocation &relocation : copy->relocations)
    relocation.target = cast<Global>(map(relocation.target));
}

std::unique_ptr<Module> cloneModule(const Module &module, const Function *onlyKernel) {
  llvm::DenseSet<const void *> wanted = onlyKernel ? reachableFrom(*onlyKernel) : llvm::DenseSet<const void *>();
  auto isWanted = [&](const auto &symbol) { return !onlyKernel || wanted.contains(symbol.get()); };

  auto copy = std::make_unique<Module>();
  copy->files = module.files;
  copy->records = module.records;
  CloneMap map;
  for (const auto &global : llvm::make_filter_range(module.globals(), isWanted))
    map.values[global.get()] = copy->addGlobal(global->name, global->type().space());
  for (const auto &function : llvm::make_filter_range(module.functions(), isWanted))
    map.functions[function.get()] = copy->addFunction(function->name, function->result);
  for (const auto &global : llvm::make_filter_range(module.globals(), isWanted))
    cloneBodyInto(*global, map);
  for (const auto &function : llvm::make_filter_range(module.functions(), isWanted))
    cloneBodyInto(*function, *copy, map);
  return copy;
}

} // namespace krn::ir
