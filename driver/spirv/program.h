// A SPIR-V module, checked and translated, from which the back ends take one kernel at a time.
#pragma once

#include "driver/kernel_info.h"

#include <cstddef>
#include <map>
#include <memory>
#include <span>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace krn::driver {

/// The values of specialisation constants by id. Each is as large as its constant, and a Boolean is one byte.
using Specialisation = std::map<uint32_t, const void *>;

/// The memory of the variables that a program's kernels share.
struct VariableBlock {
  uint64_t bytes = 0, align = 1;
  std::string initial;            ///< The rest is zero.
  std::vector<uint64_t> pointers; ///< The places in `initial` to which the block's own address is to be added.

  struct Place {
    uint64_t offset = 0, bytes = 0;
  };
  std::map<std::string, Place> exports; ///< By their linkage names.
};

/// Immutable, so safe to use from several threads.
class Program {
public:
  /// Throws an Error, whose message is the build log, for a module that is invalid or that we cannot run.
  explicit Program(std::span<const std::byte> spirv, const Specialisation &specialisation = {});

  const std::vector<KernelInfo> &kernels() const { return kernels_; }

  const VariableBlock &variables() const { return variables_; }

  /// The module with its specialisation constants set, which makes an equal Program.
  const std::vector<uint32_t> &spirv() const { return spirv_; }

  /// A module that holds the function named `kernel.name` and what it uses, and nothing else. Pointers are opaque and
  /// 64 bits wide; `context` must be fresh. Builtins are still the translator's `__spirv_*` calls, whose `size_t` is
  /// i32 if the SPIR-V had 32-bit addresses. No function is recursive, and only the kernel is sure to have a name.
  std::unique_ptr<llvm::Module> extract(const KernelInfo &kernel, llvm::LLVMContext &context) const;

private:
  std::vector<uint32_t> spirv_;
  std::vector<KernelInfo> kernels_;
  VariableBlock variables_;
  std::string bitcode_;
};

} // namespace krn::driver
