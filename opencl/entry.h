// From plain C++ functions to OpenCL's entry points. No exception gets past one.
//
//   void f(A...)    becomes  cl_int (A...)
//   Answer f(A...)  becomes  cl_int (A..., size_t size, void *value, size_t *sizeOut), a query
//   T f(A...)       becomes  T (A..., cl_int *status), which makes something
#pragma once

#include "opencl/object.h"

#include <cstring>
#include <string_view>

namespace krn::opencl {

/// The value of a query, as bytes. It has exactly the type that it is made from.
class Answer {
public:
  template <typename T>
    requires std::is_trivially_copyable_v<T> && (!std::is_convertible_v<T, std::string_view>) &&
             (!std::is_same_v<T, bool>)
  Answer(const T &value) : bytes_(reinterpret_cast<const char *>(&value), sizeof value) {} // NOLINT: may be a handle
  template <std::same_as<bool> Bool>
  Answer(Bool value) : Answer(cl_bool{value}) {}
  template <typename T>
  Answer(const std::vector<T> &list)
      : bytes_(reinterpret_cast<const char *>(list.data()), std::span(list).size_bytes()) {}
  Answer(const char *text) : bytes_(text, std::strlen(text) + 1) {}
  Answer(const std::string &text) : bytes_(text + '\0') {}

  void deliver(size_t size, void *value, size_t *sizeOut) const {
    require(!value || size >= bytes_.size(), CL_INVALID_VALUE);
    if (value)
      std::memcpy(value, bytes_.data(), bytes_.size());
    if (sizeOut)
      *sizeOut = bytes_.size();
  }

private:
  std::string bytes_;
};

/// Answers a call that gives a list in two steps: first its length, and then its items.
template <typename T>
void deliverList(const std::vector<T> &list, cl_uint room, T *items, cl_uint *countOut) {
  require(!items || room != 0, CL_INVALID_VALUE);
  if (items)
    std::copy_n(list.begin(), std::min<size_t>(room, list.size()), items);
  if (countOut)
    *countOut = list.size();
}

template <typename Body>
cl_int statusOf(Body body) noexcept {
  try {
    body();
    return CL_SUCCESS;
  } catch (...) {
    return codeOf(std::current_exception());
  }
}

template <auto Function>
struct Entry;

template <typename... Arguments, void (*Function)(Arguments...)>
struct Entry<Function> {
  static cl_int CL_API_CALL call(Arguments... arguments) noexcept {
    return statusOf([&] { Function(arguments...); });
  }
};

template <typename... Arguments, Answer (*Function)(Arguments...)>
struct Entry<Function> {
  static cl_int CL_API_CALL call(Arguments... arguments, size_t size, void *value, size_t *sizeOut) noexcept {
    return statusOf([&] { Function(arguments...).deliver(size, value, sizeOut); });
  }
};

template <typename Made, typename... Arguments, Made *(*Function)(Arguments...)>
struct Entry<Function> {
  static Made *CL_API_CALL call(Arguments... arguments, cl_int *statusOut) noexcept {
    Made *made = nullptr;
    const cl_int status = statusOf([&] { made = Function(arguments...); });
    if (statusOut)
      *statusOut = status;
    return made;
  }
};

template <auto Function>
inline constexpr auto entry = &Entry<Function>::call;

// Each file puts its own calls in the loader's table.
using Table = cl_icd_dispatch;
void addAbsentCalls(Table &table);
void addBufferCalls(Table &table);
void addBuildCalls(Table &table);
void addContextCalls(Table &table);
void addDeviceCalls(Table &table);
void addEventCalls(Table &table);
void addImageCalls(Table &table);
void addKernelCalls(Table &table);
void addKernelQueries(Table &table);
void addLaunchCalls(Table &table);
void addMapCalls(Table &table);
void addPlatformCalls(Table &table);
void addProgramCalls(Table &table);
void addQueueCalls(Table &table);
void addSamplerCalls(Table &table);
void addSvmCalls(Table &table);
void addTransferCalls(Table &table);

} // namespace krn::opencl
