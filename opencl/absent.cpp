// The calls of the optional features and extensions that we report as absent. The loader calls whatever is in its
// table, so each needs an entry, which gives the code that the specification names for that case.
#include "opencl/entry.h"
#include "opencl/program.h"
#include "opencl/queue.h"

namespace krn::opencl {
namespace {

void check(cl_device_id device) { DeviceObject::of(device); }
void check(cl_context context) { Context::of(context); }
void check(cl_command_queue queue) { CommandQueue::of(queue); }
void check(cl_program program) { ProgramObject::of(program); }
void check(const void * /*other*/) {}

/// Fills the entry with a function that checks its first argument, and then fails with `Code`.
template <cl_int Code, typename Result, typename First, typename... Rest>
void refuse(Result(CL_API_CALL *&slot)(First, Rest...)) {
  slot = [](First first, [[maybe_unused]] Rest... rest) {
    const cl_int status = statusOf([&] {
      check(first);
      throw Failure{Code};
    });
    if constexpr (std::is_same_v<Result, cl_int>) {
      return status;
    } else {
      if (cl_int *statusOut = std::get<sizeof...(Rest) - 1>(std::tuple(rest...)))
        *statusOut = status;
      return Result();
    }
  };
}

template <cl_int Code, typename... Slots>
void refuseAll(Slots &...slots) {
  (refuse<Code>(slots), ...);
}

cl_program createFromBuiltInKernels(cl_context handle, cl_uint count, const cl_device_id *devices, const char *) {
  const Context &context = Context::of(handle);
  for (cl_uint index = 0; devices && index < count; ++index)
    context.device(devices[index]);
  throw Failure{CL_INVALID_VALUE};
}

} // namespace

void addAbsentCalls(Table &table) {
  table.clCreateProgramWithBuiltInKernels = entry<createFromBuiltInKernels>;
  refuseAll<CL_INVALID_VALUE>(table.clCreateSubDevices, table.clCreateSubDevicesEXT);
  refuseAll<CL_INVALID_MEM_OBJECT>(table.clGetPipeInfo);
  refuseAll<CL_INVALID_OPERATION>(table.clCreatePipe, table.clSetDefaultDeviceCommandQueue, table.clEnqueueNativeKernel,
                                  table.clSetProgramReleaseCallback, table.clSetCommandQueueProperty);

  // Sharing with OpenGL and EGL, for which no context was made.
  refuseAll<CL_INVALID_CONTEXT>(
      table.clCreateFromGLBuffer, table.clCreateFromGLTexture, table.clCreateFromGLTexture2D,
      table.clCreateFromGLTexture3D, table.clCreateFromGLRenderbuffer, table.clEnqueueAcquireGLObjects,
      table.clEnqueueReleaseGLObjects, table.clCreateEventFromGLsyncKHR, table.clCreateFromEGLImageKHR,
      table.clEnqueueAcquireEGLObjectsKHR, table.clEnqueueReleaseEGLObjectsKHR, table.clCreateEventFromEGLSyncKHR);
  refuseAll<CL_INVALID_GL_OBJECT>(table.clGetGLObjectInfo, table.clGetGLTextureInfo);
  refuseAll<CL_INVALID_OPERATION>(table.clGetGLContextInfoKHR);
}

} // namespace krn::opencl
