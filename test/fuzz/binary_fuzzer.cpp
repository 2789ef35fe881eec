// Any bytes, as the binary of an OpenCL program, give a program or an error message.
#include "compiler/container.h"

#include <krn/binary.h>

#include <optional>

namespace {

using namespace krn;

std::optional<Program> load(const std::string &bytes) {
  try {
    const Binary binary = Binary::read(bytes);
    return loadProgram(std::as_bytes(std::span(binary.bytes)));
  } catch (const CompileError &) {
    return std::nullopt;
  }
}

void check(const std::string &bytes) {
  const std::optional<Program> program = load(bytes);
  if (!program)
    return;
  const std::optional<Program> again = load(Binary::of(*program).bytes);
  invariant(again && again->kernels().size() == program->kernels().size(), "a program's own binary loads");
}

} // namespace

/// No mutation gets past the checksums, so the bytes also go inside a sound container, as each of its parts.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  const std::string bytes(data, size);
  constexpr auto Form = compiler::Container::Form::Program;
  check(bytes);
  check(compiler::writeContainer({.ir = bytes, .form = Form}));
  check(compiler::writeContainer({.spirv = bytes, .form = Form}));
  return 0;
}
