// Turns a failure into a result code, and keeps its explanation.
#include "driver/api/entry.h"

#include "support/variables.h"

#include <cstdio>

namespace krn::driver::api {
namespace {

// A plain array, because it must work without memory, and while the thread's destructors run.
thread_local char failure[2048];

} // namespace

ze_result_t recordFailure(const char *entryPoint) noexcept {
  ze_result_t result = ZE_RESULT_ERROR_UNKNOWN;
  try {
    throw;
  } catch (const Error &error) {
    result = error.result();
    copyName(failure, error.what());
  } catch (const std::bad_alloc &) {
    result = ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
    copyName(failure, "out of host memory");
  } catch (const std::exception &error) {
    copyName(failure, error.what());
  }
  if (variables::isOn("KRN_DRIVER_DEBUG"))
    std::fprintf(stderr, "krn driver: %s failed with %#x: %s\n", entryPoint, result, failure);
  return result;
}

const char *lastFailure() { return failure; }

} // namespace krn::driver::api
