// A SPIR-V module, checked and translated, from which the back ends take one kernel at a time.
#pragma once

#include "driver/kernel_info.h"

#include <map>
#include <memory>
#include <span>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace krn::driver {

/// Immutable, so safe to use from several threads.
class Program {
public:
  /// Throws an Error, whose message is the build log, for a module that is invalid or that we cannot run.
  /// `specialisation` gives the bits of specialisation constants by id.
  explicit Program(std::span<const std::byte> spirv, const std::map<uint32_t, uint64_t> &specialisation = {});

  const std::vector<KernelInfo> &kernels() const { return kernels_; }

  /// A module that holds the function named `kernel.name` and what it uses, and nothing else. Pointers are opaque and
  /// 64 bits wide; `context` must be fresh. Builtins are still the translator's `__spirv_*` calls.
  std::unique_ptr<llvm::Module> extract(const KernelInfo &kernel, llvm::LLVMContext &context) const;

private:
  std::vector<KernelInfo> kernels_;
  std::string bitcode_;
};

} // namespace krn::driver
