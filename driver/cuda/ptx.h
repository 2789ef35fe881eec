// The steps that take a kernel's LLVM module to PTX, in the order in which ptx.cpp runs them.
#pragma once

#include "driver/kernel_info.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace krn::driver::cuda {

/// All PTX is for Volta, the first with independent threads. NVIDIA's driver compiles it for the GPU at hand.
inline constexpr unsigned OldestArchitecture = 70;

/// In bytes. Variables are aligned to it, so that neighbouring accesses can merge.
inline constexpr uint64_t WidestAccess = 16;

/// Renumbers address spaces for NVPTX: constant memory becomes global memory whose loads are invariant, and generic
/// pointers join private ones in space 0. Functions keep their names, but may be replaced.
void mapAddressSpaces(llvm::Module &module);

/// Marks the functions to inline. Among them is every function that needs the LaunchState, which only the entry has.
void planInlining(llvm::Function &kernel);

/// Turns the kernel, after inlining, into the entry that abi.h describes, and returns that.
llvm::Function &buildEntry(llvm::Function &kernel, const KernelInfo &info);

/// Implements the calls of builtins/primitives.h.
void lowerPrimitives(llvm::Function &entry, const KernelInfo &info);

/// Makes loads and stores as wide as their alignment allows. This is best run last, when the most is known of that.
void widenAccesses(llvm::Function &entry);

/// Rewrites what NVPTX cannot select or gets wrong. Throws an Error for the rest of what would be fatal to it.
void legalise(llvm::Module &module);

bool hasLoopWithTwoEntries(llvm::Function &function);

/// Keeps LLVM's code generator and the assembler from copying or bypassing the blocks where a warp meets again.
void pinJoins(llvm::Function &function);

/// Replaces the instructions that NVPTX selects wrongly, or that the assembler translates wrongly.
std::string mendPtx(std::string_view ptx);

} // namespace krn::driver::cuda
