// Writes and reads native binaries. One function lists the fields, for both directions.
#include "driver/api/native_binary.h"

#include "driver/api/entry.h"
#include "driver/api/identity.h"

#include <llvm/Support/xxhash.h>

#include <bit>

namespace krn::driver::api {
namespace {

constexpr std::string_view Magic = "KRN-ZE\r\n";
constexpr uint32_t Version = 1;
static_assert(std::endian::native == std::endian::little);

void expect(bool condition, const char *message) { require(condition, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, message); }

struct Writer {
  std::string bytes;

  template <typename T>
  void plain(const T &value) {
    static_assert(std::has_unique_object_representations_v<T>);
    bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
  }
  void text(std::string_view value) {
    plain(uint64_t{value.size()});
    bytes += value;
  }
  template <typename T>
  void length(const std::vector<T> &items) {
    plain(uint64_t{items.size()});
  }
  void optional(const std::optional<Size3> &size) { plain(size.value_or(Size3{})); }
  void flag(bool value) { plain(uint8_t{value}); }
};

struct Reader {
  std::string_view bytes;

  std::string_view take(uint64_t count) {
    expect(count <= bytes.size(), "the native binary is truncated");
    const std::string_view taken = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return taken;
  }
  template <typename T>
  T next() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  template <typename T>
  void plain(T &value) {
    value = next<T>();
  }
  void text(std::string &value) { value = take(next<uint64_t>()); }
  template <typename T>
  void length(std::vector<T> &items) {
    const auto count = next<uint64_t>();
    expect(count <= bytes.size(), "the native binary is truncated");
    items.resize(count);
  }
  void optional(std::optional<Size3> &size) {
    if (const auto value = next<Size3>(); value != Size3{})
      size = value;
  }
  void flag(bool &value) { value = next<uint8_t>() != 0; }
};

template <typename Archive, typename Kernels>
void transfer(Archive &archive, Kernels &kernels) {
  archive.length(kernels);
  for (auto &[info, code] : kernels) {
    archive.text(info.name);
    archive.length(info.parameters);
    for (auto &parameter : info.parameters) {
      archive.plain(parameter.kind);
      archive.plain(parameter.offset);
      archive.plain(parameter.size);
      archive.plain(parameter.align);
    }
    archive.plain(info.argumentBytes);
    archive.optional(info.requiredGroupSize);
    archive.plain(info.localBytes);
    archive.flag(info.usesPrintf);
    archive.plain(info.requiredSubGroupSize);
    archive.text(code);
  }
}

uint64_t checksumOf(std::string_view bytes) { return llvm::xxHash64(llvm::StringRef(bytes)); }

} // namespace

std::string NativeBinary::encode() const {
  Writer body;
  body.text(target);
  body.text(spirv);
  body.text(buildId());
  transfer(body, *kernels);

  Writer whole{std::string(Magic)};
  whole.plain(Version);
  whole.plain(checksumOf(body.bytes));
  whole.text(body.bytes);
  return whole.bytes;
}

NativeBinary NativeBinary::decode(std::string_view bytes) {
  expect(bytes.starts_with(Magic), "the bytes are not a native binary of this driver");
  Reader whole{bytes.substr(Magic.size())};
  expect(whole.next<uint32_t>() == Version, "the native binary is from a newer driver");
  const auto checksum = whole.next<uint64_t>();
  Reader body{whole.take(whole.next<uint64_t>())};
  expect(checksum == checksumOf(body.bytes), "the native binary is damaged");

  NativeBinary binary;
  std::string build;
  body.text(binary.target);
  body.text(binary.spirv);
  body.text(build);
  if (!build.empty() && build == buildId())
    transfer(body, binary.kernels.emplace());
  return binary;
}

} // namespace krn::driver::api
