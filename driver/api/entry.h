// What every entry point shares: handles, argument checks, count queries, and the step from exceptions to results.
//
// An entry point is a function that returns nothing and throws an Error, or, where "not ready" is an answer, one that
// returns whether it is ready. Each file puts its own into the loader's tables.
#pragma once

#include "driver/error.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <string_view>
#include <type_traits>

namespace krn::driver::api {

/// Call it in a catch block. Keeps the message for `lastFailure`, and prints it under KRN_DRIVER_DEBUG.
ze_result_t recordFailure(const char *entryPoint) noexcept;
/// Of the calling thread.
const char *lastFailure();

template <size_t Size>
struct Name {
  constexpr Name(const char (&name)[Size]) { std::copy_n(name, Size, text); }
  char text[Size]{};
};

template <Name EntryPoint, auto Body, typename... Arguments>
ze_result_t ZE_APICALL guarded(Arguments... arguments) noexcept {
  try {
    if constexpr (std::is_void_v<decltype(Body(arguments...))>)
      Body(arguments...);
    else if (!Body(arguments...))
      return ZE_RESULT_NOT_READY;
    return ZE_RESULT_SUCCESS;
  } catch (...) {
    return recordFailure(EntryPoint.text);
  }
}

/// `KRN_ENTRY(table, Kernel, Create, create)` makes `create` the body of zeKernelCreate.
#define KRN_ENTRY(table, object, call, body) (table).pfn##call = guarded<"ze" #object #call, body>

inline void require(bool condition, ze_result_t result, const char *message) {
  if (!condition)
    throw Error(result, message);
}

/// For flags and enumerators alike.
inline void requireAtMost(uint32_t value, uint32_t limit) {
  require(value <= limit, ZE_RESULT_ERROR_INVALID_ENUMERATION, "a flag or an enumerator is out of range");
}

template <typename T>
T *nonNull(T *pointer) {
  require(pointer, ZE_RESULT_ERROR_INVALID_NULL_POINTER, "a required pointer is null");
  return pointer;
}

/// The base of the class whose objects a type of handle points to.
template <typename Object, typename HandleType>
struct Handled {
  using Handle = HandleType;
  static Object &of(Handle handle) {
    require(handle, ZE_RESULT_ERROR_INVALID_NULL_HANDLE, "a required handle is null");
    return *reinterpret_cast<Object *>(handle);
  }
  static void destroy(Handle handle) { delete &of(handle); }
  template <typename... Arguments>
  static void create(Handle *handle, Arguments &&...arguments) {
    nonNull(handle);
    *handle = (new Object(std::forward<Arguments>(arguments)...))->handle();
  }
  Handle handle() { return reinterpret_cast<Handle>(static_cast<Object *>(this)); }
};

/// Level Zero's count query. `write(item, index)` fills one item.
template <typename T, typename Write>
void answerList(uint32_t *count, T *items, size_t available, Write write) {
  if (*nonNull(count) == 0 || !items) {
    *count = available;
    return;
  }
  *count = std::min<size_t>(*count, available);
  for (uint32_t i = 0; i < *count; ++i)
    write(items[i], i);
}

/// Level Zero's query for a string, which is cut to fit.
inline void answerString(size_t *size, char *out, std::string_view text) {
  if (*nonNull(size) == 0 || !out) {
    *size = text.size() + 1;
    return;
  }
  *size = std::min(*size, text.size() + 1);
  out[text.copy(out, *size - 1)] = '\0';
}

template <size_t Size>
void copyName(char (&out)[Size], std::string_view name) {
  out[name.copy(out, Size - 1)] = '\0';
}

/// Zeroes a structure of properties, all but its type and its chain.
template <typename Properties>
Properties &cleared(Properties *properties) {
  return *properties = {nonNull(properties)->stype, properties->pNext};
}

/// The structure of the given type in a pNext chain, if there is one.
template <typename Extension>
Extension *findExtension(const void *chain, ze_structure_type_t type) {
  auto *link = static_cast<const ze_base_desc_t *>(chain);
  while (link && link->stype != type)
    link = static_cast<const ze_base_desc_t *>(link->pNext);
  return reinterpret_cast<Extension *>(const_cast<ze_base_desc_t *>(link));
}

/// Unknown structures are ignored, as the specification asks; these are known, and ignoring them would be wrong.
inline void refuseExtensions(const void *chain, std::initializer_list<ze_structure_type_t> types) {
  for (ze_structure_type_t type : types)
    require(!findExtension<ze_base_desc_t>(chain, type), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
            "the pNext chain asks for an extension that this driver does not have");
}

} // namespace krn::driver::api
