// A variant is cached as the driver's native binary. Its key covers the kernel's own IR, not the whole program's, with
// the launch's facts, the compiler's build, the device and the driver.

#include "runtime/launch/variant_builder.h"

#include "codegen/reflection.h"
#include "codegen/spirv_tools.h"
#include "ir/clone.h"
#include "ir/text.h"
#include "passes/launch/far_offset.h"
#include "passes/lowering/passes.h"
#include "runtime/launch/checks.h"
#include "support/build_id.h"
#include "support/fields.h"

#include <llvm/ADT/StringExtras.h>

namespace krn::runtime {
namespace {

constexpr const char *Kind = "kernel";
constexpr unsigned NewestSpirvMinorVersion = 4;

using OwnedLog = Owned<ze_module_build_log_handle_t, zeModuleBuildLogDestroy>;

passes::DeviceFacts factsOf(const DeviceInfo &device) {
  using enum passes::DeviceFacts::Kind;
  auto kind = device.type == DeviceType::Cpu ? Cpu : device.vendorId == NvidiaVendorId ? Nvidia : Other;
  return {kind, std::max(1U, device.simdWidth), device.computeUnits};
}

std::string textOf(ze_module_build_log_handle_t log) {
  size_t size = 0;
  if (!log || zeModuleBuildLogGetString(log, &size, nullptr) != ZE_RESULT_SUCCESS)
    return {};
  std::string text(size + 1, 0);
  zeModuleBuildLogGetString(log, &size, text.data());
  return llvm::StringRef(text.data()).trim().str();
}

/// With several drivers, the loader wraps each handle in a pair: the driver's own handle, and that driver's tables.
/// Before version 1.14 it forgets to wrap the log of a failed build, yet unwraps it later, so we wrap it ourselves.
std::string takeLogOfFailure(const DeviceState &device, ze_module_build_log_handle_t log) {
  struct Wrapper {
    void *handle, *tables;
  } wrapper{};
  void *unwrapped = driverHandle(ZEL_HANDLE_DEVICE, device.handle);
  if (const auto *model = reinterpret_cast<Wrapper *>(device.handle);
      log && unwrapped != device.handle && model->handle == unwrapped &&
      reinterpret_cast<Wrapper *>(log)->tables != model->tables) {
    wrapper = {log, model->tables};
    log = reinterpret_cast<ze_module_build_log_handle_t>(&wrapper);
  }
  return textOf(OwnedLog(log).get());
}

std::string linesOf(const std::vector<passes::Remark> &remarks) {
  std::string text;
  for (const auto &[file, line, remark] : remarks)
    text += llvm::join_items("", "  ", file.empty() ? "" : file + ":" + std::to_string(line) + ": ", remark, '\n');
  return text;
}

std::string encode(const Variant &variant, const std::string &binary) {
  FieldWriter fields;
  fields << binary << variant.explanation << variant.grid.has_value();
  if (const auto &grid = variant.grid)
    fields << grid->globalSize << grid->offset << grid->groupSize.value_or(ir::Size3{});
  return fields.bytes();
}

void decode(FieldReader &fields, Variant &variant) {
  variant.explanation = fields.text();
  if (!fields.number())
    return;
  variant.grid = {fields.triple(), fields.triple(), fields.triple()};
  if (variant.grid->groupSize == ir::Size3{})
    variant.grid->groupSize.reset();
}

} // namespace

std::unique_ptr<Variant> VariantBuilder::generic(const Untold &untold) {
  const ProgramParts &parts = kernel_.program.parts;
  if (untold.isFar() && (!parts.ir || kernel_.usesVariables()))
    throw Error("kernel '" + kernel_.info.name +
                "': an offset must be below 2^32 in a program that is SPIR-V, and in a kernel that uses program-scope "
                "variables");
  if (kernel_.usesVariables()) {
    SharedModule module = kernel_.program.moduleWithVariables(device_, [&] {
      return createModule(ZE_MODULE_FORMAT_IL_SPIRV,
                          codegen::bytesOf(parts.ir ? emit(*ir::cloneModule(*parts.ir)) : parts.spirv));
    });
    return std::make_unique<Variant>(kernel_, device_, std::move(module));
  }
  for (const NativeBinary &native : parts.natives)
    if (untold == Untold() && (native.vendorId == 0 || native.vendorId == device_->info.vendorId))
      if (auto variant = tryNative(native.bytes)) {
        variant->explanation = "  native code compiled ahead of time\n";
        return variant;
      }

  return cached("generic " + std::to_string(untold.dimensions) + " from " + describeSize(untold.farOffset), [&] {
    std::unique_ptr<ir::Module> module = parts.ir ? ir::cloneModule(*parts.ir, kernel_.function) : nullptr;
    if (untold.isFar())
      passes::addToGlobalIds(*module, untold.farOffset);
    Words words = module ? emit(*module) : parts.spirv;
    if (untold.dimensions)
      words = codegen::withWorkDim(words, untold.dimensions);
    return load(ZE_MODULE_FORMAT_IL_SPIRV, codegen::bytesOf(words));
  });
}

std::unique_ptr<Variant> VariantBuilder::specialised(passes::LaunchFacts facts) {
  facts.device = factsOf(device_->info);
  return cached(facts.key(), [&] {
    const ProgramParts &parts = kernel_.program.parts;
    passes::PipelineOptions options = compiler::pipelineOptions(parts.timings->watching(parts.options));
    passes::Specialisation result;
    parts.timings->measure("specialise", [&] { result = passes::specialise(*kernel_.function, facts, options); });
    auto variant = load(ZE_MODULE_FORMAT_IL_SPIRV, codegen::bytesOf(emit(*result.module)), result.driverHint);
    variant->grid = result.grid;
    variant->explanation.insert(0, linesOf(result.remarks));
    return variant;
  });
}

std::unique_ptr<Variant> VariantBuilder::cached(const std::string &facts, Compile compile) {
  auto disk = DiskCache::fromEnvironment();
  if (!disk)
    return compile();
  compiler::Timings &timings = *kernel_.program.parts.timings;
  std::string key;
  std::unique_ptr<Variant> variant;
  timings.measure("cache", [&] {
    key = cacheKey(facts);
    std::string bytes = disk->load(Kind, key).value_or("");
    FieldReader fields(bytes);
    variant = tryNative(fields.text());
    if (variant)
      decode(fields, *variant);
    if (!fields.isFinished())
      variant.reset();
  });
  if (variant)
    return variant;

  variant = compile();
  timings.measure("cache", [&] {
    if (std::string binary = variant->nativeBinary(); !binary.empty())
      disk->store(Kind, key, encode(*variant, binary));
  });
  return variant;
}

std::string VariantBuilder::cacheKey(const std::string &facts) {
  std::call_once(hasFingerprint_, [&] {
    const ProgramParts &parts = kernel_.program.parts;
    FieldWriter fields;
    fields << compilerBuildId() << device_->identity() << kernel_.info.name << parts.options.pipeline.check
           << parts.options.language.optimise << parts.options.language.debugInfo;
    if (parts.ir)
      fields << ir::print(*ir::cloneModule(*parts.ir, kernel_.function), /*locations=*/true);
    else
      fields << codegen::bytesOf(parts.spirv);
    fingerprint_ = digest(fields.bytes());
  });
  return digest(fingerprint_ + facts);
}

OwnedModule VariantBuilder::createModule(ze_module_format_t format, llvm::StringRef bytes, std::string flags,
                                         std::string *report) {
  flags += report ? " -explain" : "";
  ze_module_desc_t description{ZE_STRUCTURE_TYPE_MODULE_DESC, nullptr,      format, bytes.size(),
                               bytes.bytes_begin(),           flags.c_str()};
  OwnedModule module;
  OwnedLog log;
  ze_result_t result = zeModuleCreate(device_->context(), device_->handle, &description, Into(module), Into(log));
  if (!device_->isOurs() && format != ZE_MODULE_FORMAT_NATIVE)
    std::call_once(device_->hasLoadedCompiler, Compiling::precedeLoadedLibraries);
  if (result != ZE_RESULT_SUCCESS)
    throw DriverError("zeModuleCreate", result, takeLogOfFailure(*device_, log.release()));
  if (report)
    *report = textOf(log.get());
  return module;
}

std::unique_ptr<Variant> VariantBuilder::load(ze_module_format_t format, llvm::StringRef bytes,
                                              const std::string &flags) {
  std::unique_ptr<Variant> variant;
  kernel_.program.parts.timings->measure(format == ZE_MODULE_FORMAT_NATIVE ? "driver: load" : "driver: compile", [&] {
    // With -explain our driver compiles every kernel at once, which is no loss when there is only this one.
    bool explains = device_->isOurs() && format != ZE_MODULE_FORMAT_NATIVE &&
                    (kernel_.function || kernel_.program.kernels.size() == 1);
    std::string report;
    variant =
        std::make_unique<Variant>(kernel_, device_, createModule(format, bytes, flags, explains ? &report : nullptr));
    for (llvm::StringRef line : llvm::split(report, '\n'))
      variant->explanation += line.empty() ? "" : "  " + line.str() + "\n";
  });
  return variant;
}

std::unique_ptr<Variant> VariantBuilder::tryNative(llvm::StringRef bytes) {
  try {
    return bytes.empty() ? nullptr : load(ZE_MODULE_FORMAT_NATIVE, bytes);
  } catch (const DriverError &) {
    return nullptr; // it was made for another device or driver
  }
}

Words VariantBuilder::emit(ir::Module &module) const {
  compiler::Options options = kernel_.program.parts.options;
  options.target.minorVersion = std::min(device_->info.spirvMinorVersion, NewestSpirvMinorVersion);
  options.pipeline.isForOwnDriver = device_->isOurs();
  if (!device_->isOurs())
    passes::mendChannelOrders(module);
  return kernel_.program.emit(module, options);
}

} // namespace krn::runtime
