// Barriers, fences, atomics and asynchronous copies.
#include "driver/builtins/call.h"
#include "driver/builtins/primitives.h"
#include "driver/kernel_info.h"
#include "driver/llvm/branches.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Module.h>
#include <spirv/unified1/spirv.hpp>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

constexpr uint64_t Sequential = spv::MemorySemanticsSequentiallyConsistentMask;
constexpr uint64_t Acquires = Sequential | spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsAcquireMask;
constexpr uint64_t Releases = Sequential | spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsReleaseMask;
constexpr uint64_t GlobalMemory =
    uint64_t{spv::MemorySemanticsCrossWorkgroupMemoryMask} | spv::MemorySemanticsImageMemoryMask;
constexpr auto Relaxed = AtomicOrdering::Monotonic;

/// Semantics that are not constant are taken to be the strongest.
uint64_t semantics(Value *operand) {
  auto *constant = dyn_cast<ConstantInt>(operand);
  return constant ? constant->getZExtValue() : ~uint64_t{0};
}

bool isWithinGroup(Value *scope) {
  auto *constant = dyn_cast<ConstantInt>(scope);
  return constant && constant->getZExtValue() >= spv::ScopeWorkgroup &&
         constant->getZExtValue() <= spv::ScopeInvocation;
}

SyncScope::ID groupScope(Call &call) { return call.getContext().getOrInsertSyncScopeID(GroupScope); }

/// OpenCL 1.2's `mem_fence` has the scope of a group, yet programs rely on it between groups. So only the kind of
/// memory narrows a fence.
Value *fence(Call &call) {
  const uint64_t bits = semantics(call[1]);
  const bool isOnlyLocal = (bits & spv::MemorySemanticsWorkgroupMemoryMask) && !(bits & GlobalMemory);
  const bool isOneWay = bool(bits & Acquires) != bool(bits & Releases);
  return call.CreateFence(isOneWay ? AtomicOrdering::AcquireRelease : AtomicOrdering::SequentiallyConsistent,
                          isOnlyLocal ? groupScope(call) : SyncScope::ID{SyncScope::System});
}

Value *barrier(Call &call) {
  return call.convergent(call.literal(0) == spv::ScopeSubgroup ? primitive::SubGroupBarrier : primitive::Barrier,
                         call.getVoidTy());
}

/// A barrier orders memory within its group by itself.
Value *controlBarrier(Call &call) {
  if (isWithinGroup(call[1]) || !(semantics(call[2]) & GlobalMemory))
    return barrier(call);
  call.CreateFence(AtomicOrdering::Release);
  barrier(call);
  return call.CreateFence(AtomicOrdering::Acquire);
}

/// An atomic's first operands are the pointer, the scope and the semantics. `Perform` is relaxed, and fences do the
/// ordering, so that a vector of work-items pays for them once.
template <Value *(*Perform)(Call &)>
Value *atomic(Call &call) {
  const uint64_t bits = semantics(call[2]) | (call.name.contains("Compare") ? semantics(call[3]) : 0);
  const bool isNear = isWithinGroup(call[1]) || call[0]->getType()->getPointerAddressSpace() == LocalSpace;
  const SyncScope::ID scope = isNear ? groupScope(call) : SyncScope::ID{SyncScope::System};
  if (bits & Releases)
    call.CreateFence(bits & Sequential ? AtomicOrdering::SequentiallyConsistent : AtomicOrdering::Release, scope);
  Value *result = Perform(call);
  if (bits & Acquires)
    call.CreateFence(AtomicOrdering::Acquire, scope);
  return result;
}

Value *modify(Call &call, AtomicRMWInst::BinOp operation, Value *value) {
  return call.CreateAtomicRMW(operation, call[0], value, MaybeAlign(), Relaxed);
}

template <AtomicRMWInst::BinOp Operation>
Value *modify(Call &call) {
  return modify(call, Operation, call[3]);
}

template <int Amount>
Value *count(Call &call) {
  return modify(call, AtomicRMWInst::Add, ConstantInt::getSigned(call.type, Amount));
}

Value *exchange(Call &call) {
  return call.CreateBitCast(modify(call, AtomicRMWInst::Xchg, call.bitsOf(call[3])), call.type);
}

Value *compareExchange(Call &call, Value *expected, Value *desired) {
  return call.CreateExtractValue(call.CreateAtomicCmpXchg(call[0], expected, desired, MaybeAlign(), Relaxed, Relaxed),
                                 0);
}

Value *compareExchange(Call &call) {
  return call.CreateBitCast(compareExchange(call, call.bitsOf(call[5]), call.bitsOf(call[4])), call.type);
}

// On both devices an aligned volatile access is a relaxed atomic one, and unlike that it can be vectorised.

Value *load(Call &call) { return call.CreateLoad(call.type, call[0], /*isVolatile=*/true); }
Value *store(Call &call, Value *value) { return call.CreateStore(value, call[0], /*isVolatile=*/true); }

Value *store(Call &call) { return store(call, call[3]); }
Value *clearFlag(Call &call) { return store(call, call.getInt32(0)); }
Value *setFlag(Call &call) { return call.CreateIsNotNull(modify(call, AtomicRMWInst::Xchg, call.getInt32(1))); }

/// Replaces a float by `update` of it, and gives the old value.
Value *retryUpdate(Call &call, function_ref<Value *(Value *old)> update) {
  Call::State state{call.bitsOf(load(call)), call.getTrue()};
  call.loop(
      state, [](const Call::State &now) { return now[1]; },
      [&](const Call::State &now) -> Call::State {
        Value *seen = compareExchange(call, now[0], call.bitsOf(update(call.CreateBitCast(now[0], call.type))));
        return {seen, call.CreateICmpNE(seen, now[0])};
      });
  return call.CreateBitCast(state[0], call.type);
}

template <Intrinsic::ID Choose>
Value *floatExtreme(Call &call) {
  return retryUpdate(call, [&](Value *old) { return call.CreateBinaryIntrinsic(Choose, old, call[3]); });
}

/// NVIDIA's addition of floats in global memory flushes subnormal numbers. That cannot show with an addend of 2^-101
/// or more, which swallows any of them and leaves none. A zero, which is common, seldom has anything to change.
Value *floatAdd(Call &call) {
  auto inHardware = [&] { return modify<AtomicRMWInst::FAdd>(call); };
  if (call.target != Target::Cuda || !call.type->isFloatTy() ||
      call[0]->getType()->getPointerAddressSpace() == LocalSpace)
    return inHardware();
  auto add = [&](Value *old) { return call.CreateFAdd(old, call[3]); };
  auto exactly = [&] {
    Value *old = load(call);
    return createChoice(
        call, call.CreateICmpEQ(call.bitsOf(add(old)), call.bitsOf(old)), [&] { return old; },
        [&] { return retryUpdate(call, add); });
  };
  return createChoice(call, call.CreateFCmpOLT(call.magnitude(call[3]), ConstantFP::get(call.type, 0x1p-101)), exactly,
                      inHardware);
}

/// What the first pointer in a mangled parameter list points to, as an integer type or a vector of them.
Type *mangledElement(Call &call) {
  StringRef text = call.parameters.substr(call.parameters.find('P') + 1);
  if (text.consume_front("U3AS"))
    text = text.substr(1);
  text = text.ltrim("rVK");
  unsigned lanes = 1;
  if (text.consume_front("Dv") && !text.consumeInteger(10, lanes))
    text = text.substr(1);
  unsigned bits = StringSwitch<unsigned>(text.take_front())
                      .Cases("a", "b", "c", "h", 8)
                      .Cases("s", "t", "D", 16)
                      .Cases("i", "j", "f", 32)
                      .Cases("l", "m", "d", 64)
                      .Default(0);
  if (!bits || !lanes || lanes > 16)
    call.refuse("copies only scalars and vectors");
  Type *scalar = call.getIntNTy(bits);
  return lanes == 1 ? scalar : FixedVectorType::get(scalar, lanes == 3 ? 4 : lanes);
}

/// The work-items share the elements out and copy them at once, so that waiting is only a barrier.
Value *asyncCopy(Call &call) {
  if (call.literal(0) != spv::ScopeWorkgroup)
    call.refuse("is supported only for work-groups");
  Type *element = mangledElement(call);
  Value *count = call.CreateZExt(call[3], call.getInt64Ty()), *stride = call.CreateZExt(call[4], call.getInt64Ty());
  auto address = [&](Value *base, Value *index) {
    bool isGlobal = base->getType()->getPointerAddressSpace() != LocalSpace;
    return call.CreateInBoundsGEP(element, base, isGlobal ? call.CreateNSWMul(index, stride) : index);
  };
  Value *items = groupItems(call);
  Call::State state{localLinearId(call)};
  call.loop(
      state, [&](const Call::State &now) { return call.CreateICmpULT(now[0], count); },
      [&](const Call::State &now) -> Call::State {
        Value *value = call.CreateLoad(element, address(call[2], now[0]));
        call.CreateStore(value, address(call[1], now[0]));
        return {call.CreateNSWAdd(now[0], items)};
      });
  return call[5];
}

using enum Builtin::Shape;
constexpr Builtin Table[] = {
    {"ControlBarrier", Whole, controlBarrier},
    {"MemoryBarrier", Whole, fence},
    {"AtomicIAdd", Whole, atomic<modify<AtomicRMWInst::Add>>},
    {"AtomicISub", Whole, atomic<modify<AtomicRMWInst::Sub>>},
    {"AtomicAnd", Whole, atomic<modify<AtomicRMWInst::And>>},
    {"AtomicOr", Whole, atomic<modify<AtomicRMWInst::Or>>},
    {"AtomicXor", Whole, atomic<modify<AtomicRMWInst::Xor>>},
    {"AtomicSMin", Whole, atomic<modify<AtomicRMWInst::Min>>},
    {"AtomicSMax", Whole, atomic<modify<AtomicRMWInst::Max>>},
    {"AtomicUMin", Whole, atomic<modify<AtomicRMWInst::UMin>>},
    {"AtomicUMax", Whole, atomic<modify<AtomicRMWInst::UMax>>},
    {"AtomicFAddEXT", Whole, atomic<floatAdd>},
    {"AtomicFMinEXT", Whole, atomic<floatExtreme<Intrinsic::minnum>>},
    {"AtomicFMaxEXT", Whole, atomic<floatExtreme<Intrinsic::maxnum>>},
    {"AtomicIIncrement", Whole, atomic<count<1>>},
    {"AtomicIDecrement", Whole, atomic<count<-1>>},
    {"AtomicExchange", Whole, atomic<exchange>},
    {"AtomicCompareExchange", Whole, atomic<compareExchange>},
    {"AtomicCompareExchangeWeak", Whole, atomic<compareExchange>},
    {"AtomicLoad", Whole, atomic<load>},
    {"AtomicStore", Whole, atomic<store>},
    {"AtomicFlagTestAndSet", Whole, atomic<setFlag>},
    {"AtomicFlagClear", Whole, atomic<clearFlag>},
    {"GroupAsyncCopy", Whole, asyncCopy},
    {"GroupWaitEvents", Whole, barrier},
    {"prefetch", Whole, [](Call &) -> Value * { return nullptr; }},
};

} // namespace

std::span<const Builtin> synchronisationBuiltins() { return Table; }

} // namespace krn::driver::builtins
