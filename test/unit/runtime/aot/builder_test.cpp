// Kernels made with the builder compute the right values, and each misuse is an Error that says what is wrong.
#include <krn/builder.h>
#include <krn/krn.h>

#include <gtest/gtest.h>

#include <vector>

namespace {

using krn::AddressSpace;
using krn::KernelBuilder;
using krn::Value;

template <typename T>
std::vector<T> run(KernelBuilder &k, std::vector<T> data, const krn::Range &range) {
  krn::Queue().launch(k.finish().kernel("k"), range, data).wait();
  return data;
}

TEST(Builder, TheSignChoosesTheOperation) {
  KernelBuilder k("k");
  Value data = k.pointer<int>("data"), x = k.load(data), u = k.convert<unsigned>(x);
  const Value results[] = {x / 2,
                           u / 2,
                           x >> 33,
                           u >> 28,
                           x < 0,
                           (u > 9) & ~(x >= 0),
                           -x % 4,
                           k.call("max", {x, 1}),
                           k.call("max", {u, 1}),
                           k.call("abs", {x}) / 2,
                           k.convert<float>(x) * 1.5,
                           k.select(x != -7, 1, 2)};
  for (size_t at = 0; at < std::size(results); ++at)
    k.store(data + at, k.convert<int>(results[at]));
  std::vector<int> input(std::size(results), -7);
  EXPECT_EQ(run(k, input, {1}), (std::vector{-3, 0x7FFFFFFC, -4, 15, 1, 1, 3, 1, -7, 3, -10, 2}));
}

TEST(Builder, VectorsAndBuiltinsWithPointers) {
  KernelBuilder k("k");
  Value data = k.pointer<float>("data"), x = k.load(data), exponent = k.variable(0);
  Value v = k.call("clamp", {k.vector({x, x + 1, 100}) * 2, 0, 12});
  k.store(data, k.select(v < 7, -v, v).lane(0));
  k.store(data + 1, v.lane(2));
  k.store(data + 2, k.call("frexp", {v.lane(1), exponent}));
  k.store(data + 4 - 1, k.convert<float>(k.load(exponent)));
  EXPECT_EQ(run<float>(k, {3, 0, 0, 0}, {1}), (std::vector<float>{-6, 12, 0.5, 4}));
}

TEST(Builder, LoopsAndBranches) {
  KernelBuilder k("k"); // Counts the steps of the Collatz sequence, up to 20.
  Value element = k.pointer<int>("data") + k.globalId(0), n = k.variable(k.load(element)), steps = k.variable(0);
  k.ifThen(k.load(n) <= 0, [&] { k.returnEarly(); });
  k.whileLoop([&] { return k.load(n) != 1; },
              [&] {
                k.ifThen(k.load(steps) == 20, [&] { k.breakLoop(); });
                Value now = k.load(n);
                k.ifThen(now % 2 == 0, [&] { k.store(n, now / 2); }, [&] { k.store(n, 3 * now + 1); });
                k.store(steps, k.load(steps) + 1);
              });
  k.store(element, k.load(steps));
  EXPECT_EQ(run<int>(k, {-5, 1, 6, 27}, {4}), (std::vector{-5, 0, 8, 20}));
}

TEST(Builder, LocalMemoryAndAtomics) {
  KernelBuilder k("k"); // Adds each group's sum to the last element.
  Value data = k.pointer<int>("data"), tile = k.array(krn::elementTypeOf<int>, 4, AddressSpace::Local);
  k.store(tile + k.localId(0), k.load(data + k.globalId(0)));
  k.barrier();
  k.ifThen(k.localId(0) == 3, [&] {
    Value sum = k.variable(0);
    k.forLoop(0, k.localSize(0), [&](const Value &i) { k.store(sum, k.load(sum) + k.load(tile + i)); });
    k.call("atomic_add", {data + k.globalSize(0), k.load(sum) * k.convert<int>(k.groupId(0) + 1)});
  });
  EXPECT_EQ(run<int>(k, {1, 2, 3, 4, 5, 6, 7, 8, 0}, krn::Range{8}.inGroupsOf({4})).back(), 10 + 2 * 26);
}

TEST(Builder, MisuseIsAnError) {
  KernelBuilder k("k"), other("other");
  Value floats = k.pointer<float>("floats"), table = k.pointer<int>("table", AddressSpace::Constant);
  Value f = k.parameter<float>("f"), byte = k.parameter<uint8_t>("byte"), inner;
  k.ifThen(f < 0, [&] { inner = f + 1; });
  const std::pair<const char *, KernelBuilder::Body> cases[] = {
      {"cannot be a name", [] { KernelBuilder("two words"); }},
      {"already a parameter named 'f'", [&] { k.parameter<int>("f"); }},
      {"'struct' is not a scalar", [&] { k.parameter<std::array<int, 2>>("s"); }},
      {"an operand of '+' is 'uchar', not 'float'", [&] { inner = f + byte; }},
      {"does not fit in 'uchar'", [&] { inner = byte + 256; }},
      {"is 'double', not 'uchar'", [&] { inner = byte + 0.5; }},
      {"'%' does not take 'float'", [&] { inner = f % (f + 1); }},
      {"a pointer moves by an integer", [&] { inner = floats + f; }},
      {"needs one operand that a builder made", [&] { inner = Value(1) + 2; }},
      {"before anything is assigned", [&] { k.store(floats, Value()); }},
      {"outside the branch or loop", [&] { k.store(floats, inner); }},
      {"from another builder", [&] { other.load(floats); }},
      {"expected a pointer, not 'float'", [&] { k.load(f); }},
      {"constant memory cannot be written", [&] { k.store(table, 1); }},
      {"expected a condition", [&] { k.ifThen(byte, [] {}); }},
      {"no builtin 'sine'", [&] { k.call("sine", {f}); }},
      {"'sin' does not take 'uchar'", [&] { k.call("sin", {byte}); }},
      {"takes 2 argument(s), not 1", [&] { k.call("pow", {f}); }},
      {"has no lane 0", [&] { f.lane(0); }},
      {"an axis is 0, 1 or 2", [&] { k.globalId(3); }},
      {"at least one element", [&] { k.array(krn::elementTypeOf<int>, 0); }},
      {"no loop to break out of", [&] { k.breakLoop(); }},
      {"inside a branch", [&] { other.ifThen(other.globalId(0) == 0, [&] { other.finish(); }); }},
      {"half built", [&] { other.barrier(); }},
      {"already finished", [&] { k.finish(), inner = f + 1; }}};
  for (const auto &[expected, action] : cases) {
    try {
      action();
      ADD_FAILURE() << "no error: " << expected;
    } catch (const krn::Error &error) {
      EXPECT_NE(std::string(error.what()).find(expected), std::string::npos) << error.what();
    }
  }
}

} // namespace
