// Giving a device work, and learning when it is done.
#pragma once

#include <krn/argument.h>
#include <krn/device.h>
#include <krn/program.h>

#include <chrono>
#include <functional>

namespace krn {

/// The end of one command. By default, one that has already happened.
class KRN_API Event {
public:
  Event() = default;

  /// Throws KernelFault if this command failed, or if an earlier one of its queue did and no wait has yet said so.
  void wait() const;
  bool isDone() const;
  /// Waits, and gives the time that the command took by the device's clock. Only on a timed queue.
  std::chrono::nanoseconds duration() const;
  /// Likewise, when the command started, by the host's clock.
  std::chrono::steady_clock::time_point startTime() const;

private:
  friend runtime::Access;
  std::shared_ptr<runtime::Timeline> timeline_;
  std::shared_ptr<runtime::Command> command_;
};

/// A sequence of commands with their arguments, from Queue::record.
class Recording {
  friend runtime::Access;
  explicit Recording(std::shared_ptr<runtime::RecordingState> state) : state_(std::move(state)) {}
  std::shared_ptr<runtime::RecordingState> state_;
};

struct QueueOptions {
  bool inOrder = true; ///< Otherwise only `after` and `barrier` order commands.
  bool timed = false;  ///< Events have a duration.
};

/// A variable of Queue::forEach: `{"gain", 2.0f}`.
struct Named {
  std::string_view name;
  Argument argument;
};

/// Each command is submitted at once. When the last handle to a queue or to one of its events goes, it waits for all.
class KRN_API Queue {
public:
  explicit Queue(QueueOptions options = {}) : Queue(Device::best(), options) {}
  explicit Queue(const Device &device, QueueOptions options = {});

  Device device() const;

  /// Program::compile, for short.
  Program compile(std::string_view source, const CompileOptions &options = {}) const {
    return Program::compile(source, options);
  }

  /// The elements start with unspecified values.
  template <typename T>
  Buffer<T> allocate(size_t count, MemoryKind kind = MemoryKind::Device) const {
    return Buffer<T>(allocateBytes(count, sizeof(T), kind));
  }
  template <typename T>
  Buffer<T> shared(size_t count) const {
    return allocate<T>(count, MemoryKind::Shared);
  }
  template <typename T>
  Buffer<T> host(size_t count) const {
    return allocate<T>(count, MemoryKind::Host);
  }
  /// The program's own memory as a host buffer, which it must outlive. Only where `usesHostArrays` is set.
  Buffer<std::byte> borrow(std::span<std::byte> bytes) const;
  Image image(ImageFormat format, Size size, ImageShape shape = ImageShape::Plane) const;
  /// An image whose pixels are those of a buffer, or of a host array that outlives it, each aligned to its size. An
  /// array's layers are the dimension after its last. Only where Capabilities says that images can view memory.
  Image image(ImageFormat format, Size size, ImageShape shape, const Argument &pixels, Pitches pitches = {}) const;

  /// The arguments are checked against the kernel's parameters.
  template <std::convertible_to<Argument>... Arguments>
  Event launch(const Kernel &kernel, const Range &range, Arguments &&...arguments) const {
    const std::array<Argument, sizeof...(Arguments)> list{Argument(std::forward<Arguments>(arguments))...};
    return launchList(kernel, range, list);
  }
  Event launchList(const Kernel &kernel, const Range &range, std::span<const Argument> arguments) const;
  /// Compiles what that launch would, without running it, and gives its group size: the one that the kernel
  /// sees or, if it cannot observe its group, the one that the device will run.
  Size prepare(const Kernel &kernel, const Range &range, std::span<const Argument> arguments) const;
  /// Runs OpenCL C statements once for each `i` below `count`:
  /// `forEach(n, "y[i] += gain * x[i]", {{"y", y}, {"x", x}, {"gain", 2.0f}})`.
  Event forEach(size_t count, std::string_view body, std::initializer_list<Named> variables) const;

  /// Between buffers and host arrays of the same size in bytes, or between one of those and an image.
  Event copy(const Argument &to, const Argument &from) const;
  /// Copies a box, whose width is in bytes, from the start of one buffer or host array to the start of another.
  Event copy(const Argument &to, Pitches toPitches, const Argument &from, Pitches fromPitches, Size box) const;
  template <typename T>
  Event fill(const Buffer<T> &buffer, const std::type_identity_t<T> &value) const {
    return fillBytes(buffer, std::as_bytes(std::span(&value, 1)));
  }
  /// Repeats the pattern over a buffer or a host array.
  Event fillBytes(const Argument &array, std::span<const std::byte> pattern) const;
  /// Waits for the queue, and calls `use` with the elements of any kind of buffer as a std::span<T>. What it writes is
  /// in the buffer when this returns.
  template <typename T, std::invocable<std::span<T>> Use>
  void map(const Buffer<T> &buffer, Use &&use) const {
    mapBytes(buffer, [&](void *bytes) { use(std::span(static_cast<T *>(bytes), buffer.size())); });
  }

  /// A handle to this queue whose commands also wait for `events`, of any queue and device:
  /// `queue.after({a, b}).launch(...)`.
  Queue after(std::vector<Event> events) const;
  /// Later commands wait for all earlier ones.
  Event barrier() const;
  /// Waits for every command so far, and throws the first KernelFault that no wait has yet reported.
  void wait() const;

  /// Calls `commands` with a queue that records, in order, what it is given. Its events have already happened.
  Recording record(const std::function<void(const Queue &)> &commands) const;
  /// Waits until the commands before it have ended, then submits the whole recording.
  Event replay(const Recording &recording) const;

private:
  friend runtime::Access;
  explicit Queue(std::shared_ptr<runtime::Submitter> state) : state_(std::move(state)) {}
  Memory allocateBytes(size_t count, size_t elementBytes, MemoryKind kind) const;
  void mapBytes(const Memory &memory, const std::function<void(void *)> &use) const;

  std::shared_ptr<runtime::Submitter> state_;
  std::vector<Event> after_;
};

} // namespace krn
