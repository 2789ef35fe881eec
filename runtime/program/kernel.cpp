// Everything about a kernel is worked out at first need: a program may have hundreds, and launch one.

#include "runtime/program/kernel.h"

#include "codegen/reflection.h"
#include "runtime/device/device.h"
#include "runtime/program/program_cache.h"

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

DeviceCode &KernelState::on(const std::shared_ptr<DeviceState> &device,
                            llvm::function_ref<std::unique_ptr<DeviceCode>()> make) {
  std::lock_guard lock(mutex_);
  for (const auto &code : codes_)
    if (code->device == device)
      return *code;
  if (device->isAdopted) // its owner may destroy the context as soon as it has dropped its own handles
    forgetProgram(program);
  return *codes_.emplace_back(make());
}

std::string KernelState::explain() {
  std::lock_guard lock(mutex_);
  std::string text;
  for (const auto &code : codes_)
    text += code->explain();
  return text;
}

} // namespace krn::runtime

namespace krn {

const KernelInfo &Kernel::info() const { return state_->info; }
std::string Kernel::explain() const { return state_->explain(); }

} // namespace krn
