// Images and samplers.
#pragma once

#include "driver/api/driver.h"
#include "driver/builtins/image_descriptor.h"

namespace krn::driver::api {

/// One block of device memory: the descriptor, and then the pixels, unless `shape` already has some.
class Image : public Handled<Image, ze_image_handle_t> {
public:
  Image(DeviceObject &device, const ImageDescriptor &shape);

  const ImageDescriptor &descriptor() const { return descriptor_; }
  uint64_t id() const { return id_; }
  /// The address at which kernels find the descriptor.
  const void *argument() const { return block_.get(); }
  void requireOn(const DeviceObject &device) const {
    require(&device == &device_, ZE_RESULT_ERROR_INVALID_ARGUMENT, "the image belongs to another device");
  }

private:
  struct Release {
    Device *device;
    void operator()(void *block) const noexcept;
  };

  static inline std::atomic<uint64_t> count_ = 0;

  const uint64_t id_ = ++count_;
  DeviceObject &device_;
  ImageDescriptor descriptor_;
  std::unique_ptr<void, Release> block_;
};

struct Sampler : Handled<Sampler, ze_sampler_handle_t> {
  uint64_t bits;
  explicit Sampler(uint64_t bits) : bits(bits) {}
};

} // namespace krn::driver::api
