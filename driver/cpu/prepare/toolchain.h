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

/// For one thread and one module.
class Toolchain {
public:
  explicit Toolchain(const Machine &machine);
  ~Toolchain();

  /// Gives the module and its functions the machine's triple, data layout and attributes.
  void adopt(llvm::Module &module) const;
  /// Runs function passes, written as for `opt -passes`.
  void run(llvm::Function &function, llvm::StringRef passes);
  /// Spoils the module.
  std::string emit(llvm::Module &module, Output output);

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace krn::driver::cpu
