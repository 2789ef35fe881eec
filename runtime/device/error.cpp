// The text of a DriverError.

#include <krn/error.h>

#include <level_zero/ze_api.h>
#include <llvm/ADT/StringExtras.h>

namespace krn {

// clang-format off
#define ROW(name) {ZE_RESULT_ERROR_##name, "ZE_RESULT_ERROR_" #name},
static constexpr std::pair<ze_result_t, const char *> ResultNames[] = {
    {ZE_RESULT_NOT_READY, "ZE_RESULT_NOT_READY"},
    ROW(DEVICE_LOST) ROW(OUT_OF_HOST_MEMORY) ROW(OUT_OF_DEVICE_MEMORY) ROW(MODULE_BUILD_FAILURE)
    ROW(MODULE_LINK_FAILURE) ROW(DEVICE_REQUIRES_RESET) ROW(DEVICE_IN_LOW_POWER_STATE) ROW(INSUFFICIENT_PERMISSIONS)
    ROW(NOT_AVAILABLE) ROW(DEPENDENCY_UNAVAILABLE) ROW(UNINITIALIZED) ROW(UNSUPPORTED_VERSION)
    ROW(UNSUPPORTED_FEATURE) ROW(INVALID_ARGUMENT) ROW(INVALID_NULL_HANDLE) ROW(HANDLE_OBJECT_IN_USE)
    ROW(INVALID_NULL_POINTER) ROW(INVALID_SIZE) ROW(UNSUPPORTED_SIZE) ROW(UNSUPPORTED_ALIGNMENT)
    ROW(INVALID_SYNCHRONIZATION_OBJECT) ROW(INVALID_ENUMERATION) ROW(UNSUPPORTED_ENUMERATION)
    ROW(UNSUPPORTED_IMAGE_FORMAT) ROW(INVALID_NATIVE_BINARY) ROW(INVALID_GLOBAL_NAME) ROW(INVALID_KERNEL_NAME)
    ROW(INVALID_FUNCTION_NAME) ROW(INVALID_GROUP_SIZE_DIMENSION) ROW(INVALID_GLOBAL_WIDTH_DIMENSION)
    ROW(INVALID_KERNEL_ARGUMENT_INDEX) ROW(INVALID_KERNEL_ARGUMENT_SIZE) ROW(INVALID_KERNEL_ATTRIBUTE_VALUE)
    ROW(INVALID_MODULE_UNLINKED) ROW(INVALID_COMMAND_LIST_TYPE) ROW(OVERLAPPING_REGIONS) ROW(UNKNOWN)
};
#undef ROW
// clang-format on

static std::string resultName(uint32_t result) {
  for (const auto &[code, name] : ResultNames)
    if (code == result)
      return name;
  return "result 0x" + llvm::utohexstr(result);
}

DriverError::DriverError(const char *call, uint32_t result, const std::string &detail)
    : Error(call + (" failed with " + resultName(result)) + (detail.empty() ? "" : ": " + detail)), call_(call),
      result_(result) {}

} // namespace krn
