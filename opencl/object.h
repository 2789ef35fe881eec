// What all of OpenCL's objects share: the loader's table, a tag that finds bad handles, and a count of references.
#pragma once

#include "opencl/failure.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace krn::opencl {

const cl_icd_dispatch &dispatchTable();

struct Handle {
  const cl_icd_dispatch *dispatch = &dispatchTable(); ///< The loader expects it first.
  volatile cl_int tag = 0;                            ///< Volatile, or the destructor's store would be dropped.
};

} // namespace krn::opencl

struct _cl_platform_id : krn::opencl::Handle {};
struct _cl_device_id : krn::opencl::Handle {};
struct _cl_context : krn::opencl::Handle {};
struct _cl_command_queue : krn::opencl::Handle {};
struct _cl_mem : krn::opencl::Handle {};
struct _cl_sampler : krn::opencl::Handle {};
struct _cl_program : krn::opencl::Handle {};
struct _cl_kernel : krn::opencl::Handle {};
struct _cl_event : krn::opencl::Handle {};

namespace krn::opencl {

/// How objects and commands keep each other alive. These do not show in the count that the program sees.
template <typename T>
using Ref = std::shared_ptr<T>;

/// `Invalid` is the code for a handle that is not a `Self`.
template <typename Self, typename Struct, cl_int Invalid>
class Object : public Struct, public std::enable_shared_from_this<Self> {
public:
  Object() { this->tag = Tag; }
  Object(const Object &) = delete;
  ~Object() { this->tag = 0; }

  static Self &of(Struct *handle, cl_int otherwise = Invalid) {
    require(handle && handle->tag == Tag, otherwise);
    return static_cast<Self &>(*handle);
  }
  Struct *handle() { return this; }
  Ref<Self> ref() { return this->shared_from_this(); }

  /// A new object, with the one reference that the program gets.
  template <typename... Arguments>
  static Struct *create(Arguments &&...arguments) {
    return std::make_shared<Self>(std::forward<Arguments>(arguments)...)->publish();
  }
  /// Gives the program a reference.
  Struct *publish() {
    const std::lock_guard lock(countMutex_);
    if (references_++ == 0)
      self_ = ref();
    return this;
  }

  static void retain(Struct *handle) { of(handle).publish(); }
  static void release(Struct *handle) {
    Object &object = of(handle);
    Ref<Self> last; // goes after the lock
    const std::lock_guard lock(object.countMutex_);
    require(object.references_ != 0, Invalid);
    if (--object.references_ == 0)
      last = std::move(object.self_);
  }
  cl_uint references() const { return references_; }

private:
  static constexpr cl_int Tag = 0x6B726E00 - Invalid;

  std::mutex countMutex_;
  std::atomic<cl_uint> references_ = 0;
  Ref<Self> self_; ///< While the program has a reference.
};

/// What the program wants called when an object goes.
template <typename HandleType>
class DestructorCallbacks {
public:
  using Function = void(CL_CALLBACK *)(HandleType, void *);

  void add(Function function, void *data) {
    require(function, CL_INVALID_VALUE);
    const std::lock_guard lock(mutex_);
    callbacks_.emplace_back(function, data);
  }
  /// The latest first.
  void call(HandleType handle) const {
    for (size_t index = callbacks_.size(); index-- > 0;)
      callbacks_[index].first(handle, callbacks_[index].second);
  }

private:
  std::mutex mutex_;
  std::vector<std::pair<Function, void *>> callbacks_;
};

/// A list of names and values that ends with 0, as the program gave it.
template <typename Word>
class Properties {
public:
  Properties() = default;
  /// `otherwise` is the code for a name that is not known, or comes twice.
  Properties(const Word *list, std::initializer_list<Word> known, cl_int otherwise) {
    for (; list && *list; list += 2) {
      require(std::ranges::count(known, *list) != 0 && !find(*list), otherwise);
      words.insert(words.end(), list, list + 2);
    }
    if (list)
      words.push_back(0);
  }

  const Word *find(Word name) const {
    for (size_t at = 0; at + 1 < words.size(); at += 2)
      if (words[at] == name)
        return &words[at + 1];
    return nullptr;
  }
  Word valueOr(Word name, Word otherwise) const { return find(name) ? *find(name) : otherwise; }

  std::vector<Word> words; ///< Empty if there was no list.
};

} // namespace krn::opencl
