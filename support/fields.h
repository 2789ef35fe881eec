// A list of numbers and strings as bytes: the contents of a cache entry, and what its key is a hash of.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Endian.h>

#include <array>
#include <string>

namespace krn::runtime {

class FieldWriter {
public:
  FieldWriter &operator<<(uint64_t number) {
    char encoded[8];
    llvm::support::endian::write64le(encoded, number);
    bytes_.append(encoded, 8);
    return *this;
  }
  FieldWriter &operator<<(llvm::StringRef text) {
    *this << text.size();
    bytes_.append(text.data(), text.size());
    return *this;
  }
  FieldWriter &operator<<(const std::array<uint64_t, 3> &numbers) {
    return *this << numbers[0] << numbers[1] << numbers[2];
  }

  const std::string &bytes() const { return bytes_; }

private:
  std::string bytes_;
};

/// Past the end it gives zeroes and empty strings, and is no longer `isIntact`.
class FieldReader {
public:
  explicit FieldReader(llvm::StringRef bytes) : rest_(bytes) {}

  uint64_t number() {
    llvm::StringRef encoded = take(8);
    return encoded.empty() ? 0 : llvm::support::endian::read64le(encoded.data());
  }
  llvm::StringRef text() { return take(number()); }
  std::array<uint64_t, 3> triple() { return {number(), number(), number()}; }
  bool isIntact() const { return isIntact_; }
  /// Whether exactly the fields that were read are there.
  bool isFinished() const { return isIntact_ && rest_.empty(); }

private:
  llvm::StringRef take(uint64_t count) {
    isIntact_ = isIntact_ && count <= rest_.size();
    if (!isIntact_)
      return {};
    llvm::StringRef taken = rest_.take_front(count);
    rest_ = rest_.drop_front(count);
    return taken;
  }

  llvm::StringRef rest_;
  bool isIntact_ = true;
};

} // namespace krn::runtime
