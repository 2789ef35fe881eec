// The loader's table, and the three functions through which the loader finds it.
#include "opencl/entry.h"

namespace krn::opencl {

const Table &dispatchTable() {
  static const Table table = [] {
    Table calls{};
    for (auto add : {addAbsentCalls, addBufferCalls, addBuildCalls, addContextCalls, addDeviceCalls, addEventCalls,
                     addImageCalls, addKernelCalls, addKernelQueries, addLaunchCalls, addMapCalls, addPlatformCalls,
                     addProgramCalls, addQueueCalls, addSamplerCalls, addSvmCalls, addTransferCalls})
      add(calls);
    return calls;
  }();
  return table;
}

} // namespace krn::opencl

#define KRN_EXPORTED extern "C" __attribute__((visibility("default")))

using krn::opencl::dispatchTable;

KRN_EXPORTED cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id *platforms, cl_uint *countOut) {
  return dispatchTable().clGetPlatformIDs(room, platforms, countOut);
}

KRN_EXPORTED cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value,
                                      size_t *sizeOut) {
  return dispatchTable().clGetPlatformInfo(platform, name, size, value, sizeOut);
}

KRN_EXPORTED void *clGetExtensionFunctionAddress(const char *name) {
  return dispatchTable().clGetExtensionFunctionAddress(name);
}
