// Memory that kernels read and write. A Queue allocates it.
#pragma once

#include <krn/api.h>
#include <krn/types.h>

#include <memory>
#include <span>

namespace krn {

enum class MemoryKind {
  Device, ///< Fastest for kernels. The host reaches it by copying or mapping.
  Host,   ///< Stays in the host's memory, where kernels reach it too.
  Shared, ///< Moves to whichever side uses it.
};

/// A range of bytes within an allocation, which it keeps alive. By default, empty.
class KRN_API Memory {
public:
  Memory() = default;

  size_t bytes() const { return bytes_; }
  /// As kernels and Level Zero see it.
  void *address() const { return address_; }
  /// The same address, or an Error for device memory.
  void *hostAddress() const;

protected:
  /// `count` elements of `elementBytes` each, from element `first`; an Error if they do not fit.
  Memory part(size_t first, size_t count, size_t elementBytes) const;

private:
  friend runtime::Access;
  std::shared_ptr<runtime::Allocation> allocation_;
  std::byte *address_ = nullptr;
  size_t bytes_ = 0;
};

/// Memory seen as an array. The host may use the elements of a host or shared buffer while no command does.
template <typename T>
class Buffer : public Memory {
public:
  Buffer() = default;
  /// The same bytes as another type.
  explicit Buffer(Memory memory) : Memory(std::move(memory)) {}

  size_t size() const { return bytes() / sizeof(T); }
  /// Part of it, sharing its memory.
  Buffer slice(size_t first, size_t count) const { return Buffer(part(first, count, sizeof(T))); }

  T *data() const { return static_cast<T *>(hostAddress()); }
  std::span<T> span() const { return {data(), size()}; }
  T *begin() const { return data(); }
  T *end() const { return data() + size(); }
  /// Checks the kind of memory each time; in a hot loop, index `span()`.
  T &operator[](size_t index) const { return data()[index]; }
};

/// The argument for a `local` pointer: that many bytes for each work-group.
struct Local {
  size_t bytes;
};

template <typename T>
Local local(size_t count) {
  return {count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T)};
}

} // namespace krn
