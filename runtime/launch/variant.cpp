// The Level Zero calls of a launch.

#include "runtime/launch/variant.h"

#include "runtime/launch/checks.h"
#include "runtime/memory/memory.h"

#include <numeric>

namespace krn::runtime {

Variant::Variant(const KernelInfo &kernel, std::shared_ptr<DeviceState> device, OwnedModule module)
    : kernel_(kernel), device_(std::move(device)), module_(std::move(module)) {
  ze_kernel_desc_t description{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, kernel.name.c_str()};
  if (ze_result_t result = zeKernelCreate(module_.get(), &description, Into(handle_)))
    throw device_->error("zeKernelCreate", result, "kernel '" + kernel.name + "' on " + device_->info.name);
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  KRN_ZE(zeKernelGetProperties, handle_.get(), &properties);
  canFail_ = properties.numKernelArgs > kernel.parameters.size();
  localBytes_ = properties.localMemSize;
}

ir::Size3 Variant::chooseGroupSize(const Range &range, const ir::Size3 &global) const {
  if (grid && grid->groupSize)
    return *grid->groupSize;
  if (kernel_.requiredGroupSize.rank())
    return kernel_.requiredGroupSize.padded();
  if (range.group.rank() && global == range.global.padded())
    return range.group.padded();

  // The call takes 32-bit sizes. A divisor of a larger one serves as well.
  auto narrow = [](uint64_t size) { return size <= UINT32_MAX ? size : std::gcd(size, 1024 * 81 * 25 * 7 * 11 * 13U); };
  uint32_t x = 0, y = 0, z = 0;
  KRN_ZE(zeKernelSuggestGroupSize, handle_.get(), narrow(global[0]), narrow(global[1]), narrow(global[2]), &x, &y, &z);
  return {x, y, z};
}

const Geometry &Variant::geometry(const Range &range) {
  if (range == lastRange_)
    return lastGeometry_;
  ir::Size3 global = grid ? grid->globalSize : range.global.padded(), group = chooseGroupSize(range, global);
  std::array<uint32_t, 3> counts{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    uint64_t count = global[axis] / group[axis], limit = device_->info.maxGroupCount[axis];
    if (count > limit)
      throw Error("kernel '" + kernel_.name + "': groups of " + describeSize(group) + " make " + std::to_string(count) +
                  " groups in dimension " + std::to_string(axis) + ", but " + device_->info.name + " allows " +
                  std::to_string(limit));
    counts[axis] = count;
  }
  lastRange_ = range;
  return lastGeometry_ = {group, grid ? grid->offset : range.offset.padded(0), {counts[0], counts[1], counts[2]}};
}

void Variant::setGeometry(const Geometry &geometry) {
  if (const auto &size = geometry.groupSize; size != driverGeometry_.groupSize) {
    if (ze_result_t result = zeKernelSetGroupSize(handle_.get(), size[0], size[1], size[2]))
      throw device_->error("zeKernelSetGroupSize", result,
                           "kernel '" + kernel_.name + "' cannot run in groups of " + describeSize(size));
    driverGeometry_.groupSize = size;
  }
  if (const auto &offset = geometry.offset; offset != driverGeometry_.offset) {
    KRN_ZE(zeKernelSetGlobalOffsetExp, handle_.get(), offset[0], offset[1], offset[2]);
    driverGeometry_.offset = offset;
  }
}

void Variant::setArgument(uint32_t index, const Operand &argument) {
  if (argument.kind == Argument::Kind::Value || argument.kind == Argument::Kind::Local)
    return KRN_ZE(zeKernelSetArgumentValue, handle_.get(), index, argument.bytes, argument.address);
  // Loader 1.8 does not unwrap the handles that are kernel arguments.
  void *pointer = argument.image     ? driverHandle(ZEL_HANDLE_IMAGE, (*argument.image)->handle.get())
                  : argument.sampler ? driverHandle(ZEL_HANDLE_SAMPLER, device_->sampler(*argument.sampler))
                                     : argument.address;
  KRN_ZE(zeKernelSetArgumentValue, handle_.get(), index, sizeof(pointer), pointer ? &pointer : nullptr);
}

void Variant::append(Slot &slot, const Range &range, std::span<const Operand> arguments) {
  uint64_t localBytes = localBytes_;
  for (const Operand &argument : arguments)
    localBytes += argument.kind == Argument::Kind::Local ? argument.bytes : 0;
  if (localBytes > device_->info.localBytes)
    throw Error("kernel '" + kernel_.name + "' needs " + std::to_string(localBytes) + " bytes of local memory, but " +
                device_->info.name + " has " + std::to_string(device_->info.localBytes));

  const Geometry &shape = geometry(range);
  setGeometry(shape);
  for (uint32_t index = 0; index < arguments.size(); ++index) {
    setArgument(index, arguments[index]);
    slot.resources.keep(arguments[index]);
  }
  if (canFail_) {
    void *record = slot.resources.addFaultBuffer(device_, arguments.size()).arm(kernel_, arguments);
    KRN_ZE(zeKernelSetArgumentValue, handle_.get(), arguments.size(), sizeof(record), &record);
  }
  KRN_ZE_ON(*device_, zeCommandListAppendLaunchKernel, slot.list, handle_.get(), &shape.groupCount, slot.signal,
            slot.waitCount, slot.waits);
}

std::string Variant::nativeBinary() const {
  size_t size = 0;
  if (zeModuleGetNativeBinary(module_.get(), &size, nullptr) != ZE_RESULT_SUCCESS)
    return {};
  std::string bytes(size, 0);
  if (zeModuleGetNativeBinary(module_.get(), &size, reinterpret_cast<uint8_t *>(bytes.data())) != ZE_RESULT_SUCCESS)
    return {};
  return bytes;
}

} // namespace krn::runtime
