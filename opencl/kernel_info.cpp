// What a kernel answers. Nothing here depends on whether its program came from source or from a binary.
#include "opencl/entry.h"
#include "opencl/kernel.h"

namespace krn::opencl {
namespace {

using Kind = ParameterInfo::Kind;

Answer kernelInfo(cl_kernel handle, cl_kernel_info name) {
  const KernelObject &kernel = KernelObject::of(handle);
  switch (name) {
  case CL_KERNEL_FUNCTION_NAME: return kernel.info().name;
  case CL_KERNEL_NUM_ARGS: return cl_uint(kernel.arguments.size());
  case CL_KERNEL_REFERENCE_COUNT: return kernel.references();
  case CL_KERNEL_CONTEXT: return kernel.program->context->handle();
  case CL_KERNEL_PROGRAM: return kernel.program->handle();
  case CL_KERNEL_ATTRIBUTES: return kernel.info().attributes;
  default: throw Failure{CL_INVALID_VALUE};
  }
}

cl_kernel_arg_address_qualifier addressQualifier(const ParameterInfo &parameter) {
  switch (parameter.kind) {
  case Kind::GlobalPointer:
  case Kind::Image: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
  case Kind::ConstantPointer: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
  case Kind::LocalPointer: return CL_KERNEL_ARG_ADDRESS_LOCAL;
  default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

cl_kernel_arg_access_qualifier accessQualifier(const ParameterInfo &parameter) {
  return parameter.kind != Kind::Image ? CL_KERNEL_ARG_ACCESS_NONE
         : parameter.isReadOnly        ? CL_KERNEL_ARG_ACCESS_READ_ONLY
         : parameter.isWriteOnly       ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                                       : CL_KERNEL_ARG_ACCESS_READ_WRITE;
}

cl_kernel_arg_type_qualifier typeQualifier(const ParameterInfo &parameter) {
  if (parameter.kind < Kind::GlobalPointer || parameter.kind > Kind::LocalPointer)
    return CL_KERNEL_ARG_TYPE_NONE;
  return (parameter.isReadOnly ? CL_KERNEL_ARG_TYPE_CONST : 0) |
         (parameter.isRestrict ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
         (parameter.isVolatile ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

Answer argumentInfo(cl_kernel handle, cl_uint index, cl_kernel_arg_info name) {
  const KernelObject &kernel = KernelObject::of(handle);
  require(index < kernel.arguments.size(), CL_INVALID_ARG_INDEX);
  require(!kernel.codes.front().hidesArguments, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  const ParameterInfo &parameter = kernel.info().parameters[index];
  switch (name) {
  case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return addressQualifier(parameter);
  case CL_KERNEL_ARG_ACCESS_QUALIFIER: return accessQualifier(parameter);
  case CL_KERNEL_ARG_TYPE_QUALIFIER: return typeQualifier(parameter);
  case CL_KERNEL_ARG_TYPE_NAME:
    require(parameter.isSignKnown, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
    return parameter.declaredTypeName;
  case CL_KERNEL_ARG_NAME: require(!parameter.name.empty(), CL_KERNEL_ARG_INFO_NOT_AVAILABLE); return parameter.name;
  default: throw Failure{CL_INVALID_VALUE};
  }
}

Answer groupInfo(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name) {
  const KernelObject &kernel = KernelObject::of(handle);
  const KernelObject::Code &code = kernel.codeFor(device);
  switch (name) {
  case CL_KERNEL_WORK_GROUP_SIZE: return size_t{code.limits.maxGroupItems};
  case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return code.kernel.info().requiredGroupSize.padded(0);
  case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return size_t{code.limits.groupMultiple};
  case CL_KERNEL_LOCAL_MEM_SIZE: return cl_ulong{kernel.localBytes(code)};
  case CL_KERNEL_PRIVATE_MEM_SIZE: return cl_ulong{code.limits.privateBytes};
  case CL_KERNEL_SPILL_MEM_SIZE_INTEL: return cl_ulong{0}; // nothing is compiled yet, so nothing has been spilt
  default: throw Failure{CL_INVALID_VALUE};
  }
}

size_t subGroupCount(const KernelObject::Code &code, const Box &group) {
  const size_t lanes = subGroupSize(code.kernel, code.device->device);
  return (group[0] * group[1] * group[2] + lanes - 1) / lanes;
}

/// A group with that many sub-groups, or zeros if there is none.
Box groupWith(const KernelObject::Code &code, size_t count) {
  if (const Size required = code.kernel.info().requiredGroupSize; required.rank())
    return subGroupCount(code, required.padded()) == count ? required.padded() : Box{};
  const size_t lanes = subGroupSize(code.kernel, code.device->device);
  return count != 0 && count <= code.limits.maxGroupItems / lanes ? Box{count * lanes, 1, 1} : Box{};
}

void subGroupInfo(cl_kernel handle, cl_device_id device, cl_kernel_sub_group_info name, size_t inputSize,
                  const void *input, size_t size, void *value, size_t *sizeOut) {
  const KernelObject::Code &code = KernelObject::of(handle).codeFor(device);
  require(code.device->offer.has("__opencl_c_subgroups"), CL_INVALID_OPERATION);
  auto given = [&](size_t mostNumbers) {
    require(input && inputSize != 0 && inputSize % sizeof(size_t) == 0 && inputSize <= mostNumbers * sizeof(size_t),
            CL_INVALID_VALUE);
    Box numbers{1, 1, 1};
    std::memcpy(numbers.data(), input, inputSize);
    return numbers;
  };
  auto answer = [&]() -> Answer {
    switch (name) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      return given(3), size_t{subGroupSize(code.kernel, code.device->device)};
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: return subGroupCount(code, given(3));
    case CL_KERNEL_MAX_NUM_SUB_GROUPS: return subGroupCount(code, {code.limits.maxGroupItems, 1, 1});
    case CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: return size_t{code.kernel.info().requiredSubGroupSize};
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return size_t{0};
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: { // in as many dimensions as the caller has room for
      const Box group = groupWith(code, given(1)[0]);
      return std::vector(group.begin(), group.begin() + (value ? std::clamp<size_t>(size / sizeof(size_t), 1, 3) : 3));
    }
    default: throw Failure{CL_INVALID_VALUE};
    }
  };
  answer().deliver(size, value, sizeOut);
}

} // namespace

void addKernelQueries(Table &table) {
  table.clGetKernelInfo = entry<kernelInfo>;
  table.clGetKernelArgInfo = entry<argumentInfo>;
  table.clGetKernelWorkGroupInfo = entry<groupInfo>;
  table.clGetKernelSubGroupInfo = table.clGetKernelSubGroupInfoKHR = entry<subGroupInfo>;
}

} // namespace krn::opencl
