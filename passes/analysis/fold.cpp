// Constant folding, a lane at a time, with LLVM's APInt and APFloat so that the host's modes do not matter.
#include "passes/analysis/fold.h"

#include <llvm/ADT/APFloat.h>
#include <llvm/ADT/APSInt.h>

namespace krn::passes {
using namespace ir;
using llvm::APFloat;
using llvm::APInt;
namespace {

using Lane = std::optional<uint64_t>;
constexpr auto Nearest = APFloat::rmNearestTiesToEven;

const llvm::fltSemantics &semantics(unsigned bits) {
  return bits == 16 ? APFloat::IEEEhalf() : bits == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

APFloat asFloat(const APInt &bits) { return {semantics(bits.getBitWidth()), bits}; }
Lane laneOf(const APInt &value) { return value.getZExtValue(); }
Lane laneOf(const APFloat &value) { return value.isNaN() ? Lane() : laneOf(value.bitcastToAPInt()); }

Lane foldIntegers(Op op, llvm::ArrayRef<APInt> operands) {
  using namespace llvm::APIntOps;
  const APInt &a = operands.front(), &b = operands[operands.size() > 1], &c = operands.back();
  bool canDivide = !b.isZero(), canDivideSigned = canDivide && !(a.isMinSignedValue() && b.isAllOnes());
  bool canShift = b.ult(a.getBitWidth());
  const APInt addend = operands.size() == 3 ? c : APInt::getZero(a.getBitWidth());
  switch (op) {
  case Op::Add: return laneOf(a + b);
  case Op::Sub: return laneOf(a - b);
  case Op::Mul: return laneOf(a * b);
  case Op::SDiv: return canDivideSigned ? laneOf(a.sdiv(b)) : Lane();
  case Op::SRem: return canDivideSigned ? laneOf(a.srem(b)) : Lane();
  case Op::UDiv: return canDivide ? laneOf(a.udiv(b)) : Lane();
  case Op::URem: return canDivide ? laneOf(a.urem(b)) : Lane();
  case Op::Shl: return canShift ? laneOf(a.shl(b)) : Lane();
  case Op::LShr: return canShift ? laneOf(a.lshr(b)) : Lane();
  case Op::AShr: return canShift ? laneOf(a.ashr(b)) : Lane();
  case Op::And: return laneOf(a & b);
  case Op::Or: return laneOf(a | b);
  case Op::Xor: return laneOf(a ^ b);
  case Op::Eq: return a == b;
  case Op::Ne: return a != b;
  case Op::SLt: return a.slt(b);
  case Op::SLe: return a.sle(b);
  case Op::ULt: return a.ult(b);
  case Op::ULe: return a.ule(b);
  case Op::SMin: return laneOf(smin(a, b));
  case Op::SMax: return laneOf(smax(a, b));
  case Op::UMin: return laneOf(umin(a, b));
  case Op::UMax: return laneOf(umax(a, b));
  case Op::SClamp: return b.sle(c) ? laneOf(smin(smax(a, b), c)) : Lane();
  case Op::UClamp: return b.ule(c) ? laneOf(umin(umax(a, b), c)) : Lane();
  case Op::SAbs: return laneOf(a.abs());
  case Op::UAbs: return laneOf(a);
  case Op::SMul24:
  case Op::SMad24: return a.isSignedIntN(24) && b.isSignedIntN(24) ? laneOf(a * b + addend) : Lane();
  case Op::UMul24:
  case Op::UMad24: return a.isIntN(24) && b.isIntN(24) ? laneOf(a * b + addend) : Lane();
  case Op::Clz: return a.getBitWidth() - a.getActiveBits();
  case Op::Rotate: return laneOf(a.rotl(b));
  default: return {};
  }
}

Lane foldFloats(Op op, llvm::ArrayRef<APInt> operands) {
  if (operands[operands.size() > 1].getBitWidth() != operands.front().getBitWidth())
    return {};
  APFloat a = asFloat(operands.front()), b = asFloat(operands[operands.size() > 1]);
  switch (op) {
  case Op::FAdd: return laneOf(a + b);
  case Op::FSub: return laneOf(a - b);
  case Op::FMul: return laneOf(a * b);
  case Op::FNeg: return laneOf(-a);
  case Op::FAbs: return laneOf(abs(a));
  case Op::FEq: return a == b;
  case Op::FNe: return a != b;
  case Op::FLt: return a < b;
  case Op::FLe: return a <= b;
  case Op::Fma: a.fusedMultiplyAdd(b, asFloat(operands[2]), Nearest); return laneOf(a);
  default: return {};
  }
}

Lane foldConversion(const Instruction &conversion, const APInt &from) {
  unsigned bits = conversion.type().bits();
  bool isExact = false;
  if (conversion.rounding != Rounding::Default)
    return {};
  switch (conversion.op()) {
  case Op::Narrow:
  case Op::ZExt: return laneOf(from.zextOrTrunc(bits));
  case Op::SExt: return laneOf(from.sext(bits));
  case Op::FPTrunc:
  case Op::FPExt: {
    APFloat value = asFloat(from);
    value.convert(semantics(bits), Nearest, &isExact);
    return laneOf(value);
  }
  case Op::FPToSI:
  case Op::FPToUI: {
    llvm::APSInt value(bits, conversion.is(Op::FPToUI));
    bool fits = asFloat(from).convertToInteger(value, APFloat::rmTowardZero, &isExact) != APFloat::opInvalidOp;
    return fits ? laneOf(value) : Lane();
  }
  case Op::SIToFP:
  case Op::UIToFP: {
    APFloat value(semantics(bits));
    value.convertFromAPInt(from, conversion.is(Op::SIToFP), Nearest);
    return laneOf(value);
  }
  default: return {};
  }
}

Constant *fromBytes(Module &module, Type type, llvm::ArrayRef<uint8_t> bytes) {
  llvm::SmallVector<uint64_t, 16> lanes(type.lanes());
  unsigned width = type.bits() / 8;
  for (unsigned at = 0; at < type.storeSize(); ++at)
    lanes[at / width] |= uint64_t(bytes[at]) << (at % width * 8);
  return module.constantLanes(type, lanes);
}

Constant *foldBitcast(Module &module, const Constant &from, Type to) {
  if (!to.isNumber() || !from.type().isNumber() || to.storeSize() != from.type().storeSize())
    return nullptr;
  llvm::SmallVector<uint8_t, 32> bytes;
  for (uint64_t lane : from.lanes())
    for (unsigned shift = 0; shift < from.type().bits(); shift += 8)
      bytes.push_back(lane >> shift);
  return fromBytes(module, to, bytes);
}

Lane foldLane(const Instruction &instruction, llvm::ArrayRef<Constant *> operands, unsigned lane) {
  auto bitsOf = [&](const Constant *operand) { return operand->bits(operand->type().isVector() ? lane : 0); };
  switch (instruction.op()) {
  case Op::Vector: return operands[lane]->bits();
  case Op::Select: return bitsOf(operands[bitsOf(operands[0]) ? 1 : 2]);
  case Op::Insert: return bitsOf(operands[operands[2]->bits() == lane]);
  case Op::Extract:
    return operands[1]->bits() < operands[0]->type().lanes() ? operands[0]->bits(operands[1]->bits()) : Lane();
  default: break;
  }
  llvm::SmallVector<APInt, 3> values;
  for (const Constant *operand : operands)
    values.emplace_back(operand->type().bits(), bitsOf(operand));
  if (instruction.info().has(Conversion))
    return foldConversion(instruction, values.front());
  return operands[0]->type().isFloat() ? foldFloats(instruction.op(), values) : foldIntegers(instruction.op(), values);
}

} // namespace

Constant *fold(const Instruction &instruction, llvm::ArrayRef<Constant *> operands) {
  Module &module = instruction.block()->function().module();
  if (operands.empty() || !instruction.info().isPure())
    return nullptr;
  if (instruction.is(Op::Bitcast))
    return foldBitcast(module, *operands[0], instruction.type());
  llvm::SmallVector<uint64_t, 16> lanes;
  for (unsigned lane = 0; lane < instruction.type().lanes(); ++lane) {
    Lane bits = foldLane(instruction, operands, lane);
    if (!bits)
      return nullptr;
    lanes.push_back(*bits);
  }
  return module.constantLanes(instruction.type(), lanes);
}

Constant *foldLoad(Module &module, const Global &table, int64_t offset, Type type) {
  if (table.type().space() != Space::Constant || !type.isNumber() || !table.relocations.empty() || offset < 0 ||
      uint64_t(offset) + type.storeSize() > table.contents.size())
    return nullptr;
  return fromBytes(module, type, llvm::ArrayRef<uint8_t>(table.contents).drop_front(offset));
}

} // namespace krn::passes
