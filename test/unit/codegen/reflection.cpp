#include "codegen/reflection.h"
#include "emit.h"

using namespace krn;
using Kind = codegen::ParameterDescription::Kind;

namespace {

const char *const source = R"(
  local @tile of f32x3 bytes 160 align 16 internal
  local @unused of i8 bytes 1000 align 1 internal
  function @helper(): i32 {
  ^0:
    store @tile, f32 1 align 4
    %count: i32 = work_dim
    return %count
  }
  kernel @k(%in: ptr.global type "uint4*" const, %bodies: ptr.local type "body*", %gain: f32x3,
            %setup: ptr.private type "setup" align 8 bytes 24, %image: image3d.write, %s: sampler) group 8 4 2 {
  ^0:
    %count: i32 = call @helper
    store %bodies, %count align 4
    return
  }
  kernel @empty() {
  ^0:
    return
  })";

} // namespace

TEST(Reflection, NamesAndTypesComeBackFromTheModule) {
  codegen::ModuleDescription module = codegen::describe(emit(*parse(source)));
  EXPECT_EQ(module.minorVersion, 2U);
  EXPECT_EQ(std::count(module.capabilities.begin(), module.capabilities.end(), "ImageBasic"), 1);
  ASSERT_EQ(module.kernels.size(), 2U);

  const codegen::KernelDescription &kernel = module.kernels[0];
  EXPECT_EQ(kernel.name, "k");
  EXPECT_EQ(kernel.requiredGroupSize, (ir::Size3{8, 4, 2}));
  EXPECT_EQ(kernel.localBytes, 160U);
  EXPECT_TRUE(kernel.usesWorkDim);
  std::vector<std::tuple<Kind, std::string, std::string, uint64_t, uint64_t, bool>> found;
  found.reserve(kernel.parameters.size());
  for (const codegen::ParameterDescription &p : kernel.parameters)
    found.emplace_back(p.kind, p.name, p.typeName, p.bytes, p.pointeeBytes, p.isConst);
  EXPECT_EQ(found, (decltype(found){{Kind::Pointer, "in", "uint4*", 8, 16, true},
                                    {Kind::Pointer, "bodies", "body*", 8, 0, false},
                                    {Kind::Value, "gain", "float3", 16, 0, false},
                                    {Kind::Struct, "setup", "setup", 24, 0, false},
                                    {Kind::Image, "image", "image3d_t", 8, 0, false},
                                    {Kind::Sampler, "s", "sampler_t", 8, 0, false}}));

  EXPECT_EQ(module.kernels[1].localBytes, 0U);
  EXPECT_FALSE(module.kernels[1].usesWorkDim);
}

TEST(Reflection, TheDimensionCountCanBeFixed) {
  Words words = codegen::withWorkDim(emit(*parse(source)), 3);
  Diagnostics diagnostics;
  EXPECT_TRUE(codegen::validate(words, "", diagnostics)) << diagnostics.render();
  EXPECT_NE(textOf(words).find("OpCopyObject %uint %uint_3"), std::string::npos);
  EXPECT_FALSE(codegen::describe(words).kernels[0].usesWorkDim);
}
