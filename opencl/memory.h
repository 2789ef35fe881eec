// A memory object: a buffer, a sub-buffer or an image. Each is a run of bytes in some storage.
#pragma once

#include "opencl/storage.h"

#include <map>

namespace krn::opencl {

class MemoryObject;

/// The sides of a box of bytes or pixels. The layers of an array of images are the dimension after its last.
using Box = std::array<size_t, 3>;
inline Size sizeOf(const Box &box) { return {box[0], box[1], box[2]}; }

/// How the bytes of an image are pixels.
struct ImageLayout {
  cl_image_format format;
  size_t pixelBytes;
  Box size;
  Pitches pitches; ///< Never 0.

  Size bytes() const { return {size[0] * pixelBytes, size[1], size[2]}; }
};

/// All that a memory object is made from.
struct MemoryDescription {
  Ref<Context> context;
  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  cl_mem_flags flags = 0;
  size_t size = 0;
  void *hostPointer = nullptr; ///< With CL_MEM_USE_HOST_PTR.
  Properties<cl_mem_properties> properties;
  Ref<MemoryObject> parent; ///< Of a sub-buffer, or of an image that was made from another object.
  Ref<Storage> storage;
  size_t start = 0; ///< In the storage.
  std::optional<ImageLayout> image;

  /// Checks what every creating call takes, and fills in that much.
  static MemoryDescription checked(cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
                                   void *hostPointer);
  /// Gives it storage of its own.
  void allocate(size_t bytes, void *given);
  /// Gives it the bytes of another from `offset` on, and the flags that it does not state itself.
  void share(MemoryObject &other, size_t offset);
};

void checkFlags(cl_mem_flags flags);
void checkMapFlags(cl_map_flags flags);
void checkMigrationFlags(cl_mem_migration_flags flags);

struct Mapping {
  std::byte *address;
  Span span;
  bool isWritten;
};

class MemoryObject : public Object<MemoryObject, _cl_mem, CL_INVALID_MEM_OBJECT>, public MemoryDescription {
public:
  explicit MemoryObject(MemoryDescription description) : MemoryDescription(std::move(description)) {}
  ~MemoryObject() { callbacks.call(this); }

  // Each refuses an object of another context, or of the other kind.
  static MemoryObject &in(const Context &context, cl_mem handle);
  static MemoryObject &bufferIn(const Context &context, cl_mem handle);
  static MemoryObject &imageIn(const Context &context, cl_mem handle);

  void requireHostAccess(bool reads, bool writes) const;
  /// Where `count` of its bytes are in the storage, if it has them.
  Span spanOf(size_t offset, size_t count) const;
  Span whole() const { return spanOf(0, image ? image->pitches.span(image->bytes()) : size); }

  DestructorCallbacks<cl_mem> callbacks;
  std::mutex mutex; ///< For the next two.
  std::vector<Mapping> mappings;
  std::map<const DeviceObject *, Image> views; ///< What each device's kernels take for an image.
};

} // namespace krn::opencl
