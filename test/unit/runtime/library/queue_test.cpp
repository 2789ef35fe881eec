// Memory, events, recordings, faults and native handles, through the public API.

#include "expect.h"

#include <krn/level_zero.h>

using namespace krn;

namespace {

constexpr const char *Digit = "kernel void digit(global int *number, int digit) { *number = *number * 10 + digit; }";
constexpr const char *Positive = "kernel void positive(global int *data) { assert(data[get_global_id(0)] > 0); }";

/// Holds back a queue's commands until it is opened.
class Gate {
public:
  explicit Gate(const Queue &queue) {
    ze_event_pool_desc_t pool{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    ze_event_desc_t event{ZE_STRUCTURE_TYPE_EVENT_DESC};
    zeEventPoolCreate(ze::handles(queue.device()).context, &pool, 0, nullptr, &pool_);
    zeEventCreate(pool_, &event, &event_);
    passed = ze::append(
        queue, [&](auto list, auto signal, auto) { return zeCommandListAppendBarrier(list, signal, 1, &event_); });
  }
  ~Gate() {
    zeEventDestroy(event_);
    zeEventPoolDestroy(pool_);
  }
  void open() { zeEventHostSignal(event_); }

  Event passed;

private:
  ze_event_pool_handle_t pool_ = nullptr;
  ze_event_handle_t event_ = nullptr;
};

bool isAllocated(const Device &device, void *address) {
  ze_memory_allocation_properties_t properties{ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  zeMemGetAllocProperties(ze::handles(device).context, address, &properties, nullptr);
  return properties.type != ZE_MEMORY_TYPE_UNKNOWN;
}

TEST(Memory, EveryKindCanBeFilledSlicedCopiedAndMapped) {
  Queue queue;
  for (MemoryKind kind : {MemoryKind::Device, MemoryKind::Host, MemoryKind::Shared}) {
    auto buffer = queue.allocate<int>(6, kind);
    queue.fill(buffer, 1);
    queue.fill(buffer.slice(1, 2), 2);
    queue.copy(buffer.slice(4, 2), buffer.slice(0, 2));
    queue.map(buffer.slice(3, 2), [](std::span<int> part) { part[0] += 10 * part[1]; });
    EXPECT_EQ(contents(queue, buffer), (Ints{1, 2, 2, 11, 1, 2}));
    EXPECT_EQ(contents(queue, queue.allocate<int>(0, kind)), Ints());
  }
}

TEST(Memory, FillsWithAPatternOfAnySize) {
  using Three = std::array<int16_t, 3>;
  Queue queue;
  auto buffer = queue.allocate<Three>(11);
  queue.fill(buffer, {1, 2, 3});
  EXPECT_EQ(contents(queue, buffer), std::vector<Three>(11, {1, 2, 3}));
}

TEST(Memory, MisuseIsAnError) {
  Queue queue;
  auto buffer = queue.allocate<int>(4);
  EXPECT_REFUSED(Error, buffer.data(), "cannot reach device memory");
  EXPECT_REFUSED(Error, buffer.slice(3, 2), "does not fit in a buffer of 4");
  EXPECT_REFUSED(Error, buffer.slice(1, SIZE_MAX), "does not fit");
  EXPECT_REFUSED(Error, queue.copy(buffer, buffer.slice(0, 2)), "cannot copy 8 bytes into 16");
  EXPECT_REFUSED(Error, queue.copy(buffer.slice(1, 2), buffer.slice(0, 2)), "overlap");
  EXPECT_REFUSED(Error, queue.allocate<int>(SIZE_MAX / 2), "cannot allocate");
  EXPECT_REFUSED(DriverError, queue.shared<char>(1ULL << 50), "zeMemAllocShared failed with ZE_RESULT_ERROR_");
  EXPECT_REFUSED(Error, queue.image({}, {4}), "the size of an image2d_t has 2 numbers");
}

TEST(Memory, LivesUntilItsLaunchEnds) {
  Queue queue;
  Gate gate(queue);
  void *address = nullptr;
  {
    auto buffer = queue.allocate<int>(1);
    address = buffer.address();
    queue.launch(onlyKernel(Digit), {1}, buffer, 1);
  }
  EXPECT_TRUE(isAllocated(queue.device(), address));
  gate.open();
  queue.wait();
  EXPECT_FALSE(isAllocated(queue.device(), address));
}

TEST(Events, OrderCommandsAcrossQueuesAndDevices) {
  Queue first, second({.inOrder = false}), host(Device::host());
  Kernel digit = onlyKernel(Digit);
  auto number = first.host<int>(1);
  number[0] = 0;
  Gate gate(first);
  Event one = first.launch(digit, {1}, number, 1);
  second.after({one}).launch(digit, {1}, number, 2);
  second.barrier();
  Event three = second.launch(digit, {1}, number, 3);
  EXPECT_FALSE(three.isDone());
  gate.open();
  host.after({three}).launch(digit, {1}, number, 4).wait();
  EXPECT_TRUE(one.isDone());
  EXPECT_EQ(number[0], 1234);
}

TEST(Events, StayValidWhileThousandsFollow) {
  Queue queue({.timed = true});
  Kernel increment = onlyKernel("kernel void increment(global int *count) { ++*count; }");
  auto count = queue.allocate<int>(1);
  queue.fill(count, 0);
  Event first = queue.launch(increment, {1}, count);
  auto duration = first.duration();
  for (int launch = 1; launch < 3000; ++launch)
    queue.launch(increment, {1}, count);
  EXPECT_EQ(contents(queue, count), Ints{3000});
  EXPECT_EQ(first.duration(), duration);
  EXPECT_REFUSED(Error, Queue().barrier().duration(), "timed queue");
}

TEST(Faults, ReachOneWaitAndLeaveTheQueueUsable) {
  Queue queue;
  Kernel positive = onlyKernel(Positive);
  Ints good{1, 2, 3}, bad{1, 0, 3};
  EXPECT_REFUSED(KernelFault, queue.launch(positive, {3}, bad).wait(), "work-item (1, 0, 0) of kernel 'positive'");
  queue.launch(positive, {3}, good).wait();

  queue.launch(positive, {3}, bad);
  EXPECT_REFUSED(KernelFault, queue.launch(positive, {3}, good).wait(), "<source>:1:");
  queue.launch(positive, {3}, bad);
  EXPECT_REFUSED(KernelFault, queue.wait(), "work-item (1, 0, 0)");
  queue.wait();
}

TEST(Faults, ChecksKnowTheSizeOfASlice) {
  Queue queue;
  Kernel clear = onlyKernel("kernel void clear(global int *data) { data[get_global_id(0)] = 0; }", {.check = true});
  auto data = queue.allocate<int>(6);
  queue.fill(data, 1);
  EXPECT_REFUSED(KernelFault, queue.launch(clear, {5}, data.slice(0, 4)).wait(), "work-item (4, 0, 0)");
  EXPECT_EQ(contents(queue, data.slice(4, 2)), (Ints{1, 1}));
}

TEST(Recordings, ReplayInOrderWithOtherCommands) {
  Queue queue;
  Kernel digit = onlyKernel(Digit);
  Ints number{0};
  Recording recording = queue.record([&](const Queue &recorder) {
    recorder.launch(digit, {1}, number, 1);
    recorder.launch(digit, {1}, number, 2);
    EXPECT_REFUSED(Error, recorder.wait(), "cannot be part of a recording");
  });
  EXPECT_EQ(number[0], 0);
  queue.launch(digit, {1}, number, 7);
  queue.replay(recording);
  queue.replay(recording);
  queue.launch(digit, {1}, number, 9).wait();
  EXPECT_EQ(number[0], 712129);
  EXPECT_REFUSED(Error, Queue().replay(recording), "only on the queue that made it");
}

TEST(Recordings, ReportTheFaultsOfEachReplay) {
  Queue queue;
  auto data = queue.allocate<int>(1);
  Recording recording = queue.record([&](const Queue &recorder) { recorder.launch(onlyKernel(Positive), {1}, data); });
  queue.fill(data, 0);
  EXPECT_REFUSED(KernelFault, queue.replay(recording).wait(), "kernel 'positive'");
  queue.fill(data, 1);
  queue.replay(recording).wait();
}

// To the library, a second context is a second device.
TEST(NativeHandles, AdoptedContextsAndMemoryWork) {
  Queue ours;
  ze::DeviceHandles handles = ze::handles(ours.device());
  ze_context_desc_t context{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  ze_device_mem_alloc_desc_t memory{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void *address = nullptr;
  ASSERT_EQ(zeContextCreate(handles.driver, &context, &handles.context), ZE_RESULT_SUCCESS);
  ASSERT_EQ(zeMemAllocDevice(handles.context, &memory, 4, 4, handles.device, &address), ZE_RESULT_SUCCESS);
  {
    Queue theirs(ze::adopt(handles));
    Kernel digit = onlyKernel(Digit);
    Buffer<int> adopted(ze::adopt(theirs.device(), address, 4)), own = ours.allocate<int>(1);
    EXPECT_REFUSED(Error, ze::adopt(theirs.device(), address, 1 << 30), "past the end");
    EXPECT_REFUSED(Error, ours.launch(digit, {1}, adopted, 1), "belongs to another device");
    theirs.fill(adopted, 4);
    ours.after({theirs.launch(digit, {1}, adopted, 2)}).copy(own, adopted);
    EXPECT_EQ(contents(ours, own), Ints{42});
  }
  EXPECT_EQ(zeMemFree(handles.context, address), ZE_RESULT_SUCCESS);
  EXPECT_EQ(zeContextDestroy(handles.context), ZE_RESULT_SUCCESS);
}

} // namespace
