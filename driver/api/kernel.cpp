// zeKernel*.
#include "driver/api/kernel.h"

#include "driver/api/image.h"
#include "driver/api/tables.h"

namespace krn::driver::api {
namespace {

using Kind = ParameterInfo::Kind;

constexpr uint64_t LocalAlignment = 128;

std::string textOf(Size3 size) {
  return std::to_string(size[0]) + "x" + std::to_string(size[1]) + "x" + std::to_string(size[2]);
}

template <typename T>
T read(const void *bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T)); // NOLINT(bugprone-sizeof-expression): a handle is a pointer.
  return value;
}

void create(ze_module_handle_t module, const ze_kernel_desc_t *description, ze_kernel_handle_t *kernel) {
  requireAtMost(nonNull(description)->flags, ZE_KERNEL_FLAG_FORCE_RESIDENCY | ZE_KERNEL_FLAG_EXPLICIT_RESIDENCY);
  Kernel::create(kernel, Module::of(module), nonNull(description->pKernelName));
}

void setArgumentValue(ze_kernel_handle_t kernel, uint32_t index, size_t bytes, const void *value) {
  Kernel::of(kernel).setArgument(index, bytes, value);
}

void setGroupSize(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  Kernel::of(kernel).setGroupSize({x, y, z});
}

void setGlobalOffset(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z) {
  Kernel::of(kernel).setGlobalOffset({x, y, z});
}

void suggestGroupSize(ze_kernel_handle_t kernel, uint32_t globalX, uint32_t globalY, uint32_t globalZ, uint32_t *x,
                      uint32_t *y, uint32_t *z) {
  const auto &[info, native, variables] = *Kernel::of(kernel).loaded();
  require(globalX != 0 && globalY != 0 && globalZ != 0, ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION,
          "a global size cannot be zero");
  const Size3 size =
      info.requiredGroupSize ? *info.requiredGroupSize : native->suggestGroupSize({globalX, globalY, globalZ});
  *nonNull(x) = size[0];
  *nonNull(y) = size[1];
  *nonNull(z) = size[2];
}

void suggestCooperativeGroups(ze_kernel_handle_t kernel, uint32_t *count) {
  const DeviceObject &device = Kernel::of(kernel).device();
  device.requireCooperative();
  *nonNull(count) = device.info().computeUnits;
}

void setCacheConfig(ze_kernel_handle_t kernel, ze_cache_config_flags_t hint) {
  Kernel::of(kernel);
  requireAtMost(hint, ZE_CACHE_CONFIG_FLAG_LARGE_SLM | ZE_CACHE_CONFIG_FLAG_LARGE_DATA);
}

void setIndirectAccess(ze_kernel_handle_t kernel, ze_kernel_indirect_access_flags_t flags) {
  requireAtMost(flags, 0x7);
  Kernel::of(kernel).indirectAccess = flags;
}

void getIndirectAccess(ze_kernel_handle_t kernel, ze_kernel_indirect_access_flags_t *flags) {
  *nonNull(flags) = Kernel::of(kernel).indirectAccess;
}

/// ze_kernel_max_group_size_properties_ext_t.
struct MaxGroupSize {
  static constexpr auto Type = ze_structure_type_t(0x10013);
  ze_base_properties_t base;
  uint32_t items;
};

void getProperties(ze_kernel_handle_t handle, ze_kernel_properties_t *out) {
  const Kernel &kernel = Kernel::of(handle);
  const auto &[info, native, variables] = *kernel.loaded();
  ze_kernel_properties_t &properties = cleared(out);
  const Size3 required = info.requiredGroupSize.value_or(Size3{});
  properties.numKernelArgs = info.parameters.size();
  properties.requiredGroupSizeX = required[0];
  properties.requiredGroupSizeY = required[1];
  properties.requiredGroupSizeZ = required[2];
  properties.requiredSubgroupSize = info.requiredSubGroupSize;
  properties.maxSubgroupSize = native->subGroupSize();
  properties.maxNumSubgroups = native->maxGroupItems() / native->subGroupSize();
  properties.localMemSize = info.localBytes;
  properties.privateMemSize = native->privateBytes();
  std::ranges::copy(uuidOf(info.name), properties.uuid.kid);
  std::ranges::copy(kernel.moduleUuid(), properties.uuid.mid);
  if (auto *preferred = findExtension<ze_kernel_preferred_group_size_properties_t>(
          properties.pNext, ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES))
    preferred->preferredMultiple = native->subGroupSize();
  if (auto *limit = findExtension<MaxGroupSize>(properties.pNext, MaxGroupSize::Type))
    limit->items = native->maxGroupItems();
}

void getName(ze_kernel_handle_t kernel, size_t *size, char *out) {
  answerString(size, out, Kernel::of(kernel).loaded()->info.name);
}

} // namespace

Kernel::Kernel(Module &module, std::string_view name)
    : moduleUuid_(uuidOf(module.spirv())), device_(module.device()), loaded_(module.load(name)),
      localBytes_(loaded_->info.parameters.size()) {
  const uint32_t required = loaded_->info.requiredSubGroupSize, actual = loaded_->native->subGroupSize();
  if (required != 0 && required != actual)
    refuse(ZE_RESULT_ERROR_INVALID_KERNEL_ATTRIBUTE_VALUE,
           "it requires sub-groups of " + std::to_string(required) + ", but would get " + std::to_string(actual));
  launch_.variables = loaded_->variables.get();
  launch_.arguments.resize(loaded_->info.argumentBytes);
  if (loaded_->info.requiredGroupSize)
    setGroupSize(*loaded_->info.requiredGroupSize);
}

void Kernel::refuse(ze_result_t result, const std::string &reason) const {
  throw Error(result, "kernel '" + loaded_->info.name + "': " + reason);
}

uint64_t Kernel::wordOf(Kind kind, const void *value) const {
  if (kind == Kind::Sampler)
    return Sampler::of(read<ze_sampler_handle_t>(nonNull(value))).bits;
  const Image &image = Image::of(read<ze_image_handle_t>(nonNull(value)));
  image.requireOn(device_);
  return reinterpret_cast<uintptr_t>(image.argument());
}

void Kernel::setArgument(uint32_t index, size_t bytes, const void *value) {
  const std::vector<ParameterInfo> &parameters = loaded_->info.parameters;
  if (index >= parameters.size())
    refuse(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX,
           "there is no parameter " + std::to_string(index) + "; it has " + std::to_string(parameters.size()));
  const ParameterInfo &parameter = parameters[index];
  if (parameter.kind == Kind::Local) {
    localBytes_[index] =
        std::min<uint64_t>(bytes, UINT32_MAX); // Larger sizes are refused too, and would overflow the sum.
    return;
  }
  if (bytes != parameter.size && (value || parameter.kind != Kind::Pointer))
    refuse(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE, "parameter " + std::to_string(index) + " has " +
                                                             std::to_string(parameter.size) + " bytes, not " +
                                                             std::to_string(bytes));
  std::byte *place = launch_.arguments.data() + parameter.offset;
  if (parameter.kind == Kind::Image || parameter.kind == Kind::Sampler) {
    const uint64_t word = wordOf(parameter.kind, value);
    std::memcpy(place, &word, sizeof word);
  } else if (value) {
    std::copy_n(static_cast<const std::byte *>(value), parameter.size, place);
  } else {
    std::fill_n(place, parameter.size, std::byte{});
  }
  localBytes_[index] = 0;
}

void Kernel::setGroupSize(Size3 size) {
  constexpr ze_result_t Invalid = ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  const std::optional<Size3> &required = loaded_->info.requiredGroupSize;
  if (required && size != *required)
    refuse(Invalid, "it requires groups of " + textOf(*required) + ", not " + textOf(size));
  const Size3 &limit = device_.info().maxGroupSize;
  for (size_t i = 0; i < 3; ++i)
    if (size[i] == 0 || size[i] > limit[i])
      refuse(Invalid, "a group of " + textOf(size) + " is not between 1x1x1 and " + textOf(limit));
  if (const uint32_t items = loaded_->native->maxGroupItems(); uint64_t{size[0]} * size[1] * size[2] > items)
    refuse(Invalid, "a group of " + textOf(size) + " has more than " + std::to_string(items) + " work-items");
  launch_.groupSize = size;
}

LaunchRequest Kernel::prepareLaunch(const DeviceObject &device) const {
  if (&device != &device_)
    refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT, "its module is for another device");
  LaunchRequest launch = launch_;
  for (size_t i = 0; i < localBytes_.size(); ++i) {
    if (!localBytes_[i])
      refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT, "argument " + std::to_string(i) + " has not been set");
    const ParameterInfo &parameter = loaded_->info.parameters[i];
    if (parameter.kind != Kind::Local)
      continue;
    const uint64_t offset = (launch.argumentLocalBytes + LocalAlignment - 1) / LocalAlignment * LocalAlignment;
    std::memcpy(&launch.arguments[parameter.offset], &offset, sizeof offset);
    launch.argumentLocalBytes = offset + *localBytes_[i];
  }
  requireLocalMemory(device_, loaded_->info, launch.argumentLocalBytes);
  return launch;
}

void fill(ze_kernel_dditable_t &table) {
  KRN_ENTRY(table, Kernel, Create, create);
  KRN_ENTRY(table, Kernel, Destroy, Kernel::destroy);
  KRN_ENTRY(table, Kernel, SetArgumentValue, setArgumentValue);
  KRN_ENTRY(table, Kernel, SetGroupSize, setGroupSize);
  KRN_ENTRY(table, Kernel, SuggestGroupSize, suggestGroupSize);
  KRN_ENTRY(table, Kernel, SuggestMaxCooperativeGroupCount, suggestCooperativeGroups);
  KRN_ENTRY(table, Kernel, SetCacheConfig, setCacheConfig);
  KRN_ENTRY(table, Kernel, SetIndirectAccess, setIndirectAccess);
  KRN_ENTRY(table, Kernel, GetIndirectAccess, getIndirectAccess);
  KRN_ENTRY(table, Kernel, GetProperties, getProperties);
  KRN_ENTRY(table, Kernel, GetName, getName);
}

void fill(ze_kernel_exp_dditable_t &table) { KRN_ENTRY(table, Kernel, SetGlobalOffsetExp, setGlobalOffset); }

} // namespace krn::driver::api
