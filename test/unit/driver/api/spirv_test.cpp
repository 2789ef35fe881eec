// SPIR-V that our compiler does not write: what runs, and what is refused instead of reaching the translator.
#include "fixture.h"

namespace {

/// The parts of a module whose kernel `k` takes `global int *out`.
struct Module {
  std::string body, declarations, decorations, functions, extensions, modes;
  int addressBits = 64;

  Words words() const {
    const std::string bits = std::to_string(addressBits);
    return assemble(R"(
      OpCapability Addresses OpCapability Kernel OpCapability Linkage OpCapability Int64 OpCapability Int8
      OpCapability GenericPointer OpCapability Groups OpCapability SubgroupDispatch )" +
                    extensions + R"(
      OpMemoryModel Physical)" +
                    bits + R"( OpenCL
      OpEntryPoint Kernel %k "k" %id )" +
                    modes + R"(
      OpDecorate %id BuiltIn GlobalInvocationId )" +
                    decorations + R"(
      %void = OpTypeVoid
      %bool = OpTypeBool
      %char = OpTypeInt 8 0
      %int = OpTypeInt 32 0
      %long = OpTypeInt 64 0
      %int2 = OpTypeVector %int 2
      %int4 = OpTypeVector %int 4
      %size3 = OpTypeVector )" +
                    (addressBits == 64 ? "%long" : "%int") + R"(
      3 %input = OpTypePointer Input %size3
      %global = OpTypePointer CrossWorkgroup %int
      %private = OpTypePointer Function %int
      %procedure = OpTypeFunction %void
      %signature = OpTypeFunction %void %global
      %zero = OpConstantNull %int
      %one = OpConstant %int 1
      %three = OpConstant %int 3
      %id = OpVariable %input Input )" +
                    declarations + functions + R"(
      %k = OpFunction %void None %signature
      %out = OpFunctionParameter %global
      %entry = OpLabel )" +
                    body + " OpReturn OpFunctionEnd");
  }
};

class Spirv : public Driver {
protected:
  std::vector<int> resultsOf(ze_module_handle_t module, uint32_t workItems = 1) {
    ze_kernel_handle_t kernel = kernelOf(module);
    const std::span<int> out = shared(workItems);
    setArguments(kernel, out.data());
    run(kernel, workItems);
    return valuesOf(out);
  }

  /// The body computes `%result`.
  int evaluate(Module module) {
    module.body += " OpStore %out %result";
    return resultsOf(moduleOf(module.words()))[0];
  }

  testing::AssertionResult areRefused(const Words &words, const std::string &reason) {
    const Build built = build(words);
    if (built.result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE && built.log.find(reason) != std::string::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the result is " << built.result << ", and the log: " << built.log;
  }
  testing::AssertionResult isRefused(const Module &module, const std::string &reason) {
    return areRefused(module.words(), reason);
  }
};

TEST_F(Spirv, EachWorkItemHasItsOwnInitialisedVariable) {
  const Module module{.body = R"(
    %counter = OpVariable %private Function %three
    %place = OpInBoundsAccessChain %lane %id %zero
    %x = OpLoad %long %place
    %old = OpLoad %int %counter
    %new = OpIAdd %int %old %one
    OpStore %counter %new
    %mine = OpInBoundsPtrAccessChain %global %out %x
    OpCopyMemory %mine %counter)",
                      .declarations = "%lane = OpTypePointer Input %long"};
  EXPECT_EQ(resultsOf(moduleOf(module.words()), 3), (std::vector{4, 4, 4}));
}

TEST_F(Spirv, VectorsAreBuiltAndShuffledFromUnequalParts) {
  EXPECT_EQ(evaluate({R"(
    %loaded = OpLoad %int %out
    %seven = OpShiftLeftLogical %int %three %byte
    %pair = OpCompositeConstruct %int2 %loaded %seven
    %four = OpCompositeConstruct %int4 %one %pair %three
    %mixed = OpVectorShuffle %int2 %pair %four 4 5
    %copy = OpCopyObject %int2 %mixed
    %first = OpCompositeExtract %int %copy 0
    %second = OpCompositeExtract %int %copy 1
    %result = OpIMul %int %first %second)",
                      "%byte = OpConstant %char 2"}),
            36);
}

TEST_F(Spirv, PointersAreComparedAndCast) {
  EXPECT_EQ(evaluate({R"(
    %address = OpBitcast %long %out
    %again = OpBitcast %global %address
    %same = OpPtrEqual %bool %out %again
    %result = OpSelect %int %same %three %one)"}),
            3);
}

TEST_F(Spirv, APhiHasOneValueForTwoCasesOfASwitch) {
  EXPECT_EQ(evaluate({R"(
    %loaded = OpLoad %int %out
    OpSwitch %loaded %otherwise 0 %join 1 %join
    %otherwise = OpLabel
    OpBranch %join
    %join = OpLabel
    %result = OpPhi %int %three %entry %one %otherwise)"}),
            3);
}

TEST_F(Spirv, AKernelNeedNotListItsVariables) {
  EXPECT_EQ(
      evaluate({"%result = OpLoad %int %table",
                "%constant = OpTypePointer UniformConstant %int %table = OpVariable %constant UniformConstant %three"}),
      3);
}

TEST_F(Spirv, ASizedCopyHasAnAlignmentAtEachEnd) {
  EXPECT_EQ(evaluate({R"(
    %source = OpVariable %private Function %three
    OpCopyMemorySized %out %source %one Aligned 128 Aligned 1
    %result = OpLoad %int %out)"}),
            3);
}

TEST_F(Spirv, AStrayCapabilityIsForgiven) {
  EXPECT_EQ(evaluate({.body = "%result = OpIAdd %int %one %one",
                      .extensions = "OpCapability ArbitraryPrecisionIntegersINTEL"}),
            2);
}

TEST_F(Spirv, NamesMeanNothing) {
  EXPECT_EQ(
      evaluate({.body = "%result = OpFunctionCall %int %f",
                .declarations = "%query = OpTypeFunction %int",
                .decorations = R"(OpDecorate %f LinkageAttributes "llvm.trap" Export)",
                .functions = " %f = OpFunction %int None %query %start = OpLabel OpReturnValue %three OpFunctionEnd"}),
      3);
}

TEST_F(Spirv, SpecialisationConstantsAreSetAndSurviveANativeBinary) {
  const Words words =
      Module{.body = "%wide = OpUConvert %int %byte %sum = OpIAdd %int %chosen %wide OpStore %out %sum",
             .declarations = R"(
    %flag = OpSpecConstantFalse %bool
    %number = OpSpecConstant %int 10
    %byte = OpSpecConstant %char 1
    %triple = OpSpecConstantOp %int IMul %number %three
    %chosen = OpSpecConstantOp %int Select %flag %triple %number)",
             .decorations = "OpDecorate %flag SpecId 1 OpDecorate %number SpecId 2 OpDecorate %byte SpecId 3"}
          .words();
  EXPECT_EQ(resultsOf(moduleOf(words))[0], 11);

  const bool flag = true;
  const int number = 1000;
  const uint8_t bytes[] = {7, 0xFF};
  const uint32_t ids[] = {1, 2, 3};
  const void *values[] = {&flag, &number, bytes};
  const ze_module_constants_t constants{3, ids, values};
  ze_module_handle_t module = build(std::as_bytes(std::span(words)), ZE_MODULE_FORMAT_IL_SPIRV, &constants).module;
  EXPECT_EQ(resultsOf(module)[0], 3007);

  std::vector<uint8_t> binary(1 << 20);
  size_t size = binary.size();
  EXPECT_ZE(zeModuleGetNativeBinary(module, &size, binary.data()));
  EXPECT_EQ(resultsOf(build(std::as_bytes(std::span(binary).first(size)), ZE_MODULE_FORMAT_NATIVE).module)[0], 3007);
}

TEST_F(Spirv, A32BitModuleRunsWithWidePointers) {
  const Module module{.body = R"(
    %slot = OpVariable %pointerSlot Function
    %ids = OpLoad %size3 %id
    %x = OpCompositeExtract %int %ids 0
    %mine = OpInBoundsPtrAccessChain %global %out %x
    OpStore %slot %mine
    %again = OpLoad %global %slot
    %far = OpPtrAccessChain %global %out %fourGibibytes
    %a = OpConvertPtrToU %int %out
    %b = OpConvertPtrToU %int %far
    %same = OpIEqual %bool %a %b
    %value = OpSelect %int %same %three %x
    OpStore %again %value)",
                      .declarations =
                          "%pointerSlot = OpTypePointer Function %global %fourGibibytes = OpConstant %int 0x40000000",
                      .addressBits = 32};
  EXPECT_EQ(resultsOf(moduleOf(module.words()), 3), (std::vector{0, 1, 2}));
}

TEST_F(Spirv, A32BitModuleThatDependsOnTheSizeOfAPointerIsRefused) {
  const std::string reason = "depends on the size of a pointer";
  EXPECT_TRUE(isRefused({.body = "%bits = OpConvertPtrToU %int %out OpStore %out %bits", .addressBits = 32}, reason));
  EXPECT_TRUE(isRefused(
      {.body = "%n = OpLoad %int %out %p = OpConvertUToPtr %global %n OpStore %p %n", .addressBits = 32}, reason));
  EXPECT_TRUE(isRefused(
      {.declarations = "%node = OpTypeStruct %global %nodes = OpTypePointer CrossWorkgroup %node", .addressBits = 32},
      reason));
}

TEST_F(Spirv, TheOtherByteOrderIsRead) {
  Words words = Module{"OpStore %out %three"}.words();
  for (uint32_t &word : words)
    word = __builtin_bswap32(word);
  EXPECT_EQ(resultsOf(moduleOf(words))[0], 3);
}

TEST_F(Spirv, WhatIsNotOpenClSpirvUpTo14IsRefused) {
  Words words = Module{}.words();
  EXPECT_TRUE(areRefused(Words(words.begin(), words.end() - 1), "invalid SPIR-V"));
  EXPECT_TRUE(areRefused(Words(3), "truncated"));
  words[1] = 0x10500;
  EXPECT_TRUE(areRefused(words, "is SPIR-V 1.5"));
  EXPECT_TRUE(
      areRefused(assemble("OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450"), "not for OpenCL"));
  EXPECT_TRUE(isRefused({.extensions = R"(OpExtension "SPV_XYZ_unknown")"}, "SPV_XYZ_unknown is not supported"));
}

TEST_F(Spirv, WhatWouldEndTheProcessIsRefused) {
  EXPECT_TRUE(isRefused({"OpStore %out %one Aligned 3"}, "alignment is not a power of two"));
  EXPECT_TRUE(isRefused({.decorations = "OpDecorate %out Alignment 12"}, "alignment is not a power of two"));
  EXPECT_TRUE(isRefused({"%sum = OpIAddCarry %pair %one %one", "%pair = OpTypeStruct %int %int"},
                        "OpIAddCarry: it is not supported"));
  EXPECT_TRUE(isRefused({"%sum = OpGroupIAdd %int %three Reduce %out"}, "types of its operands"));
  EXPECT_TRUE(isRefused({.body = "%nothing = OpFunctionCall %void %f %out",
                         .functions = "%f = OpFunction %void None %signature %start = OpLabel OpReturn OpFunctionEnd"},
                        "fewer parameters"));
  EXPECT_TRUE(isRefused({"%bits = OpConvertPtrToU %long %id"}, "can only be loaded"));
  EXPECT_TRUE(isRefused({.declarations = "%sum = OpSpecConstantOp %long IAdd %one %one"}, "types of its operands"));
  EXPECT_TRUE(isRefused({.declarations = "%anything = OpTypePointer Function %void"}, "cannot point to that type"));
}

TEST_F(Spirv, WhatWouldRunWronglyIsRefused) {
  const std::string call = "%nothing = OpFunctionCall %void %f", start = "%f = OpFunction %void None %procedure ";
  EXPECT_TRUE(isRefused({.body = call,
                         .decorations = R"(OpDecorate %f LinkageAttributes "helper" Import)",
                         .functions = start + "OpFunctionEnd"},
                        "'helper' is not defined"));
  EXPECT_TRUE(isRefused(
      {.body = call, .functions = start + "%start = OpLabel %again = OpFunctionCall %void %f OpReturn OpFunctionEnd"},
      "is recursive"));
  EXPECT_TRUE(isRefused({.declarations = "%shared = OpVariable %global CrossWorkgroup",
                         .decorations = R"(OpDecorate %shared LinkageAttributes "shared" Import)"},
                        "not defined in this module"));
  EXPECT_TRUE(isRefused({.modes = "OpExecutionMode %k Initializer"}, "mode is not supported"));
}

TEST_F(Spirv, AModulesKernelsShareItsVariablesFromLaunchToLaunch) {
  const std::string body = "%old = OpAtomicIIncrement %int %shared %one %zero OpStore %out %old";
  const Words words = Module{.body = body,
                             .declarations = "%shared = OpVariable %global CrossWorkgroup %three ",
                             .functions = R"(%other = OpFunction %void None %procedure %start = OpLabel
                                             OpStore %shared %one OpReturn OpFunctionEnd)",
                             .modes = R"(%shared OpEntryPoint Kernel %other "other" %shared)"}
                          .words();
  ze_module_handle_t module = moduleOf(words);
  EXPECT_EQ(resultsOf(module)[0], 3);
  EXPECT_EQ(resultsOf(module)[0], 4);
  run(kernelOf(module, "other"));
  EXPECT_EQ(resultsOf(module)[0], 1);
  EXPECT_EQ(resultsOf(moduleOf(words))[0], 3);
}

TEST_F(Spirv, TheHostFindsAnExportedVariableByName) {
  ze_module_handle_t module = moduleOf(Module{.body = "%value = OpLoad %int %shared OpStore %out %value",
                                              .declarations = R"(%first = OpVariable %global CrossWorkgroup %one
                                                                 %shared = OpVariable %global CrossWorkgroup %three )",
                                              .decorations = R"(OpDecorate %shared LinkageAttributes "k" Export)",
                                              .modes = "%shared"}
                                           .words());
  size_t bytes = 0;
  void *address = nullptr;
  EXPECT_EQ(zeModuleGetGlobalPointer(module, "first", &bytes, &address), ZE_RESULT_ERROR_INVALID_GLOBAL_NAME);
  EXPECT_ZE(zeModuleGetGlobalPointer(module, "k", &bytes, &address));
  EXPECT_EQ(bytes, sizeof(int));
  int value = 0;
  EXPECT_ZE(zeCommandListAppendMemoryCopy(now, &value, address, bytes, nullptr, 0, nullptr));
  EXPECT_EQ(value, 3);
  value = 42;
  EXPECT_ZE(zeCommandListAppendMemoryCopy(now, address, &value, bytes, nullptr, 0, nullptr));
  EXPECT_EQ(resultsOf(module)[0], 42);
}

TEST_F(Spirv, ARequiredSubGroupSizeCountsOnlyWhereItShows) {
  Module module{.body = "%result = OpCopyObject %int %one", .modes = "OpExecutionMode %k SubgroupSize 3"};
  EXPECT_EQ(evaluate(module), 1);
  module.body = "%result = OpGroupIAdd %int %three Reduce %one";
  EXPECT_THROW(evaluate(module), std::runtime_error);
  EXPECT_NE(lastFailure().find("requires sub-groups of 3"), std::string::npos);
}

} // namespace
