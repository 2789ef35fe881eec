// The CPU back end's pipeline.
#include "driver/cpu/compile/compile.h"

#include "driver/builtins/builtins.h"
#include "driver/builtins/math_library.h"
#include "driver/cpu/calls.h"
#include "driver/cpu/compile/entry.h"
#include "driver/cpu/compile/halves.h"
#include "driver/cpu/compile/streaming.h"
#include "driver/cpu/compile/tallies.h"
#include "driver/cpu/prepare/inlining.h"
#include "driver/cpu/prepare/prepare.h"
#include "driver/cpu/prepare/waiting.h"
#include "driver/cpu/vectoriser/dot_products.h"
#include "driver/cpu/vectoriser/one_item.h"
#include "driver/cpu/vectoriser/own_vectors.h"
#include "driver/cpu/vectoriser/polish.h"
#include "driver/cpu/vectoriser/records.h"
#include "driver/cpu/vectoriser/turning.h"
#include "driver/cpu/vectoriser/vectorise.h"
#include "driver/llvm/failure.h"
#include "driver/spirv/program.h"
#include "support/variables.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Format.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

#include <bit>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// Of the private variables of scalar code. Those beyond it go to the context, since the stack is the host's.
constexpr uint64_t StackBytes = 16 << 10;

enum class Style : uint8_t { Vector, Turned, Scalar };

/// What KRN_CPU_DUMP and KRN_VERIFY ask for.
class Inspector {
public:
  Inspector(const KernelInfo &kernel, Style style) : name_(kernel.name + (style == Style::Turned ? ".turned" : "")) {}

  bool isDumping() const { return !folder_.empty(); }

  void dump(const char *suffix, function_ref<void(raw_ostream &)> write) const {
    if (!isDumping())
      return;
    if (sys::fs::create_directories(folder_))
      return;
    std::error_code error;
    raw_fd_ostream file((Twine(folder_) + "/" + name_ + suffix).str(), error);
    if (!error)
      write(file);
    file.flush();
    file.clear_error();
  }

  void after(const char *suffix, const Module &module) const {
    dump(suffix, [&](raw_ostream &file) { file << module; });
    std::string problems;
    raw_string_ostream stream(problems);
    if (isVerifying_ && verifyModule(module, &stream))
      throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "internal error in " + name_ + suffix + ": " + problems);
  }

private:
  std::string name_;
  std::string folder_ = variables::text("KRN_CPU_DUMP");
  bool isVerifying_ = variables::isOn("KRN_VERIFY");
};

bool observesGroups(Function &kernel, const KernelInfo &info) {
  using namespace primitive;
  return usesPrimitive(kernel, {LocalId, GroupId, Barrier, Yield, LocalMemory}) || usesSubGroups(kernel) ||
         any_of(info.parameters, [](const ParameterInfo &p) { return p.kind == ParameterInfo::Kind::Local; });
}

/// Lowers what is left of the primitives, in code where only single work-items use them.
void lowerScalarCalls(Module &module) {
  for (Function &function : make_early_inc_range(module)) {
    if (!function.isDeclaration() || !std::string_view(function.getName()).starts_with(primitive::MathPrefix))
      continue;
    const std::optional<std::string> symbol = mathSymbol(function.getName(), 1);
    if (!symbol)
      throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "the CPU device has no function " + function.getName().str());
    function.replaceAllUsesWith(
        module.getOrInsertFunction(*symbol, function.getFunctionType(), function.getAttributes()).getCallee());
    function.eraseFromParent();
  }
}

void lowerSubGroupsOfOne(Function &kernel) {
  for (CallInst *call : collect<CallInst>(kernel)) {
    if (primitiveOf(call) == primitive::SubGroupShuffle)
      replace(call, call->getArgOperand(0));
    else if (primitiveOf(call) == primitive::SubGroupBallot)
      replace(call, IRBuilder<>(call).CreateZExt(call->getArgOperand(0), call->getType()));
    else if (primitiveOf(call) == primitive::SubGroupBarrier)
      call->eraseFromParent();
  }
}

/// One thread runs a whole group, so nothing races for its local memory.
void dropLocalSynchronisation(Function &function) {
  const SyncScope::ID groupScope = function.getContext().getOrInsertSyncScopeID(GroupScope);
  for (Instruction *instruction : collect(function)) {
    if (auto *update = dyn_cast<AtomicRMWInst>(instruction); update && update->getPointerAddressSpace() == LocalSpace)
      lowerAtomicRMWInst(update);
    else if (auto *swap = dyn_cast<AtomicCmpXchgInst>(instruction);
             swap && swap->getPointerAddressSpace() == LocalSpace)
      lowerAtomicCmpXchgInst(swap);
    else if (auto *fence = dyn_cast<FenceInst>(instruction); fence && fence->getSyncScopeID() == groupScope)
      fence->eraseFromParent();
  }
}

/// Where the alignment allows it, LLVM loads the padding of a `float3` too, and then computes with it. That is slow if
/// it happens to hold a subnormal number.
void leavePaddingUnread(Function &function) {
  for (LoadInst *load : collect<LoadInst>(function))
    if (load->getType()->isFPOrFPVectorTy() && fieldsOf(load->getType()) == 3)
      load->setAlignment(commonAlignment(load->getAlign(), load->getType()->getScalarSizeInBits() / 8));
}

void finish(Function &function, const Machine &machine, unsigned width, Toolchain &toolchain) {
  toolchain.run(function, "mem2reg");
  toolchain.improve(function, "instsimplify,early-cse,simplifycfg,loop-mssa(licm),early-cse,adce");
  if (width > 1) {
    widenMasks(function, machine, width);
    toolchain.run(function, "adce");
    sinkIntoRarePaths(function);
    padBetweenBlocks(function);
  }
  widenHalves(function);
  leavePaddingUnread(function);
}

void defineConstant(Module &module, const char *name, Constant *value) {
  auto *variable = cast<GlobalVariable>(module.getOrInsertGlobal(name, value->getType()));
  variable->setInitializer(value);
  variable->setConstant(true);
}

void embedPlan(Module &module, const VectorPlan &plan, const std::string &report) {
  const auto words = std::bit_cast<std::array<uint64_t, sizeof(EntryLayout) / 8>>(plan.layout);
  defineConstant(module, LayoutSymbol, ConstantDataArray::get(module.getContext(), words));
  defineConstant(module, ReportSymbol, ConstantDataArray::getString(module.getContext(), report));
}

void embedTurned(Module &module, const std::string &object) {
  defineConstant(module, TurnedSymbol, ConstantDataArray::getString(module.getContext(), object));
  defineConstant(module, TurnedBytesSymbol, ConstantInt::get(Type::getInt64Ty(module.getContext()), object.size()));
}

std::string compile(const Program &program, const KernelInfo &info, Machine machine, Output output, Style style) {
  const Inspector inspector(info, style);
  Workspace workspace;
  workspace.module = program.extract(info, *workspace.context);
  workspace.context->setDiscardValueNames(!inspector.isDumping());
  Module *module = workspace.module.get();
  Function &kernel = *module->getFunction(info.name);
  lowerBuiltins(kernel, Target::Cpu);
  // Sub-groups are vectors, and a draft has none.
  const bool isDraft =
      (info.isDraft || machine.forcesDrafts) && !machine.forcedWidth && none_of(*module, usesSubGroups);
  Toolchain toolchain(machine, isDraft ? Goal::Draft : Goal::FastCode);
  toolchain.adopt(*module);
  const std::vector<const Argument *> buffers = separateBuffers(kernel);
  prepare(kernel, info, machine, toolchain);
  forgetAliasing(kernel);
  if (!machine.forcedWidth && isPowerOf2_32(info.hintedWidth) && info.hintedWidth <= MaxWidth && !usesSubGroups(kernel))
    machine.forcedWidth = info.hintedWidth;

  VectorPlan plan{.groupSize = info.requiredGroupSize,
                  .hasLongRows = info.hasLongRows,
                  .hasEdgesApart = info.hasEdgesApart,
                  .requiresWidth = info.requiredSubGroupSize != 0};
  EntryLayout &layout = plan.layout;
  placeLocalVariables(kernel, layout);
  layout.yields = yieldInWaitingLoops(kernel, toolchain);
  layout.ignoresGroups = !observesGroups(kernel, info);
  layout.hasBarriers = usesPrimitive(kernel, {primitive::Barrier, primitive::Yield});
  // A producer that gives hints, or a group size, has chosen the lanes itself.
  plan.mayTurn =
      style == Style::Vector && layout.ignoresGroups && !plan.groupSize && !info.hasLongRows && !info.hintedWidth;
  if (style == Style::Turned)
    turn(kernel);
  inspector.after(".scalar.ll", *module);

  if (markTallies(kernel, buffers))
    plan.remarks.emplace_back("each thread sums its atomic updates before it passes them on");
  const Outputs outputs = findOutputs(kernel);
  layout.flushesDenormals = info.flushesDenormals;
  if (isDraft)
    plan.remarks.emplace_back(
        "not vectorised: this is a draft, which serves until the large kernel has run for a while");
  else if (style != Style::Scalar)
    vectorise(kernel, plan, machine, toolchain);
  else
    plan.remarks.emplace_back("not vectorised: LLVM cannot generate the vector code");
  eraseUncalledFunctions(kernel);
  if (layout.width == 1 && !isDraft && style != Style::Scalar) {
    keepVectorsWhole(kernel);
    if (vectoriseWithinItem(kernel, toolchain))
      plan.remarks.emplace_back("a loop runs several of its trips at a time");
  }
  if (machine.isX86 && layout.width > 1)
    streamOutputs(kernel, outputs, plan);
  inspector.after(".vector.ll", *module);
  if (layout.width == 1) {
    lowerSubGroupsOfOne(kernel);
    placePrivateVariables(kernel, layout, layout.hasBarriers ? 0 : StackBytes);
  }

  const Sweeps sweeps = splitAtBarriers(kernel, layout);
  layout.contextBytes = alignTo(layout.contextBytes, layout.contextAlign);
  if (layout.yields)
    plan.remarks.emplace_back("work-items take turns in a loop, where they may wait for each other");
  else if (!sweeps.isConvergent && !info.hasBands) // The user wrote no barriers in a kernel with bands.
    plan.remarks.emplace_back("barriers cost more: the work-items of a group may not all reach the same ones");
  Function &entry = buildEntry(kernel, sweeps, info, plan);
  removeUnreachableBlocks(entry);
  dropLocalSynchronisation(entry);
  keepTallies(entry);
  lowerDotProducts(*module, machine);
  lowerScalarCalls(*module);
  inspector.after(".entry.ll", *module);

  for (Function &function : *module)
    if (!function.isDeclaration() && !isRarePath(function) && function.getCallingConv() == CallingConv::C)
      finish(function, machine, layout.width, toolchain);
  if (plan.isWorthTurning) {
    plan.remarks.emplace_back("a second copy has dimension 1 in the lanes, for launches that are long enough along it");
    embedTurned(*module, compile(program, info, machine, Output::Object, Style::Turned));
  }
  const std::string report = join(plan.remarks, "\n") + "\n";
  embedPlan(*module, plan, report);
  inspector.after(".ll", *module);
  inspector.dump(".txt", [&](raw_ostream &file) { file << report; });
  return workspace.generate([&] {
    inspector.dump(".s", [&](raw_ostream &file) {
      file << toolchain.emit(*CloneModule(*module), Output::Assembly, layout.width);
    });
    return toolchain.emit(*module, output, layout.width);
  });
}

} // namespace

std::string compileKernel(const Program &program, const KernelInfo &info, Machine machine, Output output) {
  if (is_contained(SubGroupSizes, info.requiredSubGroupSize))
    machine.forcedWidth = info.requiredSubGroupSize;
  try {
    return compile(program, info, machine, output, Style::Vector);
  } catch (const LlvmFailure &) { // LLVM 15 cannot select some AVX-512 code (test/driver/cpu/unselectable.krn).
    return compile(program, info, machine, output, Style::Scalar);
  }
}

} // namespace krn::driver::cpu
