// Declares functions, describes kernels' parameters to the host, and lays out constant data.
#include "frontend/lower/module_lowering.h"

#include "frontend/check/constants.h"
#include "frontend/lower/function_lowering.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <map>

namespace krn::frontend {
namespace {

/// An overloadable function carries its parameters' types, as in `lerp.float4.globalfloatP`.
std::string linkName(const Function &function) {
  std::string name(function.name->text);
  if (function.isOverloadable && function.parameters.empty() && !function.isKernel)
    name += ".void";
  for (const Variable *parameter : function.isOverloadable ? function.parameters : ArrayRef<Variable *>()) {
    name += '.';
    for (char letter : parameter->type->str())
      if (letter != ' ')
        name += letter == '*' ? 'P' : llvm::isAlnum(letter) ? letter : '_';
  }
  return name;
}

/// A struct is passed as the address of a private copy.
ir::Type parameterType(const Type *type) { return type->isRecord() ? ir::Type::pointer(ir::Space::Private) : type->ir; }

} // namespace

Allocation allocationFor(const Type *type, unsigned align) {
  ir::Type element = type->inMemory();
  if (element.isVoid() || type->size % element.size() != 0)
    element = ir::Type::integer(8 * llvm::MinAlign(llvm::MinAlign(type->align, 8), type->size));
  return {element, std::max<uint64_t>(type->size, element.size()), std::max(align, element.size())};
}

ModuleLowering::ModuleLowering(const Program &program, const SourceMap &sourceMap, const Options &options,
                               ir::Module &module)
    : sourceMap_(sourceMap), isWholeProgram_(options.isWholeProgram), module_(module),
      functions_(program.functions.size()) {}

ir::Location ModuleLowering::location(SourceLocation location) {
  Position position = sourceMap_.position(location);
  if (!position.file)
    return {};
  if (position.file != std::exchange(lastFile_, position.file))
    lastFileIndex_ = module_.fileIndex(position.file->text);
  return {lastFileIndex_, position.line, position.column};
}

void ModuleLowering::addKernel(const Function &kernel) { declare(kernel, linkName(kernel), Role::EntryPoint); }

ir::Function *ModuleLowering::function(const Function &function) {
  ir::Function *&known = functions_[function.index];
  if (known)
    return known;
  bool isCopy = function.isKernel && function.body;
  std::string name = linkName(function) + (isCopy ? ".body" : "");
  known = declare(function, module_.uniqueName(name), Role::Callee);
  if (isCopy)
    known->linkage = ir::Linkage::Internal;
  return known;
}

ir::Function *ModuleLowering::declare(const Function &source, std::string name, Role role) {
  bool isEntryPoint = role == Role::EntryPoint, returnsRecord = source.returnType->isRecord();
  ir::Function *function = module_.addFunction(std::move(name), returnsRecord ? ir::Void : source.returnType->ir);
  static_cast<ir::FunctionAttributes &>(*function) = source;
  function->isKernel = isEntryPoint;
  function->hints = isEntryPoint ? source.hints : "";
  function->location = location(source.declaredAt);
  if (!isEntryPoint) {
    function->requiredGroupSize.reset();
    function->requiredSubGroupSize = 0;
  }
  if (returnsRecord)
    function->addParameter(parameterType(source.returnType));
  for (const Variable *parameter : source.parameters) {
    ir::ParameterAttributes attributes{.name = parameter->name ? std::string(parameter->name->text) : ""};
    if (isEntryPoint)
      describeKernelParameter(*parameter, attributes);
    function->addParameter(parameterType(parameter->type.type), std::move(attributes));
  }
  if (source.body)
    pendingFunctions_.emplace_back(&source, function);
  else
    function->linkage = ir::Linkage::External;
  return function;
}

void ModuleLowering::describeKernelParameter(const Variable &parameter, ir::ParameterAttributes &attributes) {
  const Type *type = parameter.type.type, *object = type;
  attributes.typeName = hostTypeName(type);
  if (const Spelling *spelling = parameter.spelling) {
    std::string name = std::string(spelling->keyword).append(!spelling->keyword.empty(), ' ');
    if (name.append(spelling->name).append(spelling->stars, '*') != attributes.typeName)
      attributes.declaredTypeName = name;
  }
  if (type->isPointer()) {
    attributes.isConst = type->pointeeQualifiers.isConst || type->pointeeQualifiers.space == ir::Space::Constant;
    attributes.isVolatile = type->pointeeQualifiers.isVolatile;
    attributes.isRestrict = parameter.type.qualifiers.isRestrict;
    object = type->element->withoutArrays();
  } else if (type->isRecord()) {
    attributes.structBytes = type->size;
    attributes.align = type->align;
  }
  addRecord(object);
}

/// A pointer to an array goes by the name of a pointer to its elements.
std::string ModuleLowering::hostTypeName(const Type *type) {
  if (type->isPointer() || type->isArray())
    return hostTypeName(type->element) + (type->isPointer() ? "*" : "");
  if (!type->isRecord())
    return type->name;
  std::string &name = recordNames_[type];
  std::string base = type->name.empty() ? "anonymous" : type->name;
  static const llvm::Regex builtinName(
      "^((u?(char|short|int|long)|half|float|double)(2|3|4|8|16)?|(sampler|image.*)_t)$");
  for (unsigned number = name.empty() && builtinName.match(base); name.empty(); ++number) { // A tag may be `uint`.
    std::string candidate = number ? base + "_" + std::to_string(recordNames_.size() + number) : base;
    if (takenRecordNames_.insert(candidate).second)
      name = candidate;
  }
  return name;
}

void ModuleLowering::addRecord(const Type *type) {
  if (!type->isRecord() || !type->isComplete || !describedRecords_.insert(type).second)
    return;
  ir::Record record{hostTypeName(type), type->is(Type::Kind::Union), type->size, type->align, {}};
  for (const Field &field : type->fields) {
    std::string name = field.name ? std::string(field.name->text) : "anonymous" + std::to_string(record.fields.size());
    record.fields.push_back({name, hostTypeName(field.type.type), field.offset, {}});
    const Type *element = field.type.type;
    for (; element->isArray(); element = element->element)
      record.fields.back().extents.push_back(element->length);
    addRecord(element);
  }
  module_.records.push_back(std::move(record));
}

/// A variable in global memory that nothing can write may as well be a constant, whose loads the passes can fold.
ir::Space ModuleLowering::spaceFor(const Variable &variable) const {
  bool isSeenElsewhere = variable.linkage != ir::Linkage::Internal && (!isWholeProgram_ || variable.isExtern);
  bool isFixed = variable.isOnlyRead() && !variable.type.qualifiers.isVolatile && !isSeenElsewhere;
  return variable.isPrivate() || (isFixed && !variable.isLocal()) ? ir::Space::Constant
                                                                  : variable.type.qualifiers.space;
}

ir::Global *ModuleLowering::global(const Variable &variable) {
  ir::Global *&known = variable.text ? strings_[*variable.text] : globals_[&variable];
  if (known)
    return known;
  if (variable.text)
    return known = module_.addString(*variable.text);

  // The dot keeps a function's variable apart from every name of program scope, even one that is mentioned later.
  std::string name = variable.name ? std::string(variable.name->text) : "literal";
  if (!variable.hasProgramScope)
    name += variable.isLocal() ? ".local" : ".table";
  known = module_.addGlobal(module_.uniqueName(name), spaceFor(variable));
  Allocation allocation = allocationFor(variable.type.type, variable.align);
  known->element = allocation.element;
  known->bytes = allocation.bytes;
  known->align = allocation.align;
  known->linkage = variable.linkage;
  known->isDeclaration = variable.isExtern;
  known->location = location(variable.location);
  if (!variable.isLocal() && !variable.isExtern)
    pendingGlobals_.emplace_back(&variable, known);
  return known;
}

void ModuleLowering::fill(const Variable &variable, ir::Global &target) {
  target.contents.resize(target.bytes);
  std::map<uint64_t, ir::Global::Relocation> relocations;
  for (auto [offset, type, value, repeats] : variable.initialiser) {
    uint8_t *bytes = target.contents.data() + offset;
    std::fill_n(bytes, type->size, 0);
    uint64_t firstOverlapping = offset - std::min<uint64_t>(offset, sizeof(uint64_t) - 1);
    relocations.erase(relocations.lower_bound(firstOverlapping), relocations.lower_bound(offset + type->size));
    auto write = [&, laneBytes = type->inMemory().bits() / 8](uint64_t bits) {
      for (unsigned byte = 0; byte < laneBytes; ++byte)
        *bytes++ = bits >> 8 * byte;
    };
    if (!value)
      continue;
    if (const auto *constant = value->ifIs<Constant>())
      std::for_each_n(constant->lanes, type->lanes, write);
    else if (StaticAddress address = *staticAddress(value); address.base)
      relocations[offset] = {offset, global(*address.base), address.offset};
    else
      write(address.offset);
  }
  llvm::append_range(target.relocations, llvm::make_second_range(relocations));
}

void ModuleLowering::finish() {
  for (; !pendingFunctions_.empty(); pendingFunctions_.pop_front())
    FunctionLowering(*this, *pendingFunctions_.front().first, *pendingFunctions_.front().second).run();
  for (; !pendingGlobals_.empty(); pendingGlobals_.pop_front())
    fill(*pendingGlobals_.front().first, *pendingGlobals_.front().second);
}

std::unique_ptr<ir::Module> lower(const Program &program, const SourceMap &sourceMap, const Options &options) {
  auto module = std::make_unique<ir::Module>();
  ModuleLowering lowering(program, sourceMap, options, *module);
  auto isExported = [&](ir::Linkage linkage) { return linkage != ir::Linkage::Internal && !options.isWholeProgram; };
  for (const Function *function : program.functions)
    if (function->body && function->isKernel)
      lowering.addKernel(*function);
    else if (function->body && isExported(function->linkage))
      lowering.function(*function);
  for (const Variable *variable : program.globals)
    if (!variable->isExtern && isExported(variable->linkage) && !variable->type->is(Type::Kind::Sampler))
      lowering.global(*variable);
  lowering.finish();
  unsigned assumedSubGroupSize = 0; // by a helper that calls Intel's builtins
  for (const Function *function : program.functions)
    if (!function->isKernel)
      assumedSubGroupSize = std::max(assumedSubGroupSize, function->requiredSubGroupSize);
  for (const auto &function : module->functions()) {
    function->allowsNonUniformGroups = function->isKernel && options.languageVersion >= 200 && !options.uniformGroups;
    if (function->requiredGroupSize && !function->requiredSubGroupSize)
      function->requiredSubGroupSize = assumedSubGroupSize;
  }
  return module;
}

} // namespace krn::frontend
