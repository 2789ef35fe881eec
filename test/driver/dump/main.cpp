// krn-driver-dump prints what the driver makes of the kernels in a SPIR-V file, for tests to check.
#include "driver/backend.h"
#include "driver/spirv/program.h"

#include <llvm/IR/Module.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

using namespace krn::driver;

namespace {

constexpr const char *Usage = "usage: krn-driver-dump --llvm|--cpu|--ptx FILE.spv [KERNEL]";

void dump(llvm::StringRef form, const Program &program, const KernelInfo &kernel) {
  llvm::LLVMContext context;
  if (form == "--llvm")
    llvm::outs() << *program.extract(kernel, context);
  else if (form == "--cpu")
    llvm::outs() << cpuAssembly(program, kernel);
  else if (form == "--ptx")
    llvm::outs() << cudaAssembly(program, kernel);
  else
    throw std::runtime_error(Usage);
}

void run(std::span<char *> arguments) {
  if (arguments.size() != 2 && arguments.size() != 3)
    throw std::runtime_error(Usage);
  const auto file = llvm::MemoryBuffer::getFileOrSTDIN(arguments[1]);
  if (!file)
    throw std::runtime_error(arguments[1] + (": " + file.getError().message()));
  const Program program(std::as_bytes(std::span((*file)->getBufferStart(), (*file)->getBufferSize())));
  bool found = arguments.size() == 2;
  for (const KernelInfo &kernel : program.kernels())
    if (arguments.size() == 2 || kernel.name == arguments[2]) {
      dump(arguments[0], program, kernel);
      found = true;
    }
  if (!found)
    throw std::runtime_error(std::string("there is no kernel named ") + arguments[2]);
}

} // namespace

int main(int argc, char **argv) {
  try {
    run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception &error) {
    llvm::errs() << "error: " << error.what() << '\n';
    return 1;
  }
}
