// Many commands, and many threads.
#include "fixture.h"

#include <malloc.h>

#include <atomic>
#include <thread>

using Endurance = OpenCl;

TEST_F(Endurance, AMillionEnqueuesWithEventsKeepMemoryFlat) {
  constexpr int Count = 1'000'000;
  // A loop makes a launch long, so every other one waits its turn.
  const cl_kernel kernels[] = {makeKernel(AddSource),
                               makeKernel(R"(kernel void count(volatile global int *data, int steps) {
    while (steps--) ++*data;
  })")};
  cl_mem buffer = makeBuffer({0});
  for (cl_kernel kernel : kernels)
    setArguments(kernel, buffer, 1);
  size_t early = 0, most = 0;
  cl_event last = nullptr;
  ASSERT_CL(clEnqueueMarkerWithWaitList(queue, 0, nullptr, &last));
  for (int index = 0; index < Count; ++index) {
    const size_t one = 1;
    cl_event event = nullptr;
    ASSERT_CL(clEnqueueNDRangeKernel(queue, kernels[index / 1000 % 2], 1, nullptr, &one, nullptr, 1, &last, &event));
    ASSERT_CL(clReleaseEvent(std::exchange(last, event)));
    if (index % 10'000 == 0)
      (index <= Count / 10 ? early : most) = std::max({early, most, mallinfo2().uordblks});
  }
  ASSERT_CL(clReleaseEvent(last));
  EXPECT_EQ(read(queue, buffer)[0], Count);
  EXPECT_LT(most, early + (6 << 20)); // a full queue takes about 4 MB
}

TEST_F(Endurance, SixteenThreadsShareAContextAProgramAndQueues) {
  const cl_command_queue shared[] = {queue,
                                     makeQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE)};
  cl_program program = makeProgram(R"(kernel void count(global int *data, int steps) {
    for (int step = 0; step < steps; ++step) atomic_inc(data + get_global_id(0));
  })");
  constexpr int Threads = 16, Rounds = 200;
  ASSERT_CL(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  std::atomic<int> callbacks = 0;
  auto work = [&](int thread) {
    cl_command_queue own = clCreateCommandQueue(context, device, 0, Expect());
    cl_kernel kernel = clCreateKernel(program, "count", Expect());
    for (int round = 0; round < Rounds; ++round) {
      Ints start = iota(64, thread);
      cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 256, start.data(), Expect());
      cl_event first = nullptr, second = nullptr;
      setArguments(kernel, buffer, round % 3);
      ASSERT_CL(launch(shared[round % 2], kernel, {64}, {}, &first));
      ASSERT_CL(launch(own, kernel, {64}, {first}, &second));
      ASSERT_CL(clSetEventCallback(
          second, CL_COMPLETE, [](cl_event, cl_int, void *count) { ++*static_cast<std::atomic<int> *>(count); },
          &callbacks));
      EXPECT_EQ(read(own, buffer), iota(64, thread + 2 * (round % 3)));
      ASSERT_CL(clReleaseEvent(first) | clReleaseEvent(second) | clReleaseMemObject(buffer));
    }
    ASSERT_CL(clReleaseKernel(kernel) | clReleaseCommandQueue(own));
  };
  std::vector<std::jthread> threads;
  threads.reserve(Threads);
  for (int thread = 0; thread < Threads; ++thread)
    threads.emplace_back(work, thread);
  threads.clear();
  while (callbacks != Threads * Rounds && !HasFailure())
    std::this_thread::yield();
}
