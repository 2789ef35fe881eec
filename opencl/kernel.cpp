// Making kernels, and setting their arguments. As in every OpenCL, a value is checked only by its size, and a buffer
// has no type.
#include "opencl/kernel.h"

#include "opencl/entry.h"
#include "opencl/image.h"
#include "opencl/sampler.h"

namespace krn::opencl {
namespace {

using Kind = ParameterInfo::Kind;

bool haveSameParameters(const Kernel &one, const Kernel &other) {
  auto essence = [](const ParameterInfo &parameter) { return std::pair(parameter.kind, parameter.type); };
  return std::ranges::equal(one.info().parameters, other.info().parameters, {}, essence, essence);
}

std::vector<KernelObject::Code> codesOf(const ProgramObject &program, const std::string &name) {
  program.anyExecutable();
  std::vector<KernelObject::Code> codes;
  bool isEverywhere = true;
  for (size_t index = 0; index < program.builds.size(); ++index) {
    if (!program.builds[index].executable)
      continue;
    const std::vector<Kernel> kernels = program.builds[index].executable->kernels();
    const auto found = std::ranges::find_if(kernels, [&](const Kernel &kernel) { return kernel.info().name == name; });
    isEverywhere &= found != kernels.end() && (codes.empty() || haveSameParameters(*found, codes.front().kernel));
    if (DeviceObject *device = program.devices[index]; found != kernels.end())
      codes.push_back({device, *found, KernelLimits::of(*found, device->device), program.builds[index].hidesArguments});
  }
  require(!codes.empty(), CL_INVALID_KERNEL_NAME);
  require(isEverywhere, CL_INVALID_KERNEL_DEFINITION);
  return codes;
}

cl_kernel create(cl_program handle, const char *name) {
  ProgramObject &program = ProgramObject::of(handle);
  const std::lock_guard lock(program.mutex);
  program.anyExecutable();
  require(name, CL_INVALID_VALUE);
  return KernelObject::create(program.ref(), codesOf(program, name));
}

void createAll(cl_program handle, cl_uint room, cl_kernel *kernels, cl_uint *countOut) {
  ProgramObject &program = ProgramObject::of(handle);
  const std::lock_guard lock(program.mutex);
  std::vector<std::vector<KernelObject::Code>> all;
  for (const Kernel &kernel : program.anyExecutable().kernels()) {
    const cl_int status = statusOf([&] { all.push_back(codesOf(program, kernel.info().name)); });
    require(status == CL_SUCCESS || status == CL_INVALID_KERNEL_DEFINITION, status);
  }
  require(!kernels || room >= all.size(), CL_INVALID_VALUE);
  for (size_t index = 0; kernels && index < all.size(); ++index)
    kernels[index] = KernelObject::create(program.ref(), std::move(all[index]));
  if (countOut)
    *countOut = all.size();
}

cl_kernel clone(cl_kernel handle) {
  const KernelObject &original = KernelObject::of(handle);
  const auto copy = std::make_shared<KernelObject>(original.program, original.codes);
  copy->arguments = original.arguments;
  return copy->publish();
}

template <typename HandleType>
HandleType handleAt(size_t size, const void *value) {
  HandleType handle = nullptr;
  require(size == sizeof(void *), CL_INVALID_ARG_SIZE);
  if (value)
    std::memcpy(&handle, value, size);
  return handle;
}

MemoryObject &checkedMemory(const Context &context, const ParameterInfo &parameter, cl_mem handle) {
  MemoryObject &memory = MemoryObject::of(handle);
  const bool isImage = parameter.kind == Kind::Image;
  require(memory.context.get() == &context, CL_INVALID_MEM_OBJECT);
  require(memory.type == (isImage ? typeOf(parameter.imageShape) : CL_MEM_OBJECT_BUFFER), CL_INVALID_MEM_OBJECT);
  const cl_mem_flags unsuited =
      (parameter.isWriteOnly ? 0 : CL_MEM_WRITE_ONLY) | (parameter.isReadOnly ? 0 : CL_MEM_READ_ONLY);
  require(!isImage || !(memory.flags & unsuited), CL_INVALID_ARG_VALUE);
  return memory;
}

Sampler checkedSampler(const Context &context, cl_sampler handle) {
  const SamplerObject &object = SamplerObject::of(handle);
  require(object.context.get() == &context, CL_INVALID_SAMPLER);
  Sampler sampler = object.sampler;
  if (!sampler.normalised && sampler.addressing >= Addressing::Repeat) // OpenCL leaves it undefined; libkrn refuses it
    sampler.addressing = Addressing::ClampToEdge;
  return sampler;
}

void setArgument(cl_kernel handle, cl_uint index, size_t size, const void *value) {
  KernelObject &kernel = KernelObject::of(handle);
  require(index < kernel.arguments.size(), CL_INVALID_ARG_INDEX);
  const ParameterInfo &parameter = kernel.info().parameters[index];
  const Context &context = *kernel.program->context;
  Setting &argument = kernel.arguments[index];
  switch (parameter.kind) {
  case Kind::Value:
    require(value, CL_INVALID_ARG_VALUE);
    require(size == parameter.type.bytes, CL_INVALID_ARG_SIZE);
    argument.value.assign(static_cast<const char *>(value), size);
    break;
  case Kind::LocalPointer:
    require(!value, CL_INVALID_ARG_VALUE);
    require(size != 0, CL_INVALID_ARG_SIZE);
    argument.localBytes = size;
    break;
  case Kind::Sampler: argument.sampler = checkedSampler(context, handleAt<cl_sampler>(size, value)); break;
  default:
    require(value || parameter.kind != Kind::Image, CL_INVALID_ARG_VALUE);
    if (cl_mem memory = handleAt<cl_mem>(size, value); memory || parameter.kind == Kind::Image)
      argument = {.hasMemory = true, .memory = checkedMemory(context, parameter, memory).weak_from_this()};
    else
      argument = {};
  }
  argument.isSet = true;
}

} // namespace

KernelObject::KernelObject(Ref<ProgramObject> owner, std::vector<Code> given)
    : program(std::move(owner)), codes(std::move(given)), arguments(info().parameters.size()) {
  ++program->kernelCount;
}

const KernelObject::Code &KernelObject::codeFor(cl_device_id device, cl_int otherwise) const {
  const auto found = device ? std::ranges::find(codes, device, &Code::device) : codes.begin();
  require(found != codes.end() && (device || codes.size() == 1), otherwise);
  return *found;
}

size_t KernelObject::localBytes(const Code &code) const {
  size_t bytes = code.limits.localBytes;
  for (const Setting &argument : arguments)
    if (__builtin_add_overflow(bytes, argument.localBytes, &bytes))
      return SIZE_MAX;
  return bytes;
}

void addKernelCalls(Table &table) {
  table.clCreateKernel = entry<create>;
  table.clCreateKernelsInProgram = entry<createAll>;
  table.clCloneKernel = entry<clone>;
  table.clRetainKernel = entry<KernelObject::retain>;
  table.clReleaseKernel = entry<KernelObject::release>;
  table.clSetKernelArg = entry<setArgument>;
}

} // namespace krn::opencl
