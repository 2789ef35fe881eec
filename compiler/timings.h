// Where a program's compile time went, for --time-passes.
#pragma once

#include "compiler/compiler.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <atomic>
#include <mutex>

namespace krn::compiler {

class Timings {
public:
  struct Stage {
    std::string name;
    double milliseconds = 0;
    unsigned runs = 0;
  };

  /// Runs `work`, and books to `stage` the time that nothing within it booked.
  void measure(llvm::StringRef stage, llvm::function_ref<void()> work);
  /// The same options, with every pass and every stage of code generation booked here.
  Options watching(Options options);
  /// In the order in which they first ended.
  std::vector<Stage> stages() const;

private:
  void add(llvm::StringRef stage, double milliseconds);

  mutable std::mutex mutex_;
  std::vector<Stage> stages_;
  std::atomic<double> total_ = 0;
};

} // namespace krn::compiler
