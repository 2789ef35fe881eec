// A kernel's side of printf: it reserves a record in the launch's buffer, and copies the format and arguments there.
#include "driver/builtins/call.h"
#include "driver/builtins/primitives.h"
#include "driver/builtins/printf_buffer.h"
#include "driver/builtins/printf_format.h"
#include "driver/kernel_info.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace krn::driver::builtins {

using namespace llvm;

namespace {

struct Item {
  PrintfItem::Kind kind;
  Value *value, *count;

  uint64_t elementBytes() const {
    return kind == PrintfItem::Kind::String ? 1 : value->getType()->getScalarSizeInBits() / 8;
  }
};

/// Which operands are strings. With a format that is only known at run time, every constant pointer is taken for one.
SmallVector<bool> findStrings(const Call &call) {
  SmallVector<bool> isString{true};
  StringRef format;
  bool isKnown = getConstantStringInfo(call[0], format);
  for (const Conversion &conversion : parseFormat(format))
    if (conversion.specifier)
      isString.push_back(conversion.specifier == 's');
  isString.resize(call.operands.size(), !isKnown);
  for (auto [flag, operand] : zip(isString, call.operands))
    flag = flag && operand->getType()->isPointerTy() &&
           (isKnown || operand->getType()->getPointerAddressSpace() == ConstantSpace);
  return isString;
}

Value *byteAt(Call &call, Value *base, Value *offset) { return call.CreateInBoundsGEP(call.getInt8Ty(), base, offset); }

Value *stringLength(Call &call, Value *string) {
  if (StringRef known; getConstantStringInfo(string, known))
    return call.getInt64(known.size());
  Call::State state{call.getInt64(0)};
  call.loop(
      state,
      [&](const Call::State &now) {
        return call.CreateIsNotNull(call.CreateLoad(call.getInt8Ty(), byteAt(call, string, now[0])));
      },
      [&](const Call::State &now) -> Call::State { return {call.CreateAdd(now[0], call.getInt64(1))}; });
  return state[0];
}

Item describeNumber(Call &call, Value *value) {
  Type *type = value->getType();
  if (type->isPointerTy())
    value = call.CreatePtrToInt(value, call.getInt64Ty());
  else if (type->isIntOrIntVectorTy(1))
    value = call.CreateZExt(value, type->getWithNewBitWidth(32));
  else if (!type->isIntOrIntVectorTy() && !type->isFPOrFPVectorTy())
    call.refuse("takes only scalars, vectors and pointers");
  return {type->isFPOrFPVectorTy() ? PrintfItem::Kind::Float : PrintfItem::Kind::Integer, value,
          call.getInt64(laneCount(type))};
}

Value *itemBytes(Call &call, const Item &item) {
  Value *bytes = call.CreateMul(item.count, call.getInt64(item.elementBytes()));
  return call.CreateAnd(call.CreateAdd(bytes, call.getInt64(sizeof(PrintfItem) + 7)), ~uint64_t{7});
}

void writeItem(Call &call, Value *place, const Item &item) {
  Value *header = call.CreateOr(call.CreateShl(item.count, 32), item.elementBytes() << 16 | uint64_t(item.kind));
  call.CreateAlignedStore(header, place, Align(8));
  Value *elements = byteAt(call, place, call.getInt64(sizeof(PrintfItem)));
  if (item.kind != PrintfItem::Kind::String) {
    call.CreateAlignedStore(item.value, elements, Align(8));
    return;
  }
  Call::State state{call.getInt64(0)};
  call.loop(
      state, [&](const Call::State &now) { return call.CreateICmpULT(now[0], item.count); },
      [&](const Call::State &now) -> Call::State {
        Value *character = call.CreateLoad(call.getInt8Ty(), byteAt(call, item.value, now[0]));
        call.CreateStore(character, byteAt(call, elements, now[0]));
        return {call.CreateAdd(now[0], call.getInt64(1))};
      });
}

Value *record(Call &call) {
  SmallVector<Item> items;
  SmallVector<bool> isString = findStrings(call);
  Value *size = call.getInt64(sizeof(uint64_t));
  for (size_t i = 0; i < call.operands.size(); ++i) {
    items.push_back(isString[i] ? Item{PrintfItem::Kind::String, call[i], stringLength(call, call[i])}
                                : describeNumber(call, call[i]));
    size = call.CreateAdd(size, itemBytes(call, items.back()));
  }

  Type *pointer = PointerType::get(call.getContext(), GlobalSpace);
  Value *buffer = call.query(primitive::PrintfBuffer, pointer);
  auto field = [&](size_t offset) { return byteAt(call, buffer, call.getInt64(offset)); };
  auto add = [&](size_t counter, Value *amount) {
    return call.CreateAtomicRMW(AtomicRMWInst::Add, field(counter), amount, Align(8), AtomicOrdering::Monotonic);
  };
  Value *start = add(offsetof(PrintfBuffer, used), size);
  Value *capacity = call.CreateLoad(call.getInt64Ty(), field(offsetof(PrintfBuffer, capacity)));
  Value *fits = call.CreateICmpULE(call.CreateAdd(start, size), capacity), *isLost = call.CreateNot(fits);
  Value *result = call.CreateSExt(isLost, call.type);

  Instruction *end = &*call.GetInsertPoint();
  call.SetInsertPoint(SplitBlockAndInsertIfThen(isLost, end, false));
  add(offsetof(PrintfBuffer, lostCalls), call.getInt64(1));

  // The first record that does not fit marks the end.
  call.SetInsertPoint(end);
  call.SetInsertPoint(SplitBlockAndInsertIfThen(call.CreateICmpULT(start, capacity), end, false));
  Value *place = byteAt(call, call.CreateLoad(pointer, field(offsetof(PrintfBuffer, records))), start);
  call.CreateAlignedStore(call.CreateSelect(fits, size, call.getInt64(0)), place, Align(8));

  call.SetInsertPoint(SplitBlockAndInsertIfThen(fits, &*call.GetInsertPoint(), false));
  place = byteAt(call, place, call.getInt64(sizeof(uint64_t)));
  for (const Item &item : items) {
    writeItem(call, place, item);
    place = byteAt(call, place, itemBytes(call, item));
  }
  return result;
}

constexpr Builtin Table[] = {{"printf", Builtin::Whole, record}};

} // namespace

std::span<const Builtin> printfBuiltins() { return Table; }

} // namespace krn::driver::builtins
