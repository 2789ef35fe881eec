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

static std::string subjectOf(const KernelState &kernel, const DeviceState &device) {
  FieldWriter fields;
  fields << ir::print(*ir::cloneModule(*kernel.program.parts.ir, kernel.function)) << device.info.name;
  return digest(fields.bytes());
}

static std::string keyOf(const std::string &subject, const ir::Size3 &globalSize) {
  return digest((FieldWriter() << subject << globalSize).bytes());
}

static Tuning load(const std::string &key) {
  auto disk = DiskCache::fromEnvironment();
  std::string bytes = disk ? disk->load(Kind, key).value_or("") : "";
  FieldReader fields(bytes);
  Tuning tuning;
  for (auto *choice : {&tuning.candidate.coarsening, &tuning.groupSize})
    if (ir::Size3 size = fields.triple(); size[0] && size[1] && size[2])
      *choice = size;
  return tuning;
}

struct Tunings::Answers {
  std::string subject;
  ForkSafeMutex mutex;
  std::map<ir::Size3, Tuning> bySize;
};

Tuning Tunings::find(const ir::Size3 &globalSize) {
  const DelayFork delayFork;
  std::call_once(hasAnswers_, [&] {
    answers_ = std::make_shared<Answers>();
    answers_->subject = subjectOf(kernel_, device_);
    if (!kernel_.summary().observesGroup)
      return;
    static ForkSafeMutex mutex;
    static auto &earlier = *new std::map<std::string, std::shared_ptr<Answers>>;
    std::lock_guard lock(mutex);
    answers_ = earlier.try_emplace(answers_->subject, answers_).first->second;
  });

  constexpr size_t MaxLookUps = 64; // a size that never repeats must not cost a visit to the disk each time
  std::lock_guard lock(answers_->mutex);
  auto &bySize = answers_->bySize;
  if (auto known = bySize.find(globalSize); known != bySize.end())
    return known->second;
  return bySize.size() == MaxLookUps ? Tuning() : bySize[globalSize] = load(keyOf(answers_->subject, globalSize));
}

bool storeTuning(const KernelState &kernel, const DeviceState &device, const ir::Size3 &globalSize,
                 const Tuning &tuning) {
  FieldWriter fields;
  fields << tuning.candidate.coarsening.value_or(ir::Size3{}) << tuning.groupSize.value_or(ir::Size3{});
  auto disk = DiskCache::fromEnvironment();
  return disk && disk->store(Kind, keyOf(subjectOf(kernel, device), globalSize), fields.bytes());
}

} // namespace krn::runtime
