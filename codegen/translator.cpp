#include "codegen/translator.h"

#include <LLVMSPIRVLib/LLVMSPIRVLib.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/Compiler.h>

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

static Words repaired(const Words &words) { return words; }

#else

void configureContext(llvm::LLVMContext &) {}

llvm::Type *opaqueType(llvm::LLVMContext &context, llvm::StringRef name, llvm::ArrayRef<unsigned> operands, ir::Space) {
  llvm::SmallVector<llvm::Type *, 1> sampled(!operands.empty(), llvm::Type::getVoidTy(context));
  return llvm::TargetExtType::get(context, "spirv." + name.str(), sampled, operands);
}

/// Translator 19 adds a constant number of bytes to a variable's address without first casting it to a pointer to
/// bytes, which the validator lets through. test/conformance/constant_table_pointers.cl exposes it.
static Words repaired(const Words &words) {
  Words result = headerOf(words);
  llvm::DenseMap<uint32_t, uint32_t> variableTypes;
  for (const SpirvInstruction &instruction : instructionsOf(words)) {
    if (instruction.op == spv::OpVariable)
      variableTypes[instruction[1]] = instruction[0];
    if (instruction.op != spv::OpSpecConstantOp || instruction[2] != spv::OpPtrAccessChain ||
        !variableTypes.contains(instruction[3]) || variableTypes[instruction[3]] == instruction[0]) {
      append(result, instruction);
      continue;
    }
    const uint32_t bytes = result[BoundWord]++;
    append(result, spv::OpSpecConstantOp, {instruction[0], bytes, spv::OpBitcast, instruction[3]});
    append(result, spv::OpSpecConstantOp, {instruction[0], instruction[1], instruction[2], bytes, instruction[4]});
  }
  return result;
}

#endif

Words translate(llvm::Module &module, unsigned minorVersion, bool allowContraction) {
  using SPIRV::ExtensionID;
  SPIRV::TranslatorOpts options(SPIRV::VersionNumber(0x10000 | minorVersion << 8),
                                {{ExtensionID::SPV_KHR_no_integer_wrap_decoration, true},
                                 {ExtensionID::SPV_EXT_shader_atomic_float_add, true},
                                 {ExtensionID::SPV_EXT_shader_atomic_float_min_max, true},
                                 {ExtensionID::SPV_KHR_integer_dot_product, true},
                                 // Never used, but without it the translator exits on any function with a word such as
                                 // GroupFMulKHR in its name (test/codegen/names.krn).
                                 {ExtensionID::SPV_KHR_uniform_group_instructions, true},
                                 {ExtensionID::SPV_INTEL_subgroups, true}});
  options.setPreserveOCLKernelArgTypeMetadataThroughString(true);
  options.setFPContractMode(allowContraction ? SPIRV::FPContractMode::Fast : SPIRV::FPContractMode::Off);
  options.setDebugInfoEIS(SPIRV::DebugInfoEIS::OpenCL_DebugInfo_100);

  std::ostringstream stream;
  std::string error;
  TsanIgnoreWritesBegin(); // ThreadSanitizer cannot see the guards of the translator's static tables.
  const bool isWritten = llvm::writeSpirv(&module, options, stream, error);
  TsanIgnoreWritesEnd();
  if (!isWritten)
    throw InternalError("the SPIR-V translator failed: " + error);
  std::string bytes = std::move(stream).str();
  Words words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  return repaired(words);
}

} // namespace krn::codegen
