// Command lists: a regular one records commands, and an immediate one hands each to an engine of its own.
#pragma once

#include "driver/api/engine.h"

namespace krn::driver::api {

/// The last three arguments of most calls that append.
struct Dependencies {
  ze_event_handle_t signal = nullptr;
  uint32_t waitCount = 0;
  ze_event_handle_t *waits = nullptr;
};

class CommandList : public Handled<CommandList, ze_command_list_handle_t> {
public:
  CommandList(ze_context_handle_t context, DeviceObject &device, uint32_t ordinal)
      : context_(context), device_(device), ordinal_(ordinal) {}
  CommandList(ze_context_handle_t context, DeviceObject &device, const ze_command_queue_desc_t *queue)
      : context_(context), device_(device), engine_(std::in_place, device, queue), ordinal_(engine_->ordinal()) {}

  ze_context_handle_t context() const { return context_; }
  uint32_t ordinal() const { return ordinal_; }
  bool isImmediate() const { return engine_.has_value(); }
  DeviceObject &device() const { return device_; }

  void requireOpen() const;
  void append(const Dependencies &dependencies, std::function<void(Stream &)> action);
  /// For an action that calls `drain`.
  void appendDraining(const Dependencies &dependencies, std::function<void(Stream &)> action);
  /// Runs regular lists as part of an immediate one.
  void appendLists(const Dependencies &dependencies, std::span<const ze_command_list_handle_t> lists);
  /// Whether all that was appended to an immediate list is done within the timeout.
  bool synchronize(uint64_t timeout);
  void close();
  void reset();

  /// Refuses a list that cannot be executed on the device.
  std::span<const Command> commandsFor(const DeviceObject &device) const;

private:
  void add(const Dependencies &dependencies, Command command);
  void submit(std::span<const Command> commands);

  ze_context_handle_t context_;
  DeviceObject &device_;
  std::optional<Engine> engine_;
  uint32_t ordinal_;
  std::vector<Command> commands_;
  bool isClosed_ = false;

  /// A program that polls keeps waiting for the same signal, until it appends more.
  struct End {
    std::mutex mutex;
    std::shared_ptr<Signal> signal;
    uint64_t appended = 0;
  };
  PerProcess<End> end_;
  std::atomic<uint64_t> appended_ = 0;
};

} // namespace krn::driver::api
