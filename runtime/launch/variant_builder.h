// Makes the variants of one kernel on one device: from the disk cache if it can, and otherwise by compiling.
// Several threads may use it at once, each inside a `Compiling` scope.
#pragma once

#include "runtime/cache/disk_cache.h"
#include "runtime/launch/variant.h"
#include "runtime/program/kernel.h"

namespace krn::runtime {

/// What even a generic variant has to know of a launch, because Level Zero cannot tell it.
struct Untold {
  unsigned dimensions = 0; ///< 0 will do if the kernel does not ask.
  ir::Size3 farOffset{};   ///< The global offset without its lowest 32 bits.

  bool isFar() const { return farOffset != ir::Size3{}; }
  auto operator<=>(const Untold &) const = default;
};

enum class Finish : uint8_t { Draft, Optimised };

/// How far the search for the best specialised variant has come. The cache keeps it with the best so far.
struct Standing {
  passes::Candidate candidate;
  std::vector<passes::Candidate> runnersUp; ///< Those that have yet to be tried.
  std::string verdicts;                     ///< A line for each that has been.
  double compileSeconds = 0;
};

class VariantBuilder {
public:
  VariantBuilder(KernelState &kernel, std::shared_ptr<DeviceState> device)
      : kernel_(kernel), device_(std::move(device)) {}

  const DeviceInfo &device() const { return device_->info; }
  /// A draft is made only if no optimised code is to be had from the program or the cache.
  std::unique_ptr<Variant> generic(const Untold &untold, Finish finish);
  std::unique_ptr<Variant> specialised(const passes::LaunchFacts &facts, Standing &standing);
  /// As `specialised`, without the cache.
  std::unique_ptr<Variant> compile(const passes::LaunchFacts &facts, Standing &standing);
  /// Makes `variant` what the cache gives for these facts.
  void remember(const passes::LaunchFacts &facts, const Variant &variant, const Standing &standing);

private:
  using Compile = llvm::function_ref<std::unique_ptr<Variant>()>;
  std::unique_ptr<Variant> lookUp(const std::string &facts, Standing &standing);
  std::unique_ptr<Variant> cached(const std::string &facts, Standing &standing, Compile make);
  void store(const std::string &facts, const Variant &variant, const Standing &standing);
  std::string cacheKey(const std::string &facts);
  /// `report` gets what our driver says of the code that it made.
  OwnedModule createModule(ze_module_format_t format, llvm::StringRef bytes, std::string flags = {},
                           std::string *report = nullptr);
  std::unique_ptr<Variant> load(ze_module_format_t format, llvm::StringRef bytes, const std::string &flags = {});
  std::unique_ptr<Variant> tryNative(llvm::StringRef bytes);
  Words emit(ir::Module &module) const;

  KernelState &kernel_;
  std::shared_ptr<DeviceState> device_;
  std::once_flag hasFingerprint_;
  std::string fingerprint_; // of all but the facts that a variant depends on; made at first need
};

} // namespace krn::runtime
