// Programs and their parts as bytes, to store or to link later. Every later release opens them.
#pragma once

#include <krn/aot.h>

namespace krn {

/// Throws the CompileError that compiling would for a bad flag.
KRN_API void checkOptions(const CompileOptions &options);

/// A container, as `loadProgram` and `linkProgram` take it.
struct KRN_API Binary {
  enum class Kind { Object, Library, Program };

  /// Compiles source text, or wraps SPIR-V, without linking it. Throws CompileError.
  static Binary object(std::string_view source, const CompileOptions &options = {});
  /// Joins objects and libraries. What none of them defines may come later. Throws CompileError.
  static Binary library(const std::vector<Unit> &units);
  /// It carries the optimised IR, so the program that is loaded from it is specialised like this one.
  static Binary of(const krn::Program &program);
  /// Throws CompileError if the bytes are not one whole container that this release can read.
  static Binary read(std::string_view bytes);

  Kind kind = Kind::Object;
  std::string bytes;
  std::string warnings; ///< Of compiling an object.
};

} // namespace krn
