// A context and a queue on the platform's first device, which KRN_DEVICE chooses, reached through the system's loader.
#pragma once

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#define ASSERT_CL(call) ASSERT_EQ(call, CL_SUCCESS)

using Ints = std::vector<int>;
using Sizes = std::vector<size_t>;

inline Ints iota(size_t count, int first = 0) {
  Ints numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

/// Stands for the status that a creating call gives, and expects it to be `expected`.
class Expect {
public:
  explicit Expect(cl_int expected = CL_SUCCESS) : expected_(expected) {}
  ~Expect() { EXPECT_EQ(status_, expected_); }
  operator cl_int *() { return &status_; }

private:
  cl_int expected_, status_ = 1;
};

/// `query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS)`; a string is read whole.
template <typename T, typename Function, typename... Arguments>
T query(Function function, Arguments... arguments) {
  size_t size = 0;
  EXPECT_EQ(function(arguments..., 0, nullptr, &size), CL_SUCCESS);
  if constexpr (std::is_same_v<T, std::string>) {
    std::string text(size, 0);
    EXPECT_EQ(function(arguments..., size, text.data(), nullptr), CL_SUCCESS);
    return text.substr(0, size - 1);
  } else {
    std::array<T, 1> value{};
    EXPECT_EQ(size, sizeof value);
    EXPECT_EQ(function(arguments..., sizeof value, value.data(), nullptr), CL_SUCCESS);
    return value[0];
  }
}

inline cl_int statusOf(cl_event event) {
  return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

template <typename... Arguments>
void setArguments(cl_kernel kernel, const Arguments &...arguments) {
  cl_uint index = 0;
  for (auto [size, value] : {std::pair<size_t, const void *>(sizeof(std::array<Arguments, 1>), &arguments)...})
    EXPECT_EQ(clSetKernelArg(kernel, index++, size, value), CL_SUCCESS);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, const Sizes &global, const std::vector<cl_event> &after = {},
              cl_event *event = nullptr);
Ints read(cl_command_queue queue, cl_mem buffer);

/// What its functions make is released when the test ends.
class OpenCl : public testing::Test {
protected:
  void SetUp() override;
  void TearDown() override;
  /// Replaces the context and the queue with ones over the first `count` devices.
  void useDevices(size_t count);

  template <typename Handle>
  Handle own(Handle handle, cl_int (*release)(Handle)) {
    releases_.push_back([=] { EXPECT_EQ(release(handle), CL_SUCCESS); });
    return handle;
  }
  cl_command_queue makeQueue(cl_command_queue_properties flags = 0, size_t deviceIndex = 0);
  cl_mem makeBuffer(Ints contents);
  cl_mem makeSubBuffer(cl_mem buffer, size_t firstInt, size_t ints);
  cl_program makeProgram(const std::string &source);
  /// The first kernel of the source.
  cl_kernel makeKernel(const std::string &source, const char *options = nullptr);
  cl_kernel kernelOf(cl_program program);
  cl_event makeUserEvent();
  /// For a call to put its event in.
  cl_event *newEvent();

  cl_platform_id platform = nullptr;
  std::vector<cl_device_id> devices;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  bool isCpu = false;
  std::string notifications;

private:
  std::vector<std::function<void()>> releases_;
};

inline constexpr const char *AddSource =
    "kernel void add(global int *data, int amount) { data[get_global_id(0)] += amount; }";
