#include "codegen/translator.h"

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/LLVMContext.h>

#include <cstring>
#include <sstream>

namespace krn::codegen {

#if LLVM_VERSION_MAJOR < 17

void configureContext(llvm::LLVMContext &context) { context.setOpaquePointers(false); }

llvm::Type *opaqueType(llvm::LLVMContext &context, llvm::StringRef name, llvm::ArrayRef<unsigned> operands,
                       ir::Space space) {
  std::string full = "spirv." + name.str() + (operands.empty() ? "" : "._void");
  for (unsigned operand : operands)
    full += '_' + std::to_string(operand);
  llvm::StructType *type = llvm::StructType::getTypeByName(context, full);
  return llvm::PointerType::get(type ? type : llvm::StructType::create(context, full), unsigned(space));
}

#else

void configureContext(llvm::LLVMContext &) {}

llvm::Type *opaqueType(llvm::LLVMContext &context, llvm::StringRef name, llvm::ArrayRef<unsigned> operands, ir::Space) {
  llvm::SmallVector<llvm::Type *, 1> sampled(!operands.empty(), llvm::Type::getVoidTy(context));
  return llvm::TargetExtType::get(context, "spirv." + name.str(), sampled, operands);
}

#endif

Words translate(llvm::Module &module, unsigned minorVersion, bool allowContraction) {
  using SPIRV::ExtensionID;
  SPIRV::TranslatorOpts options(SPIRV::VersionNumber(0x10000 | minorVersion << 8),
                                {{ExtensionID::SPV_KHR_no_integer_wrap_decoration, true},
                                 {ExtensionID::SPV_EXT_shader_atomic_float_add, true},
                                 {ExtensionID::SPV_INTEL_subgroups, true}});
  options.setPreserveOCLKernelArgTypeMetadataThroughString(true);
  options.setFPContractMode(allowContraction ? SPIRV::FPContractMode::Fast : SPIRV::FPContractMode::Off);
  options.setDebugInfoEIS(SPIRV::DebugInfoEIS::OpenCL_DebugInfo_100);

  std::ostringstream stream;
  if (std::string error; !llvm::writeSpirv(&module, options, stream, error))
    throw InternalError("the SPIR-V translator failed: " + error);
  std::string bytes = std::move(stream).str();
  Words words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  return words;
}

} // namespace krn::codegen
