// Adds up the time of each stage of compilation.

#include "compiler/timings.h"

#include <algorithm>
#include <chrono>

namespace krn::compiler {

void Timings::measure(llvm::StringRef stage, llvm::function_ref<void()> work) {
  double booked = total_;
  auto start = std::chrono::steady_clock::now();
  work();
  std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;
  add(stage, elapsed.count() - (total_ - booked));
}

Options Timings::watching(Options options) {
  options.pipeline.afterPass = [this](llvm::StringRef pass, double time, const ir::Module &) { add(pass, time); };
  options.target.afterStage = [this](llvm::StringRef stage, double time) { add(stage, time); };
  return options;
}

std::vector<Timings::Stage> Timings::stages() const {
  std::lock_guard lock(mutex_);
  return stages_;
}

void Timings::add(llvm::StringRef stage, double milliseconds) {
  std::lock_guard lock(mutex_);
  auto found = std::ranges::find_if(stages_, [&](const Stage &known) { return known.name == stage; });
  Stage &entry = found == stages_.end() ? stages_.emplace_back(Stage{stage.str()}) : *found;
  entry.milliseconds += milliseconds;
  ++entry.runs;
  total_ = total_ + milliseconds;
}

} // namespace krn::compiler
