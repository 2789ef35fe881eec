// Coarse-grained shared virtual memory. It is libkrn's shared memory, which the host and the devices reach at one
// address, so mapping and migrating it only keep their place in the queue. transfers.cpp copies and fills it.
#include "opencl/entry.h"
#include "opencl/kernel.h"
#include "opencl/queue.h"

#include <bit>

namespace krn::opencl {
namespace {

using Waits = const cl_event *;

void *allocateOrThrow(Context &context, cl_svm_mem_flags flags, size_t size, size_t alignment) {
  constexpr cl_svm_mem_flags Access = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
  auto isTooSmall = [&](const DeviceObject &device) { return size > device.maxAllocationBytes(); };
  require(!(flags & ~Access) && std::popcount(flags) <= 1 && std::popcount(alignment) <= 1, CL_INVALID_VALUE);
  require(size != 0 && !context.anyDevice(isTooSmall), CL_INVALID_BUFFER_SIZE);
  // The CPU reaches any device's shared memory, but one GPU does not reach another's.
  require(context.placeCount() <= 2, CL_INVALID_OPERATION);

  alignment = std::max(alignment, BufferAlignment);
  const Bytes padded(context.queueFor(context.placeCount() - 1)->shared<std::byte>(size + alignment - BufferAlignment));
  const size_t skipped = -reinterpret_cast<uintptr_t>(padded.address()) % alignment;
  return context.svm.add(padded.part({skipped, skipped + size}));
}

void *CL_API_CALL allocate(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  void *address = nullptr;
  statusOf([&] { address = allocateOrThrow(Context::of(context), flags, size, alignment); });
  return address;
}

void CL_API_CALL release(cl_context context, void *address) {
  statusOf([&] { Context::of(context).svm.remove(address); });
}

void enqueueRelease(cl_command_queue handle, cl_uint addressCount, void **addresses,
                    void(CL_CALLBACK *function)(cl_command_queue, cl_uint, void **, void *), void *data, cl_uint count,
                    Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  requireList(addressCount, addresses);
  std::vector<void *> list(addresses, addresses + addressCount);
  auto work = [owner = queue.ref(), list, function, data](const Queue &own) mutable {
    own.barrier().wait(); // a GPU may still be running the commands before this one
    if (function)
      function(owner.get(), list.size(), list.data(), data);
    else
      for (void *address : list)
        owner->context->svm.remove(address);
    return Event();
  };
  queue.enqueue({CL_COMMAND_SVM_FREE, Pace::Long, work}, {count, waits, event});
}

void map(cl_command_queue handle, cl_bool blocks, cl_map_flags flags, void *address, size_t size, cl_uint count,
         Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  checkMapFlags(flags);
  require(address && size != 0, CL_INVALID_VALUE);
  queue.enqueue({CL_COMMAND_SVM_MAP, blocks ? Pace::Blocking : Pace::Short}, {count, waits, event});
}

void unmap(cl_command_queue handle, void *address, cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  require(address, CL_INVALID_VALUE);
  queue.enqueue({CL_COMMAND_SVM_UNMAP}, {count, waits, event});
}

void migrate(cl_command_queue handle, cl_uint addressCount, const void **addresses, const size_t *sizes,
             cl_mem_migration_flags flags, cl_uint count, Waits waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  checkMigrationFlags(flags);
  require(addressCount != 0 && addresses, CL_INVALID_VALUE);
  for (cl_uint index = 0; index < addressCount; ++index)
    require(addresses[index] && (!sizes || sizes[index] <= queue.context->svm.from(addresses[index]).size()),
            CL_INVALID_VALUE);
  queue.enqueue({CL_COMMAND_SVM_MIGRATE_MEM}, {count, waits, event});
}

void setArgument(cl_kernel handle, cl_uint index, const void *address) {
  KernelObject &kernel = KernelObject::of(handle);
  require(index < kernel.arguments.size(), CL_INVALID_ARG_INDEX);
  const ParameterInfo::Kind kind = kernel.info().parameters[index].kind;
  require(kind == ParameterInfo::Kind::GlobalPointer || kind == ParameterInfo::Kind::ConstantPointer,
          CL_INVALID_ARG_VALUE);
  require(!address || kernel.program->context->svm.from(address).address(), CL_INVALID_ARG_VALUE);
  kernel.arguments[index] = {.isSet = true, .svmAddress = address};
}

/// libkrn sees for itself that a kernel follows stored pointers, so there is nothing to note.
void setExecutionInfo(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void *value) {
  KernelObject::of(handle);
  if (name == CL_KERNEL_EXEC_INFO_SVM_PTRS)
    return require((value || size == 0) && size % sizeof(void *) == 0, CL_INVALID_VALUE);
  require(name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && value && size == sizeof(cl_bool), CL_INVALID_VALUE);
  require(*static_cast<const cl_bool *>(value) == CL_FALSE, CL_INVALID_OPERATION);
}

} // namespace

void *SvmAllocations::add(const Bytes &bytes) {
  const std::lock_guard lock(mutex_);
  allocations_.emplace(bytes.address(), bytes);
  return bytes.address();
}

void SvmAllocations::remove(const void *address) {
  decltype(allocations_)::node_type gone; // after the lock, since freeing may wait for a GPU
  const std::lock_guard lock(mutex_);
  gone = allocations_.extract(address);
}

Bytes SvmAllocations::from(const void *address) const {
  const std::lock_guard lock(mutex_);
  const auto found = allocations_.lower_bound(address);
  if (found == allocations_.end())
    return {};
  const Bytes &whole = found->second;
  const size_t offset = static_cast<const std::byte *>(address) - whole.address();
  return offset <= whole.size() ? whole.part({offset, whole.size()}) : Bytes();
}

void addSvmCalls(Table &table) {
  table.clSVMAlloc = allocate;
  table.clSVMFree = release;
  table.clEnqueueSVMFree = entry<enqueueRelease>;
  table.clEnqueueSVMMap = entry<map>;
  table.clEnqueueSVMUnmap = entry<unmap>;
  table.clEnqueueSVMMigrateMem = entry<migrate>;
  table.clSetKernelArgSVMPointer = entry<setArgument>;
  table.clSetKernelExecInfo = entry<setExecutionInfo>;
}

} // namespace krn::opencl
