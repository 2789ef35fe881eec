// Checks a launch's arguments against the kernel's parameters, and its range against the device's limits.

#include "runtime/launch/checks.h"

#include "runtime/memory/memory.h"
#include "runtime/program/kernel.h"

namespace krn::runtime {
namespace {

using Kind = Argument::Kind;

std::string describe(const Operand &argument) {
  switch (argument.kind) {
  case Kind::Value: return "a value of type " + typeName(argument.type);
  case Kind::Memory: return "a buffer of " + typeName(argument.type);
  case Kind::HostArray:
    return argument.address || argument.type != ElementType() ? "an array of " + typeName(argument.type) : "null";
  case Kind::Local: return "local memory";
  case Kind::Image: return std::string("an ") + typeName((*argument.image)->shape);
  case Kind::Sampler: break;
  }
  return "a sampler";
}

/// A struct of the host's own may stand for a vector.
bool suitsAsStruct(ElementType given, ElementType wanted) {
  return given.scalar == Scalar::Struct && given.bytes == wanted.bytes &&
         (wanted.scalar == Scalar::Struct || wanted.lanes > 1);
}

bool suitsAsValue(const Operand &argument, const ParameterInfo &parameter) {
  ElementType given = argument.type, wanted = parameter.type;
  if (given.bytes != wanted.bytes)
    return false;
  if (given.scalar == Scalar::Untyped || suitsAsStruct(given, wanted))
    return true;
  if (given.lanes != wanted.lanes)
    return false;
  // An integer of the other sign will do, if it means the same number.
  return matches(given.scalar, parameter) || (isInteger(given.scalar) && isInteger(wanted.scalar) && given.lanes == 1 &&
                                              static_cast<const int8_t *>(argument.address)[given.bytes - 1] >= 0);
}

/// The lanes do not matter: an array of float suits `float4 *`.
bool suitsAsArray(ElementType given, const ParameterInfo &parameter) {
  if (given.scalar == Scalar::Untyped || parameter.type.scalar == Scalar::Untyped)
    return true;
  return given.scalar == Scalar::Struct ? suitsAsStruct(given, parameter.type) : matches(given.scalar, parameter);
}

bool suits(const Operand &argument, const ParameterInfo &parameter) {
  switch (parameter.kind) {
  case ParameterInfo::Kind::Value: return argument.kind == Kind::Value && suitsAsValue(argument, parameter);
  case ParameterInfo::Kind::GlobalPointer:
  case ParameterInfo::Kind::ConstantPointer: return argument.isArray() && suitsAsArray(argument.type, parameter);
  case ParameterInfo::Kind::LocalPointer: return argument.kind == Kind::Local;
  case ParameterInfo::Kind::Image: return argument.image && (*argument.image)->shape == parameter.imageShape;
  case ParameterInfo::Kind::Sampler: break;
  }
  return argument.kind == Kind::Sampler;
}

void checkArgument(KernelState &kernel, const DeviceState &device, size_t index, const Operand &argument) {
  const ParameterInfo &parameter = kernel.info.parameters[index];
  auto refuse = [&](const std::string &why) { throw Error(describeParameter(kernel.info, index) + ": " + why); };
  if (!suits(argument, parameter)) {
    bool isStruct = parameter.type.scalar == Scalar::Struct;
    refuse("cannot take " + describe(argument) + (isStruct ? "; it needs a " + typeName(parameter.type) : ""));
  }
  if ((argument.allocation && !canReach(device, argument)) ||
      (argument.image && (*argument.image)->device.get() != &device))
    refuse("the argument belongs to another device; copy it to " + device.info.name + " first");
  if (argument.kind == Kind::Memory && argument.begin() % alignmentOf(parameter) != 0)
    refuse("the buffer must start at a multiple of " + std::to_string(alignmentOf(parameter)) + " bytes");
  if (argument.isConst && parameter.isSignKnown && kernel.mayWrite(index))
    refuse("the kernel may write through it, but the array is const");
  if (argument.kind == Kind::Local && (argument.bytes == 0 || argument.bytes > device.info.localBytes))
    refuse("local memory must be from 1 to " + std::to_string(device.info.localBytes) + " bytes on " +
           device.info.name + ", not " + std::to_string(argument.bytes));
  if (argument.sampler && !argument.sampler->normalised && argument.sampler->addressing >= Addressing::Repeat)
    refuse("a sampler that repeats needs normalised coordinates");
}

void checkGroup(const KernelInfo &kernel, const DeviceInfo &device, const Range &range) {
  bool isRequired = kernel.requiredGroupSize.rank() != 0;
  if (!isRequired && !range.group.rank())
    return;
  auto global = range.global.padded(), group = (range.group.rank() ? range.group : kernel.requiredGroupSize).padded();
  auto refuse = [&](const std::string &why) {
    throw Error("kernel '" + kernel.name + "': a group of " + describeSize(group, range.global.rank()) + " " + why);
  };
  if (isRequired && group != kernel.requiredGroupSize.padded())
    refuse("is not its reqd_work_group_size of " + describeSize(kernel.requiredGroupSize.padded(), 3));
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (group[axis] == 0)
      refuse("is empty");
    if (group[axis] > device.maxGroupSize[axis])
      refuse("is too large: " + device.name + " allows " + std::to_string(device.maxGroupSize[axis]) +
             " in dimension " + std::to_string(axis));
  }
  if (group[0] * group[1] * group[2] > device.maxGroupItems)
    refuse("is too large: " + device.name + " allows " + std::to_string(device.maxGroupItems) + " work-items");
  for (unsigned axis = 0; axis < 3; ++axis)
    if (global[axis] % group[axis] != 0 && !kernel.allowsNonUniformGroups)
      refuse("does not divide the global size of " + describeSize(global, range.global.rank()));
}

} // namespace

void checkArguments(KernelState &kernel, const DeviceState &device, std::span<const Operand> arguments) {
  const auto &parameters = kernel.info.parameters;
  if (arguments.size() != parameters.size())
    throw Error("kernel '" + kernel.info.name + "' takes " + std::to_string(parameters.size()) +
                (parameters.size() == 1 ? " argument" : " arguments") + ", but was given " +
                std::to_string(arguments.size()));
  for (size_t index = 0; index < arguments.size(); ++index)
    checkArgument(kernel, device, index, arguments[index]);
}

void checkRange(const KernelInfo &kernel, const DeviceInfo &device, const Range &range) {
  auto refuse = [&](const std::string &why) { throw Error("kernel '" + kernel.name + "': " + why); };
  if (range.global.rank() == 0)
    refuse("the launch has no global size");
  if (range.group.rank() > range.global.rank() || range.offset.rank() > range.global.rank())
    refuse("the group size or the offset has more dimensions than the global size");
  int64_t items = 1;
  for (unsigned axis = 0; axis < range.global.rank(); ++axis) {
    if (int64_t(range.global[axis]) < 0 || __builtin_mul_overflow(items, range.global[axis], &items))
      refuse("the global size is negative or too large");
    if (range.offset[axis] > UINT64_MAX - range.global[axis])
      refuse("an offset must be at least 0, and leave room for the global size within 64 bits");
  }
  checkGroup(kernel, device, range);
}

size_t alignmentOf(const ParameterInfo &parameter) {
  return parameter.type.scalar >= Scalar::Char ? parameter.type.bytes : 1;
}

std::string describeSize(const std::array<uint64_t, 3> &size, unsigned rank) {
  std::string text = std::to_string(size[0]);
  if (rank > 1 || size[1] != 1 || size[2] != 1)
    text += " x " + std::to_string(size[1]);
  return rank > 2 || size[2] != 1 ? text + " x " + std::to_string(size[2]) : text;
}

} // namespace krn::runtime
