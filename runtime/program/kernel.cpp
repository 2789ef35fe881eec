// Everything about a kernel is worked out at first need: a program may have hundreds, and launch one.

#include "runtime/program/kernel.h"

#include "codegen/reflection.h"
#include "ir/clone.h"
#include "passes/launch/uneven_groups.h"
#include "runtime/device/access.h"
#include "runtime/device/device.h"
#include "runtime/program/program_cache.h"

namespace krn::runtime {

KernelState::KernelState(const ProgramState &program, const ir::Function &function)
    : program(program), function(&function), info(signatureOf(function)) {}

KernelState::KernelState(const ProgramState &program, const codegen::KernelDescription &description)
    : program(program), function(nullptr), info(signatureOf(description)) {
  summary_.parameters.assign(info.parameters.size(), {.isRead = true, .isWritten = true});
  summary_.observesGroup = summary_.followsStoredPointers = summary_.prints = true;
  summary_.usesWorkDim = description.usesWorkDim;
}

KernelState::~KernelState() = default;

const passes::KernelSummary &KernelState::summary() {
  if (function)
    std::call_once(hasSummary_, [&] { summary_ = passes::summarise(*function); });
  return summary_;
}

bool KernelState::usesVariables() const {
  return program.hasVariables && (!function || hasGlobalVariables(*ir::cloneModule(*program.parts.ir, function)));
}

bool KernelState::mayWrite(size_t parameter) {
  return !info.parameters[parameter].isReadOnly && summary().parameters[parameter].isWritten;
}

std::shared_ptr<KernelState> KernelState::forParts() {
  std::lock_guard lock(mutex_);
  if (forParts_)
    return forParts_;
  if (usesVariables())
    throw Error("kernel '" + info.name +
                "' uses program-scope variables, so its group size must divide the global size");
  const ProgramParts &own = program.parts;
  ProgramParts parts{.ir = ir::cloneModule(*own.ir, function),
                     .options = own.options,
                     .specialise = own.specialise,
                     .missingExtensions = own.missingExtensions};
  passes::answerForWholeLaunch(*parts.ir);
  return forParts_ = Access::state(makeProgram(std::move(parts)).kernel(info.name));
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
  for (KernelState *other : recompiled_)
    text += other->explain();
  return forParts_ ? text + forParts_->explain() : text;
}

std::shared_ptr<KernelState> kernelFor(const std::shared_ptr<KernelState> &kernel,
                                       const std::shared_ptr<DeviceState> &device) {
  if (device->missingExtensions == kernel->program.parts.missingExtensions)
    return kernel;
  const bool needsDoubles = !device->info.hasDoubles && kernel->summary().usesDoubles;
  std::shared_ptr<ProgramState> program;
  try {
    program = kernel->program.recompiledFor(Access::make<Device>(device));
  } catch (const CompileError &) {
    if (needsDoubles)
      throw;
    return kernel; // It was another kernel of the program that the device cannot run.
  }
  if (!program && needsDoubles)
    throw Error("kernel '" + kernel->info.name + "' uses double, which " + device->info.name +
                " does not have. Launch it from source, or compile it with -cl-ext=-cl_khr_fp64 so that constants "
                "such as 0.5 are floats");
  if (!program)
    return kernel;
  std::shared_ptr<KernelState> result = Access::state(Access::make<Program>(program).kernel(kernel->info.name));
  if (device->isAdopted) // It keeps `program`, and so code that needs the caller's context.
    forgetProgram(kernel->program);
  std::lock_guard lock(kernel->mutex_);
  if (!llvm::is_contained(kernel->recompiled_, result.get()))
    kernel->recompiled_.push_back(result.get());
  return result;
}

} // namespace krn::runtime

namespace krn {

const KernelInfo &Kernel::info() const { return state_->info; }
std::string Kernel::explain() const { return state_->explain(); }

// Through a pointer that was stored, a kernel may reach any of its buffers.
bool Kernel::mayRead(size_t parameter) const {
  return state_->summary().parameters.at(parameter).isRead || state_->summary().hasStrayPointers;
}
bool Kernel::mayWrite(size_t parameter) const {
  return state_->summary().parameters.at(parameter).isWritten || state_->summary().hasStrayPointers;
}

bool Kernel::isBrief(const Range &range) const {
  constexpr double MostInstructions = 1 << 20;
  const passes::KernelSummary &summary = state_->summary();
  auto [x, y, z] = range.global.padded();
  return state_->function && !summary.hasLoops && 1.0 * summary.instructions * x * y * z <= MostInstructions;
}

} // namespace krn
