// The work-items of a group share out each tile, and work out its addresses with the kernel's own instructions, for
// other ids and trips than their own. On a GPU, the next round's loads wait in registers while this round's arithmetic
// runs.
//
//                                    next = my share of round 0;
//     for (k = 0; k < 1024; k++)     for (round = 0; round < 128; round++) {
//       t += a[y][k] * b[k][x];  =>    tiles = next;  barrier();  next = my share of round + 1;
//                                      for (k = 0; k < 8; k++) t += aTile[k][y] * bTile[k][x];
//                                      barrier();  store my share of the tiles that were written;  }
#include "passes/launch/staging/stage.h"

#include "passes/loops/strips.h"
#include "passes/scalar/passes.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr unsigned LocalFence = 1, BothFences = 3, TileAlign = 64;

/// An element of a tile.
using Coordinates = std::array<Value *, 5>;

/// Works out values of the kernel for another work-item and trip.
class Recomputation {
public:
  Recomputation(const Streams &streams, const Phase &phase, Builder &builder, Triple ids, Value *trip)
      : streams_(streams), phase_(phase), builder_(builder), ids_(ids), trip_(trip) {}

  Value *of(Value *value) {
    if (streams_.isAtHand(phase_, value))
      return value;
    if (Value *known = done_.lookup(value))
      return known;
    Value *result = compute(*cast<Instruction>(value));
    return done_[value] = result;
  }

private:
  Value *compute(Instruction &instruction) {
    if (instruction.is(Op::GlobalId))
      return builder_.resize(ids_[*constantBits(instruction.operand(0))], I64, Sign::Signed);
    if (auto counter = phase_.counters.find(&instruction); counter != phase_.counters.end())
      return advance(counter->second);
    llvm::SmallVector<Value *> operands;
    for (Value *operand : instruction.operands())
      operands.push_back(of(operand));
    return builder_.create(instruction.op(), instruction.type(), operands, instruction.attributes());
  }

  Value *advance(const Phase::Counter &counter) {
    Value *start = of(counter.start);
    const Type type = start->type().isPointer() ? I64 : start->type();
    const Attributes exact{.noSignedWrap = !counter.mayWrap && uint64_t(std::abs(counter.step)) * phase_.trips <=
                                                                   uint64_t(Range::of(type).high)};
    Value *trip = builder_.resize(trip_, type, Sign::Signed);
    Value *travel = builder_.apply(Op::Mul, {trip, builder_.constant(type, counter.step)}, exact);
    return start->type().isPointer() ? builder_.ptrAdd(start, travel, 1)
                                     : builder_.apply(Op::Add, {start, travel}, exact);
  }

  const Streams &streams_;
  const Phase &phase_;
  Builder &builder_;
  Triple ids_;
  Value *trip_;
  llvm::DenseMap<Value *, Value *> done_;
};

class PhaseStager {
public:
  PhaseStager(const Tiling &tiling, const Frame &frame, size_t phase, llvm::ArrayRef<Global *> arrays,
              PlacedWrites &writes)
      : tiling_(tiling), frame_(frame), phase_(tiling.streams.phases[phase]), tiles_(tiling.tiles[phase]),
        arrays_(arrays), writes_(writes), builder_(frame.begin), zero_(builder_.constant(I32, 0)) {
    builder_.location = tiles_.front().stream->first().location;
  }

  void stageStraightCode() {
    Block &last = *llvm::find_if(builder_.function(), [](Block &block) { return block.successors().empty(); });
    if (const std::vector<Value *> loaded = fetch(zero_); !loaded.empty())
      fill(loaded);
    builder_.moveBefore(last.terminator());
    if (hasStores()) {
      barrier(LocalFence);
      drain(zero_);
    }
    redirect(CloneMap(), zero_);
  }

  void stageLoop(std::vector<Instruction *> &variables) {
    const Loop &loop = *phase_.loop;
    // A work-item's own accesses must keep their order with those that others now make for it.
    const bool isOrdered = tiling_.streams.readsBack || hasStores();
    builder_.moveBefore(loop.preheader->terminator());
    if (isOrdered)
      barrier(BothFences);
    const std::vector<Value *> first = tiling_.isForCpu ? std::vector<Value *>() : fetch(zero_);
    const Strips strips = runInStrips(loop, phase_.trips / tiling_.trips, tiling_.trips, phase_.trips, variables);
    strips.head->unrollHint = loop.header->unrollHint = 1;

    builder_.moveBefore(strips.head->terminator());
    if (tiling_.isForCpu)
      fill(fetch(strips.round));
    else
      fillAndFetchNext(first, strips);
    builder_.moveBefore(strips.tail->firstNonPhi());
    barrier(LocalFence);
    drain(strips.round);
    builder_.moveBefore(strips.after->firstNonPhi());
    if (isOrdered)
      barrier(BothFences);
    redirect(strips.copies, strips.trip);
  }

private:
  void fillAndFetchNext(llvm::ArrayRef<Value *> first, const Strips &strips) {
    std::vector<Value *> waiting;
    for (Value *value : first)
      waiting.push_back(builder_.phi(value->type()));
    fill(waiting);
    Value *next = withNumber(builder_, Op::Add, strips.round, 1);
    next = withNumber(builder_, Op::SMin, next, phase_.trips / tiling_.trips - 1);
    for (auto [phi, atFirst, later] : llvm::zip(waiting, first, fetch(next))) {
      cast<Instruction>(phi)->addIncoming(phase_.loop->preheader, atFirst);
      cast<Instruction>(phi)->addIncoming(strips.tail, later);
    }
  }

  bool hasStores() const {
    return llvm::any_of(tiles_, [](const Tile &tile) { return tile.stream->isStore(); });
  }
  void barrier(unsigned fences) { builder_.create(Op::Barrier, Void, {builder_.constant(I32, fences)}); }

  /// Visits this work-item's share of the tiles that are stored, or of the others. Where a tile does not come out even,
  /// several work-items move its last run.
  void forMyElements(bool ofStores, llvm::function_ref<void(const Tile &, const Coordinates &)> visit) {
    const uint64_t items = volume(tiling_.group);
    for (const Tile &tile : tiles_)
      for (uint64_t first = 0, runs = tile.elements() / tile.run; first < runs && tile.stream->isStore() == ofStores;
           first += items) {
        Digits digits(builder_, frame_.me, first);
        if (runs - first < items)
          digits.limit(runs - first);
        Coordinates at;
        for (unsigned axis : tile.order)
          at[axis] = digits.take(tile.extents[axis] / (axis == tile.order[0] ? tile.run : 1));
        Value *start = withNumber(builder_, Op::Mul, at[tile.order[0]], tile.run);
        for (uint64_t index = 0; index < tile.run; index += tile.fields) {
          at[tile.order[0]] = withNumber(builder_, Op::Add, start, index);
          visit(tile, at);
        }
      }
  }

  Value *inBuffer(const Stream &stream, const Coordinates &at, Value *round) {
    Triple ids;
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      ids[dimension] = sumOf(builder_, frame_.start[dimension], at[dimension]);
    Value *trip = sumOf(builder_, withNumber(builder_, Op::Mul, round, tiling_.trips), at[Trips]);
    Value *first = Recomputation(tiling_.streams, phase_, builder_, ids, trip).of(stream.first().operand(0));
    return builder_.ptrAdd(first, builder_.resize(at[Members], I64, Sign::Signed), stream.element().size());
  }

  Value *inTile(const Tile &tile, const Coordinates &at) {
    Value *pointer = arrays_[&tile - tiles_.data()];
    for (auto [index, extent, pitch] : llvm::zip(at, tile.extents, tile.pitches))
      if (extent > 1)
        pointer = builder_.ptrAdd(pointer, builder_.resize(index, I64, Sign::Signed),
                                  pitch * tile.stream->stagedElement().size());
    return pointer;
  }

  static unsigned alignOf(const Stream &stream) { return std::min(stream.first().align, stream.element().size()); }

  std::vector<Value *> fetch(Value *round) {
    std::vector<Value *> values;
    forMyElements(false, [&](const Tile &tile, const Coordinates &at) {
      const Stream &stream = *tile.stream;
      values.push_back(builder_.load(tile.fields > 1 ? accessedType(stream.first()) : stream.element(),
                                     inBuffer(stream, at, round), alignOf(stream)));
    });
    return values;
  }

  void fill(llvm::ArrayRef<Value *> fetched) {
    forMyElements(false, [&](const Tile &tile, const Coordinates &at) {
      Value *pointer = inTile(tile, at), *value = fetched.front();
      fetched = fetched.drop_front();
      const Instruction *input = &tile.stream->first();
      for (const Instruction *step : tile.stream->arithmetic) {
        llvm::SmallVector<Value *> operands(step->operands().begin(), step->operands().end());
        std::ranges::replace(operands, std::exchange(input, step), value);
        value = builder_.create(step->op(), step->type(), operands, step->attributes());
      }
      builder_.store(pointer, value, value->type().scalar().size());
    });
    barrier(LocalFence);
  }

  void drain(Value *round) {
    forMyElements(true, [&](const Tile &tile, const Coordinates &at) {
      const Stream &stream = *tile.stream;
      Value *value = builder_.load(stream.element(), inTile(tile, at), stream.element().size());
      writes_.push_back({builder_.store(inBuffer(stream, at, round), value, alignOf(stream)), {at[0], at[1], at[2]}});
    });
  }

  /// Makes the kernel's own accesses go to the tiles.
  void redirect(const CloneMap &copies, Value *trip) {
    for (const Tile &tile : tiles_)
      for (auto [original, firstMember] : tile.stream->parts) {
        const Stream &stream = *tile.stream;
        auto *access = cast<Instruction>(copies(stream.arithmetic.empty() ? original : stream.arithmetic.back()));
        const Type type = accessedType(*original), element = stream.stagedElement();
        builder_.moveBefore(access);
        llvm::SmallVector<Value *> lanes;
        for (unsigned lane = 0; lane < type.lanes(); lane += tile.fields) {
          const auto [x, y, z] = frame_.position;
          Value *pointer = inTile(tile, {x, y, z, trip, builder_.constant(I32, firstMember + lane)});
          if (!stream.isStore())
            lanes.push_back(builder_.load(tile.fields > 1 ? type : element, pointer, element.size()));
          else
            builder_.store(pointer, type.isVector() ? builder_.extract(access->operand(1), lane) : access->operand(1),
                           element.size());
        }
        stream.isStore() ? access->erase() : access->replaceAndErase(builder_.vector(lanes));
      }
  }

  const Tiling &tiling_;
  const Frame &frame_;
  const Phase &phase_;
  llvm::ArrayRef<Tile> tiles_;
  llvm::ArrayRef<Global *> arrays_;
  PlacedWrites &writes_;
  Builder builder_;
  Value *zero_;
};

} // namespace

PlacedWrites stageStreams(const Tiling &tiling, const Frame &frame) {
  Function &function = tiling.streams.model.function;
  std::vector<Global *> arrays;
  std::vector<Instruction *> variables;
  PlacedWrites writes;
  // The last comes first, while the loops before it are as the analysis saw them.
  for (size_t phase = tiling.tiles.size(); phase-- > 0;) {
    const std::vector<Tile> &tiles = tiling.tiles[phase];
    if (tiles.empty())
      continue;
    while (arrays.size() < tiles.size()) {
      Global *array =
          arrays.emplace_back(function.module().addGlobal(function.module().uniqueName("tile"), Space::Local));
      array->element = I32, array->align = TileAlign;
    }
    for (auto [array, tile] : llvm::zip(arrays, tiles))
      array->bytes = std::max(array->bytes, tile.bytes);
    PhaseStager stager(tiling, frame, phase, arrays, writes);
    phase == 0 ? stager.stageStraightCode() : stager.stageLoop(variables);
  }
  promoteVariables(function, variables);
  return writes;
}

} // namespace krn::passes
