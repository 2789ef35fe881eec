// A program: what it was made from, and what has been built of it for each device.
#pragma once

#include "opencl/context.h"
#include "opencl/spirv_constants.h"

#include <krn/binary.h>

namespace krn::opencl {

struct Build {
  cl_build_status status = CL_BUILD_NONE;
  std::string options, log;
  bool hidesArguments = false;
  std::optional<Binary> binary; ///< Of an executable, only once the program has asked for it.
  std::optional<Program> executable;
};

class ProgramObject : public Object<ProgramObject, _cl_program, CL_INVALID_PROGRAM> {
public:
  enum class Origin { Source, Spirv, Binaries, Linking };

  ProgramObject(Context &context, Devices devices, Origin origin, std::string text = {})
      : context(context.ref()), devices(std::move(devices)), origin(origin), text(std::move(text)),
        builds(this->devices.size()) {}

  /// Refuses a device that is not one of the program's. Needs the lock.
  Build &buildFor(cl_device_id device);
  /// Of the first device that has one. Needs the lock.
  const Program &anyExecutable() const;

  const Ref<Context> context;
  const Devices devices;
  const Origin origin;
  const std::string text; ///< The source or the SPIR-V.

  std::mutex mutex;          ///< For the rest.
  std::vector<Build> builds; ///< By device.
  SpirvConstants constants;
  std::atomic<unsigned> kernelCount = 0; ///< Of the kernel objects that were made from it and still exist.
};

} // namespace krn::opencl
