// The cap on a kernel's variants, where the test stands in for the compiler.

#include "runtime/launch/policy.h"

#include <gtest/gtest.h>

using namespace krn;
using namespace krn::runtime;

namespace {

class VariantCap : public testing::Test {
protected:
  /// A launch that is worth a variant. Each of 16 values of `unaligned` gives it other facts.
  Policy::Case *launch(unsigned unaligned) {
    std::array<Operand, Buffers> arguments;
    for (unsigned index = 0; index < Buffers; ++index)
      arguments[index] = {.kind = Argument::Kind::HostArray, .bytes = 1, .address = &memory_[unaligned >> index & 1]};
    return policy_.decide({1}, arguments, Occasion::Pressing);
  }

  /// The policy never looks into a variant, so any address will do.
  Variant *someVariant() { return reinterpret_cast<Variant *>(memory_.data()); }

private:
  static constexpr unsigned Buffers = 4;
  alignas(16) std::array<char, 2> memory_{};
  KernelInfo kernel_{.parameters = std::vector<ParameterInfo>(Buffers)};
  passes::KernelSummary summary_{.parameters = std::vector<passes::ParameterUsage>(Buffers)};
  Policy policy_{kernel_, summary_, Specialise::Auto};
};

TEST_F(VariantCap, RefusesAThirteenthAndKeepsTheOthers) {
  for (unsigned facts = 0; facts < 12; ++facts) {
    Policy::Case *chosen = launch(facts);
    ASSERT_NE(chosen, nullptr);
    chosen->variant = someVariant();
  }
  EXPECT_EQ(launch(12), nullptr);
  EXPECT_NE(launch(0), nullptr);
}

TEST_F(VariantCap, CountsNoneThatFailedToCompile) {
  for (unsigned attempt = 0; attempt < 20; ++attempt)
    ASSERT_NE(launch(0), nullptr);
  EXPECT_NE(launch(1), nullptr);
}

} // namespace
