// What every public header needs.
#pragma once

#if __cplusplus < 202002L
#error "krn needs C++20: compile with -std=c++20"
#endif

/// Marks what libkrn.so exports.
#define KRN_API __attribute__((visibility("default")))

/// The insides of the library. Programs must not name anything in here.
namespace krn::runtime {
struct Access;
struct Allocation;
struct Command;
struct ImageState;
struct RecordingState;
class DeviceState;
class KernelState;
class ProgramState;
class Submitter;
class Timeline;
} // namespace krn::runtime
