// Failures travel as exceptions, and become OpenCL's codes at the edge.
#pragma once

#include <CL/cl_icd.h>

#include <exception>
#include <string>

namespace krn::opencl {

struct Failure {
  cl_int code;
};

inline void require(bool holds, cl_int otherwise) {
  if (!holds) [[unlikely]]
    throw Failure{otherwise};
}

/// A list must be given exactly when its length is.
inline void requireList(size_t count, const void *items, cl_int otherwise = CL_INVALID_VALUE) {
  require((count != 0) == (items != nullptr), otherwise);
}

cl_int codeOf(const std::exception_ptr &failure) noexcept;
/// Empty for a Failure, which has only its code.
std::string messageOf(const std::exception_ptr &failure);

/// Writes to standard error. Only for what the user asked for through one of krn's variables: the program knows nothing
/// of those, so it cannot pass the message on.
void tellUser(const std::string &message);

} // namespace krn::opencl
