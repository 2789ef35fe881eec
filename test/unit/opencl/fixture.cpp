#include "fixture.h"

#include <cstdlib>

cl_int launch(cl_command_queue queue, cl_kernel kernel, const Sizes &global, const std::vector<cl_event> &after,
              cl_event *event) {
  return clEnqueueNDRangeKernel(queue, kernel, global.size(), nullptr, global.data(), nullptr, after.size(),
                                after.empty() ? nullptr : after.data(), event);
}

Ints read(cl_command_queue queue, cl_mem buffer) {
  Ints numbers(query<size_t>(clGetMemObjectInfo, buffer, CL_MEM_SIZE) / sizeof(int));
  EXPECT_EQ(
      clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, numbers.size() * sizeof(int), numbers.data(), 0, nullptr, nullptr),
      CL_SUCCESS);
  return numbers;
}

void OpenCl::SetUp() {
  [[maybe_unused]] static const int once = setenv("OCL_ICD_VENDORS", KRN_VENDORS, /*overwrite=*/0);
  ASSERT_CL(clGetPlatformIDs(1, &platform, nullptr));
  ASSERT_EQ(query<std::string>(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "krn");
  cl_uint count = 0;
  ASSERT_CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count));
  devices.resize(count);
  ASSERT_CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr));
  device = devices[0];
  isCpu = query<cl_device_type>(clGetDeviceInfo, device, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_CPU;
  useDevices(1);
}

void OpenCl::TearDown() {
  for (; !releases_.empty(); releases_.pop_back())
    releases_.back()();
}

void OpenCl::useDevices(size_t count) {
  auto note = [](const char *text, const void *, size_t, void *data) { *static_cast<std::string *>(data) += text; };
  context = own(clCreateContext(nullptr, count, devices.data(), note, &notifications, Expect()), clReleaseContext);
  queue = makeQueue();
}

cl_command_queue OpenCl::makeQueue(cl_command_queue_properties flags, size_t deviceIndex) {
  return own(clCreateCommandQueue(context, devices[deviceIndex], flags, Expect()), clReleaseCommandQueue);
}

cl_mem OpenCl::makeBuffer(Ints contents) {
  return own(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, contents.size() * sizeof(int), contents.data(), Expect()),
             clReleaseMemObject);
}

cl_mem OpenCl::makeSubBuffer(cl_mem buffer, size_t firstInt, size_t ints) {
  const cl_buffer_region region{firstInt * sizeof(int), ints * sizeof(int)};
  return own(clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Expect()), clReleaseMemObject);
}

cl_program OpenCl::makeProgram(const std::string &source) {
  const char *text = source.c_str();
  return own(clCreateProgramWithSource(context, 1, &text, nullptr, Expect()), clReleaseProgram);
}

cl_kernel OpenCl::makeKernel(const std::string &source, const char *options) {
  cl_program program = makeProgram(source);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, options, nullptr, nullptr), CL_SUCCESS)
      << query<std::string>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  return kernelOf(program);
}

cl_kernel OpenCl::kernelOf(cl_program program) {
  const auto names = query<std::string>(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES);
  return own(clCreateKernel(program, names.substr(0, names.find(';')).c_str(), Expect()), clReleaseKernel);
}

cl_event OpenCl::makeUserEvent() { return own(clCreateUserEvent(context, Expect()), clReleaseEvent); }

cl_event *OpenCl::newEvent() {
  auto slot = std::make_shared<cl_event>();
  releases_.emplace_back([slot] { EXPECT_EQ(clReleaseEvent(*slot), CL_SUCCESS); });
  return slot.get();
}
