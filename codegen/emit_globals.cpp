// Variables in constant, global and local memory. One SPIR-V instruction holds at most 65,535 words, so a long table,
// like one with pointers in it, becomes a packed struct of pieces.
#include "codegen/emitter.h"
#include "codegen/limits.h"

#include <llvm/ADT/StringExtras.h>

namespace krn::codegen {
namespace {

constexpr size_t maxArrayLength = 32768, maxStructMembers = 4096;

using Pieces = std::vector<llvm::Constant *>;

void appendData(Pieces &pieces, const Types &types, llvm::ArrayRef<uint8_t> data, ir::Type element) {
  while (!data.empty()) {
    llvm::ArrayRef<uint8_t> piece = data.take_front(maxArrayLength * element.size());
    pieces.push_back(
        llvm::ConstantDataArray::getRaw(llvm::toStringRef(piece), piece.size() / element.size(), types(element)));
    data = data.drop_front(piece.size());
  }
}

llvm::Constant *join(llvm::ArrayRef<llvm::Constant *> pieces) {
  if (pieces.size() <= maxStructMembers)
    return pieces.size() == 1 ? pieces.front() : llvm::ConstantStruct::getAnon(pieces, /*Packed=*/true);
  Pieces groups;
  for (; !pieces.empty(); pieces = pieces.drop_front(std::min(pieces.size(), maxStructMembers)))
    groups.push_back(join(pieces.take_front(maxStructMembers)));
  return join(groups);
}

llvm::Constant *address(Emission &emission, const ir::Global::Relocation &relocation) {
  const Types &types = emission.types;
  llvm::Constant *base =
      llvm::ConstantExpr::getBitCast(emission.globals.lookup(relocation.target), types(relocation.target->type()));
  if (relocation.addend == 0)
    return base;
  return llvm::ConstantExpr::getGetElementPtr(types(ir::I8), base,
                                              llvm::ConstantInt::get(types(ir::I64), relocation.addend));
}

llvm::Constant *initialiser(Emission &emission, const ir::Global &global) {
  const Types &types = emission.types;
  if (global.type().space() == ir::Space::Local)
    return llvm::UndefValue::get(types.storage(global.element, global.bytes));
  if (global.contents.empty())
    return llvm::Constant::getNullValue(types(ir::I8));

  // Halves are kept as integers, since half constants would need cl_khr_fp16.
  ir::Type element = global.element.scalar();
  if (!element.isNumber() || element == ir::F16)
    element = ir::Type::integer(element.bits());
  if (!global.relocations.empty())
    element = ir::I8;

  Pieces pieces;
  llvm::ArrayRef<uint8_t> contents = global.contents;
  uint64_t done = 0;
  for (const ir::Global::Relocation &relocation : global.relocations) {
    appendData(pieces, types, contents.slice(done, relocation.offset - done), element);
    pieces.push_back(address(emission, relocation));
    done = relocation.offset + 8;
  }
  appendData(pieces, types, contents.drop_front(done), element);
  return join(pieces);
}

} // namespace

void emitGlobals(Emission &emission) {
  for (const ir::Global *global : globalsInOrder(emission.source)) {
    if (global->isDeclaration)
      continue;
    ir::Space space = global->type().space();
    llvm::Constant *value = initialiser(emission, *global);
    // The translator takes a variable such as BuiltInPosition for SPIR-V's own (test/codegen/names.krn).
    std::string name = global->name.starts_with("BuiltIn") ? "krn." + global->name : safeName(global->name);
    auto *variable = new llvm::GlobalVariable(emission.module, value->getType(), space == ir::Space::Constant,
                                              llvm::GlobalValue::InternalLinkage, value, name, nullptr,
                                              llvm::GlobalValue::NotThreadLocal, unsigned(space));
    variable->setAlignment(llvm::Align(global->align));
    emission.globals[global] = variable;
  }
}

} // namespace krn::codegen
