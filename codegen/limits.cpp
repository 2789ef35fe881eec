#include "codegen/limits.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace krn::codegen {
namespace {

// From SPIR-V's universal limits, and from its 65,535 words in an instruction.
constexpr size_t maxArguments = 255, maxCases = 16383, maxPredecessors = 32000, maxNameLength = 1000;
constexpr uint64_t maxObjectBytes = UINT32_MAX, maxAlignment = 1 << 29;

class Checker {
public:
  Checker(const ir::Module &module, Diagnostics &diagnostics) : module_(module), diagnostics_(diagnostics) {}

  void checkGlobals() {
    std::vector<const ir::Global *> order = globalsInOrder(module_);
    llvm::DenseSet<const ir::Global *> ordered(order.begin(), order.end());
    for (const auto &global : module_.globals()) {
      checkName(global->name, global->location);
      checkObject(global->bytes, global->align, global->location);
      if (!ordered.contains(global.get()))
        error(global->location, "'" + global->name + "' leads to a cycle of pointers, which SPIR-V cannot express");
      for (const ir::Global::Relocation &relocation : global->relocations)
        checkDefined(*relocation.target, global->location);
    }
  }

  void check(const ir::Function &function) {
    checkName(function.name, function.location);
    if (function.isKernel && safeName(function.name) != function.name)
      error(function.location, "a kernel cannot be called '" + function.name + "': the name is reserved");
    limit(function.parameters().size(), maxArguments, "parameters", function.location);
    for (const ir::Parameter *parameter : function.parameters()) {
      checkName(parameter->name, function.location);
      checkName(parameter->typeName, function.location);
      checkObject(parameter->structBytes, parameter->align, function.location);
    }
    for (ir::Block &block : function)
      for (ir::Instruction &instruction : block)
        check(instruction, instruction.location ? instruction.location : function.location);
  }

private:
  void error(ir::Location location, std::string message) {
    diagnostics_.report(module_.diagnostic(location, std::move(message)));
  }

  void limit(uint64_t count, uint64_t most, const char *things, ir::Location location) {
    if (count > most)
      error(location,
            std::to_string(count) + ' ' + things + " are too many for SPIR-V; the limit is " + std::to_string(most));
  }

  void checkName(const std::string &name, ir::Location location) {
    limit(name.size(), maxNameLength, "characters in a name", location);
    if (name.find('\0') != std::string::npos)
      error(location, "a name cannot hold a zero byte");
  }

  void checkObject(uint64_t bytes, uint64_t align, ir::Location location) {
    limit(bytes, maxObjectBytes, "bytes in one object", location);
    limit(align, maxAlignment, "bytes of alignment", location);
  }

  void checkDefined(const ir::Global &global, ir::Location location) {
    if (global.isDeclaration)
      error(location, "'" + global.name + "' is used but never defined");
  }

  void check(const ir::Instruction &instruction, ir::Location location) {
    invariant(!instruction.is(ir::Op::Fail), "failures are lowered before code generation");
    size_t operands = instruction.operands().size();
    checkObject(instruction.bytes, instruction.align, location);
    if (instruction.is(ir::Op::Switch))
      limit(operands - 1, maxCases, "cases", location);
    else if (instruction.is(ir::Op::Phi))
      limit(operands, maxPredecessors, "paths that meet", location);
    else if (instruction.is(ir::Op::Printf))
      limit(operands, maxArguments, "arguments", location);
    if (instruction.is(ir::Op::Printf) && instruction.operand(0)->type().space() != ir::Space::Constant)
      error(location, "printf's format must be in constant memory");
    if (instruction.callee && instruction.callee->isDeclaration())
      error(location, "'" + instruction.callee->name + "' is called but never defined");
    for (ir::Value *operand : instruction.operands())
      if (auto *global = ir::dyn_cast<ir::Global>(operand))
        checkDefined(*global, location);
  }

  const ir::Module &module_;
  Diagnostics &diagnostics_;
};

} // namespace

bool isWithinLimits(const ir::Module &module, Diagnostics &diagnostics) {
  unsigned before = diagnostics.errorCount();
  Checker checker(module, diagnostics);
  checker.checkGlobals();
  for (const auto &function : module.functions())
    if (!function->isDeclaration())
      checker.check(*function);
  return diagnostics.errorCount() == before;
}

std::string safeName(const std::string &name) {
  constexpr const char *prefixes[] = {"_Z",          "__spirv",       "__translate_", "__enqueue_", "__get_kernel_",
                                      "__to_",       "__read_pipe",   "__write_pipe", "__reserve_", "__commit_",
                                      "__get_pipe_", "__work_group_", "__sub_group_", "llvm.",      "spirv.",
                                      "spcv."};
  bool isReserved = name.empty() || name == "printf" ||
                    llvm::any_of(prefixes, [&](const char *prefix) { return name.starts_with(prefix); });
  return isReserved ? "krn." + name : name;
}

std::vector<const ir::Global *> globalsInOrder(const ir::Module &module) {
  std::vector<const ir::Global *> order;
  llvm::DenseMap<const ir::Global *, size_t> waitingFor;
  llvm::DenseMap<const ir::Global *, std::vector<const ir::Global *>> pointedToBy;
  for (const auto &global : module.globals()) {
    waitingFor[global.get()] = global->relocations.size();
    if (global->relocations.empty())
      order.push_back(global.get());
    for (const ir::Global::Relocation &relocation : global->relocations)
      pointedToBy[relocation.target].push_back(global.get());
  }
  for (size_t at = 0; at < order.size(); ++at)
    for (const ir::Global *global : pointedToBy[order[at]])
      if (--waitingFor[global] == 0)
        order.push_back(global);
  return order;
}

} // namespace krn::codegen
