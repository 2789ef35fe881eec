// A module's functions and metadata.
#include "codegen/emitter.h"
#include "codegen/limits.h"
#include "codegen/type_names.h"

#include <llvm/IR/DIBuilder.h>

namespace krn::codegen {
namespace {

llvm::MDNode *numbers(llvm::LLVMContext &context, llvm::ArrayRef<uint64_t> values) {
  llvm::SmallVector<llvm::Metadata *> operands;
  for (uint64_t value : values)
    operands.push_back(llvm::ConstantAsMetadata::get(llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), value)));
  return llvm::MDNode::get(context, operands);
}

/// `restrict` is left out: the translator would turn it into NoAlias, which only the passes may decide.
void describeKernel(const ir::Function &kernel, llvm::Function &function) {
  llvm::LLVMContext &context = function.getContext();
  llvm::SmallVector<uint64_t> spaces;
  llvm::SmallVector<llvm::Metadata *> accesses, typeNames, qualifiers;
  for (const ir::Parameter *parameter : kernel.parameters()) {
    ir::Type type = parameter->type();
    spaces.push_back(unsigned(type.isImage()     ? ir::Space::Global
                              : type.isPointer() ? type.space()
                                                 : ir::Space::Private));
    const char *access = type.isImage() ? ir::accessName(type.imageAccess()) : "none";
    accesses.push_back(llvm::MDString::get(context, access));
    typeNames.push_back(
        llvm::MDString::get(context, parameter->typeName.empty() ? defaultTypeName(type) : parameter->typeName));
    qualifiers.push_back(llvm::MDString::get(context, parameter->isConst && type.isPointer() ? "const" : ""));
  }
  function.setMetadata("kernel_arg_addr_space", numbers(context, spaces));
  function.setMetadata("kernel_arg_access_qual", llvm::MDNode::get(context, accesses));
  function.setMetadata("kernel_arg_type", llvm::MDNode::get(context, typeNames));
  function.setMetadata("kernel_arg_base_type", llvm::MDNode::get(context, typeNames));
  function.setMetadata("kernel_arg_type_qual", llvm::MDNode::get(context, qualifiers));
  if (kernel.requiredGroupSize)
    function.setMetadata("reqd_work_group_size", numbers(context, *kernel.requiredGroupSize));
  if (kernel.requiredSubGroupSize)
    function.setMetadata("intel_reqd_sub_group_size", numbers(context, {kernel.requiredSubGroupSize}));
}

llvm::Function *declare(Emission &emission, const ir::Function &source) {
  const Types &types = emission.types;
  llvm::SmallVector<llvm::Type *> parameters;
  for (const ir::Parameter *parameter : source.parameters()) {
    ir::Type type = parameter->type();
    parameters.push_back(type.isPointer() ? types.pointerTo(types.pointee(*parameter), type.space()) : types(type));
  }
  auto *function =
      llvm::Function::Create(llvm::FunctionType::get(types(source.result), parameters, false),
                             source.isKernel ? llvm::Function::ExternalLinkage : llvm::Function::InternalLinkage,
                             safeName(source.name), emission.module);
  function->setCallingConv(source.isKernel ? llvm::CallingConv::SPIR_KERNEL : llvm::CallingConv::SPIR_FUNC);
  if (source.inlining != ir::Inlining::Default && !source.isKernel)
    function->addFnAttr(source.inlining == ir::Inlining::Never ? llvm::Attribute::NoInline
                                                               : llvm::Attribute::AlwaysInline);

  for (const ir::Parameter *parameter : source.parameters()) {
    llvm::Argument *argument = function->getArg(parameter->index());
    argument->setName(parameter->name);
    if (!parameter->type().isPointer())
      continue;
    if (parameter->noAlias)
      argument->addAttr(llvm::Attribute::NoAlias);
    if (parameter->align)
      argument->addAttr(llvm::Attribute::getWithAlignment(function->getContext(), llvm::Align(parameter->align)));
    if (parameter->structBytes)
      argument->addAttr(llvm::Attribute::getWithByValType(function->getContext(), types.pointee(*parameter)));
  }
  if (source.isKernel)
    describeKernel(source, *function);
  return function;
}

/// Gives each function the subprogram that its instructions' lines hang from.
void addSubprograms(Emission &emission) {
  llvm::DIBuilder debug(emission.module);
  debug.createCompileUnit(llvm::dwarf::DW_LANG_OpenCL, debug.createFile(emission.source.files.front(), ""), "krn",
                          false, "", 0, "", llvm::DICompileUnit::LineTablesOnly);
  for (const auto &source : emission.source.functions()) {
    llvm::Function *function = emission.functions.lookup(source.get());
    if (!function)
      continue;
    llvm::DIFile *file = debug.createFile(emission.source.files[source->location.file], "");
    function->setSubprogram(debug.createFunction(file, source->name, "", file, source->location.line,
                                                 debug.createSubroutineType(debug.getOrCreateTypeArray({})), 0,
                                                 llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition));
  }
  debug.finalize();
  emission.module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
}

} // namespace

std::unique_ptr<llvm::Module> emitModule(const ir::Module &source, const Options &options, llvm::LLVMContext &context) {
  auto module = std::make_unique<llvm::Module>("krn", context);
  module->setTargetTriple("spir64-unknown-unknown");
  module->setDataLayout("e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024");
  module->getOrInsertNamedMetadata("opencl.ocl.version")->addOperand(numbers(context, {1, 2}));

  Emission emission{source, options, *module, Types(context)};
  for (const auto &function : source.functions())
    if (!function->isDeclaration())
      emission.functions[function.get()] = declare(emission, *function);
  emitGlobals(emission);
  if (options.debugLines && !source.files.empty())
    addSubprograms(emission);
  for (const auto &function : source.functions())
    if (!function->isDeclaration())
      emitBody(emission, *function);

  // This is how the translator learns to declare the Float16 capability.
  if (emission.usesHalfValues)
    module->getOrInsertNamedMetadata("opencl.used.extensions")
        ->addOperand(llvm::MDNode::get(context, llvm::MDString::get(context, "cl_khr_fp16")));
  return module;
}

} // namespace krn::codegen
