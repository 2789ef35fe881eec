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
  explicit CommandList(DeviceObject &device) : device_(device) {}
  CommandList(DeviceObject &device, const ze_command_queue_desc_t *queue)
      : device_(device), engine_(std::in_place, device, queue) {}

  DeviceObject &device() const { return device_; }

  void requireOpen() const;
  void append(const Dependencies &dependencies, std::function<void(Stream &)> action);
  /// For an action that calls `drain`.
  void appendDraining(const Dependencies &dependencies, std::function<void(Stream &)> action);
  void close();
  void reset();

  /// Refuses a list that cannot be executed on the device.
  std::span<const Command> commandsFor(const DeviceObject &device) const;

private:
  void add(const Dependencies &dependencies, Command command);

  DeviceObject &device_;
  std::optional<Engine> engine_;
  std::vector<Command> commands_;
  bool isClosed_ = false;
};

} // namespace krn::driver::api
