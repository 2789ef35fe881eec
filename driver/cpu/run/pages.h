// Memory straight from the operating system.
#pragma once

#include "driver/error.h"

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

namespace krn::driver::cpu {

/// Owns zeroed pages, which take up no memory until they are touched.
class Pages {
public:
  Pages() = default;
  explicit Pages(uint64_t bytes) : size_(bytes) {
    void *mapped = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
      throw Error(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, "cannot get " + std::to_string(bytes) + " bytes of memory");
    data_ = static_cast<std::byte *>(mapped);
  }
  Pages(Pages &&other) noexcept { *this = std::move(other); }
  Pages &operator=(Pages &&other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Pages() {
    if (data_)
      munmap(data_, size_);
  }

  std::byte *data() const { return data_; }
  uint64_t size() const { return size_; }

private:
  std::byte *data_ = nullptr;
  uint64_t size_ = 0;
};

} // namespace krn::driver::cpu
