// Blocks come from the C library, and large ones get huge pages.
#include "driver/cpu/run/heap.h"

#include <llvm/Support/MathExtras.h>

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <iterator>

namespace krn::driver::cpu {

static constexpr uint64_t HugePage = 2 << 20;

void Heap::Release::operator()(void *memory) const { std::free(memory); }

void *Heap::allocate(uint64_t bytes, uint64_t align) {
  const bool isHuge = bytes >= HugePage;
  align = std::max(align, isHuge ? HugePage : 128);
  bytes = llvm::alignTo(bytes, 256); // As on other devices, a kernel that strays a little past a buffer does no harm.
  void *memory = bytes >= LeastSpareBytes ? reuse(bytes, align) : nullptr;
  if (memory || posix_memalign(&memory, align, bytes) != 0)
    return memory;
  if (isHuge) // A walk down a column would otherwise miss the TLB at every step.
    madvise(memory, bytes / HugePage * HugePage, MADV_HUGEPAGE);
  return memory;
}

/// The newest that fits is the likeliest to be in a cache.
void *Heap::reuse(uint64_t bytes, uint64_t align) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock)
    return nullptr;
  const auto found = std::find_if(spares_.rbegin(), spares_.rend(), [&](const Spare &spare) {
    return spare.bytes >= bytes && spare.bytes <= 2 * bytes && uintptr_t(spare.memory.get()) % align == 0;
  });
  if (found == spares_.rend())
    return nullptr;
  void *memory = found->memory.release();
  spareBytes_ -= found->bytes;
  spares_.erase(std::next(found).base());
  return memory;
}

void Heap::free(void *memory) {
  Spare spare{.memory = std::unique_ptr<void, Release>(memory), .bytes = malloc_usable_size(memory)};
  if (spare.bytes < LeastSpareBytes || spare.bytes > MaxSpareBytes)
    return;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock)
    return;
  spareBytes_ += spares_.emplace_back(std::move(spare)).bytes;
  while (spareBytes_ > MaxSpareBytes || spares_.size() > MaxSpares) {
    spareBytes_ -= spares_.front().bytes;
    spares_.erase(spares_.begin());
  }
}

} // namespace krn::driver::cpu
