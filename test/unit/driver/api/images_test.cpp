// Images and samplers.
#include "fixture.h"

#include <numeric>

namespace {

constexpr auto R = ZE_IMAGE_FORMAT_SWIZZLE_R, G = ZE_IMAGE_FORMAT_SWIZZLE_G, B = ZE_IMAGE_FORMAT_SWIZZLE_B,
               A = ZE_IMAGE_FORMAT_SWIZZLE_A, X = ZE_IMAGE_FORMAT_SWIZZLE_X;
constexpr ze_image_format_t Floats{ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_FLOAT, R, X, X, X};

class Images : public Driver {
protected:
  ze_image_handle_t image(const ze_image_desc_t &description, const void *pixels = nullptr) {
    ze_image_handle_t image = nullptr;
    EXPECT_ZE(zeImageCreate(context, device, &description, &image));
    if (pixels)
      EXPECT_ZE(zeCommandListAppendImageCopyFromMemory(now, image, pixels, nullptr, nullptr, 0, nullptr));
    return own(image, zeImageDestroy);
  }

  ze_sampler_handle_t sampler(ze_sampler_address_mode_t mode, ze_sampler_filter_mode_t filter) {
    const ze_sampler_desc_t description{ZE_STRUCTURE_TYPE_SAMPLER_DESC, nullptr, mode, filter, true};
    ze_sampler_handle_t sampler = nullptr;
    EXPECT_ZE(zeSamplerCreate(context, device, &description, &sampler));
    return own(sampler, zeSamplerDestroy);
  }
};

TEST_F(Images, EachSamplerModeReachesTheKernel) {
  ze_kernel_handle_t kernel = kernelOf(R"(
    kernel void k(global float *out, read_only image2d_t image, sampler_t sampler, float x) {
      *out = read_imagef(image, sampler, (float2)(x, 0.5f)).x;
    })");
  const float pixels[] = {10, 20, 30, 40};
  ze_image_handle_t row = image({.type = ZE_IMAGE_TYPE_2D, .format = Floats, .width = 4, .height = 1}, pixels);
  float *out = shared<float>(1).data();
  const auto sample = [&](ze_sampler_address_mode_t mode, float x,
                          ze_sampler_filter_mode_t filter = ZE_SAMPLER_FILTER_MODE_NEAREST) {
    setArguments(kernel, out, row, sampler(mode, filter), x);
    run(kernel);
    return *out;
  };
  EXPECT_EQ(sample(ZE_SAMPLER_ADDRESS_MODE_CLAMP, 1.3F), 40);
  EXPECT_EQ(sample(ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, 1.3F), 0);
  EXPECT_EQ(sample(ZE_SAMPLER_ADDRESS_MODE_REPEAT, 1.3F), 20);
  EXPECT_EQ(sample(ZE_SAMPLER_ADDRESS_MODE_MIRROR, 1.3F), 30);
  EXPECT_EQ(sample(ZE_SAMPLER_ADDRESS_MODE_CLAMP, 0.5F, ZE_SAMPLER_FILTER_MODE_LINEAR), 25);
}

TEST_F(Images, EachTellsOfItsMemory) {
  const ze_image_desc_t box{.type = ZE_IMAGE_TYPE_3D, .format = Floats, .width = 5, .height = 3, .depth = 2};
  ze_image_memory_properties_exp_t memory{};
  EXPECT_ZE(zeImageGetMemoryPropertiesExp(image(box), &memory));
  EXPECT_EQ(std::tie(memory.rowPitch, memory.slicePitch, memory.size), std::tuple(20U, 60U, 120U));
  ze_image_allocation_ext_properties_t first{}, second{};
  EXPECT_ZE(zeImageGetAllocPropertiesExt(context, image(box), &first));
  EXPECT_ZE(zeImageGetAllocPropertiesExt(context, image(box), &second));
  EXPECT_NE(first.id, second.id);
}

/// A kernel `k` of `global int *out` and a 2D image that it may read and write.
Words imageKernel(const std::string &modes, const std::string &declarations, const std::string &body) {
  return assemble(R"(
    OpCapability Addresses OpCapability Kernel OpCapability ImageBasic OpCapability ImageReadWrite
    OpCapability LiteralSampler OpCapability SubgroupDispatch OpCapability SubgroupImageBlockIOINTEL
    OpCapability SubgroupBufferBlockIOINTEL OpExtension "SPV_INTEL_subgroups" OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k" )" +
                  modes + R"(
    %void = OpTypeVoid %int = OpTypeInt 32 0 %int2 = OpTypeVector %int 2 %int4 = OpTypeVector %int 4
    %global = OpTypePointer CrossWorkgroup %int %picture = OpTypeImage %void 2D 0 0 0 0 Unknown ReadWrite
    %signature = OpTypeFunction %void %global %picture
    %one = OpConstant %int 1 %eight = OpConstant %int 8 %place = OpConstantComposite %int2 %eight %one )" +
                  declarations + R"(
    %k = OpFunction %void None %signature %out = OpFunctionParameter %global %image = OpFunctionParameter %picture
    %entry = OpLabel )" +
                  body + " OpReturn OpFunctionEnd");
}

constexpr ze_image_desc_t Numbers{.type = ZE_IMAGE_TYPE_2D,
                                  .format = {ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_UINT, R, X, X, X},
                                  .width = 8,
                                  .height = 2};

TEST_F(Images, ASubGroupReadsAndWritesBlocksOfOneImage) {
  ze_kernel_handle_t kernel =
      kernelOf(moduleOf(imageKernel("OpExecutionMode %k SubgroupSize 8", "%origin = OpConstantNull %int2", R"(
    %edge = OpSubgroupImageBlockReadINTEL %int2 %image %place
    OpSubgroupBlockWriteINTEL %out %edge
    %top = OpSubgroupImageBlockReadINTEL %int2 %image %origin
    OpSubgroupImageBlockWriteINTEL %image %place %top)")));
  std::vector<int> pixels(16);
  std::iota(pixels.begin(), pixels.end(), 0);
  ze_image_handle_t numbers = image(Numbers, pixels.data());
  const std::span<int> out = shared(16);
  setArguments(kernel, out.data(), numbers);
  run(kernel, 1, 8);
  EXPECT_EQ(valuesOf(out), (std::vector{10, 11, 12, 13, 14, 15, 15, 15, 10, 11, 12, 13, 14, 15, 15, 15}));
  EXPECT_ZE(zeCommandListAppendImageCopyToMemory(now, pixels.data(), numbers, nullptr, nullptr, 0, nullptr));
  EXPECT_EQ(pixels, (std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5}));
}

TEST_F(Images, ASamplerMayBeAConstantOfTheProgram) {
  ze_kernel_handle_t kernel = kernelOf(moduleOf(imageKernel("%variable", R"(
    %sampler = OpTypeSampler %pair = OpTypeSampledImage %picture %constant = OpTypePointer UniformConstant %sampler
    %float = OpTypeFloat 32 %level = OpConstant %float 0 %clamping = OpConstantSampler %sampler ClampToEdge 0 Nearest
    %variable = OpVariable %constant UniformConstant %clamping)",
                                                            R"(
    %loaded = OpLoad %sampler %variable
    %both = OpSampledImage %pair %image %loaded
    %pixel = OpImageSampleExplicitLod %int4 %both %place Lod %level
    %red = OpCompositeExtract %int %pixel 0
    OpStore %out %red)")));
  std::vector<int> pixels(16);
  pixels.back() = 42;
  int *out = shared(1).data();
  setArguments(kernel, out, image(Numbers, pixels.data()));
  run(kernel);
  EXPECT_EQ(*out, 42);
}

TEST_F(Images, AKernelSwizzlesBetweenLayers) {
  ze_kernel_handle_t kernel = kernelOf(R"(
    kernel void k(read_only image2d_array_t from, write_only image1d_array_t to) {
      write_imagef(to, (int2)(0, 1), read_imagef(from, (int4)(0, 0, 1, 0)));
    })");
  constexpr ze_image_format_t Bgra{ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM, B, G, R, A};
  constexpr ze_image_format_t Rgba{ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM, R, G, B, A};
  std::vector<uint8_t> pixels{1, 2, 3, 4, 5, 6, 7, 8};
  ze_image_handle_t from =
      image({.type = ZE_IMAGE_TYPE_2DARRAY, .format = Bgra, .width = 1, .height = 1, .arraylevels = 2}, pixels.data());
  ze_image_handle_t to = image({.flags = ZE_IMAGE_FLAG_KERNEL_WRITE,
                                .type = ZE_IMAGE_TYPE_1DARRAY,
                                .format = Rgba,
                                .width = 1,
                                .arraylevels = 2},
                               pixels.data());
  setArguments(kernel, from, to);
  run(kernel);
  EXPECT_ZE(zeCommandListAppendImageCopyToMemory(now, pixels.data(), to, nullptr, nullptr, 0, nullptr));
  EXPECT_EQ(pixels, (std::vector<uint8_t>{1, 2, 3, 4, 7, 6, 5, 8}));
}

TEST_F(Images, RegionsAreCopied) {
  std::vector<float> pixels(27), result(6);
  std::iota(pixels.begin(), pixels.end(), 0);
  ze_image_handle_t cube =
      image({.type = ZE_IMAGE_TYPE_3D, .format = Floats, .width = 3, .height = 3, .depth = 3}, pixels.data());
  ze_image_handle_t square = image({.type = ZE_IMAGE_TYPE_2D, .format = Floats, .width = 2, .height = 2});
  const ze_image_region_t corner{1, 1, 2, 2, 2, 1}, outside{2, 1, 2, 2, 2, 1};
  EXPECT_ZE(zeCommandListAppendImageCopyRegion(now, square, cube, nullptr, &corner, nullptr, 0, nullptr));
  EXPECT_ZE(zeCommandListAppendImageCopyToMemoryExt(now, result.data(), square, nullptr, 12, 0, nullptr, 0, nullptr));
  EXPECT_EQ(result, (std::vector<float>{22, 23, 0, 25, 26, 0}));
  EXPECT_EQ(zeCommandListAppendImageCopyRegion(now, square, cube, nullptr, &outside, nullptr, 0, nullptr),
            ZE_RESULT_ERROR_INVALID_SIZE);
  EXPECT_EQ(zeCommandListAppendImageCopy(now, square, cube, nullptr, 0, nullptr), ZE_RESULT_ERROR_INVALID_SIZE);
}

TEST_F(Images, OtherFormatsAndSizesAreRefused) {
  const auto create = [&](ze_image_format_t format, uint64_t width) {
    const ze_image_desc_t description{.type = ZE_IMAGE_TYPE_1D, .format = format, .width = width};
    ze_image_handle_t image = nullptr;
    return zeImageCreate(context, device, &description, &image);
  };
  EXPECT_EQ(create({ZE_IMAGE_FORMAT_LAYOUT_NV12}, 4), ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
  EXPECT_EQ(create({ZE_IMAGE_FORMAT_LAYOUT_8, ZE_IMAGE_FORMAT_TYPE_FLOAT, R, X, X, X}, 4),
            ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
  EXPECT_EQ(create({ZE_IMAGE_FORMAT_LAYOUT_8_8, ZE_IMAGE_FORMAT_TYPE_UINT, G, R, X, X}, 4),
            ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
  const auto depth = ze_image_format_swizzle_t(7);
  EXPECT_EQ(create({ZE_IMAGE_FORMAT_LAYOUT_32, ZE_IMAGE_FORMAT_TYPE_FLOAT, depth, X, X, X}, 4),
            ZE_RESULT_ERROR_UNSUPPORTED_IMAGE_FORMAT);
  EXPECT_EQ(create(Floats, 0), ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
  EXPECT_EQ(create(Floats, (uint64_t{1} << 32) + 1), ZE_RESULT_ERROR_UNSUPPORTED_SIZE);
}

} // namespace
