// Transposes between joined records and a vector for each field. Records of three small fields are first spread out to
// four, so that they too are whole words.
#include "driver/cpu/vectoriser/records.h"

#include <llvm/Analysis/VectorUtils.h>

using namespace llvm;

namespace krn::driver::cpu {
namespace {

using Columns = SmallVector<Value *, 4>;

uint64_t bytesIn(const Value *vector) {
  return fieldsOf(vector->getType()) * vector->getType()->getScalarSizeInBits() / 8;
}

bool hasThreeSmallFields(const Type *record) { return fieldsOf(record) == 3 && record->getScalarSizeInBits() < 32; }

/// Moves between joined pieces, `count` to a lane, and a column of all lanes for each piece.
class Transposer {
public:
  Transposer(Lanes &lanes, Type *piece, unsigned count)
      : lanes_(lanes), count_(count), chunk_(lanes.chunkFor(piece)),
        goesByFours_(count % 4 == 0 && piece->getScalarSizeInBits() == 32 && lanes.machine.isX86 && chunk_ >= 4) {}

  Columns split(Value *joined) {
    if (count_ == 1)
      return {joined};
    SmallVector<SmallVector<Value *>> parts(count_);
    for (unsigned lane = 0; lane < lanes_.width; lane += chunk_) {
      for (unsigned first = 0; goesByFours_ && first < count_; first += 4) {
        std::array<Value *, 4> rows;
        for (unsigned row = 0; row < 4; ++row) {
          SmallVector<Value *> blocks;
          for (unsigned block = 0; block < chunk_; block += 4)
            blocks.push_back(lanes_.slice(joined, count_ * (lane + block + row) + first, 4));
          rows[row] = lanes_.concatenate(blocks);
        }
        for (auto &&column : enumerate(transposeFours(rows)))
          parts[first + column.index()].push_back(column.value());
      }
      for (unsigned index = 0; !goesByFours_ && index < count_; ++index)
        parts[index].push_back(lanes_.CreateShuffleVector(lanes_.slice(joined, lane * count_, chunk_ * count_),
                                                          createStrideMask(index, count_, chunk_)));
    }
    Columns columns;
    for (ArrayRef<Value *> column : parts)
      columns.push_back(lanes_.concatenate(column));
    return columns;
  }

  Value *join(const Columns &columns) {
    if (count_ == 1)
      return columns[0];
    SmallVector<Value *> parts;
    for (unsigned lane = 0; lane < lanes_.width; lane += chunk_) {
      Columns rows;
      for (Value *column : columns)
        rows.push_back(lanes_.slice(column, lane, chunk_));
      if (!goesByFours_) {
        parts.push_back(lanes_.CreateShuffleVector(lanes_.concatenate(rows), createInterleaveMask(chunk_, count_)));
        continue;
      }
      for (unsigned first = 0; first < count_; first += 4)
        copy(transposeFours({rows[first], rows[first + 1], rows[first + 2], rows[first + 3]}), &rows[first]);
      for (unsigned record = 0; record < chunk_; ++record)
        for (unsigned first = 0; first < count_; first += 4)
          parts.push_back(lanes_.slice(rows[first + record % 4], record / 4 * 4, 4));
    }
    return lanes_.concatenate(parts);
  }

private:
  /// Transposes each 4x4 block of the four rows. The blocks lie within 128 bits, where x86's shuffles are cheapest.
  std::array<Value *, 4> transposeFours(const std::array<Value *, 4> &rows) {
    auto pick = [&](Value *left, Value *right, std::array<int, 4> pattern) {
      SmallVector<int> picks;
      for (unsigned block = 0; block < chunk_; block += 4)
        for (const int at : pattern)
          picks.push_back(block + at % 4 + at / 4 * chunk_);
      return lanes_.CreateShuffleVector(left, right, picks);
    };
    Value *low01 = pick(rows[0], rows[1], {0, 4, 1, 5}), *high01 = pick(rows[0], rows[1], {2, 6, 3, 7});
    Value *low23 = pick(rows[2], rows[3], {0, 4, 1, 5}), *high23 = pick(rows[2], rows[3], {2, 6, 3, 7});
    return {pick(low01, low23, {0, 1, 4, 5}), pick(low01, low23, {2, 3, 6, 7}), pick(high01, high23, {0, 1, 4, 5}),
            pick(high01, high23, {2, 3, 6, 7})};
  }

  Lanes &lanes_;
  unsigned count_, chunk_;
  bool goesByFours_;
};

Value *asPieces(Lanes &lanes, Value *vector, Type *piece) {
  return lanes.CreateBitCast(vector, FixedVectorType::get(piece, bytesIn(vector) * 8 / piece->getScalarSizeInBits()));
}

/// Gives each of `count` records `to` elements where it had `from`: one more or one fewer.
SmallVector<int> respacing(unsigned count, unsigned from, unsigned to) {
  SmallVector<int> picks;
  for (unsigned record = 0; record < count; ++record)
    for (unsigned index = 0; index < to; ++index)
      picks.push_back(index < from ? static_cast<int>(record * from + index) : -1);
  return picks;
}

Value *respace(Lanes &lanes, Value *joined, unsigned from, unsigned to) {
  if (!lanes.machine.hasPermutation || joined->getType()->getScalarSizeInBits() != 8 || lanes.width < 8)
    return lanes.CreateShuffleVector(joined, respacing(lanes.width, from, to));
  // x86 moves bytes only within blocks of 16, and words across them. A freeze keeps LLVM from joining the two steps.
  auto moveWords = [&](Value *bytes) {
    Value *words = asPieces(lanes, bytes, lanes.getInt32Ty());
    return asPieces(lanes, lanes.CreateShuffleVector(words, respacing(lanes.width / 4, from, to)), lanes.getInt8Ty());
  };
  SmallVector<int> inBlocks(4 * lanes.width, -1);
  for (unsigned block = 0; block < inBlocks.size(); block += 16)
    transform(respacing(4, from, to), &inBlocks[block], [&](int pick) { return pick < 0 ? -1 : int(block) + pick; });
  return from < to ? lanes.CreateShuffleVector(lanes.CreateFreeze(moveWords(joined)), inBlocks)
                   : moveWords(lanes.CreateFreeze(lanes.CreateShuffleVector(joined, inBlocks)));
}

} // namespace

Type *pieceOf(Type *record, uint64_t bytes) {
  const unsigned bits = 8 * MinAlign(bytes, 4);
  return record->isVectorTy() && bits > record->getScalarSizeInBits() ? Type::getIntNTy(record->getContext(), bits)
                                                                      : record->getScalarType();
}

Value *padRecords(Lanes &lanes, Type *record, Value *joined) {
  joined = asPieces(lanes, joined, record->getScalarType());
  return fieldsOf(joined->getType()) == 3 * lanes.width ? lanes.CreateFreeze(respace(lanes, joined, 3, 4)) : joined;
}

Value *trimRecords(Lanes &lanes, Type *record, Value *padded) {
  if (fieldsOf(record) == 3)
    return respace(lanes, asPieces(lanes, padded, record->getScalarType()), 4, 3);
  return asPieces(lanes, padded, pieceOf(record, bytesIn(padded) / lanes.width));
}

Value *splitRecords(Lanes &lanes, Type *record, Value *joined) {
  if (!record->isVectorTy())
    return joined;
  if (hasThreeSmallFields(record))
    joined = padRecords(lanes, record, joined);
  Type *piece = pieceOf(record, bytesIn(joined) / lanes.width);
  joined = asPieces(lanes, joined, piece);
  const Columns columns = Transposer(lanes, piece, fieldsOf(joined->getType()) / lanes.width).split(joined);

  const unsigned bits = record->getScalarSizeInBits(), inPiece = piece->getScalarSizeInBits() / bits;
  Value *wide = UndefValue::get(lanes.wideType(record));
  for (unsigned index = 0; index < fieldsOf(record); ++index) {
    Value *field = columns[index / inPiece];
    if (inPiece > 1)
      field = lanes.CreateTrunc(lanes.CreateLShr(field, index % inPiece * bits), lanes.wideType(lanes.getIntNTy(bits)));
    wide = lanes.CreateInsertValue(wide, lanes.CreateBitCast(field, lanes.wideType(record->getScalarType())), index);
  }
  return wide;
}

Value *joinRecords(Lanes &lanes, Type *record, Value *wide) {
  if (!record->isVectorTy())
    return wide;
  const unsigned count = fieldsOf(record), bits = record->getScalarSizeInBits();
  Type *piece = pieceOf(record, (hasThreeSmallFields(record) ? 4 : count) * bits / 8);
  const unsigned inPiece = piece->getScalarSizeInBits() / bits;
  Columns columns;
  for (unsigned index = 0; index < count; ++index) {
    Value *field = lanes.CreateExtractValue(wide, index);
    if (inPiece > 1) {
      field = lanes.CreateBitCast(lanes.CreateFreeze(field), lanes.wideType(lanes.getIntNTy(bits)));
      field = lanes.CreateShl(lanes.CreateZExt(field, lanes.wideType(piece)), index % inPiece * bits);
    }
    columns.push_back(index % inPiece == 0 ? field : lanes.CreateOr(field, columns.pop_back_val()));
  }
  Value *joined = Transposer(lanes, piece, columns.size()).join(columns);
  return hasThreeSmallFields(record) ? trimRecords(lanes, record, joined) : joined;
}

} // namespace krn::driver::cpu
