#include "codegen/types.h"

#include "codegen/translator.h"
#include "codegen/type_names.h"

#include <array>

namespace krn::codegen {
namespace {

using Kind = ir::Type::Kind;

/// OpTypeImage's Dim, Depth, Arrayed, MS, Sampled, Format and Access Qualifier.
std::array<unsigned, 7> imageOperands(ir::Type image) {
  constexpr unsigned dimensions[] = {0, 0, 5, 1, 1, 2};
  ir::ImageShape shape = image.imageShape();
  bool isArray = shape == ir::ImageShape::LineArray || shape == ir::ImageShape::PlaneArray;
  return {dimensions[unsigned(shape)], 0, isArray, 0, 0, 0, unsigned(image.imageAccess())};
}

std::string mangleImage(std::string name, ir::Type image) {
  name = "__spirv_" + name + "__void";
  for (unsigned operand : imageOperands(image))
    name += '_' + std::to_string(operand);
  return "PU3AS1" + std::to_string(name.size()) + name;
}

} // namespace

llvm::Type *Types::operator()(ir::Type type) const {
  if (type.isVector())
    return llvm::FixedVectorType::get((*this)(type.scalar()), type.lanes());
  switch (type.kind()) {
  case Kind::Void: return llvm::Type::getVoidTy(context_);
  case Kind::Bool:
  case Kind::Int: return llvm::Type::getIntNTy(context_, type.bits());
  case Kind::Float:
    return type == ir::F16   ? llvm::Type::getHalfTy(context_)
           : type == ir::F32 ? llvm::Type::getFloatTy(context_)
                             : llvm::Type::getDoubleTy(context_);
  case Kind::Pointer: return pointerTo((*this)(ir::I8), type.space());
  case Kind::Image: return opaqueType(context_, "Image", imageOperands(type), ir::Space::Global);
  case Kind::Sampler: return opaqueType(context_, "Sampler", {}, ir::Space::Constant);
  case Kind::Event: return opaqueType(context_, "Event", {}, ir::Space::Private);
  }
  return nullptr;
}

llvm::Type *Types::sampledImage(ir::Type image) const {
  return opaqueType(context_, "SampledImage", imageOperands(image), ir::Space::Global);
}

llvm::Type *Types::storage(ir::Type element, uint64_t bytes) const {
  uint64_t count = bytes / element.size();
  return count <= 1 ? (*this)(element) : llvm::ArrayType::get((*this)(element), count);
}

llvm::Type *Types::blob(uint64_t bytes, unsigned align) const {
  unsigned unit = std::min<uint64_t>(llvm::MinAlign(bytes, align), 128);
  return storage(unit <= 8 ? ir::Type::integer(unit * 8) : ir::I64.withLanes(unit / 8), bytes);
}

llvm::Type *Types::pointee(const ir::Parameter &parameter) const {
  if (parameter.structBytes)
    return llvm::StructType::get(blob(parameter.structBytes, std::max(parameter.align, 1U)));
  llvm::StringRef name = parameter.typeName;
  ir::Type type = name.consume_back("*") ? typeFromOpenClName(name) : ir::Void;
  return (*this)(type.isVoid() ? ir::I8 : type);
}

std::string mangle(ir::Type type) {
  if (type.isImage())
    return mangleImage("Image", type);
  if (type == ir::Type::sampler())
    return "PU3AS215__spirv_Sampler";
  if (type.isPointer())
    return manglePointer(ir::I8, type.space());
  constexpr const char *integers[] = {"c", "s", "i", "l"}, *floats[] = {"", "Dh", "f", "d"};
  return (type.isVector() ? "Dv" + std::to_string(type.lanes()) + '_' : "") +
         (type.isFloat() ? floats : integers)[llvm::Log2_32(type.bits() / 8)];
}

std::string manglePointer(ir::Type pointee, ir::Space space) {
  return (space == ir::Space::Private ? "P" : "PU3AS" + std::to_string(unsigned(space))) + mangle(pointee);
}

std::string mangleSampledImage(ir::Type image) { return mangleImage("SampledImage", image); }

} // namespace krn::codegen
