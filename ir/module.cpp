#include "ir/module.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <bit>

namespace krn::ir {

struct Module::Tables {
  std::deque<Constant> constants;
  llvm::DenseMap<std::pair<uint32_t, uint64_t>, Constant *> splats;
  llvm::DenseMap<std::pair<uint32_t, llvm::ArrayRef<uint64_t>>, Constant *> vectors;
  llvm::StringMap<unsigned> names; // each with the last suffix that uniqueName gave it
};

Module::Module() : tables_(std::make_unique<Tables>()) {}
Module::~Module() = default;

Function *Module::addFunction(std::string name, Type result) {
  tables_->names.try_emplace(name);
  return functions_.emplace_back(std::make_unique<Function>(*this, std::move(name), result)).get();
}

Global *Module::addGlobal(std::string name, Space space) {
  tables_->names.try_emplace(name);
  return globals_.emplace_back(std::make_unique<Global>(std::move(name), space)).get();
}

Global *Module::addString(llvm::StringRef text) {
  Global *global = addGlobal(uniqueName(".string"), Space::Constant);
  global->contents.assign(text.begin(), text.end());
  global->contents.push_back(0);
  global->bytes = global->contents.size();
  return global;
}

std::string Module::uniqueName(llvm::StringRef base) {
  std::string name = base.str();
  while (tables_->names.count(name))
    name = base.str() + '.' + std::to_string(++tables_->names[base]);
  return name;
}

Function *Module::findFunction(llvm::StringRef name) const {
  auto found = llvm::find_if(functions_, [&](const auto &function) { return function->name == name; });
  return found == functions_.end() ? nullptr : found->get();
}

void Module::eraseFunctions(llvm::function_ref<bool(const Function &)> isDead) {
  std::erase_if(functions_, [&](const auto &function) { return isDead(*function); });
}

void Module::eraseGlobals(llvm::function_ref<bool(const Global &)> isDead) {
  std::erase_if(globals_, [&](const auto &global) { return isDead(*global); });
}

Constant *Module::constant(Type type, uint64_t bits) {
  bits &= llvm::maskTrailingOnes<uint64_t>(type.bits());
  Constant *&known = tables_->splats[{type.key(), bits}];
  if (!known)
    known = &tables_->constants.emplace_back(type, llvm::SmallVector<uint64_t, 16>(type.lanes(), bits));
  return known;
}

Constant *Module::constantLanes(Type type, llvm::ArrayRef<uint64_t> lanes) {
  invariant(lanes.size() == type.lanes(), "a constant has a value for each lane");
  llvm::SmallVector<uint64_t, 16> cut;
  for (uint64_t lane : lanes)
    cut.push_back(lane & llvm::maskTrailingOnes<uint64_t>(type.bits()));
  if (llvm::count(cut, cut.front()) == ptrdiff_t(cut.size()))
    return constant(type, cut.front());
  if (Constant *known = tables_->vectors.lookup({type.key(), cut}))
    return known;
  Constant *made = &tables_->constants.emplace_back(type, cut);
  return tables_->vectors[{type.key(), made->lanes()}] = made;
}

Constant *Module::floatConstant(Type type, double value) {
  if (type.bits() == 64)
    return constant(type, std::bit_cast<uint64_t>(value));
  llvm::APFloat rounded(value);
  bool isInexact = false;
  rounded.convert(type.bits() == 32 ? llvm::APFloat::IEEEsingle() : llvm::APFloat::IEEEhalf(),
                  llvm::APFloat::rmNearestTiesToEven, &isInexact);
  return constant(type, rounded.bitcastToAPInt().getZExtValue());
}

uint32_t Module::fileIndex(llvm::StringRef name) {
  uint32_t index = llvm::find(files, name) - files.begin();
  if (index == files.size())
    files.push_back(name.str());
  return index;
}

Diagnostic Module::diagnostic(Location location, std::string message, Severity severity) const {
  if (!location || location.file >= files.size())
    return {.severity = severity, .message = std::move(message)};
  return {severity, files[location.file], location.line, location.column, std::move(message)};
}

} // namespace krn::ir
