// Calls of the program's functions and of builtins.
#include "frontend/check/checker.h"
#include "frontend/check/constants.h"

#include <bit>
#include <limits>

namespace krn::frontend {

using Form = Builtin::Form;

/// A program's function joins the overloads of a builtin of OpenCL C 1.2. Its author may never have heard of a later
/// builtin, so it hides that.
static bool hides(const Function &function, const Builtin &row) {
  bool isLater = !row.extension.empty() || row.since > 120 || row.name.starts_with("__builtin_");
  return row.form == Form::Printf || row.form == Form::Assert || (isLater && !function.isOverloadable);
}

const Expression *Checker::call(const Expression *callee, Expressions written) {
  llvm::SmallVector<const Expression *, 8> arguments;
  for (const Expression *argument : written)
    arguments.push_back(value(argument));
  if (callee->type->isError() || llvm::any_of(arguments, [](const Expression *one) { return one->type->isError(); }))
    return &error_;
  const auto *name = callee->ifIs<FunctionName>();
  if (!name)
    return error(callee->location, "cannot call " + quote(callee->type) + ", which is not a function");

  return resolve(*name, functions_.lookup(name->name), arguments);
}

const Expression *Checker::resolve(const FunctionName &callee, const Function *first, Expressions arguments) {
  const std::vector<Builtin> &rows = builtins(callee.name);
  Form form = rows.empty() ? Form::Direct : rows.front().form;
  auto isHidden = [&](const Builtin &row) { return first && hides(*first, row); };
  if (first && !first->nextOverload && llvm::all_of(rows, isHidden))
    return callFunction(*first, arguments, callee.location);
  if (!first && form == Form::Printf)
    return callPrintf(rows.front(), arguments, callee.location);
  if (!first && form == Form::Trap && arguments.empty())
    return failure(rows.front(), constant(types.boolean, 0, {}), quote(callee.name) + " was reached", callee.location);
  if (!first && form == Form::Literal) {
    const Type *type = rows.front().scalars >> unsigned(Scalar::Float) & 1 ? types.get(Scalar::Float) : widestFloat_;
    using Limits = std::numeric_limits<double>;
    return constant(type, floatBits(*rows.front().immediate ? Limits::quiet_NaN() : Limits::infinity(), type),
                    callee.location);
  }

  llvm::SmallVector<Overload, 24> overloads;
  for (const Function *function = first; function; function = function->nextOverload) {
    overloads.push_back({.result = function->returnType, .function = function});
    for (const Variable *parameter : function->parameters)
      overloads.back().parameters.push_back(parameter->type.type);
  }
  unsigned unusable = !allowsHalf() << unsigned(Scalar::Half) | (widestFloat_->bits() < 64) << unsigned(Scalar::Double);
  for (const Builtin &row : rows)
    if (!isHidden(row))
      addOverloads(row, arguments, unusable, types, overloads);
  const Overload *chosen = choose(overloads, arguments, callee);
  if (!chosen)
    return &error_;
  return chosen->function ? callFunction(*chosen->function, arguments, callee.location)
                          : callBuiltin(*chosen, arguments, callee.location);
}

const Expression *Checker::callFunction(const Function &function, Expressions arguments, SourceLocation location) {
  if (size_t count = function.parameters.size(); arguments.size() != count) {
    error(location, quote(function.name) + " takes " + std::to_string(count) +
                        (count == 1 ? " argument" : " arguments") + ", not " + std::to_string(arguments.size()));
    sourceMap_.note(function.declaredAt, "it is declared here");
    return &error_;
  }
  if (!function.returnType->isVoid() && !checkObjectType(function.returnType, location, "the result"))
    return &error_;
  llvm::SmallVector<const Expression *, 8> converted;
  for (auto [argument, parameter] : llvm::zip(arguments, function.parameters))
    converted.push_back(convertImplicitly(argument, parameter->type.type, "to pass it"));
  if (isInFunction())
    body_.callees.push_back({&function, location});
  return callNode(function, function.returnType, converted, location);
}

const Expression *Checker::callNode(const Function &function, const Type *type, Expressions arguments,
                                    SourceLocation location) {
  auto *result = node<Call>(type, location, arguments);
  result->callee = &function;
  result->arguments = keep(arguments);
  return result;
}

QualifiedType Checker::typeOfUnevaluated(llvm::function_ref<const Expression *()> parse) {
  size_t count = body_.callees.size();
  QualifiedType type = parse()->qualifiedType();
  body_.callees.resize(std::min(count, body_.callees.size()));
  return type;
}

const Expression *Checker::callBuiltin(const Overload &overload, Expressions arguments, SourceLocation location) {
  const Builtin &builtin = *overload.builtin;
  if (!checkHalf(overload.result, location) || offered(overload.result, location)->isError())
    return &error_;
  if (std::string_view extension = extensionFor(overload); !extension.empty())
    if (!require(extension, "this call of " + quote(builtin.name), location))
      return &error_;
  // A kernel that uses Intel's builtins and fixes its group's shape takes Intel's smallest sub-group for granted.
  if (Function *caller = body_.function; caller && std::string_view(builtin.name).starts_with("intel_sub_group_"))
    if (!caller->requiredSubGroupSize && (!caller->isKernel || caller->requiredGroupSize) &&
        !options_.device.subGroupSizes.empty())
      caller->requiredSubGroupSize = std::ranges::min(options_.device.subGroupSizes);
  llvm::SmallVector<const Expression *, 8> converted;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const Type *parameter = overload.parameters[index];
    const Expression *argument = convertImplicitly(arguments[index], parameter, "to pass it");
    if (char letter = builtin.signature[index + 2]; letter == 't' || letter == 'n')
      argument = convert(argument, types.get(parameter->scalar, overload.generic->lanes));
    else if (letter == 'k' && !std::has_single_bit(uint64_t(integerConstant(argument, "a cluster's size").value_or(1))))
      error(argument->location, "a cluster's size must be a power of two");
    converted.push_back(argument);
  }
  const auto *last = converted.empty() ? nullptr : converted.back()->ifIs<Constant>();
  if (builtin.form == Form::FirstArgument &&
      llvm::all_of(converted, [](auto *each) { return each->is(Expression::Kind::Constant); }))
    return convert(converted.front(), overload.result);
  if (builtin.fold && last)
    return constant(overload.result, builtin.fold(last->bits(), last->type->bits()), location);
  if (builtin.body && !(builtin.form == Form::Copy && last))
    return callNode(writtenBuiltin(overload, location), overload.result, converted, location);
  // Programs spell exact floats this way, also where a constant is needed.
  if (builtin.form == Form::Reinterpret && converted[0]->type->lanes == overload.result->lanes)
    if (const auto *known = converted[0]->ifIs<Constant>())
      return constant(overload.result, {known->lanes, overload.result->lanes}, location);
  return builtinNode(builtin, overload.result, converted, location);
}

const Expression *Checker::builtinNode(const Builtin &builtin, const Type *type, Expressions arguments,
                                       SourceLocation location) {
  auto *result = node<BuiltinCall>(type, location, arguments);
  result->builtin = &builtin;
  result->arguments = keep(arguments);
  return result;
}

bool Checker::isAssert(const Expression *callee) const {
  const auto *function = callee->ifIs<FunctionName>();
  return function && function->name->text == "assert" && !functions_.count(function->name);
}

const Expression *Checker::assertion(const Expression *callee, Expressions arguments, std::string_view text,
                                     bool isEnabled) {
  SourceLocation location = callee->location;
  if (arguments.size() != 1)
    return error(location, "'assert' takes 1 argument, not " + std::to_string(arguments.size()));
  const Expression *test = condition(arguments.front());
  if (!isEnabled)
    test = constant(types.boolean, 1, location);
  return failure(builtins(callee->as<FunctionName>().name).front(), test, "assertion " + quote(text) + " failed",
                 location);
}

const Expression *Checker::failure(const Builtin &builtin, const Expression *unless, const std::string &problem,
                                   SourceLocation location) {
  Position place = sourceMap_.position(location);
  std::string message = std::string(place.file ? place.file->text : "") + ":" + std::to_string(place.line) + ":" +
                        std::to_string(place.column) + ": " + problem;
  return builtinNode(builtin, types.voidType, {unless, value(string(message, location))}, location);
}

} // namespace krn::frontend
