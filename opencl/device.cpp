// clGetDeviceInfo and the device's clock.
//
// Programs choose inline assembly and vendors' builtins by a device's vendor, so every device names krn as that.
#include "opencl/device.h"

#include "opencl/entry.h"
#include "opencl/platform.h"

#include <chrono>
#include <optional>

namespace krn::opencl {
namespace {

/// SPIR-V allows a function 255 parameters, and one may be libkrn's. Structs can take more bytes than we report.
constexpr cl_uint MostArguments = 254, MostArgumentsOfAKind = 128;
/// `constant` buffers are ordinary memory. Programs fill whatever this says, so it is modest.
constexpr cl_ulong ConstantBufferBytes = 64 << 20;

/// A variable's contents are part of the program's code, so a larger one works but is slow to build.
constexpr size_t GlobalVariableBytes = 1 << 20;

std::optional<Answer> identity(const DeviceObject &device, cl_device_info name) {
  switch (name) {
  case CL_DEVICE_TYPE: return device.type();
  case CL_DEVICE_NAME: return device.info.name;
  case CL_DEVICE_VENDOR: return Vendor;
  case CL_DEVICE_VENDOR_ID: return cl_uint{0};
  case CL_DEVICE_PLATFORM: return Platform::instance().handle();
  case CL_DEVICE_PROFILE: return FullProfile;
  case CL_DEVICE_VERSION: return Version;
  case CL_DEVICE_NUMERIC_VERSION: return NumericVersion;
  case CL_DRIVER_VERSION: return DriverVersion;
  case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return "v0000-01-01-00"; // none
  case CL_DEVICE_EXTENSIONS: return joinNames(device.offer.extensions);
  case CL_DEVICE_EXTENSIONS_WITH_VERSION: return device.offer.extensions;
  case CL_DEVICE_UUID_KHR: return device.capabilities.uuid;
  case CL_DRIVER_UUID_KHR: return std::array<char, CL_UUID_SIZE_KHR>{"krn"};
  case CL_DEVICE_LUID_VALID_KHR: return false;
  case CL_DEVICE_LUID_KHR: return std::array<cl_uchar, CL_LUID_SIZE_KHR>{};
  case CL_DEVICE_NODE_MASK_KHR: return cl_uint{0};
  case CL_DEVICE_REFERENCE_COUNT: return cl_uint{1};
  case CL_DEVICE_AVAILABLE:
  case CL_DEVICE_COMPILER_AVAILABLE:
  case CL_DEVICE_LINKER_AVAILABLE: return true;
  default: return std::nullopt;
  }
}

std::optional<Answer> execution(const DeviceObject &device, cl_device_info name) {
  const DeviceInfo &info = device.info;
  const std::vector<uint32_t> &subGroups = device.capabilities.subGroupSizes;
  switch (name) {
  case CL_DEVICE_MAX_COMPUTE_UNITS: return cl_uint{info.computeUnits};
  case CL_DEVICE_MAX_CLOCK_FREQUENCY: return cl_uint{device.capabilities.clockMegahertz};
  case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return cl_uint{3};
  case CL_DEVICE_MAX_WORK_ITEM_SIZES: return std::vector<size_t>(info.maxGroupSize.begin(), info.maxGroupSize.end());
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: return size_t{info.maxGroupItems};
  case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return size_t{info.simdWidth};
  case CL_DEVICE_MAX_NUM_SUB_GROUPS: // a kernel that is not vectorised has sub-groups of one
    return cl_uint{info.maxGroupItems / (device.isHost() || subGroups.empty() ? 1 : std::ranges::min(subGroups))};
  case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS: return !device.isHost();
  case CL_DEVICE_MAX_PARAMETER_SIZE: return size_t{std::min(device.capabilities.argumentBytes, MostArguments * 8)};
  case CL_DEVICE_PRINTF_BUFFER_SIZE: return size_t{device.capabilities.printfBytes};
  case CL_DEVICE_EXECUTION_CAPABILITIES: return cl_device_exec_capabilities{CL_EXEC_KERNEL};
  case CL_DEVICE_QUEUE_ON_HOST_PROPERTIES: return QueueProperties;
  case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return size_t{device.capabilities.nanosecondsPerTick};
  case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return true;
  default: return std::nullopt;
  }
}

std::optional<Answer> memory(const DeviceObject &device, cl_device_info name) {
  switch (name) {
  case CL_DEVICE_ADDRESS_BITS: return cl_uint{64};
  case CL_DEVICE_ENDIAN_LITTLE: return true;
  case CL_DEVICE_GLOBAL_MEM_SIZE: return cl_ulong{device.info.memoryBytes};
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return device.maxAllocationBytes();
  case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return cl_uint{BufferAlignment * 8};
  case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return cl_uint{BufferAlignment};
  case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return cl_device_mem_cache_type{CL_READ_WRITE_CACHE};
  case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE: return cl_ulong{device.capabilities.cacheBytes};
  case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE: return cl_uint{device.capabilities.cacheLineBytes};
  case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return ConstantBufferBytes;
  case CL_DEVICE_MAX_CONSTANT_ARGS: return MostArgumentsOfAKind;
  case CL_DEVICE_LOCAL_MEM_TYPE: return cl_device_local_mem_type(device.isHost() ? CL_GLOBAL : CL_LOCAL);
  case CL_DEVICE_LOCAL_MEM_SIZE: return cl_ulong{device.info.localBytes};
  case CL_DEVICE_ERROR_CORRECTION_SUPPORT: return device.capabilities.correctsErrors;
  case CL_DEVICE_HOST_UNIFIED_MEMORY: return device.isHost();
  case CL_DEVICE_SVM_CAPABILITIES: return cl_device_svm_capabilities{CL_DEVICE_SVM_COARSE_GRAIN_BUFFER};
  case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
  case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
  case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: return cl_uint{0}; // that of the type
  default: return std::nullopt;
  }
}

std::optional<Answer> images(const DeviceObject &device, cl_device_info name) {
  const Capabilities::Images &images = device.capabilities.images;
  const cl_uint writable = std::min(images.maxWriteArguments, MostArgumentsOfAKind);
  switch (name) {
  case CL_DEVICE_IMAGE_SUPPORT: return device.info.hasImages;
  case CL_DEVICE_MAX_SAMPLERS: return std::min(images.maxSamplers, MostArgumentsOfAKind);
  case CL_DEVICE_MAX_READ_IMAGE_ARGS: return std::min(images.maxReadArguments, MostArgumentsOfAKind);
  case CL_DEVICE_MAX_WRITE_IMAGE_ARGS: return writable;
  case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS: return device.offer.has("__opencl_c_read_write_images") ? writable : 0;
  case CL_DEVICE_IMAGE2D_MAX_WIDTH:
  case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return device.maxImageSize(CL_MEM_OBJECT_IMAGE2D)[0];
  case CL_DEVICE_IMAGE3D_MAX_WIDTH:
  case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
  case CL_DEVICE_IMAGE3D_MAX_DEPTH: return device.maxImageSize(CL_MEM_OBJECT_IMAGE3D)[0];
  case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return device.maxImageSize(CL_MEM_OBJECT_IMAGE1D_BUFFER)[0];
  case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return size_t{images.maxLayers};
  case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
  case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT: return cl_uint{device.info.hasImages}; // in pixels
  default: return std::nullopt;
  }
}

/// A kernel can name a rounding mode only in a conversion, and there it has them all.
cl_device_fp_config floatConfig(Capabilities::Floats floats) {
  return CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF |
         (floats.hasSubnormals ? CL_FP_DENORM : 0) | (floats.hasFusedMultiplyAdd ? CL_FP_FMA : 0);
}

std::optional<Answer> numbers(const DeviceObject &device, cl_device_info name) {
  const Capabilities &capabilities = device.capabilities;
  const bool hasHalves = device.offer.has("cl_khr_fp16"), hasDoubles = device.offer.has("cl_khr_fp64");
  // The lanes of a register are work-items, so to a kernel the machine is scalar.
  switch (name) {
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return cl_uint{1};
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF: return cl_uint{hasHalves};
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return cl_uint{hasDoubles};
  case CL_DEVICE_HALF_FP_CONFIG: return hasHalves ? floatConfig(capabilities.halves) : 0;
  case CL_DEVICE_SINGLE_FP_CONFIG: // exact division is done in doubles
    return floatConfig(capabilities.singles) | (hasDoubles ? CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT : 0);
  case CL_DEVICE_DOUBLE_FP_CONFIG: return hasDoubles ? floatConfig(capabilities.doubles) : 0;
  default: return std::nullopt;
  }
}

cl_device_atomic_capabilities atomics(const Offer &offer) {
  auto when = [&](std::string_view feature, cl_bitfield bit) { return offer.has(feature) ? bit : 0; };
  return CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
         when("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL) |
         when("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST) |
         when("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE) |
         when("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES);
}

Names spirvVersions(const DeviceInfo &info) {
  Names versions;
  for (unsigned minor = 0; minor <= info.spirvMinorVersion; ++minor)
    versions.push_back(named("SPIR-V", CL_MAKE_VERSION(1, minor, 0)));
  return versions;
}

std::optional<Answer> language(const DeviceObject &device, cl_device_info name) {
  auto openclC = [](unsigned major, unsigned minor) { return named("OpenCL C", CL_MAKE_VERSION(major, minor, 0)); };
  const Offer &offer = device.offer;
  switch (name) {
  case CL_DEVICE_OPENCL_C_VERSION: return "OpenCL C 1.2 krn"; // the highest of which all is supported
  case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR: return cl_version{CL_MAKE_VERSION(1, 2, 0)};
  case CL_DEVICE_OPENCL_C_ALL_VERSIONS: return Names{openclC(1, 0), openclC(1, 1), openclC(1, 2), openclC(3, 0)};
  case CL_DEVICE_OPENCL_C_FEATURES: return offer.features;
  case CL_DEVICE_ILS_WITH_VERSION: return spirvVersions(device.info);
  case CL_DEVICE_IL_VERSION: {
    Names versions;
    for (const cl_name_version &item : spirvVersions(device.info))
      versions.push_back(named("SPIR-V_1." + std::to_string(CL_VERSION_MINOR(item.version)), 0));
    return joinNames(versions);
  }
  case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES: return atomics(offer);
  case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: return atomics(offer) | CL_DEVICE_ATOMIC_ORDER_ACQ_REL;
  case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
  case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE:
    return size_t{offer.has("__opencl_c_program_scope_global_variables") ? GlobalVariableBytes : 0};
  case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT: return true;
  case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT: return offer.has("__opencl_c_generic_address_space");
  case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    return offer.has("__opencl_c_work_group_collective_functions");
  default: return std::nullopt;
  }
}

/// Of cl_ext_float_atomics, which the headers of Debian 12 do not have.
constexpr cl_device_info SingleAtomics = 0x4231, DoubleAtomics = 0x4232, HalfAtomics = 0x4233;

cl_bitfield floatAtomics(const Offer &offer, const std::string &type) {
  constexpr std::pair<const char *, int> Bits[] = {{"global_atomic_load_store", 0}, {"global_atomic_add", 1},
                                                   {"global_atomic_min_max", 2},    {"local_atomic_load_store", 16},
                                                   {"local_atomic_add", 17},        {"local_atomic_min_max", 18}};
  cl_bitfield bits = 0;
  for (auto [operation, bit] : Bits)
    bits |= cl_bitfield{offer.has("__opencl_c_ext_" + type + "_" + operation)} << bit;
  return bits;
}

/// The queries that extensions of the language add.
std::optional<Answer> extensions(const DeviceObject &device, cl_device_info name) {
  auto with = [&](std::string_view extension, const Answer &answer) {
    return device.offer.has(extension) ? std::optional(answer) : std::nullopt;
  };
  const std::vector<uint32_t> &subGroups = device.capabilities.subGroupSizes;
  switch (name) {
  case CL_DEVICE_SUB_GROUP_SIZES_INTEL:
    return with("cl_intel_required_subgroup_size", std::vector<size_t>(subGroups.begin(), subGroups.end()));
  case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
    return with("cl_khr_integer_dot_product", cl_bitfield{CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR |
                                                          CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR});
  case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
  case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR: // Level Zero promises no speed
    return with("cl_khr_integer_dot_product", cl_device_integer_dot_product_acceleration_properties_khr{});
  case SingleAtomics: return with("cl_ext_float_atomics", floatAtomics(device.offer, "fp32"));
  case DoubleAtomics: return with("cl_ext_float_atomics", floatAtomics(device.offer, "fp64"));
  case HalfAtomics: return with("cl_ext_float_atomics", floatAtomics(device.offer, "fp16"));
  default: return std::nullopt;
  }
}

/// What OpenCL 3.0 leaves optional, and we do not have.
std::optional<Answer> absent(const DeviceObject & /*device*/, cl_device_info name) {
  switch (name) {
  case CL_DEVICE_PIPE_SUPPORT: return false;
  case CL_DEVICE_MAX_PIPE_ARGS:
  case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
  case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
  case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
  case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
  case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
  case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
  case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return cl_uint{0};
  case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
  case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
  case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: return cl_bitfield{0};
  case CL_DEVICE_PARENT_DEVICE: return cl_device_id{};
  case CL_DEVICE_PARTITION_PROPERTIES:
  case CL_DEVICE_PARTITION_TYPE: return cl_device_partition_property{0};
  case CL_DEVICE_BUILT_IN_KERNELS: return "";
  case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return Names();
  default: return std::nullopt;
  }
}

Answer deviceInfo(cl_device_id handle, cl_device_info name) {
  const DeviceObject &device = DeviceObject::of(handle);
  for (auto topic : {identity, execution, memory, images, numbers, language, extensions, absent})
    if (std::optional<Answer> answer = topic(device, name))
      return *answer;
  throw Failure{CL_INVALID_VALUE};
}

/// A root device has no count of references.
void retainOrRelease(cl_device_id device) { DeviceObject::of(device); }

/// libkrn gives the times of commands by the host's clock, so that is the device's clock too.
void readClock(cl_device_id device, cl_ulong *time) {
  DeviceObject::of(device);
  require(time, CL_INVALID_VALUE);
  *time = std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void readBothClocks(cl_device_id device, cl_ulong *deviceTime, cl_ulong *hostTime) {
  readClock(device, deviceTime);
  require(hostTime, CL_INVALID_VALUE);
  *hostTime = *deviceTime;
}

} // namespace

cl_device_type DeviceObject::type() const {
  return isHost() ? CL_DEVICE_TYPE_CPU : info.type == DeviceType::Gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ACCELERATOR;
}

/// Programs allocate all that this says, so it leaves room for the rest of the machine, or for the driver.
cl_ulong DeviceObject::maxAllocationBytes() const {
  return std::min(info.maxAllocationBytes, info.memoryBytes / 8 * (isHost() ? 4 : 7));
}

std::array<size_t, 3> DeviceObject::maxImageSize(cl_mem_object_type type) const {
  constexpr size_t LargestPixel = 16;
  const Capabilities::Images &limits = capabilities.images;
  const size_t side = std::min(limits.maxLine, limits.maxPlaneSide);
  switch (type) {
  case CL_MEM_OBJECT_IMAGE1D: return {side, 1, 1};
  case CL_MEM_OBJECT_IMAGE1D_BUFFER: return {limits.maxBufferBytes / LargestPixel, 1, 1};
  case CL_MEM_OBJECT_IMAGE1D_ARRAY: return {side, limits.maxLayers, 1};
  case CL_MEM_OBJECT_IMAGE2D: return {side, side, 1};
  case CL_MEM_OBJECT_IMAGE2D_ARRAY: return {side, side, limits.maxLayers};
  default: return {limits.maxVolumeSide, limits.maxVolumeSide, limits.maxVolumeSide};
  }
}

void addDeviceCalls(Table &table) {
  table.clGetDeviceInfo = entry<deviceInfo>;
  table.clRetainDevice = table.clReleaseDevice = entry<retainOrRelease>;
  table.clRetainDeviceEXT = table.clReleaseDeviceEXT = entry<retainOrRelease>;
  table.clGetHostTimer = entry<readClock>;
  table.clGetDeviceAndHostTimer = entry<readBothClocks>;
}

} // namespace krn::opencl
