// Puts the work on a record's fields together again, where each field has the same done to it on its way from loads to
// a store. Such records need not be transposed (packed.h).
//
//   r.x = a.y * k; r.y = a.x * k; store r      ->      store a.yx * (k, k)
#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/callees.h"
#include "driver/cpu/vectoriser/packed.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>

#include <map>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

using Fields = SmallVector<Value *, 4>;

/// For one store. Beside more work than this, transposing costs little.
constexpr size_t MostOperations = 256;

class Repacker {
public:
  Repacker(StoreInst &store, const Shapes &shapes, const LoopInfo &loops)
      : store_(store), shapes_(shapes), loops_(loops), builder_(&store) {}

  /// Leaves dead code, whether or not it succeeds.
  void run() {
    Value *record = store_.getValueOperand();
    Fields fields;
    for (unsigned index = 0; index < cast<FixedVectorType>(record->getType())->getNumElements(); ++index)
      fields.push_back(findScalarElement(record, index));
    Value *whole = is_contained(fields, nullptr) ? nullptr : together(fields);
    auto isReplaced = [&](const User *user) { return replaced_.contains(user) || isa<InsertElementInst>(user); };
    if (whole && all_of(replaced_, [&](const Value *field) { return all_of(field->users(), isReplaced); }))
      store_.setOperand(0, whole);
  }

private:
  /// A short vector of these values, or null.
  Value *together(const Fields &fields) {
    const auto [place, isNew] = known_.insert({fields, nullptr});
    if (!isNew || known_.size() > MostOperations || !FixedVectorType::isValidElementType(fields[0]->getType()) ||
        fields[0]->getType()->isPointerTy())
      return place->second;
    if (all_of(fields, [&](const Value *field) { return shapes_.isUniform(field); }))
      return place->second = uniformsOf(fields, fields.size());
    Value *loaded = fromOneLoad(fields);
    return place->second = loaded ? loaded : fromAlikeOperations(fields);
  }

  Value *uniformsOf(const Fields &fields, unsigned count) {
    Value *vector = Constant::getNullValue(FixedVectorType::get(fields[0]->getType(), count));
    for (unsigned index = 0; index < fields.size(); ++index)
      vector = builder_.CreateInsertElement(vector, fields[index], index);
    return vector;
  }

  /// The fields of one loaded record in any order, with uniform values among them.
  Value *fromOneLoad(const Fields &fields) {
    Value *record = nullptr;
    for (Value *field : fields) {
      if (shapes_.isUniform(field))
        continue;
      auto *extract = dyn_cast<ExtractElementInst>(field);
      auto *load = extract ? dyn_cast<LoadInst>(extract->getVectorOperand()) : nullptr;
      if (!load || (record && record != load) || !isa<ConstantInt>(extract->getIndexOperand()) ||
          isInOwnVariable(load->getPointerOperand()))
        return nullptr;
      record = load;
    }
    const unsigned count = cast<FixedVectorType>(record->getType())->getNumElements();
    Fields uniforms;
    SmallVector<int> picks;
    for (Value *field : fields) {
      if (shapes_.isUniform(field))
        uniforms.push_back(field);
      picks.push_back(shapes_.isUniform(field)
                          ? count + uniforms.size() - 1
                          : cast<ConstantInt>(cast<User>(field)->getOperand(1))->getLimitedValue(count - 1));
    }
    if (picks == createSequentialMask(0, count, 0))
      return record;
    if (slotsOf(count) != slotsOf(fields.size())) // It would cross the lanes, and cost what transposing does.
      return nullptr;
    Value *others = uniforms.empty() ? record : uniformsOf(uniforms, count);
    return markPacked(builder_.Insert(new ShuffleVectorInst(record, others, picks)));
  }

  Value *fromAlikeOperations(const Fields &fields) {
    auto *first = dyn_cast<Instruction>(fields[0]);
    auto isAlike = [&](const Value *field) {
      const auto *other = dyn_cast<Instruction>(field);
      return other && count(fields, field) == 1 &&
             loops_.getLoopFor(other->getParent()) == loops_.getLoopFor(store_.getParent()) &&
             other->isSameOperationAs(first) &&
             (!isa<CallInst>(other) ||
              cast<CallInst>(other)->getCalledOperand() == cast<CallInst>(first)->getCalledOperand());
    };
    if (!first || !isFieldwise(*first) || !all_of(fields, isAlike))
      return nullptr;
    SmallVector<Value *> operands;
    for (const Use &operand : inputsOf(*first)) {
      Fields column;
      for (Value *field : fields)
        column.push_back(cast<User>(field)->getOperand(operand.getOperandNo()));
      const bool staysScalar =
          mayStayScalar(operand) && count(column, operand.get()) == std::ssize(column) && shapes_.isUniform(operand);
      operands.push_back(staysScalar ? operand.get() : together(column));
      if (!operands.back())
        return nullptr;
    }
    replaced_.insert(fields.begin(), fields.end());
    Instruction *whole = createFieldwise(builder_, *first, operands, fields.size());
    for (Value *field : fields)
      whole->andIRFlags(field);
    return markPacked(whole);
  }

  StoreInst &store_;
  const Shapes &shapes_;
  const LoopInfo &loops_;
  IRBuilder<> builder_;
  std::map<Fields, Value *> known_;
  SmallPtrSet<const Value *, 16> replaced_;
};

} // namespace

bool repackRecords(Function &function) {
  std::vector<StoreInst *> stores = collect<StoreInst>(function);
  erase_if(stores, [](const StoreInst *store) {
    return !isa<InsertElementInst>(store->getValueOperand()) || isInOwnVariable(store->getPointerOperand());
  });
  if (stores.empty())
    return false;
  const Shapes shapes(function, Shapes::Across::Lanes);
  const LoopInfo loops((DominatorTree(function)));
  for (StoreInst *store : stores)
    Repacker(*store, shapes, loops).run();
  return true;
}

} // namespace krn::driver::cpu
