// Widens loads and stores.
//
// An access with a stride gets a fast way, and, unless that always applies, a compact slow one for the vectors where
// the stride does not hold or where inactive lanes are in the way.
#include "driver/cpu/vectoriser/addresses.h"

#include "driver/cpu/abi.h"
#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/callees.h"
#include "driver/cpu/vectoriser/packed.h"
#include "driver/cpu/vectoriser/records.h"
#include "driver/cpu/vectoriser/scalar_parts.h"
#include "driver/cpu/vectoriser/windows.h"
#include "driver/kernel_info.h"

#include <llvm/Analysis/VectorUtils.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// Reading the gaps between the lanes' records pays up to this many elements from one lane to the next.
constexpr int64_t WidestSpan = 4;

class WideAccess {
public:
  WideAccess(Lanes &lanes, Instruction &access)
      : lanes_(lanes), pointer_(getLoadStorePointerOperand(&access)), shape_(lanes.shapes.of(pointer_)),
        type_(getLoadStoreType(&access)), isVolatile_(access.isVolatile()), staysPacked_(loadsPacked(&access)),
        suitsWindows_(suitsWindows(access, lanes.shapes, lanes.machine, lanes.width)),
        isRagged_(lanes.isRagged || (lanes.mask && pointer_->getType()->getPointerAddressSpace() == LocalSpace)) {
    bytes_ = lanes.layout.getTypeStoreSize(type_);
    element_ = pieceOf(type_, bytes_);
    elementBytes_ = lanes.layout.getTypeStoreSize(element_);
    fields_ = bytes_ / elementBytes_;
    align_ = commonAlignment(getLoadStoreAlignment(&access), elementBytes_);
  }

  static bool isPlain(const Lanes &lanes, Instruction &access) {
    Type *element = getLoadStoreType(&access)->getScalarType();
    return !access.isAtomic() && !element->isAggregateType() &&
           is_contained({8U, 16U, 32U, 64U}, static_cast<unsigned>(lanes.layout.getTypeSizeInBits(element)));
  }

  /// Returns the packed form of a load that is to have one, and else the wide form.
  Value *load() {
    if (suitsWindows_) {
      const Addresses addresses = Addresses::of(lanes_, pointer_);
      auto apart = [&] { return isOdd() ? gatherOdd() : gather(addresses, element_, 1); };
      Type *joined = lanes_.wideType(isOdd() ? lanes_.getInt32Ty() : element_);
      return unpack(loadThroughWindows(lanes_, addresses, bytes_, joined, apart));
    }
    const bool isNear = shape_.stride == 0 || isConsecutive() || isReversed() || isSpanned();
    if (!shape_.hasStride() || (!isNear && (hasNativeGather() || isOdd())))
      return unpack(isOdd() ? gatherOdd() : gather(Addresses::of(lanes_, pointer_), element_, fields_));
    const Lanes::Line line = lineOfAddress();
    const bool ignoresMask = shape_.stride == 0 || (isNear && isScratch()) || (isConsecutive() && isMaskable());
    Value *isSafe = lanes_.all(ignoresMask ? nullptr : lanes_.mask);
    if ((isNear || isRagged_) && !isVolatile_ && !isa<Constant>(isSafe))
      isSafe = lanes_.CreateOr(isSafe, staysInPage(line.first));
    Value *isFast = lanes_.both(line.holds, isSafe);
    auto gatherToBuffer = [&]() -> Value * {
      Addresses::of(lanes_, pointer_).copy(lanes_, buffer(), bytes_, bytes_, Addresses::ToBuffer);
      return lanes_.CreatePointerBitCastOrAddrSpaceCast(buffer(), pointer_->getType());
    };
    if (isConsecutive())
      return unpack(loadConsecutive(lanes_.choose(isFast, [&] { return line.first; }, gatherToBuffer), ignoresMask));
    auto fast = [&] { return loadStrided(line.first); };
    auto slow = [&] {
      return !isNear && isRagged_ ? gather(Addresses::of(lanes_, pointer_), element_, fields_)
                                  : read(joinedType(), gatherToBuffer());
    };
    if (isReversed())
      return unpack(lanes_.choose(
          isFast, [&] { return reverse(pad(read(joinedType(), lastLane(line.first)))); }, [&] { return pad(slow()); }));
    return unpack(lanes_.choose(isFast, fast, slow, !isRagged_));
  }

  void store(Value *value) {
    if (shape_.isUniform()) {
      Value *lane = lanes_.lastActive();
      return write(
          lanes_.mapFields(type_, lanes_.wide(value),
                           [&](ArrayRef<Value *> field) { return lanes_.CreateExtractElement(field[0], lane); }),
          pointer_);
    }
    Value *padded = lanes_.packed.lookup(value);
    Value *joined = padded ? trim(padded) : joinRecords(lanes_, type_, lanes_.wide(value));
    const bool isNear = isConsecutive() || isReversed();
    if (!shape_.hasStride() || (!isNear && hasNativeGather()))
      return scatter(joined);

    const Lanes::Line line = lineOfAddress();
    const bool takesMask = isConsecutive() && (isScratch() || isMaskable());
    storeIf(lanes_.both(line.holds, lanes_.all(takesMask ? nullptr : lanes_.mask)), joined, [&] {
      if (takesMask && lanes_.mask)
        storeMasked(joined, line.first);
      else if (isReversed())
        write(trim(reverse(padded ? padded : pad(joined))), lastLane(line.first));
      else if (isNear)
        write(joined, line.first);
      else
        storeEach(joined, Addresses::strided(lanes_, line.first, shape_.stride));
    });
  }

private:
  Lanes::Line lineOfAddress() {
    const Lanes::Line line = lanes_.line(pointer_);
    return lanes_.edges && lanes_.edges->assume(line.holds, *lanes_.GetInsertBlock())
               ? Lanes::Line{line.first, lanes_.getTrue()}
               : line;
  }

  bool isConsecutive() const { return shape_.stride == bytes_; }
  bool isReversed() const { return shape_.stride == -bytes_; }
  bool isSpanned() const {
    return shape_.stride > 0 && shape_.stride % elementBytes_ == 0 && shape_.stride <= WidestSpan * elementBytes_;
  }
  /// Only this thread uses local and private memory, and there is slack around them.
  bool isScratch() const {
    return bytes_ * lanes_.width <= static_cast<int64_t>(ScratchSlack) &&
           (pointer_->getType()->getPointerAddressSpace() == LocalSpace || isInOwnVariable(pointer_));
  }
  bool isMaskable() const {
    return lanes_.machine.hasMaskRegisters ||
           (lanes_.machine.hasMaskedAccess && elementBytes_ >= 4 && lanes_.width >= 4);
  }
  /// No instruction moves a record of three fields.
  bool isOdd() const { return !isPowerOf2_64(bytes_); }
  bool hasNativeGather() const { return lanes_.machine.hasMaskRegisters && (bytes_ == 4 || bytes_ == 8); }

  Type *vectorOf(unsigned count) const { return FixedVectorType::get(element_, count); }
  Type *joinedType() const { return vectorOf(lanes_.width * fields_); }
  AllocaInst *buffer() { return lanes_.buffer(bytes_ * lanes_.width, 0); }
  Value *offsetBy(Value *address, int64_t bytes) {
    return lanes_.CreateConstGEP1_64(lanes_.getInt8Ty(), address, bytes);
  }
  Value *lastLane(Value *first) { return offsetBy(first, shape_.stride * (lanes_.width - 1)); }
  /// Then the page of an active lane holds the records of the others too.
  Value *staysInPage(Value *first) {
    const uint64_t span = std::min<uint64_t>(std::abs(shape_.stride) * (lanes_.width - 1) + bytes_, PageBytes + 1);
    Value *lowest = lanes_.CreatePtrToInt(shape_.stride < 0 ? lastLane(first) : first, lanes_.getInt32Ty());
    return lanes_.CreateICmpSLE(lanes_.CreateAnd(lanes_.CreateFreeze(lowest), PageBytes - 1),
                                lanes_.getInt32(PageBytes - span));
  }
  Value *read(Type *type, Value *address) { return lanes_.CreateAlignedLoad(type, address, align_, isVolatile_); }
  void write(Value *value, Value *address) { lanes_.CreateAlignedStore(value, address, align_, isVolatile_); }
  Value *joinedMask() {
    return fields_ == 1 ? lanes_.mask
                        : lanes_.CreateShuffleVector(lanes_.mask, createReplicatedMask(fields_, lanes_.width));
  }
  Value *pad(Value *joined) { return type_->isVectorTy() ? padRecords(lanes_, type_, joined) : joined; }
  Value *trim(Value *padded) { return type_->isVectorTy() ? trimRecords(lanes_, type_, padded) : padded; }
  Value *reverse(Value *padded) {
    const unsigned slots = fieldsOf(padded->getType()) / lanes_.width;
    SmallVector<int> picks;
    for (unsigned lane = lanes_.width; lane-- > 0;)
      append_range(picks, createSequentialMask(lane * slots, slots, 0));
    return lanes_.CreateShuffleVector(padded, picks);
  }
  Value *unpack(Value *joined) { return (staysPacked_ ? padRecords : splitRecords)(lanes_, type_, joined); }

  Value *loadConsecutive(Value *first, bool mayBePartial) {
    auto plain = [&] { return read(joinedType(), first); };
    if (!lanes_.mask || !mayBePartial || isScratch())
      return plain();
    auto masked = [&]() -> Value * {
      return lanes_.CreateMaskedLoad(joinedType(), first, align_, joinedMask(), Constant::getNullValue(joinedType()));
    };
    // On AMD's processors, with mask registers or without, a stream of masked loads is up to three times slower.
    return lanes_.choose(lanes_.all(lanes_.mask), plain, masked, false);
  }

  /// May touch every lane's record, and what lies between them.
  Value *loadStrided(Value *first) {
    if (shape_.stride != 0 && !isSpanned())
      return loadEach(Addresses::strided(lanes_, first, shape_.stride), element_, fields_);
    const int step = shape_.stride / elementBytes_, count = lanes_.chunkFor(element_);
    SmallVector<Value *> parts;
    for (unsigned lane = 0; lane < lanes_.width; lane += count) {
      // Two whole halves that overlap in the middle, so as not to read beyond the last record.
      const int span = step * (count - 1) + fields_, half = std::min<int>(span, PowerOf2Ceil(span) / 2 + (span == 1));
      Value *start = offsetBy(first, lane * shape_.stride);
      Value *low = read(vectorOf(half), start),
            *high = read(vectorOf(half), offsetBy(start, (span - half) * elementBytes_));
      SmallVector<int> picks;
      for (int record = 0; record < count; ++record)
        for (int at = record * step; at < record * step + fields_; ++at)
          picks.push_back(at < half ? at : at + 2 * half - span);
      parts.push_back(lanes_.CreateShuffleVector(low, high, picks));
    }
    return lanes_.concatenate(parts);
  }

  /// Loads `count` elements at each address.
  Value *loadEach(const Addresses &addresses, Type *element, unsigned count) {
    SmallVector<Value *> records;
    for (unsigned lane = 0; lane < lanes_.width; ++lane)
      records.push_back(
          read(count == 1 ? element : FixedVectorType::get(element, count), addresses.ofLane(lanes_, lane)));
    if (count > 1)
      return lanes_.concatenate(records);
    Value *joined = UndefValue::get(lanes_.wideType(element));
    for (unsigned lane = 0; lane < lanes_.width; ++lane)
      joined = lanes_.CreateInsertElement(joined, records[lane], lane);
    return joined;
  }

  Value *gather(Addresses addresses, Type *element, unsigned count) {
    if (count == 2 && element->getScalarSizeInBits() == 32)
      return lanes_.CreateBitCast(gather(addresses, lanes_.getInt64Ty(), 1),
                                  FixedVectorType::get(element, 2 * lanes_.width));
    const uint64_t bytes = count == 1 ? lanes_.layout.getTypeStoreSize(element).getFixedValue() : 0;
    const bool isOfWords = bytes == 4 && lanes_.width >= 8 && addresses.suitsWordGather();
    if (lanes_.machine.hasMaskRegisters ? bytes >= 4 : lanes_.machine.hasFastGather && isOfWords) {
      Type *type = lanes_.wideType(element);
      return lanes_.CreateMaskedGather(type, addresses.at(lanes_, addresses.indices), align_, lanes_.mask,
                                       Constant::getNullValue(type));
    }
    if (lanes_.machine.hasMaskRegisters && bytes != 0 && !isVolatile_ && align_ >= bytes)
      return gatherInWords(addresses, element);
    addresses.makeSafe(lanes_);
    addresses.prepareLanes(lanes_);
    return loadEach(addresses, element, count);
  }

  /// Bytes and shorts come in the aligned words around them, which are on the same page.
  Value *gatherInWords(const Addresses &addresses, Type *element) {
    Type *words = lanes_.wideType(lanes_.getInt32Ty());
    Value *inWord = lanes_.CreateAnd(addresses.lowBits(lanes_), 3);
    Value *starts =
        lanes_.CreateGEP(lanes_.getInt8Ty(), addresses.at(lanes_, addresses.indices), lanes_.CreateNeg(inWord));
    Value *around = lanes_.CreateMaskedGather(words, starts, Align(4), lanes_.mask, Constant::getNullValue(words));
    Value *bits = lanes_.CreateLShr(lanes_.CreateFreeze(around), lanes_.CreateShl(inWord, 3));
    return lanes_.CreateBitCast(lanes_.CreateTrunc(bits, words->getWithNewBitWidth(element->getScalarSizeInBits())),
                                lanes_.wideType(element));
  }

  /// Reads a fourth field with each record of three. That cannot fault unless it lies on the next page, so only a
  /// vector with a record at the very end of a page takes the slow way.
  Value *gatherOdd() {
    const uint64_t padded = PowerOf2Ceil(bytes_);
    Type *piece = pieceOf(type_, padded);
    const unsigned count = padded / lanes_.layout.getTypeStoreSize(piece);
    Addresses addresses = Addresses::of(lanes_, pointer_);
    Value *inPage = lanes_.CreateAnd(addresses.lowBits(lanes_), PageBytes - 1);
    Value *isClear = lanes_.CreateICmpSLE(inPage, ConstantInt::get(inPage->getType(), PageBytes - padded));
    auto slow = [&] {
      AllocaInst *buffer = lanes_.buffer(padded * lanes_.width, 0);
      addresses.copy(lanes_, buffer, bytes_, padded, Addresses::ToBuffer);
      return lanes_.CreateFreeze(read(FixedVectorType::get(piece, count * lanes_.width), buffer));
    };
    return lanes_.choose(
        lanes_.all(lanes_.CreateFreeze(isClear)), [&] { return gather(addresses, piece, count); }, slow);
  }

  void storeMasked(Value *joined, Value *first) {
    if (isScratch() && !lanes_.machine.hasMaskRegisters)
      return write(lanes_.CreateSelect(joinedMask(), joined, read(joinedType(), first)), first);
    auto masked = [&]() -> Value * {
      lanes_.CreateMaskedStore(joined, first, align_, joinedMask());
      return nullptr;
    };
    auto plain = [&]() -> Value * {
      write(joined, first);
      return nullptr;
    };
    // Without mask registers, a masked store can cost ten plain ones.
    lanes_.choose(lanes_.machine.hasMaskRegisters ? lanes_.getFalse() : lanes_.all(lanes_.mask), plain, masked, false);
  }

  void storeEach(Value *joined, const Addresses &addresses) {
    for (unsigned lane = 0; lane < lanes_.width; ++lane) {
      Value *record =
          fields_ == 1 ? lanes_.CreateExtractElement(joined, lane) : lanes_.slice(joined, lane * fields_, fields_);
      write(record, addresses.ofLane(lanes_, lane));
    }
  }

  void scatterFromBuffer(Value *joined) {
    lanes_.CreateAlignedStore(joined, buffer(), buffer()->getAlign());
    Addresses::of(lanes_, pointer_).copy(lanes_, buffer(), bytes_, bytes_, Addresses::FromBuffer);
  }

  /// Stores the `fast` way where that applies, and otherwise through the buffer.
  void storeIf(Value *applies, Value *joined, function_ref<void()> fast) {
    auto usual = [&]() -> Value * {
      fast();
      return nullptr;
    };
    lanes_.choose(applies, usual, [&]() -> Value * {
      scatterFromBuffer(joined);
      return nullptr;
    });
  }

  void scatter(Value *joined) {
    if (hasNativeGather()) {
      const Addresses addresses = Addresses::of(lanes_, pointer_);
      lanes_.CreateMaskedScatter(fields_ == 1 ? joined
                                              : lanes_.CreateBitCast(joined, lanes_.wideType(lanes_.getInt64Ty())),
                                 addresses.at(lanes_, addresses.indices), align_, lanes_.mask);
    } else if (isRagged_ || isOdd()) {
      scatterFromBuffer(joined);
    } else {
      storeIf(lanes_.all(lanes_.mask), joined, [&] { storeEach(joined, Addresses::of(lanes_, pointer_)); });
    }
  }

  Lanes &lanes_;
  Value *pointer_;
  Shape shape_;
  Type *type_, *element_;
  bool isVolatile_, staysPacked_, suitsWindows_;
  bool isRagged_; ///< Whether the mask is seldom full. Tests of the local id part most vectors too.
  int64_t bytes_, elementBytes_;
  int fields_;
  Align align_;
};

} // namespace

Value *widenLoad(Lanes &lanes, LoadInst &load) {
  if (!WideAccess::isPlain(lanes, load))
    return replicate(lanes, load);
  Value *result = WideAccess(lanes, load).load();
  return loadsPacked(&load) ? splitRecords(lanes, load.getType(), lanes.packed[&load] = result) : result;
}

Value *widenStore(Lanes &lanes, StoreInst &store) {
  if (!WideAccess::isPlain(lanes, store))
    return replicate(lanes, store);
  WideAccess(lanes, store).store(store.getValueOperand());
  return nullptr;
}

} // namespace krn::driver::cpu
