// Decides which functions stay out of line, and inlines the others.
#include "driver/cpu/prepare/inlining.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/prepare/waiting.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// The instructions that copies may add to a module: about a second of compiling.
constexpr double GrowthLimit = 16000;
/// A function with more bytes of variables is inlined, so that they can move from the host's stack to the context.
constexpr uint64_t FrameLimit = 8 << 10;

struct Callee {
  SmallVector<Function *> calls;
  double ownSize = 0;
  bool mustInline = false, isKept = false;
  double size = 0, copies = 0; ///< After inlining.
};
/// Each function comes after those that it calls, so the kernel is last.
using CallGraph = MapVector<Function *, Callee>;

Function *definedCallee(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  return callee && !callee->isDeclaration() ? callee : nullptr;
}

bool namesLocalVariable(const Value *value) {
  if (const auto *variable = dyn_cast<GlobalVariable>(value))
    return variable->getAddressSpace() == LocalSpace;
  const auto *expression = dyn_cast<ConstantExpr>(value);
  return expression && any_of(expression->operand_values(), namesLocalVariable);
}

void addToGraph(Function &function, CallGraph &graph) {
  if (graph.count(&function))
    return;
  Callee node{.ownSize = 1.0 * function.getInstructionCount()};
  uint64_t frame = 0;
  for (Instruction &instruction : instructions(function)) {
    if (Function *callee = definedCallee(instruction)) {
      addToGraph(*callee, graph);
      node.calls.push_back(callee);
      node.mustInline |= graph[callee].mustInline;
    }
    if (const auto *variable = dyn_cast<AllocaInst>(&instruction))
      frame += bytesOf(*variable);
    node.mustInline |= (!primitiveOf(&instruction).empty() && !isMath(&instruction)) || frame > FrameLimit ||
                       polls(instruction) || isa<FenceInst>(instruction) ||
                       any_of(instruction.operand_values(), namesLocalVariable);
  }
  node.isKept = !node.mustInline && isRarePath(function);
  graph.insert({&function, std::move(node)});
}

CallGraph buildGraph(Function &kernel) {
  CallGraph graph;
  addToGraph(kernel, graph);
  graph.back().second.isKept = true;
  return graph;
}

/// Works out sizes and copies, and returns how many instructions inlining would add.
double measureGrowth(CallGraph &graph) {
  for (auto &[function, node] : graph) {
    node.size = node.ownSize;
    node.copies = 0;
    for (Function *callee : node.calls)
      node.size += graph[callee].isKept ? 0 : graph[callee].size;
  }
  double growth = 0;
  for (auto &[function, node] : reverse(graph)) {
    if (node.isKept)
      node.copies = 1;
    for (Function *callee : node.calls)
      graph[callee].copies += node.copies;
    growth += (node.copies - 1) * node.ownSize;
  }
  return growth;
}

void keepLargestFunctions(CallGraph &graph) {
  while (measureGrowth(graph) > GrowthLimit) {
    Callee *worst = nullptr;
    auto saving = [](const Callee *node) { return node ? (node->copies - 1) * node->size : 0; };
    for (auto &[function, node] : graph)
      if (!node.mustInline && saving(&node) > saving(worst))
        worst = &node;
    if (!worst)
      return;
    worst->isKept = true;
  }
}

void inlineInto(Function &function, CallGraph &graph) {
  std::vector<CallBase *> calls = collect<CallBase>(function);
  while (!calls.empty()) {
    CallBase *call = calls.back();
    calls.pop_back();
    Function *callee = definedCallee(*call);
    InlineFunctionInfo info;
    if (callee && !graph[callee].isKept && InlineFunction(*call, info).isSuccess())
      append_range(calls, info.InlinedCallSites);
  }
}

} // namespace

bool isRarePath(const Function &function) {
  return function.hasFnAttribute(Attribute::Cold) && function.hasFnAttribute(Attribute::NoInline);
}

void inlineCalls(Function &kernel, const Machine &machine, Toolchain &toolchain) {
  CallGraph graph = buildGraph(kernel);
  if (measureGrowth(graph) > GrowthLimit) { // Unoptimised code looks larger than it is.
    for (auto &[function, node] : graph)
      toolchain.run(*function, "sroa,early-cse,simplifycfg");
    graph = buildGraph(kernel);
    keepLargestFunctions(graph);
  }
  for (auto &[function, node] : graph)
    node.isKept |= machine.keepsCalls && !node.mustInline;
  for (auto &[function, node] : graph)
    if (node.isKept)
      inlineInto(*function, graph);
  eraseUncalledFunctions(kernel);
}

void eraseUncalledFunctions(Function &kernel) {
  SetVector<Function *> called;
  called.insert(&kernel);
  for (size_t at = 0; at < called.size(); ++at)
    for (const Instruction &instruction : instructions(*called[at]))
      if (Function *callee = definedCallee(instruction))
        called.insert(callee);
  std::vector<Function *> others;
  for (Function &function : *kernel.getParent())
    if (!function.isDeclaration() && !called.contains(&function))
      others.push_back(&function);
  for (Function *function : others)
    function->dropAllReferences();
  for (Function *function : others)
    function->eraseFromParent();
}

} // namespace krn::driver::cpu
