// Asks the driver about a device, the frontend about its language, and the IR about a kernel.

#include "codegen/reflection.h"
#include "passes/analysis/call_graph.h"
#include "runtime/device/access.h"
#include "runtime/device/device.h"
#include "runtime/program/kernel.h"

#include <krn/capabilities.h>

#include <llvm/ADT/SmallPtrSet.h>

namespace krn {
namespace {

using namespace runtime;

/// A GPU has the registers for this many work-items of any kernel.
constexpr uint64_t SafeGpuGroupItems = 256;

Capabilities::Images imagesOf(const DeviceState &device) {
  ze_device_image_properties_t images{ZE_STRUCTURE_TYPE_DEVICE_IMAGE_PROPERTIES};
  if (!device.info.hasImages)
    return {};
  KRN_ZE(zeDeviceGetImageProperties, device.handle, &images);
  return {.maxLine = images.maxImageDims1D,
          .maxPlaneSide = images.maxImageDims2D,
          .maxVolumeSide = images.maxImageDims3D,
          .maxLayers = images.maxImageArraySlices,
          .maxBufferBytes = images.maxImageBufferSize,
          .maxSamplers = images.maxSamplers,
          .maxReadArguments = images.maxReadImageArgs,
          .maxWriteArguments = images.maxWriteImageArgs,
          .canViewMemory = device.isOurs()};
}

Capabilities::Floats floatsOf(ze_device_fp_flags_t flags) {
  return {bool(flags & ZE_DEVICE_FP_FLAG_DENORM), bool(flags & ZE_DEVICE_FP_FLAG_FMA)};
}

std::vector<Capabilities::Extension> extensionsOf(const DeviceState &device) {
  frontend::Device language;
  for (std::string_view extension : device.missingExtensions)
    language.remove(extension);
  std::vector<Capabilities::Extension> extensions;
  for (const frontend::Extension &extension : frontend::allExtensions())
    if (language.has(extension.name))
      extensions.push_back({std::string(extension.name), extension.major});
  return extensions;
}

void addVariables(const ir::Function &kernel, KernelLimits &limits) {
  llvm::SmallPtrSet<const ir::Global *, 8> seen;
  for (const ir::Function *function : passes::calleesFirst(const_cast<ir::Function *>(&kernel)))
    for (const ir::Block &block : *function)
      for (const ir::Instruction &instruction : block) {
        limits.privateBytes += instruction.is(ir::Op::Alloca) ? instruction.bytes : 0;
        for (const ir::Value *operand : instruction.operands())
          if (const auto *global = llvm::dyn_cast<ir::Global>(operand);
              global && global->type().space() == ir::Space::Local && seen.insert(global).second)
            limits.localBytes += global->bytes;
      }
}

} // namespace

Capabilities Capabilities::of(const Device &device) {
  const DeviceState &state = *Access::state(device);
  ze_device_properties_t general{ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  KRN_ZE(zeDeviceGetProperties, state.handle, &general);
  ze_device_module_properties_t module{ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  KRN_ZE(zeDeviceGetModuleProperties, state.handle, &module);

  return {.extensions = extensionsOf(state),
          .images = imagesOf(state),
          .halves = floatsOf(module.fp16flags),
          .singles = floatsOf(module.fp32flags),
          .doubles = floatsOf(module.fp64flags),
          .subGroupSizes = state.subGroupSizes,
          .uuid = std::to_array(general.uuid.id),
          .clockMegahertz = general.coreClockRate,
          .cacheLineBytes = state.info.vendorId == NvidiaVendorId ? 128U : 64U, // Level Zero does not say
          .argumentBytes = module.maxArgumentsSize,
          .printfBytes = module.printfBufferSize,
          .cacheBytes = state.cacheBytes,
          .nanosecondsPerTick = state.nanosecondsPerTick,
          .correctsErrors = bool(general.flags & ZE_DEVICE_PROPERTY_FLAG_ECC)};
}

uint64_t variableBytes(const Program &program) {
  uint64_t bytes = 0;
  if (const ir::Module *module = Access::state(program)->parts.ir.get())
    for (const auto &global : module->globals())
      bytes += global->type().space() == ir::Space::Global ? global->bytes : 0;
  return bytes;
}

KernelLimits KernelLimits::of(const Kernel &kernel, const Device &device) {
  const KernelState &state = *Access::state(kernel);
  const DeviceInfo &info = device.info();
  KernelLimits limits{info.maxGroupItems, std::max(1U, info.simdWidth)};
  if (auto [x, y, z] = state.info.requiredGroupSize.padded(); state.info.requiredGroupSize.rank())
    limits.maxGroupItems = std::min<double>(limits.maxGroupItems, 1.0 * x * y * z);
  else if (info.type != DeviceType::Cpu)
    limits.maxGroupItems = std::min(limits.maxGroupItems, SafeGpuGroupItems);

  if (state.function)
    addVariables(*state.function, limits);
  else
    for (const codegen::KernelDescription &description : codegen::describe(state.program.parts.spirv).kernels)
      limits.localBytes += description.name == state.info.name ? description.localBytes : 0;
  return limits;
}

} // namespace krn
