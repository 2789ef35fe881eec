// Schedulers and tasks, boxes, borrowed memory and binaries. test/unit/opencl drives them much further.

#include "expect.h"

#include <krn/binary.h>
#include <krn/capabilities.h>
#include <krn/level_zero.h>
#include <krn/task.h>

#include <future>

using namespace krn;

namespace {

constexpr const char *Source = "kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount; }";

TEST(Tasks, AFailureCancelsItsFollowersAndIsThrownOnce) {
  int heard = 0;
  Scheduler scheduler(Device::best(), {}, [&](const std::exception_ptr &) { ++heard; });
  Task failing = scheduler.add([](const Queue &) -> Event { throw Error("no luck"); });
  Task follower = scheduler.add([](const Queue &) { return ADD_FAILURE(), Event(); }, {.after = {&failing, 1}});
  Task later = scheduler.add(nullptr);
  EXPECT_REFUSED(Error, scheduler.wait(), "no luck");
  scheduler.wait();
  EXPECT_THROW(follower.wait(), Cancelled);
  EXPECT_FALSE(later.failure());
  EXPECT_EQ(heard, 1);
}

TEST(Tasks, OutliveTheirSchedulerAndOnlyManualOnesAreEndedByTheHost) {
  Task gate = Task::manual();
  Task task = Scheduler(Device::best()).add(nullptr, {.after = {&gate, 1}});
  EXPECT_REFUSED(Error, task.end(), "only a manual task");
  auto ended = std::make_shared<std::promise<void>>();
  task.when(Task::Stage::Ended, [ended] { ended->set_value(); });
  EXPECT_EQ(task.stage(), Task::Stage::Waiting);
  EXPECT_TRUE(gate.end());
  EXPECT_FALSE(gate.end());
  ended->get_future().wait();
  EXPECT_EQ(task.stage(), Task::Stage::Ended);
}

/// A native event that only the host signals stands for a long kernel on a GPU.
TEST(Tasks, EndWhenTheirCommandsDoAndInOrder) {
  Device device = Device::best();
  ze::DeviceHandles handles = ze::handles(device);
  ze_event_pool_desc_t poolDescription{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
  ze_event_desc_t description{ZE_STRUCTURE_TYPE_EVENT_DESC};
  ze_event_pool_handle_t pool = nullptr;
  ze_event_handle_t held = nullptr;
  ASSERT_EQ(zeEventPoolCreate(handles.context, &poolDescription, 1, &handles.device, &pool), ZE_RESULT_SUCCESS);
  ASSERT_EQ(zeEventCreate(pool, &description, &held), ZE_RESULT_SUCCESS);

  Scheduler scheduler(device), other(device);
  auto hold = [&](ze_command_list_handle_t list, ze_event_handle_t signal, std::span<ze_event_handle_t>) {
    return zeCommandListAppendBarrier(list, signal, 1, &held);
  };
  Task slow = scheduler.add([&](const Queue &queue) { return ze::append(queue, hold); }, {.isShort = true});
  Task next = scheduler.add(nullptr, {.isShort = true}), elsewhere = other.add(nullptr, {.after = {&next, 1}});
  EXPECT_EQ(slow.stage(), Task::Stage::Running);
  EXPECT_LT(next.stage(), Task::Stage::Running);
  EXPECT_EQ(elsewhere.stage(), Task::Stage::Waiting);
  zeEventHostSignal(held);
  elsewhere.wait();
  EXPECT_EQ(slow.stage(), Task::Stage::Ended);
  zeEventDestroy(held);
  zeEventPoolDestroy(pool);
}

TEST(Boxes, MoveBetweenPitchesAndMustFit) {
  Queue queue;
  const std::vector<char> from{'a', 'b', '-', 'c', 'd'};
  std::vector<char> to(4);
  Buffer<char> between = queue.allocate<char>(10);
  queue.copy(between, {.slice = 8}, from, {.slice = 3}, {2, 1, 2});
  queue.copy(to, {}, between, {.row = 8}, {2, 2}).wait();
  EXPECT_EQ(std::string(to.begin(), to.end()), "abcd");
  EXPECT_REFUSED(Error, queue.copy(to, {}, between, {.row = 9}, {2, 2}), "does not fit");
  EXPECT_REFUSED(Error, queue.copy(to, {}, between, {.row = 1}, {2, 2}), "rows overlap");
}

TEST(BorrowedMemory, IsUsedInPlaceAsABufferAndAsAnImage) {
  Queue queue(Device::host());
  std::vector<int> numbers{1, 2, 3}, pixels(2);
  Buffer<std::byte> lent = queue.borrow(std::as_writable_bytes(std::span(numbers)));
  queue.launch(queue.compile(Source).kernel("add"), {3}, lent, 10);
  constexpr ImageFormat Words{ChannelOrder::R, ChannelType::SignedInt32};
  queue.copy(pixels, queue.image(Words, {1, 2}, ImageShape::Plane, lent, {.row = 8})).wait();
  EXPECT_EQ(numbers, (std::vector{11, 12, 13}));
  EXPECT_EQ(pixels, (std::vector{11, 13}));
  EXPECT_REFUSED(Error, queue.image(Words, {2, 2}, ImageShape::Plane, lent), "does not fit");
}

TEST(Binaries, StaySpecialisableAndAskingForLimitsCompilesNothing) {
  Queue queue;
  const Binary stored = Binary::read(Binary::of(Program::compile(Source)).bytes);
  EXPECT_EQ(stored.kind, Binary::Kind::Program);
  Kernel kernel = loadProgram(std::as_bytes(std::span(stored.bytes))).kernel("add");
  EXPECT_GE(KernelLimits::of(kernel, queue.device()).maxGroupItems, 256U);
  EXPECT_EQ(kernel.explain(), "");
  queue.launch(kernel, {1 << 20}, queue.allocate<int>(1 << 20), 1).wait();
  EXPECT_NE(kernel.explain().find("specialised for 1048576"), std::string::npos);
}

} // namespace
