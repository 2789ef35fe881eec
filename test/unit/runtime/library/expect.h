// What the library's tests share.
#pragma once

#include <krn/krn.h>

#include <gtest/gtest.h>

/// The statement must throw an `Exception` whose message contains `text`.
#define EXPECT_REFUSED(Exception, statement, text)                                                                     \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, text, messageOf<Exception>([&] { statement; }))

template <typename Exception>
std::string messageOf(const std::function<void()> &action) {
  try {
    action();
  } catch (const Exception &error) {
    return error.what();
  }
  return "nothing was thrown";
}

template <typename T>
std::vector<T> contents(const krn::Queue &queue, const krn::Buffer<T> &buffer) {
  std::vector<T> elements(buffer.size());
  queue.copy(elements, buffer).wait();
  return elements;
}

inline krn::Kernel onlyKernel(const char *source, const krn::CompileOptions &options = {}) {
  return krn::Program::compile(source, options).kernels().at(0);
}

using Ints = std::vector<int>;
