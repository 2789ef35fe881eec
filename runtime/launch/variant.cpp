// The Level Zero calls of a launch.

#include "runtime/launch/variant.h"

#include "runtime/launch/checks.h"
#include "runtime/memory/memory.h"

#include <numeric>

namespace krn::runtime {

Variant::Variant(KernelState &kernel, std::shared_ptr<DeviceState> device, SharedModule module)
    : kernel_(kernel.info), summary_(kernel.summary()), device_(std::move(device)), module_(std::move(module)) {
  ze_kernel_properties_t properties{ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  KRN_ZE(zeKernelGetProperties, addInstance().handle.get(), &properties);
  canFail_ = properties.numKernelArgs > kernel_.parameters.size();
  localBytes_ = properties.localMemSize;
  subGroupSize = properties.maxSubgroupSize;
}

Variant::Instance &Variant::addInstance() {
  ze_kernel_desc_t description{ZE_STRUCTURE_TYPE_KERNEL_DESC, nullptr, 0, kernel_.name.c_str()};
  decltype(Instance::handle) handle;
  if (ze_result_t result = KRN_ZE_RESULT(zeKernelCreate, module_.get(), &description, Into(handle)))
    throw device_->error("zeKernelCreate", result, "kernel '" + kernel_.name + "' on " + device_->info.name);
  // Otherwise Intel's driver makes only the kernel's arguments resident.
  if (summary_.followsStoredPointers)
    KRN_ZE(zeKernelSetIndirectAccess, handle.get(),
           ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
               ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED);
  instances_.emplace_back().handle = std::move(handle);
  return instances_.back();
}

Variant::Lease Variant::lease(const Range &range) {
  std::unique_lock lock(mutex_);
  auto idle = std::ranges::find_if(instances_, [](const Instance &each) { return !each.isLeased; });
  Instance &instance = idle != instances_.end() ? *idle : addInstance();
  instance.isLeased.store(true, std::memory_order_relaxed);
  lock.unlock();
  Lease lease(*this, instance);
  if (range != instance.range)
    setGeometry(instance, range);
  return lease;
}

void Variant::Lease::Release::operator()(Instance *instance) const {
  instance->isLeased.store(false, std::memory_order_release);
}

const Geometry &Variant::Lease::geometry() const { return instance_->geometry; }

ir::Size3 Variant::chooseGroupSize(const Instance &instance, const Range &range, const ir::Size3 &global) const {
  if (grid && grid->groupSize)
    return *grid->groupSize;
  if (!grid && kernel_.requiredGroupSize.rank())
    return kernel_.requiredGroupSize.padded();
  if (range.group.rank() && global == range.global.padded())
    return range.group.padded();

  // The call takes 32-bit sizes. A divisor of a larger one serves as well.
  auto narrow = [](uint64_t size) { return size <= UINT32_MAX ? size : std::gcd(size, 1024 * 81 * 25 * 7 * 11 * 13U); };
  uint32_t x = 0, y = 0, z = 0;
  KRN_ZE(zeKernelSuggestGroupSize, instance.handle.get(), narrow(global[0]), narrow(global[1]), narrow(global[2]), &x,
         &y, &z);
  return {x, y, z};
}

void Variant::setGeometry(Instance &instance, const Range &range) const {
  ir::Size3 global = grid ? grid->globalSize : range.global.padded(), group = chooseGroupSize(instance, range, global);
  std::array<uint32_t, 3> counts{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    uint64_t count = global[axis] / group[axis], limit = device_->info.maxGroupCount[axis];
    if (count > limit)
      throw Error("kernel '" + kernel_.name + "': groups of " + describeSize(group) + " make " + std::to_string(count) +
                  " groups in dimension " + std::to_string(axis) + ", but " + device_->info.name + " allows " +
                  std::to_string(limit));
    counts[axis] = count;
  }
  const ir::Size3 offset = grid ? grid->offset : range.offset.padded(0);

  instance.range.reset();
  if (group != instance.geometry.groupSize) {
    if (ze_result_t result = KRN_ZE_RESULT(zeKernelSetGroupSize, instance.handle.get(), group[0], group[1], group[2]))
      throw device_->error("zeKernelSetGroupSize", result,
                           "kernel '" + kernel_.name + "' cannot run in groups of " + describeSize(group));
    instance.geometry.groupSize = group;
  }
  if (offset != instance.geometry.offset)
    KRN_ZE(zeKernelSetGlobalOffsetExp, instance.handle.get(), offset[0], offset[1], offset[2]);
  instance.geometry = {group, offset, {counts[0], counts[1], counts[2]}};
  instance.range = range;
}

void Variant::Lease::setArgument(uint32_t index, const Operand &argument) const {
  ze_kernel_handle_t kernel = instance_->handle.get();
  if (argument.kind == Argument::Kind::Value || argument.kind == Argument::Kind::Local)
    return KRN_ZE(zeKernelSetArgumentValue, kernel, index, argument.bytes, argument.address);
  // Loader 1.8 does not unwrap the handles that are kernel arguments.
  void *pointer = argument.image     ? driverHandle(ZEL_HANDLE_IMAGE, (*argument.image)->handle.get())
                  : argument.sampler ? driverHandle(ZEL_HANDLE_SAMPLER, variant_->device_->sampler(*argument.sampler))
                                     : argument.address;
  KRN_ZE(zeKernelSetArgumentValue, kernel, index, sizeof(pointer), pointer ? &pointer : nullptr);
}

void Variant::Lease::append(Slot &slot, std::span<const Operand> arguments) {
  const DeviceState &device = *variant_->device_;
  uint64_t localBytes = variant_->localBytes_;
  for (const Operand &argument : arguments)
    localBytes += argument.kind == Argument::Kind::Local ? argument.bytes : 0;
  if (localBytes > device.info.localBytes)
    throw Error("kernel '" + variant_->kernel_.name + "' needs " + std::to_string(localBytes) +
                " bytes of local memory, but " + device.info.name + " has " + std::to_string(device.info.localBytes));

  slot.resources.kept.push_back(variant_); // It may lose its place before the launch has ended.
  for (uint32_t index = 0; index < arguments.size(); ++index) {
    setArgument(index, arguments[index]);
    slot.resources.keep(arguments[index]);
  }
  ze_kernel_handle_t kernel = instance_->handle.get();
  if (variant_->canFail_) {
    void *record = slot.resources.addFaultBuffer(variant_->device_, arguments.size()).arm(variant_->kernel_, arguments);
    KRN_ZE(zeKernelSetArgumentValue, kernel, arguments.size(), sizeof(record), &record);
  }
  KRN_ZE_ON(device, zeCommandListAppendLaunchKernel, slot.list, kernel, &instance_->geometry.groupCount, slot.signal,
            slot.waitCount, slot.waits);
  // Intel's driver has one printf buffer for each kernel object, and empties it when any launch of that is waited for.
  if (variant_->summary_.prints && !device.isOurs())
    slot.resources.printingKernels.emplace_back(std::move(instance_));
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
