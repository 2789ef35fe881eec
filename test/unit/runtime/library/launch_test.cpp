// Programs, arguments, ranges and the policy of specialisation, through the public API.

#include "expect.h"

#include <numeric>

using namespace krn;

namespace {

constexpr const char *Scale = "kernel void scale(global float *data, float gain) { data[get_global_id(0)] *= gain; }";

size_t variantCount(const Kernel &kernel) {
  std::string text = kernel.explain();
  size_t count = 0;
  for (size_t at = 0; (at = text.find("kernel '" + kernel.info().name + "' on ", at)) != std::string::npos; ++at)
    ++count;
  return count;
}

TEST(Program, KernelsShareItsVariablesAndAnotherProgramHasItsOwn) {
  Queue queue;
  Ints out(1);
  const char *source =
      "global int n = 5; kernel void advance() { n++; } kernel void read(global int *out) { *out = n; }";
  for (int steps : {20, 1}) {
    Program program = queue.compile(source, {.flags = "-cl-std=CL2.0"});
    for (int step = 0; step < steps; ++step)
      queue.launch(program.kernel("advance"), {1}).wait();
    queue.launch(program.kernel("read"), {1}, out).wait();
    EXPECT_EQ(out[0], 5 + steps);
  }
}

TEST(Program, TakesDefinesAndHeaders) {
  Queue queue;
  Ints out(1);
  const char *source = "#include \"two.h\"\nkernel void sum(global int *out) { *out = ONE + TWO + THREE(3); }";
  for (int two : {20, 21}) {
    CompileOptions options{.defines = {"ONE=100"},
                           .headers = {{"two.h", "#define TWO " + std::to_string(two)}},
                           .flags = "-D'THREE(x)=x'"};
    queue.launch(onlyKernel(source, options), {1}, out).wait();
    EXPECT_EQ(out[0], 103 + two);
  }
}

TEST(Specialisation, SeesWritesThroughPointersThatAreNoArguments) {
  Queue queue;
  const char *source = R"(
    kernel void through(global int *data, ulong address, global const ulong *table) {
      data[0] = 1;
      *POINTER = 2;
      data[1] = data[0];
    })";
  for (std::string pointer : {"((global int *)address)", "(*(global int *global const *)table)"}) {
    auto data = queue.shared<int>(2);
    auto table = queue.shared<uint64_t>(1);
    table[0] = reinterpret_cast<uintptr_t>(data.address());
    Kernel kernel = onlyKernel(source, {.defines = {"POINTER=" + pointer}, .specialise = Specialise::EveryLaunch});
    queue.launch(kernel, {1}, data, table[0], table).wait();
    EXPECT_EQ(data[1], 2) << pointer;
  }
}

TEST(Specialisation, TakesOffsetsOfAnySizeAndSign) {
  Queue queue;
  Kernel kernel = onlyKernel("kernel void shift(global int *out, int up, int down) {"
                             "  out[2 + (int)get_global_id(0) + up + down] = up; }",
                             {.specialise = Specialise::EveryLaunch});
  for (const int up : {0, 1, -1, (1 << 30) - 1, 1 << 30, INT_MIN + 9}) {
    Ints out(5, 7);
    queue.launch(kernel, {2}, out, up, -up).wait();
    EXPECT_EQ(out, (Ints{7, 7, up, up, 7}));
  }
}

TEST(Launch, KeepsTheAlignmentOfAStruct) {
  struct alignas(256) Wide {
    int first;
  };
  Queue queue;
  Ints out(2);
  Kernel kernel = onlyKernel(R"(
    struct __attribute__((aligned(256))) Wide { int first; };
    kernel void wide(struct Wide wide, global int *out) {
      volatile uintptr_t address = (uintptr_t)&wide;
      out[0] = wide.first;
      out[1] = address % 256;
    })");
  queue.launch(kernel, {1}, Wide{7}, out).wait();
  EXPECT_EQ(out, (Ints{7, 0}));
}

TEST(Program, ErrorsCarryTheirPlace) {
  try {
    Program::compile("kernel void bad() {\n  missing = 1;\n}", {.name = "mine.krn"});
    FAIL();
  } catch (const CompileError &error) {
    const CompileError::Message &first = error.messages().at(0);
    EXPECT_EQ(std::tuple(first.file, first.line, first.column), std::tuple("mine.krn", 2U, 3U));
  }
  EXPECT_REFUSED(CompileError, Program::fromSpirv(std::vector<uint32_t>{0x07230203, 0x10200, 0, 9, 0, 7}), "error");
  EXPECT_NE(Program::compile("#warning careful\n").warnings().find("careful"), std::string::npos);
}

TEST(Program, ReflectsTheSameFromSourceAndFromSpirv) {
  Program source = Program::compile("typedef struct { int a; float b; } Pair;"
                                    "kernel void all(global const uint4 *in, local short *scratch, Pair pair,"
                                    "                read_only image3d_t image, sampler_t s) { assert(pair.a); }");
  for (const Program &program : {source, Program::fromSpirv(source.spirv())}) {
    const std::vector<ParameterInfo> &parameters = program.kernel("all").info().parameters;
    ASSERT_EQ(parameters.size(), 5U);
    EXPECT_EQ(parameters[0].name, "in");
    EXPECT_EQ(parameters[0].typeName, "uint4*");
    EXPECT_EQ(parameters[0].type, (elementTypeOf<Vector<uint32_t, 4>>));
    EXPECT_TRUE(parameters[0].isReadOnly);
    EXPECT_EQ(parameters[1].kind, ParameterInfo::Kind::LocalPointer);
    EXPECT_EQ(parameters[2].type, (ElementType{Scalar::Struct, 1, 8}));
    EXPECT_EQ(parameters[3].imageShape, ImageShape::Volume);
    EXPECT_EQ(parameters[4].kind, ParameterInfo::Kind::Sampler);
  }
}

TEST(Arguments, AreCheckedAgainstTheKernel) {
  Queue queue;
  Kernel scale = onlyKernel(Scale);
  auto floats = queue.allocate<float>(8);
  const std::vector<float> fixed(8);
  EXPECT_REFUSED(Error, queue.launch(scale, {8}, floats), "kernel 'scale' takes 2 arguments, but was given 1");
  EXPECT_REFUSED(Error, queue.launch(scale, {8}, floats, 2.0),
                 "kernel 'scale', parameter 1 (float gain): cannot take a value of type double");
  EXPECT_REFUSED(Error, queue.launch(scale, {8}, floats, 2), "cannot take a value of type int");
  EXPECT_REFUSED(Error, queue.launch(scale, {8}, queue.allocate<int>(8), 2.0f),
                 "parameter 0 (global float* data): cannot take a buffer of int");
  EXPECT_REFUSED(Error, queue.launch(scale, {8}, Local{32}, 2.0f), "cannot take local memory");
  EXPECT_REFUSED(Error, queue.launch(scale, {8}, fixed, 2.0f), "the array is const");

  Kernel wide = onlyKernel("kernel void wide(global float4 *data, uint count, local int *a, local int *b) {}");
  Local some{4}, all{queue.device().info().localBytes};
  queue.launch(wide, {1}, floats, 7, some, some).wait();
  EXPECT_REFUSED(Error, queue.launch(wide, {1}, floats, -7, some, some), "(uint count): cannot take");
  EXPECT_REFUSED(Error, queue.launch(wide, {1}, floats.slice(1, 4), 7, some, some), "multiple of 16 bytes");
  EXPECT_REFUSED(Error, queue.launch(wide, {1}, floats, 7, floats, some), "(local int* a): cannot take a buffer");
  EXPECT_REFUSED(Error, queue.launch(wide, {1}, floats, 7, all, all), "bytes of local memory, but");
}

TEST(Arguments, TakeStructsAndVectors) {
  struct Pair {
    int a;
    float b;
  };
  Queue queue;
  Kernel kernel =
      onlyKernel("typedef struct { int a; float b; } Pair;"
                 "kernel void k(global Pair *out, Pair in, int3 v) { out->a = in.a + v.z; out->b = in.b; }");
  std::array<Pair, 1> out{};
  queue.launch(kernel, {1}, out, Pair{40, 0.5f}, Vector<int, 3>{0, 1, 2}).wait();
  EXPECT_EQ(out[0].a, 42);
  EXPECT_EQ(out[0].b, 0.5f);
  struct Triple {
    int a, b, c;
  };
  EXPECT_REFUSED(Error, queue.launch(kernel, {1}, out, Triple{}, Vector<int, 3>{}), "it needs a struct of 8 bytes");
}

TEST(Arguments, HostArraysAreUsedInPlaceWhereTheDeviceCan) {
  Queue queue(Device::host());
  std::array<uint64_t, 1> address{};
  queue.launch(onlyKernel("kernel void where(global ulong *out) { *out = (ulong)out; }"), {1}, address).wait();
  EXPECT_EQ(address[0], reinterpret_cast<uintptr_t>(address.data()));
}

// An array that is not aligned for its parameter is copied on every device.
TEST(Arguments, CopiedHostArraysKeepTheirOverlap) {
  Queue queue({.inOrder = false});
  alignas(16) std::array<int, 6> data{1, 2, 3, 4, 5, 6};
  Kernel kernel = onlyKernel("kernel void k(global int *all, global int4 *middle) { *middle *= 10; all[0] = all[4]; }");
  queue.launch(kernel, {1}, data, std::span(data).subspan(1, 4)).wait();
  EXPECT_EQ(data, (std::array{50, 20, 30, 40, 50, 6}));
}

TEST(Ranges, SayWhyTheyCannotWork) {
  Queue queue;
  Kernel empty = onlyKernel("kernel void empty() {}");
  uint32_t most = queue.device().info().maxGroupItems;
  EXPECT_REFUSED(Error, queue.launch(empty, Range{8, 6}.inGroupsOf({4, 4})),
                 "a group of 4 x 4 does not divide the global size of 8 x 6");
  EXPECT_REFUSED(Error, queue.launch(empty, Range{most, 2}.inGroupsOf({most, 2})), "is too large");
  EXPECT_REFUSED(Error, queue.launch(empty, Range{8}.inGroupsOf({0})), "is empty");
  EXPECT_REFUSED(Error, queue.launch(empty, Range{8}.inGroupsOf({2, 2})), "more dimensions");
  EXPECT_REFUSED(Error, queue.launch(empty, {-1}), "negative");
  EXPECT_REFUSED(Error, queue.launch(empty, Range{1}.from({-1})), "an offset must be");
}

TEST(Ranges, OfAnySizeRunEachWorkItemOnce) {
  Queue queue;
  for (Specialise mode : {Specialise::Off, Specialise::EveryLaunch}) {
    Kernel count = onlyKernel("kernel void count(global int *hits) {"
                              "  ++hits[get_global_id(1) * get_global_size(0) + get_global_id(0)]; }",
                              {.specialise = mode});
    for (Size size : {Size(0), Size(5, 0), Size(1), Size(100'003), Size(37, 101)}) {
      size_t items = size[0] * size.padded()[1];
      Ints hits(items + 64), expected(items, 1);
      expected.resize(hits.size());
      queue.launch(count, size, hits).wait();
      EXPECT_EQ(hits, expected);
    }
  }
}

TEST(Ranges, MayBeTallerThanAGpuHasGroups) {
  Queue queue;
  Ints rows(65'537);
  queue.launch(onlyKernel("kernel void tall(global int *rows) { rows[get_global_id(1)] = 1; }"), {1, rows.size()}, rows)
      .wait();
  EXPECT_EQ(rows, Ints(rows.size(), 1));
}

TEST(Policy, AChangingArgumentCostsAFewCompilations) {
  Queue queue;
  Kernel kernel = onlyKernel("kernel void step(global int *out, int step) {"
                             "  for (int at = 0; at < step; ++at) out[get_global_id(0)] += at; }");
  auto out = queue.allocate<int>(1 << 14);
  queue.fill(out, 0);
  int expected = 0;
  for (int step = 0; step < 100; ++step) {
    for (int again = 0; again < 8; ++again)
      queue.launch(kernel, {out.size()}, out, step);
    expected += 8 * step * (step - 1) / 2;
  }
  EXPECT_EQ(contents(queue, out), Ints(out.size(), expected));
  EXPECT_GE(variantCount(kernel), 2U);
  EXPECT_LE(variantCount(kernel), 5U);
}

TEST(Policy, AChangingSizeCostsAFewCompilations) {
  Queue queue;
  Kernel kernel = onlyKernel("kernel void tally(global int *out) { ++out[get_global_id(0)]; }");
  Ints out(60), expected(60);
  for (int size = 1; size <= 60; ++size) {
    for (int again = 0; again < 10; ++again)
      queue.launch(kernel, {size}, out);
    expected[size - 1] = 10 * (61 - size);
  }
  queue.wait();
  EXPECT_EQ(out, expected);
  EXPECT_LE(variantCount(kernel), 8U);
}

TEST(Policy, OverlapIsJudgedAtEachLaunch) {
  Queue queue;
  Kernel kernel =
      onlyKernel("kernel void twice(global int *to, global const int *from) { *to += *from; *to += *from; }",
                 {.specialise = Specialise::EveryLaunch});
  auto data = queue.shared<int>(8);
  std::ranges::fill(data, 1);
  queue.launch(kernel, {1}, data.slice(0, 4), data.slice(4, 4));
  queue.launch(kernel, {1}, data.slice(4, 4), data.slice(4, 1)).wait();
  EXPECT_EQ(data[0], 3);
  EXPECT_EQ(data[4], 4);
}

TEST(Policy, TheSameSourceGivesTheSameVariants) {
  Queue queue;
  std::vector<float> data{1};
  queue.launch(onlyKernel(Scale, {.name = "again"}), {1}, data, 2.0f).wait();
  EXPECT_EQ(variantCount(onlyKernel(Scale, {.name = "again"})), 1U);
}

TEST(ForEach, OffloadsALoop) {
  Queue queue;
  Ints y(1000, 1), expected(1000);
  const Ints x(1000, 2);
  std::iota(expected.begin(), expected.end(), 7);
  queue.forEach(y.size(), "y[i] += gain * x[i] + i // a comment", {{"y", y}, {"x", x}, {"gain", 3}}).wait();
  EXPECT_EQ(y, expected);
  EXPECT_REFUSED(CompileError, queue.forEach(1, "x[i] = 0", {{"x", x}}), "<forEach>:1:");
  EXPECT_REFUSED(Error, queue.forEach(1, "", {{"a b", 1}}), "'a b' cannot be the name");
}

} // namespace
