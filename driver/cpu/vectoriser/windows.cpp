// Guesses which addresses change slowly from lane to lane, and tests the guess in each vector.
#include "driver/cpu/vectoriser/windows.h"

#include "driver/cpu/calls.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/PatternMatch.h>

#include <bit>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr unsigned WindowLanes = 8, RegisterBytes = 32; ///< Those of AVX2's permutation of words.
constexpr uint64_t WordBytes = 4;
constexpr int64_t SteepestStep = 8; ///< With a larger stride or factor, lanes fall out of a window.
constexpr size_t MostVisits = 64;

/// Whether neighbouring operands tend to give neighbouring results.
bool isGentle(const Instruction &step, const Shapes &shapes) {
  const auto *constant = isa<BinaryOperator>(step) ? dyn_cast<ConstantInt>(step.getOperand(1)) : nullptr;
  switch (step.getOpcode()) {
  case Instruction::Mul: return constant && constant->getValue().ule(SteepestStep);
  case Instruction::Shl: return constant && constant->getValue().ule(Log2_64(SteepestStep));
  case Instruction::GetElementPtr: return shapes.isUniform(step.getOperand(1)) || scaleOf(step) <= SteepestStep;
  case Instruction::Call: return isTriviallyVectorizable(cast<CallInst>(step).getIntrinsicID());
  default:
    return isa<BinaryOperator, UnaryOperator, CastInst, SelectInst, PHINode, FreezeInst>(step) &&
           !step.isBitwiseLogicOp();
  }
}

/// Whether `pointer` comes from ids by gentle steps alone.
bool changesSlowly(const Value *pointer, const Shapes &shapes) {
  SetVector<const Value *> sources;
  sources.insert(pointer);
  for (size_t at = 0; at < sources.size(); ++at) {
    if (const Shape shape = shapes.of(sources[at]); shape.hasStride() && shape.stride <= SteepestStep)
      continue;
    const auto &step = *cast<Instruction>(sources[at]);
    if (at >= MostVisits || shapes.of(&step).hasStride() || !isGentle(step, shapes))
      return false;
    for (const Value *operand : step.operand_values())
      if (!operand->getType()->isIntegerTy(1) && !shapes.isUniform(operand))
        sources.insert(operand);
  }
  return true;
}

/// Leaves out what is added to all lanes alike, so that the loads from several rows share their tests and offsets.
Value *withoutCommonTerms(Value *indices) {
  using namespace PatternMatch;
  Value *left = nullptr, *right = nullptr;
  while (match(indices, m_Add(m_Value(left), m_Value(right))) && (getSplatValue(left) || getSplatValue(right)))
    indices = getSplatValue(right) ? left : right;
  return indices;
}

class Window {
public:
  Window(Lanes &lanes, const Addresses &addresses, uint64_t recordBytes, unsigned firstLane)
      : lanes_(lanes), recordBytes_(recordBytes), bytes_(recordBytes > 2 ? 2 * RegisterBytes : RegisterBytes) {
    Value *first = lanes.CreateFreeze(lanes.CreateExtractElement(addresses.indices, firstLane));
    start_ = addresses.at(lanes, first);
    Value *spread = lanes.CreateFreeze(lanes.slice(withoutCommonTerms(addresses.indices), firstLane, WindowLanes));
    Value *steps = lanes.CreateSub(spread, lanes.CreateShuffleVector(spread, SmallVector<int>(WindowLanes, 0)));
    // Only a record of three bytes may straddle two words.
    const uint64_t allowed =
        recordBytes == 3 ? std::bit_floor(bytes_ / addresses.scale) - 1 : (bytes_ - recordBytes) / addresses.scale;
    Value *beyond = lanes.CreateAnd(steps, ~allowed);
    offsets_ = lanes.CreateMul(lanes.CreateTrunc(steps, words()), ConstantInt::get(words(), addresses.scale));

    // The window cannot fault if it ends in the page in which it begins. And the indices must not wrap around in it.
    const unsigned bits = first->getType()->getIntegerBitWidth();
    Value *limit =
        lanes.getInt((addresses.isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits)) - bytes_);
    Value *inPage = lanes.CreateAnd(lanes.CreatePtrToInt(start_, lanes.getInt32Ty()), PageBytes - 1);
    Value *isClear =
        lanes.CreateAnd(lanes.CreateICmpULE(inPage, lanes.getInt32(PageBytes - bytes_ - WordBytes)),
                        addresses.isSigned ? lanes.CreateICmpSLE(first, limit) : lanes.CreateICmpULE(first, limit));
    fits = lanes.CreateAnd(
        lanes.CreateIsNull(lanes.CreateBitCast(lanes.CreateIsNotNull(beyond), lanes.getIntNTy(WindowLanes))), isClear);
  }

  /// An integer for each lane. A record of three bytes comes in a word.
  Value *load() const {
    Value *records = wordsFrom(0), *shift = lanes_.CreateShl(lanes_.CreateAnd(offsets_, WordBytes - 1), 3);
    if (recordBytes_ == 3)
      return lanes_.CreateIntrinsic(Intrinsic::fshr, words(), {wordsFrom(WordBytes), records, shift});
    if (recordBytes_ == WordBytes)
      return records;
    return lanes_.CreateTrunc(lanes_.CreateLShr(records, shift), words()->getWithNewBitWidth(8 * recordBytes_));
  }

  Value *fits; ///< Whether every lane's record is in the window.

private:
  Type *words() const { return FixedVectorType::get(lanes_.getInt32Ty(), WindowLanes); }

  /// The word in which each lane's record would begin, if the window began `offset` bytes later.
  Value *wordsFrom(uint64_t offset) const {
    Value *near = permute(offset);
    if (bytes_ == RegisterBytes)
      return near;
    Value *isFar = lanes_.CreateICmpSGE(offsets_, ConstantInt::get(words(), RegisterBytes));
    return lanes_.CreateSelect(isFar, permute(offset + RegisterBytes), near);
  }

  Value *permute(uint64_t offset) const {
    Value *memory =
        lanes_.CreateAlignedLoad(words(), lanes_.CreateConstGEP1_64(lanes_.getInt8Ty(), start_, offset), Align(1));
    return lanes_.CreateIntrinsic(Intrinsic::x86_avx2_permd, {},
                                  {lanes_.CreateFreeze(memory), lanes_.CreateLShr(offsets_, 2)});
  }

  Lanes &lanes_;
  uint64_t recordBytes_, bytes_;
  Value *start_, *offsets_;
};

} // namespace

bool suitsWindows(const Instruction &load, const Shapes &shapes, const Machine &machine, unsigned width) {
  if (!machine.hasPermutation || width < WindowLanes || !isa<LoadInst>(load) || load.isVolatile())
    return false;
  const Value *pointer = load.getOperand(0);
  return load.getModule()->getDataLayout().getTypeStoreSize(load.getType()) <= WordBytes &&
         !shapes.of(pointer).hasStride() && changesSlowly(pointer, shapes);
}

Value *loadThroughWindows(Lanes &lanes, const Addresses &addresses, uint64_t recordBytes, Type *joined,
                          function_ref<Value *()> gather) {
  if (addresses.scale < 1 || addresses.scale > SteepestStep || (recordBytes != 3 && !isPowerOf2_64(addresses.scale)))
    return gather();
  SmallVector<Window> windows;
  Value *allFit = lanes.all(lanes.mask);
  for (unsigned lane = 0; lane < lanes.width; lane += WindowLanes)
    allFit = lanes.both(allFit, windows.emplace_back(lanes, addresses, recordBytes, lane).fits);
  auto load = [&] {
    SmallVector<Value *> parts;
    for (const Window &window : windows)
      parts.push_back(window.load());
    return lanes.CreateBitCast(lanes.concatenate(parts), joined);
  };
  return lanes.choose(allFit, load, gather, false);
}

} // namespace krn::driver::cpu
