// Integers in the IR and in SPIR-V have no sign, so a parameter's type is read from its name where there is one.

#include "runtime/program/signature.h"

#include "codegen/reflection.h"
#include "ir/fault.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>

#include <algorithm>

namespace krn::runtime {
namespace {

struct ScalarRow {
  const char *name;
  Scalar scalar;
  ir::Type type;
};

constexpr ScalarRow Scalars[] = {
    {"char", Scalar::Char, ir::I8},      {"uchar", Scalar::UChar, ir::I8},    {"short", Scalar::Short, ir::I16},
    {"ushort", Scalar::UShort, ir::I16}, {"int", Scalar::Int, ir::I32},       {"uint", Scalar::UInt, ir::I32},
    {"long", Scalar::Long, ir::I64},     {"ulong", Scalar::ULong, ir::I64},   {"half", Scalar::Half, ir::F16},
    {"float", Scalar::Float, ir::F32},   {"double", Scalar::Double, ir::F64},
};

ElementType elementOf(const ScalarRow &row, unsigned lanes) {
  return {row.scalar, uint8_t(lanes), row.type.withLanes(lanes).size()};
}

/// `type` is void, and `structBytes` is 0, when they are not known.
void setElement(ParameterInfo &parameter, ir::Type type, uint64_t structBytes) {
  llvm::StringRef name = parameter.typeName;
  name.consume_back("*");
  if (auto named = numberType(name)) {
    parameter.type = *named;
  } else if (type.isNumber()) {
    parameter.isSignKnown = false;
    auto isSame = [&](const ScalarRow &row) { return row.type == type.scalar(); };
    parameter.type = elementOf(*std::ranges::find_if(Scalars, isSame), type.lanes());
  } else if (structBytes) {
    parameter.type = {Scalar::Struct, 1, uint32_t(structBytes)};
  }
}

void setKind(ParameterInfo &parameter, ir::Type type) {
  using Kind = ParameterInfo::Kind;
  if (type.isImage()) {
    parameter.kind = Kind::Image;
    parameter.imageShape = ImageShape(type.imageShape());
    parameter.isReadOnly = type.imageAccess() == ir::ImageAccess::Read;
    parameter.isWriteOnly = type.imageAccess() == ir::ImageAccess::Write;
  } else if (type == ir::Type::sampler()) {
    parameter.kind = Kind::Sampler;
  } else if (type.isPointer()) {
    constexpr Kind BySpace[] = {Kind::Value, Kind::GlobalPointer, Kind::ConstantPointer, Kind::LocalPointer};
    parameter.kind = BySpace[int(type.space())];
    parameter.isReadOnly |= parameter.kind == Kind::ConstantPointer;
  }
}

Size sizeOf(const std::optional<ir::Size3> &size) { return size ? Size((*size)[0], (*size)[1], (*size)[2]) : Size(); }

std::string attributesOf(const KernelInfo &kernel, const std::string &hints) {
  std::vector<std::string> all;
  if (const Size &size = kernel.requiredGroupSize; size.rank())
    all.push_back(llvm::formatv("reqd_work_group_size({0},{1},{2})", size[0], size[1], size[2]));
  if (kernel.requiredSubGroupSize)
    all.push_back(llvm::formatv("intel_reqd_sub_group_size({0})", kernel.requiredSubGroupSize));
  if (!hints.empty())
    all.push_back(hints);
  return llvm::join(all, " ");
}

} // namespace

std::optional<ElementType> numberType(llvm::StringRef name) {
  for (const ScalarRow &row : Scalars)
    for (unsigned lanes : {1, 2, 3, 4, 8, 16})
      if (llvm::StringRef rest = name; rest.consume_front(row.name) && rest == (lanes > 1 ? std::to_string(lanes) : ""))
        return elementOf(row, lanes);
  return std::nullopt;
}

KernelInfo signatureOf(const ir::Function &kernel) {
  KernelInfo info{kernel.name, {}, sizeOf(kernel.requiredGroupSize), kernel.requiredSubGroupSize};
  info.allowsNonUniformGroups = kernel.allowsNonUniformGroups;
  info.attributes = attributesOf(info, kernel.hints);
  for (const ir::Parameter *from : kernel.parameters()) {
    ParameterInfo parameter{.name = from->name, .typeName = from->typeName, .isReadOnly = from->isConst};
    parameter.declaredTypeName = from->declaredTypeName.empty() ? from->typeName : from->declaredTypeName;
    parameter.isRestrict = from->isRestrict;
    parameter.isVolatile = from->isVolatile;
    uint64_t structBytes = from->structBytes;
    for (const ir::Record &record : kernel.module().records)
      if (record.name + "*" == from->typeName)
        structBytes = record.bytes;
    setKind(parameter, from->type());
    setElement(parameter, from->type(), structBytes);
    info.parameters.push_back(std::move(parameter));
  }
  return info;
}

KernelInfo signatureOf(const codegen::KernelDescription &kernel) {
  using Kind = codegen::ParameterDescription::Kind;
  KernelInfo info{kernel.name, {}, sizeOf(kernel.requiredGroupSize)};
  info.attributes = attributesOf(info, "");
  for (const codegen::ParameterDescription &from : kernel.parameters) {
    if (from.name == ir::FaultParameterName)
      continue;
    ParameterInfo parameter{.name = from.name, .typeName = from.typeName, .isReadOnly = from.isConst};
    parameter.declaredTypeName = from.typeName;
    parameter.isSignKnown = from.isTypeNameExact;
    setKind(parameter, from.type);
    if (from.kind != Kind::Pointer)
      setElement(parameter, from.type, from.kind == Kind::Struct ? from.bytes : 0);
    else if (from.pointee != ir::I8)
      setElement(parameter, from.pointee, from.pointeeBytes);
    else if (from.isTypeNameExact) // producers spell `void *` as a pointer to bytes
      setElement(parameter, ir::Void, 0);
    info.parameters.push_back(std::move(parameter));
  }
  return info;
}

std::string typeName(ElementType type) {
  for (const ScalarRow &row : Scalars)
    if (row.scalar == type.scalar)
      return row.name + (type.lanes > 1 ? std::to_string(type.lanes) : "");
  return type.scalar == Scalar::Struct ? "struct of " + std::to_string(type.bytes) + " bytes" : "bytes";
}

bool isInteger(Scalar scalar) { return scalar >= Scalar::Char && scalar <= Scalar::ULong; }
bool isSigned(Scalar scalar) { return isInteger(scalar) && (int(scalar) - int(Scalar::Char)) % 2 == 0; }

bool matches(Scalar given, const ParameterInfo &parameter) {
  auto withSign = [](Scalar scalar) { return Scalar(int(scalar) - (isInteger(scalar) && !isSigned(scalar))); };
  Scalar wanted = parameter.type.scalar;
  return given == wanted || (!parameter.isSignKnown && withSign(given) == withSign(wanted));
}

std::string describeParameter(const KernelInfo &kernel, size_t index) {
  const ParameterInfo &parameter = kernel.parameters[index];
  constexpr const char *Spaces[] = {"", "global ", "constant ", "local ", "", ""};
  return "kernel '" + kernel.name + "', parameter " + std::to_string(index) + " (" + Spaces[int(parameter.kind)] +
         parameter.typeName + (parameter.name.empty() ? "" : " " + parameter.name) + ")";
}

} // namespace krn::runtime
