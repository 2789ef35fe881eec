// Order, events and callbacks.
#include "fixture.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

using Events = OpenCl;
using namespace std::chrono_literals;

TEST_F(Events, AUserEventHoldsBackTheQueueButNotTheCaller) {
  cl_kernel kernel = makeKernel(AddSource);
  cl_mem buffer = makeBuffer({0});
  cl_event gate = makeUserEvent(), *last = newEvent();
  setArguments(kernel, buffer, 1);
  ASSERT_CL(launch(queue, kernel, {1}, {gate}));
  setArguments(kernel, buffer, 10);
  for (int count = 0; count < 5000; ++count) // more than a queue lets pile up while it can make progress
    ASSERT_CL(launch(queue, kernel, {1}));
  ASSERT_CL(clEnqueueMarkerWithWaitList(queue, 0, nullptr, last));
  EXPECT_EQ(statusOf(*last), CL_QUEUED);
  ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_EQ(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
  EXPECT_EQ(read(queue, buffer)[0], 50001);
}

TEST_F(Events, AFailedEventCancelsWhatWaitsForItAndNothingElse) {
  cl_kernel kernel = makeKernel(AddSource);
  cl_mem buffer = makeBuffer({0});
  cl_event gate = makeUserEvent(), *first = newEvent(), *second = newEvent();
  setArguments(kernel, buffer, 1);
  ASSERT_CL(launch(queue, kernel, {1}, {gate}, first));
  ASSERT_CL(launch(queue, kernel, {1}, {*first}, second));
  ASSERT_CL(launch(queue, kernel, {1}));
  ASSERT_CL(clSetUserEventStatus(gate, -5));
  EXPECT_EQ(clWaitForEvents(1, second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_EQ(statusOf(gate), -5);
  EXPECT_LT(statusOf(*first), 0);
  EXPECT_EQ(read(queue, buffer)[0], 1);
}

TEST_F(Events, OutOfOrderCommandsPassOneThatWaitsButNotABarrier) {
  cl_command_queue loose = makeQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_kernel kernel = makeKernel(AddSource);
  cl_mem buffer = makeBuffer({0});
  cl_event gate = makeUserEvent(), *marker = newEvent(), *behind = newEvent();
  setArguments(kernel, buffer, 1);
  ASSERT_CL(launch(loose, kernel, {1}, {gate}));
  ASSERT_CL(clEnqueueMarkerWithWaitList(loose, 0, nullptr, marker));
  EXPECT_EQ(read(loose, buffer)[0], 0);
  ASSERT_CL(clEnqueueBarrierWithWaitList(loose, 0, nullptr, nullptr));
  ASSERT_CL(launch(loose, kernel, {1}, {}, behind));
  EXPECT_EQ(statusOf(*marker), CL_QUEUED);
  EXPECT_EQ(statusOf(*behind), CL_QUEUED);
  ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_CL(clFinish(loose));
  EXPECT_EQ(read(loose, buffer)[0], 2);
}

TEST_F(Events, CallbacksComeInOrderWithNoFurtherCallAndMayEnqueue) {
  struct Seen {
    cl_command_queue queue;
    cl_mem buffer;
    Ints statuses;
    std::atomic<int> result;
  } seen{queue, makeBuffer({1})};
  cl_kernel kernel = makeKernel(AddSource);
  cl_event gate = makeUserEvent(), *event = newEvent();
  setArguments(kernel, seen.buffer, 2);
  ASSERT_CL(launch(queue, kernel, {1}, {gate}, event));
  auto note = [](cl_event, cl_int status, void *data) {
    auto &own = *static_cast<Seen *>(data);
    own.statuses.push_back(status);
    if (status == CL_COMPLETE)
      own.result = read(own.queue, own.buffer)[0];
  };
  for (cl_int status : {CL_COMPLETE, CL_RUNNING, CL_SUBMITTED})
    ASSERT_CL(clSetEventCallback(*event, status, note, &seen));
  ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  while (seen.result == 0)
    std::this_thread::sleep_for(1ms);
  EXPECT_EQ(seen.result, 3);
  EXPECT_EQ(seen.statuses, (Ints{CL_SUBMITTED, CL_RUNNING, CL_COMPLETE}));
}

/// The kernel ends only when the host lets it, so this would hang if the enqueue ran it.
TEST_F(Events, ALongLaunchReturnsAtOnceAndItsWaiterSleeps) {
  if (!isCpu)
    GTEST_SKIP() << "only the CPU sees the host's writes while it runs";
  std::atomic<int> flag = 0;
  cl_kernel kernel = makeKernel("kernel void spin(volatile global int *flag) { *flag = 1; while (*flag != 2); }");
  setArguments(kernel, own(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, &flag, Expect()), clReleaseMemObject));
  ASSERT_CL(launch(queue, kernel, {1}));
  while (flag != 1)
    std::this_thread::sleep_for(1ms);
  std::jthread release([&] {
    std::this_thread::sleep_for(300ms);
    flag = 2;
  });
  auto busyTime = [] {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
  };
  const auto before = busyTime();
  ASSERT_CL(clFinish(queue));
  EXPECT_LT(busyTime() - before, 30ms);
}

TEST_F(Events, ProfilingTimesAreInOrderOnTheHostsClock) {
  cl_command_queue timed = makeQueue(CL_QUEUE_PROFILING_ENABLE);
  cl_kernel kernel = makeKernel(AddSource);
  setArguments(kernel, makeBuffer(Ints(1 << 16)), 1);
  std::vector<cl_ulong> times(1);
  ASSERT_CL(clGetHostTimer(device, times.data()));
  cl_event *event = newEvent(), *untimed = newEvent();
  ASSERT_CL(launch(timed, kernel, {1 << 16}, {}, event));
  ASSERT_CL(clWaitForEvents(1, event));
  for (auto name :
       {CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_SUBMIT, CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END})
    times.push_back(query<cl_ulong>(clGetEventProfilingInfo, *event, name));
  std::this_thread::sleep_for(1ms); // a GPU's clock is matched to the host's only roughly
  ASSERT_CL(clGetHostTimer(device, &times.emplace_back()));
  EXPECT_TRUE(std::ranges::is_sorted(times));
  EXPECT_LT(times[3], times[4]);
  ASSERT_CL(clEnqueueMarkerWithWaitList(queue, 0, nullptr, untimed));
  EXPECT_EQ(clGetEventProfilingInfo(*untimed, CL_PROFILING_COMMAND_END, 0, nullptr, nullptr),
            CL_PROFILING_INFO_NOT_AVAILABLE);
}

TEST_F(Events, AFaultFailsItsEventAndTheNextWaitAndSaysWhy) {
  cl_kernel kernel = makeKernel("kernel void strict(int number) { assert(number > 0); }");
  setArguments(kernel, 0);
  cl_event *event = newEvent();
  ASSERT_CL(launch(queue, kernel, {1}, {}, event));
  EXPECT_EQ(clFinish(queue), CL_OUT_OF_RESOURCES);
  EXPECT_EQ(statusOf(*event), CL_OUT_OF_RESOURCES);
  EXPECT_NE(notifications.find("number > 0"), std::string::npos) << notifications;
  EXPECT_EQ(clFinish(queue), CL_SUCCESS);
}

TEST_F(Events, AForkedChildUsesItsParentsQueue) {
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "ThreadSanitizer cannot start threads after a fork";
#endif
#endif
  if (!isCpu)
    GTEST_SKIP() << "no GPU's driver survives a fork";
  cl_kernel kernel = makeKernel(AddSource);
  cl_mem buffer = makeBuffer(Ints(1 << 20));
  setArguments(kernel, buffer, 1);
  ASSERT_CL(launch(queue, kernel, {1 << 20}));
  ASSERT_CL(clFinish(queue));
  const pid_t child = fork();
  if (child == 0) {
    cl_event event = nullptr;
    launch(queue, kernel, {1 << 20}, {}, &event);
    while (statusOf(event) > CL_COMPLETE)
      std::this_thread::sleep_for(1ms);
    _exit(read(queue, buffer).back());
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 2);
}
