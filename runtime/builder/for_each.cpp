// Offloading a plain loop, by wrapping its body in a kernel.

#include "runtime/device/access.h"
#include "runtime/program/signature.h"

#include <krn/error.h>

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace krn {

using namespace runtime;

static std::string declaration(const Named &variable) {
  std::string name(variable.name);
  auto isNameCharacter = [](char character) { return llvm::isAlnum(character) || character == '_'; };
  if (name.empty() || llvm::isDigit(name[0]) || !std::ranges::all_of(name, isNameCharacter) || name == "i")
    throw Error("forEach: '" + name + "' cannot be the name of a variable");
  Operand operand = Access::open(variable.argument);
  if (operand.type.scalar < Scalar::Char)
    throw Error("forEach: '" + name + "' must be a number or a vector, or an array of those");
  if (!operand.isArray())
    return typeName(operand.type) + " " + name;
  return (operand.isConst ? "global const " : "global ") + typeName(operand.type) + " *" + name;
}

Event Queue::forEach(size_t count, std::string_view body, std::initializer_list<Named> variables) const {
  std::vector<std::string> parameters;
  std::vector<Argument> arguments;
  for (const Named &variable : variables) {
    parameters.push_back(declaration(variable));
    arguments.push_back(variable.argument);
  }
  // The body stays on the lines that it had, for the sake of messages.
  std::string source = "kernel void for_each(" + llvm::join(parameters, ", ") +
                       ") { const long i = get_global_id(0); {\n#line 1\n" + std::string(body) + "\n;}}";
  return launchList(compile(source, {.name = "<forEach>"}).kernel("for_each"), {count}, arguments);
}

} // namespace krn
