// Buffers, and keeping them current between the host and the devices.
#include "fixture.h"

using Buffers = OpenCl;

TEST_F(Buffers, BadRequestsGetTheirCodes) {
  int word = 0;
  clCreateBuffer(context, 0, 0, nullptr, Expect(CL_INVALID_BUFFER_SIZE));
  clCreateBuffer(context, 0, SIZE_MAX, nullptr, Expect(CL_INVALID_BUFFER_SIZE));
  clCreateBuffer(context, 0, 4, &word, Expect(CL_INVALID_HOST_PTR));
  clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, nullptr, Expect(CL_INVALID_VALUE));
  cl_mem buffer = makeBuffer(iota(64));
  const cl_buffer_region odd{4, 4};
  clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &odd, Expect(CL_MISALIGNED_SUB_BUFFER_OFFSET));
  EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, SIZE_MAX, 4, &word, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueCopyBuffer(queue, buffer, makeSubBuffer(buffer, 32, 32), 132, 0, 8, 0, nullptr, nullptr),
            CL_MEM_COPY_OVERLAP);
  const size_t far[] = {0, SIZE_MAX / 2 + 1, 0}, zero[] = {0, 0, 0}, box[] = {4, 1, 1};
  EXPECT_EQ(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, far, zero, box, 4, 0, 0, 0, &word, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  cl_mem hidden = own(clCreateBuffer(context, CL_MEM_HOST_NO_ACCESS, 4, nullptr, Expect()), clReleaseMemObject);
  EXPECT_EQ(clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 4, &word, 0, nullptr, nullptr), CL_INVALID_OPERATION);
}

TEST_F(Buffers, RectanglesOfOneBufferMayInterleave) {
  cl_mem buffer = makeBuffer(iota(8));
  const size_t left[] = {0, 0, 0}, middle[] = {4, 0, 0}, right[] = {8, 0, 0}, box[] = {8, 2, 1};
  EXPECT_EQ(clEnqueueCopyBufferRect(queue, buffer, buffer, left, middle, box, 16, 0, 16, 0, 0, nullptr, nullptr),
            CL_MEM_COPY_OVERLAP);
  ASSERT_CL(clEnqueueCopyBufferRect(queue, buffer, buffer, left, right, box, 16, 0, 16, 0, 0, nullptr, nullptr));
  EXPECT_EQ(read(queue, buffer), (Ints{0, 1, 0, 1, 4, 5, 4, 5}));
}

TEST_F(Buffers, ABoxMovesBetweenPitches) {
  cl_mem buffer = makeBuffer(iota(24)); // 4 x 3 x 2
  Ints host(8, -1);
  const size_t origin[] = {4, 1, 0}, zero[] = {0, 0, 0}, box[] = {8, 2, 2};
  ASSERT_CL(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, zero, box, 16, 48, 0, 0, host.data(), 0, nullptr,
                                    nullptr));
  EXPECT_EQ(host, (Ints{5, 6, 9, 10, 17, 18, 21, 22}));
}

TEST_F(Buffers, AFillStaysInItsPart) {
  cl_mem buffer = makeBuffer(Ints(6));
  const int pattern[] = {1, 2};
  ASSERT_CL(clEnqueueFillBuffer(queue, buffer, pattern, 8, 8, 16, 0, nullptr, nullptr));
  EXPECT_EQ(read(queue, buffer), (Ints{0, 0, 1, 2, 1, 2}));
}

TEST_F(Buffers, LentMemoryIsMappedInPlaceAndOnTheCpuUsedInPlace) {
  Ints host = iota(32);
  cl_mem buffer = own(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 128, host.data(), Expect()), clReleaseMemObject);
  cl_kernel kernel = makeKernel(AddSource);
  setArguments(kernel, buffer, 5);
  ASSERT_CL(launch(queue, kernel, {32}));
  ASSERT_CL(clFinish(queue));
  EXPECT_EQ(host, iota(32, isCpu ? 5 : 0));

  void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 8, 8, 0, nullptr, nullptr, Expect());
  ASSERT_EQ(mapped, &host[2]);
  EXPECT_EQ(std::exchange(host[3], 100), 8);
  ASSERT_CL(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr));
  EXPECT_EQ(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, nullptr, nullptr), CL_INVALID_VALUE);
  ASSERT_CL(launch(queue, kernel, {32}));
  ASSERT_CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 128, host.data(), 0, nullptr, nullptr));
  Ints expected = iota(32, 10);
  expected[3] = 105;
  EXPECT_EQ(host, expected);
}

TEST_F(Buffers, LentMemoryNeedNotBeAligned) {
  alignas(64) int host[17] = {};
  cl_mem buffer = own(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 64, host + 1, Expect()), clReleaseMemObject);
  cl_kernel kernel = makeKernel("kernel void wide(global int16 *data) { *data += 3; }");
  setArguments(kernel, buffer);
  ASSERT_CL(launch(queue, kernel, {1}));
  EXPECT_EQ(read(queue, buffer), Ints(16, 3));
}

TEST_F(Buffers, OnePartStaysMappedWhileAKernelWritesAnother) {
  for (cl_mem_flags flags : {0, CL_MEM_ALLOC_HOST_PTR}) {
    Ints expected(64);
    cl_mem whole =
        own(clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, 256, expected.data(), Expect()), clReleaseMemObject);
    cl_mem first = makeSubBuffer(whole, 0, 32), second = makeSubBuffer(whole, 32, 32);
    auto *mapped = static_cast<int *>(clEnqueueMapBuffer(queue, first, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, 128,
                                                         0, nullptr, nullptr, Expect()));
    std::fill_n(mapped, 32, 7);
    cl_kernel kernel = makeKernel(AddSource);
    setArguments(kernel, second, 9);
    ASSERT_CL(launch(queue, kernel, {32}));
    ASSERT_CL(clEnqueueMigrateMemObjects(queue, 1, &second, CL_MIGRATE_MEM_OBJECT_HOST, 0, nullptr, nullptr));
    ASSERT_CL(clEnqueueUnmapMemObject(queue, first, mapped, 0, nullptr, nullptr));
    std::fill(std::fill_n(expected.begin(), 32, 7), expected.end(), 9);
    EXPECT_EQ(read(queue, whole), expected);
  }
}

/// With one device, its two queues stand for two devices.
TEST_F(Buffers, DevicesTakeTurnsAndShareParts) {
  useDevices(devices.size());
  cl_command_queue other = makeQueue(0, devices.size() - 1);
  cl_mem whole = makeBuffer(iota(64));
  cl_kernel kernel = makeKernel(AddSource);
  setArguments(kernel, whole, 1);
  std::vector<cl_event> last;
  for (int turn = 0; turn < 10; ++turn) {
    cl_event *event = newEvent();
    ASSERT_CL(launch(turn % 2 ? other : queue, kernel, {64}, last, event));
    last = {*event};
  }
  for (size_t half : {0, 1}) {
    setArguments(kernel, makeSubBuffer(whole, 32 * half, 32), 100);
    ASSERT_CL(launch(half ? other : queue, kernel, {32}, last));
  }
  ASSERT_CL(clFinish(other));
  EXPECT_EQ(read(queue, whole), iota(64, 110));
  EXPECT_EQ(read(other, whole), iota(64, 110));
}

TEST_F(Buffers, RandomCommandsOnTwoQueuesAgreeWithAModel) {
  useDevices(devices.size());
  const cl_command_queue queues[] = {queue, makeQueue(0, devices.size() - 1)};
  Ints model = iota(256);
  cl_mem buffer = makeBuffer(model);
  cl_kernel kernel = makeKernel(AddSource);
  std::minstd_rand random(1);
  for (int step = 0; step < 400; ++step) {
    cl_command_queue chosen = queues[random() % 2];
    const size_t first = random() % 8 * 32, count = 1 + random() % (256 - first);
    const std::span part(&model[first], count);
    if (const int kind = random() % 3; kind == 0) {
      ASSERT_CL(clEnqueueFillBuffer(chosen, buffer, &step, 4, first * 4, count * 4, 0, nullptr, nullptr));
      std::ranges::fill(part, step);
    } else if (kind == 1) {
      setArguments(kernel, makeSubBuffer(buffer, first, count), 1);
      ASSERT_CL(launch(chosen, kernel, {count}));
      std::ranges::for_each(part, [](int &number) { ++number; });
    } else {
      auto *mapped = static_cast<int *>(clEnqueueMapBuffer(chosen, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                                           first * 4, count * 4, 0, nullptr, nullptr, Expect()));
      ASSERT_TRUE(std::ranges::equal(part, std::span(mapped, count))) << step;
      part.back() = mapped[count - 1] = -step;
      ASSERT_CL(clEnqueueUnmapMemObject(chosen, buffer, mapped, 0, nullptr, nullptr));
    }
    ASSERT_CL(clFinish(chosen));
  }
  EXPECT_EQ(read(queue, buffer), model);
}
