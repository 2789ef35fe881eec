// Timing for the benchmarks that are too fine for Python.
#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

/// The median time of `action` over `count` calls, after a tenth as many to warm up.
template <typename Action>
double medianMicroseconds(size_t count, const Action &action) {
  for (size_t warmUp = 0; warmUp <= count / 10; ++warmUp)
    action();
  std::vector<double> times(count);
  for (double &time : times) {
    auto start = std::chrono::steady_clock::now();
    action();
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::sort(times.begin(), times.end());
  return times[count / 2];
}
