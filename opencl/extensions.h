// The extensions and optional features that we report.
#pragma once

#include "opencl/failure.h"

#include <krn/capabilities.h>

namespace krn::opencl {

using Names = std::vector<cl_name_version>;

cl_name_version named(std::string_view name, cl_version version);
/// With spaces between.
std::string joinNames(const Names &names);

/// Those that every device has.
Names platformExtensions();

/// What one device has.
struct Offer {
  explicit Offer(const Capabilities &capabilities);
  /// An extension or a feature.
  bool has(std::string_view name) const;

  Names extensions, features;
  /// For what the compiler knows nothing of, but a kernel may test for.
  std::vector<std::string> macros;
};

} // namespace krn::opencl
