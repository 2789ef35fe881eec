#include "codegen/reflection.h"

#include "codegen/spirv_tools.h"
#include "codegen/type_names.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/MathExtras.h>

namespace krn::codegen {
namespace {

/// What is known of a SPIR-V type.
struct TypeFacts {
  ir::Type type; // void for an aggregate
  uint64_t bytes = 0, align = 1;
  uint32_t pointee = 0;
};

struct FunctionFacts {
  std::vector<SpirvInstruction> parameters;
  std::vector<uint32_t> callees;
  llvm::DenseSet<uint32_t> variables; // the local variables and builtins that it mentions
};

ir::Space spaceOf(uint32_t storageClass) {
  switch (storageClass) {
  case spv::StorageClassFunction: return ir::Space::Private;
  case spv::StorageClassUniformConstant: return ir::Space::Constant;
  case spv::StorageClassWorkgroup: return ir::Space::Local;
  default: return ir::Space::Global;
  }
}

ir::Type imageType(const SpirvInstruction &image) {
  using ir::ImageShape;
  bool isArray = image[4];
  ImageShape shape = image[2] == spv::Dim1D   ? (isArray ? ImageShape::LineArray : ImageShape::Line)
                     : image[2] == spv::Dim2D ? (isArray ? ImageShape::PlaneArray : ImageShape::Plane)
                     : image[2] == spv::Dim3D ? ImageShape::Volume
                                              : ImageShape::LineBuffer;
  return ir::Type::image(shape, image.operands.size() > 8 ? ir::ImageAccess(image[8]) : ir::ImageAccess::Read);
}

/// The operands of an instruction in a function that can be the address of a variable. The rest may be literals.
llvm::ArrayRef<uint32_t> possibleAddresses(const SpirvInstruction &instruction) {
  switch (instruction.op) {
  case spv::OpStore:
  case spv::OpCopyMemory:
  case spv::OpCopyMemorySized: return instruction.operands.take_front(2);
  case spv::OpLoad: return instruction.operands.take_front(3);
  case spv::OpExtInst: return instruction.operands.drop_front(4);
  case spv::OpLine:
  case spv::OpSwitch:
  case spv::OpFunction:
  case spv::OpVariable:
  case spv::OpLoopMerge:
  case spv::OpSelectionMerge:
  case spv::OpLifetimeStart:
  case spv::OpLifetimeStop:
  case spv::OpCompositeExtract:
  case spv::OpCompositeInsert:
  case spv::OpVectorShuffle: return {};
  default: return instruction.operands;
  }
}

class Reflector {
public:
  explicit Reflector(const Words &words) : words_(words) {
    for (const SpirvInstruction &instruction : instructionsOf(words))
      if (!noteHeader(instruction) && !noteType(instruction))
        noteCode(instruction);
  }

  ModuleDescription describe() {
    description_.minorVersion = words_[VersionWord] >> 8 & 0xFF;
    description_.capabilities = capabilityNames();
    for (const SpirvInstruction &entry : entryPoints_)
      description_.kernels.push_back(describeKernel(entry[1], entry.string(2).str()));
    return description_;
  }

private:
  bool noteHeader(const SpirvInstruction &in) {
    switch (in.op) {
    case spv::OpCapability: capabilities_.push_back(in[0]); break;
    case spv::OpExtension: description_.extensions.push_back(in.string(0).str()); break;
    case spv::OpMemoryModel: description_.addressBits = in[0] == spv::AddressingModelPhysical32 ? 32 : 64; break;
    case spv::OpEntryPoint: entryPoints_.push_back(in); break;
    case spv::OpExecutionMode:
      if (in[1] == spv::ExecutionModeLocalSize)
        groupSizes_[in[0]] = {in[2], in[3], in[4]};
      break;
    case spv::OpString: { // such as `kernel_arg_type.NAME.float*,int,`
      auto [key, list] = in.string(1).rsplit('.');
      argumentLists_[key] = list;
      break;
    }
    case spv::OpName: names_[in[0]] = in.string(1); break;
    case spv::OpDecorate:
      if (in[1] == spv::DecorationCPacked)
        packed_.insert(in[0]);
      else if (in[1] == spv::DecorationBuiltIn && in[2] == spv::BuiltInWorkDim)
        variableBytes_[workDim_ = in[0]] = 0;
      break;
    case spv::OpGroupDecorate:
      if (packed_.contains(in[0]))
        packed_.insert(in.operands.begin(), in.operands.end());
      break;
    default: return false;
    }
    return true;
  }

  TypeFacts structFacts(const SpirvInstruction &in) const {
    TypeFacts facts;
    for (uint32_t member : in.operands.drop_front()) {
      uint64_t align = packed_.contains(in[0]) ? 1 : types_.lookup(member).align;
      facts.bytes = llvm::alignTo(facts.bytes, align) + types_.lookup(member).bytes;
      facts.align = std::max(facts.align, align);
    }
    facts.bytes = llvm::alignTo(facts.bytes, facts.align);
    return facts;
  }

  bool noteType(const SpirvInstruction &in) {
    auto simple = [](ir::Type type) { return TypeFacts{type, type.size(), std::max(type.size(), 1U)}; };
    TypeFacts facts;
    switch (in.op) {
    case spv::OpTypeInt: facts = simple(ir::Type::integer(in[1])); break;
    case spv::OpTypeFloat: facts = simple(ir::Type::floating(in[1])); break;
    case spv::OpTypeVector: facts = simple(types_.lookup(in[1]).type.withLanes(in[2])); break;
    case spv::OpTypeImage: facts = simple(imageType(in)); break;
    case spv::OpTypeSampler: facts = simple(ir::Type::sampler()); break;
    case spv::OpTypePointer:
      facts = {ir::Type::pointer(spaceOf(in[1])), description_.addressBits / 8, description_.addressBits / 8, in[2]};
      break;
    case spv::OpTypeArray:
      facts = {ir::Void, types_.lookup(in[1]).bytes * constants_.lookup(in[2]), types_.lookup(in[1]).align};
      break;
    case spv::OpTypeStruct: facts = structFacts(in); break;
    default: return false;
    }
    types_[in[0]] = facts;
    return true;
  }

  void noteCode(const SpirvInstruction &in) {
    if (in.op == spv::OpConstant || in.op == spv::OpSpecConstant)
      constants_[in[1]] = in[2];
    else if (in.op == spv::OpVariable && in[2] == spv::StorageClassWorkgroup)
      variableBytes_[in[1]] = types_.lookup(types_.lookup(in[0]).pointee).bytes;
    else if (in.op == spv::OpFunction)
      current_ = &functions_[in[1]];
    if (!current_)
      return;
    if (in.op == spv::OpFunctionParameter)
      current_->parameters.push_back(in);
    else if (in.op == spv::OpFunctionCall)
      current_->callees.push_back(in[2]);
    for (uint32_t id : possibleAddresses(in))
      if (id < words_[BoundWord] && variableBytes_.count(id))
        current_->variables.insert(id);
  }

  /// SPIRV-Tools names capabilities only by disassembling them.
  std::vector<std::string> capabilityNames() const {
    Words module = headerOf(words_);
    for (uint32_t capability : capabilities_)
      append(module, spv::OpCapability, capability);
    Diagnostics ignored;
    std::string text = disassemble(module, "", ignored).value_or("");
    std::vector<std::string> names;
    for (llvm::StringRef rest = text; !(rest = rest.split("OpCapability ").second).empty();)
      names.push_back(rest.split('\n').first.str());
    return names;
  }

  llvm::StringRef listed(const std::string &key, unsigned index) const {
    llvm::StringRef list = argumentLists_.lookup(key);
    for (; index > 0; --index)
      list = list.split(',').second;
    return list.split(',').first;
  }

  ParameterDescription describeParameter(uint32_t typeId, llvm::StringRef recordedName) const {
    using Kind = ParameterDescription::Kind;
    TypeFacts facts = types_.lookup(typeId), pointee = types_.lookup(facts.pointee);
    ir::Type type = facts.type;
    ParameterDescription parameter{.typeName = defaultTypeName(type), .type = type, .bytes = facts.bytes};
    if (type.isVoid() || type == ir::Type::pointer(ir::Space::Private)) {
      parameter = {.kind = Kind::Struct, .typeName = "struct", .bytes = type.isVoid() ? facts.bytes : pointee.bytes};
    } else if (type.isPointer()) {
      parameter.kind = Kind::Pointer;
      parameter.bytes = 8;
      // A recorded name is the better witness: in our SPIR-V, a pointer to a struct points to some scalar.
      ir::Type named = typeFromOpenClName(recordedName.rtrim('*'));
      bool isUnknown = !recordedName.empty() && named.isVoid() && !pointee.type.isVoid();
      parameter.pointee = !named.isVoid() ? named : pointee.type.isNumber() && !isUnknown ? pointee.type : ir::Void;
      parameter.pointeeBytes = !named.isVoid() ? named.size() : isUnknown ? 0 : pointee.bytes;
      if (!parameter.pointee.isVoid())
        parameter.typeName = openClName(parameter.pointee) + '*';
    } else if (!type.isNumber()) {
      parameter.kind = type.isImage() ? Kind::Image : Kind::Sampler;
    }
    parameter.isTypeNameExact = !recordedName.empty();
    if (parameter.isTypeNameExact)
      parameter.typeName = recordedName.str();
    return parameter;
  }

  KernelDescription describeKernel(uint32_t id, const std::string &name) {
    KernelDescription kernel{.name = name};
    if (auto size = groupSizes_.find(id); size != groupSizes_.end())
      kernel.requiredGroupSize = size->second;
    for (const SpirvInstruction &declared : functions_[id].parameters) {
      unsigned index = kernel.parameters.size();
      ParameterDescription parameter = describeParameter(declared[0], listed("kernel_arg_type." + name, index));
      parameter.name = names_.lookup(declared[1]).str();
      parameter.isConst = listed("kernel_arg_type_qual." + name, index).contains("const");
      kernel.parameters.push_back(std::move(parameter));
    }

    llvm::DenseSet<uint32_t> seen = {id};
    for (std::vector<uint32_t> waiting = {id}; !waiting.empty();) {
      const FunctionFacts &function = functions_[waiting.back()];
      waiting.pop_back();
      llvm::copy_if(function.callees, std::back_inserter(waiting),
                    [&](uint32_t callee) { return seen.insert(callee).second; });
      for (uint32_t variable : function.variables)
        if (seen.insert(variable).second)
          kernel.localBytes += variableBytes_.lookup(variable);
    }
    kernel.usesWorkDim = seen.contains(workDim_);
    return kernel;
  }

  const Words &words_;
  ModuleDescription description_;
  std::vector<uint32_t> capabilities_;
  std::vector<SpirvInstruction> entryPoints_;
  llvm::StringMap<llvm::StringRef> argumentLists_;
  llvm::DenseMap<uint32_t, llvm::StringRef> names_;
  llvm::DenseMap<uint32_t, ir::Size3> groupSizes_;
  llvm::DenseMap<uint32_t, TypeFacts> types_;
  llvm::DenseMap<uint32_t, uint64_t> constants_, variableBytes_;
  llvm::DenseMap<uint32_t, FunctionFacts> functions_;
  llvm::DenseSet<uint32_t> packed_;
  FunctionFacts *current_ = nullptr;
  uint32_t workDim_ = 0;
};

} // namespace

ModuleDescription describe(const Words &words) { return Reflector(words).describe(); }

Words withWorkDim(const Words &words, unsigned dimensions) {
  Words result = headerOf(words);
  uint32_t variable = 0, constant = 0;
  llvm::DenseMap<uint32_t, uint32_t> pointees;
  for (const SpirvInstruction &in : instructionsOf(words)) {
    if (in.op == spv::OpDecorate && in[1] == spv::DecorationBuiltIn && in[2] == spv::BuiltInWorkDim)
      variable = in[0];
    else if (in.op == spv::OpTypePointer)
      pointees[in[0]] = in[2];
    else if (in.op == spv::OpVariable && in[1] == variable)
      append(result, spv::OpConstant, {pointees[in[0]], constant = result[BoundWord]++, dimensions});

    if (in.op == spv::OpLoad && in[2] == variable)
      append(result, spv::OpCopyObject, {in[0], in[1], constant});
    else
      append(result, in);
  }
  return result;
}

} // namespace krn::codegen
