// Specialisation from start to end: write the facts into a copy of the kernel, optimise it until its access pattern
// shows, lay out its work-items anew, and optimise again.
#include "passes/launch/specialise.h"

#include "ir/builder.h"
#include "ir/clone.h"
#include "passes/launch/cpu/bands.h"
#include "passes/launch/forwarding/forward.h"
#include "passes/launch/plan.h"
#include "passes/sequence.h"
#include "support/driver_hints.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

using Kind = DeviceFacts::Kind;

constexpr const char *Opening = "no-alias inline prune promote clean-up rotate number-values";
constexpr const char *Preparation =
    "narrow clean-up hoist unroll promote narrow clean-up number-values hoist dead-code";
constexpr const char *GpuPreparation = "select-elements promote clean-up";
constexpr const char *Finish = "clean-up narrow clean-up hoist unroll narrow clean-up split-offsets narrow clean-up "
                               "number-values hoist number-values convert-ifs dead-code simplify-cfg";

/// The instructions of a loop after unrolling. Between the barriers of staging, straight code is a tenth faster.
constexpr uint64_t MaxUnrolledSize = 400, MaxUnrolledStage = 1400;

std::optional<uint64_t> answer(const Instruction &query, const LaunchFacts &facts, const std::optional<Size3> &group) {
  auto when = [](bool isKnown, uint64_t value) { return isKnown ? std::optional(value) : std::nullopt; };
  if (query.is(Op::WorkDim))
    return when(facts.dimensions != 0, facts.dimensions);
  if (!query.has(WorkItem) || query.operands().empty())
    return std::nullopt;
  uint64_t dimension = *constantBits(query.operand(0));
  uint64_t size = facts.globalSize ? (*facts.globalSize)[dimension] : 0, local = group ? (*group)[dimension] : 0;
  switch (query.op()) {
  case Op::GlobalSize: return when(size != 0, size);
  case Op::GlobalOffset: return when(size != 0, facts.offset[dimension]);
  case Op::EnqueuedLocalSize:
  case Op::LocalSize: return when(local != 0, local);
  case Op::NumGroups: return size != 0 && local != 0 ? std::optional(size / local) : std::nullopt;
  default: return std::nullopt;
  }
}

void answerQueries(Module &module, const LaunchFacts &facts, const std::optional<Size3> &group) {
  for (const auto &function : module.functions())
    for (Block &block : *function)
      for (Instruction &query : llvm::make_early_inc_range(block))
        if (auto value = answer(query, facts, group))
          query.replaceAndErase(module.constant(query.type(), *value));
}

void fixArguments(const LaunchContext &launch) {
  std::vector<std::string> fixed, separate;
  for (auto [parameter, facts] : llvm::zip(launch.kernel.parameters(), launch.arguments)) {
    Type type = parameter->type();
    if (facts.value && type.isNumber() && !type.isVector()) {
      Constant *value = launch.kernel.module().constant(type, *facts.value);
      parameter->replaceUsesWith(value);
      bool isUnsigned = parameter->typeName.starts_with('u');
      fixed.push_back(parameter->name + " = " +
                      (type.isFloat() ? std::to_string(value->floatValue())
                       : isUnsigned   ? std::to_string(value->bits())
                                      : std::to_string(value->signedValue())));
    } else if (facts.isSmall) { // A mask that changes nothing tells range analysis.
      Builder builder(&*launch.kernel.entry()->begin());
      Instruction *masked = builder.apply(Op::And, {parameter, builder.constant(type, ArgumentFacts::LargestOffset)});
      parameter->replaceUsesWith(masked);
      masked->setOperand(0, parameter);
    } else if (type.isPointer() && parameter->structBytes == 0) {
      parameter->align = std::max(parameter->align, facts.align);
      parameter->noAlias |= facts.noAlias;
      if (facts.noAlias)
        separate.push_back(parameter->name);
    }
  }
  if (!fixed.empty())
    launch.remark("arguments fixed as constants: " + llvm::join(fixed, ", "));
  if (!separate.empty())
    launch.remark("buffers known not to overlap what is written: " + llvm::join(separate, ", "));
}

/// Returns the plan that it applied, or nothing if merging failed and spoilt the kernel.
std::optional<Plan> optimiseFor(LaunchContext &launch, const LaunchFacts &facts, const KernelSummary &summary,
                                const PipelineOptions &options) {
  Module &module = launch.kernel.module();
  Diagnostics none; // Only `finalise` can find fault with a module.
  Context context{options, none, InlinePolicy::Thorough, {.full = MaxUnrolledSize}, launch.ids()};
  fixArguments(launch);
  context.unrolling.unrollsNests = facts.device.kind == Kind::Nvidia;
  runSequence(module, Opening, context);
  const bool laysOut = facts.globalSize && !options.check && !llvm::is_contained(options.disabled, LayoutStep);
  Function *forwarded = nullptr;
  if (laysOut && facts.candidate.forwards.value_or(facts.device.kind == Kind::Cpu))
    runStep(module, "forward", options, [&] { forwarded = copyWithoutBarriers(launch); });
  runSequence(module, Preparation, context);
  if (std::exchange(context.unrolling.unrollsNests, false))
    runSequence(module, GpuPreparation, context);

  std::optional<Plan> plan = Plan{};
  if (laysOut)
    runStep(module, LayoutStep, options,
            [&] { plan = layOut(launch, forwarded, summary.observesGroup, facts.candidate); });
  if (!plan)
    return std::nullopt;

  context.ids = launch.ids();
  context.unrolling.partial = facts.device.kind == Kind::Nvidia ? MaxUnrolledSize : 0;
  const Candidate chosen = plan->ranking.empty() ? Candidate() : plan->ranking.front();
  if (chosen.stagedTrips > 1U && facts.device.kind != Kind::Cpu)
    context.unrolling.full = MaxUnrolledStage;
  if (const unsigned trips = chosen.batchTrips.value_or(0); trips > 1) {
    runSequence(module, "clean-up narrow clean-up", context);
    runStep(module, "batches", options, [&] {
      for (const Location loop : batchLoads(launch.kernel, context.ids, trips))
        launch.remark("this loop starts its loads in batches of " + std::to_string(trips) + " trips", loop);
    });
  }
  runSequence(module, Finish, context);
  runSequence(module, "no-alias", context); // The layout may have added barriers.
  if (facts.device.kind != Kind::Cpu)
    runSequence(module, "align", context);
  if (plan->layout.bandTrips != 0)
    runStep(module, "bands", options, [&] { cutLoopsIntoBands(launch.kernel, plan->layout.bandTrips); });
  return plan;
}

std::string hintsFor(const GridLayout &layout, const Candidate &chosen, const LaunchFacts &facts) {
  if (facts.device.kind == Kind::Nvidia && chosen.registers > 0U)
    return hints::Registers + std::to_string(*chosen.registers);
  std::string flags = layout.bandTrips != 0 ? hints::Bands
                      : chosen.block > 0U   ? hints::EdgesApart
                      : layout.hasLongRows  ? hints::LongRows
                                            : "";
  const unsigned width = facts.candidate.width != 0 ? facts.candidate.width : chosen.width;
  // Such a layout suits any narrow vector, and only the driver knows whether it can pack the records into one.
  const bool isOpen = facts.device.keepsRecords(width) && (chosen.stagedTrips > 0U || facts.candidate.width == 0);
  return facts.device.kind == Kind::Cpu && width != 0 && !isOpen ? flags + " " + hints::Width + std::to_string(width)
                                                                 : flags;
}

/// With larger ids, the driver might refuse to launch at another width.
void addWidths(const LaunchFacts &facts, std::vector<Candidate> &runnersUp) {
  if (facts.device.kind == Kind::Cpu && facts.globalSize && facts.offset[0] <= MaxLaidOutId &&
      (*facts.globalSize)[0] <= MaxLaidOutId - facts.offset[0])
    for (unsigned width : {2 * facts.device.simdWidth, facts.device.simdWidth, 4 * facts.device.simdWidth, 1U})
      runnersUp.push_back({.width = width});
}

} // namespace

std::string LaunchFacts::key() const {
  auto optional = [](const std::optional<Size3> &size) { return size ? textOf(*size) : "-"; };
  std::string text = "dimensions " + std::to_string(dimensions) + " global " + optional(globalSize) + " offset " +
                     textOf(offset) + " group " + optional(groupSize) + " candidate " + candidate.describe() +
                     " device " + textOf({uint64_t(device.kind), device.simdWidth, device.computeUnits}) + " cache " +
                     std::to_string(device.cacheBytes);
  for (const ArgumentFacts &argument : arguments)
    text += " (" + (argument.value ? std::to_string(*argument.value) : "-") + " " + std::to_string(argument.align) +
            (argument.noAlias ? " noalias" : "") + (argument.isSmall ? " small)" : ")");
  return text;
}

Specialisation specialise(const Function &kernel, const LaunchFacts &facts, const PipelineOptions &options) {
  Specialisation result{.module = cloneModule(kernel.module(), &kernel)};
  Module &module = *result.module;
  for (const auto &function : module.functions())
    function->isKernel = function->name == kernel.name;
  LaunchContext launch{*module.findFunction(kernel.name), facts.arguments, facts.device,
                       Grid{facts.globalSize.value_or(Size3{}), facts.offset,
                            kernel.requiredGroupSize ? kernel.requiredGroupSize : facts.groupSize},
                       result.remarks};
  const bool foldsInexactly = facts.device.kind == Kind::Other;
  if (foldsInexactly)
    markInexactOperands(module);
  answerQueries(module, facts, launch.grid.groupSize);

  if (options.optimise) {
    std::optional<Plan> plan = optimiseFor(launch, facts, summarise(kernel), options);
    if (!plan) {
      LaunchFacts unmerged = facts;
      unmerged.candidate.coarsening = unmerged.candidate.mergedGroups = Size3{1, 1, 1};
      unmerged.candidate.stagedTrips = 0;
      result = specialise(kernel, unmerged, options);
      result.remarks.push_back({.text = "work-items are not merged: their paths through the kernel are too tangled"});
      return result;
    }
    if (!plan->ranking.empty()) {
      result.candidate = plan->ranking.front();
      result.runnersUp.assign(plan->ranking.begin() + 1, plan->ranking.end());
    }
    addWidths(facts, result.runnersUp);
    result.driverHints = hintsFor(plan->layout, result.candidate, facts);
  }
  if (foldsInexactly)
    hideMarkedConstants(module);
  launch.kernel.requiredGroupSize = launch.grid.groupSize;
  if (facts.globalSize)
    result.grid = launch.grid;
  return result;
}

} // namespace krn::passes
