// Images and samplers.
#include "fixture.h"

#include <cstring>

namespace {

constexpr cl_image_format Words{CL_R, CL_SIGNED_INT32};
constexpr size_t Origin[] = {0, 0, 0};

class Images : public OpenCl {
protected:
  cl_mem makeImage(const cl_image_desc &shape, cl_mem_flags flags = 0, void *host = nullptr,
                   cl_image_format format = Words) {
    return own(clCreateImage(context, flags, &format, &shape, host, Expect()), clReleaseMemObject);
  }

  Ints readImage(cl_mem image, const Sizes &box) {
    Ints pixels(box[0] * box[1] * box[2]);
    EXPECT_EQ(clEnqueueReadImage(queue, image, CL_TRUE, Origin, box.data(), 0, 0, pixels.data(), 0, nullptr, nullptr),
              CL_SUCCESS);
    return pixels;
  }
};

} // namespace

TEST_F(Images, EveryTypeIsReadAndWrittenByKernels) {
  struct Case {
    cl_image_desc shape;
    const char *options;
    Sizes box;
  };
  for (auto [shape, options, box] :
       std::vector<Case>{{{CL_MEM_OBJECT_IMAGE1D, 5}, "-DT=image1d_t -DAT=at.x", {5, 1, 1}},
                         {{CL_MEM_OBJECT_IMAGE1D_ARRAY, 5, 0, 0, 3}, "-DT=image1d_array_t -DAT=at.xy", {5, 3, 1}},
                         {{CL_MEM_OBJECT_IMAGE2D, 5, 3}, "-DT=image2d_t -DAT=at.xy", {5, 3, 1}},
                         {{CL_MEM_OBJECT_IMAGE2D_ARRAY, 5, 3, 0, 2}, "-DT=image2d_array_t -DAT=at", {5, 3, 2}},
                         {{CL_MEM_OBJECT_IMAGE3D, 5, 3, 2}, "-DT=image3d_t -DAT=at", {5, 3, 2}}}) {
    cl_kernel kernel = makeKernel(R"(kernel void next(read_only T in, write_only T out) {
      int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
      write_imagei(out, AT, read_imagei(in, AT) + 1);
    })",
                                  options);
    Ints pixels = iota(box[0] * box[1] * box[2]);
    cl_mem out = makeImage(shape);
    setArguments(kernel, makeImage(shape, CL_MEM_COPY_HOST_PTR, pixels.data()), out);
    ASSERT_CL(launch(queue, kernel, box));
    EXPECT_EQ(readImage(out, box), iota(pixels.size(), 1)) << options;
  }
}

TEST_F(Images, LentPixelsKeepTheirPitchAndNeedNotBeAligned) {
  cl_kernel kernel = makeKernel(R"(kernel void mark(write_only image2d_t out) {
    write_imagei(out, (int2)(get_global_id(0), get_global_id(1)), 7);
  })");
  for (size_t shift : {0, 1}) {
    alignas(16) char host[32] = {};
    cl_mem image = makeImage({CL_MEM_OBJECT_IMAGE2D, 2, 2, 0, 0, 12}, CL_MEM_USE_HOST_PTR, host + shift);
    setArguments(kernel, image);
    ASSERT_CL(launch(queue, kernel, {2, 2}));
    size_t box[] = {2, 2, 1}, pitch = 0;
    void *mapped = clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, Origin, box, &pitch, nullptr, 0, nullptr,
                                     nullptr, Expect());
    ASSERT_EQ(mapped, host + shift);
    EXPECT_EQ(pitch, 12U);
    EXPECT_EQ(std::memcmp(mapped, Ints{7, 7, 0, 7, 7, 0}.data(), 24), 0);
    ASSERT_CL(clEnqueueUnmapMemObject(queue, image, mapped, 0, nullptr, nullptr));
    ASSERT_CL(clFinish(queue));
  }
}

TEST_F(Images, AnImageSharesTheBytesOfItsBuffer) {
  cl_mem buffer = makeBuffer(iota(4));
  cl_image_desc shape{CL_MEM_OBJECT_IMAGE1D_BUFFER, 4};
  shape.buffer = buffer;
  cl_kernel kernel = makeKernel("kernel void set(write_only image1d_buffer_t out) { write_imagei(out, 2, -1); }");
  setArguments(kernel, makeImage(shape));
  ASSERT_CL(launch(queue, kernel, {1}));
  EXPECT_EQ(read(queue, buffer), (Ints{0, 1, -1, 3}));
}

TEST_F(Images, AFillConvertsItsColourAndStaysInItsBox) {
  Ints pixels(6);
  cl_mem image =
      makeImage({CL_MEM_OBJECT_IMAGE2D, 3, 2}, CL_MEM_COPY_HOST_PTR, pixels.data(), {CL_BGRA, CL_UNORM_INT8});
  const float colour[] = {2, 0.5F, -1, 0.25F};
  const size_t origin[] = {1, 0, 0}, box[] = {1, 2, 1};
  ASSERT_CL(clEnqueueFillImage(queue, image, colour, origin, box, 0, nullptr, nullptr));
  EXPECT_EQ(readImage(image, {3, 2, 1}), (Ints{0, 0x40FF8000, 0, 0, 0x40FF8000, 0}));
}

TEST_F(Images, ASamplerIsAnArgument) {
  Ints pixels = iota(3, 10);
  cl_kernel kernel = makeKernel(R"(kernel void outside(read_only image1d_t in, sampler_t sampler, global int *out) {
    *out = read_imagei(in, sampler, 5).x;
  })");
  cl_mem image = makeImage({CL_MEM_OBJECT_IMAGE1D, 3}, CL_MEM_COPY_HOST_PTR, pixels.data()), out = makeBuffer({-1});
  for (auto [mode, expected] : {std::pair(CL_ADDRESS_CLAMP_TO_EDGE, 12), std::pair(CL_ADDRESS_CLAMP, 0)}) {
    setArguments(kernel, image,
                 own(clCreateSampler(context, CL_FALSE, mode, CL_FILTER_NEAREST, Expect()), clReleaseSampler), out);
    ASSERT_CL(launch(queue, kernel, {1}));
    EXPECT_EQ(read(queue, out)[0], expected);
  }
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), &out), CL_INVALID_MEM_OBJECT);
}

TEST_F(Images, BadRequestsGetTheirCodes) {
  auto expect = [&](cl_int code, cl_image_format format, cl_image_desc shape) {
    clCreateImage(context, 0, &format, &shape, nullptr, Expect(code));
  };
  expect(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, {CL_RGB, CL_FLOAT}, {CL_MEM_OBJECT_IMAGE1D, 1});
  expect(CL_IMAGE_FORMAT_NOT_SUPPORTED, {CL_sRGBA, CL_UNORM_INT8}, {CL_MEM_OBJECT_IMAGE1D, 1});
  expect(CL_INVALID_IMAGE_SIZE, Words, {CL_MEM_OBJECT_IMAGE2D, 1, SIZE_MAX});
  expect(CL_INVALID_IMAGE_DESCRIPTOR, Words, {CL_MEM_OBJECT_IMAGE1D_BUFFER, 1});
  int pixel = 0;
  const size_t box[] = {1, 2, 1};
  EXPECT_EQ(clEnqueueReadImage(queue, makeImage({CL_MEM_OBJECT_IMAGE1D, 4}), CL_TRUE, Origin, box, 0, 0, &pixel, 0,
                               nullptr, nullptr),
            CL_INVALID_VALUE);
}
