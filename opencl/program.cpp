// Making programs, and what they answer.
#include "opencl/program.h"

#include "opencl/entry.h"

#include <krn/error.h>

namespace krn::opencl {
namespace {

using Origin = ProgramObject::Origin;

cl_program createFromSource(cl_context handle, cl_uint count, const char **strings, const size_t *lengths) {
  Context &context = Context::of(handle);
  require(count != 0 && strings, CL_INVALID_VALUE);
  std::string source;
  for (cl_uint index = 0; index < count; ++index) {
    require(strings[index], CL_INVALID_VALUE);
    // A length often counts the terminating zero, or the rest of the buffer that a file was read into.
    source.append(strings[index], strnlen(strings[index], lengths && lengths[index] ? lengths[index] : PTRDIFF_MAX));
  }
  return ProgramObject::create(context, context.devices, Origin::Source, std::move(source));
}

cl_program createFromSpirv(cl_context handle, const void *bytes, size_t size) {
  Context &context = Context::of(handle);
  require(bytes && size != 0 && size % sizeof(uint32_t) == 0, CL_INVALID_VALUE);
  std::string spirv(static_cast<const char *>(bytes), size);
  try {
    Program::fromSpirv(wordsOf(spirv));
  } catch (const CompileError &) {
    context.report(std::current_exception());
    throw Failure{CL_INVALID_VALUE};
  }
  return ProgramObject::create(context, context.devices, Origin::Spirv, std::move(spirv));
}

Binary readBinary(const Context &context, const unsigned char *bytes, size_t size) {
  require(bytes && size != 0, CL_INVALID_VALUE);
  try {
    return Binary::read({reinterpret_cast<const char *>(bytes), size});
  } catch (const CompileError &) {
    context.report(std::current_exception());
    throw Failure{CL_INVALID_BINARY};
  }
}

cl_program createFromBinaries(cl_context handle, cl_uint count, const cl_device_id *handles, const size_t *sizes,
                              const unsigned char **binaries, cl_int *statuses) {
  Context &context = Context::of(handle);
  require(count != 0 && handles, CL_INVALID_VALUE);
  Devices devices;
  for (cl_device_id device : std::span(handles, count))
    devices.push_back(&context.device(device));
  require(sizes && binaries, CL_INVALID_VALUE);

  const auto program = std::make_shared<ProgramObject>(context, std::move(devices), Origin::Binaries);
  cl_int firstFailure = CL_SUCCESS;
  for (cl_uint index = 0; index < count; ++index) {
    const cl_int status =
        statusOf([&] { program->builds[index].binary = readBinary(context, binaries[index], sizes[index]); });
    firstFailure = firstFailure == CL_SUCCESS ? status : firstFailure;
    if (statuses)
      statuses[index] = status;
  }
  require(firstFailure == CL_SUCCESS, firstFailure);
  return program->publish();
}

void setConstant(cl_program handle, cl_uint id, size_t size, const void *value) {
  ProgramObject &program = ProgramObject::of(handle);
  require(program.origin == Origin::Spirv, CL_INVALID_PROGRAM);
  const std::lock_guard lock(program.mutex);
  program.constants.set(program.text, id, size, value);
}

std::string_view binaryOf(Build &build) {
  if (!build.binary && build.executable)
    build.binary = Binary::of(*build.executable);
  return build.binary ? build.binary->bytes : std::string_view();
}

Answer answerFor(ProgramObject &program, cl_program_info name) {
  switch (name) {
  case CL_PROGRAM_REFERENCE_COUNT: return program.references();
  case CL_PROGRAM_CONTEXT: return program.context->handle();
  case CL_PROGRAM_NUM_DEVICES: return cl_uint(program.devices.size());
  case CL_PROGRAM_DEVICES: return handlesOf(program.devices);
  case CL_PROGRAM_SOURCE: return program.origin == Origin::Source ? program.text : "";
  case CL_PROGRAM_IL: return program.origin == Origin::Spirv ? wordsOf(program.text) : std::vector<uint32_t>();
  case CL_PROGRAM_BINARY_SIZES: {
    std::vector<size_t> sizes;
    sizes.reserve(program.builds.size());
    for (Build &build : program.builds)
      sizes.push_back(binaryOf(build).size());
    return sizes;
  }
  case CL_PROGRAM_NUM_KERNELS: return program.anyExecutable().kernels().size();
  case CL_PROGRAM_KERNEL_NAMES: {
    std::string names;
    for (const Kernel &kernel : program.anyExecutable().kernels())
      names += (names.empty() ? "" : ";") + kernel.info().name;
    return names;
  }
  case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
  case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT: return program.anyExecutable(), false;
  default: throw Failure{CL_INVALID_VALUE};
  }
}

/// Unlike every other query, the one for the binaries writes through the pointers that it is given.
void programInfo(cl_program handle, cl_program_info name, size_t size, void *value, size_t *sizeOut) {
  ProgramObject &program = ProgramObject::of(handle);
  const std::lock_guard lock(program.mutex);
  if (name != CL_PROGRAM_BINARIES)
    return answerFor(program, name).deliver(size, value, sizeOut);
  const size_t needed = program.builds.size() * sizeof(char *);
  require(!value || size >= needed, CL_INVALID_VALUE);
  if (sizeOut)
    *sizeOut = needed;
  for (size_t index = 0; value && index < program.builds.size(); ++index)
    if (char *target = static_cast<char **>(value)[index])
      std::ranges::copy(binaryOf(program.builds[index]), target);
}

cl_program_binary_type binaryType(const Build &build) {
  constexpr cl_program_binary_type ByKind[] = {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_PROGRAM_BINARY_TYPE_LIBRARY,
                                               CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
  return build.executable ? CL_PROGRAM_BINARY_TYPE_EXECUTABLE
         : build.binary   ? ByKind[int(build.binary->kind)]
                          : CL_PROGRAM_BINARY_TYPE_NONE;
}

Answer buildInfo(cl_program handle, cl_device_id device, cl_program_build_info name) {
  ProgramObject &program = ProgramObject::of(handle);
  const std::lock_guard lock(program.mutex);
  const Build &build = program.buildFor(device);
  switch (name) {
  case CL_PROGRAM_BUILD_STATUS: return build.status;
  case CL_PROGRAM_BUILD_OPTIONS: return build.options;
  case CL_PROGRAM_BUILD_LOG: return build.log;
  case CL_PROGRAM_BINARY_TYPE: return binaryType(build);
  case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
    return size_t{build.executable ? variableBytes(*build.executable) : 0};
  default: throw Failure{CL_INVALID_VALUE};
  }
}

} // namespace

Build &ProgramObject::buildFor(cl_device_id device) {
  const auto found = std::ranges::find(devices, device);
  require(found != devices.end(), CL_INVALID_DEVICE);
  return builds[found - devices.begin()];
}

const Program &ProgramObject::anyExecutable() const {
  const auto found = std::ranges::find_if(builds, [](const Build &build) { return build.executable.has_value(); });
  require(found != builds.end(), CL_INVALID_PROGRAM_EXECUTABLE);
  return *found->executable;
}

void addProgramCalls(Table &table) {
  table.clCreateProgramWithSource = entry<createFromSource>;
  table.clCreateProgramWithIL = entry<createFromSpirv>;
  table.clCreateProgramWithBinary = entry<createFromBinaries>;
  table.clSetProgramSpecializationConstant = entry<setConstant>;
  table.clRetainProgram = entry<ProgramObject::retain>;
  table.clReleaseProgram = entry<ProgramObject::release>;
  table.clGetProgramInfo = entry<programInfo>;
  table.clGetProgramBuildInfo = entry<buildInfo>;
}

} // namespace krn::opencl
