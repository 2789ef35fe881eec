// The table of passes, the order in which they run, and the one loop that times, verifies and skips them.
#include "passes/pipeline.h"

#include "ir/verifier.h"
#include "passes/sequence.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <chrono>

namespace krn::passes {
using namespace ir;
namespace {

struct Pass {
  std::string_view name, purpose;
  void (*onFunction)(Function &, const Context &) = nullptr;
  void (*onModule)(Module &, const Context &) = nullptr;
};

template <auto Transform>
void plain(Function &function, const Context &) {
  Transform(function);
}

// clang-format off
constexpr Pass Passes[] = {
  {"prune", "drop functions and globals that no kernel uses", nullptr,
   [](Module &module, const Context &) { prune(module); }},
  {"inline", "inline small functions and those called once", nullptr,
   [](Module &module, const Context &context) { inlineCalls(module, context.inlining); }},
  {"no-alias",      "act on `restrict`, where that is safe",          plain<settleNoAlias>},
  {"promote",       "split aggregates, and put variables in SSA form", plain<promote>},
  {"infer-spaces",  "give generic pointers their named address space", plain<inferSpaces>},
  {"simplify",      "fold constants and apply identities",            plain<simplify>},
  {"simplify-cfg",  "fold branches and join blocks",                  plain<simplifyCfg>},
  {"clean-up",      "simplify and simplify-cfg in turn",              plain<cleanUp>},
  {"convert-ifs",   "turn short branches into selects",               plain<convertIfs>},
  {"number-values", "merge equal computations and redundant loads",   plain<numberValues>},
  {"dead-code",     "remove unused values and overwritten stores",    plain<removeDeadCode>},
  {"rotate",        "move each loop's test to its end",               plain<rotateLoops>},
  {"hoist",         "move invariant work and memory out of loops",    plain<hoistInvariants>},
  {"unroll", "unroll rotated loops with a constant trip count",
   [](Function &function, const Context &context) { unrollLoops(function, context.unrolling); }},
  {"narrow", "use value ranges: decide tests, prove no overflow, go to 32 bits",
   [](Function &function, const Context &context) { narrow(function, context.ids); }},
  {"select-elements", "reach small private arrays at varying indices by selects",
   [](Function &function, const Context &context) { selectElements(function, context.ids); }},
  {"split-offsets", "separate the constant and invariant parts of addresses", plain<splitOffsets>},
  {"align",         "raise the alignment of accesses to what is proved",      plain<inferAlignment>},
  {"check", "test memory accesses and divisors at run time", nullptr,
   [](Module &module, const Context &context) { addChecks(module, context.diagnostics); }},
  {"inline-failing", "inline the functions that can fail", nullptr,
   [](Module &module, const Context &) { inlineCalls(module, InlinePolicy::Failing); }},
  {"keep-barriers", "make a work-item that fails still come to its group's barriers", nullptr,
   [](Module &module, const Context &) { keepBarriersWhole(module); }},
  {"lower-fail", "turn `fail` into a report in the fault record", nullptr,
   [](Module &module, const Context &context) { lowerFailures(module, context.diagnostics); }},
};
// clang-format on

constexpr const char *Optimisation = "prune promote clean-up inline prune no-alias promote clean-up rotate "
                                     "number-values hoist unroll promote clean-up number-values convert-ifs dead-code";

const Pass *findPass(std::string_view name) {
  const Pass *pass = llvm::find_if(Passes, [&](const Pass &entry) { return entry.name == name; });
  return pass != std::end(Passes) ? pass : nullptr;
}

void runPass(Module &module, const Pass &pass, const Context &context) {
  if (llvm::is_contained(context.options.disabled, pass.name))
    return;
  runStep(module, pass.name, context.options, [&] {
    if (pass.onModule)
      return pass.onModule(module, context);
    for (const auto &function : module.functions())
      if (!function->isDeclaration())
        pass.onFunction(*function, context);
  });
}

bool areKnown(llvm::ArrayRef<std::string> names, Diagnostics &diagnostics) {
  const std::string *unknown = llvm::find_if_not(names, findPass);
  if (unknown != names.end())
    diagnostics.error("there is no pass named '" + *unknown + "'");
  return unknown == names.end();
}

} // namespace

void runStep(Module &module, llvm::StringRef name, const PipelineOptions &options, llvm::function_ref<void()> step) {
  auto start = std::chrono::steady_clock::now();
  step();
  std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  if (options.afterPass)
    options.afterPass(name, time.count(), module);
  if (options.verifyEach)
    verifyOrThrow(module, name);
}

void runSequence(Module &module, llvm::StringRef names, const Context &context) {
  for (llvm::StringRef name : llvm::split(names, ' ')) {
    const Pass *pass = findPass(name);
    invariant(pass, "a sequence names passes from the table");
    runPass(module, *pass, context);
  }
}

void optimise(Module &module, const PipelineOptions &options, Diagnostics &diagnostics) {
  std::vector<std::string> disabled = options.disabled;
  std::erase(disabled, LayoutStep);
  if (areKnown(disabled, diagnostics) && options.optimise)
    runSequence(module, Optimisation, {options, diagnostics});
}

void finalise(Module &module, const PipelineOptions &options, Diagnostics &diagnostics) {
  PipelineOptions required = options;
  required.disabled.clear();
  runSequence(module, options.check ? "prune check prune lower-fail" : "prune inline-failing prune lower-fail",
              {required, diagnostics});
  if (!options.isForOwnDriver)
    runSequence(module, "keep-barriers", {required, diagnostics});
}

void run(Module &module, llvm::ArrayRef<std::string> names, const PipelineOptions &options, Diagnostics &diagnostics) {
  if (areKnown(names, diagnostics))
    for (const std::string &name : names)
      runPass(module, *findPass(name), {options, diagnostics});
}

std::string describePasses() {
  std::string text;
  for (const Pass &pass : Passes)
    text.append("  ").append(pass.name).append(16 - pass.name.size(), ' ').append(pass.purpose).append("\n");
  return text;
}

} // namespace krn::passes
