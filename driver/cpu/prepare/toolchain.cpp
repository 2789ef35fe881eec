// Sets up LLVM's pass managers and code generator. The only file of the CPU back end that sees their headers.
#include "driver/cpu/prepare/toolchain.h"

#include "driver/error.h"
#include "driver/llvm/versions.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include <mutex>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// May leave out LLVM's scheduler. Where registers are short, it runs one register of a wide vector through a whole
/// chain of dependent results before it starts the next, which undoes what the width is for.
class CodeGenPasses : public legacy::PassManager {
public:
  explicit CodeGenPasses(bool schedules) : schedules_(schedules) {}

  void add(Pass *pass) override {
    if (!schedules_ && pass->getPassID() == &MachineSchedulerID)
      delete pass;
    else
      legacy::PassManager::add(pass);
  }

private:
  bool schedules_;
};

std::unique_ptr<TargetMachine> createTargetMachine(const Machine &machine) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeX86TargetInfo(), LLVMInitializeX86Target(), LLVMInitializeX86TargetMC(),
        LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo(), LLVMInitializeAArch64Target(), LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  });
  std::string problem;
  const llvm::Target *target = TargetRegistry::lookupTarget(machine.triple, problem);
  if (!target)
    throw Error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "cannot compile for this processor: " + problem);
  // The default options fuse and reassociate floating point only where an instruction's own flags allow it.
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(machine.triple, machine.cpu, machine.features,
                                                                    TargetOptions(), Reloc::PIC_, CodeModel::Small));
}

/// LLVM searches its pool of floating-point constants from the start for each one, but puts an integer in the code.
void avoidConstantPool(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      for (Use &operand : instruction.operands())
        if (const auto *number = dyn_cast<ConstantFP>(operand); number && !isa<PHINode>(instruction)) {
          Value *bits = ConstantInt::get(module.getContext(), number->getValueAPF().bitcastToAPInt());
          operand.set(IRBuilder<>(&instruction).Insert(new BitCastInst(bits, number->getType())));
        }
}

} // namespace

struct Toolchain::State {
  explicit State(const Machine &machine) : target(createTargetMachine(machine)), builder(target.get()) {
    builder.registerModuleAnalyses(modules);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, callGraphs, modules);
  }

  std::unique_ptr<TargetMachine> target;
  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager callGraphs;
  ModuleAnalysisManager modules;
};

Toolchain::Toolchain(const Machine &machine, Goal goal) : goal(goal), state_(std::make_unique<State>(machine)) {}
Toolchain::~Toolchain() = default;

void Toolchain::adopt(Module &module) const {
  module.setTargetTriple(state_->target->getTargetTriple().str());
  module.setDataLayout(state_->target->createDataLayout());
  for (Function &function : module) {
    if (function.isIntrinsic())
      continue;
    function.setDoesNotThrow();
    function.removeFnAttr(Attribute::OptimizeNone);
    function.addFnAttr("prefer-vector-width", "512");
    function.addFnAttr("no-builtins"); // A kernel's function may have the name of one in the C library.
  }
}

void Toolchain::run(Function &function, StringRef passes) {
  FunctionPassManager manager;
  cantFail(state_->builder.parsePassPipeline(manager, passes));
  manager.run(function, state_->functions);
  // Our own passes tell LLVM nothing of what they change.
  state_->loops.clear();
  state_->functions.clear();
}

void Toolchain::improve(Function &function, StringRef passes) {
  if (goal == Goal::FastCode)
    run(function, passes);
}

std::string Toolchain::emit(Module &module, Output output, unsigned width) {
  constexpr unsigned HugeFunction = 150000; // With more instructions, the optimising code generator takes too long.
  const bool isHuge = any_of(module, [](const Function &each) { return each.getInstructionCount() > HugeFunction; });
  if (goal == Goal::Draft)
    avoidConstantPool(module);
  state_->target->setOptLevel(isHuge || goal == Goal::Draft ? Effort::None : Effort::Default);
  SmallString<0> bytes;
  raw_svector_ostream stream(bytes);
  CodeGenPasses manager(width == 1);
  if (state_->target->addPassesToEmitFile(manager, stream, nullptr,
                                          output == Output::Object ? ObjectFile : AssemblyFile))
    throw Error(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "cannot emit code for this processor");
  manager.run(module);
  return std::string(bytes);
}

} // namespace krn::driver::cpu
