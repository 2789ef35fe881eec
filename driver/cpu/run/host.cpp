// Asks Linux about the processor and the memory.
#include "driver/cpu/run/host.h"

#include "driver/cpu/run/kernel.h"
#include "support/variables.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>

namespace krn::driver::cpu {
namespace {

/// Of the third-level caches that these cores reach. sysconf may count those of other cores too.
uint64_t cacheBytes(const std::vector<unsigned> &cores) {
  if (const std::optional<uint64_t> forced = variables::number("KRN_CPU_CACHE"))
    return *forced;
  uint64_t bytes = 0;
  std::set<std::string> seen;
  for (const unsigned core : cores) {
    const std::string folder = "/sys/devices/system/cpu/cpu" + std::to_string(core) + "/cache/index3/";
    std::string sharers;
    uint64_t kibibytes = 0;
    if (std::ifstream(folder + "shared_cpu_list") >> sharers && seen.insert(sharers).second &&
        std::ifstream(folder + "size") >> kibibytes)
      bytes += kibibytes << 10;
  }
  return bytes ? bytes : std::max({0L, sysconf(_SC_LEVEL2_CACHE_SIZE), sysconf(_SC_LEVEL3_CACHE_SIZE)});
}

} // namespace

DeviceInfo describeHost(const Machine &machine, const Cores &cores) {
  DeviceInfo info{.name = machine.cpu, .target = machine.key()};
  std::ifstream cpuInfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuInfo, line) && !line.empty();) {
    const llvm::StringRef key = llvm::StringRef(line).split(':').first.trim();
    const llvm::StringRef value = llvm::StringRef(line).split(':').second.trim();
    if (key == "model name")
      info.name = value.str();
    else if (key == "vendor_id")
      info.vendorId = value == "GenuineIntel" ? 0x8086 : value == "AuthenticAMD" ? 0x1022 : 0;
    else if (key == "cpu MHz")
      value.split('.').first.getAsInteger(10, info.clockMegahertz);
  }
  std::ranges::copy(llvm::StringRef("krn host cpu"), info.uuid.begin());
  info.computeUnits = cores.threads;
  info.simdWidth = machine.forcedWidth.value_or(machine.lanes);
  info.maxGroupItems = MaxGroupItems;
  info.maxGroupSize = {MaxGroupItems, MaxGroupItems, MaxGroupItems};
  info.maxGroupCount = {UINT32_MAX, UINT32_MAX, UINT32_MAX};
  info.maxLocalBytes = 256 << 10;
  info.memoryBytes = uint64_t{1} * sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  info.cacheBytes = cacheBytes(cores.numbers);
  info.printfBytes = llvm::alignDown(info.memoryBytes / 4, 4096); // Only the pages that are written take up memory.
  return info;
}

} // namespace krn::driver::cpu
