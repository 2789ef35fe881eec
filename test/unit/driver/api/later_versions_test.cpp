// The calls of later versions of Level Zero. Debian 12's loader has none of them, so these tests stand in for a loader.
#include "fixture.h"

#include <dlfcn.h>

namespace {

/// One of the driver's tables, whose slots are numbered as in the ze_ddi.h of version 1.17.
class Table {
public:
  // The types of the later tables and their handles are not in our headers, so the calls have other pointer types.
  __attribute__((no_sanitize("undefined"))) explicit Table(const std::string &name, uint32_t minorVersion = 17) {
    void *library = dlopen(driverPath().c_str(), RTLD_NOW);
    auto *get =
        reinterpret_cast<ze_result_t (*)(uint32_t, void *)>(dlsym(library, ("zeGet" + name + "ProcAddrTable").c_str()));
    EXPECT_EQ(get(ZE_MAKE_VERSION(1, minorVersion), slots_.data()), ZE_RESULT_SUCCESS);
  }

  bool has(size_t slot) const { return slots_[slot]; }
  template <typename... Arguments>
  __attribute__((no_sanitize("undefined"))) ze_result_t call(size_t slot, Arguments... arguments) const {
    return reinterpret_cast<ze_result_t (*)(Arguments...)>(slots_[slot])(arguments...);
  }
  template <typename Answer>
  Answer ask(size_t slot, void *handle) const {
    Answer answer{};
    EXPECT_EQ(call(slot, handle, &answer), ZE_RESULT_SUCCESS);
    return answer;
  }

private:
  std::array<void *, 64> slots_{};
};

struct DriverTypes {
  ze_base_desc_t base;
  uint32_t flags;
};

TEST_F(Driver, AnOlderLoadersTablesAreNotOverrun) {
  inChild([] {
    EXPECT_FALSE(Table("Global", 9).has(1));
    EXPECT_TRUE(Table("CommandList", 6).has(28));
    EXPECT_FALSE(Table("CommandList", 6).has(29));
  });
}

TEST_F(Driver, InitDriversGivesTheTypesThatAreAskedFor) {
  inChild([&] {
    const auto count = [](uint32_t flags) {
      uint32_t count = 0;
      DriverTypes types{{}, flags};
      EXPECT_EQ(Table("Global").call(1, &count, nullptr, &types), ZE_RESULT_SUCCESS);
      return count;
    };
    EXPECT_EQ(count(2), 0U);
    EXPECT_EQ(count(UINT32_MAX), count(1) + 1);
  });
}

TEST_F(Driver, ListsAndEventsTellOfThemselves) {
  if (isGpu)
    GTEST_SKIP() << "a child cannot use the GPU";
  inChild([&] {
    ze_event_handle_t gate = event();
    const Table lists("CommandList"), events("Event"), pools("EventPool");
    EXPECT_EQ(lists.ask<ze_device_handle_t>(29, now), device);
    EXPECT_EQ(lists.ask<ze_context_handle_t>(30, now), context);
    EXPECT_TRUE(lists.ask<ze_bool_t>(33, now));
    EXPECT_FALSE(lists.ask<ze_bool_t>(33, regularList()));
    auto *pool = events.ask<ze_event_pool_handle_t>(8, gate);
    EXPECT_EQ(pools.ask<ze_context_handle_t>(6, pool), context);
    EXPECT_EQ(pools.ask<uint32_t>(7, pool), ZE_EVENT_POOL_FLAG_HOST_VISIBLE);

    ze_command_list_handle_t list = immediateList();
    EXPECT_EQ(lists.call(28, list, uint64_t{0}), ZE_RESULT_SUCCESS);
    EXPECT_ZE(zeCommandListAppendWaitOnEvents(list, 1, &gate));
    EXPECT_EQ(lists.call(28, list, Millisecond), ZE_RESULT_NOT_READY);
    EXPECT_ZE(zeEventHostSignal(gate));
    EXPECT_EQ(lists.call(28, list, Forever), ZE_RESULT_SUCCESS);
  });
}

TEST_F(Driver, TheVersionIsNoLaterThanTheLoaders) {
  inChild([&] {
    EXPECT_EQ(Table("Driver", 9).ask<uint32_t>(1, driver), uint32_t{ZE_MAKE_VERSION(1, 9)});
    EXPECT_EQ(Table("Driver").ask<uint32_t>(1, driver), uint32_t{ZE_MAKE_VERSION(1, 13)});
    EXPECT_EQ(Table("Device").ask<ze_device_handle_t>(18, device), nullptr);
    EXPECT_EQ(zeContextGetStatus(nullptr), ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
    EXPECT_STREQ(Table("Driver").ask<const char *>(6, driver), "a required handle is null");
  });
}

TEST_F(Driver, AnImmediateListRunsRegularOnesBetweenItsEvents) {
  if (isGpu)
    GTEST_SKIP() << "a child cannot use the GPU";
  inChild([&] {
    const std::span<int> numbers = shared(2);
    const int seven = 7;
    ze_command_list_handle_t lists[] = {regularList(), regularList()};
    EXPECT_ZE(zeCommandListAppendMemoryFill(lists[0], &numbers[0], &seven, 4, 4, nullptr, 0, nullptr));
    EXPECT_ZE(zeCommandListAppendMemoryCopy(lists[1], &numbers[1], &numbers[0], 4, nullptr, 0, nullptr));
    ze_event_handle_t gate = event(), done = event();
    const auto append = [&, list = immediateList()] {
      return Table("CommandListExp").call(1, list, 2U, lists, done, 1U, &gate);
    };
    EXPECT_ZE(zeCommandListClose(lists[0]));
    EXPECT_EQ(append(), ZE_RESULT_ERROR_INVALID_ARGUMENT);
    EXPECT_ZE(zeCommandListClose(lists[1]));
    EXPECT_ZE(append());
    EXPECT_EQ(valuesOf(numbers), (std::vector{0, 0}));
    EXPECT_ZE(zeEventHostSignal(gate));
    EXPECT_ZE(zeEventHostSynchronize(done, Forever));
    EXPECT_EQ(valuesOf(numbers), (std::vector{7, 7}));
  });
}

TEST_F(Driver, NoDriverIsEmptyAndAnyContextFreesMemory) {
  for (ze_driver_handle_t each : allDrivers())
    EXPECT_FALSE(devicesOf(each).empty());
  const ze_context_desc_t description{};
  ze_context_handle_t other = nullptr;
  EXPECT_ZE(zeContextCreate(driver, &description, &other));
  void *memory = allocate(ZE_MEMORY_TYPE_SHARED, 64);
  size_t bytes = 0;
  EXPECT_ZE(zeMemGetAddressRange(own(other, zeContextDestroy), memory, nullptr, &bytes));
  EXPECT_EQ(bytes, 64U);
  EXPECT_ZE(zeMemFree(other, memory));
}

} // namespace
