// From specifiers, declarators and attributes to types.
#include "frontend/check/checker.h"
#include "frontend/check/limits.h"

#include <bit>

namespace krn::frontend {
namespace {

using Step = Declarator::Step;

// clang-format off
/// Attributes that change nothing that we generate. Both the host and the device are little-endian.
constexpr std::string_view harmlessAttributes[] = {
    "cold", "const", "convergent", "deprecated", "endian", "fallthrough", "flatten", "gnu_inline", "hot", "may_alias",
    "noduplicate", "nonnull", "noreturn", "nosvm", "nothrow", "optnone", "pure", "unused", "used", "vec_type_hint",
    "visibility", "warn_unused_result", "work_group_size_hint"};
/// Attributes that a program's meaning depends on, so that a warning is not enough.
constexpr std::string_view refusedAttributes[] = {
    "address_space", "alias", "blocks", "cleanup", "constructor", "destructor", "enable_if", "gcc_struct", "ifunc",
    "intel_reqd_workgroup_walk_order", "matrix_type", "mode", "ms_struct", "naked", "neon_vector_type",
    "opencl_constant", "opencl_generic", "opencl_global", "opencl_local", "opencl_private", "scalar_storage_order",
    "transparent_union", "vector_size", "weakref"};
// clang-format on

} // namespace

void Checker::addQualifiers(QualifiedType &type, Qualifiers added, SourceLocation location) {
  Qualifiers &own = type.qualifiers;
  own.isConst |= added.isConst;
  own.isVolatile |= added.isVolatile;
  own.isRestrict |= added.isRestrict;
  if (!added.hasSpace)
    return;
  if (own.hasSpace && own.space != added.space) {
    error(location, "a type cannot be in two address spaces, " + quote(ir::spaceName(own.space)) + " and " +
                        quote(ir::spaceName(added.space)));
    return;
  }
  own.hasSpace = true;
  own.space = added.space;
}

const Type *Checker::offered(const Type *type, SourceLocation location) {
  std::string_view extension = type->isHandle()                                    ? "__opencl_c_images"
                               : type->isFloat() && type->scalar == Scalar::Double ? "cl_khr_fp64"
                                                                                   : "";
  return extension.empty() || require(extension, quote(type->name), location) ? type : types.error;
}

const Type *Checker::withAccess(const Type *type, ir::ImageAccess access, SourceLocation location) {
  if (type->is(Type::Kind::Image))
    return types.image(type->ir.imageShape(), access);
  if (!type->isError())
    error(location, "only an image can be 'read_only', 'write_only' or 'read_write'");
  return type;
}

QualifiedType Checker::declaredType(const Specifiers &specifiers, const Declarator &declarator) {
  QualifiedType type = specifiers.type;
  if (unsigned lanes = declarator.attributes.vectorLanes) {
    bool isValid = type->isScalar() && !type->isBool();
    type.type = isValid ? types.get(type->scalar, lanes)
                        : typeError(declarator.location, "there are no vectors of " + quote(type.type));
  }
  ArrayRef<Step> steps = ArrayRef<Step>(declarator.steps).drop_front(declarator.isFunction());
  for (const Step &step : llvm::reverse(steps)) {
    if (type->isError())
      break;
    if (step.kind == Step::Kind::Function)
      return {typeError(declarator.location, "function pointers are not allowed in OpenCL C")};
    if (type->isHandle())
      return {typeError(step.location, "there are no pointers to, or arrays of, " + quote(type->name))};
    if (type->depth >= maxNesting) {
      tooDeep(step.location, "type");
      return {types.error};
    }
    if (step.kind == Step::Kind::Pointer)
      type = {types.plainPointer(type), step.qualifiers};
    else
      type.type = arrayOf(type, step);
  }
  return type;
}

QualifiedType Checker::typeName(const Specifiers &specifiers, const Declarator &declarator) {
  if (declarator.isFunction())
    return {typeError(declarator.location, "function types and function pointers are not allowed in OpenCL C")};
  return declaredType(specifiers, declarator);
}

const Type *Checker::arrayOf(QualifiedType element, const Step &step) {
  if (!element->isComplete)
    return typeError(step.location, "array has elements of the incomplete type " + quote(element.type));
  if (!step.length)
    return types.unsizedArray(element.type);
  const Expression *length = value(step.length);
  if (length->type->isScalar() && length->type->isInteger() && !length->ifIs<Constant>())
    return typeError(length->location, "variable-length arrays are not allowed in OpenCL C");
  std::optional<int64_t> count = integerConstant(length, "an array's length");
  if (!count)
    return types.error;
  if (*count < 0 && length->type->isSigned())
    return typeError(length->location, "an array's length cannot be negative");
  if (uint64_t(*count) > maxTypeBytes / std::max<uint64_t>(element->size, 1))
    return typeError(length->location, "array is too large; the limit is " + std::to_string(maxTypeBytes) + " bytes");
  return types.array(element.type, *count);
}

bool Checker::checkObjectType(const Type *type, SourceLocation location, std::string_view what) {
  if (type->isComplete)
    return !type->isError();
  error(location, std::string(what) + " has the incomplete type " + quote(type));
  return false;
}

bool Checker::checkHalf(const Type *type, SourceLocation location) {
  if (!type->isArithmetic() || type->scalar != Scalar::Half || allowsHalf())
    return true;
  if (!require("cl_khr_fp16", "a value of type " + quote(type), location))
    return false;
  error(location,
        "values of type " + quote(type) +
            " need '#pragma OPENCL EXTENSION cl_khr_fp16 : enable'; without it, use vload_half and vstore_half");
  return false;
}

unsigned Checker::unrollFactor(const Expression *factor) {
  std::optional<int64_t> count = integerConstant(factor, "an unroll factor");
  if (count && *count < 0)
    error(factor->location, "an unroll factor cannot be negative");
  return std::clamp<int64_t>(count.value_or(1), 1, ir::Block::UnrollFully);
}

unsigned Checker::subGroupSize(int64_t size, SourceLocation location) {
  if (!require("cl_intel_required_subgroup_size", "a required sub-group size", location))
    return 0;
  std::string sizes;
  for (unsigned offered : options_.device.subGroupSizes) {
    if (offered == size)
      return offered;
    sizes += (sizes.empty() ? "" : ", ") + std::to_string(offered);
  }
  error(location, "this device has no sub-groups of " + std::to_string(size) + " work-items; it has " + sizes);
  return 0;
}

bool Checker::knowsAttribute(std::string_view attribute) {
  attribute = withoutUnderscores(attribute);
  return takesNumbers(attribute) || llvm::is_contained(harmlessAttributes, attribute) || attribute == "packed" ||
         attribute == "overloadable" || attribute == "always_inline" || attribute == "noinline";
}

bool Checker::takesNumbers(std::string_view attribute) {
  return attribute == "aligned" || attribute == "ext_vector_type" || attribute == "opencl_unroll_hint" ||
         attribute == "reqd_work_group_size" || attribute == "intel_reqd_sub_group_size";
}

void Checker::attribute(std::string_view name, Expressions arguments, SourceLocation location, Attributes &attributes) {
  auto number = [&](size_t index) { return integerConstant(arguments[index], "the argument of " + quote(name)); };
  auto hasArguments = [&](size_t count) {
    if (arguments.size() != count)
      error(location, "attribute " + quote(name) + " takes " + (count == 1 ? "one argument" : "three arguments"));
    return arguments.size() == count;
  };

  if (name == "packed") {
    attributes.isPacked = true;
  } else if (name == "overloadable") {
    attributes.isOverloadable = true;
  } else if (name == "always_inline" || name == "noinline") {
    attributes.inlining = name == "noinline" ? ir::Inlining::Never : ir::Inlining::Always;
  } else if (name == "opencl_unroll_hint") {
    attributes.unrollHint = arguments.empty() ? ir::Block::UnrollFully : unrollFactor(arguments[0]);
  } else if (name == "aligned") {
    constexpr int64_t widestType = 128;
    int64_t align = !arguments.empty() && hasArguments(1) ? number(0).value_or(1) : widestType;
    if (align > maxAlignment || align <= 0 || !std::has_single_bit(uint64_t(align)))
      error(location, "an alignment must be a power of two, at most " + std::to_string(maxAlignment));
    else
      attributes.align = std::max<unsigned>(attributes.align, align);
  } else if (name == "ext_vector_type") {
    int64_t lanes = hasArguments(1) ? number(0).value_or(2) : 2;
    if (llvm::is_contained(vectorLengths, lanes))
      attributes.vectorLanes = lanes;
    else
      error(location, "a vector has 2, 3, 4, 8 or 16 components");
  } else if (name == "reqd_work_group_size") {
    if (!hasArguments(3))
      return;
    auto *size = make<ir::Size3>();
    for (size_t dimension = 0; dimension < 3; ++dimension) {
      int64_t count = number(dimension).value_or(1);
      if (count <= 0 || count > INT32_MAX)
        error(arguments[dimension]->location, "a work-group size must be a positive int");
      (*size)[dimension] = count;
    }
    attributes.requiredGroupSize = size;
  } else if (name == "intel_reqd_sub_group_size") {
    if (std::optional<int64_t> size = hasArguments(1) ? number(0) : std::nullopt)
      attributes.requiredSubGroupSize = subGroupSize(*size, location);
  } else if (llvm::is_contained(refusedAttributes, name)) {
    error(location, "attribute " + quote(name) + " is not supported");
  } else if (!llvm::is_contained(harmlessAttributes, name)) {
    sourceMap_.warning(location, "unknown attribute " + quote(name) + " is ignored");
  }
}

} // namespace krn::frontend
