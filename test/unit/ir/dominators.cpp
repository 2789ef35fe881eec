#include "ir/dominators.h"
#include "ir/builder.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

using namespace krn::ir;

namespace {

std::set<Block *> reachableAvoiding(Block *entry, Block *avoided) {
  std::set<Block *> seen;
  for (std::vector<Block *> waiting = {entry}; !waiting.empty();) {
    Block *block = waiting.back();
    waiting.pop_back();
    if (block != avoided && seen.insert(block).second)
      waiting.insert(waiting.end(), block->successors().begin(), block->successors().end());
  }
  return seen;
}

} // namespace

TEST(Dominators, AgreeWithTheDefinitionOnRandomGraphs) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    Module module;
    Function &function = *module.addFunction("f", Void);
    std::vector<Block *> blocks(2 + random() % 16);
    for (Block *&block : blocks)
      block = function.addBlock();
    auto target = [&] { return blocks[1 + random() % (blocks.size() - 1)]; };
    for (Block *block : blocks)
      if (random() % 3)
        Builder(block).branch(module.constant(Bool, 1), target(), target());
      else
        Builder(block).jump(target());

    Dominators dominators(function);
    std::set<Block *> reachable = reachableAvoiding(blocks[0], nullptr);
    for (Block *above : blocks) {
      ASSERT_EQ(dominators.isReachable(above), reachable.contains(above));
      if (!reachable.contains(above))
        continue;
      std::set<Block *> without = reachableAvoiding(blocks[0], above);
      for (Block *below : reachable)
        ASSERT_EQ(dominators.dominates(above, below), !without.contains(below)) << "round " << round;
    }
  }
}
