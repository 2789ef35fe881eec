#include "driver/spirv/translator.h"

#include "driver/kernel_info.h"
#include "driver/llvm/retype.h"
#include "driver/llvm/versions.h"
#include "driver/spirv/binary.h"

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>
#include <llvm/Support/Compiler.h>

#include <sstream>

namespace krn::driver::spirv {
namespace {

llvm::Type *handleAsPointer(llvm::Type *type) {
  const llvm::StringRef name = handleName(type);
  if (name.empty())
    return type;
  const unsigned space = name == "spirv.Sampler" ? ConstantSpace : name == "spirv.Event" ? PrivateSpace : GlobalSpace;
  return llvm::PointerType::get(type->getContext(), space);
}

} // namespace

std::unique_ptr<llvm::Module> translate(std::span<const uint32_t> words, llvm::LLVMContext &context) {
  useTranslatorsPointers(context);
  SPIRV::TranslatorOpts options;
  options.enableAllExtensions();
  options.setDesiredBIsRepresentation(SPIRV::BIsRepresentation::SPIRVFriendlyIR);
  std::istringstream stream(std::string(reinterpret_cast<const char *>(words.data()), words.size_bytes()));
  llvm::Module *module = nullptr;
  std::string error;
  TsanIgnoreWritesBegin(); // ThreadSanitizer cannot see the guards of the translator's static tables.
  const bool isRead = llvm::readSpirv(context, options, stream, module, error);
  TsanIgnoreWritesEnd();
  if (!isRead)
    refuse("the module cannot be translated: " + error);
  if (HasHandleTypes)
    retype(*module, handleAsPointer);
  return std::unique_ptr<llvm::Module>(module);
}

} // namespace krn::driver::spirv
