// Takes SPIR-V through validation and the translator to bitcode, and describes its kernels.
#include "driver/spirv/program.h"

#include "driver/error.h"
#include "driver/llvm/versions.h"
#include "driver/spirv/subset.h"
#include "driver/spirv/translator.h"
#include "driver/spirv/types.h"
#include "driver/spirv/variables.h"
#include "driver/spirv/widen_pointers.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

namespace krn::driver {
namespace {

using Kind = ParameterInfo::Kind;
using spirv::refuse;

template <typename T>
T orThrow(llvm::Expected<T> value) {
  if (!value)
    refuse(llvm::toString(value.takeError()));
  return std::move(*value);
}

void orThrow(llvm::Error error) {
  if (error)
    refuse(llvm::toString(std::move(error)));
}

/// The kernel, and the functions, variables and other constants that it refers to. Reads lazy functions on the way.
llvm::SetVector<llvm::Constant *> usedBy(llvm::Function &kernel) {
  llvm::SetVector<llvm::Constant *> used;
  const auto addOperands = [&](llvm::User &user) {
    for (llvm::Value *operand : user.operands())
      if (llvm::isa<llvm::Constant>(operand) && !llvm::isa<llvm::ConstantData>(operand))
        used.insert(llvm::cast<llvm::Constant>(operand));
  };
  used.insert(&kernel);
  for (size_t i = 0; i < used.size(); ++i) {
    if (auto *function = llvm::dyn_cast<llvm::Function>(used[i])) {
      orThrow(function->materialize());
      for (llvm::Instruction &instruction : llvm::instructions(*function))
        addOperands(instruction);
    } else {
      addOperands(*used[i]);
    }
  }
  return used;
}

std::optional<Kind> kindOf(spirv::Type type, const llvm::Argument &argument) {
  if (type.isNumeric() || type.isAggregate() || argument.hasByValAttr())
    return Kind::Value;
  if (type.is(spv::OpTypeImage))
    return Kind::Image;
  if (type.is(spv::OpTypeSampler))
    return Kind::Sampler;
  if (!type.is(spv::OpTypePointer))
    return std::nullopt;
  switch (type.storage()) {
  case spv::StorageClassCrossWorkgroup:
  case spv::StorageClassUniformConstant: return Kind::Pointer;
  case spv::StorageClassWorkgroup: return Kind::Local;
  default: return std::nullopt;
  }
}

void describeParameters(const spirv::Binary &binary, spirv::Id id, const llvm::Function &function, KernelInfo &kernel) {
  const llvm::DataLayout &layout = function.getParent()->getDataLayout();
  const auto types = binary.definition(binary.definition(id).operands[1]).operands.subspan(1);
  for (const llvm::Argument &argument : function.args()) {
    const std::optional<Kind> kind = kindOf({binary, types[argument.getArgNo()]}, argument);
    if (!kind)
      refuse("kernel '" + kernel.name + "': a host cannot pass parameter " + std::to_string(argument.getArgNo()));
    uint64_t size = 8, align = 8;
    if (kind == Kind::Value) {
      llvm::Type *type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
      size = layout.getTypeAllocSize(type);
      align = std::max(layout.getABITypeAlign(type), argument.getParamAlign().valueOrOne()).value();
    }
    const uint64_t offset = llvm::alignTo(kernel.argumentBytes, align);
    if (offset + size > MaxArgumentBytes || align > MaxArgumentBytes)
      refuse("kernel '" + kernel.name + "': its arguments take more than " + std::to_string(MaxArgumentBytes) +
             " bytes");
    kernel.parameters.push_back({*kind, uint32_t(offset), uint32_t(size), uint32_t(align)});
    kernel.argumentBytes = offset + size;
  }
}

void describeMode(const spirv::Binary &binary, const spirv::Instruction &mode, KernelInfo &kernel) {
  const auto values = mode.operands.subspan(2);
  if (mode.operands[1] == spv::ExecutionModeSubgroupSize)
    kernel.requiredSubGroupSize = values[0];
  const bool isLiteral = mode.operands[1] == spv::ExecutionModeLocalSize;
  if (!isLiteral && mode.operands[1] != spv::ExecutionModeLocalSizeId)
    return;
  Size3 &size = kernel.requiredGroupSize.emplace();
  for (unsigned i = 0; i < 3; ++i) {
    const uint64_t side = isLiteral ? values[i] : binary.integer(values[i]).value_or(0);
    if (side == 0 || side > UINT16_MAX)
      refuse(mode, "the required group size is out of range");
    size[i] = side;
  }
}

/// Whether some call of a builtin whose first operand is a scope gives it this one.
bool isCalledFor(const llvm::Function &builtin, spv::Scope scope) {
  return llvm::any_of(builtin.users(), [&](const llvm::User *call) {
    const auto *first = llvm::dyn_cast<llvm::ConstantInt>(call->getOperand(0));
    return first && first->getZExtValue() == scope;
  });
}

void describeUses(llvm::Function &function, KernelInfo &kernel) {
  const llvm::DataLayout &layout = function.getParent()->getDataLayout();
  bool usesSubGroups = false, needsScratch = false;
  for (llvm::Constant *used : usedBy(function)) {
    if (auto *builtin = llvm::dyn_cast<llvm::Function>(used); builtin && builtin->isDeclaration()) {
      const llvm::StringRef name = builtin->getName();
      const bool isCollective =
          name.contains("__spirv_Group") && !name.contains("AsyncCopy") && !name.contains("WaitEvents");
      kernel.usesPrintf |= name.contains("printf");
      needsScratch |= isCollective && isCalledFor(*builtin, spv::ScopeWorkgroup);
      usesSubGroups |= name.contains("Subgroup") ||
                       ((isCollective || name.contains("ControlBarrier")) && isCalledFor(*builtin, spv::ScopeSubgroup));
    } else if (auto *variable = llvm::dyn_cast<llvm::GlobalVariable>(used)) {
      kernel.usesVariables |= variable->getMetadata(spirv::OffsetMetadata) != nullptr;
      if (variable->getAddressSpace() == LocalSpace)
        kernel.localBytes = llvm::alignTo(kernel.localBytes, layout.getPreferredAlign(variable)) +
                            layout.getTypeAllocSize(variable->getValueType());
    }
  }
  if (needsScratch)
    kernel.localBytes = llvm::alignTo(kernel.localBytes, sizeof(uint64_t)) + GroupScratchBytes;
  if (!usesSubGroups)
    kernel.requiredSubGroupSize = 0;
}

KernelInfo describe(const spirv::Binary &binary, const spirv::Instruction &entryPoint, llvm::Module &module) {
  KernelInfo kernel{.name = std::string(entryPoint.text(2))};
  const spirv::Id id = entryPoint.operands[1];
  for (const spirv::Instruction &mode : binary.instructions()) {
    if (mode.result && mode.opcode != spv::OpExtInstImport)
      break;
    if (mode.isAnyOf({spv::OpExecutionMode, spv::OpExecutionModeId}) && mode.operands[0] == id)
      describeMode(binary, mode, kernel);
  }
  describeParameters(binary, id, *module.getFunction(kernel.name), kernel);
  describeUses(*module.getFunction(kernel.name), kernel);
  return kernel;
}

/// SPIR-V gives a phi one value for each predecessor, and LLVM one for each edge, but the translator only copies them.
void completePhis(llvm::BasicBlock &block) {
  if (block.phis().empty())
    return;
  llvm::SmallPtrSet<llvm::BasicBlock *, 8> seen;
  for (llvm::BasicBlock *predecessor : llvm::predecessors(&block))
    if (!seen.insert(predecessor).second)
      for (llvm::PHINode &phi : block.phis())
        if (const int index = phi.getBasicBlockIndex(predecessor);
            index >= 0 && !block.hasNPredecessors(phi.getNumIncomingValues()))
          phi.addIncoming(phi.getIncomingValue(index), predecessor);
}

/// The translator leaves notes that no back end reads, and does not trust constant memory to be constant.
void tidy(llvm::Module &module) {
  while (!module.named_metadata_empty())
    module.eraseNamedMetadata(&*module.named_metadata_begin());
  for (llvm::GlobalObject &object : module.global_objects())
    object.clearMetadata();
  for (llvm::GlobalVariable &variable : module.globals()) {
    variable.setConstant(variable.getAddressSpace() == ConstantSpace);
    if (variable.getAddressSpace() == GlobalSpace && !variable.hasInitializer())
      variable.setInitializer(llvm::Constant::getNullValue(variable.getValueType()));
  }
  for (llvm::Function &function : module)
    llvm::for_each(function, completePhis);
}

void verify(const llvm::Module &module) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream))
    refuse("the module translates to invalid code: " + problems);
}

std::string bitcodeOf(const llvm::Module &module) {
  llvm::SmallVector<char, 0> buffer;
  llvm::BitcodeWriter writer(buffer);
  writer.writeModule(module);
  writer.writeStrtab();
  return {buffer.begin(), buffer.end()};
}

} // namespace

Program::Program(std::span<const std::byte> bytes, const Specialisation &specialisation) {
  const spirv::Binary binary(bytes, specialisation);
  const std::vector<const spirv::Instruction *> live = spirv::selectLive(binary);
  spirv::checkDeclarations(binary, live);
  spirv::checkOperations(binary, live);

  const spirv::SourceLines lines(binary, live);
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module = spirv::translate(spirv::rewrite(binary, live, lines), context);
  tidy(*module);
  lines.attach(*module);
  verify(*module);
  if (binary.has32BitAddresses())
    spirv::widenPointers(*module);
  variables_ = spirv::gatherVariables(*module);

  for (const spirv::Instruction *instruction : live)
    if (instruction->opcode == spv::OpEntryPoint)
      kernels_.push_back(describe(binary, *instruction, *module));
  spirv_ = binary.words();
  bitcode_ = bitcodeOf(*module);
}

std::unique_ptr<llvm::Module> Program::extract(const KernelInfo &kernel, llvm::LLVMContext &context) const {
  useOpaquePointers(context);
  auto module = orThrow(llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(bitcode_, kernel.name), context));
  const llvm::SetVector<llvm::Constant *> used = usedBy(*module->getFunction(kernel.name));

  for (llvm::Function &function : *module)
    if (!used.contains(&function))
      function.deleteBody();
  orThrow(module->materializeAll()); // This erases the intrinsics that were named after typed pointers.

  std::vector<llvm::GlobalObject *> unused;
  for (llvm::GlobalObject &object : module->global_objects())
    if (!used.contains(&object))
      unused.push_back(&object);
  for (llvm::GlobalObject *object : unused)
    if (auto *variable = llvm::dyn_cast<llvm::GlobalVariable>(object))
      variable->setInitializer(nullptr);
  for (llvm::GlobalObject *object : unused) {
    object->removeDeadConstantUsers();
    object->eraseFromParent();
  }
  return module;
}

} // namespace krn::driver
