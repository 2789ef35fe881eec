// Any bytes as a container, an object file or an archive give containers or an error message.
#include "compiler/object_file.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

#include <cstring>

namespace {

using namespace krn;

/// Makes the two checksums right, which no mutation would, so that the entries behind them are read.
void mendChecksums(std::string &bytes) {
  constexpr size_t bodyHashOffset = 24, headerHashOffset = 40, headerBytes = 48;
  if (bytes.size() < headerBytes)
    return;
  llvm::ArrayRef<uint8_t> all = llvm::arrayRefFromStringRef(bytes);
  std::memcpy(&bytes[bodyHashOffset], llvm::BLAKE3::hash(all.drop_front(headerBytes)).data(), 16);
  std::memcpy(&bytes[headerHashOffset], llvm::BLAKE3::hash(all.take_front(headerHashOffset)).data(), 8);
}

void read(const std::string &bytes) {
  Diagnostics diagnostics;
  std::vector<compiler::Container> containers = compiler::readContainers(bytes, "fuzz", diagnostics);
  invariant(containers.empty() == diagnostics.hasErrors(), "there is a result or an error");
  for (const compiler::Container &container : containers) {
    std::vector<compiler::Container> again =
        compiler::readContainers(compiler::writeObjectFile(container), "again", diagnostics);
    invariant(again.size() == 1 && compiler::writeContainer(again[0]) == compiler::writeContainer(container),
              "a written container reads back the same");
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  std::string bytes(data, size);
  if (bytes.starts_with("!<thin>")) // Its members are other files on this machine.
    return 0;
  read(bytes);
  mendChecksums(bytes);
  read(bytes);
  return 0;
}
