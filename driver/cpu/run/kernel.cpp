// Cuts a launch into tiles and runs them on the pool.
#include "driver/cpu/run/kernel.h"

#include "driver/builtins/printf_buffer.h"
#include "driver/cpu/run/waiting_groups.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace krn::driver::cpu {
namespace {

/// Rounds to nearest, traps on nothing, and keeps subnormal numbers unless the kernel was built to flush them, whatever
/// the host program has asked of its thread.
class FloatMode {
public:
  explicit FloatMode(const EntryLayout &layout) : wanted_(Default | (layout.flushesDenormals ? Flushing : 0)) {
    if (differs())
      write(wanted_);
  }
  ~FloatMode() {
    if (differs())
      write(saved_);
  }

private:
#if defined(__x86_64__)
  static constexpr uint64_t Default = 0x1f80, Flushing = 0x8040, StatusFlags = 0x3f;
  static uint64_t read() { return __builtin_ia32_stmxcsr(); }
  static void write(uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }
#else
  static constexpr uint64_t Default = 0, Flushing = 1 << 24, StatusFlags = 0;
  static uint64_t read() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#endif
  bool differs() const { return (saved_ & ~StatusFlags) != wanted_; }

  uint64_t wanted_, saved_ = read();
};

void finishStreamingStores() {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#endif
}

/// Numbers the grid in units, the least work that a thread takes: a group, or one vector if the kernel ignores its
/// groups. Units run along the rows of a strip, and strips lie side by side.
class Grid {
public:
  Grid(const LaunchRequest &launch, const EntryLayout &layout) : unit_(layout.ignoresGroups ? layout.width : 1) {
    for (int d = 0; d < 3; ++d)
      size_[d] = uint64_t{launch.groupCount[d]} * (layout.ignoresGroups ? launch.groupSize[d] : 1);
    stripUnits_ = llvm::divideCeil(size_[0], unit_);
    if (layout.ignoresGroups && layout.tileWidth && layout.tileWidth < size_[0] && size_[1] > 1) {
      stripUnits_ = layout.tileWidth / unit_;
      strips_ = llvm::divideCeil(size_[0], layout.tileWidth);
    }
    units_ = stripUnits_ * strips_;
    if (__builtin_mul_overflow(units_, size_[1], &units_) || __builtin_mul_overflow(units_, size_[2], &units_))
      throw Error(ZE_RESULT_ERROR_UNSUPPORTED_SIZE, "the launch has more than 2^64 work-items");
  }

  uint64_t units() const { return units_; }

  template <class Visit>
  void forEachTile(uint64_t begin, uint64_t end, Visit visit) const {
    while (begin < end) {
      const uint64_t column = begin % stripUnits_, row = begin / stripUnits_;
      const uint64_t y = row % size_[1], strip = row / size_[1];
      const uint64_t columns = std::min(stripUnits_ - column, end - begin);
      const uint64_t rows = columns < stripUnits_ ? 1 : std::min((end - begin) / stripUnits_, size_[1] - y);
      const uint64_t x = (strip % strips_ * stripUnits_ + column) * unit_;
      if (x < size_[0]) // The last strip may be narrower than the others.
        visit(Tile{{x, y}, {std::min(x + columns * unit_, size_[0]), y + rows}, strip / strips_});
      begin += columns * rows;
    }
  }

private:
  uint64_t size_[3], unit_, stripUnits_, strips_ = 1, units_;
};

/// The largest divisor of `number` up to `limit`, preferring a multiple of `factor`.
uint32_t largestDivisor(uint32_t number, uint32_t limit, uint32_t factor = 1) {
  if (number % factor != 0 || limit < factor)
    factor = 1;
  uint32_t divisor = std::max(1U, std::min(number, limit) / factor) * factor;
  while (number % divisor != 0)
    divisor -= factor;
  return divisor;
}

LaunchRequest turned(LaunchRequest launch) {
  for (Size3 *size : {&launch.groupCount, &launch.groupSize, &launch.globalOffset})
    std::swap((*size)[0], (*size)[1]);
  return launch;
}

/// Takes less where the process's address space is limited.
Pages reserveUpTo(uint64_t bytes) {
  constexpr uint64_t Least = 1 << 20; // What OpenCL promises.
  try {
    return Pages(bytes);
  } catch (const Error &) {
    if (bytes / 2 < Least)
      throw;
    return reserveUpTo(bytes / 2);
  }
}

} // namespace

Kernel::Kernel(const KernelInfo &info, const std::string &code, const DeviceInfo &device)
    : code_(code), requiredGroupSize_(info.requiredGroupSize), usesPrintf_(info.usesPrintf),
      printfBytes_(device.printfBytes), threads_(device.computeUnits), cacheBytes_(device.cacheBytes) {
  if (!code_.turned().empty())
    turned_ = std::make_unique<Kernel>(info, std::string(code_.turned()), device);
}

Size3 Kernel::suggestGroupSize(Size3 globalSize) const {
  if (requiredGroupSize_)
    return *requiredGroupSize_;
  // A group should hold whole vectors along x, and leave each thread several groups, so that their loads even out.
  // Beyond 256 work-items it gains nothing, and its contexts crowd the first-level cache.
  constexpr unsigned GroupsForEachThread = 8;
  constexpr double LargestGroup = 256;
  const uint32_t width = code_.layout().width;
  const double items = 1.0 * globalSize[0] * globalSize[1] * globalSize[2];
  auto room = static_cast<uint32_t>(std::clamp(items / (GroupsForEachThread * threads_), 1.0 * width, LargestGroup));
  Size3 size;
  for (int d = 0; d < 3; ++d) {
    size[d] = largestDivisor(globalSize[d], room, d == 0 ? width : 1);
    room /= size[d];
  }
  return size;
}

/// The turned kernel must fill its vectors at least as well, and get no ids that it might refuse.
bool Kernel::shouldTurn(const LaunchRequest &launch) const {
  auto size = [&](int d) { return uint64_t{launch.groupCount[d]} * launch.groupSize[d]; };
  return turned_ && size(1) >= std::min<uint64_t>(size(0), turned_->subGroupSize()) &&
         launch.globalOffset[1] + size(1) <= INT32_MAX;
}

void Kernel::checkIdRange(const LaunchRequest &launch) const {
  const EntryLayout &layout = code_.layout();
  const uint64_t first = launch.globalOffset[0];
  const uint64_t last = first + uint64_t{launch.groupCount[0]} * launch.groupSize[0] - 1;
  if (!layout.trustsIdRange || first >> 31 == last >> 31)
    return;
  if (first % layout.width != 0 || (!layout.ignoresGroups && launch.groupSize[0] % layout.width != 0))
    throw Error(ZE_RESULT_ERROR_UNSUPPORTED_SIZE,
                "the kernel keeps its global id in 32 bits and the ids pass a multiple of 2^31: the global offset and "
                "the group size must then be multiples of " +
                    std::to_string(layout.width));
}

bool Kernel::outgrowsCaches(const LaunchRequest &launch) const {
  double bytes = code_.layout().streamedBytes;
  for (int d = 0; d < 3; ++d)
    bytes *= 1.0 * launch.groupCount[d] * launch.groupSize[d];
  return cacheBytes_ != 0 && bytes >= cacheBytes_;
}

void Kernel::run(const LaunchRequest &launch, ThreadPool &pool, Pages &scratch) const {
  if (shouldTurn(launch))
    return turned_->run(turned(launch), pool, scratch);
  checkIdRange(launch);
  const EntryLayout &layout = code_.layout();
  const Grid grid(launch, layout);

  // Each thread's scratch memory is: slack, local memory, contexts, slack. Both parts suit any alignment.
  const Size3 &group = launch.groupSize;
  const uint64_t vectors = layout.hasBarriers ? llvm::divideCeil(group[0], layout.width) * group[1] * group[2] : 1;
  const uint64_t localBytes = llvm::alignTo(layout.localBytes + launch.argumentLocalBytes, MaxAlignment);
  const uint64_t threadBytes =
      llvm::alignTo(localBytes + vectors * layout.contextBytes, ScratchSlack) + 2 * ScratchSlack + MaxAlignment;
  if (scratch.size() < threadBytes * pool.size())
    scratch = Pages(threadBytes * pool.size());
  const Pages records = usesPrintf_ ? reserveUpTo(printfBytes_) : Pages();
  PrintfBuffer printed{.capacity = records.size(), .records = records.data()};

  // The code reads a struct in place, and trusts its alignment, which may be more than the heap's.
  alignas(MaxArgumentBytes) std::byte arguments[MaxArgumentBytes];
  std::ranges::copy(launch.arguments, arguments);
  Frame frame{.arguments = arguments,
              .printfBuffer = &printed,
              .variables = launch.variables,
              .contextBytes = vectors * layout.contextBytes,
              .streams = outgrowsCaches(launch)};
  std::ranges::copy(launch.groupSize, frame.groupSize);
  std::ranges::copy(launch.groupCount, frame.groupCount);
  std::ranges::copy(launch.globalOffset, frame.globalOffset);

  auto runTile = [&](Tile &tile, std::byte *memory) {
    std::byte *local = memory + ScratchSlack;
    local += -reinterpret_cast<uintptr_t>(local) % MaxAlignment;
    code_.entry()(&frame, &tile, local, local + localBytes);
  };
  if (layout.yields)
    runWaitingGroups(pool, grid.units(), scratch.data(), threadBytes,
                     [&](uint64_t number, GroupPhase phase, std::byte *memory) {
                       const FloatMode mode(layout);
                       grid.forEachTile(number, number + 1, [&](Tile tile) {
                         tile.phase = phase;
                         runTile(tile, memory);
                         phase = tile.phase;
                       });
                       return phase;
                     });
  else
    pool.run(grid.units(), [&](unsigned thread, uint64_t begin, uint64_t end) {
      const FloatMode mode(layout);
      grid.forEachTile(begin, end, [&](Tile tile) { runTile(tile, scratch.data() + thread * threadBytes); });
      if (frame.streams)
        finishStreamingStores();
    });
  if (usesPrintf_)
    print(printed);
}

} // namespace krn::driver::cpu
