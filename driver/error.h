// How the inside of the driver fails. Each entry point turns this into its result code.
#pragma once

#include <level_zero/ze_api.h>

#include <stdexcept>
#include <string>

namespace krn::driver {

class Error : public std::runtime_error {
public:
  Error(ze_result_t result, const std::string &message) : std::runtime_error(message), result_(result) {}
  ze_result_t result() const { return result_; }

private:
  ze_result_t result_;
};

} // namespace krn::driver
