// Programs, binaries, kernels and launches.
#include "fixture.h"

namespace {

class Programs : public OpenCl {
protected:
  std::string binaryOf(cl_program program) {
    std::string bytes(query<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), 0);
    char *start = bytes.data();
    EXPECT_EQ(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr), CL_SUCCESS);
    return bytes;
  }

  cl_program fromBinary(const std::string &bytes, cl_int expected = CL_SUCCESS) {
    const size_t size = bytes.size();
    const auto *start = reinterpret_cast<const unsigned char *>(bytes.data());
    cl_program program =
        clCreateProgramWithBinary(context, 1, &device, &size, &start, Expect(expected), Expect(expected));
    return program ? own(program, clReleaseProgram) : nullptr;
  }

  cl_program compile(const std::string &source) {
    cl_program program = makeProgram(source), header = makeProgram("#define STEP 4");
    const char *name = "step.h";
    EXPECT_EQ(clCompileProgram(program, 0, nullptr, "", 1, &header, &name, nullptr, nullptr), CL_SUCCESS);
    return program;
  }

  cl_program link(std::vector<cl_program> inputs, const char *options = "", cl_int expected = CL_SUCCESS) {
    return own(
        clLinkProgram(context, 0, nullptr, options, inputs.size(), inputs.data(), nullptr, nullptr, Expect(expected)),
        clReleaseProgram);
  }

  std::string logOf(cl_program program) {
    return query<std::string>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
  }
  cl_program_binary_type typeOf(cl_program program) {
    return query<cl_program_binary_type>(clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE);
  }
};

} // namespace

TEST_F(Programs, TheLogHasLocatedErrors) {
  cl_program program = makeProgram("kernel void bad() {\n  missing = 1;\n}");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-no-such-option", nullptr, nullptr), CL_INVALID_BUILD_OPTIONS);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  EXPECT_NE(logOf(program).find(":2:3: error"), std::string::npos) << logOf(program);
  clCreateKernel(program, "bad", Expect(CL_INVALID_PROGRAM_EXECUTABLE));
}

TEST_F(Programs, ABinaryAnswersAndRunsAsItsSourceDoes) {
  cl_kernel original = makeKernel(R"(typedef float real;
    __attribute__((reqd_work_group_size(4, 1, 1), vec_type_hint(int4)))
    kernel void reverse(global int *restrict data, constant real *unused) {
      local int held[4];
      held[get_local_id(0)] = data[get_global_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      data[get_global_id(0)] = held[3 - get_local_id(0)];
    })");
  cl_program stored = fromBinary(binaryOf(query<cl_program>(clGetKernelInfo, original, CL_KERNEL_PROGRAM)));
  EXPECT_EQ(typeOf(stored), cl_program_binary_type{CL_PROGRAM_BINARY_TYPE_EXECUTABLE});
  ASSERT_CL(clBuildProgram(stored, 0, nullptr, "", nullptr, nullptr));
  for (cl_kernel kernel : {original, kernelOf(stored)}) {
    EXPECT_EQ(query<size_t>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE), 4U);
    EXPECT_EQ(query<size_t>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE),
              query<size_t>(clGetDeviceInfo, device, CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE));
    EXPECT_EQ(query<cl_ulong>(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE), 16U);
    EXPECT_EQ(query<std::string>(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES),
              "reqd_work_group_size(4,1,1) vec_type_hint(int4)");
    EXPECT_EQ(query<std::string>(clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_TYPE_NAME), "real*");
    EXPECT_EQ(query<std::string>(clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_NAME), "unused");
    EXPECT_EQ(query<cl_bitfield>(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
              cl_bitfield{CL_KERNEL_ARG_TYPE_RESTRICT});
    cl_mem data = makeBuffer(iota(8));
    setArguments(kernel, data, cl_mem{});
    ASSERT_CL(launch(queue, kernel, {8}));
    EXPECT_EQ(read(queue, data), (Ints{3, 2, 1, 0, 7, 6, 5, 4}));
  }
}

TEST_F(Programs, AnyDamageToABinaryIsFound) {
  const std::string bytes = binaryOf(query<cl_program>(clGetKernelInfo, makeKernel(AddSource), CL_KERNEL_PROGRAM));
  for (size_t at = 1; at < bytes.size(); ++at) {
    std::string damaged = bytes;
    damaged[at] ^= 1;
    fromBinary(damaged, CL_INVALID_BINARY);
    fromBinary(bytes.substr(0, at), CL_INVALID_BINARY);
  }
  fromBinary(AddSource, CL_INVALID_BINARY);
}

TEST_F(Programs, ObjectsAndLibrariesLinkAlsoFromTheirBinaries) {
  cl_program main = compile("int next(int); kernel void step(global int *data) { *data = next(*data); }");
  cl_program library =
      link({compile("#include \"step.h\"\nint next(int number) { return number + STEP; }")}, "-create-library");
  EXPECT_NE(logOf(link({main}, "", CL_LINK_PROGRAM_FAILURE)).find("'next'"), std::string::npos);

  cl_program storedLibrary = fromBinary(binaryOf(library));
  EXPECT_EQ(typeOf(storedLibrary), cl_program_binary_type{CL_PROGRAM_BINARY_TYPE_LIBRARY});
  cl_kernel kernel = kernelOf(link({fromBinary(binaryOf(main)), storedLibrary}));
  cl_mem data = makeBuffer({1});
  setArguments(kernel, data);
  ASSERT_CL(launch(queue, kernel, {1}));
  EXPECT_EQ(read(queue, data)[0], 5);
}

TEST_F(Programs, AValueIsCheckedOnlyBySizeAndACloneKeepsItsOwn) {
  cl_kernel kernel = makeKernel(AddSource);
  cl_mem data = makeBuffer({0});
  const long wide = 0;
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof wide, &wide), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(launch(queue, kernel, {1}), CL_INVALID_KERNEL_ARGS);
  setArguments(kernel, data, 1.0F);
  cl_kernel clone = own(clCloneKernel(kernel, Expect()), clReleaseKernel);
  setArguments(kernel, data, 1);
  ASSERT_CL(launch(queue, clone, {1}));
  EXPECT_EQ(read(queue, data)[0], 0x3F800000);
}

TEST_F(Programs, ALaunchIsCheckedWhenItIsEnqueued) {
  cl_kernel kernel = makeKernel("kernel void scratch(local int *room) {}");
  auto enqueue = [&](size_t offset, size_t global, size_t group) {
    return clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, &group, 0, nullptr, nullptr);
  };
  ASSERT_CL(clSetKernelArg(kernel, 0, SIZE_MAX, nullptr));
  EXPECT_EQ(enqueue(0, 1, 1), CL_OUT_OF_RESOURCES);
  ASSERT_CL(clSetKernelArg(kernel, 0, 4, nullptr));
  EXPECT_EQ(enqueue(0, 10, 4), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(0, 10, 0), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(enqueue(0, 1 << 20, 1 << 20), CL_INVALID_WORK_ITEM_SIZE);
  EXPECT_EQ(enqueue(SIZE_MAX, 4, 4), CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(enqueue(0, 0, 4), CL_SUCCESS);
  EXPECT_EQ(clFinish(queue), CL_SUCCESS);
}

TEST_F(Programs, AnOffsetMayHaveAll64Bits) {
  cl_kernel kernel = makeKernel(R"(kernel void ids(global int *out) {
    out[get_global_id(0) - get_global_offset(0)] = get_global_id(0) >> 30;
  })");
  cl_mem out = makeBuffer(Ints(4));
  setArguments(kernel, out);
  const size_t offset = (size_t{5} << 40) - 2, global = 4;
  ASSERT_CL(clEnqueueNDRangeKernel(queue, kernel, 1, &offset, &global, nullptr, 0, nullptr, nullptr));
  EXPECT_EQ(read(queue, out), (Ints{5119, 5119, 5120, 5120}));
}

TEST_F(Programs, SubGroupQueriesAgreeWithTheKernel) {
  cl_kernel kernel = makeKernel(R"(kernel void shape(global int *out) {
    out[0] = get_max_sub_group_size();
    out[1] = get_num_sub_groups();
  })");
  cl_mem out = makeBuffer(Ints(2));
  setArguments(kernel, out);
  const size_t group[] = {35, 3};
  ASSERT_CL(clEnqueueNDRangeKernel(queue, kernel, 2, nullptr, group, group, 0, nullptr, nullptr));
  auto ask = [&](cl_uint name) {
    return int(query<size_t>(clGetKernelSubGroupInfo, kernel, device, name, sizeof group, group));
  };
  EXPECT_EQ(read(queue, out),
            (Ints{ask(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE), ask(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE)}));
}
