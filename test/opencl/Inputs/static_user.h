// An object that opens OpenCL when it is asked to, and uses and releases it in its destructor.
#pragma once

#include <CL/cl.h>

#include <cstdio>

class StaticUser {
public:
  explicit StaticUser(const char *name) : name_(name) {}
  StaticUser(const StaticUser &) = delete;

  void open() {
    const char *source = "kernel void count(global int *total, int steps) { while (steps--) atomic_inc(total); }";
    int zero = 0, steps = 2;
    cl_device_id device = nullptr;
    context_ = clCreateContextFromType(nullptr, CL_DEVICE_TYPE_DEFAULT, nullptr, nullptr, nullptr);
    clGetContextInfo(context_, CL_CONTEXT_DEVICES, sizeof(cl_device_id), &device, nullptr);
    queue_ = clCreateCommandQueueWithProperties(context_, device, nullptr, nullptr);
    buffer_ = clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR, sizeof zero, &zero, nullptr);
    program_ = clCreateProgramWithSource(context_, 1, &source, nullptr, nullptr);
    clBuildProgram(program_, 0, nullptr, nullptr, nullptr, nullptr);
    kernel_ = clCreateKernel(program_, "count", nullptr);
    clSetKernelArg(kernel_, 0, sizeof(cl_mem), &buffer_);
    clSetKernelArg(kernel_, 1, sizeof steps, &steps);
    count();
  }

  ~StaticUser() {
    count();
    const cl_int status = clReleaseKernel(kernel_) | clReleaseProgram(program_) | clReleaseMemObject(buffer_) |
                          clReleaseCommandQueue(queue_) | clReleaseContext(context_);
    std::printf("%s released with status %d\n", name_, status);
  }

private:
  void count() const {
    const size_t one = 1;
    int total = 0;
    clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
    if (clEnqueueReadBuffer(queue_, buffer_, CL_TRUE, 0, sizeof total, &total, 0, nullptr, nullptr) == CL_SUCCESS)
      std::printf("%s counted %d\n", name_, total);
  }

  const char *name_;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_mem buffer_ = nullptr;
  cl_program program_ = nullptr;
  cl_kernel kernel_ = nullptr;
};

__attribute__((visibility("default"))) void openInLibrary();
