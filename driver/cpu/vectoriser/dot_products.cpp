// x86 with VNNI has a dot product of unsigned with signed bytes. Any other x86 has one of pairs of shorts.
#include "driver/cpu/vectoriser/dot_products.h"

#include "driver/cpu/calls.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// Four bytes in each 32-bit lane.
struct Bytes {
  Value *words;
  bool isSigned;

  /// Byte `index` of each element of `type`, extended to fill it.
  Value *extract(IRBuilder<> &builder, Type *type, unsigned index) const {
    const unsigned top = type->getScalarSizeInBits() - 8;
    Value *raised = builder.CreateShl(builder.CreateBitCast(words, type), top - 8 * index);
    return isSigned ? builder.CreateAShr(raised, top) : builder.CreateLShr(raised, top);
  }
};

Value *byBytes(IRBuilder<> &builder, Bytes a, Bytes b) {
  Type *type = a.words->getType();
  Value *sum = Constant::getNullValue(type);
  for (unsigned index = 0; index < 4; ++index) {
    Value *first = a.extract(builder, type, index);
    sum = builder.CreateAdd(builder.CreateMul(first, b.extract(builder, type, index)), sum);
  }
  return sum;
}

Value *byShorts(IRBuilder<> &builder, Bytes a, Bytes b, unsigned lanes) {
  const Intrinsic::ID multiply = lanes == 16  ? Intrinsic::x86_avx512_pmaddw_d_512
                                 : lanes == 8 ? Intrinsic::x86_avx2_pmadd_wd
                                              : Intrinsic::x86_sse2_pmadd_wd;
  Type *shorts = FixedVectorType::get(builder.getInt16Ty(), 2 * lanes);
  auto half = [&](unsigned index) {
    return builder.CreateIntrinsic(multiply, {},
                                   {a.extract(builder, shorts, index), b.extract(builder, shorts, index)});
  };
  Value *even = half(0);
  return builder.CreateAdd(even, half(1));
}

/// Flipping the top bit of a byte changes its kind, and moves it by 128, which a second product takes out again.
Value *byVnni(IRBuilder<> &builder, Bytes a, Bytes b, unsigned lanes) {
  const Intrinsic::ID multiply = lanes == 16  ? Intrinsic::x86_avx512_vpdpbusd_512
                                 : lanes == 8 ? Intrinsic::x86_avx512_vpdpbusd_256
                                              : Intrinsic::x86_avx512_vpdpbusd_128;
  auto dot = [&](Value *unsignedBytes, Value *signedBytes) {
    return builder.CreateIntrinsic(multiply, {},
                                   {Constant::getNullValue(a.words->getType()), unsignedBytes, signedBytes});
  };
  if (a.isSigned != b.isSigned)
    return dot(b.words, a.words);
  Value *tops = ConstantInt::get(a.words->getType(), 0x80808080), *flipped = builder.CreateXor(b.words, tops);
  Value *moved = a.isSigned ? dot(flipped, a.words) : dot(a.words, flipped);
  return builder.CreateSub(moved, a.isSigned ? dot(tops, a.words) : dot(a.words, tops));
}

Value *dotProduct(IRBuilder<> &builder, Bytes a, Bytes b, const Machine &machine) {
  const auto *vector = dyn_cast<FixedVectorType>(a.words->getType());
  const unsigned width = vector ? vector->getNumElements() : 1, lanes = std::min(width, machine.lanes);
  if (!machine.isX86 || lanes < 4)
    return byBytes(builder, a, b);
  SmallVector<Value *> parts;
  for (unsigned begin = 0; begin < width; begin += lanes) {
    auto part = [&](Bytes whole) {
      return Bytes{builder.CreateShuffleVector(whole.words, createSequentialMask(begin, lanes, 0)), whole.isSigned};
    };
    const Bytes first = part(a), second = part(b);
    parts.push_back((machine.hasByteDotProduct ? byVnni : byShorts)(builder, first, second, lanes));
  }
  return parts.size() == 1 ? parts[0] : concatenateVectors(builder, parts);
}

} // namespace

void lowerDotProducts(Module &module, const Machine &machine) {
  for (Function &function : make_early_inc_range(module)) {
    const std::string_view name = function.getName();
    if (!function.isDeclaration() || !name.starts_with(primitive::DotPrefix))
      continue;
    for (User *user : make_early_inc_range(function.users())) {
      auto *call = cast<CallInst>(user);
      IRBuilder<> builder(call);
      replace(call, dotProduct(builder, {call->getArgOperand(0), !name.starts_with(primitive::UnsignedDot)},
                               {call->getArgOperand(1), name.starts_with(primitive::SignedDot)}, machine));
    }
    function.eraseFromParent();
  }
}

} // namespace krn::driver::cpu
