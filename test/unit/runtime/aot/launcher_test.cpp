// Generated launchers, and loading and linking at run time.
#include "typed.h"
#include "unlinked.h"

#include <gtest/gtest.h>

#include <vector>

namespace {

using Floats = std::vector<float>;

template <typename Out, typename In, typename Factor, typename Small>
constexpr bool canScale = std::is_invocable_v<decltype(typed::scale), krn::Queue, krn::Range, Out, In, Factor, Small,
                                              krn::Vector<int, 2>, krn::Local>;

static_assert(canScale<Floats &, const Floats &, float, int>);
static_assert(canScale<krn::Buffer<float>, krn::Buffer<float>, double, size_t>);
static_assert(canScale<std::span<float>, std::nullptr_t, int, char>);
static_assert(!canScale<krn::Buffer<int>, Floats &, float, int>, "the elements have another type");
static_assert(!canScale<std::vector<double> &, Floats &, float, int>, "the elements have another type");
static_assert(!canScale<const Floats &, Floats &, float, int>, "the output is read-only");
static_assert(!canScale<Floats &, Floats, float, int>, "the input is a temporary");
static_assert(!canScale<Floats &, Floats &, Floats &, int>, "an array is no number");
static_assert(!canScale<Floats &, Floats &, float, float>, "a float is no integer");

template <typename Action>
std::string errorFrom(Action action) {
  try {
    action();
  } catch (const krn::Error &error) {
    return error.what();
  }
  return "no error";
}

TEST(Launcher, StructsHaveTheKernelsLayout) {
  typed::Outer outer{};
  outer.inner.direction[2] = 30;
  outer.inner.grid[1][2] = 4;
  outer.packed.second = 77777;
  outer.spaced = 500;
  outer.either.whole = 0x1400;
  outer.class_ = 1;
  std::vector<int> out(3);
  typed::unpack(krn::Queue(), {1}, out, outer).wait();
  EXPECT_EQ(out, (std::vector{34, 77777, 521}));
}

TEST(Launcher, NumbersAreConvertedOrRefused) {
  krn::Queue queue;
  const Floats in{1, 2};
  Floats out(2);
  typed::scale(queue, {2}, out, in, 2.5, 200, {0, 1000}, krn::local<int>(1)).wait();
  EXPECT_EQ(out, (Floats{1202.5, 1205}));
  EXPECT_EQ(errorFrom([&] { typed::scale(queue, {2}, out, in, 1, 256, {}, krn::local<int>(1)); }),
            "the argument 256 is out of its parameter's range");
}

TEST(Load, NativeCodeIsUsedWhereItFits) {
  krn::Kernel unpack = krn::loadProgram(typed::container(), {.specialise = krn::Specialise::Off}).kernel("unpack");
  std::vector<int> out(3);
  krn::Queue().launch(unpack, {1}, out, typed::Outer{.spaced = 9}).wait();
  EXPECT_EQ(out[2], 9);
  EXPECT_NE(unpack.explain().find("ahead of time"), std::string::npos) << unpack.explain();
}

TEST(Load, ChecksCanBeAddedLater) {
  krn::Kernel unpack = krn::loadProgram(typed::container(), {.check = true}).kernel("unpack");
  std::vector<int> tooShort(2);
  EXPECT_THROW(krn::Queue().launch(unpack, {1}, tooShort, typed::Outer{}).wait(), krn::KernelFault);
}

TEST(Load, EveryTruncationAndFlippedByteIsNoticed) {
  std::vector<std::byte> bytes(unlinked::container().begin(), unlinked::container().end());
  for (size_t at = 4; at < bytes.size(); ++at) {
    EXPECT_NE(errorFrom([&] { krn::loadProgram(std::span(bytes).first(at)); }).find("truncated"), std::string::npos);
    bytes[at] ^= std::byte{4};
    EXPECT_NE(errorFrom([&] { krn::loadProgram(bytes); }).find("damaged"), std::string::npos) << at;
    bytes[at] ^= std::byte{4};
  }
}

TEST(Link, AStoredUnitTakesAFunctionFromSource) {
  krn::Program program =
      krn::linkProgram({{"unlinked", unlinked::container()}, {"hook.krn", "int hook(int x) { return x * GAIN; }"}},
                       {.defines = {"GAIN=3"}});
  std::vector data{1, 2, 3};
  krn::Queue().launch(program.kernel("apply"), {3}, data).wait();
  EXPECT_EQ(data, (std::vector{3, 6, 9}));
  EXPECT_NE(errorFrom(unlinked::program).find("unlinked.krn:2:"), std::string::npos);
}

} // namespace
