#include "codegen/type_names.h"

namespace krn::codegen {
namespace {

constexpr std::pair<ir::Type, const char *> scalars[] = {{ir::I8, "char"},   {ir::I16, "short"}, {ir::I32, "int"},
                                                         {ir::I64, "long"},  {ir::F16, "half"},  {ir::F32, "float"},
                                                         {ir::F64, "double"}};

} // namespace

std::string openClName(ir::Type type, ir::Sign sign) {
  for (auto [scalar, name] : scalars)
    if (scalar == type.scalar())
      return std::string(sign == ir::Sign::Unsigned ? "u" : "") + name +
             (type.isVector() ? std::to_string(type.lanes()) : "");
  return type.str();
}

ir::Type typeFromOpenClName(llvm::StringRef name) {
  bool isUnsigned = name.consume_front("u");
  for (auto [scalar, scalarName] : scalars)
    if (llvm::StringRef lanes = name; lanes.consume_front(scalarName) && (scalar.isInt() || !isUnsigned))
      for (unsigned count : {1, 2, 3, 4, 8, 16})
        if (lanes == (count == 1 ? "" : std::to_string(count)))
          return scalar.withLanes(count);
  return ir::Void;
}

std::string defaultTypeName(ir::Type type) {
  if (type.isNumber())
    return openClName(type);
  return type.isPointer() ? "void*" : llvm::StringRef(type.str()).split('.').first.str() + "_t";
}

} // namespace krn::codegen
