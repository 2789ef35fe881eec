// Lists, queues, events, fences and timestamps.
#include "fixture.h"

#include <thread>

namespace {

constexpr ze_group_count_t One{1, 1, 1};

class Ordering : public Driver {
protected:
  void SetUp() override {
    Driver::SetUp();
    module = moduleOf(compile("kernel void k(global uint *number, uint digit) { *number = *number * 10 + digit; }"));
    kernel = kernelOf(module);
    number = shared(1).data();
  }

  /// The digits of `*number` record the order of the launches.
  void appendDigit(ze_command_list_handle_t list, int digit, ze_event_handle_t signal = nullptr,
                   ze_event_handle_t wait = nullptr) {
    setArguments(kernel, number, digit);
    EXPECT_ZE(zeCommandListAppendLaunchKernel(list, kernel, &One, signal, wait ? 1 : 0, wait ? &wait : nullptr));
  }

  ze_fence_handle_t fenceOf(ze_command_queue_handle_t queue, ze_fence_flags_t flags = 0) {
    const ze_fence_desc_t description{ZE_STRUCTURE_TYPE_FENCE_DESC, nullptr, flags};
    ze_fence_handle_t fence = nullptr;
    EXPECT_ZE(zeFenceCreate(queue, &description, &fence));
    return own(fence, zeFenceDestroy);
  }

  ze_module_handle_t module = nullptr;
  ze_kernel_handle_t kernel = nullptr;
  int *number = nullptr;
};

TEST_F(Ordering, AListKeepsItsArgumentsAndReplays) {
  ze_command_queue_handle_t engine = queue();
  ze_command_list_handle_t list = regularList(), twice[] = {list, list};
  appendDigit(list, 1);
  appendDigit(list, 2);
  EXPECT_EQ(zeCommandQueueExecuteCommandLists(engine, 1, &list, nullptr), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_NE(lastFailure().find("zeCommandListClose"), std::string::npos);
  EXPECT_ZE(zeCommandListClose(list));
  EXPECT_ZE(zeCommandQueueExecuteCommandLists(engine, 2, twice, nullptr));
  EXPECT_ZE(zeCommandQueueSynchronize(engine, Forever));
  EXPECT_EQ(*number, 1212);

  EXPECT_ZE(zeCommandListReset(list));
  appendDigit(list, 3);
  EXPECT_ZE(zeCommandListClose(list));
  EXPECT_ZE(zeCommandQueueExecuteCommandLists(engine, 1, &list, nullptr));
  EXPECT_ZE(zeCommandQueueSynchronize(engine, Forever));
  EXPECT_EQ(*number, 12123);
  EXPECT_EQ(zeCommandQueueExecuteCommandLists(engine, 1, &now, nullptr), ZE_RESULT_ERROR_INVALID_COMMAND_LIST_TYPE);
}

TEST_F(Ordering, AWaitingListBlocksNeitherTheCallerNorAPollingHost) {
  ze_event_handle_t gate = event(), done = event();
  ze_command_list_handle_t list = immediateList();
  appendDigit(list, 2, nullptr, gate);
  appendDigit(list, 3, done);
  EXPECT_EQ(zeEventQueryStatus(done), ZE_RESULT_NOT_READY);
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(zeEventHostSynchronize(done, 20 * Millisecond), ZE_RESULT_NOT_READY);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(20));
  *number = 1;
  EXPECT_ZE(zeEventHostSignal(gate));
  while (zeEventQueryStatus(done) == ZE_RESULT_NOT_READY)
    std::this_thread::yield();
  EXPECT_EQ(*number, 123);
  EXPECT_ZE(zeEventHostReset(done));
  EXPECT_EQ(zeEventQueryStatus(done), ZE_RESULT_NOT_READY);
}

TEST_F(Ordering, TwoListsTakeTurns) {
  ze_event_handle_t turns[] = {event(), event(), event(), event()};
  ze_command_list_handle_t even = immediateList(), odd = immediateList();
  appendDigit(even, 2, turns[1], turns[0]);
  appendDigit(even, 4, turns[3], turns[2]);
  appendDigit(odd, 1, turns[0]);
  appendDigit(odd, 3, turns[2], turns[1]);
  EXPECT_ZE(zeEventHostSynchronize(turns[3], Forever));
  EXPECT_EQ(*number, 1234);
}

TEST_F(Ordering, TheCpuWaitsForThisDevice) {
  ze_event_handle_t computed = event(), copied = event();
  ze_driver_handle_t cpu = allDrivers().at(0);
  const ze_context_desc_t contextDescription{};
  const ze_command_queue_desc_t queueDescription{};
  ze_context_handle_t other = nullptr;
  ze_command_list_handle_t list = nullptr;
  EXPECT_ZE(zeContextCreate(cpu, &contextDescription, &other));
  EXPECT_ZE(zeCommandListCreateImmediate(own(other, zeContextDestroy), devicesOf(cpu).at(0), &queueDescription, &list));
  int copy = 0;
  EXPECT_ZE(
      zeCommandListAppendMemoryCopy(own(list, zeCommandListDestroy), &copy, number, sizeof copy, copied, 1, &computed));
  appendDigit(immediateList(), 7, computed);
  EXPECT_ZE(zeEventHostSynchronize(copied, Forever));
  EXPECT_EQ(copy, 7);
}

TEST_F(Ordering, AFenceAndAQueueTimeOut) {
  ze_event_handle_t gate = event();
  ze_command_queue_handle_t engine = queue();
  ze_fence_handle_t fence = fenceOf(engine);
  ze_command_list_handle_t list = regularList();
  EXPECT_ZE(zeCommandQueueSynchronize(engine, 0));
  EXPECT_ZE(zeFenceQueryStatus(fenceOf(engine, ZE_FENCE_FLAG_SIGNALED)));
  appendDigit(list, 5, nullptr, gate);
  EXPECT_ZE(zeCommandListClose(list));
  EXPECT_EQ(zeCommandQueueExecuteCommandLists(queue(), 1, &list, fence),
            ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
  EXPECT_ZE(zeCommandQueueExecuteCommandLists(engine, 1, &list, fence));
  EXPECT_EQ(zeFenceHostSynchronize(fence, Millisecond), ZE_RESULT_NOT_READY);
  EXPECT_EQ(zeCommandQueueSynchronize(engine, Millisecond), ZE_RESULT_NOT_READY);
  EXPECT_ZE(zeEventHostSignal(gate));
  EXPECT_ZE(zeFenceHostSynchronize(fence, Forever));
  EXPECT_EQ(*number, 5);
  EXPECT_ZE(zeFenceReset(fence));
  EXPECT_EQ(zeFenceQueryStatus(fence), ZE_RESULT_NOT_READY);
}

TEST_F(Ordering, AListResetsAnEventInItsTurn) {
  ze_event_handle_t gate = event(), flag = event(), done = event();
  ze_command_list_handle_t list = immediateList();
  EXPECT_ZE(zeCommandListAppendSignalEvent(list, flag));
  EXPECT_ZE(zeCommandListAppendWaitOnEvents(list, 1, &gate));
  EXPECT_ZE(zeCommandListAppendEventReset(list, flag));
  EXPECT_ZE(zeCommandListAppendBarrier(list, done, 0, nullptr));
  EXPECT_ZE(zeEventHostSynchronize(flag, Forever));
  EXPECT_ZE(zeEventHostSignal(gate));
  EXPECT_ZE(zeEventHostSynchronize(done, Forever));
  EXPECT_EQ(zeEventQueryStatus(flag), ZE_RESULT_NOT_READY);
}

TEST_F(Ordering, DestroyingAStuckListFailsItsEventsAndThoseThatWaitForThem) {
  ze_event_handle_t never = event(), stuck = event(), later = event(), fresh = event();
  const ze_command_queue_desc_t description{};
  ze_command_list_handle_t list = nullptr, other = immediateList();
  EXPECT_ZE(zeCommandListCreateImmediate(context, device, &description, &list));
  appendDigit(list, 1, stuck, never);
  appendDigit(other, 2, later, stuck);
  EXPECT_ZE(zeCommandListDestroy(list));
  EXPECT_EQ(zeEventHostSynchronize(stuck, Forever), ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
  EXPECT_EQ(zeEventHostSynchronize(later, Forever), ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT);
  appendDigit(other, 3, fresh);
  EXPECT_ZE(zeEventHostSynchronize(fresh, Forever));
  EXPECT_EQ(*number, 3);
}

TEST_F(Ordering, AllTimestampsAreOfOneClock) {
  ze_event_handle_t timed = event(ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
  const std::span<uint64_t> written = shared<uint64_t>(2);
  const auto copied = shared<ze_kernel_timestamp_result_t>(1);
  ze_kernel_timestamp_result_t times{};
  uint64_t host = 0, clock = 0;
  EXPECT_EQ(zeEventQueryKernelTimestamp(timed, &times), ZE_RESULT_NOT_READY);

  EXPECT_ZE(zeCommandListAppendWriteGlobalTimestamp(now, written.data(), nullptr, 0, nullptr));
  appendDigit(now, 1, timed);
  EXPECT_ZE(zeCommandListAppendWriteGlobalTimestamp(now, &written[1], nullptr, 0, nullptr));
  EXPECT_ZE(zeCommandListAppendQueryKernelTimestamps(now, 1, &timed, copied.data(), nullptr, nullptr, 0, nullptr));
  EXPECT_ZE(zeEventQueryKernelTimestamp(timed, &times));
  EXPECT_ZE(zeDeviceGetGlobalTimestamps(device, &host, &clock));

  EXPECT_LE(written[0], times.global.kernelStart);
  EXPECT_LT(times.global.kernelStart, times.global.kernelEnd);
  EXPECT_LE(times.global.kernelEnd, written[1]);
  EXPECT_EQ(copied[0].context.kernelEnd, times.context.kernelEnd);
  EXPECT_NEAR(double(clock), double(written[1]), 60e9);
}

TEST_F(Ordering, AnEventFromAnUntimedPoolTellsWhenItsCommandWasSubmitted) {
  ze_event_handle_t untimed = event();
  ze_kernel_timestamp_result_t times{};
  uint64_t host = 0, before = 0, after = 0;
  EXPECT_ZE(zeDeviceGetGlobalTimestamps(device, &host, &before));
  appendDigit(now, 1, untimed);
  EXPECT_ZE(zeDeviceGetGlobalTimestamps(device, &host, &after));
  EXPECT_ZE(zeEventQueryKernelTimestamp(untimed, &times));
  EXPECT_TRUE(before <= times.global.kernelStart && times.global.kernelStart <= after);
  EXPECT_EQ(times.global.kernelEnd, times.global.kernelStart);
}

TEST_F(Ordering, ThreadsShareAQueue) {
  constexpr int Threads = 8, Rounds = 200;
  ze_kernel_handle_t count = kernelOf("kernel void k(global int *total) { *total += 1; }");
  ze_command_queue_handle_t engine = queue();
  ze_command_list_handle_t list = regularList();
  setArguments(count, number);
  EXPECT_ZE(zeCommandListAppendLaunchKernel(list, count, &One, nullptr, 0, nullptr));
  EXPECT_ZE(zeCommandListClose(list));
  std::vector<std::jthread> threads(Threads);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (int round = 0; round < Rounds; ++round)
        EXPECT_ZE(zeCommandQueueExecuteCommandLists(engine, 1, &list, nullptr));
      EXPECT_ZE(zeCommandQueueSynchronize(engine, Forever));
    });
  threads.clear();
  EXPECT_EQ(*number, Threads * Rounds);
}

} // namespace
