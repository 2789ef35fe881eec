// The vectoriser's steps, in order, and its account of them.
#include "driver/cpu/vectoriser/vectorise.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/prepare/prepare.h"
#include "driver/cpu/vectoriser/callees.h"
#include "driver/cpu/vectoriser/choices.h"
#include "driver/cpu/vectoriser/held_lanes.h"
#include "driver/cpu/vectoriser/lanes.h"
#include "driver/cpu/vectoriser/linearise.h"
#include "driver/cpu/vectoriser/loop_forms.h"
#include "driver/cpu/vectoriser/normalise.h"
#include "driver/cpu/vectoriser/one_item.h"
#include "driver/cpu/vectoriser/own_vectors.h"
#include "driver/cpu/vectoriser/private_variables.h"
#include "driver/cpu/vectoriser/scalar_parts.h"
#include "driver/cpu/vectoriser/turning.h"
#include "driver/llvm/versions.h"
#include "driver/spirv/source_lines.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// Each lane has a copy of the private memory, and so many of more than this would leave the caches.
constexpr uint64_t MostPrivateBytes = 1 << 20;
/// The vector code of a larger kernel takes too long to compile.
constexpr unsigned MostInstructions = 60000;

std::string blame(const Value &culprit, const std::string &reason) {
  return spirv::sourceLineOf(culprit) + "not vectorised: " + reason;
}

/// Why the kernel had better stay scalar, or nothing.
std::string findObstacle(Function &kernel) {
  if (usesSubGroups(kernel)) // It would see the difference, and another variant of it may not be as large.
    return "";
  uint64_t privateBytes = 0;
  const AllocaInst *largest = nullptr;
  for (Function &function : *kernel.getParent())
    for (const AllocaInst *variable : collect<AllocaInst>(function)) {
      privateBytes += bytesOf(*variable);
      if (!largest || bytesOf(*variable) > bytesOf(*largest))
        largest = variable;
    }
  if (largest && privateBytes > MostPrivateBytes)
    return blame(*largest, "each work-item has " + std::to_string(privateBytes >> 10) + " KiB of private memory");
  return kernel.getParent()->getInstructionCount() > MostInstructions ? blame(kernel, "the kernel is too large") : "";
}

bool narrowsGlobalId(Function &kernel) {
  return any_of(instructions(kernel), [](const Instruction &instruction) {
    const Value *id = isa<TruncInst>(instruction) ? instruction.getOperand(0) : nullptr;
    return id && primitiveOf(id) == primitive::GlobalId && dimensionOf(id) == 0;
  });
}

void describeAccesses(Function &kernel, const Shapes &shapes, VectorPlan &plan) {
  enum Kind : uint8_t { Uniform, Consecutive, Strided, Scattered };
  constexpr std::array Names{"the same for all lanes", "consecutive", "strided", "scattered"};
  std::array<unsigned, 4> counts{};
  for (Instruction &instruction : instructions(kernel)) {
    const Value *pointer = getLoadStorePointerOperand(&instruction);
    if (!pointer)
      continue;
    const Shape shape = shapes.of(pointer);
    const int64_t bytes = kernel.getParent()->getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction));
    const Kind kind = !shape.hasStride()                ? Scattered
                      : shape.stride == 0               ? Uniform
                      : std::abs(shape.stride) == bytes ? Consecutive
                                                        : Strided;
    ++counts[kind];
  }
  std::vector<std::string> parts;
  for (size_t kind = 0; kind < counts.size(); ++kind)
    if (counts[kind] != 0)
      parts.push_back(std::to_string(counts[kind]) + " " + Names[kind]);
  if (!parts.empty())
    plan.remarks.push_back("memory accesses: " + join(parts, ", "));
}

void describe(Function &kernel, const Shapes &shapes, const Machine &machine, VectorPlan &plan) {
  const unsigned width = plan.layout.width;
  plan.remarks.push_back("vectorised: " + std::to_string(width) + " work-items at a time" +
                         (width > machine.lanes ? ", in " + std::to_string(width / machine.lanes) + " registers" : ""));
  describeAccesses(kernel, shapes, plan);
  if (const size_t count =
          count_if(shapes.schedule().steps(), [](const Schedule::Step &step) { return step.diverges; }))
    plan.remarks.push_back("branches where lanes may part, and run under a mask: " + std::to_string(count));
}

Shapes analyse(Function &kernel) { return {kernel, Shapes::Across::Lanes}; }

/// The kernel as it was before the vectoriser touched it, in case that turns out to be faster. A work-item whose own
/// vectors fill the registers, or that has memory to itself, gains nothing from sharing a vector with others.
class ScalarCandidate {
public:
  ScalarCandidate(Function &kernel, const Machine &machine, Toolchain &toolchain) : kernel_(kernel) {
    if (machine.forcedWidth || usesSubGroups(kernel))
      return;
    original_ = copyOf(kernel);
    Function *model = copyOf(kernel);
    foldReductions(*model);
    markWalks(*model);
    // Rows are unrolled here too, so that both estimates guess the same numbers of trips.
    if (normalise(*model, ShortVectors::Keep, toolchain) &&
        (!unrollRowWalks(*model) || normalise(*model, ShortVectors::Keep, toolchain))) {
      const std::vector<Function *> functions = copyCallees(*model, ShortVectors::Keep, toolchain);
      passShapes(functions, [](Function &) {});
      cycles = Estimator(functions, machine).at(1).cycles;
    }
    model->eraseFromParent();
  }
  ScalarCandidate(const ScalarCandidate &) = delete;
  ~ScalarCandidate() {
    if (original_)
      original_->eraseFromParent();
  }

  void restore() {
    kernel_.dropAllReferences();
    for (Argument &parameter : original_->args())
      parameter.replaceAllUsesWith(kernel_.getArg(parameter.getArgNo()));
    moveBody(*original_, kernel_);
  }

  std::optional<double> cycles;

private:
  static Function *copyOf(Function &kernel) {
    ValueToValueMapTy map;
    return CloneFunction(&kernel, map);
  }

  Function &kernel_, *original_ = nullptr;
};

void arrangeAccesses(Function &function, const Machine &machine, Toolchain &toolchain) {
  mergeAccesses(function, analyse(function));
  if (shortenIntegers(function))
    toolchain.run(function, "dce");
  if (repackRecords(function))
    toolchain.run(function, "adce");
  if (!collect<AllocaInst>(function).empty() && selectAmongSmallArrays(function, analyse(function), machine))
    toolchain.run(function, "dce");
}

void emitVectorCode(MutableArrayRef<Function *> functions, VectorPlan &plan, const Machine &machine, ScalarEdges *edges,
                    bool assumesStrides) {
  Function &kernel = *functions[0];
  spreadPrivateVariables(functions, plan.layout);
  plan.layout.trustsIdRange = narrowsGlobalId(kernel);
  passShapes(functions, [&](Function &function) {
    const Shapes shapes = analyse(function);
    if (&function != &kernel)
      return linearise(function, shapes.schedule(), Vectors::AsCalled);
    describe(kernel, shapes, machine, plan);
    linearise(kernel, shapes.schedule(), plan.hasPartialVectors && !edges ? Vectors::MayBePartial : Vectors::Full);
  });
  widen(functions, machine, plan.layout.width, assumesStrides ? edges : nullptr);
  if (functions.size() > 1)
    plan.remarks.push_back("large functions that all lanes call together: " + std::to_string(functions.size() - 1));
  if (edges) {
    edges->attach(plan);
    plan.remarks.emplace_back("vectors at the edges of the data run lane by lane");
  }
}

} // namespace

void vectorise(Function &kernel, VectorPlan &plan, const Machine &machine, Toolchain &toolchain) {
  if (std::string obstacle =
          machine.forcedWidth == 1U ? "not vectorised: a width of 1 was asked for" : findObstacle(kernel);
      !obstacle.empty())
    return plan.remarks.push_back(std::move(obstacle));
  ScalarCandidate scalar(kernel, machine, toolchain);
  plan.flattensGroups = shouldFlattenGroups(kernel, plan, machine);
  if (plan.flattensGroups)
    flattenGroups(kernel, plan.groupSize);
  if (!normalise(kernel, ShortVectors::Split, toolchain))
    return plan.remarks.push_back(blame(kernel, "a loop can be entered in the middle"));
  if (const Instruction *wait = plan.requiresWidth ? nullptr : findWaitForHeldLane(kernel))
    return plan.remarks.push_back(blame(*wait, "a loop may wait for a work-item in another lane of the same vector"));

  plan.walksRows = unrollRowWalks(kernel) && normalise(kernel, ShortVectors::Split, toolchain);
  forgetAliasing(kernel);
  std::vector<Function *> functions = copyCallees(kernel, ShortVectors::Split, toolchain), outlined;
  passShapes(functions, [&](Function &function) { arrangeAccesses(function, machine, toolchain); });
  std::optional<ScalarEdges> edges;
  bool assumesStrides = false;
  {
    const Estimator estimator(functions, machine);
    const Choice choice = chooseWidth(kernel, estimator, scalar.cycles, machine, plan);
    plan.remarks.push_back(choice.account);
    plan.isWorthTurning = plan.mayTurn && functions.size() == 1 &&
                          isWorthTurning(kernel, choice.width == 1 ? *scalar.cycles : choice.estimate.cycles, machine);
    layOutVectors(kernel, estimator.shapes(), choice.width, plan);
    if (choice.width == 1) {
      scalar.restore();
      plan.flattensGroups = false;
      return plan.remarks.push_back(blame(kernel, "one work-item at a time is estimated to be faster"));
    }
    plan.cycles = choice.estimate.cycles;
    outlined = outlineLoops(choice.estimate.scalarLoops);
    if (functions.size() == 1 && ScalarEdges::isPossible(kernel, plan)) {
      assumesStrides = outlined.empty() ? ScalarEdges::wouldPay(kernel, estimator.shapes())
                                        : ScalarEdges::wouldPay(kernel, analyse(kernel));
      if (assumesStrides || (plan.layout.ignoresGroups && plan.hasLongRows))
        edges.emplace(kernel);
    }
  }
  if (plan.walksRows)
    plan.remarks.emplace_back("a loop along each lane's own row takes four elements at a time");
  if (copyLoopsForInterior(kernel))
    plan.remarks.emplace_back("a loop has a copy without its tests, for vectors away from the border");
  emitVectorCode(functions, plan, machine, edges ? &*edges : nullptr, assumesStrides);
  for (Function *loop : outlined) {
    InlineFunctionInfo info;
    while (!loop->use_empty() && InlineFunction(*cast<CallBase>(loop->user_back()), info).isSuccess()) {
    }
    loop->eraseFromParent();
    plan.remarks.emplace_back("a loop runs lane by lane, which is estimated to be faster");
  }
  toolchain.run(kernel, "adce");
}

} // namespace krn::driver::cpu
