// Lays the blocks out in a line, and takes a value to live from its definition to its last use, or to the end of a loop
// that needs it again. Indices do not count, since most become constant offsets from a few addresses.
#include "passes/launch/gpu/registers.h"

#include <llvm/ADT/STLExtras.h>

#include <bit>

namespace krn::passes {
using namespace ir;

std::vector<LiveWords> liveWordsOf(const KernelModel &model, llvm::ArrayRef<Round> rounds) {
  std::vector<Instruction *> line;
  std::vector<size_t> places(model.function.valueCount());
  for (Block *block : model.loops.dominators().order())
    for (Instruction &instruction : *block) {
      places[instruction.id()] = line.size();
      line.push_back(&instruction);
    }
  auto lastUseOf = [&](const Instruction &value) {
    size_t last = places[value.id()];
    for (auto [user, index] : value.uses()) {
      const Instruction *reader = user->is(Op::Phi) ? user->incomingBlocks()[index]->terminator() : user;
      for (const Loop *loop = model.loops.of(reader->block()); loop && model.loops.isInvariant(*loop, &value);
           loop = loop->parent)
        reader = loop->latch->terminator();
      last = std::max(last, places[reader->id()]);
    }
    return last;
  };

  std::vector<LiveWords> most(rounds.size());
  std::vector<double> heaviest(rounds.size());
  std::multimap<size_t, std::pair<Dimensions, double>> endings;
  LiveWords live;
  for (Instruction *instruction : line) {
    for (; !endings.empty() && endings.begin()->first <= places[instruction->id()]; endings.erase(endings.begin()))
      live[endings.begin()->second.first] -= endings.begin()->second.second;
    if (const ValueKind kind = kindOf(model, *instruction);
        instruction->type().isNumber() && (kind.isIrregular || kind.isFloat || instruction->is(Op::Load))) {
      const double words = kind.elements * std::max(1.0, kind.elementBytes / 4.0);
      live[kind.varies] += words;
      endings.insert({lastUseOf(*instruction), {kind.varies, words}});
    }
    double weight = 0;
    for (auto [dimensions, words] : live)
      weight += words * (1 + std::popcount(dimensions));
    const Loop *loop = model.loops.of(instruction->block());
    const size_t round = llvm::find_if(rounds, [&](const Round &each) { return each.loop == loop; }) - rounds.begin();
    if (weight > heaviest[round])
      heaviest[round] = weight, most[round] = live;
  }
  return most;
}

} // namespace krn::passes
