// Checks a call of printf against its format, and gives each argument the type that the format will read.
#include "frontend/check/checker.h"
#include "frontend/check/constants.h"

#include <llvm/ADT/StringRef.h>

namespace krn::frontend {
namespace {

using llvm::StringRef;

/// Takes `[flags][width][.precision][vN][length]conversion` from the front of `rest`. Gives the type that it prints,
/// or null if OpenCL C has no such specifier.
const Type *takeSpecifier(StringRef &rest, Types &types) {
  constexpr const char *digits = "0123456789";
  rest = rest.ltrim("-+ #0").ltrim(digits);
  if (rest.consume_front("."))
    rest = rest.ltrim(digits);
  unsigned lanes = 1;
  if (rest.consume_front("v") && (rest.consumeInteger(10, lanes) || !llvm::is_contained(vectorLengths, lanes)))
    return nullptr;
  StringRef length = rest.take_while([](char letter) { return letter == 'h' || letter == 'l'; });
  rest = rest.drop_front(length.size());
  if (rest.empty())
    return nullptr;
  char conversion = rest.front();
  rest = rest.drop_front();

  unsigned bits = length == "hh" ? 8 : length == "h" ? 16 : length == "l" ? 64 : 32;
  if (bits == 32 && !length.empty() && (length != "hl" || lanes == 1))
    return nullptr;
  if (StringRef("diouxX").contains(conversion))
    return types.integer(lanes == 1 ? std::max(bits, 32U) : bits, Sign(conversion == 'd' || conversion == 'i'), lanes);
  if (StringRef("fFeEgGaA").contains(conversion) && bits != 8)
    return types.get(lanes == 1 || bits == 64 ? Scalar::Double : bits == 16 ? Scalar::Half : Scalar::Float, lanes);
  if (lanes != 1 || !length.empty())
    return nullptr;
  switch (conversion) {
  case 'c': return types.intType;
  case 's': return types.pointer({types.get(Scalar::Char), {.space = ir::Space::Constant}});
  case 'p': return types.pointer({types.voidType});
  default: return nullptr;
  }
}

/// C's `ll`, `z`, `j` and `t` all mean `l` here, which is the one that devices know.
std::string withPlainLengths(StringRef format) {
  std::string result;
  for (size_t start = 0; (start = format.find('%')) != StringRef::npos;) {
    size_t length = std::min(format.find_first_not_of("-+ #.v0123456789", start + 1), format.size());
    result += format.take_front(length);
    format = format.drop_front(length);
    if (format.consume_front("%"))
      result += '%';
    else if (format.consume_front("ll") || format.consume_front("z") || format.consume_front("j") ||
             format.consume_front("t"))
      result += 'l';
  }
  return result.append(format);
}

/// The text of a string literal, or of a constant array that was initialised with one.
std::optional<std::string> constantText(const Expression *pointer) {
  std::optional<StaticAddress> address = staticAddress(pointer);
  if (!address || !address->base || uint64_t(address->offset) >= address->base->type->size)
    return std::nullopt;
  const Variable &variable = *address->base;
  if (!variable.text && (variable.type.qualifiers.space != ir::Space::Constant || !variable.hasInitialiser ||
                         variable.type->ir != ir::I8))
    return std::nullopt;
  std::string text(variable.text.value_or(""));
  text.resize(variable.type->size);
  for (const Initial &step : variable.initialiser)
    text[step.offset] = step.value && step.value->ifIs<Constant>() ? char(step.value->as<Constant>().bits()) : '\0';
  return text.substr(address->offset, text.find('\0', address->offset) - address->offset);
}

} // namespace

const Expression *Checker::printfArgument(const Expression *argument, const Type *wanted, std::string_view specifier) {
  const Type *given = argument->type;
  auto mismatch = [&] {
    return quote(specifier) + " prints " + quote(wanted) + ", but the argument is " + quote(given);
  };
  if (wanted->isPointer()) {
    if (!given->isPointer())
      return error(argument->location, mismatch());
    if (!wanted->element->isVoid() && given->ir != wanted->ir)
      return error(argument->location, mismatch() + "; only strings in 'constant' memory can be printed");
    return argument;
  }
  if (given->isPointer() ? wanted->isVector() || wanted->isFloat()
                         : !given->isArithmetic() || given->lanes != wanted->lanes)
    return error(argument->location, mismatch());
  bool isPromotion = given->isScalar() && given->bits() <= wanted->bits() && (given->isFloat() || wanted->bits() == 32);
  if (given->isPointer() || given->isFloat() != wanted->isFloat() || (given->bits() != wanted->bits() && !isPromotion))
    sourceMap_.warning(argument->location, mismatch() + "; it is converted");
  return convert(argument, wanted);
}

const Expression *Checker::callPrintf(const Builtin &builtin, Expressions arguments, SourceLocation location) {
  std::optional<std::string> format = arguments.empty() ? std::nullopt : constantText(arguments.front());
  if (!format)
    return error(location, "the format of 'printf' must be a string that is known at compile time");
  format = withPlainLengths(*format);
  SourceLocation formatLocation = arguments.front()->location;
  llvm::SmallVector<const Expression *, 8> converted{value(string(*format, formatLocation))};
  for (StringRef rest = *format; rest.contains('%');) {
    StringRef start = rest.drop_until([](char letter) { return letter == '%'; });
    rest = start.drop_front();
    if (rest.consume_front("%"))
      continue;
    const Type *wanted = takeSpecifier(rest, types);
    std::string_view specifier = start.drop_back(rest.size());
    if (!wanted)
      return error(formatLocation, quote(specifier) + " is not a format specifier of OpenCL C");
    if (wanted == types.get(Scalar::Double))
      wanted = widestFloat_;
    if (offered(wanted, formatLocation)->isError())
      return &error_;
    if (converted.size() == arguments.size())
      return error(formatLocation, "there is no argument for " + quote(specifier));
    converted.push_back(printfArgument(arguments[converted.size()], wanted, specifier));
  }
  const Expression *call = builtinNode(builtin, types.intType, converted, location);
  if (converted.size() == arguments.size())
    return call;
  sourceMap_.warning(arguments[converted.size()]->location, "the format does not use this argument");
  llvm::SmallVector<const Expression *> operands(arguments.begin() + converted.size(), arguments.end());
  operands.push_back(call);
  return comma(operands);
}

} // namespace krn::frontend
