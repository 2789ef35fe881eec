// The buffer is a FaultRecord, and then for the checks the size of each argument in bytes.

#include "runtime/queue/fault_buffer.h"

#include "ir/fault.h"
#include "runtime/memory/memory.h"

#include <cstring>

namespace krn::runtime {

static size_t bytesFor(size_t parameters) { return sizeof(ir::FaultRecord) + parameters * sizeof(uint64_t); }

// A work-item claims the record with an atomic, which Intel's discrete GPUs cannot do in host memory.
FaultBuffer::FaultBuffer(const std::shared_ptr<DeviceState> &device, size_t parameters)
    : memory_(allocate(device, device->hasHostAtomics ? MemoryKind::Host : MemoryKind::Shared, bytesFor(parameters))) {}

bool FaultBuffer::hasRoomFor(size_t parameters) const { return bytesFor(parameters) <= memory_.bytes(); }

void *FaultBuffer::arm(const KernelInfo &kernel, std::span<const Operand> arguments) {
  kernel_ = &kernel;
  auto *record = new (memory_.address()) ir::FaultRecord{};
  auto *sizes = reinterpret_cast<uint64_t *>(record + 1);
  for (const Operand &argument : arguments)
    *sizes++ = argument.bytes;
  return record;
}

std::optional<KernelFault> FaultBuffer::take() {
  auto &record = *static_cast<ir::FaultRecord *>(memory_.address());
  if (!record.failed)
    return std::nullopt;
  std::string text(record.message, strnlen(record.message, sizeof(record.message)));
  for (int detail : {0, 1})
    if (size_t at = text.rfind(detail ? "{1}" : "{0}"); at != std::string::npos)
      text.replace(at, 3, std::to_string(record.details[detail]));
  std::array<uint64_t, 3> id{record.workItem[0], record.workItem[1], record.workItem[2]};
  record = {};
  return KernelFault(text + ", in work-item (" + std::to_string(id[0]) + ", " + std::to_string(id[1]) + ", " +
                         std::to_string(id[2]) + ") of kernel '" + kernel_->name + "'",
                     id);
}

} // namespace krn::runtime
