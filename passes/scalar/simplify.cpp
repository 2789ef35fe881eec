// Constant folding and local identities, each of which keeps every bit of the result. It also settles the forms that
// other passes look for: a constant on the right, `add` for the subtraction of a constant, one constant `ptradd`.
//
//     %a = add %x, 2                     %b = add %x, 1
//     %b = sub %a, 1               =>
#include "ir/builder.h"
#include "passes/analysis/aliases.h"
#include "passes/analysis/fold.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <cmath>
#include <numeric>

namespace krn::passes {
using namespace ir;
namespace {

uint64_t allOnes(Type type) { return llvm::maskTrailingOnes<uint64_t>(type.bits()); }

Instruction *matchExtension(Value *value) {
  Instruction *extension = match(value, Op::ZExt);
  return extension ? extension : match(value, Op::SExt);
}

/// The operand of a logical not.
Value *matchNot(Value *value) {
  Instruction *flip = value->type().isBool() ? match(value, Op::Xor) : nullptr;
  return flip && constantBits(flip->operand(1)) == 1 ? flip->operand(0) : nullptr;
}

/// A value as another plus a constant, as whole numbers.
std::pair<Value *, int64_t> splitSum(Value *value) {
  Instruction *sum = match(value, Op::Add);
  if (sum && sum->noSignedWrap && constantBits(sum->operand(1)))
    return {sum->operand(0), cast<Constant>(sum->operand(1))->signedValue()};
  return {value, 0};
}

/// Each rule gives a simpler value, built before the instruction if need be, or null.
class Rules {
public:
  explicit Rules(Instruction &instruction) : it_(instruction), type_(instruction.type()), builder_(&instruction) {}

  Value *apply() {
    if (it_.is(Op::Phi))
      return phi();
    if (it_.operands().empty())
      return nullptr;
    if (Value *folded = constants())
      return folded;
    left_ = it_.operand(0);
    right_ = it_.operand(it_.operands().size() > 1);
    if (it_.has(Commutative) && isa<Constant>(left_)) {
      std::swap(left_, right_);
      it_.setOperand(0, left_);
      it_.setOperand(1, right_);
    }
    bits_ = constantBits(right_);

    switch (it_.op()) {
    case Op::Add: return bits_ == 0 ? left_ : regroup();
    case Op::Sub: return subtraction();
    case Op::Mul: return bits_ == 0 ? right_ : bits_ == 1 ? left_ : regroup();
    case Op::SDiv:
    case Op::UDiv:
    case Op::SRem:
    case Op::URem: return division();
    case Op::Shl:
    case Op::LShr:
    case Op::AShr:
    case Op::Rotate: return bits_ == 0 || constantBits(left_) == 0 ? left_ : nullptr;
    case Op::And: return bits_ == 0 ? right_ : bits_ == allOnes(type_) || left_ == right_ ? left_ : logic();
    case Op::Or: return bits_ == allOnes(type_) ? right_ : bits_ == 0 || left_ == right_ ? left_ : logic();
    case Op::Xor: return exclusiveOr();
    case Op::FDiv: return floatDivision();
    case Op::FNeg: return match(left_, Op::FNeg) ? cast<Instruction>(left_)->operand(0) : nullptr;
    case Op::Eq:
    case Op::Ne:
    case Op::SLt:
    case Op::SLe:
    case Op::ULt:
    case Op::ULe: return comparison();
    case Op::Narrow:
    case Op::ZExt:
    case Op::SExt: return resize();
    case Op::Bitcast: return roundTrip(Op::Bitcast);
    case Op::IntToPtr: return roundTrip(Op::PtrToInt);
    case Op::Select: return select();
    case Op::Vector: return vector();
    case Op::Extract: return extract();
    case Op::Insert: return insert();
    case Op::PtrAdd: return pointerSum();
    case Op::Load: return load();
    default: return nullptr;
    }
  }

private:
  Value *constant(uint64_t bits) const { return builder_.constant(type_, bits); }

  Value *constants() {
    if (!llvm::all_of(it_.operands(), [](Value *operand) { return isa<Constant>(operand); }))
      return nullptr;
    llvm::SmallVector<Constant *> operands;
    for (Value *operand : it_.operands())
      operands.push_back(cast<Constant>(operand));
    return fold(it_, operands);
  }

  Value *phi() {
    Value *only = nullptr;
    for (Value *operand : it_.operands())
      if (operand != &it_ && operand != only && std::exchange(only, operand))
        return nullptr;
    return only;
  }

  /// (x op a) op b is x op (a op b).
  Value *regroup() {
    Instruction *inner = match(left_, it_.op());
    auto *a = inner ? dyn_cast<Constant>(inner->operand(1)) : nullptr, *b = dyn_cast<Constant>(right_);
    if (!a || !b)
      return nullptr;
    Constant *both = fold(it_, {a, b});
    __int128 first = a->signedValue(), second = b->signedValue();
    bool isExact = !type_.isVector() && both->signedValue() == (it_.is(Op::Add) ? first + second : first * second);
    return builder_.apply(it_.op(), {inner->operand(0), both},
                          {.noSignedWrap = it_.noSignedWrap && inner->noSignedWrap && isExact});
  }

  /// `(a < b) | (c < d)` goes through integers.
  Value *logic() {
    Instruction *left = match(left_, Op::ZExt), *right = match(right_, Op::ZExt);
    if (!left || !right || !left->operand(0)->type().isBool() || !right->operand(0)->type().isBool())
      return regroup();
    return builder_.resize(builder_.apply(it_.op(), {left->operand(0), right->operand(0)}), type_, Sign::Unsigned);
  }

  Value *subtraction() {
    if (left_ == right_)
      return constant(0);
    if (bits_) {
      bool isLowest = *bits_ == allOnes(type_) / 2 + 1;
      return builder_.apply(Op::Add, {left_, constant(-*bits_)}, {.noSignedWrap = it_.noSignedWrap && !isLowest});
    }
    Instruction *sum = match(left_, Op::Add);
    if (sum && llvm::is_contained(sum->operands(), right_))
      return sum->operand(sum->operand(0) == right_);
    return nullptr;
  }

  Value *division() {
    bool isQuotient = it_.is(Op::SDiv) || it_.is(Op::UDiv);
    if (bits_ == 1)
      return isQuotient ? left_ : constant(0);
    if (!bits_ || !llvm::isPowerOf2_64(*bits_) || it_.is(Op::SDiv) || it_.is(Op::SRem))
      return nullptr;
    return isQuotient ? builder_.apply(Op::LShr, {left_, constant(llvm::Log2_64(*bits_))})
                      : builder_.apply(Op::And, {left_, constant(*bits_ - 1)});
  }

  /// Dividing by a modest power of two is multiplying by its reciprocal.
  Value *floatDivision() {
    int exponent = 0;
    double divisor = bits_ ? cast<Constant>(right_)->floatValue() : 0;
    if (std::abs(std::frexp(divisor, &exponent)) != 0.5 || std::abs(exponent) > 12)
      return nullptr;
    return builder_.apply(Op::FMul, {left_, builder_.module().floatConstant(type_, 1 / divisor)});
  }

  Value *exclusiveOr() {
    if (bits_ == 0 || left_ == right_)
      return bits_ == 0 ? left_ : constant(0);
    auto *test = dyn_cast<Instruction>(left_);
    if (test && matchNot(&it_) && test->uses().size() == 1)
      for (auto [one, other] : {std::pair(Op::Eq, Op::Ne), {Op::SLt, Op::SLe}, {Op::ULt, Op::ULe}, {Op::FEq, Op::FNe}})
        if (test->is(one) || test->is(other))
          return builder_.apply(test->is(one) ? other : one, {test->operand(1), test->operand(0)});
    return regroup();
  }

  Value *comparison() {
    bool isUnsigned = it_.is(Op::ULt) || it_.is(Op::ULe);
    auto [leftBase, a] = splitSum(left_);
    auto [rightBase, b] = splitSum(right_);
    if (leftBase == rightBase && (!isUnsigned || a == b))
      return constant(it_.is(Op::Eq)                       ? a == b
                      : it_.is(Op::Ne)                     ? a != b
                      : it_.is(Op::SLe) || it_.is(Op::ULe) ? a <= b
                                                           : a < b);
    if (it_.is(Op::ULt) && bits_ == 0)
      return constant(0);

    // An extended bool has two values, so its comparison with a constant is the bool, its negation or a constant.
    Instruction *extension = matchExtension(left_);
    Value *flag = extension ? extension->operand(0) : left_;
    if (!bits_ || !flag->type().isBool())
      return nullptr;
    auto outcome = [&](uint64_t bits) {
      return fold(it_, {builder_.constant(left_->type(), bits), cast<Constant>(right_)});
    };
    Constant *ifFalse = outcome(0), *ifTrue = outcome(match(left_, Op::SExt) ? ~uint64_t(0) : 1);
    return ifFalse == ifTrue ? ifTrue : ifFalse->isZero() ? flag : builder_.logicalNot(flag);
  }

  Value *resize() {
    if (Instruction *inner = matchExtension(left_); inner && !(it_.is(Op::ZExt) && inner->is(Op::SExt)))
      return builder_.resize(inner->operand(0), type_, inner->is(Op::SExt) ? Sign::Signed : Sign::Unsigned);
    // `int i; i += get_global_size(0)` goes through 64 bits, which would hide that it is a counter.
    Instruction *sum = it_.is(Op::Narrow) ? match(left_, Op::Add) : nullptr;
    if (Instruction *wide = sum ? matchExtension(sum->operand(0)) : nullptr;
        wide && wide->operand(0)->type() == type_ && match(wide->operand(0), Op::Phi))
      return builder_.apply(Op::Add, {wide->operand(0), builder_.resize(sum->operand(1), type_, Sign::Unsigned)});
    if (!it_.is(Op::Narrow))
      return nullptr;
    auto cut = [&](Value *value) { return builder_.resize(value, type_, Sign::Unsigned); };
    // C's `?:` widens bytes.
    auto wasWidened = [](Value *side) { return isa<Constant>(side) || matchExtension(side); };
    if (Instruction *choice = match(left_, Op::Select);
        choice && choice->uses().size() == 1 && llvm::all_of(choice->operands().drop_front(), wasWidened))
      return builder_.apply(Op::Select, {choice->operand(0), cut(choice->operand(1)), cut(choice->operand(2))});
    Instruction *inner = match(left_, Op::Narrow);
    return inner ? cut(inner->operand(0)) : nullptr;
  }

  Value *roundTrip(Op there) {
    if (left_->type() == type_)
      return left_;
    Instruction *inner = match(left_, there);
    return inner && inner->operand(0)->type() == type_ ? inner->operand(0) : nullptr;
  }

  Value *select() {
    Value *condition = left_, *then = it_.operand(1), *otherwise = it_.operand(2);
    if (auto known = constantBits(condition); known || then == otherwise)
      return known == 0 ? otherwise : then;
    if (Value *opposite = matchNot(condition))
      return builder_.apply(Op::Select, {opposite, otherwise, then});
    if (condition->type().lanes() != type_.lanes())
      return nullptr;
    if (type_.isInt() && constantBits(then) == 1 && constantBits(otherwise) == 0)
      return builder_.resize(condition, type_, Sign::Unsigned);
    if (!type_.isBool())
      return nullptr;
    if (auto known = constantBits(otherwise))
      return *known ? builder_.apply(Op::Or, {builder_.logicalNot(condition), then})
                    : builder_.apply(Op::And, {condition, then});
    if (auto known = constantBits(then))
      return *known ? builder_.apply(Op::Or, {condition, otherwise})
                    : builder_.apply(Op::And, {builder_.logicalNot(condition), otherwise});
    return nullptr;
  }

  /// All the lanes of a vector, in order, are that vector.
  Value *vector() {
    Value *source = nullptr;
    for (unsigned lane = 0; lane < type_.lanes(); ++lane) {
      Instruction *part = match(it_.operand(lane), Op::Extract);
      if (!part || constantBits(part->operand(1)) != lane || (source && part->operand(0) != source))
        return nullptr;
      source = part->operand(0);
    }
    return source->type() == type_ ? source : nullptr;
  }

  Value *extract() {
    if (!bits_ || *bits_ >= left_->type().lanes())
      return nullptr;
    if (Instruction *whole = match(left_, Op::Vector))
      return whole->operand(*bits_);
    Instruction *insertion = match(left_, Op::Insert);
    if (auto lane = insertion ? constantBits(insertion->operand(2)) : std::nullopt)
      return lane == bits_ ? insertion->operand(1) : builder_.extract(insertion->operand(0), *bits_);
    return nullptr;
  }

  Value *insert() {
    auto target = constantBits(it_.operand(2));
    if (!target || !(isa<Constant>(left_) || match(left_, Op::Vector)))
      return nullptr;
    llvm::SmallVector<Value *> lanes;
    for (unsigned lane = 0; lane < type_.lanes(); ++lane)
      lanes.push_back(lane == *target ? right_ : builder_.extract(left_, lane));
    return builder_.vector(lanes);
  }

  Value *pointerSum() {
    if (bits_ == 0)
      return left_;
    Instruction *inner = match(left_, Op::PtrAdd);
    auto first = inner ? constantBits(inner->operand(1)) : std::nullopt;
    if (!first || !bits_ || it_.bytes == 0)
      return nullptr;
    uint64_t stride = std::gcd(inner->bytes, it_.bytes);
    uint64_t index = *first * (inner->bytes / stride) + *bits_ * (it_.bytes / stride);
    return builder_.ptrAdd(inner->operand(0), builder_.constant(I64, index), stride);
  }

  Value *load() {
    Address address = addressOf(left_);
    auto *table = dyn_cast<Global>(address.base);
    return table && !it_.isVolatile ? foldLoad(builder_.module(), *table, address.offset, type_) : nullptr;
  }

  Instruction &it_;
  Type type_;
  Builder builder_;
  Value *left_ = nullptr, *right_ = nullptr;
  std::optional<uint64_t> bits_; // of `right_`, when it is a constant
};

} // namespace

void simplify(Function &function) {
  std::vector<Instruction *> pending;
  for (Block *block : removeUnreachableBlocks(function))
    for (Instruction &instruction : *block)
      pending.push_back(&instruction);
  std::reverse(pending.begin(), pending.end());
  std::vector<bool> isPending(function.valueCount(), true);
  auto revisit = [&](Instruction *instruction) {
    isPending.resize(function.valueCount());
    if (!isPending[instruction->id()])
      pending.push_back(instruction);
    isPending[instruction->id()] = true;
  };

  while (!pending.empty()) {
    Instruction *instruction = pending.back();
    pending.pop_back();
    isPending[instruction->id()] = false;
    if (instruction->isErased() || instruction->uses().empty()) {
      eraseIfDead(instruction);
      continue;
    }
    unsigned firstNewId = function.valueCount();
    Value *simpler = Rules(*instruction).apply();
    if (!simpler)
      continue;
    for (const Use &use : instruction->uses())
      revisit(use.user);
    for (Instruction *made = instruction->previous(); made && made->id() >= firstNewId; made = made->previous())
      revisit(made);
    instruction->replaceUsesWith(simpler);
    eraseIfDead(instruction);
  }
}

void cleanUp(Function &function) {
  constexpr unsigned MaxRounds = 4;
  for (unsigned round = 0; round < MaxRounds; ++round) {
    simplify(function);
    if (!simplifyCfg(function))
      break;
  }
}

} // namespace krn::passes
