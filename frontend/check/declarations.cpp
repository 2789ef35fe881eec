// Typedefs, parameters and variables, with OpenCL's rules on what may live in which address space.
#include "frontend/check/checker.h"
#include "frontend/check/constants.h"
#include "frontend/check/limits.h"

#include <llvm/ADT/ScopeExit.h>

namespace krn::frontend {

using ir::Space;

constexpr std::string_view globalVariables = "__opencl_c_program_scope_global_variables";

void Checker::declareTypedef(const Specifiers &specifiers, const Declarator &declarator) {
  QualifiedType type = typeName(specifiers, declarator);
  if (declarator.attributes.align)
    type.qualifiers.align = declarator.attributes.align;
  if (Type *record = specifiers.definedRecord; record == type.type && record->name.empty())
    record->name = declarator.name->text;
  Symbol previous = names_.find(declarator.name);
  bool repeats = previous.kind == Symbol::Kind::Typedef && names_.isInCurrentScope(previous) &&
                 areCompatible(types.pointer(previous.type), types.pointer(type));
  if (!repeats)
    declare(declarator.name, {.kind = Symbol::Kind::Typedef, .location = declarator.location, .type = type});
}

Variable *Checker::declareParameter(const Specifiers &specifiers, const Declarator &declarator) {
  QualifiedType type = typeName(specifiers, declarator);
  if (type->isArray())
    type = {types.plainPointer({type->element, type.qualifiers}),
            declarator.steps.empty() ? Qualifiers{} : declarator.steps.front().qualifiers};
  if (type->is(Type::Kind::Image) && type.qualifiers.space == Space::Global)
    type.qualifiers.space = Space::Private;

  if (specifiers.storage != Storage::None)
    error(specifiers.location, "a parameter cannot have a storage class");
  if (type.qualifiers.space != Space::Private && !type->isError())
    type = {typeError(declarator.location, "a parameter cannot be in the " +
                                               quote(ir::spaceName(type.qualifiers.space)) +
                                               " address space; only what it points to can")};
  if (!checkHalf(type.type, declarator.location))
    type = {types.error};
  auto *parameter = make<Variable>();
  *parameter = {.name = declarator.name, .location = declarator.location, .type = type, .align = type.align()};
  parameter->isParameter = true;
  if (Spelling spelling = specifiers.spelling; !spelling.name.empty()) {
    spelling.stars = declarator.steps.size();
    parameter->spelling = keep<Spelling>(spelling).data();
  }
  return parameter;
}

void Checker::placeStatic(Variable &variable) const {
  Qualifiers &qualifiers = variable.type.qualifiers;
  if (!qualifiers.hasSpace && !variable.type->isHandle() && options_.offers(globalVariables))
    qualifiers.space = Space::Global;
}

bool Checker::checkPlacement(const Variable &variable, Storage storage) {
  Space space = variable.type.qualifiers.space;
  const Type *leaf = variable.type->withoutArrays();
  bool isStatic = !isInFunction() || storage != Storage::None;
  const char *problem = nullptr;
  if (leaf->is(Type::Kind::Image))
    problem = "an image can only be a function's parameter";
  else if (leaf->is(Type::Kind::Sampler) && (space == Space::Global || space == Space::Local))
    problem = "a sampler cannot be in the 'global' or 'local' address space";
  else if (leaf->is(Type::Kind::Sampler))
    return true;
  else if (leaf->is(Type::Kind::Event) && space != Space::Private)
    problem = "an event must be in the 'private' address space";
  else if (space == Space::Generic)
    problem = "a variable cannot be in the 'generic' address space; only what it points to can";
  else if (isStatic && space != Space::Constant && options_.offers(globalVariables))
    problem = space == Space::Global ? nullptr : "this variable must be in the 'global' or 'constant' address space";
  else if (!isInFunction() && space != Space::Constant)
    problem = "a program-scope variable must be in the 'constant' address space";
  else if (isStatic && space != Space::Constant)
    problem = "a 'static' or 'extern' variable must be in the 'constant' address space";
  else if (space == Space::Global)
    problem = "a function's variable cannot be in the 'global' address space; only what it points to can";
  else if (space == Space::Local && !body_.function->isKernel)
    problem = "only a kernel can have a variable in the 'local' address space";
  if (problem)
    error(variable.location, problem);
  return !problem && checkHalf(leaf, variable.location);
}

Variable *Checker::declareVariable(const Specifiers &specifiers, const Declarator &declarator) {
  auto *variable = make<Variable>();
  *variable = {.name = declarator.name, .location = declarator.location, .type = declaredType(specifiers, declarator)};
  if (specifiers.isKernel || specifiers.isInline)
    error(specifiers.location, "only a function can be 'kernel' or 'inline'");
  if (!isInFunction() || specifiers.storage != Storage::None)
    placeStatic(*variable);
  isInStaticInitialiser_ = !variable->isPrivate();
  bool mayBeIncomplete = variable->type->isArray() || specifiers.storage == Storage::Extern;
  if (variable->type->isError() || !checkPlacement(*variable, specifiers.storage) ||
      (!mayBeIncomplete && !checkObjectType(variable->type.type, variable->location, "variable")))
    variable->type = {types.error};

  variable->align = std::max(variable->type.align(), declarator.attributes.align);
  variable->isExtern = specifiers.storage == Storage::Extern;
  if (!isInFunction() || variable->isExtern) {
    variable->linkage = specifiers.storage == Storage::Static ? ir::Linkage::Internal : ir::Linkage::External;
    variable->hasProgramScope = true;
    Variable *merged = mergeGlobal(variable);
    if (Symbol visible = names_.find(variable->name); visible.variable == merged && names_.isInCurrentScope(visible))
      return merged;
    variable = merged;
  } else {
    variable->index = body_.function->variableCount++;
  }
  declare(variable->name, {.kind = Symbol::Kind::Variable, .location = variable->location, .variable = variable});
  return variable;
}

/// All declarations of a program-scope variable share one Variable, which is `extern` until it is defined.
Variable *Checker::mergeGlobal(Variable *variable) {
  auto [entry, isNew] = globals_.try_emplace(variable->name, variable);
  Variable *previous = entry->second;
  if (isNew) {
    program_.globals.push_back(variable);
    return variable;
  }
  bool isSameSpace = previous->type.qualifiers.space == variable->type.qualifiers.space || previous->type->isError() ||
                     variable->type->isError();
  if (!isSameSpace || !areCompatible(previous->type.type, variable->type.type)) {
    error(variable->location, "conflicting types for " + quote(variable->name));
    sourceMap_.note(previous->location, "it is declared here as " + quote(previous->type.type));
    variable->type = {types.error};
    names_.declare(variable->name, {.kind = Symbol::Kind::Invalid});
    return variable;
  }
  if (!variable->isExtern && previous->hasInitialiser && previous->type.qualifiers.space != Space::Global)
    return variable;
  if (!previous->type->isComplete)
    previous->type = variable->type;
  previous->align = std::max(previous->align, variable->align);
  previous->isExtern &= variable->isExtern;
  return previous;
}

const Statement *Checker::completeVariable(Variable *variable, const InitialiserSyntax *initialiser) {
  auto end = llvm::make_scope_exit([&] { isInStaticInitialiser_ = false; });
  if (variable->type->isError())
    return nullptr;
  bool isSampler = variable->type->is(Type::Kind::Sampler);
  if (!initialiser) {
    if (variable->hasInitialiser || (variable->isExtern && !isSampler))
      return nullptr;
    if (isSampler || variable->type.qualifiers.space == Space::Constant)
      variable->type = {typeError(variable->location, std::string(isSampler ? "a sampler" : "a 'constant' variable") +
                                                          " must be initialised")};
    else if (!checkObjectType(variable->type.type, variable->location, "variable"))
      variable->type = {types.error};
    checkSize(*variable);
    return nullptr;
  }

  if (variable->hasInitialiser)
    reportRedefinition(variable->name, initialiser->location, variable->location);
  else if (variable->isLocal())
    error(initialiser->location, "a 'local' variable cannot have an initialiser");
  else if (isSampler)
    initialiseSampler(variable, *initialiser);
  else
    initialise(variable, *initialiser);
  if (!variable->isPrivate() || isSampler)
    return nullptr;
  auto *declare = statement<Declare>(variable->location);
  declare->variable = variable;
  return declare;
}

void Checker::initialise(Variable *variable, const InitialiserSyntax &initialiser) {
  if (!variable->type->isArray() && !checkObjectType(variable->type.type, variable->location, "variable"))
    return;
  variable->initialiser = flatten(variable->type.type, initialiser);
  variable->hasInitialiser = true;
  variable->isExtern = false;
  checkSize(*variable);

  auto isStatic = [](const Initial &step) {
    return !step.value || step.value->type->isError() || step.value->ifIs<Constant>() || staticAddress(step.value);
  };
  const Initial *dynamic = llvm::find_if_not(variable->initialiser, isStatic);
  variable->hasStaticInitialiser = dynamic == variable->initialiser.end();
  if (!variable->hasStaticInitialiser && !variable->isPrivate())
    error(dynamic->value->location, "the initialiser of a " + quote(ir::spaceName(variable->type.qualifiers.space)) +
                                        " variable must be a compile-time constant");

  Qualifiers qualifiers = variable->type.qualifiers;
  bool isFixed = (qualifiers.isConst || qualifiers.space == Space::Constant) && !qualifiers.isVolatile;
  if (variable->hasStaticInitialiser && isFixed && !variable->type->isAggregate() && variable->initialiser.size() == 1)
    variable->knownValue = variable->initialiser.front().value;
}

/// A sampler is never in memory: its variable is only another name for a constant or a parameter.
void Checker::initialiseSampler(Variable *variable, const InitialiserSyntax &initialiser) {
  variable->hasInitialiser = true;
  variable->knownValue = &error_;
  ArrayRef<Initial> steps = flatten(variable->type.type, initialiser);
  const Expression *source = steps.size() == 1 ? steps.front().value : nullptr;
  if (source && (source->ifIs<Constant>() || source->is(Expression::Kind::Load) || source->type->isError()))
    variable->knownValue = source;
  else
    error(initialiser.location, "a sampler must be initialised with a constant or with another sampler");
}

void Checker::checkSize(const Variable &variable) {
  if (variable.type->size > maxVariableBytes)
    error(variable.location, "variable of " + std::to_string(variable.type->size) +
                                 " bytes is too large; the limit is " + std::to_string(maxVariableBytes));
}

const Expression *Checker::use(Variable *variable, SourceLocation location) {
  if (variable->type->isError())
    return &error_;
  if (variable->type->is(Type::Kind::Sampler) && !variable->isParameter && !variable->knownValue)
    return error(location, "a sampler cannot be initialised with itself");
  ++variable->uses;
  auto *result = node<VariableUse>(variable->type.type, location);
  result->variable = variable;
  result->isLvalue = true;
  result->qualifiers = variable->type.qualifiers;
  return result;
}

const Expression *Checker::compoundLiteral(QualifiedType type, const InitialiserSyntax &initialiser) {
  if (type->isError())
    return &error_;
  auto *variable = make<Variable>();
  *variable = {.location = initialiser.location, .type = type, .align = type.align()};
  if (!isInFunction() && !type.qualifiers.hasSpace)
    variable->type.qualifiers.space = options_.offers(globalVariables) ? Space::Global : Space::Constant;
  if (type->is(Type::Kind::Sampler) || type.qualifiers.space == Space::Local)
    return error(initialiser.location, "a compound literal cannot have the type " + quote(type.str()));
  if (!checkPlacement(*variable, Storage::None))
    return &error_;
  initialise(variable, initialiser);
  if (!variable->hasInitialiser)
    return &error_;
  if (!variable->isPrivate())
    return use(variable, initialiser.location);

  variable->index = body_.function->variableCount++;
  variable->uses = 1;
  auto *literal = node<CompoundLiteral>(variable->type.type, initialiser.location);
  literal->variable = variable;
  literal->isLvalue = true;
  literal->qualifiers = type.qualifiers;
  for (const Initial &step : variable->initialiser)
    setDepth(*literal, step.value ? step.value->depth + 2 : 0);
  return literal;
}

void Checker::staticAssert(const Expression *condition, std::string_view message) {
  if (integerConstant(condition, "a static assertion") == 0)
    error(condition->location, "static assertion failed: " + std::string(message));
}

} // namespace krn::frontend
