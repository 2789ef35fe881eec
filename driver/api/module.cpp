// zeModule* and zeModuleBuildLog*.
#include "driver/api/module.h"

#include "driver/api/context.h"
#include "driver/api/profile.h"
#include "driver/api/tables.h"
#include "support/build_options.h"
#include "support/driver_hints.h"
#include "support/exit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Endian.h>

namespace krn::driver::api {
namespace {

const ze_dditable_t &logTables() {
  static const ze_dditable_t tables = [] {
    ze_dditable_t all{};
    fill(all.ModuleBuildLog);
    return all;
  }();
  return tables;
}

/// With several drivers the loader wraps each handle in a pair: the driver's own, and that driver's tables. Before 1.14
/// it forgets to wrap the log of a failed build, yet unwraps it later. So a log starts like its own wrapper.
/// Start.TheLogOfAFailedBuildSurvivesTheLoader crashes without this.
struct BuildLog : Handled<BuildLog, ze_module_build_log_handle_t> {
  const BuildLog *self = this;
  const ze_dditable_t *tables = &logTables();
  std::string text;
};

std::string &createLog(ze_module_build_log_handle_t *log) {
  BuildLog::create(log);
  return BuildLog::of(*log).text;
}

Specialisation specialisationOf(const ze_module_constants_t *constants) {
  Specialisation values;
  for (uint32_t i = 0; constants && i < constants->numConstants; ++i)
    values[nonNull(constants->pConstantIds)[i]] = nonNull(nonNull(constants->pConstantValues)[i]);
  return values;
}

std::unique_ptr<Module> build(DeviceObject &device, const ze_module_desc_t &description) {
  const Compiling compiling;
  requireAtMost(description.format, ZE_MODULE_FORMAT_NATIVE);
  refuseExtensions(description.pNext, {ZE_STRUCTURE_TYPE_MODULE_PROGRAM_EXP_DESC});
  const std::string_view input(reinterpret_cast<const char *>(nonNull(description.pInputModule)),
                               description.inputSize);
  require(!input.empty(), ZE_RESULT_ERROR_INVALID_SIZE, "the module is empty");
  const auto start = std::chrono::steady_clock::now();
  auto module =
      description.format == ZE_MODULE_FORMAT_NATIVE
          ? std::make_unique<Module>(device, NativeBinary::decode(input))
          : std::make_unique<Module>(device, std::make_unique<Program>(std::as_bytes(std::span(input)),
                                                                       specialisationOf(description.pConstants)));
  recordSpan("build", "build", start);
  return module;
}

void create(ze_context_handle_t context, ze_device_handle_t device, const ze_module_desc_t *description,
            ze_module_handle_t *out, ze_module_build_log_handle_t *logHandle) {
  std::string unwanted;
  std::string &log = logHandle ? createLog(logHandle) : unwanted;
  try {
    *nonNull(out) = nullptr;
    std::unique_ptr<Module> module = build(Context::of(context).device(device), *nonNull(description));
    const std::vector<std::string> flags = splitOptions(description->pBuildFlags ? description->pBuildFlags : "");
    module->takeHints(flags);
    for (size_t i = 0; i < module->kernelCount(); ++i)
      if (llvm::is_contained(flags, "-explain") || llvm::is_contained(flags, "-explain=" + module->kernelName(i)))
        log += module->load(module->kernelName(i))->native->report();
    *out = module.release()->handle();
  } catch (const std::runtime_error &error) {
    log = error.what();
    throw;
  }
}

/// A module that imports anything is refused when it is created, so all are linked already.
void dynamicLink(uint32_t count, ze_module_handle_t *modules, ze_module_build_log_handle_t *log) {
  for (ze_module_handle_t module : std::span(nonNull(modules), count))
    Module::of(module);
  if (log)
    createLog(log);
}

void getNativeBinary(ze_module_handle_t module, size_t *size, uint8_t *out) {
  if (*nonNull(size) == 0 || !out) {
    *size = Module::of(module).nativeBinarySize();
    return;
  }
  const std::string binary = Module::of(module).nativeBinary();
  require(*size >= binary.size(), ZE_RESULT_ERROR_INVALID_SIZE, "the buffer is too small for the native binary");
  std::ranges::copy(binary, out);
  *size = binary.size();
}

void getGlobalPointer(ze_module_handle_t module, const char *name, size_t *bytes, void **address) {
  const std::span<std::byte> variable = Module::of(module).variable(nonNull(name));
  if (bytes)
    *bytes = variable.size();
  if (address)
    *address = variable.data();
}

void getKernelNames(ze_module_handle_t handle, uint32_t *count, const char **names) {
  const Module &module = Module::of(handle);
  answerList(count, names, module.kernelCount(),
             [&](const char *&name, size_t i) { name = module.kernelName(i).c_str(); });
}

void getProperties(ze_module_handle_t module, ze_module_properties_t *properties) {
  Module::of(module);
  cleared(properties);
}

void getLog(ze_module_build_log_handle_t log, size_t *size, char *out) {
  answerString(size, out, BuildLog::of(log).text);
}

} // namespace

NativeBinary describe(const Program &program, std::string_view target) {
  const std::span<const std::byte> spirv = std::as_bytes(std::span(program.spirv()));
  NativeBinary binary{std::string(target), {reinterpret_cast<const char *>(spirv.data()), spirv.size()}};
  binary.kernels.emplace();
  for (const KernelInfo &kernel : program.kernels())
    binary.kernels->push_back({kernel});
  return binary;
}

Module::Module(DeviceObject &device, std::unique_ptr<const Program> program)
    : device_(device), binary_(describe(*program, device.info().target)), slots_(binary_.kernels->size()),
      program_(std::move(program)) {}

Module::Module(DeviceObject &device, NativeBinary binary) : device_(device), binary_(std::move(binary)) {
  const DeviceInfo &info = device.info();
  if (binary_.target != info.target && !(info.isGpu && binary_.target == PtxTarget))
    throw Error(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY,
                "the native binary is for '" + binary_.target + "', but the device is '" + info.target + "'");
  binary_.target = info.target;
  if (!binary_.kernels)
    binary_ = describe(program(), info.target);
  slots_ = std::vector<Slot>(binary_.kernels->size());
}

const Program &Module::program() {
  const std::lock_guard lock(programMutex_);
  if (!program_)
    program_ = std::make_unique<Program>(std::as_bytes(std::span(binary_.spirv)));
  return *program_;
}

/// Gives them their memory and their initial values, at the first call.
std::shared_ptr<void> Module::variables() {
  const std::lock_guard lock(variablesMutex_);
  if (variables_)
    return variables_;
  const VariableBlock &block = program().variables();
  Device &device = *device_.backEnd;
  std::shared_ptr<void> memory(device.allocate(MemoryKind::Device, block.bytes, block.align),
                               [&device](void *start) { device.free(MemoryKind::Device, start); });
  std::string initial = block.initial;
  for (const uint64_t place : block.pointers) {
    using namespace llvm::support::endian;
    write64le(&initial[place], read64le(&initial[place]) + reinterpret_cast<uintptr_t>(memory.get()));
  }
  const std::unique_ptr<Stream> stream = device.createStream();
  stream->fill(memory.get(), std::array{std::byte{}}, block.bytes);
  stream->copy(memory.get(), initial.data(), {.width = initial.size()});
  stream->mark(Timing::Off)->wait(std::chrono::nanoseconds::max());
  return variables_ = memory;
}

std::span<std::byte> Module::variable(const std::string &name) {
  const Compiling compiling;
  const auto &exports = program().variables().exports;
  const auto found = exports.find(name);
  if (found == exports.end())
    throw Error(ZE_RESULT_ERROR_INVALID_GLOBAL_NAME, "the module exports no global variable named '" + name + "'");
  return {static_cast<std::byte *>(variables().get()) + found->second.offset, found->second.bytes};
}

/// The caller holds the slot's mutex.
const NativeBinary::Kernel &Module::compiled(size_t index) {
  NativeBinary::Kernel &kernel = (*binary_.kernels)[index];
  if (kernel.code.empty()) {
    const auto start = std::chrono::steady_clock::now();
    kernel.code = device_.backEnd->compile(program(), kernel.info);
    recordSpan("compile", kernel.info.name, start);
  }
  return kernel;
}

void Module::takeHints(std::span<const std::string> buildFlags) {
  for (NativeBinary::Kernel &kernel : *binary_.kernels) {
    kernel.info.hasLongRows = llvm::is_contained(buildFlags, hints::LongRows);
    kernel.info.hasEdgesApart = llvm::is_contained(buildFlags, hints::EdgesApart);
    kernel.info.hasBands = llvm::is_contained(buildFlags, hints::Bands);
    kernel.info.isDraft = llvm::is_contained(buildFlags, hints::Draft);
    kernel.info.flushesDenormals = llvm::is_contained(buildFlags, hints::FlushDenormals);
    for (llvm::StringRef flag : buildFlags)
      if (flag.consume_front(hints::Width))
        flag.getAsInteger(10, kernel.info.hintedWidth);
      else if (flag.consume_front(hints::Registers))
        flag.getAsInteger(10, kernel.info.hintedRegisters);
  }
}

std::shared_ptr<const LoadedKernel> Module::load(std::string_view name) {
  const Compiling compiling;
  for (size_t i = 0; i < slots_.size(); ++i) {
    if (kernelName(i) != name)
      continue;
    const std::lock_guard lock(slots_[i].mutex);
    if (!slots_[i].loaded) {
      requireLocalMemory(device_, (*binary_.kernels)[i].info, 0);
      const auto &[info, code] = compiled(i);
      slots_[i].loaded = std::make_shared<LoadedKernel>(
          LoadedKernel{info, device_.backEnd->load(info, code), info.usesVariables ? variables() : nullptr});
    }
    return slots_[i].loaded;
  }
  throw Error(ZE_RESULT_ERROR_INVALID_KERNEL_NAME, "the module has no kernel named '" + std::string(name) + "'");
}

NativeBinary Module::snapshot() {
  NativeBinary binary{binary_.target, binary_.spirv, std::vector<NativeBinary::Kernel>()};
  for (size_t i = 0; i < slots_.size(); ++i) {
    const std::lock_guard lock(slots_[i].mutex);
    binary.kernels->push_back((*binary_.kernels)[i]);
  }
  return binary;
}

size_t Module::nativeBinarySize() {
  const Compiling compiling;
  const std::lock_guard lock(encodingMutex_);
  return (encoding_ = encode()).size();
}

std::string Module::nativeBinary() {
  const Compiling compiling;
  const std::lock_guard lock(encodingMutex_);
  return encoding_.empty() ? encoding_ = encode() : encoding_;
}

std::string Module::encode() {
  NativeBinary binary = snapshot();
  if (std::ranges::all_of(*binary.kernels, [](const NativeBinary::Kernel &kernel) { return kernel.code.empty(); })) {
    for (size_t i = 0; i < slots_.size(); ++i) {
      const std::lock_guard slotLock(slots_[i].mutex);
      (*binary.kernels)[i] = compiled(i);
    }
  }
  return binary.encode();
}

void requireLocalMemory(const DeviceObject &device, const KernelInfo &kernel, uint64_t argumentBytes) {
  const uint64_t bytes = kernel.localBytes + argumentBytes, limit = device.info().maxLocalBytes;
  if (bytes > limit)
    throw Error(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "kernel '" + kernel.name + "' needs " + std::to_string(bytes) +
                                                          " bytes of local memory, but the device has " +
                                                          std::to_string(limit));
}

void fill(ze_module_dditable_t &table) {
  KRN_ENTRY(table, Module, Create, create);
  KRN_ENTRY(table, Module, Destroy, Module::destroy);
  KRN_ENTRY(table, Module, DynamicLink, dynamicLink);
  KRN_ENTRY(table, Module, GetNativeBinary, getNativeBinary);
  KRN_ENTRY(table, Module, GetGlobalPointer, getGlobalPointer);
  KRN_ENTRY(table, Module, GetKernelNames, getKernelNames);
  KRN_ENTRY(table, Module, GetProperties, getProperties);
}

void fill(ze_module_build_log_dditable_t &table) {
  KRN_ENTRY(table, ModuleBuildLog, Destroy, BuildLog::destroy);
  KRN_ENTRY(table, ModuleBuildLog, GetString, getLog);
}

} // namespace krn::driver::api
