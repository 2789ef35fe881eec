// The processors that this process may use.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace krn::driver::cpu {

struct Cores {
  std::vector<unsigned> numbers; ///< Empty if they are not known.
  unsigned threads = 1;          ///< How many are worth running on them.

  /// Those of the whole process, wherever the calling thread is pinned. There is a thread for each, as far as a
  /// container's quota pays for them, unless KRN_CPU_THREADS says otherwise.
  static Cores ofProcess();

  /// Lets the calling thread run on all of them.
  void adopt() const;
};

/// How many cores' worth of time the process's control groups allow it, in version 1 or 2. `root` stands for "/".
std::optional<double> cpuQuota(const std::filesystem::path &root = "/");

} // namespace krn::driver::cpu
