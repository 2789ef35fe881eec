// Mapping and migrating. A map shows the host's copy, which on the CPU is the only one, so there it moves nothing.
#include "opencl/entry.h"
#include "opencl/image.h"
#include "opencl/region.h"

namespace krn::opencl {
namespace {

Pace paceOfMove(const CommandQueue &queue, size_t bytes, bool isBlocking = false) {
  return queue.paceOf(queue.context->placeCount() == 1 ? 0 : bytes, true, isBlocking);
}

void *map(CommandQueue &queue, cl_command_type type, const Region &region, cl_bool blocks, cl_map_flags flags,
          const Dependencies &dependencies) {
  const bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
  checkMapFlags(flags);
  MemoryObject &memory = *region.memory;
  memory.requireHostAccess(flags & CL_MAP_READ, flags & ~cl_map_flags{CL_MAP_READ});
  const Mapping mapping{memory.storage->hostAddress() + region.span.begin, region.span, flags != CL_MAP_READ};

  auto work = [region, discards](const Queue &own) {
    if (!discards || region.hasGaps())
      region.memory->storage->acquire(own, region.span, Use::Read, HostPlace);
    return Event();
  };
  queue.enqueue({type, paceOfMove(queue, region.bytes(), blocks), work}, dependencies);
  const std::lock_guard lock(memory.mutex);
  memory.mappings.push_back(mapping);
  return mapping.address;
}

void *mapBuffer(cl_command_queue handle, cl_mem buffer, cl_bool blocks, cl_map_flags flags, size_t offset, size_t size,
                cl_uint count, const cl_event *waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region region = Region::ofBuffer(MemoryObject::bufferIn(*queue.context, buffer), offset, {size, 1, 1});
  require(size != 0, CL_INVALID_VALUE);
  return map(queue, CL_COMMAND_MAP_BUFFER, region, blocks, flags, {count, waits, event});
}

void *mapImage(cl_command_queue handle, cl_mem image, cl_bool blocks, cl_map_flags flags, const size_t *origin,
               const size_t *box, size_t *rowPitch, size_t *slicePitch, cl_uint count, const cl_event *waits,
               cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Region region = Region::ofImage(queue, image, origin, box);
  require(rowPitch && (slicePitch || slicePitchOf(*region.memory) == 0), CL_INVALID_VALUE);
  *rowPitch = region.pitches.row;
  if (slicePitch)
    *slicePitch = slicePitchOf(*region.memory);
  return map(queue, CL_COMMAND_MAP_IMAGE, region, blocks, flags, {count, waits, event});
}

Mapping takeMapping(MemoryObject &memory, void *address) {
  const std::lock_guard lock(memory.mutex);
  const auto found = std::ranges::find(memory.mappings, address, &Mapping::address);
  require(found != memory.mappings.end(), CL_INVALID_VALUE);
  const Mapping mapping = *found;
  memory.mappings.erase(found);
  return mapping;
}

void unmap(cl_command_queue handle, cl_mem object, void *address, cl_uint count, const cl_event *waits,
           cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  const Ref<MemoryObject> memory = MemoryObject::in(*queue.context, object).ref();
  const Mapping mapping = takeMapping(*memory, address);
  auto work = [memory, mapping](const Queue &own) {
    if (mapping.isWritten) {
      memory->storage->acquire(own, mapping.span, Use::Overwrite, HostPlace);
      memory->storage->refresh(own, mapping.span);
    }
    return Event();
  };
  try {
    queue.enqueue({CL_COMMAND_UNMAP_MEM_OBJECT, paceOfMove(queue, mapping.span.size()), work}, {count, waits, event});
  } catch (...) {
    const std::lock_guard lock(memory->mutex);
    memory->mappings.push_back(mapping);
    throw;
  }
}

void migrate(cl_command_queue handle, cl_uint objectCount, const cl_mem *handles, cl_mem_migration_flags flags,
             cl_uint count, const cl_event *waits, cl_event *event) {
  CommandQueue &queue = CommandQueue::of(handle);
  checkMigrationFlags(flags);
  require(objectCount != 0 && handles, CL_INVALID_VALUE);
  std::vector<Ref<MemoryObject>> objects;
  size_t bytes = 0;
  for (cl_mem object : std::span(handles, objectCount))
    bytes += objects.emplace_back(MemoryObject::in(*queue.context, object).ref())->size;
  const Place place = flags & CL_MIGRATE_MEM_OBJECT_HOST ? HostPlace : queue.context->placeOf(queue.device.device);
  const Use use = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED ? Use::Overwrite : Use::Read;
  auto work = [objects, place, use](const Queue &own) {
    for (const Ref<MemoryObject> &memory : objects)
      memory->storage->acquire(own, memory->whole(), use, place);
    return Event();
  };
  queue.enqueue({CL_COMMAND_MIGRATE_MEM_OBJECTS, paceOfMove(queue, bytes), work}, {count, waits, event});
}

} // namespace

void addMapCalls(Table &table) {
  table.clEnqueueMapBuffer = entry<mapBuffer>;
  table.clEnqueueMapImage = entry<mapImage>;
  table.clEnqueueUnmapMemObject = entry<unmap>;
  table.clEnqueueMigrateMemObjects = entry<migrate>;
}

} // namespace krn::opencl
