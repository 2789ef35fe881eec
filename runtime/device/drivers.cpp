// The loader takes its list of drivers from one environment variable, once. We set that around zeInit and put it back.

#include "runtime/device/drivers.h"

#include "runtime/device/ze_call.h"
#include "support/own_driver.h"

#include <llvm/ADT/StringRef.h>

#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>

namespace krn::runtime {
namespace {

constexpr const char *IntelDriver = "libze_intel_gpu.so.1";
// The variable replaces the loader's own list, so we repeat that. Those that are not installed are skipped.
constexpr const char *SystemDrivers =
    "libze_intel_gpu.so.1,libze_intel_gpu_legacy1.so.1,libze_intel_vpu.so.1,libze_intel_npu.so.1";

/// setenv may free the array that another thread is reading. This swaps in a changed copy, and frees nothing.
class ScopedVariable {
public:
  ScopedVariable(const std::string &name, const std::string &value) : prefix_(name + "=") {
    for (char **entry = environ; entry && *entry && !oldEntry_; ++entry)
      oldEntry_ = std::string_view(*entry).starts_with(prefix_) ? *entry : nullptr;
    static auto &entry = *new std::string;
    replaceEntry((entry = prefix_ + value).data());
  }
  ScopedVariable(const ScopedVariable &) = delete;
  ~ScopedVariable() { replaceEntry(oldEntry_); }

private:
  void replaceEntry(char *replacement) const {
    static auto &arrays = *new std::vector<std::vector<char *>>;
    std::vector<char *> &entries = arrays.emplace_back();
    for (char **entry = environ; entry && *entry; ++entry)
      if (!std::string_view(*entry).starts_with(prefix_))
        entries.push_back(*entry);
    if (replacement)
      entries.push_back(replacement);
    entries.push_back(nullptr);
    __atomic_store_n(&environ, entries.data(), __ATOMIC_RELEASE);
  }

  std::string prefix_;
  char *oldEntry_ = nullptr;
};

/// One of the functions that our driver has beyond Level Zero's, or null if none of these drivers is ours.
template <typename Function>
Function *ownFunction(const std::vector<ze_driver_handle_t> &drivers, const char *name) {
  for (ze_driver_handle_t driver : drivers)
    if (void *address = nullptr;
        KRN_ZE_RESULT(zeDriverGetExtensionFunctionAddress, driver, name, &address) == ZE_RESULT_SUCCESS)
      return reinterpret_cast<Function *>(address);
  return nullptr;
}

std::vector<ze_driver_handle_t> startDrivers() {
  const CallingLoader calling;
  ScopedVariable variable(DriverListVariable, driverList());

  uint32_t count = 0;
  if (zeInit(0) != ZE_RESULT_SUCCESS || zeDriverGet(&count, nullptr) != ZE_RESULT_SUCCESS)
    return {};
  std::vector<ze_driver_handle_t> drivers(count);
  if (zeDriverGet(&count, drivers.data()) != ZE_RESULT_SUCCESS)
    return {};
  return drivers;
}

[[gnu::constructor]] void watchForksFromTheStart() { watchForks(); }

} // namespace

std::string driverList() {
  const char *chosen = std::getenv(DriverListVariable);
  const std::string list = chosen && *chosen ? chosen : SystemDrivers;
  return list.find(OwnDriver) == std::string::npos ? list + "," + ownDriverPath() : list;
}

const std::vector<ze_driver_handle_t> &startedDrivers() {
  const DelayFork delayFork;
  static const auto &drivers = *[] {
    const LoadingDrivers loading;
    auto *started = new std::vector(startDrivers());
    if (auto *share = ownFunction<decltype(Compiling::useGate)>(*started, "krnDriverUseExitGate"))
      share(Compiling::ownGate());
    watchForksFirst();
    return started;
  }();
  return drivers;
}

std::string missingNvidiaDevices() {
  auto *ask = ownFunction<const char *()>(startedDrivers(), "krnDriverMissingDevices");
  return ask ? llvm::StringRef(ask()).rtrim().str() : "";
}

std::string missingIntelDevices() {
  if (driverList().find(IntelDriver) == std::string::npos)
    return std::string("Intel: ") + DriverListVariable + " does not name its driver, " + IntelDriver;
  if (!dlopen(IntelDriver, RTLD_LAZY | RTLD_LOCAL))
    return std::string("Intel: its Level Zero driver is not installed (") + dlerror() + ")";
  return "Intel: its driver shows no GPU; if there is one, this user needs access to /dev/dri/renderD*";
}

void stopDriversProfile() {
  if (auto *stop = ownFunction<void()>(startedDrivers(), "krnDriverStopProfile"))
    stop();
}

} // namespace krn::runtime
