// The builtins that move lanes about: vector loads and stores, shuffles, selections, any and all.
#include "driver/builtins/call.h"

namespace krn::driver::builtins {

using namespace llvm;

namespace {

struct Place {
  Value *address;
  Align align;
};

/// Where the `index`th value of type `stored` is. The vloada_ and vstorea_ forms pad three lanes to four, and promise
/// the vector's alignment.
Place locate(Call &call, Type *stored, Value *index, Value *base) {
  bool isAligned = call.name.contains("a_half");
  uint64_t lanes = laneCount(stored), elementBytes = stored->getScalarSizeInBits() / 8;
  if (isAligned && lanes == 3)
    lanes = 4;
  Type *stride = ArrayType::get(stored->getScalarType(), lanes);
  return {call.CreateInBoundsGEP(stride, base, call.CreateZExt(index, call.getInt64Ty())),
          Align(isAligned ? elementBytes * lanes : elementBytes)};
}

Value *load(Call &call, Type *stored) {
  auto [address, align] = locate(call, stored, call[0], call[1]);
  return call.CreateAlignedLoad(stored, address, align);
}

Value *store(Call &call, Value *value) {
  auto [address, align] = locate(call, value->getType(), call[1], call[2]);
  return call.CreateAlignedStore(value, address, align);
}

Value *loadHalves(Call &call) {
  return call.CreateFPExt(load(call, call.type->getWithNewType(call.getHalfTy())), call.type);
}

Value *storeHalves(Call &call) {
  auto rounding = call.operands.size() > 3 ? Rounding(call.literal(3) % 4) : Rounding::NearestEven;
  call.type = call[0]->getType()->getWithNewType(call.getHalfTy());
  return store(call, call.perLane([&](Call &lane) { return convertFloat(lane, lane[0], lane.type, rounding); }));
}

/// Takes one source or two. A lane is chosen by a tree of selects, one level for each bit of the mask: unlike an
/// indexed extract that needs no memory, and a constant mask folds it away.
Value *shuffle(Call &call) {
  SmallVector<Value *, 32> sources;
  for (Value *source : ArrayRef<Value *>(call.operands).drop_back())
    for (unsigned lane = 0; lane < laneCount(source->getType()); ++lane)
      sources.push_back(call.CreateExtractElement(source, lane));
  call.operands = {call.operands.back()};
  return call.perLane([&](Call &lane) {
    SmallVector<Value *, 32> left = sources;
    left.resize(PowerOf2Ceil(left.size()), left.back());
    for (size_t half = left.size() / 2; half; half /= 2) {
      Value *isUpper = lane.CreateIsNotNull(lane.CreateAnd(lane[0], half));
      for (size_t i = 0; i < half; ++i)
        if (auto *known = dyn_cast<ConstantInt>(isUpper))
          left[i] = left[known->isOne() ? i + half : i];
        else
          left[i] = lane.CreateSelect(isUpper, left[i + half], left[i]);
    }
    return left[0];
  });
}

/// A vector's lanes are tested by their top bit, and a scalar against zero.
Value *select(Call &call) {
  Value *takesSecond = call.lanes > 1 ? call.CreateIsNeg(call[2]) : call.CreateIsNotNull(call[2]);
  return call.CreateSelect(takesSecond, call[1], call[0]);
}

Value *selectBits(Call &call) {
  Value *a = call.bitsOf(call[0]), *b = call.bitsOf(call[1]), *mask = call.bitsOf(call[2]);
  return call.CreateBitCast(call.CreateXor(a, call.CreateAnd(call.CreateXor(a, b), mask)), call.type);
}

template <Instruction::BinaryOps Combine>
Value *combineLanes(Call &call) {
  Value *result = nullptr;
  for (unsigned lane = 0; lane < laneCount(call[0]->getType()); ++lane) {
    Value *isSet = call.CreateIsNotNull(call.CreateExtractElement(call[0], lane));
    result = result ? call.CreateBinOp(Combine, result, isSet) : isSet;
  }
  return call.CreateZExt(result, call.type);
}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"vloadn", Whole, [](Call &call) { return load(call, call.type); }},
    {"vstoren", Whole, [](Call &call) { return store(call, call[0]); }},
    {"vload_half", Whole, loadHalves},
    {"vload_halfn", Whole, loadHalves},
    {"vloada_halfn", Whole, loadHalves},
    {"vstore_half", Whole, storeHalves},
    {"vstore_half_r", Whole, storeHalves},
    {"vstore_halfn", Whole, storeHalves},
    {"vstore_halfn_r", Whole, storeHalves},
    {"vstorea_halfn", Whole, storeHalves},
    {"vstorea_halfn_r", Whole, storeHalves},
    {"shuffle", Whole, shuffle},
    {"shuffle2", Whole, shuffle},
    {"select", Lanewise, select},
    {"bitselect", Lanewise, selectBits},
    {"Any", Whole, combineLanes<Instruction::Or>},
    {"All", Whole, combineLanes<Instruction::And>},
};

} // namespace

std::span<const Builtin> vectorBuiltins() { return Table; }

} // namespace krn::driver::builtins
