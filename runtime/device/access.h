// The library's way into the private parts of its public classes.
#pragma once

#include <krn/queue.h>

namespace krn::runtime {

/// An Argument, opened up.
struct Operand {
  Argument::Kind kind;
  ElementType type;
  size_t bytes = 0;
  void *address = nullptr; ///< Of a value, of memory or of a host array.
  bool isConst = false;
  bool isWhole = false; ///< Of a host array: it is a whole allocation, and no part of a larger array.
  const std::shared_ptr<Allocation> *allocation = nullptr; ///< Of memory that is not empty.
  const std::shared_ptr<ImageState> *image = nullptr;
  const Sampler *sampler = nullptr;

  bool isArray() const { return kind == Argument::Kind::Memory || kind == Argument::Kind::HostArray; }
  uintptr_t begin() const { return reinterpret_cast<uintptr_t>(address); }
  uintptr_t end() const { return begin() + bytes; }
  bool overlaps(const Operand &other) const { return begin() < other.end() && other.begin() < end(); }
};

struct Access {
  /// For Device, Image, Kernel, Program, Queue and Recording.
  template <typename Handle>
  static const auto &state(const Handle &handle) {
    return handle.state_;
  }
  template <typename Handle, typename State>
  static Handle make(std::shared_ptr<State> state) {
    return Handle(std::move(state));
  }

  static std::span<const Event> waitList(const Queue &queue) { return queue.after_; }
  static const std::shared_ptr<Timeline> &timeline(const Event &event) { return event.timeline_; }
  static const std::shared_ptr<Command> &command(const Event &event) { return event.command_; }
  static Event makeEvent(std::shared_ptr<Timeline> timeline, std::shared_ptr<Command> command) {
    Event event;
    event.timeline_ = std::move(timeline);
    event.command_ = std::move(command);
    return event;
  }

  static Memory makeMemory(std::shared_ptr<Allocation> allocation, void *address, size_t bytes) {
    Memory memory;
    memory.allocation_ = std::move(allocation);
    memory.address_ = static_cast<std::byte *>(address);
    memory.bytes_ = bytes;
    return memory;
  }

  static Operand open(const Argument &argument) {
    Operand operand{argument.kind_, argument.type_, argument.bytes_, nullptr, argument.isConst_, argument.isWhole_};
    if (argument.kind_ == Argument::Kind::Memory) {
      const auto &memory = *static_cast<const Memory *>(argument.object_);
      operand.address = memory.address_;
      operand.allocation = memory.allocation_ ? &memory.allocation_ : nullptr;
    } else if (argument.kind_ == Argument::Kind::Image) {
      operand.image = &static_cast<const Image *>(argument.object_)->state_;
    } else if (argument.kind_ == Argument::Kind::Sampler) {
      operand.sampler = static_cast<const Sampler *>(argument.object_);
    } else {
      operand.address = const_cast<void *>(argument.object_);
    }
    return operand;
  }
};

} // namespace krn::runtime
