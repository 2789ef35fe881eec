// Image reads, writes and queries, as calls of library/image.clcpp. The library has one function for each job; the
// kind of image is a constant argument, which inlining folds away.
#include "driver/builtins/call.h"
#include "driver/builtins/image_descriptor.h"

#include <spirv/unified1/spirv.hpp>

#include <cstddef>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

struct ImageKind {
  unsigned dimensions;
  bool isArray;
};

/// The type is mangled with OpTypeImage's operands: `__spirv_Image__void_1_0_1_0_0_0_0` is a 2D array.
ImageKind kindOf(const Call &call) {
  SmallVector<StringRef, 8> fields;
  call.parameters.split("Image__").second.split(fields, '_');
  unsigned shape = 0;
  if (fields.size() < 5 || fields[1].getAsInteger(10, shape) || (shape > spv::Dim3D && shape != spv::DimBuffer))
    call.refuse("needs a 1D, 2D or 3D image");
  ImageKind kind{shape == spv::DimBuffer ? 1 : shape + 1, fields[3] == "1"};
  if (fields[4] != "0" || fields[2] == "1" || kind.dimensions + kind.isArray > 3)
    call.refuse("does not support depth images, multisampled images or arrays of 3D images");
  return kind;
}

/// The library takes four lanes of 32 bits, both for a coordinate and for a colour.
Value *fourLanes(Call &call, Value *value) {
  bool isFloat = value->getType()->isFPOrFPVectorTy();
  Type *scalar = isFloat ? call.getFloatTy() : call.getInt32Ty();
  Value *result = Constant::getNullValue(FixedVectorType::get(scalar, 4));
  for (unsigned lane = 0; lane < std::min(laneCount(value->getType()), 4U); ++lane) {
    Value *part = value->getType()->isVectorTy() ? call.CreateExtractElement(value, lane) : value;
    result = call.CreateInsertElement(
        result, isFloat ? call.CreateFPCast(part, scalar) : call.CreateSExtOrTrunc(part, scalar), lane);
  }
  return result;
}

/// Calls `function` with the image, its kind and `more`. Whether integers are signed is the format's business.
Value *access(Call &call, const Twine &function, Type *result, Value *image, ArrayRef<Value *> more) {
  ImageKind kind = kindOf(call);
  SmallVector<Value *> arguments{image, call.getInt32(kind.dimensions), call.getInt32(kind.isArray)};
  append_range(arguments, more);
  return call.library(function, result, arguments);
}

const char *domain(Type *type) { return type->isFPOrFPVectorTy() ? "float" : "int"; }

Value *read(Call &call, Value *image, Value *sampler) {
  if (laneCount(call.type) != 4)
    call.refuse("must give four channels");
  bool isFloat = call.type->isFPOrFPVectorTy();
  Type *colour = FixedVectorType::get(isFloat ? call.getFloatTy() : call.getInt32Ty(), 4);
  Value *result = access(call, Twine("read_") + domain(call.type) + "_at_" + domain(call[1]->getType()), colour, image,
                         {sampler, fourLanes(call, call[1])});
  return isFloat ? call.CreateFPCast(result, call.type) : call.CreateSExtOrTrunc(result, call.type);
}

/// SPIR-V lets a sampled image go nowhere but straight into the instructions that sample it.
Value *sample(Call &call) {
  auto *pair = dyn_cast<CallInst>(call[0]);
  if (!pair || pair->arg_size() != 2)
    call.refuse("needs the result of OpSampledImage");
  Value *bits = call.CreatePtrToInt(pair->getArgOperand(1), call.getInt64Ty());
  return read(call, pair->getArgOperand(0), call.CreateTrunc(bits, call.getInt32Ty()));
}

Value *write(Call &call) {
  Value *coordinate = fourLanes(call, call[1]);
  return access(call, Twine("write_") + domain(call[2]->getType()), call.getVoidTy(), call[0],
                {coordinate, fourLanes(call, call[2])});
}

Value *field(Call &call, size_t offset) {
  LoadInst *value =
      call.CreateLoad(call.getInt32Ty(), call.CreateConstInBoundsGEP1_64(call.getInt8Ty(), call[0], offset));
  value->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(call.getContext(), {}));
  return call.CreateZExtOrTrunc(value, call.type);
}

Value *size(Call &call) {
  return field(call, offsetof(ImageDescriptor, size) + std::min(call.lane, 2U) * sizeof(uint32_t));
}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"sampler_initializer", Whole,
     [](Call &call) { return call.CreateIntToPtr(call.CreateZExt(call[0], call.getInt64Ty()), call.type); }},
    {"SampledImage", Whole, [](Call &call) -> Value * { return PoisonValue::get(call.type); }},
    {"ImageSampleExplicitLod", Whole, sample},
    {"ImageRead", Whole, [](Call &call) { return read(call, call[0], call.getInt32(AddressNone | FilterNearest)); }},
    {"ImageWrite", Whole, write},
    {"ImageQuerySize", PerLane, size},
    {"ImageQuerySizeLod", PerLane, size},
    {"ImageQueryOrder", Whole, [](Call &call) { return field(call, offsetof(ImageDescriptor, order)); }},
    {"ImageQueryFormat", Whole, [](Call &call) { return field(call, offsetof(ImageDescriptor, type)); }},
};

} // namespace

std::span<const Builtin> imageBuiltins() { return Table; }

} // namespace krn::driver::builtins
