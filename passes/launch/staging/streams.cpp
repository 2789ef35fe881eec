// Follows each address back to ids, counters and values that all work-items share, and joins neighbouring accesses.
#include "passes/launch/staging/streams.h"

#include "passes/analysis/induction.h"
#include "passes/loops/strips.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr int MaxAddressSize = 48;         ///< In instructions. They are repeated for each element that is moved.
constexpr size_t MaxOrderedAccesses = 256; ///< To a buffer that is written. Each is compared with each.
constexpr uint64_t Irregular = 1 << 20;
constexpr int64_t WideBytes = 16;

struct Place {
  Value *base;
  Linear offset{Linear::Mode::Address};

  explicit Place(const Instruction &access) { base = offset.addOffsetOf(access.operand(0)); }
  bool isNear(const Place &other) const { return base == other.base && offset.terms == other.offset.terms; }
};

/// Its blocks would seem to run once.
bool hasCycleWithTwoEntries(const Dominators &dominators) {
  llvm::DenseSet<Block *> earlier;
  return llvm::any_of(dominators.order(), [&](Block *block) {
    earlier.insert(block);
    return llvm::any_of(block->successors(),
                        [&](Block *next) { return earlier.contains(next) && !dominators.dominates(next, block); });
  });
}

/// The bytes by which an address moves on every trip, where that is certain.
std::optional<int64_t> exactStride(const Loops &loops, const Phase &phase, Place place) {
  int64_t stride = 0;
  place.offset.terms.push_back({place.base, 1});
  for (auto [value, factor] : place.offset.terms)
    if (auto counter = phase.counters.find(value); counter != phase.counters.end()) {
      if (counter->second.mayWrap || std::abs(factor) > INT32_MAX / 64)
        return std::nullopt;
      stride += factor * counter->second.step;
    } else if (!loops.isInvariant(*phase.loop, value)) {
      return std::nullopt;
    }
  return stride;
}

} // namespace

Streams::Streams(const KernelModel &model) : model(model), buffers_(model.function) {
  llvm::SmallVector<Value *> varying;
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    llvm::append_range(varying, queriesOf(model.function, Op::GlobalId, dimension));
  examineEffects(varying);
  if (varying_.emplace(model.function, varying).obstacle() || hasCycleWithTwoEntries(model.loops.dominators()))
    return;

  const llvm::ArrayRef<Block *> order = model.loops.dominators().order();
  addPhase(nullptr, order, *llvm::find_if(order, [](Block *block) { return block->successors().empty(); }));
  for (Block *block : order)
    if (const Loop *loop = model.loops.of(block); loop && loop->header == block && canRunInStrips(model.loops, *loop) &&
                                                  !varying_->isInRegion(loop->preheader) &&
                                                  tripCount(model.loops, *loop).value_or(INT32_MAX) < INT32_MAX)
      addPhase(loop, loop->blocks, loop->latch);
}

size_t Streams::count() const {
  size_t count = 0;
  for (const Phase &phase : phases)
    count += phase.streams.size();
  return count;
}

/// What is read back counts as varying even at one address: kernels do race for flags, and a barrier must not.
void Streams::examineEffects(llvm::SmallVectorImpl<Value *> &varying) {
  llvm::SetVector<Value *> unsteady;
  for (Block &block : model.function)
    for (Instruction &access : block) {
      if (!access.has(Reads | Writes) || staysInGroup(access) || buffers_.isSteady(access) ||
          (access.has(Pixel) && access.operand(0)->type().imageAccess() != ImageAccess::ReadWrite))
        continue;
      readsBack |= access.has(Reads);
      canRunTwice &= !access.is(Op::Copy) && !(access.has(Writes) && !access.uses().empty());
      if (access.has(Reads))
        unsteady.insert(&access);
    }
  llvm::append_range(varying, unsteady);
  for (size_t index = 0; index < unsteady.size(); ++index)
    for (auto [user, operand] : unsteady[index]->uses())
      if ((user->info().isPure() || user->is(Op::Phi)) && !user->type().isPointer())
        unsteady.insert(user);
      else if (!(user->is(Op::Store) || user->has(Atomic)) || operand == 0 || staysInGroup(*user))
        canRunTwice = false;
}

bool Streams::isAtHand(const Phase &phase, const Value *value) const {
  return !isa<Instruction>(value) ||
         (phase.loop && !varying_->isPerCopy(value) && model.loops.isInvariant(*phase.loop, value));
}

/// Nothing if the value cannot be worked out again.
std::optional<unsigned> Streams::dimensionsOf(const Phase &phase, Value *value, int &budget) {
  if (isAtHand(phase, value))
    return 0;
  auto &instruction = *cast<Instruction>(value);
  if (instruction.is(Op::GlobalId))
    return 1U << *constantBits(instruction.operand(0));
  if (auto counter = phase.counters.find(value); counter != phase.counters.end())
    return dimensionsOf(phase, counter->second.start, budget);
  if (--budget < 0 || !(instruction.info().isPure() || buffers_.isSteady(instruction)))
    return std::nullopt;
  unsigned dimensions = 0;
  for (Value *operand : instruction.operands()) {
    const std::optional<unsigned> more = dimensionsOf(phase, operand, budget);
    if (!more)
      return std::nullopt;
    dimensions |= *more;
  }
  return dimensions;
}

/// Whether a work-item may load from a buffer earlier than it does, and store to it later: no trip touches the bytes of
/// another, and nothing comes back to bytes that have been stored.
bool Streams::canMove(const Phase &phase, const Parameter *buffer, llvm::ArrayRef<Block *> blocks) {
  std::vector<Instruction *> accesses;
  for (Block *block : blocks)
    for (Instruction &access : *block)
      for (Value *pointer : access.operands())
        if (access.has(Reads | Writes) && pointer->type().isPointer() && pointer->type().space() != Space::Private) {
          const Parameter *reached = buffers_.of(pointer);
          if (!reached && pointer->type().space() != Space::Constant)
            return false;
          if (reached == buffer)
            accesses.push_back(&access);
        }
  if (llvm::none_of(accesses, [](Instruction *access) { return access->has(Writes); }))
    return true;
  if (accesses.size() > MaxOrderedAccesses)
    return false;

  const Place first(*accesses.front());
  Range span{INT64_MAX, INT64_MIN};
  std::vector<Range> stored;
  for (Instruction *access : accesses) {
    const Place place(*access);
    if (!isPlainAccess(*access) || !place.isNear(first) || model.loops.of(access->block()) != phase.loop)
      return false;
    const Range bytes{place.offset.constant, place.offset.constant + accessedType(*access).storeSize() - 1};
    if (llvm::any_of(stored, [&](Range other) { return other.low <= bytes.high && bytes.low <= other.high; }))
      return false;
    if (access->is(Op::Store))
      stored.push_back(bytes);
    span = {std::min(span.low, bytes.low), std::max(span.high, bytes.high)};
  }
  return !phase.loop || std::abs(exactStride(model.loops, phase, first).value_or(0)) > span.high - span.low;
}

/// `last` is the block that ends a trip.
void Streams::addPhase(const Loop *loop, llvm::ArrayRef<Block *> blocks, const Block *last) {
  Phase &phase = phases.emplace_back();
  phase.loop = loop;
  phase.trips = loop ? *tripCount(model.loops, *loop) : 1;
  for (Instruction *phi : loop ? loop->header->phis() : llvm::SmallVector<Instruction *>())
    if (const auto counter = inductionOf(*loop, *phi))
      phase.counters[phi] = {counter->start, counter->step, !counter->next->noSignedWrap};
    else if (const auto step = pointerStepOf(*loop, *phi); step && std::abs(*step) <= INT32_MAX)
      phase.counters[phi] = {phi->incomingFor(loop->preheader), *step, false};

  llvm::DenseMap<const Parameter *, bool> movable;
  std::vector<std::pair<Instruction *, Place>> found;
  for (Block *block : blocks) {
    if (model.loops.of(block) != loop || !model.loops.dominators().dominates(block, last))
      continue;
    for (Instruction &access : *block) {
      int budget = MaxAddressSize;
      if (!isPlainAccess(access) || !accessedType(access).isNumber() || !dimensionsOf(phase, access.operand(0), budget))
        continue;
      const Parameter *buffer = buffers_.of(access.operand(0));
      if (buffer && !buffers_.isSteady(access) && !movable.count(buffer))
        movable[buffer] = buffer->noAlias && canMove(phase, buffer, blocks);
      if (buffer && (buffers_.isSteady(access) || movable[buffer]))
        found.emplace_back(&access, Place(access));
    }
  }

  llvm::stable_sort(found, [](auto &a, auto &b) { return a.second.offset.constant < b.second.offset.constant; });
  std::vector<const Place *> starts;
  for (const auto &[access, place] : found) {
    const Type type = accessedType(*access);
    size_t index = 0;
    for (; index < starts.size(); ++index)
      if (const Stream &stream = phase.streams[index];
          stream.first().op() == access->op() && stream.element() == type.scalar() && place.isNear(*starts[index]) &&
          place.offset.constant == starts[index]->offset.constant + stream.members * type.scalar().size())
        break;
    if (index == starts.size()) {
      starts.push_back(&place);
      phase.streams.emplace_back();
    }
    Stream &stream = phase.streams[index];
    stream.parts.push_back({access, std::exchange(stream.members, stream.members + type.lanes())});
  }
  for (Stream &stream : phase.streams)
    describe(phase, stream);
}

void Streams::describe(const Phase &phase, Stream &stream) {
  Value *pointer = stream.first().operand(0);
  int budget = MaxAddressSize;
  stream.dimensions = *dimensionsOf(phase, pointer, budget);
  auto magnitude = [](int64_t stride) { return stride != 0 ? uint64_t(std::abs(stride)) : Irregular; };
  for (unsigned dimension = 0; dimension < 3; ++dimension)
    stream.strides[dimension] = magnitude(model.patterns[dimension].strideOf(pointer).value_or(0));
  stream.strides[Trips] = magnitude(phase.loop ? int64_t(strideIn(*phase.loop, pointer)) : 0);
  stream.strides[Members] = stream.element().size();

  const Place place(stream.first());
  stream.isAligned =
      buffers_.of(pointer)->align >= WideBytes && place.offset.constant % WideBytes == 0 &&
      llvm::all_of(place.offset.terms, [&](const Linear::Term &term) {
        return term.factor % WideBytes == 0 || phase.counters.count(term.value) || varying_->isPerCopy(term.value);
      });

  for (Instruction *value = &stream.first(); stream.members == 1 && value->uses().size() == 1;) {
    Instruction *user = value->uses().front().user;
    if (!user->info().isPure() || !user->type().isFloat() || user->type().isVector() ||
        user->block() != value->block() ||
        llvm::any_of(user->operands(), [&](Value *other) { return other != value && !isAtHand(phase, other); }))
      break;
    stream.arithmetic.push_back(value = user);
  }
}

} // namespace krn::passes
