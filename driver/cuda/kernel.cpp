// Loads and launches kernels.
#include "driver/cuda/kernel.h"

#include "driver/cuda/abi.h"

#include <llvm/ADT/SmallVector.h>

#include <algorithm>

namespace krn::driver::cuda {

Kernel::Kernel(ContextHandle context, const DeviceInfo &device, const KernelInfo &info, const std::string &cubin)
    : info_(info), occupancy_{device.computeUnits, device.maxGroupSize} {
  module_ = make(context, api().loadModule, api().unloadModule, cubin.data());

  Current current(context);
  api().function(&function_, module_.get(), entryName(info).c_str());
  maxGroupItems_ = attribute(FunctionAttribute::MaxThreadsPerBlock);
  privateBytes_ = attribute(FunctionAttribute::LocalSizeBytes);

  auto isLocal = [](const ParameterInfo &parameter) { return parameter.kind == ParameterInfo::Kind::Local; };
  if (dynamicVariableBytes(info) || std::any_of(info.parameters.begin(), info.parameters.end(), isLocal)) {
    maxDynamicBytes_ = device.maxLocalBytes - attribute(FunctionAttribute::SharedSizeBytes);
    api().setFunctionAttribute(function_, FunctionAttribute::MaxDynamicSharedSizeBytes, int(maxDynamicBytes_));
  }

  for (uint32_t items = WarpSize; !info.requiredGroupSize && items <= maxGroupItems_; items += WarpSize) {
    int groups = 0;
    api().residentBlocks(&groups, function_, int(items), dynamicVariableBytes(info));
    occupancy_.residentGroups.push_back(groups);
  }
}

uint32_t Kernel::attribute(FunctionAttribute which) const {
  int value = 0;
  api().functionAttribute(&value, which, function_);
  return value;
}

Size3 Kernel::suggestGroupSize(Size3 globalSize) const {
  return info_.requiredGroupSize ? *info_.requiredGroupSize : chooseGroupSize(globalSize, occupancy_);
}

uint32_t Kernel::subGroupSize() const { return subGroupSizeOf(info_); }

void Kernel::enqueue(StreamHandle stream, const LaunchRequest &launch, void *printfBuffer) const {
  uint64_t dynamicBytes = dynamicVariableBytes(info_) + launch.argumentLocalBytes;
  if (dynamicBytes > maxDynamicBytes_)
    throw Error(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY,
                "kernel '" + info_.name + "' needs more local memory than the device has");

  const Size3 &count = launch.groupCount, &size = launch.groupSize, &offset = launch.globalOffset;
  LaunchState state{
      printfBuffer, launch.variables, {offset[0], offset[1], offset[2]}, {}, {count[0], count[1], count[2]}};
  llvm::SmallVector<const void *, 32> parameters;
  for (const ParameterInfo &parameter : info_.parameters)
    parameters.push_back(launch.arguments.data() + parameter.offset);
  parameters.push_back(&state);

  constexpr uint64_t MaxPart = 65535;
  for (uint64_t z = 0; z < count[2] && count[0] != 0; z += MaxPart)
    for (uint64_t y = 0; y < count[1]; y += MaxPart) {
      state.firstGroup[0] = y;
      state.firstGroup[1] = z;
      api().launch(function_, count[0], std::min(count[1] - y, MaxPart), std::min(count[2] - z, MaxPart), size[0],
                   size[1], size[2], dynamicBytes, stream, parameters.data(), nullptr);
    }
}

} // namespace krn::driver::cuda
