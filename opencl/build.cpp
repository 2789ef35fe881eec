// Building, compiling and linking. Each ends before its call returns, and goes only as far as optimised IR: native
// code is made when a kernel is launched.
#include "opencl/entry.h"
#include "opencl/profile.h"
#include "opencl/program.h"

#include <krn/error.h>

#include <sstream>
#include <utility>

namespace krn::opencl {
namespace {

using Origin = ProgramObject::Origin;
using Notify = void(CL_CALLBACK *)(cl_program, void *);

/// One of the three calls.
struct Step {
  const char *name;
  cl_int badOptions, failure;
};
constexpr Step Building{"build", CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE};
constexpr Step Compiling{"compile", CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE};
constexpr Step Linking{"link", CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE};

/// What the three calls all take.
struct Request {
  Request(const Devices &all, cl_uint count, const cl_device_id *handles, const char *options, Notify notify,
          void *data)
      : devices(count ? Devices() : all), options(options ? options : ""), flags(this->options), notify(notify),
        data(data) {
    hidesArguments = options && !std::strstr(options, "-cl-kernel-arg-info");
    requireList(count, handles);
    require(notify || !data, CL_INVALID_VALUE);
    for (cl_device_id handle : std::span(handles, count)) {
      require(std::ranges::count(all, handle) != 0, CL_INVALID_DEVICE);
      if (std::ranges::count(devices, handle) == 0)
        devices.push_back(&DeviceObject::of(handle));
    }
  }

  Devices devices;
  std::string options, flags; ///< As given, and what the compiler gets.
  Notify notify;
  void *data;
  /// The specification describes a kernel's arguments only on request. Programs that give no options expect it anyway.
  bool hidesArguments;
};

/// Makes the binary or the executable of `build`, which has only the binary that the program was made from, if any.
using Make = std::function<void(DeviceObject &device, CompileOptions &options, Build &build)>;

bool areValid(const std::string &flags) {
  return statusOf([&] { checkOptions({.flags = flags}); }) == CL_SUCCESS;
}

cl_int runOn(const Step &step, DeviceObject &device, const Request &request, const Make &make, Build &build) {
  const auto start = std::chrono::steady_clock::now();
  CompileOptions options{
      .defines = device.offer.macros, .flags = request.flags, .check = areChecksRequested(), .device = device.device};
  cl_int status = CL_SUCCESS;
  try {
    make(device, options, build);
    build.log = build.executable ? build.executable->warnings() : build.binary->warnings;
  } catch (const std::exception &error) {
    build.log = error.what() + std::string("\n");
    status = areValid(request.flags) ? step.failure : step.badOptions;
  }
  build.status = status == CL_SUCCESS ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
  if (isProfiling())
    recordCompilation("build", step.name, start, {{"options", request.options}, {"log", build.log}});
  return status;
}

/// Gives the first failure.
cl_int run(const Step &step, ProgramObject &program, const Request &request, const Make &make) {
  const Ref<ProgramObject> alive = program.ref(); // the callback may release it
  std::vector<Build> results;
  std::unique_lock lock(program.mutex);
  require(program.kernelCount == 0, CL_INVALID_OPERATION);
  for (DeviceObject *device : request.devices)
    require(program.buildFor(device).status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
  for (DeviceObject *device : request.devices) {
    Build &build = program.buildFor(device);
    build.status = CL_BUILD_IN_PROGRESS;
    build.options = request.options;
    build.hidesArguments = program.origin == Origin::Source && request.hidesArguments;
    build.executable.reset();
    if (program.origin != Origin::Binaries)
      build.binary.reset();
    results.push_back(build);
  }
  lock.unlock();

  cl_int firstFailure = CL_SUCCESS;
  for (size_t index = 0; index < results.size(); ++index) {
    const cl_int status = runOn(step, *request.devices[index], request, make, results[index]);
    firstFailure = firstFailure == CL_SUCCESS ? status : firstFailure;
    const std::lock_guard storing(program.mutex);
    program.buildFor(request.devices[index]) = std::move(results[index]);
  }
  if (request.notify)
    request.notify(&program, request.data);
  return firstFailure;
}

std::string spirvOf(ProgramObject &program) {
  const std::lock_guard lock(program.mutex);
  return program.constants.apply(program.text);
}

void build(cl_program handle, cl_uint count, const cl_device_id *devices, const char *given, Notify notify,
           void *data) {
  ProgramObject &program = ProgramObject::of(handle);
  const Request request(program.devices, count, devices, given, notify, data);
  require(program.origin != Origin::Linking, CL_INVALID_OPERATION);
  const cl_int status = run(Building, program, request, [&](DeviceObject &, CompileOptions &options, Build &build) {
    if (program.origin == Origin::Source)
      build.executable = Program::compile(program.text, options);
    else if (program.origin == Origin::Spirv)
      build.executable = Program::fromSpirv(wordsOf(spirvOf(program)));
    else
      build.executable = loadProgram(std::as_bytes(std::span(build.binary->bytes)), options);
    if (build.binary && build.binary->kind != Binary::Kind::Program)
      build.binary = Binary::of(*build.executable);
  });
  require(status == CL_SUCCESS, status);
}

void compile(cl_program handle, cl_uint count, const cl_device_id *devices, const char *given, cl_uint headerCount,
             const cl_program *headerPrograms, const char **headerNames, Notify notify, void *data) {
  ProgramObject &program = ProgramObject::of(handle);
  const Request request(program.devices, count, devices, given, notify, data);
  requireList(headerCount, headerPrograms);
  requireList(headerCount, headerNames);
  require(program.origin == Origin::Source || program.origin == Origin::Spirv, CL_INVALID_OPERATION);
  std::map<std::string, std::string> headers;
  for (cl_uint index = 0; index < headerCount; ++index) {
    require(headerNames[index], CL_INVALID_VALUE);
    headers.emplace(headerNames[index], ProgramObject::of(headerPrograms[index]).text); // the first of a name counts
  }
  const cl_int status = run(Compiling, program, request, [&](DeviceObject &, CompileOptions &options, Build &build) {
    options.headers = headers;
    build.binary = Binary::object(program.origin == Origin::Source ? program.text : spirvOf(program), options);
  });
  require(status == CL_SUCCESS, status);
}

/// The objects and libraries that the programs have for a device: one of each, or none at all.
std::vector<Binary> inputsFor(DeviceObject &device, std::span<const cl_program> handles) {
  std::vector<Binary> inputs;
  for (cl_program handle : handles) {
    ProgramObject &program = ProgramObject::of(handle);
    const std::lock_guard lock(program.mutex);
    if (std::ranges::count(program.devices, &device) == 0)
      continue;
    const Build &build = program.buildFor(&device);
    require(build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
    if (build.binary && build.binary->kind != Binary::Kind::Program)
      inputs.push_back(*build.binary);
  }
  require(inputs.empty() || inputs.size() == handles.size(), CL_INVALID_OPERATION);
  return inputs;
}

/// Takes the linker's own options out of `flags`, and says whether it is to make a library.
bool takeLinkOptions(std::string &flags) {
  bool isLibrary = false, passesOptionsOn = false;
  std::istringstream words(std::exchange(flags, {}));
  for (std::string word; words >> word;)
    if (word == "-create-library")
      isLibrary = true;
    else if (word == "-enable-link-options")
      passesOptionsOn = true;
    else
      flags += word + ' ';
  require(isLibrary || !passesOptionsOn, CL_INVALID_LINKER_OPTIONS);
  return isLibrary;
}

void link(cl_program &made, Context &context, Request &request, std::span<const cl_program> programs) {
  for (cl_program program : programs)
    context.requireSame(*ProgramObject::of(program).context);
  const bool isLibrary = takeLinkOptions(request.flags);
  require(areValid(request.flags), CL_INVALID_LINKER_OPTIONS);
  const Devices devices = request.devices;
  std::map<DeviceObject *, std::vector<Binary>> inputs;
  std::erase_if(request.devices,
                [&](DeviceObject *device) { return (inputs[device] = inputsFor(*device, programs)).empty(); });
  require(!request.devices.empty(), CL_INVALID_OPERATION);

  made = ProgramObject::create(context, devices, Origin::Linking);
  const cl_int status =
      run(Linking, ProgramObject::of(made), request, [&](DeviceObject &device, CompileOptions &options, Build &build) {
        std::vector<Unit> units;
        for (const Binary &input : inputs[&device])
          units.emplace_back("<input " + std::to_string(units.size()) + ">", input.bytes);
        if (isLibrary)
          build.binary = Binary::library(units);
        else
          build.executable = linkProgram(units, options);
      });
  require(status == CL_SUCCESS, status);
}

/// Unlike other calls that make something, this one also gives its program when linking fails, for the log.
cl_program CL_API_CALL linkEntry(cl_context handle, cl_uint count, const cl_device_id *devices, const char *options,
                                 cl_uint programCount, const cl_program *programs, Notify notify, void *data,
                                 cl_int *statusOut) {
  cl_program made = nullptr;
  const cl_int status = statusOf([&] {
    Context &context = Context::of(handle);
    require(programCount != 0 && programs, CL_INVALID_VALUE);
    Request request(context.devices, count, devices, options, notify, data);
    link(made, context, request, {programs, programCount});
  });
  if (statusOut)
    *statusOut = status;
  return made;
}

} // namespace

void addBuildCalls(Table &table) {
  table.clBuildProgram = entry<build>;
  table.clCompileProgram = entry<compile>;
  table.clLinkProgram = linkEntry;
}

} // namespace krn::opencl
