// Each rewrite is for a form that LLVM's code generator would take apart field by field.
#include "driver/cpu/vectoriser/own_vectors.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/records.h"

#include <llvm/ADT/SmallSet.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

constexpr size_t MostFields = 16;

/// LLVM's code generator makes a shuffle of a row of insertions only if all come from vectors. This makes one of those
/// that come from the commonest vector, and leaves the other insertions.
void foldSwizzle(InsertElementInst &last) {
  const unsigned count = cast<FixedVectorType>(last.getType())->getNumElements();
  SmallVector<Value *> fields, sources;
  for (unsigned index = 0; index < count; ++index) {
    auto *extract = dyn_cast_or_null<ExtractElementInst>(fields.emplace_back(findScalarElement(&last, index)));
    sources.push_back(extract && isa<ConstantInt>(extract->getIndexOperand()) ? extract->getVectorOperand() : nullptr);
  }
  const auto *source =
      find_if(sources, [&](const Value *each) { return each && 2 * llvm::count(sources, each) > count; });
  if (source == sources.end() || !is_contained(sources, nullptr) || is_contained(fields, nullptr))
    return;
  SmallVector<int> picks;
  const unsigned lastPick = cast<FixedVectorType>((*source)->getType())->getNumElements() - 1;
  for (auto [field, from] : zip(fields, sources))
    picks.push_back(
        from == *source ? int(cast<ConstantInt>(cast<User>(field)->getOperand(1))->getLimitedValue(lastPick)) : -1);
  IRBuilder<> builder(&last);
  Value *vector = builder.CreateShuffleVector(*source, picks);
  for (unsigned index = 0; index < count; ++index)
    if (picks[index] < 0)
      vector = builder.CreateInsertElement(vector, fields[index], index);
  replace(&last, vector);
}

/// LLVM divides a vector of three by a constant field by field, but one of four at once.
void padDivision(BinaryOperator &division) {
  auto *divisor = dyn_cast<Constant>(division.getOperand(1));
  if (!division.isIntDivRem() || !divisor || fieldsOf(division.getType()) != 3)
    return;
  IRBuilder<> builder(&division);
  auto padded = [&](Value *vector) { return builder.CreateShuffleVector(vector, {0, 1, 2, 2}); };
  Value *whole = builder.CreateBinOp(division.getOpcode(), padded(division.getOperand(0)), padded(divisor));
  replace(&division, builder.CreateShuffleVector(whole, {0, 1, 2}));
}

/// The vector whose fields an operation and those like it before it combine, each once; or null.
Value *reducedBy(BinaryOperator &last) {
  SmallVector<Value *> pending(last.operand_values());
  SmallSet<uint64_t, 16> indices;
  Value *vector = nullptr;
  for (size_t at = 0; at < pending.size() && at < 2 * MostFields; ++at) {
    using namespace PatternMatch;
    Value *source = nullptr;
    uint64_t index = 0;
    if (auto *step = dyn_cast<BinaryOperator>(pending[at]); step && step->getOpcode() == last.getOpcode())
      append_range(pending, step->operand_values());
    else if (match(pending[at], m_ExtractElt(m_Value(source), m_ConstantInt(index))) && (!vector || source == vector) &&
             index < fieldsOf(source->getType()) && indices.insert(index).second)
      vector = source;
    else
      return nullptr;
  }
  const unsigned count = vector ? fieldsOf(vector->getType()) : 0;
  return count > 4 && indices.size() == count && pending.size() == 2 * count - 2 ? vector : nullptr;
}

} // namespace

void foldReductions(Function &kernel) {
  for (BinaryOperator *last : collect<BinaryOperator>(kernel)) {
    const unsigned opcode = last->getOpcode();
    const bool isReduction = opcode == Instruction::Or || opcode == Instruction::And || opcode == Instruction::Add;
    IRBuilder<> builder(last);
    if (Value *vector = isReduction ? reducedBy(*last) : nullptr)
      last->replaceAllUsesWith(opcode == Instruction::Or    ? builder.CreateOrReduce(vector)
                               : opcode == Instruction::And ? builder.CreateAndReduce(vector)
                                                            : builder.CreateAddReduce(vector));
  }
}

void keepVectorsWhole(Function &kernel) {
  for (InsertElementInst *insertion : collect<InsertElementInst>(kernel))
    if (none_of(insertion->users(), [](const User *user) { return isa<InsertElementInst>(user); }))
      foldSwizzle(*insertion);
  for (BinaryOperator *operation : collect<BinaryOperator>(kernel))
    padDivision(*operation);
  foldReductions(kernel);
}

} // namespace krn::driver::cpu
