// Calls the SPIRV-LLVM-Translator. Version 15 aborts on printf, images and atomics unless pointers are typed; version
// 19 has only opaque ones.
#include "driver/spirv/translator.h"

#include "driver/spirv/binary.h"

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>
#include <llvm/Config/llvm-config.h>

#include <sstream>

namespace krn::driver::spirv {

std::unique_ptr<llvm::Module> translate(std::span<const uint32_t> words, llvm::LLVMContext &context) {
#if LLVM_VERSION_MAJOR < 17
  context.setOpaquePointers(false);
#endif
  SPIRV::TranslatorOpts options;
  options.enableAllExtensions();
  options.setDesiredBIsRepresentation(SPIRV::BIsRepresentation::SPIRVFriendlyIR);
  std::istringstream stream(std::string(reinterpret_cast<const char *>(words.data()), words.size_bytes()));
  llvm::Module *module = nullptr;
  std::string error;
  if (!llvm::readSpirv(context, options, stream, module, error))
    refuse("the module cannot be translated: " + error);
  return std::unique_ptr<llvm::Module>(module);
}

void useOpaquePointers([[maybe_unused]] llvm::LLVMContext &context) {
#if LLVM_VERSION_MAJOR < 17
  context.setOpaquePointers(true);
#endif
}

} // namespace krn::driver::spirv
