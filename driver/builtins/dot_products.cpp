// Integer dot products. Those of four bytes are primitives, since both devices have instructions for them.
#include "driver/builtins/call.h"
#include "driver/builtins/primitives.h"

namespace krn::driver::builtins {

using namespace llvm;

namespace {

bool isFirstSigned(const Call &call) { return call.name[0] == 'S'; }
bool isSecondSigned(const Call &call) { return call.name.take_front(2) == "SD"; }

Value *dot(Call &call) {
  if (Type *type = call[0]->getType(); type->getPrimitiveSizeInBits() == 32 && laneCount(type) != 2) {
    const std::string_view name = isSecondSigned(call)  ? primitive::SignedDot
                                  : isFirstSigned(call) ? primitive::MixedDot
                                                        : primitive::UnsignedDot;
    Type *word = call.getInt32Ty();
    return call.CreateSExtOrTrunc(
        call.query(name, word, {call.CreateBitCast(call[0], word), call.CreateBitCast(call[1], word)}), call.type);
  }
  Value *sum = Constant::getNullValue(call.type);
  for (unsigned lane = 0; lane < laneCount(call[0]->getType()); ++lane) {
    Value *a = call.CreateIntCast(call.CreateExtractElement(call[0], lane), call.type, isFirstSigned(call));
    Value *b = call.CreateIntCast(call.CreateExtractElement(call[1], lane), call.type, isSecondSigned(call));
    sum = call.CreateAdd(call.CreateMul(a, b), sum);
  }
  return sum;
}

/// Only the last addition saturates; SPIR-V leaves an overflow before it undefined.
Value *accumulate(Call &call) {
  return call.CreateBinaryIntrinsic(isFirstSigned(call) ? Intrinsic::sadd_sat : Intrinsic::uadd_sat, dot(call),
                                    call[2]);
}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"SDotKHR", Whole, dot},  {"SDotAccSatKHR", Whole, accumulate},
    {"UDotKHR", Whole, dot},  {"UDotAccSatKHR", Whole, accumulate},
    {"SUDotKHR", Whole, dot}, {"SUDotAccSatKHR", Whole, accumulate},
};

} // namespace

std::span<const Builtin> dotProductBuiltins() { return Table; }

} // namespace krn::driver::builtins
