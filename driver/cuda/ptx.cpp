// Compiles a kernel to PTX. The list of passes is short because NVIDIA's assembler optimises again: it schedules,
// predicates and allocates registers. It cannot undo memory traffic, so that is what LLVM is here to remove.
#include "driver/cuda/ptx.h"

#include "driver/backend.h"
#include "driver/builtins/builtins.h"
#include "driver/llvm/aliasing.h"
#include "driver/llvm/failure.h"
#include "driver/llvm/versions.h"
#include "driver/spirv/program.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/raw_ostream.h>

namespace krn::driver {
namespace cuda {
namespace {

constexpr const char *Triple = "nvptx64-nvidia-cuda";

/// Leaves each pointer parameter marked `readonly` if it is, which with `noalias` selects the read-only cache.
constexpr const char *InliningPasses = "always-inline,globaldce,function(sroa),cgscc(function-attrs)";

/// The producer has unrolled whole the loops that are worth it. Given a longer one, the assembler spends so many
/// registers on early loads that few groups fit.
std::string optimisationPasses(bool shapesLoops) {
  const std::string tidy = std::string(CombinePasses) + ",simplifycfg";
  const std::string loops = ",loop-mssa(loop-rotate,licm),loop(indvars),loop-unroll<O3;full-unroll-max=1>,sroa,"
                            "early-cse<memssa>," +
                            tidy;
  return "function(early-cse," + tidy + (shapesLoops ? loops : "") + "),globaldce";
}

bool hasLoopsOrArrays(const llvm::Function &function) {
  llvm::SmallVector<std::pair<const llvm::BasicBlock *, const llvm::BasicBlock *>> edges;
  llvm::FindFunctionBackedges(function, edges);
  return !edges.empty() || llvm::any_of(function.front(), [](auto &each) { return llvm::isa<llvm::AllocaInst>(each); });
}

[[noreturn]] void fail(const std::string &message) { throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, message); }

/// Owns the result of a function in LLVM's C interface, whose headers cost a small part of the C++ ones to compile.
template <typename T>
std::unique_ptr<T, void (*)(T *)> own(T *object, void (*dispose)(T *)) {
  return {object, dispose};
}

LLVMTargetRef findTarget() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  return LLVMGetTargetFromName("nvptx64");
}

LLVMTargetMachineRef createMachine() {
  static LLVMTarget *const target = findTarget();
  std::string architecture = "sm_" + std::to_string(OldestArchitecture);
  return LLVMCreateTargetMachine(target, Triple, architecture.c_str(), "+ptx71", LLVMCodeGenLevelDefault,
                                 LLVMRelocDefault, LLVMCodeModelDefault);
}

void retarget(llvm::Module &module, LLVMTargetMachineRef machine) {
  module.setTargetTriple(Triple);
  LLVMSetModuleDataLayout(wrap(&module), own(LLVMCreateTargetDataLayout(machine), LLVMDisposeTargetData).get());
}

void runPasses(llvm::Module &module, LLVMTargetMachineRef machine, const std::string &passes) {
  auto options = own(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  if (LLVMErrorRef error = LLVMRunPasses(wrap(&module), passes.c_str(), machine, options.get()))
    fail(llvm::toString(llvm::unwrap(error)));
}

/// LLVM forbids further unrolling of the remainder of a loop that it has unrolled, which then waits for memory in each
/// iteration. With only the kernel's own hints left, the assembler splits the remainder into steps of 4, 2 and 1.
void optimise(llvm::Function &entry, const KernelInfo &kernel, LLVMTargetMachineRef machine) {
  llvm::SmallPtrSet<llvm::MDNode *, 8> ownHints;
  for (llvm::BasicBlock &block : entry)
    ownHints.insert(block.back().getMetadata(llvm::LLVMContext::MD_loop));
  // A producer that has counted the registers has also done with the loops.
  const bool shapesLoops =
      kernel.hintedRegisters == 0 && llvm::any_of(*entry.getParent(), [](llvm::Function &function) {
        return !function.isDeclaration() && hasLoopsOrArrays(function);
      });
  runPasses(*entry.getParent(), machine, optimisationPasses(shapesLoops));
  for (llvm::BasicBlock &block : entry)
    if (!ownHints.contains(block.back().getMetadata(llvm::LLVMContext::MD_loop)))
      block.back().setMetadata(llvm::LLVMContext::MD_loop, nullptr);
}

void verify(const llvm::Module &module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream))
    fail("the kernel cannot be expressed in PTX: " + problems);
}

std::string emit(llvm::Module &module, LLVMTargetMachineRef machine) {
  char *message = nullptr;
  LLVMMemoryBufferRef buffer = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, wrap(&module), LLVMAssemblyFile, &message, &buffer))
    fail(own(message, LLVMDisposeMessage).get());
  auto text = own(buffer, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(text.get()), LLVMGetBufferSize(text.get())};
}

} // namespace
} // namespace cuda

std::string cudaAssembly(const Program &program, const KernelInfo &kernel) {
  using namespace cuda;
  Workspace workspace;
  workspace.module = program.extract(kernel, *workspace.context);
  llvm::Module *module = workspace.module.get();
  auto machine = own(createMachine(), LLVMDisposeTargetMachine);
  retarget(*module, machine.get());

  lowerBuiltins(*module->getFunction(kernel.name), Target::Cuda);
  mapAddressSpaces(*module);
  planInlining(*module->getFunction(kernel.name));
  verify(*module);
  runPasses(*module, machine.get(), InliningPasses);
  llvm::Function &entry = buildEntry(*module->getFunction(kernel.name), kernel);
  lowerPrimitives(entry, kernel);
  separateAddressSpaces(entry);
  optimise(entry, kernel, machine.get());
  widenAccesses(entry);
  legalise(*module);
  if (llvm::any_of(*module, hasLoopWithTwoEntries))
    runPasses(*module, machine.get(), std::string("function(") + LowerSwitchPass + ",fix-irreducible)");
  llvm::for_each(*module, pinJoins);
  return mendPtx(workspace.generate([&] { return emit(*module, machine.get()); }));
}

} // namespace krn::driver
