// The host's side of printf, on a buffer that has run over.
#include "driver/builtins/printf_buffer.h"

#include <gtest/gtest.h>

namespace {

TEST(Printf, PrintsWhatFitsAndReportsTheRest) {
  // A record of 24 bytes with the string "hi", and then the mark of the first that did not fit.
  uint64_t records[] = {24, uint64_t{2} << 32 | 1 << 16 | 2, 'h' | 'i' << 8, 0};
  testing::internal::CaptureStdout();
  testing::internal::CaptureStderr();
  krn::driver::print({.used = 96, .lostCalls = 3, .capacity = 32, .records = reinterpret_cast<std::byte *>(records)});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "hi");
  EXPECT_NE(testing::internal::GetCapturedStderr().find("3 calls of printf was lost"), std::string::npos);
}

} // namespace
