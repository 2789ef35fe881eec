// Finds a kernel's outputs before it is vectorised, and streams the stores to them afterwards.
#include "driver/cpu/compile/streaming.h"

#include "driver/cpu/calls.h"
#include "driver/cpu/machine.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

using BytesByBlock = DenseMap<const BasicBlock *, uint64_t>;

/// The cycles in which a core's share of memory takes a byte. Memory keeps up with a kernel that is estimated to be
/// slower. And LLVM sinks arithmetic past the branches to the streaming stores and spills its operands, which costs.
constexpr double CyclesPerByte = 1;
/// The processor has few buffers in which to gather lines. Four rows at once were three times as slow as caching them.
constexpr unsigned MostStreams = 2;

uint64_t bytesStoredBy(const Instruction &store) {
  return store.getModule()->getDataLayout().getTypeStoreSize(store.getOperand(0)->getType());
}

bool maySynchronise(Function &function) {
  return any_of(instructions(function), [](const Instruction &each) { return each.isAtomic() || each.isVolatile(); });
}

/// What is stored through `buffer`; nothing if it has other uses, or if a block stores twice to one address or
/// in too many places.
BytesByBlock storesThrough(const Argument &buffer) {
  BytesByBlock bytes, streams;
  for (SmallVector<const Value *> pending{&buffer}; !pending.empty();) {
    SmallPtrSet<const BasicBlock *, 2> storing;
    for (const Use &use : pending.pop_back_val()->uses()) {
      const auto *user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst, BitCastInst>(user))
        pending.push_back(user);
      else if (isa<StoreInst>(user) && use.getOperandNo() == 1 && storing.insert(user->getParent()).second &&
               ++streams[user->getParent()] <= MostStreams)
        bytes[user->getParent()] += bytesStoredBy(*user);
      else
        return BytesByBlock();
    }
  }
  return bytes;
}

/// Storing to a line that has just been streamed would bring it back from memory.
bool mayStoreAgain(const BytesByBlock &stores) {
  SetVector<const BasicBlock *> later;
  for (const BasicBlock *block : make_first_range(stores))
    later.insert(succ_begin(block), succ_end(block));
  for (size_t at = 0; at < later.size(); ++at)
    later.insert(succ_begin(later[at]), succ_end(later[at]));
  return any_of(later, [&](const BasicBlock *block) { return stores.count(block); });
}

bool isMaskedStore(const Instruction *instruction) {
  const auto *call = dyn_cast<IntrinsicInst>(instruction);
  return call && call->getIntrinsicID() == Intrinsic::masked_store;
}

/// Plain and masked stores both take the value and then the address.
void addStreamingTwin(Instruction &store) {
  IRBuilder<> builder(&store);
  Value *address = store.getOperand(1);
  Value *offset = builder.CreateAnd(builder.CreatePtrToInt(address, builder.getInt64Ty()), LineBytes - 1);
  Value *fillsLines = builder.CreateIsNull(offset);
  if (isMaskedStore(&store)) { // With no lane active, the address may be poison.
    Value *mask = store.getOperand(3);
    Type *bits = builder.getIntNTy(cast<FixedVectorType>(mask->getType())->getNumElements());
    Value *isFull = builder.CreateICmpEQ(builder.CreateBitCast(mask, bits), Constant::getAllOnesValue(bits));
    fillsLines = builder.CreateLogicalAnd(isFull, fillsLines);
  }
  Value *streams =
      builder.CreateLogicalAnd(createPrimitive(builder, primitive::Streams, builder.getInt1Ty()), fillsLines);

  Instruction *streaming = nullptr, *ordinary = nullptr;
  SplitBlockAndInsertIfThenElse(streams, &store, &streaming, &ordinary);
  store.moveBefore(ordinary);
  builder.SetInsertPoint(streaming);
  builder.CreateAlignedStore(store.getOperand(0), address, Align(LineBytes))
      ->setMetadata(LLVMContext::MD_nontemporal,
                    MDNode::get(store.getContext(), ConstantAsMetadata::get(builder.getInt32(1))));
}

} // namespace

Outputs findOutputs(Function &kernel) {
  Outputs outputs;
  if (any_of(*kernel.getParent(), maySynchronise))
    return outputs;
  for (const Argument &parameter : kernel.args())
    if (parameter.hasNoAliasAttr() && parameter.getType()->getPointerAddressSpace() == GlobalSpace)
      if (const BytesByBlock stores = storesThrough(parameter); !stores.empty() && !mayStoreAgain(stores))
        outputs[&parameter] = std::max_element(stores.begin(), stores.end(), less_second())->second;
  return outputs;
}

void streamOutputs(Function &kernel, const Outputs &outputs, VectorPlan &plan) {
  uint64_t bytes = 0;
  for (const uint64_t each : make_second_range(outputs))
    bytes += each;
  if (plan.cycles > CyclesPerByte * bytes)
    return;
  SmallPtrSet<const Value *, 4> streamed;
  for (Instruction *store : collect(kernel)) {
    if (!isa<StoreInst>(store) && !isMaskedStore(store))
      continue;
    const Value *buffer = getUnderlyingObject(store->getOperand(1));
    if (!outputs.count(buffer) || bytesStoredBy(*store) % LineBytes != 0)
      continue;
    addStreamingTwin(*store);
    if (streamed.insert(buffer).second)
      plan.layout.streamedBytes += outputs.lookup(buffer);
  }
  if (!streamed.empty())
    plan.remarks.emplace_back("results larger than the caches are written past them");
}

} // namespace krn::driver::cpu
