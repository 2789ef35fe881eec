// Making buffers and sub-buffers, and what all memory objects answer.
#include "opencl/memory.h"

#include "opencl/entry.h"

#include <bit>

namespace krn::opencl {
namespace {

constexpr cl_mem_flags KernelAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags HostAccess = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags Origin = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

cl_mem createBufferWithProperties(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                  size_t size, void *hostPointer) {
  MemoryDescription buffer = MemoryDescription::checked(context, properties, flags, hostPointer);
  auto canHold = [&](const DeviceObject &device) { return size <= device.maxAllocationBytes(); };
  require(size != 0 && buffer.context->anyDevice(canHold), CL_INVALID_BUFFER_SIZE);
  buffer.size = size;
  buffer.allocate(size, hostPointer);
  return MemoryObject::create(std::move(buffer));
}

cl_mem createBuffer(cl_context context, cl_mem_flags flags, size_t size, void *hostPointer) {
  return createBufferWithProperties(context, nullptr, flags, size, hostPointer);
}

cl_mem createSubBuffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void *info) {
  MemoryObject &parent = MemoryObject::of(handle);
  require(!parent.image && !parent.parent, CL_INVALID_MEM_OBJECT);
  require(type == CL_BUFFER_CREATE_TYPE_REGION && info, CL_INVALID_VALUE);
  checkFlags(flags);
  const auto [offset, size] = *static_cast<const cl_buffer_region *>(info);
  parent.spanOf(offset, size);
  MemoryDescription part{.context = parent.context, .flags = flags, .size = size};
  part.share(parent, offset);
  require(size != 0, CL_INVALID_BUFFER_SIZE);
  require(offset % BufferAlignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  return MemoryObject::create(std::move(part));
}

Answer memoryInfo(cl_mem handle, cl_mem_info name) {
  MemoryObject &memory = MemoryObject::of(handle);
  const std::lock_guard lock(memory.mutex);
  switch (name) {
  case CL_MEM_TYPE: return memory.type;
  case CL_MEM_FLAGS: return memory.flags;
  case CL_MEM_SIZE: return memory.size;
  case CL_MEM_HOST_PTR: return memory.hostPointer;
  case CL_MEM_MAP_COUNT: return cl_uint(memory.mappings.size());
  case CL_MEM_REFERENCE_COUNT: return memory.references();
  case CL_MEM_CONTEXT: return memory.context->handle();
  case CL_MEM_ASSOCIATED_MEMOBJECT: return memory.parent ? memory.parent->handle() : nullptr;
  case CL_MEM_OFFSET: return memory.image ? 0 : memory.start;
  case CL_MEM_USES_SVM_POINTER: return memory.storage->isSvm();
  case CL_MEM_PROPERTIES: return memory.properties.words;
  default: throw Failure{CL_INVALID_VALUE};
  }
}

void addCallback(cl_mem memory, DestructorCallbacks<cl_mem>::Function function, void *data) {
  MemoryObject::of(memory).callbacks.add(function, data);
}

} // namespace

void checkFlags(cl_mem_flags flags) {
  const bool isOneOfEach = std::popcount(flags & KernelAccess) <= 1 && std::popcount(flags & HostAccess) <= 1 &&
                           (!(flags & CL_MEM_USE_HOST_PTR) || (flags & Origin) == CL_MEM_USE_HOST_PTR);
  require(isOneOfEach && !(flags & ~(KernelAccess | HostAccess | Origin)), CL_INVALID_VALUE);
}

void checkMapFlags(cl_map_flags flags) {
  require(flags == CL_MAP_WRITE_INVALIDATE_REGION || !(flags & ~cl_map_flags{CL_MAP_READ | CL_MAP_WRITE}),
          CL_INVALID_VALUE);
}

void checkMigrationFlags(cl_mem_migration_flags flags) {
  require(!(flags & ~cl_bitfield{CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED}),
          CL_INVALID_VALUE);
}

MemoryDescription MemoryDescription::checked(cl_context context, const cl_mem_properties *properties,
                                             cl_mem_flags flags, void *hostPointer) {
  MemoryDescription description{
      .context = Context::of(context).ref(), .flags = flags, .properties = {properties, {}, CL_INVALID_PROPERTY}};
  checkFlags(flags);
  requireList(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR), hostPointer, CL_INVALID_HOST_PTR);
  return description;
}

void MemoryDescription::allocate(size_t bytes, void *given) {
  storage = std::make_shared<Storage>(*context, bytes, flags, given);
  hostPointer = flags & CL_MEM_USE_HOST_PTR ? given : nullptr;
}

void MemoryDescription::share(MemoryObject &other, size_t offset) {
  // It may give up rights that the other has, and claim no more.
  const cl_mem_flags kernel = flags & KernelAccess, host = flags & HostAccess;
  const cl_mem_flags theirKernel = other.flags & KernelAccess, theirHost = other.flags & HostAccess;
  require(!(flags & Origin), CL_INVALID_VALUE);
  require(!kernel || !theirKernel || theirKernel == CL_MEM_READ_WRITE || kernel == theirKernel, CL_INVALID_VALUE);
  require(!host || !theirHost || host == CL_MEM_HOST_NO_ACCESS || host == theirHost, CL_INVALID_VALUE);
  flags = (kernel ? kernel : theirKernel) | (host ? host : theirHost) | (other.flags & Origin);
  parent = other.ref();
  storage = other.storage;
  start = other.start + offset;
  hostPointer = other.hostPointer ? static_cast<std::byte *>(other.hostPointer) + offset : nullptr;
}

MemoryObject &MemoryObject::in(const Context &context, cl_mem handle) {
  MemoryObject &memory = of(handle);
  context.requireSame(*memory.context);
  return memory;
}

MemoryObject &MemoryObject::bufferIn(const Context &context, cl_mem handle) {
  require(!of(handle).image, CL_INVALID_MEM_OBJECT);
  return in(context, handle);
}

MemoryObject &MemoryObject::imageIn(const Context &context, cl_mem handle) {
  require(of(handle).image.has_value(), CL_INVALID_MEM_OBJECT);
  return in(context, handle);
}

void MemoryObject::requireHostAccess(bool reads, bool writes) const {
  const cl_mem_flags forbidding =
      CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0) | (writes ? CL_MEM_HOST_READ_ONLY : 0);
  require(!(flags & forbidding), CL_INVALID_OPERATION);
}

Span MemoryObject::spanOf(size_t offset, size_t count) const {
  require(offset <= size && count <= size - offset, CL_INVALID_VALUE);
  return {start + offset, start + offset + count};
}

void addBufferCalls(Table &table) {
  table.clCreateBuffer = entry<createBuffer>;
  table.clCreateBufferWithProperties = entry<createBufferWithProperties>;
  table.clCreateSubBuffer = entry<createSubBuffer>;
  table.clRetainMemObject = entry<MemoryObject::retain>;
  table.clReleaseMemObject = entry<MemoryObject::release>;
  table.clGetMemObjectInfo = entry<memoryInfo>;
  table.clSetMemObjectDestructorCallback = entry<addCallback>;
}

} // namespace krn::opencl
