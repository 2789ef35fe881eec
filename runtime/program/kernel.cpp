// Everything about a kernel is worked out at first need: a program may have hundreds, and launch one.

#include "runtime/launch/kernel.h"

#include "codegen/reflection.h"
#include "runtime/cache/program_cache.h"
#include "runtime/launch/dispatcher.h"

namespace krn::runtime {

KernelState::KernelState(const ProgramState &program, const ir::Function &function)
    : program(program), function(&function), info(signatureOf(function)) {}

KernelState::KernelState(const ProgramState &program, const codegen::KernelDescription &description)
    : program(program), function(nullptr), info(signatureOf(description)) {
  summary_.parameters.assign(info.parameters.size(), {.isRead = true, .isWritten = true});
  summary_.observesGroup = true;
  summary_.usesWorkDim = description.usesWorkDim;
}

KernelState::~KernelState() = default;

const passes::KernelSummary &KernelState::summary() {
  if (function)
    std::call_once(hasSummary_, [&] { summary_ = passes::summarise(*function); });
  return summary_;
}

bool KernelState::mayWrite(size_t parameter) {
  return !info.parameters[parameter].isReadOnly && summary().parameters[parameter].isWritten;
}

Dispatcher &KernelState::on(const std::shared_ptr<DeviceState> &device) {
  std::lock_guard lock(mutex_);
  for (const auto &dispatcher : dispatchers_)
    if (dispatcher->device == device)
      return *dispatcher;
  if (device->isAdopted) // its owner may destroy the context as soon as it has dropped its own handles
    forgetProgram(program);
  return *dispatchers_.emplace_back(std::make_unique<Dispatcher>(*this, device));
}

std::string KernelState::explain() {
  std::lock_guard lock(mutex_);
  std::string text;
  for (const auto &dispatcher : dispatchers_)
    text += dispatcher->explain();
  return text;
}

} // namespace krn::runtime

namespace krn {

const KernelInfo &Kernel::info() const { return state_->info; }
std::string Kernel::explain() const { return state_->explain(); }

} // namespace krn
