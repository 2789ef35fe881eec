// A tuning is only advice, so its key leaves out the file's name and the builds of the compiler and the driver: a host
// program finds what the tool stored.

#include "runtime/launch/tuning.h"

#include "ir/clone.h"
#include "ir/text.h"
#include "runtime/cache/disk_cache.h"
#include "runtime/device/device.h"
#include "support/fields.h"

namespace krn::runtime {

static constexpr const char *Kind = "tuning";

static std::string keyOf(const KernelState &kernel, const DeviceState &device, const ir::Size3 &globalSize) {
  FieldWriter fields;
  fields << ir::print(*ir::cloneModule(*kernel.program.parts.ir, kernel.function)) << device.info.name << globalSize;
  return digest(fields.bytes());
}

Tuning loadTuning(const KernelState &kernel, const DeviceState &device, const ir::Size3 &globalSize) {
  auto disk = DiskCache::fromEnvironment();
  std::string bytes = disk ? disk->load(Kind, keyOf(kernel, device, globalSize)).value_or("") : "";
  FieldReader fields(bytes);
  Tuning tuning;
  for (auto *choice : {&tuning.coarsening, &tuning.groupSize})
    if (ir::Size3 size = fields.triple(); size[0] && size[1] && size[2])
      *choice = size;
  return tuning;
}

bool storeTuning(const KernelState &kernel, const DeviceState &device, const ir::Size3 &globalSize,
                 const Tuning &tuning) {
  FieldWriter fields;
  fields << tuning.coarsening.value_or(ir::Size3{}) << tuning.groupSize.value_or(ir::Size3{});
  auto disk = DiskCache::fromEnvironment();
  return disk && disk->store(Kind, keyOf(kernel, device, globalSize), fields.bytes());
}

} // namespace krn::runtime
