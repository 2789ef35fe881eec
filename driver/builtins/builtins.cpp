// Finds each builtin of a module in the tables and replaces its calls, then gives the module the form that the back
// ends expect.
#include "driver/builtins/builtins.h"

#include "driver/builtins/call.h"
#include "driver/builtins/library.h"
#include "driver/builtins/primitives.h"
#include "driver/error.h"
#include "driver/llvm/constants.h"
#include "driver/spirv/source_lines.h"
#include "driver/spirv/variables.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include <optional>

namespace krn::driver {

using namespace llvm;
using namespace builtins;

namespace {

std::optional<BuiltinName> parseName(StringRef symbol) {
  BuiltinName parsed{symbol};
  if (size_t length = 0; symbol.consume_front("_Z") && !symbol.consumeInteger(10, length))
    parsed = {symbol.substr(0, length), "", symbol.substr(length)};
  if (!parsed.name.consume_front("__spirv_") && !parsed.name.consume_front("__translate_"))
    return std::nullopt;
  parsed.name.consume_front("ocl_");
  std::tie(parsed.name, parsed.suffix) = parsed.name.split("_R");
  return parsed;
}

const Builtin &findBuiltin(StringRef name) {
  for (auto table : {workItemBuiltins, floatBuiltins, integerBuiltins, synchronisationBuiltins, conversionBuiltins,
                     vectorBuiltins, groupBuiltins, subGroupBuiltins, ballotBuiltins, pointerBuiltins,
                     dotProductBuiltins, imageBuiltins, printfBuiltins})
    for (const Builtin &builtin : table())
      if (builtin.name == std::string_view(name))
        return builtin;
  throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "the builtin '" + name.str() + "' is not supported");
}

std::optional<BuiltinName> builtinOf(const Instruction &instruction) {
  if (auto *call = dyn_cast<CallInst>(&instruction)) {
    const Function *callee = call->getCalledFunction();
    return callee && callee->isDeclaration() ? parseName(callee->getName()) : std::nullopt;
  }
  // LLVM would call the C library for these two, or on NVIDIA be inexact.
  if (instruction.getOpcode() == Instruction::FRem)
    return BuiltinName{"fmod"};
  if (isa<FPTruncInst>(instruction) && instruction.getType()->getScalarType()->isHalfTy() &&
      instruction.getOperand(0)->getType()->getScalarType()->isDoubleTy())
    return BuiltinName{"FConvert"};
  return std::nullopt;
}

void replaceBuiltins(Module &module, Target target) {
  SmallVector<std::pair<Instruction *, BuiltinName>> found;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto name = builtinOf(instruction))
        found.emplace_back(&instruction, *name);

  // Backwards, so that an image's sampling can still see the call that paired it with a sampler.
  for (auto [instruction, name] : reverse(found)) {
    const Builtin &builtin = findBuiltin(name.name);
    Call call(*instruction, name, target);
    Instruction *previous = instruction->getPrevNode();
    Value *result = builtin.shape == Builtin::PerLane    ? call.perLane(builtin.lower)
                    : builtin.shape == Builtin::Lanewise ? call.lanewise(builtin.lower)
                                                         : builtin.lower(call);
    if (MDNode *line = instruction->getMetadata(spirv::LineMetadata))
      for (Instruction *part = instruction->getPrevNode(); part && part != previous; part = part->getPrevNode())
        part->setMetadata(spirv::LineMetadata, line);
    if (!instruction->getType()->isVoidTy()) {
      if (result->getType() != instruction->getType())
        call.refuse("does not give this type");
      instruction->replaceAllUsesWith(result);
    }
    instruction->eraseFromParent();
  }
}

/// Replaces each variable of the program by its place in their block.
void placeProgramVariables(Module &module, Target target) {
  for (GlobalVariable &variable : make_early_inc_range(module.globals())) {
    const MDNode *offset = variable.getMetadata(spirv::OffsetMetadata);
    if (!offset)
      continue;
    expandUsers(&variable);
    variable.removeDeadConstantUsers();
    while (!variable.use_empty()) {
      Function *function = cast<Instruction>(variable.user_back())->getFunction();
      Call call(function->getEntryBlock().front(), {}, target);
      Value *block = call.query(primitive::Variables, call.getPtrTy(GlobalSpace));
      Value *place = call.CreateInBoundsGEP(call.getInt8Ty(), block, mdconst::extract<Constant>(offset->getOperand(0)));
      variable.replaceUsesWithIf(call.CreateAddrSpaceCast(place, variable.getType()), [&](const Use &use) {
        return cast<Instruction>(use.getUser())->getFunction() == function;
      });
    }
    variable.eraseFromParent();
  }
}

void allowInlining(Function &function) {
  function.removeFnAttr(Attribute::OptimizeNone);
  function.removeFnAttr(Attribute::NoInline);
  for (User *user : function.users())
    if (auto *call = dyn_cast<CallInst>(user))
      call->removeFnAttr(Attribute::NoInline);
}

void unifyLinkage(Function &kernel) {
  Module &module = *kernel.getParent();
  for (Function &function : make_early_inc_range(module)) {
    if (function.isDeclaration() && function.use_empty()) {
      function.eraseFromParent();
      continue;
    }
    function.setCallingConv(CallingConv::C);
    for (User *user : function.users())
      if (auto *call = dyn_cast<CallInst>(user))
        call->setCallingConv(CallingConv::C);
    if (!function.isDeclaration() && &function != &kernel)
      function.setLinkage(GlobalValue::InternalLinkage);
  }
}

/// A function that reaches a barrier or a shuffle is as convergent as they are.
void spreadConvergence(Function &function) {
  for (User *user : function.users())
    if (auto *call = dyn_cast<CallInst>(user); call && !call->getFunction()->isConvergent()) {
      call->getFunction()->setConvergent();
      spreadConvergence(*call->getFunction());
    }
}

} // namespace

void lowerBuiltins(Function &kernel, Target target) {
  Module &module = *kernel.getParent();
  for (Function &function : module)
    allowInlining(function);
  replaceBuiltins(module, target);
  placeProgramVariables(module, target);
  linkLibrary(module, target);
  unifyLinkage(kernel);
  for (Function &function : module)
    if (function.isConvergent())
      spreadConvergence(function);
}

} // namespace krn::driver
