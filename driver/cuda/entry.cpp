// Gives a kernel the signature, the local memory and the annotations of a PTX entry.
#include "driver/builtins/primitives.h"
#include "driver/cuda/abi.h"
#include "driver/cuda/ptx.h"
#include "driver/error.h"
#include "driver/llvm/versions.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace krn::driver::cuda {
namespace {

using namespace llvm;

Constant *dynamicLocalMemory(Module &module, uint64_t offset) {
  constexpr StringLiteral Name = "dynamic$local";
  Type *byte = Type::getInt8Ty(module.getContext());
  GlobalVariable *memory = module.getNamedGlobal(Name);
  if (!memory) {
    memory = new GlobalVariable(module, ArrayType::get(byte, 0), false, GlobalValue::ExternalLinkage, nullptr, Name,
                                nullptr, GlobalValue::NotThreadLocal, LocalSpace);
    memory->setAlignment(Align(128));
  }
  return ConstantExpr::getGetElementPtr(byte, memory, ConstantInt::get(Type::getInt64Ty(module.getContext()), offset));
}

void placeVariables(Module &module, const KernelInfo &info) {
  const DataLayout &layout = module.getDataLayout();
  SmallVector<GlobalVariable *> locals;
  for (GlobalVariable &variable : module.globals()) {
    if (variable.getAddressSpace() == LocalSpace) {
      variable.setInitializer(UndefValue::get(variable.getValueType()));
      locals.push_back(&variable);
    } else if (!variable.hasInitializer()) {
      throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "variable '" + variable.getName().str() + "' is not defined");
    }
    variable.setName("variable$" + variable.getName().str());
    variable.setLinkage(GlobalValue::InternalLinkage);
    Align natural = variable.getAlign().value_or(layout.getABITypeAlign(variable.getValueType()));
    bool isMoved = variable.getAddressSpace() == LocalSpace && dynamicVariableBytes(info) != 0;
    variable.setAlignment(isMoved ? natural : std::max(natural, Align(WidestAccess)));
  }
  if (dynamicVariableBytes(info) == 0)
    return;

  stable_sort(locals, [](GlobalVariable *a, GlobalVariable *b) { return *a->getAlign() > *b->getAlign(); });
  uint64_t end = 0;
  for (GlobalVariable *variable : locals) {
    uint64_t offset = alignTo(end, *variable->getAlign());
    end = offset + layout.getTypeAllocSize(variable->getValueType());
    variable->replaceAllUsesWith(dynamicLocalMemory(module, offset));
    variable->eraseFromParent();
  }
  if (end > dynamicVariableBytes(info))
    throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "the local variables of '" + info.name + "' need more padding");
}

/// Whether other work-items' writes can become visible while the kernel runs.
bool synchronises(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (instruction.isAtomic() || instruction.isVolatile())
        return true;
  return module.getFunction(primitive::Barrier) || module.getFunction(primitive::SubGroupBarrier);
}

/// Vectors go as plain bytes, like structs: NVPTX's layout of vector parameters is not always OpenCL's.
bool passesAsBytes(const Argument &argument) {
  Type *type = argument.getType();
  return argument.hasByValAttr() || type->isVectorTy() || type->isAggregateType();
}

void setBytesByValue(Argument &argument, uint64_t size, uint64_t align) {
  LLVMContext &context = argument.getContext();
  argument.addAttr(Attribute::getWithByValType(context, ArrayType::get(Type::getInt8Ty(context), size)));
  argument.addAttr(Attribute::getWithAlignment(context, Align(align)));
}

void annotate(Function &entry, StringRef key, uint32_t value) {
  LLVMContext &context = entry.getContext();
  Metadata *fields[] = {ValueAsMetadata::get(&entry), MDString::get(context, key),
                        ValueAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), value))};
  entry.getParent()->getOrInsertNamedMetadata("nvvm.annotations")->addOperand(MDNode::get(context, fields));
}

Function &declareEntry(Function &kernel, const KernelInfo &info) {
  IRBuilder<> builder(kernel.getContext());
  SmallVector<Type *> types;
  for (Argument &argument : kernel.args()) {
    bool isLocal = info.parameters[argument.getArgNo()].kind == ParameterInfo::Kind::Local;
    types.push_back(isLocal ? builder.getInt64Ty() : passesAsBytes(argument) ? builder.getPtrTy() : argument.getType());
  }
  types.push_back(builder.getPtrTy());

  for (Function &function : *kernel.getParent())
    if (!function.isDeclaration())
      function.setName("function$" + function.getName().str());
  Function &entry = *Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                                      GlobalValue::ExternalLinkage, entryName(info), kernel.getParent());
  entry.addFnAttr(Attribute::NoUnwind);
  entry.addFnAttr(Attribute::Convergent);
  setBytesByValue(*entry.getArg(kernel.arg_size()), sizeof(LaunchState), alignof(LaunchState));
  annotate(entry, "kernel", 1);
  if (info.requiredGroupSize)
    for (auto [key, size] : zip(std::array{"reqntidx", "reqntidy", "reqntidz"}, *info.requiredGroupSize))
      annotate(entry, key, size);
  if (info.requiredGroupSize && info.hintedRegisters != 0)
    annotate(entry, "maxnreg", info.hintedRegisters);
  return entry;
}

} // namespace

Function &buildEntry(Function &kernel, const KernelInfo &info) {
  Module &module = *kernel.getParent();
  if (info.argumentBytes > MaxKernelArgumentBytes)
    throw Error(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, "kernel '" + info.name + "': its arguments take more than the " +
                                                          std::to_string(MaxKernelArgumentBytes) +
                                                          " bytes that an NVIDIA GPU allows");
  placeVariables(module, info);
  Function &entry = declareEntry(kernel, info);
  bool sharesWrites = synchronises(module);
  moveBody(kernel, entry);

  IRBuilder<> builder(&*entry.getEntryBlock().getFirstInsertionPt());
  for (auto [old, argument, parameter] : zip(kernel.args(), entry.args(), info.parameters)) {
    Value *value = &argument;
    if (parameter.kind == ParameterInfo::Kind::Local) {
      // The mask changes nothing, but shows the array's alignment and that its offset is small.
      value = builder.CreateGEP(builder.getInt8Ty(), dynamicLocalMemory(module, dynamicVariableBytes(info)),
                                builder.CreateAnd(&argument, 0xffff80));
    } else if (passesAsBytes(old)) {
      setBytesByValue(argument, parameter.size, parameter.align);
      if (!old.hasByValAttr())
        value = builder.CreateAlignedLoad(old.getType(), &argument, Align(parameter.align));
    } else {
      entry.addParamAttrs(old.getArgNo(), {module.getContext(), kernel.getAttributes().getParamAttrs(old.getArgNo())});
      // LLVM takes `noalias` to mean that not even a barrier changes the memory.
      if (sharesWrites && old.getType()->isPointerTy() && !old.onlyReadsMemory())
        argument.removeAttr(Attribute::NoAlias);
    }
    old.replaceAllUsesWith(value);
  }
  kernel.eraseFromParent();
  return entry;
}

} // namespace krn::driver::cuda
