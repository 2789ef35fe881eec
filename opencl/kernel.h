// A kernel object: a kernel of libkrn's for each device, and the arguments that have been set.
#pragma once

#include "opencl/memory.h"
#include "opencl/program.h"

namespace krn::opencl {

/// One argument. The kind of its parameter says which member counts.
struct Setting {
  bool isSet = false, hasMemory = false;
  std::string value; ///< As bytes.
  size_t localBytes = 0;
  Sampler sampler;
  std::weak_ptr<MemoryObject> memory; ///< An argument does not keep its object alive.
  const void *svmAddress = nullptr;
};

class KernelObject : public Object<KernelObject, _cl_kernel, CL_INVALID_KERNEL> {
public:
  struct Code {
    DeviceObject *device;
    Kernel kernel;
    KernelLimits limits;
    bool hidesArguments;
  };

  KernelObject(Ref<ProgramObject> program, std::vector<Code> codes);
  ~KernelObject() { --program->kernelCount; }

  /// Null stands for the only device.
  const Code &codeFor(cl_device_id device, cl_int otherwise = CL_INVALID_DEVICE) const;
  const KernelInfo &info() const { return codes.front().kernel.info(); }
  /// Of its variables, and of the arguments as they are set.
  size_t localBytes(const Code &code) const;

  const Ref<ProgramObject> program;
  const std::vector<Code> codes;  ///< For the devices that have an executable.
  std::vector<Setting> arguments; ///< The program must not set them from two threads at once.
};

} // namespace krn::opencl
