// The vocabulary of the three tables of builtins: OpenCL C 1.2's, the extensions' and clang's.
#pragma once

#include "frontend/check/builtins.h"

#include <llvm/ADT/StringRef.h>

namespace krn::frontend::rows {

using Form = Builtin::Form;
using ir::Op;
using llvm::StringRef;
using Rows = std::vector<Builtin>;

template <class... Numbers>
constexpr unsigned setOf(Numbers... numbers) {
  return ((1U << unsigned(numbers)) | ...);
}

inline constexpr unsigned Int = setOf(Scalar::Int), UInt = setOf(Scalar::UInt), Half = setOf(Scalar::Half),
                          Float = setOf(Scalar::Float), Double = setOf(Scalar::Double);
inline constexpr unsigned SignedWords = Int | setOf(Scalar::Long), UnsignedWords = UInt | setOf(Scalar::ULong),
                          Words = SignedWords | UnsignedWords;
inline constexpr unsigned Signed = SignedWords | setOf(Scalar::Char, Scalar::Short),
                          Unsigned = UnsignedWords | setOf(Scalar::UChar, Scalar::UShort);
inline constexpr unsigned Integers = Signed | Unsigned, Floats = Half | Float | Double, Numbers = Integers | Floats;
inline constexpr unsigned One = setOf(1), Four = setOf(4), UpToFour = setOf(1, 2, 3, 4),
                          PowersOfTwo = setOf(2, 4, 8, 16), Any = UpToFour | PowersOfTwo;

constexpr Builtin plain(std::string_view name, std::string_view signature, Form form, Op op = {},
                        std::optional<int> immediate = {}) {
  return {name, signature, Int, One, form, op, immediate};
}

constexpr Builtin written(std::string_view name, std::string_view signature, unsigned scalars, unsigned lanes,
                          const char *body) {
  return {
      .name = name, .signature = signature, .scalars = scalars, .lanes = lanes, .form = Form::Written, .body = body};
}

constexpr Builtin written(std::string_view name, std::string_view signature, const char *body) {
  return written(name, signature, Int, One, body);
}

inline Rows rowsNamed(std::string_view name, ArrayRef<Builtin> table) {
  Rows found;
  for (const Builtin &row : table)
    if (row.name == name)
      found.push_back(row);
  return found;
}

/// Takes a vector length from the front of `rest`: 1 if there is none.
unsigned takeLanes(StringRef &rest);

Rows coreRows(std::string_view name, const Types &types);  // builtin_table.cpp
Rows extensionRows(std::string_view name);                 // builtin_extensions.cpp
Rows clangRows(std::string_view name, const Types &types); // builtin_clang.cpp

} // namespace krn::frontend::rows
