// Declaring and defining functions, the rules for kernels, and the ban on recursion.
#include "frontend/check/checker.h"

namespace krn::frontend {
namespace {

bool haveSameParameters(const Function &first, const Function &second) {
  return std::equal(first.parameters.begin(), first.parameters.end(), second.parameters.begin(),
                    second.parameters.end(),
                    [](const Variable *a, const Variable *b) { return areCompatible(a->type.type, b->type.type); });
}

/// Why a host could not pass this, or null.
const char *kernelParameterProblem(const Type *type, unsigned languageVersion) {
  bool sharesPointers = languageVersion >= 200; // through shared virtual memory
  if (type->isPointer() && type->element->isPointer() && !sharesPointers)
    return "a kernel's parameter cannot be a pointer to a pointer";
  if (type->isPointer() && llvm::is_contained({ir::Space::Private, ir::Space::Generic}, type->pointeeQualifiers.space))
    return "a kernel's pointer parameter must point to 'global', 'constant' or 'local' memory";
  if (type->isBool() || type->is(Type::Kind::Event))
    return "a kernel's parameter cannot be a 'bool' or an 'event_t'";
  if (type->isRecord() && !type->suitsHost && !sharesPointers)
    return "a struct or union that is passed to a kernel cannot hold a pointer or a 'bool'";
  if (type->isRecord() && type->isComplete && type->size == 0)
    return "a struct or union that is passed to a kernel cannot be empty";
  return nullptr;
}

} // namespace

Function *Checker::declareFunction(const Specifiers &specifiers, const Declarator &declarator) {
  const Declarator::Step &list = declarator.steps.front();
  const Attributes &attributes = declarator.attributes;
  auto *function = make<Function>();
  function->name = declarator.name;
  function->declaredAt = declarator.location;
  function->isKernel = specifiers.isKernel;
  function->isOverloadable = attributes.isOverloadable && !specifiers.isKernel;
  function->fastMath = options_.fastMath;
  function->parameters = list.parameters;
  const Type *result = declaredType(specifiers, declarator).type;
  if (result->isArray() || result->isHandle())
    result = typeError(declarator.location, "a function cannot return " + quote(result));
  function->returnType = checkHalf(result, declarator.location) ? result : types.error;

  if (list.isVariadic) {
    if (declarator.name->text != "printf") {
      error(declarator.location, "variadic functions are not allowed in OpenCL C");
      names_.declare(declarator.name, {.kind = Symbol::Kind::Invalid});
    }
    return function;
  }
  if (function->isKernel)
    checkKernel(*function, specifiers);

  if (Function *previous = findRedeclared(*function)) {
    function = previous;
    function->isKernel |= specifiers.isKernel;
  } else {
    function->index = program_.functions.size();
    program_.functions.push_back(function);
  }
  if (specifiers.storage == Storage::Static)
    function->linkage = ir::Linkage::Internal;
  else if (specifiers.isInline && specifiers.storage == Storage::None && function->linkage == ir::Linkage::External)
    function->linkage = ir::Linkage::Inline;
  if (function->isKernel)
    function->linkage = ir::Linkage::External;
  if (attributes.inlining != ir::Inlining::Default)
    function->inlining = attributes.inlining;
  if (attributes.requiredGroupSize)
    function->requiredGroupSize = *attributes.requiredGroupSize;
  if (!attributes.hints.empty())
    function->hints = attributes.hints;
  if (attributes.requiredSubGroupSize)
    function->requiredSubGroupSize = attributes.requiredSubGroupSize;
  if (!function->isKernel && (attributes.requiredGroupSize || attributes.requiredSubGroupSize))
    error(declarator.location,
          std::string("only a kernel can have ") +
              (attributes.requiredGroupSize ? "'reqd_work_group_size'" : "a required sub-group size"));

  if (names_.find(function->name).kind != Symbol::Kind::Function)
    declare(function->name, {.kind = Symbol::Kind::Function, .location = declarator.location});
  return function;
}

void Checker::checkKernel(const Function &function, const Specifiers &specifiers) {
  if (!function.returnType->isVoid() && !function.returnType->isError())
    error(function.declaredAt, "a kernel must return 'void'");
  if (specifiers.storage == Storage::Static)
    error(function.declaredAt, "a kernel cannot be 'static'");
  for (const Variable *parameter : function.parameters)
    if (const char *problem = kernelParameterProblem(parameter->type.type, options_.languageVersion))
      error(parameter->location, problem);
}

/// Gives an earlier declaration of the same function, or else adds this one to the overloads of its name.
Function *Checker::findRedeclared(Function &function) {
  Function **link = &functions_[function.name];
  for (; *link; link = &(*link)->nextOverload) {
    Function *previous = *link;
    bool isSame = haveSameParameters(*previous, function);
    if (!isSame && (previous->isOverloadable || function.isOverloadable))
      continue;
    if (isSame && areCompatible(previous->returnType, function.returnType))
      return previous;
    error(function.declaredAt, "conflicting types for " + quote(function.name));
    sourceMap_.note(previous->declaredAt, "the earlier declaration is here");
    return nullptr;
  }
  *link = &function;
  return nullptr;
}

void Checker::beginFunction(Function *function, const Declarator &declarator) {
  if (function->body)
    reportRedefinition(function->name, declarator.location, function->declaredAt);
  if (declarator.steps.front().isVariadic && function->name->text == "printf")
    error(declarator.location, "variadic functions are not allowed in OpenCL C");
  function->declaredAt = declarator.location;
  function->parameters = declarator.steps.front().parameters;
  beginBody(function);
}

void Checker::beginBody(Function *function) {
  body_ = {.function = function};
  if (!function->returnType->isVoid() && !checkObjectType(function->returnType, function->declaredAt, "the result"))
    function->returnType = types.error;
  for (Variable *parameter : function->parameters) {
    if (!checkObjectType(parameter->type.type, parameter->location, "parameter"))
      parameter->type = {types.error};
    checkSize(*parameter);
    parameter->index = function->variableCount++;
    if (parameter->name)
      declare(parameter->name,
              {.kind = Symbol::Kind::Variable, .location = parameter->location, .variable = parameter});
  }
}

void Checker::endFunction(const Statement *body) {
  Function *function = body_.function;
  function->body = body;
  function->callees = keep<Function::Callee>(body_.callees);
  checkLabels();
  if (!body_.returns && !function->returnType->isVoid() && !sourceMap_.hasErrors())
    sourceMap_.warning(function->declaredAt, quote(function->name) + " should return a value, but has no 'return'");
  body_ = {};
}

void Checker::checkRecursion() {
  enum class State : uint8_t { Unseen, OnPath, Done };
  struct Visit {
    const Function *function;
    size_t nextCallee = 0;
  };
  std::vector<State> states(program_.functions.size(), State::Unseen);
  std::vector<Visit> path;
  auto report = [&](const Function::Callee &call) {
    error(call.location, "recursion is not allowed in OpenCL C: this call leads back to " + quote(call.function->name));
    constexpr int longestTrail = 8;
    auto step = llvm::find_if(path, [&](const Visit &visit) { return visit.function == call.function; });
    for (int shown = 0; step + 1 != path.end() && shown < longestTrail; ++step, ++shown)
      sourceMap_.note(step->function->callees[step->nextCallee - 1].location,
                      quote(step->function->name) + " calls " + quote(step[1].function->name) + " here");
  };

  for (const Function *root : program_.functions) {
    if (states[root->index] == State::Unseen)
      path.push_back({root});
    while (!path.empty() && !sourceMap_.hasStopped()) {
      Visit &visit = path.back();
      bool isDone = visit.nextCallee == visit.function->callees.size();
      states[visit.function->index] = isDone ? State::Done : State::OnPath;
      if (isDone) {
        path.pop_back();
        continue;
      }
      const Function::Callee &call = visit.function->callees[visit.nextCallee++];
      if (states[call.function->index] == State::OnPath)
        report(call);
      else if (states[call.function->index] == State::Unseen)
        path.push_back({call.function});
    }
  }
}

} // namespace krn::frontend
