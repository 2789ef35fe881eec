// clCreateContext and its kin.
#include "opencl/context.h"

#include "opencl/entry.h"
#include "opencl/platform.h"

#include <krn/diagnosis.h>

namespace krn::opencl {
namespace {

Properties<cl_context_properties> checked(const cl_context_properties *list) {
  Properties<cl_context_properties> properties(list, {CL_CONTEXT_PLATFORM, CL_CONTEXT_INTEROP_USER_SYNC},
                                               CL_INVALID_PROPERTY);
  if (const cl_context_properties *platform = properties.find(CL_CONTEXT_PLATFORM))
    require(reinterpret_cast<cl_platform_id>(*platform) == Platform::instance().handle(), CL_INVALID_PLATFORM);
  require(cl_ulong(properties.valueOr(CL_CONTEXT_INTEROP_USER_SYNC, CL_FALSE)) <= CL_TRUE, CL_INVALID_PROPERTY);
  return properties;
}

cl_context create(const cl_context_properties *list, cl_uint count, const cl_device_id *handles, Context::Notify notify,
                  void *data) {
  Properties<cl_context_properties> properties = checked(list);
  require(count != 0 && handles && (notify || !data), CL_INVALID_VALUE);
  Devices devices;
  for (cl_device_id handle : std::span(handles, count))
    if (std::ranges::count(devices, &DeviceObject::of(handle)) == 0)
      devices.push_back(&DeviceObject::of(handle));
  return Context::create(std::move(devices), std::move(properties), notify, data);
}

cl_context createFromType(const cl_context_properties *list, cl_device_type type, Context::Notify notify, void *data) {
  checked(list);
  require(notify || !data, CL_INVALID_VALUE);
  const std::vector<cl_device_id> devices = Platform::devices(type);
  return create(list, devices.size(), devices.data(), notify, data);
}

Answer contextInfo(cl_context handle, cl_context_info name) {
  const Context &context = Context::of(handle);
  switch (name) {
  case CL_CONTEXT_REFERENCE_COUNT: return context.references();
  case CL_CONTEXT_NUM_DEVICES: return cl_uint(context.devices.size());
  case CL_CONTEXT_DEVICES: return handlesOf(context.devices);
  case CL_CONTEXT_PROPERTIES: return context.properties.words;
  default: throw Failure{CL_INVALID_VALUE};
  }
}

void addCallback(cl_context context, DestructorCallbacks<cl_context>::Function function, void *data) {
  Context::of(context).callbacks.add(function, data);
}

} // namespace

std::vector<cl_device_id> handlesOf(const Devices &devices) { return {devices.begin(), devices.end()}; }

Context::Context(Devices given, Properties<cl_context_properties> properties, Notify notify, void *notifyData)
    : devices(std::move(given)), properties(std::move(properties)), notify_(notify), notifyData_(notifyData) {
  for (const DeviceObject *device : devices)
    (device->isHost() ? places_[HostPlace] : places_.emplace_back()).device = device;
}

DeviceObject &Context::device(cl_device_id handle) const {
  require(std::ranges::count(devices, handle) != 0, CL_INVALID_DEVICE);
  return DeviceObject::of(handle);
}

Place Context::placeOf(const Device &device) const {
  for (Place place = HostPlace + 1; place < places_.size(); ++place)
    if (places_[place].device->device == device)
      return place;
  return HostPlace;
}

const Queue *Context::queueFor(Place place) {
  Owner &owner = places_[place];
  const std::lock_guard lock(mutex_);
  if (!owner.queue && owner.device)
    owner.queue.emplace(owner.device->device);
  return owner.queue ? &*owner.queue : nullptr;
}

void Context::report(const std::exception_ptr &failure) const noexcept {
  statusOf([&] {
    const std::string message = messageOf(failure);
    if (!message.empty() && areChecksRequested())
      tellUser(message);
    if (!message.empty() && notify_)
      notify_(message.c_str(), nullptr, 0, notifyData_);
  });
}

void addContextCalls(Table &table) {
  table.clCreateContext = entry<create>;
  table.clCreateContextFromType = entry<createFromType>;
  table.clRetainContext = entry<Context::retain>;
  table.clReleaseContext = entry<Context::release>;
  table.clGetContextInfo = entry<contextInfo>;
  table.clSetContextDestructorCallback = entry<addCallback>;
}

} // namespace krn::opencl
