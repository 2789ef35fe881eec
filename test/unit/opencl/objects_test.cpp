// Queries, handles and the lives of objects.
#include "fixture.h"

using Objects = OpenCl;

TEST_F(Objects, DevicesNameNoHardwareVendor) {
  EXPECT_EQ(query<std::string>(clGetDeviceInfo, device, CL_DEVICE_VENDOR), "krn");
  EXPECT_TRUE(query<std::string>(clGetDeviceInfo, device, CL_DEVICE_VERSION).starts_with("OpenCL 3.0 "));
  cl_device_id chosen = nullptr;
  ASSERT_CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &chosen, nullptr));
  EXPECT_EQ(chosen, device);
}

TEST_F(Objects, EveryExtensionOfTheLanguageHasItsMacro) {
  const auto extensions = query<std::string>(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
  for (const std::string name : {"cl_khr_fp64", "cl_khr_byte_addressable_store", "cl_khr_image2d_from_buffer"}) {
    cl_kernel kernel = makeKernel("kernel void has(global int *out) {\n#ifdef " + name + "\n*out = 1;\n#endif\n}");
    cl_mem out = makeBuffer({0});
    setArguments(kernel, out);
    ASSERT_CL(launch(queue, kernel, {1}));
    EXPECT_EQ(read(queue, out)[0], extensions.find(name) != std::string::npos) << name;
  }
}

TEST_F(Objects, AQueryRefusesTooLittleRoomAndUnknownNames) {
  char small[2];
  EXPECT_EQ(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof small, small, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clGetDeviceInfo(device, CL_CONTEXT_DEVICES, 0, nullptr, nullptr), CL_INVALID_VALUE);
}

TEST_F(Objects, AHandleOfAnotherKindIsRefused) {
  EXPECT_EQ(clFinish(reinterpret_cast<cl_command_queue>(context)), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clRetainMemObject(reinterpret_cast<cl_mem>(queue)), CL_INVALID_MEM_OBJECT);
}

TEST_F(Objects, AReleasedContextLivesWhileAQueueHoldsIt) {
  cl_context held = clCreateContext(nullptr, 1, &device, nullptr, nullptr, Expect());
  cl_command_queue holder = clCreateCommandQueue(held, device, 0, Expect());
  static std::string order;
  order.clear();
  ASSERT_CL(clSetContextDestructorCallback(held, [](cl_context, void *) { order += "first"; }, nullptr));
  ASSERT_CL(clSetContextDestructorCallback(held, [](cl_context, void *) { order += "second "; }, nullptr));
  ASSERT_CL(clReleaseContext(held));
  EXPECT_EQ(query<cl_context>(clGetCommandQueueInfo, holder, CL_QUEUE_CONTEXT), held);
  ASSERT_CL(clReleaseMemObject(clCreateBuffer(held, 0, 4, nullptr, Expect())));
  EXPECT_EQ(order, "");
  ASSERT_CL(clReleaseCommandQueue(holder));
  EXPECT_EQ(order, "second first");
}

TEST_F(Objects, ABufferLivesUntilItsCommandsEndButNotForAnArgument) {
  cl_kernel kernel = makeKernel(AddSource);
  cl_mem buffer = clCreateBuffer(context, 0, 64, nullptr, Expect());
  bool isGone = false;
  ASSERT_CL(
      clSetMemObjectDestructorCallback(buffer, [](cl_mem, void *flag) { *static_cast<bool *>(flag) = true; }, &isGone));
  cl_event gate = makeUserEvent();
  setArguments(kernel, buffer, 1);
  ASSERT_CL(launch(queue, kernel, {16}, {gate}));
  ASSERT_CL(clReleaseMemObject(buffer));
  EXPECT_FALSE(isGone);
  ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  ASSERT_CL(clFinish(queue));
  EXPECT_TRUE(isGone);
  EXPECT_EQ(launch(queue, kernel, {16}), CL_INVALID_KERNEL_ARGS);
}

TEST_F(Objects, AbsentFeaturesGiveTheirCodes) {
  clCreatePipe(context, 0, 4, 4, nullptr, Expect(CL_INVALID_OPERATION));
  const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  cl_uint count = 0;
  EXPECT_EQ(clCreateSubDevices(device, equally, 0, nullptr, &count), CL_INVALID_VALUE);
}
