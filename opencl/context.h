// A context: some devices, and the places in which their memory objects can be.
#pragma once

#include "opencl/device.h"
#include "opencl/svm.h"

#include <krn/queue.h>

#include <optional>

namespace krn::opencl {

using Devices = std::vector<DeviceObject *>;
std::vector<cl_device_id> handlesOf(const Devices &devices);

/// Numbers the memories of a context: the host's, and then one for each device that has its own.
using Place = size_t;
inline constexpr Place HostPlace = 0;

class Context : public Object<Context, _cl_context, CL_INVALID_CONTEXT> {
public:
  using Notify = void(CL_CALLBACK *)(const char *, const void *, size_t, void *);

  Context(Devices devices, Properties<cl_context_properties> properties, Notify notify, void *notifyData);
  ~Context() { callbacks.call(this); }

  /// Refuses a device that is not one of the context's.
  DeviceObject &device(cl_device_id handle) const;
  void requireSame(const Context &other) const { require(this == &other, CL_INVALID_CONTEXT); }
  template <typename Test>
  bool anyDevice(Test test) const {
    return std::ranges::any_of(devices, [&](const DeviceObject *device) { return test(*device); });
  }

  size_t placeCount() const { return places_.size(); }
  Place placeOf(const Device &device) const;
  /// For allocating in a place, and for copies that belong to no command. Null for the host's if no device is the CPU.
  const Queue *queueFor(Place place);

  /// Gives the program the words that go with a code.
  void report(const std::exception_ptr &failure) const noexcept;

  const Devices devices;
  const Properties<cl_context_properties> properties;
  DestructorCallbacks<cl_context> callbacks;
  SvmAllocations svm;

private:
  struct Owner {
    const DeviceObject *device = nullptr;
    std::optional<Queue> queue;
  };

  const Notify notify_;
  void *const notifyData_;
  std::mutex mutex_;
  std::vector<Owner> places_{1};
};

} // namespace krn::opencl
