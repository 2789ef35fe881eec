// The exceptions that the library throws. It never exits and never prints.
#pragma once

#include <krn/api.h>

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace krn {

/// The base of the others. By itself, a request that cannot be met, such as an argument of the wrong type.
class KRN_API Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// A program was refused. `what()` has every message, with its source line and a caret.
class KRN_API CompileError : public Error {
public:
  struct Message {
    enum class Kind { Note, Warning, Error };
    Kind kind = Kind::Error;
    std::string file;
    unsigned line = 0, column = 0; ///< From 1; 0 when the message is about no place.
    std::string text;
  };

  CompileError(const std::string &rendered, std::vector<Message> messages)
      : Error(rendered), messages_(std::move(messages)) {}
  const std::vector<Message> &messages() const { return messages_; }

private:
  std::vector<Message> messages_;
};

/// A Level Zero call failed. `what()` names the call and its result.
class KRN_API DriverError : public Error {
public:
  DriverError(const char *call, uint32_t result, const std::string &detail = {});
  const char *call() const { return call_; }
  uint32_t result() const { return result_; } ///< A ze_result_t.

private:
  const char *call_;
  uint32_t result_;
};

/// An `assert` or a run-time check failed in a kernel. The device stays usable.
class KRN_API KernelFault : public Error {
public:
  KernelFault(const std::string &what, std::array<uint64_t, 3> workItem) : Error(what), workItem_(workItem) {}
  /// The global id of one work-item that failed.
  const std::array<uint64_t, 3> &workItem() const { return workItem_; }

private:
  std::array<uint64_t, 3> workItem_;
};

} // namespace krn
