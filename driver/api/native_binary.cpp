// Writes and reads native binaries.
#include "driver/api/native_binary.h"

#include "driver/api/entry.h"
#include "support/build_id.h"
#include "support/fields.h"

#include <llvm/Support/xxhash.h>

namespace krn::driver::api {
namespace {

constexpr llvm::StringLiteral Magic = "KRN-ZE\r\n";
constexpr uint32_t Version = 1;

void expect(bool condition, const char *message) { require(condition, ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, message); }

void write(FieldWriter &to, const NativeBinary::Kernel &kernel) {
  const KernelInfo &info = kernel.info;
  to << info.name << info.parameters.size();
  for (const auto &parameter : info.parameters)
    to << uint64_t(parameter.kind) << parameter.offset << parameter.size << parameter.align;
  for (const uint64_t size : info.requiredGroupSize.value_or(Size3{}))
    to << size;
  to << info.argumentBytes << info.localBytes << info.usesPrintf << info.usesVariables << info.requiredSubGroupSize
     << kernel.code;
}

NativeBinary::Kernel readKernel(FieldReader &from) {
  KernelInfo info{.name = from.text().str()};
  for (uint64_t count = from.number(); count > 0 && from.isIntact(); --count) {
    auto &parameter = info.parameters.emplace_back();
    parameter.kind = decltype(parameter.kind)(from.number());
    parameter.offset = from.number();
    parameter.size = from.number();
    parameter.align = from.number();
  }
  if (const auto [x, y, z] = from.triple(); x != 0)
    info.requiredGroupSize = Size3{uint32_t(x), uint32_t(y), uint32_t(z)};
  info.argumentBytes = from.number();
  info.localBytes = from.number();
  info.usesPrintf = from.number();
  info.usesVariables = from.number();
  info.requiredSubGroupSize = from.number();
  return {std::move(info), from.text().str()};
}

} // namespace

std::string NativeBinary::encode() const {
  FieldWriter body;
  body << target << spirv << ownBuildId() << kernels->size();
  for (const Kernel &kernel : *kernels)
    write(body, kernel);
  return (FieldWriter().raw(Magic).word(Version) << llvm::xxHash64(body.bytes()) << body.bytes()).bytes();
}

NativeBinary NativeBinary::decode(std::string_view bytes) {
  FieldReader whole(bytes);
  expect(whole.raw(Magic.size()) == Magic, "the bytes are not a native binary of this driver");
  expect(whole.word() == Version || !whole.isIntact(), "the native binary is from a newer driver");
  const uint64_t checksum = whole.number();
  const llvm::StringRef contents = whole.text();
  expect(whole.isIntact(), "the native binary is truncated");
  expect(checksum == llvm::xxHash64(contents), "the native binary is damaged");

  FieldReader body(contents);
  NativeBinary binary{.target = body.text().str(), .spirv = body.text().str()};
  if (const llvm::StringRef build = body.text(); !build.empty() && build == ownBuildId()) {
    binary.kernels.emplace();
    for (uint64_t count = body.number(); count > 0 && body.isIntact(); --count)
      binary.kernels->push_back(readKernel(body));
  }
  expect(body.isIntact(), "the native binary is truncated");
  return binary;
}

} // namespace krn::driver::api
