// A list of numbers and strings as bytes, for cache entries, containers and native binaries. A number is 64 bits and
// a word 32, both little-endian. A string is its length as a number, and then its bytes.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Endian.h>

#include <array>
#include <string>

namespace krn {

class FieldWriter {
public:
  FieldWriter &raw(llvm::StringRef bytes) {
    bytes_.append(bytes.data(), bytes.size());
    return *this;
  }
  FieldWriter &word(uint32_t value) { return append(llvm::support::ulittle32_t(value)); }
  FieldWriter &operator<<(uint64_t number) { return append(llvm::support::ulittle64_t(number)); }
  FieldWriter &operator<<(llvm::StringRef text) { return (*this << text.size()).raw(text); }
  FieldWriter &operator<<(const std::array<uint64_t, 3> &numbers) {
    return *this << numbers[0] << numbers[1] << numbers[2];
  }

  const std::string &bytes() const { return bytes_; }

private:
  FieldWriter &append(const auto &value) { return raw({reinterpret_cast<const char *>(&value), sizeof value}); }

  std::string bytes_;
};

/// Past the end it gives zeroes and empty strings, and is no longer `isIntact`.
class FieldReader {
public:
  explicit FieldReader(llvm::StringRef bytes) : rest_(bytes) {}

  llvm::StringRef raw(uint64_t count) {
    isIntact_ = isIntact_ && count <= rest_.size();
    if (!isIntact_)
      return {};
    llvm::StringRef taken = rest_.take_front(count);
    rest_ = rest_.drop_front(count);
    return taken;
  }
  uint32_t word() {
    llvm::StringRef encoded = raw(4);
    return encoded.empty() ? 0 : llvm::support::endian::read32le(encoded.data());
  }
  uint64_t number() {
    llvm::StringRef encoded = raw(8);
    return encoded.empty() ? 0 : llvm::support::endian::read64le(encoded.data());
  }
  llvm::StringRef text() { return raw(number()); }
  std::array<uint64_t, 3> triple() { return {number(), number(), number()}; }
  bool isIntact() const { return isIntact_; }
  /// Whether exactly the fields that were read are there.
  bool isFinished() const { return isIntact_ && rest_.empty(); }

private:
  llvm::StringRef rest_;
  bool isIntact_ = true;
};

} // namespace krn
