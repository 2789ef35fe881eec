// Merges loads or stores of neighbouring scalars within a block into one aligned access of up to 16 bytes.
//
//     a = p[4 * i];  b = p[4 * i + 1];  ...      =>      v = ((float4 *)p)[i];  a = v.x;  b = v.y;  ...
//
// LLVM's own pass for this compares every pair of accesses by scalar evolution, which on a coarsened kernel takes as
// long as all the rest of compiling. Here each address is taken apart once. Loads move up to the first of their piece
// and stores down to the last, so a run of accesses ends at any instruction that might touch the same memory.
#include "driver/cuda/ptx.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

#include <map>

namespace krn::driver::cuda {
namespace {

using namespace llvm;

constexpr uint64_t MaxBytes = 16, MaxLanes = 4;
constexpr size_t MaxOpenRuns = 64; ///< Keeps the cost linear.

/// base + the sum of value * scale + offset.
struct Address {
  const Value *base;
  SmallVector<std::pair<const Value *, uint64_t>, 2> terms;
  uint64_t offset = 0;

  Address(const Value *pointer, const DataLayout &layout) : base(pointer) {
    while (const auto *step = dyn_cast<GEPOperator>(base)) {
      MapVector<Value *, APInt> indices;
      APInt constant(64, 0);
      if (!step->collectOffset(layout, 64, indices, constant))
        break;
      offset += constant.getZExtValue();
      for (auto &[index, scale] : indices)
        addTerm(index, scale.getZExtValue(), layout);
      base = step->getPointerOperand();
    }
  }

  void addTerm(Value *index, uint64_t scale, const DataLayout &layout) {
    using namespace PatternMatch;
    Value *inner = index, *rest = nullptr;
    ConstantInt *constant = nullptr;
    bool isExtended = match(index, m_SExt(m_Value(inner)));
    bool mayWrap = !isExtended && index->getType()->isIntegerTy(64);
    if (match(inner, m_NSWAdd(m_Value(rest), m_ConstantInt(constant))) ||
        (mayWrap && match(inner, m_Add(m_Value(rest), m_ConstantInt(constant)))) ||
        (match(inner, m_Or(m_Value(rest), m_ConstantInt(constant))) &&
         constant->getValue().isSubsetOf(computeKnownBits(rest, layout).Zero))) {
      offset += uint64_t(constant->getSExtValue()) * scale;
      inner = rest;
    }
    terms.emplace_back(inner, scale); // A narrow term is sign-extended, as an index is.
  }
};

/// Loads, or stores, of one type whose addresses differ by constants.
struct Run {
  Instruction *first;
  Address address;
  std::map<int64_t, Instruction *> members; ///< By their distance from the first.
};

bool isCandidate(Instruction &access) {
  auto *load = dyn_cast<LoadInst>(&access);
  auto *store = dyn_cast<StoreInst>(&access);
  if (!(load && load->isSimple()) && !(store && store->isSimple()))
    return false;
  Type *type = getLoadStoreType(&access);
  return getLoadStoreAddressSpace(&access) != PrivateSpace &&
         (type->isFloatingPointTy() || type->isIntegerTy(8) || type->isIntegerTy(16) || type->isIntegerTy(32) ||
          type->isIntegerTy(64));
}

bool areApart(const Value *a, const Value *b) {
  unsigned spaces[] = {a->getType()->getPointerAddressSpace(), b->getType()->getPointerAddressSpace()};
  if (spaces[0] != spaces[1] && spaces[0] != PrivateSpace && spaces[1] != PrivateSpace)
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
  return pointer && !other.isAtomic() && !other.isVolatile() && areApart(pointer, run.address.base);
}

void merge(ArrayRef<Instruction *> piece, int64_t size) {
  auto byPosition = [](Instruction *a, Instruction *b) { return a->comesBefore(b); };
  bool isLoad = isa<LoadInst>(piece[0]);
  const auto *anchor = isLoad ? std::min_element(piece.begin(), piece.end(), byPosition)
                              : std::max_element(piece.begin(), piece.end(), byPosition);
  IRBuilder<> builder(*anchor);
  Value *pointer = builder.CreateConstGEP1_64(builder.getInt8Ty(), getLoadStorePointerOperand(*anchor),
                                              (piece.begin() - anchor) * size);
  Type *type = FixedVectorType::get(getLoadStoreType(piece[0]), piece.size());
  Align align = getLoadStoreAlignment(piece[0]);
  if (isLoad) {
    LoadInst *whole = builder.CreateAlignedLoad(type, pointer, align);
    whole->copyMetadata(*piece[0], {LLVMContext::MD_invariant_load});
    for (uint64_t lane = 0; lane < piece.size(); ++lane)
      piece[lane]->replaceAllUsesWith(builder.CreateExtractElement(whole, lane));
  } else {
    Value *whole = PoisonValue::get(type);
    for (uint64_t lane = 0; lane < piece.size(); ++lane)
      whole = builder.CreateInsertElement(whole, piece[lane]->getOperand(0), lane);
    builder.CreateAlignedStore(whole, pointer, align);
  }
  for (Instruction *access : piece)
    access->eraseFromParent();
}

int64_t sizeOf(Instruction *access) { return int64_t(getLoadStoreType(access)->getScalarSizeInBits() / 8); }

void mergePieces(const Run &run) {
  int64_t size = sizeOf(run.first);
  for (auto next = run.members.begin(); next != run.members.end();) {
    uint64_t lanes = std::min(MaxLanes, std::min(MaxBytes, getLoadStoreAlignment(next->second).value()) / size);
    SmallVector<Instruction *, MaxLanes> piece{next->second};
    for (auto member = std::next(next); piece.size() < lanes && member != run.members.end() &&
                                        member->first == next->first + int64_t(piece.size()) * size;
         ++member)
      piece.push_back(member->second);
    if (piece.size() == 3)
      piece.pop_back();
    std::advance(next, piece.size());
    if (piece.size() > 1)
      merge(piece, size);
  }
}

/// False if the access belongs to another run, or overlaps a member.
bool join(Run &run, Instruction &access, const Address &address) {
  auto distance = int64_t(address.offset - run.address.offset);
  return access.getOpcode() == run.first->getOpcode() && getLoadStoreType(&access) == getLoadStoreType(run.first) &&
         address.base == run.address.base && address.terms == run.address.terms && distance % sizeOf(&access) == 0 &&
         run.members.emplace(distance, &access).second;
}

std::vector<Run> findRuns(BasicBlock &block) {
  std::vector<Run> runs;
  std::vector<size_t> open;
  for (Instruction &access : block) {
    if (!access.mayReadOrWriteMemory())
      continue;
    size_t own = SIZE_MAX;
    if (isCandidate(access)) {
      Address address(getLoadStorePointerOperand(&access), block.getModule()->getDataLayout());
      auto joined = find_if(open, [&](size_t run) { return join(runs[run], access, address); });
      own = joined != open.end() ? *joined : open.emplace_back(runs.size());
      if (own == runs.size())
        runs.push_back({&access, address, {{0, &access}}});
    }
    erase_if(open, [&](size_t run) { return run != own && !mayCross(runs[run], access); });
    if (open.size() > MaxOpenRuns)
      open.erase(open.begin());
  }
  return runs;
}

} // namespace

void widenAccesses(Function &function) {
  for (BasicBlock &block : function)
    for (const Run &run : findRuns(block))
      mergePieces(run);
  function.addFnAttr(Attribute::NoImplicitFloat); // Turns LLVM's pass off, and on NVPTX does nothing else.
}

} // namespace krn::driver::cuda
