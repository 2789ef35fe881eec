// Which code stands for each of libkrn's exceptions.
#include "opencl/failure.h"

#include <krn/task.h>

#include <level_zero/ze_api.h>

#include <cstdio>

namespace krn::opencl {

cl_int codeOf(const std::exception_ptr &failure) noexcept {
  try {
    std::rethrow_exception(failure);
  } catch (const Failure &own) {
    return own.code;
  } catch (const Cancelled &) {
    return CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
  } catch (const DriverError &error) {
    return error.result() == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ? CL_MEM_OBJECT_ALLOCATION_FAILURE
           : error.result() == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ? CL_OUT_OF_HOST_MEMORY
                                                                  : CL_OUT_OF_RESOURCES;
  } catch (const std::bad_alloc &) {
    return CL_OUT_OF_HOST_MEMORY;
  } catch (...) {
    return CL_OUT_OF_RESOURCES;
  }
}

std::string messageOf(const std::exception_ptr &failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception &error) {
    return error.what();
  } catch (...) {
    return {};
  }
}

void tellUser(const std::string &message) { std::fprintf(stderr, "krn: %s\n", message.c_str()); }

} // namespace krn::opencl
