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
#include "support/driver_hints.h"
#include "support/fields.h"
#include "support/variables.h"

#include <llvm/ADT/StringExtras.h>

#include <bit>

namespace krn::runtime {
namespace {

constexpr const char *Kind = "kernel";
constexpr unsigned NewestSpirvMinorVersion = 4;

using OwnedLog = Owned<ze_module_build_log_handle_t, zeModuleBuildLogDestroy>;

passes::LaunchFacts withDevice(passes::LaunchFacts facts, const std::shared_ptr<DeviceState> &state) {
  const DeviceInfo &device = state->info;
  using enum passes::DeviceFacts::Kind;
  auto kind = device.type == DeviceType::Cpu ? Cpu : device.vendorId == NvidiaVendorId ? Nvidia : Other;
  facts.device = {kind, std::max(1U, device.simdWidth), device.computeUnits, state->cacheBytes};
  return facts;
}

/// Code that was compiled ahead of time keeps them, and all variants must give the same bits.
bool flushesDenormals(const ProgramParts &parts) {
  return parts.options.language.flushDenormals && parts.natives.empty();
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

using passes::Candidate;
constexpr std::array CandidateNumbers{&Candidate::lanes,       &Candidate::bandTrips,  &Candidate::block,
                                      &Candidate::stagedTrips, &Candidate::batchTrips, &Candidate::summedWords,
                                      &Candidate::registers};
constexpr std::array CandidateSizes{&Candidate::coarsening, &Candidate::group, &Candidate::mergedGroups};

void encode(FieldWriter &fields, const Candidate &candidate) {
  for (auto number : CandidateNumbers)
    fields << (candidate.*number ? *(candidate.*number) + 1 : 0);
  for (auto size : CandidateSizes)
    fields << (candidate.*size).value_or(ir::Size3{});
  fields << candidate.width << candidate.forwards.has_value() << candidate.forwards.value_or(false);
}

std::optional<ir::Size3> decodeSize(FieldReader &fields) {
  const ir::Size3 size = fields.triple();
  return size == ir::Size3{} ? std::nullopt : std::optional(size);
}

Candidate decodeCandidate(FieldReader &fields) {
  Candidate candidate;
  for (auto number : CandidateNumbers)
    if (const uint64_t plusOne = fields.number())
      candidate.*number = plusOne - 1;
  for (auto size : CandidateSizes)
    candidate.*size = decodeSize(fields);
  candidate.width = fields.number();
  if (const bool isSet = fields.number() != 0, forwards = fields.number() != 0; isSet)
    candidate.forwards = forwards;
  return candidate;
}

std::string encode(const std::string &binary, const Variant &variant, const Standing &standing) {
  FieldWriter fields;
  fields << binary << variant.explanation << variant.grid.has_value();
  if (const auto &grid = variant.grid)
    fields << grid->globalSize << grid->offset << grid->groupSize.value_or(ir::Size3{});
  fields << standing.verdicts << std::bit_cast<uint64_t>(standing.compileSeconds) << standing.runnersUp.size();
  for (const passes::Candidate &runnerUp : standing.runnersUp)
    encode(fields, runnerUp);
  encode(fields, standing.candidate);
  return fields.bytes();
}

Standing decode(FieldReader &fields, Variant &variant) {
  variant.explanation = fields.text();
  if (fields.number())
    variant.grid = {fields.triple(), fields.triple(), decodeSize(fields)};
  Standing standing{.verdicts = fields.text().str(), .compileSeconds = std::bit_cast<double>(fields.number())};
  for (uint64_t left = fields.number(); left != 0 && fields.isIntact(); --left)
    standing.runnersUp.push_back(decodeCandidate(fields));
  standing.candidate = decodeCandidate(fields);
  return standing;
}

} // namespace

std::unique_ptr<Variant> VariantBuilder::generic(const Untold &untold, Finish finish) {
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

  Standing none;
  const std::string facts = "generic " + std::to_string(untold.dimensions) + " from " + describeSize(untold.farOffset);
  if (auto variant = finish == Finish::Draft ? lookUp(facts, none) : nullptr)
    return variant;
  const std::string hint = finish == Finish::Draft ? hints::Draft : "";
  std::unique_ptr<Variant> variant = cached(facts + hint, none, [&] {
    std::unique_ptr<ir::Module> module = parts.ir ? ir::cloneModule(*parts.ir, kernel_.function) : nullptr;
    if (untold.isFar())
      passes::addToGlobalIds(*module, untold.farOffset);
    Words words = module ? emit(*module) : parts.spirv;
    if (untold.dimensions)
      words = codegen::withWorkDim(words, untold.dimensions);
    return load(ZE_MODULE_FORMAT_IL_SPIRV, codegen::bytesOf(words), hint);
  });
  variant->isDraft = finish == Finish::Draft;
  return variant;
}

std::unique_ptr<Variant> VariantBuilder::specialised(const passes::LaunchFacts &facts, Standing &standing) {
  return cached(withDevice(facts, device_).key(), standing, [&] { return compile(facts, standing); });
}

std::unique_ptr<Variant> VariantBuilder::compile(const passes::LaunchFacts &facts, Standing &standing) {
  const auto start = std::chrono::steady_clock::now();
  const ProgramParts &parts = kernel_.program.parts;
  passes::PipelineOptions options = compiler::pipelineOptions(parts.timings->watching(parts.options));
  passes::Specialisation result;
  parts.timings->measure("specialise",
                         [&] { result = passes::specialise(*kernel_.function, withDevice(facts, device_), options); });
  auto variant = load(ZE_MODULE_FORMAT_IL_SPIRV, codegen::bytesOf(emit(*result.module)), result.driverHints);
  variant->grid = result.grid;
  variant->explanation.insert(0, linesOf(result.remarks));
  standing = {.candidate = result.candidate,
              .runnersUp = std::move(result.runnersUp),
              .compileSeconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()};
  return variant;
}

void VariantBuilder::remember(const passes::LaunchFacts &facts, const Variant &variant, const Standing &standing) {
  store(withDevice(facts, device_).key(), variant, standing);
}

std::unique_ptr<Variant> VariantBuilder::lookUp(const std::string &facts, Standing &standing) {
  std::unique_ptr<Variant> variant;
  if (auto disk = DiskCache::fromEnvironment())
    kernel_.program.parts.timings->measure("cache", [&] {
      std::string bytes = disk->load(Kind, cacheKey(facts)).value_or("");
      FieldReader fields(bytes);
      variant = tryNative(fields.text());
      if (variant)
        standing = decode(fields, *variant);
      if (!fields.isFinished())
        variant.reset();
    });
  return variant;
}

std::unique_ptr<Variant> VariantBuilder::cached(const std::string &facts, Standing &standing, Compile make) {
  std::unique_ptr<Variant> variant = lookUp(facts, standing);
  if (!variant) {
    variant = make();
    store(facts, *variant, standing);
  }
  return variant;
}

void VariantBuilder::store(const std::string &facts, const Variant &variant, const Standing &standing) {
  if (auto disk = DiskCache::fromEnvironment())
    kernel_.program.parts.timings->measure("cache", [&] {
      if (std::string binary = variant.nativeBinary(); !binary.empty())
        disk->store(Kind, cacheKey(facts), encode(binary, variant, standing));
    });
}

std::string VariantBuilder::cacheKey(const std::string &facts) {
  std::call_once(hasFingerprint_, [&] {
    const ProgramParts &parts = kernel_.program.parts;
    FieldWriter fields;
    fields << compilerBuildId() << device_->identity() << kernel_.info.name << parts.options.pipeline.check
           << parts.options.language.optimise << parts.options.language.debugInfo << flushesDenormals(parts);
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
  if (report) {
    flags += " -explain=";
    for (const char character : kernel_.info.name) // A name in SPIR-V may hold spaces and quotes.
      flags += {'\\', character};
  }
  if (device_->info.type == DeviceType::Cpu && flushesDenormals(kernel_.program.parts))
    flags += std::string(" ") + hints::FlushDenormals;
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
    const bool explains = device_->isOurs() && format != ZE_MODULE_FORMAT_NATIVE;
    std::string report;
    variant =
        std::make_unique<Variant>(kernel_, device_, createModule(format, bytes, flags, explains ? &report : nullptr));
    for (llvm::StringRef line : llvm::split(report, '\n'))
      variant->explanation += line.empty() ? "" : "  " + line.str() + "\n";
  });
  // A rival may be compiling in the background at exit, in libraries that NVIDIA's driver has loaded by now.
  if (device_->info.vendorId == NvidiaVendorId)
    std::call_once(format == ZE_MODULE_FORMAT_NATIVE ? device_->hasLoadedCode : device_->hasLoadedCompiler,
                   Compiling::precedeLoadedLibraries);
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
  options.target.validates = !device_->isOurs() || variables::isOn("KRN_VERIFY");
  if (!device_->isOurs())
    passes::mendChannelOrders(module);
  return kernel_.program.emit(module, options);
}

} // namespace krn::runtime
