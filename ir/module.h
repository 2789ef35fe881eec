// A whole program: its functions, globals and constants.
#pragma once

#include "ir/function.h"
#include "support/diagnostics.h"

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>

#include <memory>

namespace krn::ir {

/// The layout of a struct or union that a kernel parameter mentions, kept so that hosts can mirror it.
struct Record {
  struct Field {
    std::string name;
    std::string typeName; ///< As ParameterAttributes::typeName.
    uint64_t offset = 0;
    std::vector<uint64_t> extents; ///< For an array, outermost first.
  };
  std::string name; ///< An identifier: its tag or first typedef.
  bool isUnion = false;
  uint64_t bytes = 0;
  unsigned align = 1;
  std::vector<Field> fields;
};

/// Not safe to change from two threads. Reading, and cloning, are.
class Module {
public:
  Module();
  ~Module();

  /// Functions and globals share one set of names, which the caller keeps distinct; `uniqueName` helps.
  Function *addFunction(std::string name, Type result);
  Global *addGlobal(std::string name, Space space);
  /// An internal constant global that holds `text` and a terminating zero.
  Global *addString(llvm::StringRef text);
  /// `base`, or `base.N` if some function or global was ever added under that name.
  std::string uniqueName(llvm::StringRef base);

  llvm::ArrayRef<std::unique_ptr<Function>> functions() const { return functions_; }
  llvm::ArrayRef<std::unique_ptr<Global>> globals() const { return globals_; }
  Function *findFunction(llvm::StringRef name) const; ///< A linear search.
  /// What stays must not refer to what goes.
  void eraseFunctions(llvm::function_ref<bool(const Function &)> isDead);
  void eraseGlobals(llvm::function_ref<bool(const Global &)> isDead);

  /// Each lane is cut to the type's width.
  Constant *constantLanes(Type type, llvm::ArrayRef<uint64_t> lanes);
  /// The same bits in every lane. `constant(type, 0)` is also zero, false and null.
  Constant *constant(Type type, uint64_t bits);
  /// `value` rounded to nearest, in every lane.
  Constant *floatConstant(Type type, double value);

  /// The index of this name in `files`, added if new.
  uint32_t fileIndex(llvm::StringRef name);
  /// An error or warning at a place in the source.
  Diagnostic diagnostic(Location location, std::string message, Severity severity = Severity::Error) const;

  std::vector<std::string> files;
  std::vector<Record> records; ///< Each after those that it contains.

private:
  struct Tables;
  std::unique_ptr<Tables> tables_;
  std::vector<std::unique_ptr<Global>> globals_;
  std::vector<std::unique_ptr<Function>> functions_;
};

} // namespace krn::ir
