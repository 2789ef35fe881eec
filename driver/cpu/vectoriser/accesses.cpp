// Widens loads and stores.
//
// Each lane moves a *record*: a scalar, or the fields of a short vector. *Packed* is the records of all lanes, one
// after another, as consecutive lanes have them in memory.
//
// An access with a stride gets a fast way, and, unless that always applies, a compact slow one for the vectors where
// the stride does not hold or where inactive lanes are in the way.
#include "driver/cpu/vectoriser/addresses.h"

#include "driver/cpu/abi.h"
#include "driver/cpu/calls.h"
#include "driver/cpu/vectoriser/scalar_parts.h"
#include "driver/kernel_info.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

/// Reading the gaps between the lanes' records pays up to this many elements from one lane to the next.
constexpr int64_t WidestSpan = 4;

class Access {
public:
  Access(Lanes &lanes, Instruction &access)
      : lanes_(lanes), pointer_(getLoadStorePointerOperand(&access)), shape_(lanes.shapes.of(pointer_)),
        type_(getLoadStoreType(&access)), element_(type_->getScalarType()), isVolatile_(access.isVolatile()) {
    bytes_ = lanes.layout.getTypeStoreSize(type_);
    if (type_->isVectorTy() && (bytes_ == 2 || bytes_ == 4)) // Shifts take it apart faster than shuffles.
      element_ = lanes.getIntNTy(8 * bytes_);
    elementBytes_ = lanes.layout.getTypeStoreSize(element_);
    fields_ = bytes_ / elementBytes_;
    align_ = commonAlignment(getLoadStoreAlignment(&access), elementBytes_);
  }

  static bool isPlain(const Lanes &lanes, Instruction &access) {
    Type *element = getLoadStoreType(&access)->getScalarType();
    return !access.isAtomic() && !element->isAggregateType() &&
           is_contained({8U, 16U, 32U, 64U}, static_cast<unsigned>(lanes.layout.getTypeSizeInBits(element)));
  }

  Value *load() {
    const bool isNear = shape_.stride == 0 || isConsecutive() || isReversed() || isSpanned();
    if (!shape_.hasStride() || (!isNear && hasNativeGather()))
      return unpack(gather());
    const Lanes::Line line = lineOfAddress();
    const bool ignoresMask = shape_.stride == 0 || (isNear && isScratch()) || (isConsecutive() && isMaskable());
    Value *isFast = lanes_.both(line.holds, lanes_.all(ignoresMask ? nullptr : lanes_.mask));
    auto gatherToBuffer = [&]() -> Value * {
      Addresses::of(lanes_, pointer_).copy(lanes_, buffer(), bytes_, false);
      return lanes_.CreatePointerBitCastOrAddrSpaceCast(buffer(), pointer_->getType());
    };
    if (isConsecutive())
      return unpack(loadConsecutive(lanes_.choose(
                                        isFast, [&] { return line.first; }, gatherToBuffer),
                                    ignoresMask));
    return unpack(lanes_.choose(
        isFast, [&] { return loadStrided(line.first); }, [&] { return read(packedType(), gatherToBuffer()); }));
  }

  void store(Value *value) {
    if (shape_.isUniform()) {
      Value *lane = lanes_.lastActive();
      return write(
          lanes_.mapFields(type_, lanes_.wide(value),
                           [&](ArrayRef<Value *> field) { return lanes_.CreateExtractElement(field[0], lane); }),
          pointer_);
    }
    Value *packed = pack(lanes_.wide(value));
    const bool isNear = isConsecutive() || isReversed();
    if (!shape_.hasStride() || (!isNear && hasNativeGather()))
      return scatter(packed);

    const Lanes::Line line = lineOfAddress();
    const bool takesMask = isConsecutive() && (isScratch() || isMaskable());
    auto fast = [&]() -> Value * {
      if (takesMask && lanes_.mask)
        storeMasked(packed, line.first);
      else if (isNear)
        write(isReversed() ? lanes_.CreateVectorReverse(packed) : packed,
              isReversed() ? lastLane(line.first) : line.first);
      else
        storeEach(packed, Addresses::strided(lanes_, line.first, shape_.stride));
      return nullptr;
    };
    lanes_.choose(lanes_.both(line.holds, lanes_.all(takesMask ? nullptr : lanes_.mask)), fast, [&]() -> Value * {
      scatterFromBuffer(packed);
      return nullptr;
    });
  }

private:
  Lanes::Line lineOfAddress() {
    const Lanes::Line line = lanes_.line(pointer_);
    return lanes_.edges && lanes_.edges->assume(line.holds) ? Lanes::Line{line.first, lanes_.getTrue()} : line;
  }

  bool isConsecutive() const { return shape_.stride == bytes_; }
  bool isReversed() const { return shape_.stride == -bytes_ && fields_ == 1; }
  bool isSpanned() const {
    return shape_.stride > 0 && shape_.stride % elementBytes_ == 0 && shape_.stride <= WidestSpan * elementBytes_;
  }
  /// Only this thread uses local and private memory, and there is slack around them.
  bool isScratch() const {
    return bytes_ * lanes_.width <= static_cast<int64_t>(ScratchSlack) &&
           (pointer_->getType()->getPointerAddressSpace() == LocalSpace ||
            primitiveOf(getUnderlyingObject(pointer_)) == primitive::Context);
  }
  bool isMaskable() const {
    return lanes_.machine.hasMaskRegisters ||
           (lanes_.machine.hasMaskedAccess && elementBytes_ >= 4 && lanes_.width >= 4);
  }
  bool hasNativeGather() const { return lanes_.machine.hasFastGather && fields_ == 1 && elementBytes_ >= 4; }

  Type *vectorOf(unsigned count) const { return FixedVectorType::get(element_, count); }
  Type *packedType() const { return vectorOf(lanes_.width * fields_); }
  AllocaInst *buffer() { return lanes_.buffer(bytes_ * lanes_.width, 0); }
  Value *offsetBy(Value *address, int64_t bytes) {
    return lanes_.CreateConstGEP1_64(lanes_.getInt8Ty(), address, bytes);
  }
  Value *lastLane(Value *first) { return offsetBy(first, shape_.stride * (lanes_.width - 1)); }
  Value *read(Type *type, Value *address) { return lanes_.CreateAlignedLoad(type, address, align_, isVolatile_); }
  void write(Value *value, Value *address) { lanes_.CreateAlignedStore(value, address, align_, isVolatile_); }
  Value *packedMask() {
    return fields_ == 1 ? lanes_.mask
                        : lanes_.CreateShuffleVector(lanes_.mask, createReplicatedMask(fields_, lanes_.width));
  }
  Value *concatenate(ArrayRef<Value *> parts) {
    return parts.size() == 1 ? parts[0] : concatenateVectors(lanes_, parts);
  }
  /// Shuffles are written for this many lanes at a time, which LLVM lowers better and sooner than one wide one.
  unsigned chunk() const {
    return std::min<unsigned>(lanes_.width, lanes_.machine.lanes * 4 / std::min<int64_t>(elementBytes_, 4));
  }

  /// Records of four 32-bit fields, the commonest kind, are transposed within each 128 bits of a register.
  bool transposesFours() const { return fields_ == 4 && elementBytes_ == 4 && lanes_.machine.isX86 && chunk() >= 4; }

  /// Transposes each 4x4 block of the four rows.
  std::array<Value *, 4> transpose(const std::array<Value *, 4> &rows) {
    auto pick = [&](Value *left, Value *right, std::array<int, 4> pattern) {
      SmallVector<int> picks;
      for (unsigned block = 0; block < chunk(); block += 4)
        for (const int at : pattern)
          picks.push_back(block + at % 4 + at / 4 * chunk());
      return lanes_.CreateShuffleVector(left, right, picks);
    };
    Value *low01 = pick(rows[0], rows[1], {0, 4, 1, 5}), *high01 = pick(rows[0], rows[1], {2, 6, 3, 7});
    Value *low23 = pick(rows[2], rows[3], {0, 4, 1, 5}), *high23 = pick(rows[2], rows[3], {2, 6, 3, 7});
    return {pick(low01, low23, {0, 1, 4, 5}), pick(low01, low23, {2, 3, 6, 7}), pick(high01, high23, {0, 1, 4, 5}),
            pick(high01, high23, {2, 3, 6, 7})};
  }

  Value *unpackFours(Value *packed) {
    std::array<SmallVector<Value *>, 4> parts;
    for (unsigned lane = 0; lane < lanes_.width; lane += chunk()) {
      std::array<Value *, 4> rows;
      for (unsigned row = 0; row < 4; ++row) {
        SmallVector<Value *> records;
        for (unsigned block = 0; block < chunk(); block += 4)
          records.push_back(lanes_.slice(packed, 4 * (lane + block + row), 4));
        rows[row] = concatenate(records);
      }
      rows = transpose(rows);
      for (unsigned field = 0; field < 4; ++field)
        parts[field].push_back(rows[field]);
    }
    Value *result = UndefValue::get(lanes_.wideType(type_));
    for (unsigned field = 0; field < 4; ++field)
      result = lanes_.CreateInsertValue(result, concatenate(parts[field]), field);
    return result;
  }

  Value *packFours(ArrayRef<Value *> fields) {
    SmallVector<Value *> records;
    for (unsigned lane = 0; lane < lanes_.width; lane += chunk()) {
      std::array<Value *, 4> rows;
      for (unsigned field = 0; field < 4; ++field)
        rows[field] = lanes_.slice(fields[field], lane, chunk());
      rows = transpose(rows);
      for (unsigned record = 0; record < chunk(); ++record)
        records.push_back(lanes_.slice(rows[record % 4], record / 4 * 4, 4));
    }
    return concatenate(records);
  }

  /// From packed records to the wide form.
  Value *unpack(Value *packed) {
    if (!type_->isVectorTy())
      return packed;
    if (transposesFours())
      return unpackFours(packed);
    Type *field = lanes_.wideType(type_->getScalarType());
    const unsigned bits = type_->getScalarSizeInBits();
    Value *result = UndefValue::get(lanes_.wideType(type_));
    for (unsigned index = 0; index < cast<FixedVectorType>(type_)->getNumElements(); ++index) {
      SmallVector<Value *> parts;
      if (element_ != type_->getScalarType())
        parts = {
            lanes_.CreateTrunc(lanes_.CreateLShr(packed, index * bits), packed->getType()->getWithNewBitWidth(bits))};
      else
        for (unsigned lane = 0; lane < lanes_.width; lane += chunk())
          parts.push_back(lanes_.CreateShuffleVector(lanes_.slice(packed, lane * fields_, chunk() * fields_),
                                                     createStrideMask(index, fields_, chunk())));
      result = lanes_.CreateInsertValue(result, lanes_.CreateBitCast(concatenate(parts), field), index);
    }
    return result;
  }

  Value *pack(Value *wide) {
    if (!type_->isVectorTy())
      return wide;
    SmallVector<Value *> fields, parts;
    for (unsigned index = 0; index < cast<FixedVectorType>(type_)->getNumElements(); ++index)
      fields.push_back(lanes_.CreateExtractValue(wide, index));
    if (transposesFours())
      return packFours(fields);
    if (element_ != type_->getScalarType()) {
      const unsigned bits = type_->getScalarSizeInBits();
      Value *packed = Constant::getNullValue(packedType());
      for (unsigned index = 0; index < fields.size(); ++index) {
        Value *field = lanes_.CreateBitCast(lanes_.CreateFreeze(fields[index]), packedType()->getWithNewBitWidth(bits));
        packed = lanes_.CreateOr(lanes_.CreateShl(lanes_.CreateZExt(field, packedType()), index * bits), packed);
      }
      return packed;
    }
    for (unsigned lane = 0; lane < lanes_.width; lane += chunk()) {
      SmallVector<Value *> slices;
      for (Value *field : fields)
        slices.push_back(lanes_.slice(field, lane, chunk()));
      parts.push_back(lanes_.CreateShuffleVector(concatenate(slices), createInterleaveMask(chunk(), fields_)));
    }
    return concatenate(parts);
  }

  Value *loadConsecutive(Value *first, bool mayBePartial) {
    auto plain = [&] { return read(packedType(), first); };
    if (!lanes_.mask || !mayBePartial || isScratch())
      return plain();
    auto masked = [&]() -> Value * {
      return lanes_.CreateMaskedLoad(packedType(), first, align_, packedMask(), Constant::getNullValue(packedType()));
    };
    // On AMD's processors, with mask registers or without, a stream of masked loads is up to three times slower.
    return lanes_.choose(lanes_.all(lanes_.mask), plain, masked, false);
  }

  /// May touch every lane's record, and what lies between them.
  Value *loadStrided(Value *first) {
    if (isReversed())
      return lanes_.CreateVectorReverse(read(packedType(), lastLane(first)));
    if (shape_.stride != 0 && !isSpanned())
      return loadEach(Addresses::strided(lanes_, first, shape_.stride));
    const int step = shape_.stride / elementBytes_, count = chunk();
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
    return concatenate(parts);
  }

  Value *loadEach(const Addresses &addresses) {
    SmallVector<Value *> records;
    for (unsigned lane = 0; lane < lanes_.width; ++lane)
      records.push_back(read(fields_ == 1 ? element_ : type_, addresses.ofLane(lanes_, lane)));
    if (fields_ > 1)
      return concatenate(records);
    Value *packed = UndefValue::get(packedType());
    for (unsigned lane = 0; lane < lanes_.width; ++lane)
      packed = lanes_.CreateInsertElement(packed, records[lane], lane);
    return packed;
  }

  Value *gather() {
    Addresses addresses = Addresses::of(lanes_, pointer_);
    if (hasNativeGather())
      return lanes_.CreateMaskedGather(packedType(), addresses.at(lanes_, addresses.indices), align_, lanes_.mask,
                                       Constant::getNullValue(packedType()));
    addresses.makeSafe(lanes_);
    addresses.store(lanes_);
    return loadEach(addresses);
  }

  void storeMasked(Value *packed, Value *first) {
    if (isScratch() && !lanes_.machine.hasMaskRegisters)
      return write(lanes_.CreateSelect(packedMask(), packed, read(packedType(), first)), first);
    auto masked = [&]() -> Value * {
      lanes_.CreateMaskedStore(packed, first, align_, packedMask());
      return nullptr;
    };
    auto plain = [&]() -> Value * {
      write(packed, first);
      return nullptr;
    };
    // Without mask registers, a masked store can cost ten plain ones.
    lanes_.choose(lanes_.machine.hasMaskRegisters ? lanes_.getFalse() : lanes_.all(lanes_.mask), plain, masked, false);
  }

  void storeEach(Value *packed, const Addresses &addresses) {
    for (unsigned lane = 0; lane < lanes_.width; ++lane) {
      Value *record =
          fields_ == 1 ? lanes_.CreateExtractElement(packed, lane) : lanes_.slice(packed, lane * fields_, fields_);
      write(record, addresses.ofLane(lanes_, lane));
    }
  }

  void scatterFromBuffer(Value *packed) {
    lanes_.CreateAlignedStore(packed, buffer(), buffer()->getAlign());
    Addresses::of(lanes_, pointer_).copy(lanes_, buffer(), bytes_, true);
  }

  void scatter(Value *packed) {
    if (hasNativeGather()) {
      const Addresses addresses = Addresses::of(lanes_, pointer_);
      lanes_.CreateMaskedScatter(packed, addresses.at(lanes_, addresses.indices), align_, lanes_.mask);
    } else if (lanes_.mask) {
      scatterFromBuffer(packed);
    } else {
      storeEach(packed, Addresses::of(lanes_, pointer_));
    }
  }

  Lanes &lanes_;
  Value *pointer_;
  Shape shape_;
  Type *type_, *element_;
  bool isVolatile_;
  int64_t bytes_, elementBytes_;
  int fields_;
  Align align_;
};

} // namespace

Value *widenLoad(Lanes &lanes, LoadInst &load) {
  return Access::isPlain(lanes, load) ? Access(lanes, load).load() : replicate(lanes, load);
}

Value *widenStore(Lanes &lanes, StoreInst &store) {
  if (!Access::isPlain(lanes, store))
    return replicate(lanes, store);
  Access(lanes, store).store(store.getValueOperand());
  return nullptr;
}

} // namespace krn::driver::cpu
