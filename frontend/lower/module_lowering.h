// The functions and globals of the module. Each is declared when first mentioned, and defined later from a work list.
#pragma once

#include "frontend/lower/lower.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringSet.h>

#include <deque>

namespace krn::frontend {

class ModuleLowering {
public:
  ModuleLowering(const Program &program, const SourceMap &sourceMap, const Options &options, ir::Module &module);

  void addKernel(const Function &kernel);
  /// A kernel that is called gets a second copy, since an entry point cannot be.
  ir::Function *function(const Function &function);
  /// A variable in constant, global or local memory, or a constant copy of a private one whose initialiser allows that.
  ir::Global *global(const Variable &variable);
  /// Defines all that has been mentioned, and all that this mentions in turn.
  void finish();

  ir::Location location(SourceLocation location);

private:
  enum class Role : uint8_t { EntryPoint, Callee };
  ir::Function *declare(const Function &source, std::string name, Role role);
  ir::Space spaceFor(const Variable &variable) const;
  void fill(const Variable &variable, ir::Global &global);
  void describeKernelParameter(const Variable &parameter, ir::ParameterAttributes &attributes);
  std::string hostTypeName(const Type *type);
  void addRecord(const Type *type);

  const SourceMap &sourceMap_;
  bool isWholeProgram_;
  ir::Module &module_;
  std::vector<ir::Function *> functions_;
  llvm::DenseMap<const Variable *, ir::Global *> globals_;
  llvm::StringMap<ir::Global *> strings_;
  std::deque<std::pair<const Function *, ir::Function *>> pendingFunctions_;
  std::deque<std::pair<const Variable *, ir::Global *>> pendingGlobals_;
  llvm::DenseMap<const Type *, std::string> recordNames_;
  llvm::DenseSet<const Type *> describedRecords_;
  llvm::StringSet<> takenRecordNames_;
  const Identifier *lastFile_ = nullptr;
  uint32_t lastFileIndex_ = 0;
};

/// How memory for an object is declared.
struct Allocation {
  ir::Type element;
  uint64_t bytes;
  unsigned align;
};
Allocation allocationFor(const Type *type, unsigned align);

} // namespace krn::frontend
