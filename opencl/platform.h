// The one platform, and its devices.
#pragma once

#include "opencl/device.h"

namespace krn::opencl {

inline constexpr const char *Vendor = "krn", *FullProfile = "FULL_PROFILE";
inline constexpr cl_version NumericVersion = CL_MAKE_VERSION(3, 0, 0);
extern const char *const Version, *const DriverVersion;

class Platform : public Object<Platform, _cl_platform_id, CL_INVALID_PLATFORM> {
public:
  static Platform &instance();
  /// The default device is first. Throws unless `type` is valid and some device has it.
  static std::vector<cl_device_id> devices(cl_device_type type);
};

} // namespace krn::opencl
