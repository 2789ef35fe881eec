// The CPU device keeps a few freed blocks for later buffers.
#include "driver/cpu/run/heap.h"

#include <gtest/gtest.h>

namespace krn::driver::cpu {
namespace {

TEST(Heap, GivesAFreedBlockToOneBufferThatFitsIt) {
  Heap heap;
  void *first = heap.allocate(1 << 20, 64);
  heap.free(first);
  void *larger = heap.allocate(3 << 19, 64), *smaller = heap.allocate(1 << 18, 64);
  void *same = heap.allocate(1 << 20, 64), *second = heap.allocate(1 << 20, 64);
  EXPECT_EQ(same, first);
  EXPECT_EQ(heap.spareBytes(), 0U);
  heap.free(same);
  for (void *memory : {larger, smaller, second}) {
    EXPECT_NE(memory, first);
    heap.free(memory);
  }
}

TEST(Heap, KeepsToTheAlignment) {
  Heap heap;
  for (uint64_t align = 64; align <= 1 << 22; align *= 2) {
    void *memory = heap.allocate(1 << 20, align);
    EXPECT_EQ(uintptr_t(memory) % align, 0U);
    heap.free(memory);
  }
}

TEST(Heap, KeepsNoMoreThanItsLimit) {
  Heap heap;
  std::vector<void *> blocks;
  for (uint64_t megabytes : {40, 30, 100, 20, 30})
    blocks.push_back(heap.allocate(megabytes << 20, 64));
  for (void *memory : blocks) {
    heap.free(memory);
    EXPECT_GT(heap.spareBytes(), 0U);
    EXPECT_LE(heap.spareBytes(), Heap::MaxSpareBytes);
  }
}

} // namespace
} // namespace krn::driver::cpu
