// zeContext*.
#include "driver/api/context.h"

#include "driver/api/image.h"
#include "driver/api/memory.h"
#include "driver/api/tables.h"

namespace krn::driver::api {
namespace {

void createEx(ze_driver_handle_t driver, const ze_context_desc_t *description, uint32_t count,
              ze_device_handle_t *handles, ze_context_handle_t *context) {
  std::vector<DeviceObject *> devices = Driver::of(driver).devices();
  requireAtMost(nonNull(description)->flags, ZE_CONTEXT_FLAG_TBD);
  require(handles || count == 0, ZE_RESULT_ERROR_INVALID_SIZE, "there is a count of devices but no devices");
  if (count != 0)
    devices.clear();
  for (ze_device_handle_t handle : std::span(handles, count)) {
    devices.push_back(&DeviceObject::of(handle));
    require(devices.back()->driver.handle() == driver, ZE_RESULT_ERROR_INVALID_ARGUMENT,
            "the device belongs to another driver");
  }
  Context::create(context, std::move(devices));
}

void create(ze_driver_handle_t driver, const ze_context_desc_t *description, ze_context_handle_t *context) {
  createEx(driver, description, 0, nullptr, context);
}

void getStatus(ze_context_handle_t context) {
  for (const DeviceObject *device : Context::of(context).devices())
    device->requireAlive();
}

// All memory is resident whenever a device needs it, so these have only their arguments to check.

void setMemoryResidency(ze_context_handle_t context, ze_device_handle_t device, void *memory, size_t bytes) {
  checkAccess(Context::of(context).device(device), memory, bytes);
}

void setImageResidency(ze_context_handle_t context, ze_device_handle_t device, ze_image_handle_t image) {
  Image::of(image).requireOn(Context::of(context).device(device));
}

} // namespace

Context::~Context() { freeAll(*this); }

DeviceObject &Context::device(ze_device_handle_t handle) const {
  DeviceObject &device = DeviceObject::of(handle);
  require(std::ranges::count(devices_, &device) != 0, ZE_RESULT_ERROR_INVALID_ARGUMENT,
          "the device is not one of the context's");
  return device;
}

void fill(ze_context_dditable_t &table) {
  KRN_ENTRY(table, Context, Create, create);
  KRN_ENTRY(table, Context, CreateEx, createEx);
  KRN_ENTRY(table, Context, Destroy, Context::destroy);
  KRN_ENTRY(table, Context, GetStatus, getStatus);
  KRN_ENTRY(table, Context, MakeMemoryResident, setMemoryResidency);
  KRN_ENTRY(table, Context, EvictMemory, setMemoryResidency);
  KRN_ENTRY(table, Context, MakeImageResident, setImageResidency);
  KRN_ENTRY(table, Context, EvictImage, setImageResidency);
}

} // namespace krn::driver::api
