// The loader takes its list of drivers from one environment variable, once. We set that around zeInit and put it back.

#include "runtime/device/drivers.h"

#include "support/own_driver.h"

#include <cstdlib>
#include <optional>

namespace krn::runtime {
namespace {

constexpr const char *DriverList = "ZE_ENABLE_ALT_DRIVERS";
// The variable replaces the loader's own list, so we repeat that. Those that are not installed are skipped.
constexpr const char *SystemDrivers = "libze_intel_gpu.so.1,libze_intel_gpu_legacy1.so.1";

class ScopedVariable {
public:
  ScopedVariable(const char *name, const std::string &value) : name_(name) {
    if (const char *old = std::getenv(name))
      old_ = old;
    setenv(name, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable &) = delete;
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

private:
  const char *name_;
  std::optional<std::string> old_;
};

} // namespace

std::vector<ze_driver_handle_t> startDrivers() {
  const char *chosen = std::getenv(DriverList);
  std::string list = chosen && *chosen ? chosen : SystemDrivers;
  if (list.find(OwnDriver) == std::string::npos)
    list += "," + ownDriverPath();
  ScopedVariable variable(DriverList, list);

  uint32_t count = 0;
  if (zeInit(0) != ZE_RESULT_SUCCESS || zeDriverGet(&count, nullptr) != ZE_RESULT_SUCCESS)
    return {};
  std::vector<ze_driver_handle_t> drivers(count);
  if (zeDriverGet(&count, drivers.data()) != ZE_RESULT_SUCCESS)
    return {};
  return drivers;
}

} // namespace krn::runtime
