// Surviving exit() in one thread while another is inside krn. exit() destroys the static objects of LLVM, of the SPIR-V
// translator and of Level Zero's loader, so it first waits for the threads that use them and keeps others out.
#pragma once

#include "support/fork.h"

namespace krn {

/// The scope of a compilation. exit() and fork() wait for its end. Once exit() has begun, a thread that wants to
/// compile sleeps instead; if the process lives on, perhaps because it is joining that thread, the constructor throws.
class Compiling {
public:
  Compiling();
  Compiling(const Compiling &) = delete;
  Compiling &operator=(const Compiling &) = delete;
  ~Compiling();

  struct Gate {
    void (*enter)(), (*leave)();
  };
  /// libkrn and the driver each have a copy of this code. If both kept threads out, the driver could stop a thread that
  /// libkrn is waiting for, so the driver uses libkrn's gate when there is one.
  static const Gate &ownGate();
  static void useGate(const Gate &gate);
  /// For a compilation that has loaded a compiler with dlopen, whose static objects would otherwise be destroyed before
  /// exit() waits.
  static void precedeLoadedLibraries();

private:
  const Gate &gate_;
};

/// The scope of loading drivers. Their static objects are built after every handler of ours, so exit() can be made to
/// wait for this only on the thread that loaded krn, which is usually the main thread.
class LoadingDrivers {
public:
  LoadingDrivers();

private:
  Compiling compiling_;
  std::lock_guard<std::mutex> lock_;
};

/// The scope of calls to Level Zero's loader. These may last as long as a kernel runs, so exit() waits only briefly,
/// and a thread that reaches such a scope later sleeps until the process ends.
class CallingLoader {
public:
  CallingLoader();
  CallingLoader(const CallingLoader &) = delete;
  CallingLoader &operator=(const CallingLoader &) = delete;
  ~CallingLoader();

  /// False once the loader may have been finalised. Only the exiting thread gets that far: when krn was opened with
  /// dlopen, the host's earlier static objects outlive the loader's.
  static bool isPossible();
};

} // namespace krn
