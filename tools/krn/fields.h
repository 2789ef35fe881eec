// The fields of a struct, as a kernel or a .npy file has them, and whether the two agree.
#pragma once

#include <krn/program.h>

namespace krn::ir {
class Module;
}

namespace krn::tool {

struct Field {
  std::string name;
  uint64_t offset = 0, count = 1; ///< `count` elements follow each other from `offset`.
  ElementType type;               ///< Of one element: a number, a struct, or Untyped for bytes that may mean anything.
  std::vector<Field> fields;      ///< Of a struct.
};

/// One element of the parameter's type. Without `module`, a struct is only bytes.
Field elementOf(const ParameterInfo &parameter, const ir::Module *module);

/// Throws an Error that names the first number of `wanted` for which `given` has something else. Fields may have other
/// names, but not each other's.
void checkFields(const Field &wanted, const Field &given);

} // namespace krn::tool
