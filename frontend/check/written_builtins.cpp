// The builtins that are written in OpenCL C. A call declares a function for its overload, and the body is compiled
// after the program, so a builtin that is never called costs nothing.
#include "frontend/check/checker.h"

namespace krn::frontend {

const Function &Checker::writtenBuiltin(const Overload &overload, SourceLocation location) {
  for (const Overload &known : writtenBuiltins_)
    if (known.builtin == overload.builtin && known.parameters == overload.parameters)
      return *known.function;

  llvm::SmallVector<Variable *> parameters;
  for (const Type *type : overload.parameters) {
    if (type->isPointer() && type->element->isVoid())
      type = types.pointer({types.get(Scalar::UChar), type->pointeeQualifiers});
    auto *parameter = parameters.emplace_back(make<Variable>());
    parameter->name = sourceMap_.intern(std::string(1, char('a' + parameters.size() - 1)));
    parameter->type = {type};
    parameter->align = type->align;
    parameter->isParameter = true;
  }
  auto *function = make<Function>();
  function->name = sourceMap_.intern(overload.builtin->name);
  function->declaredAt = location;
  function->index = program_.functions.size();
  function->isOverloadable = true;
  function->linkage = ir::Linkage::Internal;
  function->inlining = ir::Inlining::Always;
  function->fastMath = options_.fastMath;
  function->returnType = overload.result;
  function->parameters = keep<Variable *>(parameters);
  program_.functions.push_back(function);
  writtenBuiltins_.emplace_back(overload).function = function;
  return *function;
}

std::optional<Overload> Checker::nextUndefinedBuiltin() {
  if (definedBuiltins_ == writtenBuiltins_.size())
    return std::nullopt;
  if (definedBuiltins_ == 0) { // The program's names must not hide those that a body uses.
    leaveScope();
    enterScope();
    functions_.clear();
    enablesHalf = true;
  }
  return writtenBuiltins_[definedBuiltins_++];
}

void Checker::beginBuiltin(const Overload &overload) {
  const Type *generic = overload.generic;
  auto define = [&](std::string_view name, const Type *type) {
    names_.declare(sourceMap_.intern(name), {.kind = Symbol::Kind::Typedef, .type = {type}});
  };
  define("T", generic);
  define("S", generic->element);
  define("U", types.integer(generic->bits(), Sign::Unsigned, generic->lanes));
  define("R", overload.result);
  names_.declare(sourceMap_.intern("L"),
                 {.kind = Symbol::Kind::Enumerator, .value = constant(types.intType, generic->lanes, {})});
  beginBody(const_cast<Function *>(overload.function));
}

} // namespace krn::frontend
