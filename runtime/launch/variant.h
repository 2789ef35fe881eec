// One compiled form of a kernel on one device.
#pragma once

#include "runtime/program/kernel.h"
#include "runtime/queue/submitter.h"

#include <deque>

namespace krn::runtime {

/// How a launch is cut into groups.
struct Geometry {
  ir::Size3 groupSize{}, offset{};
  ze_group_count_t groupCount{};
};

class Variant : public std::enable_shared_from_this<Variant> {
  struct Instance;

public:
  /// The use of the variant for one launch. Level Zero keeps a launch's arguments in the kernel object, and on the CPU
  /// the call that takes them also runs the kernel, so each thread that launches at the same time has its own object.
  class Lease {
  public:
    const Variant &variant() const { return *variant_; }
    const Geometry &geometry() const;
    /// Sets the kernel's arguments, and appends the launch.
    void append(Slot &slot, std::span<const Operand> arguments);

  private:
    friend Variant;
    struct Release {
      void operator()(Instance *instance) const;
    };
    Lease(Variant &variant, Instance &instance) : variant_(variant.shared_from_this()), instance_(&instance) {}
    void setArgument(uint32_t index, const Operand &argument) const;

    std::shared_ptr<Variant> variant_;
    std::unique_ptr<Instance, Release> instance_;
  };

  /// Has the driver compile the kernel of `module`, if it has not yet.
  Variant(KernelState &kernel, std::shared_ptr<DeviceState> device, SharedModule module);

  /// Sets the group size and the offset. A repeated range asks the driver nothing.
  Lease lease(const Range &range);

  /// For the cache; empty if the driver will not give it.
  std::string nativeBinary() const;

  std::optional<passes::Grid> grid; ///< What is launched in place of the caller's range.
  std::string explanation;
  uint32_t subGroupSize = 0;
  bool isDraft = false;

private:
  struct Instance {
    Owned<ze_kernel_handle_t, zeKernelDestroy> handle;
    std::atomic<bool> isLeased = false;
    std::optional<Range> range; ///< What `geometry` is for.
    Geometry geometry;          ///< As the driver has it.
  };

  Instance &addInstance();
  ir::Size3 chooseGroupSize(const Instance &instance, const Range &range, const ir::Size3 &global) const;
  void setGeometry(Instance &instance, const Range &range) const;

  const KernelInfo &kernel_;
  const passes::KernelSummary &summary_;
  std::shared_ptr<DeviceState> device_;
  SharedModule module_;
  bool canFail_ = false;
  uint64_t localBytes_ = 0;
  ForkSafeMutex mutex_;
  std::deque<Instance> instances_;
};

} // namespace krn::runtime
