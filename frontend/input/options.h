// OpenCL's build options. One parser serves the tools and the library.
#pragma once

#include "frontend/input/device.h"
#include "support/build_options.h"
#include "support/diagnostics.h"

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace krn::frontend {

struct Options {
  struct Macro {
    std::string text; ///< `NAME`, `NAME=VALUE` or `NAME(x)=VALUE`.
    bool isUndefine = false;
  };
  std::vector<Macro> macros;                  ///< -D and -U, in order.
  std::vector<std::string> includeFolders;    ///< -I
  std::vector<std::string> forcedIncludes;    ///< -include
  std::map<std::string, std::string> headers; ///< Held in memory, by the name that #include gives.
  Device device;                              ///< -cl-ext
  unsigned languageVersion = 120;             ///< -cl-std
  bool optimise = true;                       ///< Off with -O0 or -cl-opt-disable.
  bool debugInfo = false;                     ///< -g
  bool suppressWarnings = false;              ///< -w
  bool warningsAreErrors = false;             ///< -Werror
  bool singlePrecisionConstants = false;      ///< -cl-single-precision-constant
  bool flushDenormals = false;                ///< -cl-denorms-are-zero
  bool fastMath = false;                      ///< -cl-fast-relaxed-math
  bool uniformGroups = false;                 ///< -cl-uniform-work-group-size
  bool exactDivideAndSqrt = false;            ///< -cl-fp32-correctly-rounded-divide-sqrt
  /// The code knows the source by its last name alone, and a header as #include names it, so it is the same wherever
  /// the files are. Messages still give the whole path.
  bool omitFolders = false;
  bool isWholeProgram = false; ///< Nothing will be linked to it, so what no kernel uses is left out.

  /// Whether the device has an extension or a feature, and this version of the language can see it.
  bool offers(std::string_view extension) const;
};

/// Applies the build options among `words`, and returns the other words in order.
std::vector<std::string> parseOptions(std::span<const std::string> words, Options &options, Diagnostics &diagnostics);

} // namespace krn::frontend
