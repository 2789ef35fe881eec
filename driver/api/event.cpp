// zeEventPool* and zeEvent*. Every event is visible to the host and to all devices, whatever scope it asks for.
#include "driver/api/event.h"

#include "driver/api/context.h"
#include "driver/api/tables.h"

namespace krn::driver::api {
namespace {

/// The second is the flag for mapped timestamps, of version 1.6.
constexpr ze_event_pool_flags_t TimedPool = ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | 0x8;

struct EventPool : Handled<EventPool, ze_event_pool_handle_t> {
  ze_context_handle_t context;
  ze_event_pool_desc_t description;
  EventPool(ze_context_handle_t context, const ze_event_pool_desc_t &description)
      : context(context), description(description) {}
};

void createPool(ze_context_handle_t context, const ze_event_pool_desc_t *description, uint32_t deviceCount,
                ze_device_handle_t *devices, ze_event_pool_handle_t *pool) {
  Context::of(context);
  requireAtMost(nonNull(description)->flags,
                0xF); // A pool that is for sharing works in this process, and has no handle.
  require(description->count != 0, ZE_RESULT_ERROR_INVALID_SIZE, "a pool cannot be empty");
  require(devices || deviceCount == 0, ZE_RESULT_ERROR_INVALID_SIZE, "there is a count of devices but no devices");
  EventPool::create(pool, context, *description);
}

void getContext(ze_event_pool_handle_t pool, ze_context_handle_t *out) { *nonNull(out) = EventPool::of(pool).context; }
void getFlags(ze_event_pool_handle_t pool, uint32_t *out) { *nonNull(out) = EventPool::of(pool).description.flags; }

void create(ze_event_pool_handle_t handle, const ze_event_desc_t *description, ze_event_handle_t *event) {
  const ze_event_pool_desc_t &pool = EventPool::of(handle).description;
  requireAtMost(nonNull(description)->signal | description->wait, 0x7);
  require(description->index < pool.count, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the index is outside the pool");
  Event::create(event, pool.flags & TimedPool ? Timing::On : Timing::Off, handle, *description);
}

void getPool(ze_event_handle_t event, ze_event_pool_handle_t *out) { *nonNull(out) = Event::of(event).pool; }
void getSignalScope(ze_event_handle_t event, uint32_t *out) { *nonNull(out) = Event::of(event).description.signal; }
void getWaitScope(ze_event_handle_t event, uint32_t *out) { *nonNull(out) = Event::of(event).description.wait; }

void hostSignal(ze_event_handle_t event) { Event::of(event).signal->arm({}); }
void hostReset(ze_event_handle_t event) { Event::of(event).signal->clear(); }
bool hostSynchronize(ze_event_handle_t event, uint64_t timeout) { return Event::of(event).signal->wait(timeout); }
bool queryStatus(ze_event_handle_t event) { return hostSynchronize(event, 0); }

bool queryKernelTimestamp(ze_event_handle_t event, ze_kernel_timestamp_result_t *out) {
  nonNull(out);
  const std::optional<ze_kernel_timestamp_result_t> times = Event::of(event).signal->timestamps();
  if (times)
    *out = *times;
  return times.has_value();
}

} // namespace

void fill(ze_event_pool_dditable_t &table) {
  KRN_ENTRY(table, EventPool, Create, createPool);
  KRN_ENTRY(table, EventPool, Destroy, EventPool::destroy);
  KRN_LATER_ENTRY(table.pfnCloseIpcHandle, 2, 9, zeEventPoolGetContextHandle, getContext);
  KRN_LATER_ENTRY(table.pfnCloseIpcHandle, 3, 9, zeEventPoolGetFlags, getFlags);
}

void fill(ze_event_dditable_t &table) {
  KRN_ENTRY(table, Event, Create, create);
  KRN_ENTRY(table, Event, Destroy, Event::destroy);
  KRN_ENTRY(table, Event, HostSignal, hostSignal);
  KRN_ENTRY(table, Event, HostReset, hostReset);
  KRN_ENTRY(table, Event, HostSynchronize, hostSynchronize);
  KRN_ENTRY(table, Event, QueryStatus, queryStatus);
  KRN_ENTRY(table, Event, QueryKernelTimestamp, queryKernelTimestamp);
  KRN_LATER_ENTRY(table.pfnQueryKernelTimestamp, 2, 9, zeEventGetEventPool, getPool);
  KRN_LATER_ENTRY(table.pfnQueryKernelTimestamp, 3, 9, zeEventGetSignalScope, getSignalScope);
  KRN_LATER_ENTRY(table.pfnQueryKernelTimestamp, 4, 9, zeEventGetWaitScope, getWaitScope);
}

} // namespace krn::driver::api
