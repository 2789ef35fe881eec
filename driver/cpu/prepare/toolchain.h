// LLVM's own passes and code generator.
#pragma once

#include "driver/cpu/machine.h"
#include "driver/kernel_info.h"

#include <llvm/ADT/StringRef.h>

#include <memory>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace krn::driver::cpu {

enum class Output : uint8_t { Object, Assembly };
enum class Goal : uint8_t { FastCode, Draft };

/// For one thread and one module.
class Toolchain {
public:
  Toolchain(const Machine &machine, Goal goal);
  ~Toolchain();

  /// Gives the module and its functions the machine's triple, data layout and attributes.
  void adopt(llvm::Module &module) const;
  /// Runs function passes, written as for `opt -passes`.
  void run(llvm::Function &function, llvm::StringRef passes);
  /// The same, for passes that only make the code better. A draft goes without.
  void improve(llvm::Function &function, llvm::StringRef passes);
  /// Spoils the module, whose vectors have `width` work-items.
  std::string emit(llvm::Module &module, Output output, unsigned width);

  const Goal goal;

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace krn::driver::cpu
