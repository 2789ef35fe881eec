// The builtins that only some work-items of a sub-group need call: votes, ballots, and arithmetic over those that are
// active. A set of lanes is 64 bits here, and the first two of four words in SPIR-V.
#include "driver/builtins/groups.h"
#include "driver/builtins/primitives.h"

#include <spirv/unified1/spirv.hpp>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

Value *ballot(Call &call, Value *condition) {
  return call.convergent(primitive::SubGroupBallot, call.getInt64Ty(), condition);
}
Value *active(Call &call) { return ballot(call, call.getTrue()); }

Value *bit(Call &call, Value *lane) {
  return call.CreateShl(call.getInt64(1), call.CreateZExtOrTrunc(lane, call.getInt64Ty()));
}
Value *below(Call &call, Value *lane) { return call.CreateSub(bit(call, lane), call.getInt64(1)); }
Value *upTo(Call &call, Value *lane) { return call.CreateSub(call.CreateShl(bit(call, lane), 1), call.getInt64(1)); }
Value *existing(Call &call) {
  return upTo(call, call.CreateSub(call.query(primitive::SubGroupSize, call.getInt32Ty()), call.getInt32(1)));
}

Value *lowest(Call &call, Value *lanes) {
  return call.CreateTrunc(call.CreateBinaryIntrinsic(Intrinsic::cttz, lanes, call.getFalse()), call.getInt32Ty());
}

/// -1 if there is none.
Value *highest(Call &call, Value *lanes) {
  Value *zeros = call.CreateBinaryIntrinsic(Intrinsic::ctlz, lanes, call.getFalse());
  return call.CreateSub(call.getInt32(63), call.CreateTrunc(zeros, call.getInt32Ty()));
}

Value *toWords(Call &call, Value *lanes) {
  Type *word = call.getInt32Ty();
  Value *words = Constant::getNullValue(FixedVectorType::get(word, 4));
  words = call.CreateInsertElement(words, call.CreateTrunc(lanes, word), uint64_t{0});
  return call.CreateInsertElement(words, call.CreateTrunc(call.CreateLShr(lanes, 32), word), 1);
}

Value *fromWords(Call &call, Value *words) {
  auto word = [&](uint64_t index) {
    return call.CreateZExt(call.CreateExtractElement(words, index), call.getInt64Ty());
  };
  Value *high = call.CreateShl(word(1), 32);
  return call.CreateOr(high, word(0));
}

Value *lanesOperand(Call &call) {
  Value *lanes = fromWords(call, call.operands.back());
  return call.CreateAnd(lanes, existing(call));
}

Value *hasLane(Call &call, Value *lane) {
  Value *word = call.CreateExtractElement(call[1], call.CreateAnd(call.CreateLShr(lane, 5), 3));
  return call.CreateTrunc(call.CreateLShr(word, call.CreateZExtOrTrunc(call.CreateAnd(lane, 31), word->getType())),
                          call.getInt1Ty());
}

/// The lanes that a reduction or a scan takes in.
Value *reach(Call &call, uint64_t operation) {
  if (operation == spv::GroupOperationInclusiveScan)
    return upTo(call, ownLane(call));
  if (operation == spv::GroupOperationExclusiveScan)
    return below(call, ownLane(call));
  if (operation == spv::GroupOperationReduce)
    return call.getInt64(UINT64_MAX);
  if (operation != spv::GroupOperationClusteredReduce || !isPowerOf2_64(call.literal(3)))
    call.refuse("supports only reductions, scans, and clusters whose size is a power of two");
  const uint64_t size = std::min<uint64_t>(call.literal(3), 64);
  Value *first = call.CreateZExt(call.CreateAnd(ownLane(call), uint32_t(-size)), call.getInt64Ty());
  return call.CreateShl(call.getInt64(maskTrailingOnes<uint64_t>(size)), first);
}

Value *countLanes(Call &call) {
  Value *lanes = lanesOperand(call);
  lanes = call.CreateAnd(lanes, reach(call, call.literal(1)));
  return call.CreateTrunc(call.CreateUnaryIntrinsic(Intrinsic::ctpop, lanes), call.type);
}

Value *broadcastFirst(Call &call, Value *value) {
  return shuffle(call, value, lowest(call, active(call)), Members::Active);
}

Value *all(Call &call, Value *condition) { return call.CreateIsNull(ballot(call, call.CreateNot(condition))); }

Value *allEqual(Call &call) {
  Value *isSame = call.getTrue();
  call.type = call[1]->getType();
  call.perLane([&](Call &part) {
    const auto equal = part.type->isIntegerTy() ? CmpInst::ICMP_EQ : CmpInst::FCMP_OEQ;
    isSame = part.CreateAnd(part.CreateCmp(equal, broadcastFirst(part, part[1]), part[1]), isSame);
    return part[1];
  });
  return all(call, isSame);
}

/// A scan by pointer jumping. Each work-item knows the active one just before those that it has taken in; in each step
/// it takes in that one's partial result, and learns the one before those.
Value *arithmetic(Call &call) {
  const Combiner combiner = Combiner::of(call);
  Value *lanes = active(call), *lane = ownLane(call),
        *width = call.query(primitive::MaxSubGroupSize, call.getInt32Ty());
  lanes = call.CreateAnd(lanes, reach(call, call.literal(1)));
  Call::State state{call.getInt32(1), call[2], highest(call, call.CreateAnd(lanes, below(call, lane)))};
  call.loop(
      state, [&](const Call::State &now) { return call.CreateICmpULT(now[0], width); },
      [&](const Call::State &now) -> Call::State {
        Value *isDone = call.CreateIsNeg(now[2]), *from = call.CreateSelect(isDone, lane, now[2]);
        Value *combined = combiner.apply(call, shuffle(call, now[1], from, Members::Active), now[1]);
        return {call.CreateShl(now[0], 1), call.CreateSelect(isDone, now[1], combined),
                shuffle(call, now[2], from, Members::Active)};
      });
  if (call.literal(1) == spv::GroupOperationInclusiveScan)
    return state[1];
  Value *last = highest(call, lanes), *isFirst = call.CreateIsNeg(last);
  Value *result = shuffle(call, state[1], call.CreateSelect(isFirst, lane, last), Members::Active);
  return call.CreateSelect(isFirst, combiner.identity(call.type), result);
}

/// The built-in variables, each of which compares the lanes with the work-item's own.
template <Value *(*Lanes)(Call &, Value *), bool IsInverse = false>
Value *mask(Call &call) {
  Value *lanes = Lanes(call, ownLane(call));
  return toWords(call, call.CreateAnd(IsInverse ? call.CreateNot(lanes) : lanes, existing(call)));
}

// clang-format off
#define KRN_ARITHMETIC(name) {"GroupNonUniform" name, PerLane, arithmetic}
#define KRN_MASK(name, ...) {"BuiltInSubgroup" name "Mask", Whole, mask<__VA_ARGS__>}, \
                            {"BuiltInSubgroup" name "MaskKHR", Whole, mask<__VA_ARGS__>}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"GroupNonUniformElect", Whole, [](Call &call) {
       Value *first = lowest(call, active(call));
       return call.CreateICmpEQ(first, ownLane(call));
     }},
    {"GroupNonUniformAll", Whole, [](Call &call) { return all(call, call[1]); }},
    {"GroupNonUniformAny", Whole, [](Call &call) { return call.CreateIsNotNull(ballot(call, call[1])); }},
    {"GroupNonUniformAllEqual", Whole, allEqual},
    {"GroupNonUniformBroadcastFirst", PerLane, [](Call &call) { return broadcastFirst(call, call[1]); }},
    {"GroupNonUniformBallot", Whole, [](Call &call) { return toWords(call, ballot(call, call[1])); }},
    {"GroupNonUniformInverseBallot", Whole, [](Call &call) { return hasLane(call, ownLane(call)); }},
    {"GroupNonUniformBallotBitExtract", Whole, [](Call &call) { return hasLane(call, call[2]); }},
    {"GroupNonUniformBallotBitCount", Whole, countLanes},
    {"GroupNonUniformBallotFindLSB", Whole, [](Call &call) { return lowest(call, lanesOperand(call)); }},
    {"GroupNonUniformBallotFindMSB", Whole, [](Call &call) { return highest(call, lanesOperand(call)); }},

    KRN_ARITHMETIC("IAdd"), KRN_ARITHMETIC("FAdd"), KRN_ARITHMETIC("IMul"), KRN_ARITHMETIC("FMul"),
    KRN_ARITHMETIC("SMin"), KRN_ARITHMETIC("UMin"), KRN_ARITHMETIC("FMin"),
    KRN_ARITHMETIC("SMax"), KRN_ARITHMETIC("UMax"), KRN_ARITHMETIC("FMax"),
    KRN_ARITHMETIC("BitwiseAnd"), KRN_ARITHMETIC("BitwiseOr"), KRN_ARITHMETIC("BitwiseXor"),
    KRN_ARITHMETIC("LogicalAnd"), KRN_ARITHMETIC("LogicalOr"), KRN_ARITHMETIC("LogicalXor"),

    KRN_MASK("Eq", bit), KRN_MASK("Lt", below), KRN_MASK("Le", upTo), KRN_MASK("Ge", below, true), KRN_MASK("Gt", upTo, true),
};
// clang-format on

} // namespace

std::span<const Builtin> ballotBuiltins() { return Table; }

} // namespace krn::driver::builtins
