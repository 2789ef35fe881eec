// An array on the host, of a type known only at run time, and its numbers as text.
#pragma once

#include <krn/types.h>

#include <llvm/ADT/StringRef.h>

#include <span>
#include <string>
#include <vector>

namespace krn::tool {

struct Array {
  ElementType type;            ///< One scalar, or a struct.
  std::string dtype;           ///< As NumPy describes a struct, or a complex number whose parts are the last axis.
  std::vector<uint64_t> shape; ///< Outermost first.
  std::vector<std::byte> bytes;

  /// Throws if it is too large to exist.
  static Array zeros(ElementType type, std::vector<uint64_t> shape);
  size_t size() const { return bytes.size() / type.bytes; }

  /// Throws if `text` is no number, or one that the type cannot hold.
  void parse(size_t index, llvm::StringRef text);
  /// Integers wrap.
  void set(size_t index, uint64_t number);
  /// A float has the fewest digits that read back as the same number.
  std::string format(size_t index) const;
};

/// One lane of a vector. A struct, or an unknown type, is seen as `uchar`s.
ElementType laneOf(ElementType type);

} // namespace krn::tool
