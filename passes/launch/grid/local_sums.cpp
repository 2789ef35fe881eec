// A window of the buffer has its twin in local memory. No word of the buffer is touched that the kernel would not have
// touched, so nothing need be known of its size or of the indices.
//
//                                        sums[] = 0;  barrier();
//     atomic_inc(&counts[i]);     =>     if (i < 256) atomic_inc(&sums[i]); else atomic_inc(&counts[i]);
//                                        barrier();  if (sums[me] != 0) atomic_add(&counts[me], sums[me]);
#include "passes/launch/grid/local_sums.h"

#include "passes/analysis/linear.h"
#include "passes/launch/grid/digits.h"
#include "passes/launch/grid/model.h"
#include "passes/utilities/edit.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace krn::passes {
using namespace ir;
namespace {

constexpr int64_t WordBytes = 4;
constexpr uint64_t MaxWordsPerItem = 16; ///< Each is cleared and added by code of its own.

/// The operand with which such an atomic changes nothing.
std::optional<uint32_t> identityOf(Op op) {
  switch (op) {
  case Op::AtomicAdd:
  case Op::AtomicOr:
  case Op::AtomicXor:
  case Op::AtomicUMax: return 0;
  case Op::AtomicAnd:
  case Op::AtomicUMin: return UINT32_MAX;
  case Op::AtomicSMin: return INT32_MAX;
  case Op::AtomicSMax: return INT32_MIN;
  default: return std::nullopt;
  }
}

/// In bytes, if the atomic is on a whole word of the buffer.
std::optional<Linear> offsetIn(const Parameter *buffer, const Instruction &atomic) {
  Linear offset(Linear::Mode::Address);
  const bool isWord = offset.addOffsetOf(atomic.operand(0)) == buffer && offset.constant % WordBytes == 0 &&
                      llvm::all_of(offset.terms, [](const Linear::Term &term) { return term.factor % WordBytes == 0; });
  return isWord ? std::optional(offset) : std::nullopt;
}

bool commutes(const Instruction &atomic, const Instruction &first) {
  return atomic.op() == first.op() && identityOf(atomic.op()) && atomic.type() == I32 && atomic.uses().empty() &&
         atomic.order == MemoryOrder::Default && atomic.scope != MemoryScope::AllDevices;
}

/// The users of a pointer, and of those derived from it by steps.
void collectUsers(Value *pointer, std::vector<Instruction *> &users) {
  for (const Use &use : pointer->uses())
    if (use.user->is(Op::PtrAdd))
      collectUsers(use.user, users);
    else
      users.push_back(use.user);
}

std::optional<uint64_t> wordsReached(const Tally &tally, const Ranges &ranges) {
  double most = 0;
  for (const Instruction *atomic : tally.atomics) {
    const Linear offset = *offsetIn(tally.buffer, *atomic);
    auto highest = double(offset.constant);
    for (auto [value, factor] : offset.terms) {
      const Range range = ranges.at(value, atomic->block());
      highest += double(factor) * double(factor > 0 ? range.high : range.low);
    }
    most = std::max(most, highest / WordBytes + 1);
  }
  return most < INT32_MAX ? std::optional(uint64_t(most)) : std::nullopt;
}

void divert(Instruction &atomic, const Linear &offset, Global *sums) {
  Builder builder(&atomic);
  Value *word = builder.constant(I64, offset.constant / WordBytes);
  for (auto [value, factor] : offset.terms) {
    Value *term = builder.resize(value, I64, Sign::Signed);
    word = builder.apply(Op::Add, {builder.apply(Op::Mul, {term, builder.constant(I64, factor / WordBytes)}), word});
  }
  auto [inside, outside] =
      branchBefore(&atomic, builder.apply(Op::ULt, {word, builder.constant(I64, sums->bytes / WordBytes)}));
  atomic.moveBefore(outside);
  builder.moveBefore(inside);
  builder.apply(atomic.op(), {builder.ptrAdd(sums, word, WordBytes), atomic.operand(1)});
}

} // namespace

std::vector<Tally> findTallies(const LaunchContext &launch, const Function &function) {
  std::vector<Tally> tallies;
  for (auto [buffer, facts] : llvm::zip(function.parameters(), launch.arguments)) {
    if (buffer->type() != Type::pointer(Space::Global) || !facts.noAlias)
      continue;
    Tally tally{buffer};
    collectUsers(buffer, tally.atomics);
    if (!tally.atomics.empty() && llvm::all_of(tally.atomics, [&](const Instruction *atomic) {
          return commutes(*atomic, *tally.atomics.front()) && offsetIn(tally.buffer, *atomic);
        }))
      tallies.push_back(std::move(tally));
  }
  if (!tallies.empty()) {
    const Loops loops(function);
    const Ranges ranges(function, loops, launch.ids());
    for (Tally &tally : tallies)
      tally.words = wordsReached(tally, ranges);
  }
  return tallies;
}

void sumInLocalMemory(const LaunchContext &launch, uint64_t words) {
  Function &kernel = launch.kernel;
  removeUnreachableBlocks(kernel);
  std::vector<Tally> tallies = findTallies(launch, kernel);
  if (tallies.empty())
    return;
  const Size3 &group = *launch.grid.groupSize;
  const uint64_t items = volume(group);
  Builder start(llvm::find_if(*kernel.entry(), [](Instruction &each) { return !each.is(Op::Alloca); }).operator->());
  Value *me = start.constant(I32, 0);
  for (unsigned dimension : {2, 1, 0})
    me = sumOf(start, withNumber(start, Op::Mul, me, group[dimension]), shortId(start, Op::LocalId, dimension));
  Instruction *cleared = start.create(Op::Barrier, Void, {start.constant(I32, 1)});
  start.moveBefore(cleared);
  Instruction *end = unifyExits(kernel);
  Builder(end).create(Op::Barrier, Void, {start.constant(I32, 1)});

  // The room is shared out evenly, so that the group's need for local memory stays bounded.
  for (const Tally &tally : tallies) {
    const uint64_t wanted = std::min(tally.words.value_or(words), llvm::divideCeil(words, tallies.size()));
    const uint64_t rounds = std::clamp<uint64_t>(llvm::divideCeil(wanted, items), 1, MaxWordsPerItem);
    Global *sums = kernel.module().addGlobal(kernel.module().uniqueName("sums"), Space::Local);
    sums->element = I32, sums->align = WordBytes, sums->bytes = rounds * items * WordBytes;
    const Op op = tally.atomics.front()->op();
    Constant *identity = start.constant(I32, *identityOf(op));
    for (Instruction *atomic : tally.atomics)
      divert(*atomic, *offsetIn(tally.buffer, *atomic), sums);
    for (uint64_t round = 0; round < rounds; ++round) {
      Value *word = start.resize(withNumber(start, Op::Add, me, round * items), I64, Sign::Signed);
      Instruction *own = start.ptrAdd(sums, word, WordBytes);
      start.store(own, identity, WordBytes);
      Builder builder(end);
      Value *sum = builder.load(I32, own, WordBytes);
      builder.moveBefore(branchBefore(end, builder.apply(Op::Ne, {sum, identity})).first);
      builder.apply(op, {builder.ptrAdd(tally.buffer, word, WordBytes), sum});
    }
    launch.remark("each group sums its atomics on the first " + std::to_string(rounds * items) + " words of '" +
                      tally.buffer->name + "' in local memory",
                  tally.atomics.front()->location);
  }
}

} // namespace krn::passes
