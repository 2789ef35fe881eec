// LLVM's own pass for this compares every pair of accesses by scalar evolution, which on a coarsened kernel takes as
// long as all the rest of compiling. Here each address is taken apart once. Loads move up to the first of their piece
// and stores down to the last, so a run of accesses ends at any instruction that might touch the same memory.
#include "driver/llvm/merge_accesses.h"

#include "driver/kernel_info.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include <bit>
#include <map>

using namespace llvm;

namespace krn::driver {
namespace {

/// These two keep the time linear: the runs that an access is compared with, and how far an address is followed.
constexpr unsigned MostOpenRuns = 64, MostDepth = 12;

/// An address as a sum of scaled values and a constant.
struct Sum {
  enum Extension : uint8_t { None, Signed, Unsigned };
  std::map<std::pair<const Value *, Extension>, uint64_t> terms; ///< Only compared, so their order does not matter.
  uint64_t constant = 0;

  /// Adds `value`, extended to 64 bits, times `scale`.
  void add(const Value *value, uint64_t scale, Extension extension, const DataLayout &layout, unsigned depth) {
    auto numberIn = [&](const ConstantInt *number) {
      return extension == Unsigned ? number->getZExtValue() : number->getSExtValue();
    };
    auto addPart = [&](const Value *part, uint64_t factor, Extension how) {
      add(part, scale * factor, how, layout, depth + 1);
    };
    if (const auto *number = dyn_cast<ConstantInt>(value); number && number->getBitWidth() <= 64) {
      constant += scale * numberIn(number);
      return;
    }
    const auto *operation = depth < MostDepth ? dyn_cast<Operator>(value) : nullptr;
    const unsigned opcode = operation ? operation->getOpcode() : 0;
    if (opcode == Instruction::ZExt || (opcode == Instruction::SExt && extension != Unsigned))
      return addPart(operation->getOperand(0), 1, opcode == Instruction::SExt ? Signed : Unsigned);

    MapVector<Value *, APInt> indices;
    if (APInt offset(64, 0);
        opcode == Instruction::GetElementPtr && cast<GEPOperator>(value)->collectOffset(layout, 64, indices, offset)) {
      constant += scale * offset.getZExtValue();
      for (const auto &[index, bytes] : indices)
        addPart(index, bytes.getZExtValue(), index->getType()->isIntegerTy(64) ? None : Signed);
      return addPart(operation->getOperand(0), 1, None);
    }

    const auto *number = Instruction::isBinaryOp(opcode) ? dyn_cast<ConstantInt>(operation->getOperand(1)) : nullptr;
    const auto *flags = dyn_cast_or_null<OverflowingBinaryOperator>(operation);
    const bool isExact =
        flags && (extension == None || (extension == Signed ? flags->hasNoSignedWrap() : flags->hasNoUnsignedWrap()));
    if (isExact && opcode == Instruction::Mul && number)
      return addPart(operation->getOperand(0), numberIn(number), extension);
    if (isExact && opcode == Instruction::Shl && number && number->getZExtValue() < 31)
      return addPart(operation->getOperand(0), 1 << number->getZExtValue(), extension);
    if ((isExact && opcode == Instruction::Add) ||
        (opcode == Instruction::Or && number &&
         MaskedValueIsZero(operation->getOperand(0), number->getValue(), layout))) {
      addPart(operation->getOperand(0), 1, extension);
      return addPart(operation->getOperand(1), 1, extension);
    }
    terms[{value, extension}] += scale;
  }
};

struct Member {
  Instruction *access;
  uint64_t mostElements;
};

/// Loads, or stores, of one size whose addresses differ by constants, with nothing between them that interferes.
struct Run {
  Instruction *first;
  Sum address;
  std::map<int64_t, Member> members; ///< By their distance from the first.
};

/// Of an access that could be merged; otherwise 0.
int64_t elementBytes(Instruction &access) {
  if (!isa<LoadInst, StoreInst>(access) || access.isVolatile() || access.isAtomic())
    return 0;
  const Type *type = getLoadStoreType(&access);
  const unsigned bits = type->isVectorTy() ? 0 : type->getScalarSizeInBits();
  return is_contained({8U, 16U, 32U, 64U}, bits) ? bits / 8 : 0;
}

bool areApart(const Value *a, const Value *b) {
  const auto [low, high] =
      std::minmax({a->getType()->getPointerAddressSpace(), b->getType()->getPointerAddressSpace()});
  if (high == LocalSpace && (low == GlobalSpace || low == ConstantSpace))
    return true;
  a = getUnderlyingObject(a);
  b = getUnderlyingObject(b);
  return a != b &&
         ((isIdentifiedObject(a) && isIdentifiedObject(b)) || (isa<Argument>(a) && isIdentifiedFunctionLocal(b)) ||
          (isa<Argument>(b) && isIdentifiedFunctionLocal(a)));
}

bool readsConstantMemory(const LoadInst &load) {
  const auto *buffer = dyn_cast<Argument>(getUnderlyingObject(load.getPointerOperand()));
  return load.hasMetadata(LLVMContext::MD_invariant_load) ||
         (buffer && buffer->hasNoAliasAttr() && buffer->onlyReadsMemory());
}

/// Whether the run's accesses may move across `other`.
bool mayCross(const Run &run, const Instruction &other) {
  const auto *load = dyn_cast<LoadInst>(run.first);
  if (load && (!other.mayWriteToMemory() || readsConstantMemory(*load)))
    return true;
  const Value *pointer = getLoadStorePointerOperand(&other);
  return pointer && !other.isAtomic() && !other.isVolatile() &&
         areApart(pointer, getLoadStorePointerOperand(run.first));
}

/// False if the access belongs to another run, or overlaps a member.
bool join(Run &run, Member member, const Sum &address) {
  Instruction *access = member.access;
  const auto distance = int64_t(address.constant - run.address.constant);
  return access->getOpcode() == run.first->getOpcode() && elementBytes(*access) == elementBytes(*run.first) &&
         address.terms == run.address.terms && distance % elementBytes(*access) == 0 &&
         run.members.emplace(distance, member).second;
}

void findRuns(BasicBlock &block, const MergeRules &rules, std::vector<Run> &runs) {
  std::vector<size_t> open;
  for (Instruction &access : block) {
    if (!access.mayReadOrWriteMemory())
      continue;
    size_t own = SIZE_MAX;
    if (const int64_t bytes = elementBytes(access)) {
      const Member member{&access, rules.mostElements(access, bytes)};
      Sum address;
      address.add(getLoadStorePointerOperand(&access), 1, Sum::None, block.getModule()->getDataLayout(), 0);
      if (auto joined = find_if(open, [&](size_t run) { return join(runs[run], member, address); });
          joined != open.end()) {
        own = *joined;
      } else {
        own = open.emplace_back(runs.size());
        runs.push_back({&access, std::move(address), {{0, member}}});
      }
    }
    erase_if(open, [&](size_t run) { return run != own && !mayCross(runs[run], access); });
    if (open.size() > MostOpenRuns)
      open.erase(open.begin());
  }
}

void merge(ArrayRef<Instruction *> piece, int64_t bytes) {
  auto byPosition = [](Instruction *a, Instruction *b) { return a->comesBefore(b); };
  const bool isLoad = isa<LoadInst>(piece[0]);
  const auto *anchor = isLoad ? std::min_element(piece.begin(), piece.end(), byPosition)
                              : std::max_element(piece.begin(), piece.end(), byPosition);
  IRBuilder<> builder(*anchor);
  Value *pointer = getLoadStorePointerOperand(*anchor);
  if (anchor != piece.begin())
    pointer = builder.CreateConstGEP1_64(builder.getInt8Ty(), pointer, (piece.begin() - anchor) * bytes);
  Type *type = FixedVectorType::get(getLoadStoreType(piece[0]), piece.size());
  const Align align = getLoadStoreAlignment(piece[0]);
  if (isLoad) {
    LoadInst *whole = builder.CreateAlignedLoad(type, pointer, align);
    whole->copyMetadata(*piece[0], {LLVMContext::MD_invariant_load});
    for (uint64_t index = 0; index < piece.size(); ++index)
      piece[index]->replaceAllUsesWith(
          builder.CreateBitCast(builder.CreateExtractElement(whole, index), piece[index]->getType()));
  } else {
    Value *whole = PoisonValue::get(type);
    for (uint64_t index = 0; index < piece.size(); ++index)
      whole = builder.CreateInsertElement(
          whole, builder.CreateBitCast(piece[index]->getOperand(0), type->getScalarType()), index);
    builder.CreateAlignedStore(whole, pointer, align);
  }
  for (Instruction *access : piece)
    access->eraseFromParent();
}

void mergePieces(const Run &run, const MergeRules &rules) {
  const int64_t bytes = elementBytes(*run.first);
  for (auto next = run.members.begin(); next != run.members.end();) {
    SmallVector<Instruction *> piece{next->second.access};
    for (auto member = std::next(next); piece.size() < next->second.mostElements && member != run.members.end() &&
                                        member->first == next->first + int64_t(piece.size()) * bytes;
         ++member)
      piece.push_back(member->second.access);
    if (!rules.allowsThree || (piece.size() != 3 && piece.size() != next->second.mostElements))
      piece.resize(std::bit_floor(piece.size()));
    std::advance(next, piece.size());
    if (piece.size() > 1)
      merge(piece, bytes);
  }
}

} // namespace

void mergeAccesses(Function &function, const MergeRules &rules) {
  std::vector<Run> runs;
  for (BasicBlock &block : function)
    findRuns(block, rules, runs);
  for (const Run &run : runs)
    mergePieces(run, rules);
}

} // namespace krn::driver
