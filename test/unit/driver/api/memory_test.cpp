// Allocations, copies and fills.
#include "fixture.h"

#include <numeric>

namespace {

using Memory = Driver;
constexpr ze_memory_type_t Types[] = {ZE_MEMORY_TYPE_HOST, ZE_MEMORY_TYPE_DEVICE, ZE_MEMORY_TYPE_SHARED};

TEST_F(Memory, QueriesFindAnAllocationFromInsideIt) {
  for (ze_memory_type_t type : Types) {
    auto *start = static_cast<char *>(allocate(type, 100));
    ze_memory_allocation_properties_t properties{};
    ze_device_handle_t owner = nullptr;
    EXPECT_ZE(zeMemGetAllocProperties(context, start + 99, &properties, &owner));
    EXPECT_EQ(properties.type, type);
    EXPECT_EQ(owner, type == ZE_MEMORY_TYPE_HOST ? nullptr : device);
    void *base = nullptr;
    size_t bytes = 0;
    EXPECT_ZE(zeMemGetAddressRange(context, start + 50, &base, &bytes));
    EXPECT_EQ(base, start);
    EXPECT_EQ(bytes, 100U);
    EXPECT_ZE(zeMemGetAllocProperties(context, start + 100, &properties, nullptr));
    EXPECT_EQ(properties.type, ZE_MEMORY_TYPE_UNKNOWN);

    EXPECT_EQ(zeMemFree(context, start + 1), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_ZE(zeMemFree(context, start));
    EXPECT_EQ(zeMemFree(context, start), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  }
}

TEST_F(Memory, SizesAndAlignmentsAreChecked) {
  const ze_device_mem_alloc_desc_t onDevice{};
  const ze_host_mem_alloc_desc_t onHost{};
  void *memory = nullptr;
  EXPECT_EQ(zeMemAllocDevice(context, &onDevice, 0, 0, device, &memory), ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  EXPECT_EQ(zeMemAllocDevice(context, &onDevice, 4, 24, device, &memory), ZE_RESULT_ERROR_UNSUPPORTED_ALIGNMENT);
  EXPECT_EQ(zeMemAllocDevice(context, &onDevice, SIZE_MAX, 0, device, &memory), ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  EXPECT_EQ(zeMemAllocHost(context, &onHost, size_t{1} << 60, 0, &memory), ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
  EXPECT_ZE(zeMemAllocDevice(context, &onDevice, 4, 1 << 16, device, &memory));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(memory) % (1 << 16), 0U);
}

TEST_F(Memory, CopiesGoBetweenAllKinds) {
  std::vector<int> source(1000);
  std::iota(source.begin(), source.end(), 7);
  const size_t bytes = source.size() * sizeof(int);
  for (ze_memory_type_t first : Types)
    for (ze_memory_type_t second : Types) {
      std::vector<int> result(source.size());
      void *a = allocate(first, bytes), *b = allocate(second, bytes);
      EXPECT_ZE(zeCommandListAppendMemoryCopy(now, a, source.data(), bytes, nullptr, 0, nullptr));
      EXPECT_ZE(zeCommandListAppendMemoryCopy(now, b, a, bytes, nullptr, 0, nullptr));
      EXPECT_ZE(zeCommandListAppendMemoryCopy(now, result.data(), b, bytes, nullptr, 0, nullptr));
      EXPECT_EQ(result, source);
    }
}

TEST_F(Memory, ACopyMayNotOverrunOrOverlap) {
  int *a = shared(4).data(), *b = shared(8).data();
  EXPECT_EQ(zeCommandListAppendMemoryCopy(now, a + 1, b, 16, nullptr, 0, nullptr), ZE_RESULT_ERROR_INVALID_SIZE);
  EXPECT_EQ(zeCommandListAppendMemoryCopy(now, b + 3, b, 16, nullptr, 0, nullptr), ZE_RESULT_ERROR_OVERLAPPING_REGIONS);
  EXPECT_ZE(zeCommandListAppendMemoryCopy(now, b + 4, b, 16, nullptr, 0, nullptr));
}

TEST_F(Memory, AFillStopsWithinItsPattern) {
  std::vector<uint8_t> pattern(128);
  std::iota(pattern.begin(), pattern.end(), 1);
  for (size_t patternBytes = 1; patternBytes <= pattern.size(); patternBytes *= 2) {
    const std::span<uint8_t> memory = shared<uint8_t>(400);
    EXPECT_ZE(zeCommandListAppendMemoryFill(now, &memory[1], pattern.data(), patternBytes, 387, nullptr, 0, nullptr));
    for (size_t i = 0; i < memory.size(); ++i)
      ASSERT_EQ(memory[i], i >= 1 && i <= 387 ? pattern[(i - 1) % patternBytes] : 0) << patternBytes << " " << i;
  }
  EXPECT_EQ(zeCommandListAppendMemoryFill(now, shared(3).data(), pattern.data(), 3, 12, nullptr, 0, nullptr),
            ZE_RESULT_ERROR_INVALID_SIZE);
}

TEST_F(Memory, ARegionHasOriginsAndPitchesAtBothEnds) {
  const std::span<uint8_t> from = shared<uint8_t>(5 * 4 * 3), to = shared<uint8_t>(3 * 2 * 2);
  std::iota(from.begin(), from.end(), 0);
  const ze_copy_region_t fromRegion{2, 1, 1, 2, 2, 2}, toRegion{1, 0, 0, 2, 2, 2};
  EXPECT_ZE(zeCommandListAppendMemoryCopyRegion(now, to.data(), &toRegion, 3, 6, from.data(), &fromRegion, 5, 20,
                                                nullptr, 0, nullptr));
  EXPECT_EQ(valuesOf(to), (std::vector<uint8_t>{0, 27, 28, 0, 32, 33, 0, 47, 48, 0, 52, 53}));
}

TEST_F(Memory, RegionsOfOneArrayMayInterleave) {
  const std::span<uint8_t> array = shared<uint8_t>(8);
  std::iota(array.begin(), array.end(), 0);
  const auto copyToColumn = [&](uint32_t column) {
    const ze_copy_region_t from{0, 0, 0, 2, 2, 0}, to{column, 0, 0, 2, 2, 0};
    return zeCommandListAppendMemoryCopyRegion(now, array.data(), &to, 4, 0, array.data(), &from, 4, 0, nullptr, 0,
                                               nullptr);
  };
  EXPECT_EQ(copyToColumn(1), ZE_RESULT_ERROR_OVERLAPPING_REGIONS);
  EXPECT_ZE(copyToColumn(2));
  EXPECT_EQ(valuesOf(array), (std::vector<uint8_t>{0, 1, 0, 1, 4, 5, 4, 5}));
}

} // namespace
