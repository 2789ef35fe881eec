// Enqueueing a kernel: the checks that must answer now, and the work that libkrn does when the command's turn comes.
#include "opencl/entry.h"
#include "opencl/image.h"
#include "opencl/kernel.h"
#include "opencl/profile.h"
#include "opencl/queue.h"

#include <list>

namespace krn::opencl {
namespace {

using Kind = ParameterInfo::Kind;

Size sizeFrom(cl_uint rank, const size_t *numbers) {
  return !numbers    ? Size()
         : rank == 1 ? Size(numbers[0])
         : rank == 2 ? Size(numbers[0], numbers[1])
                     : Size(numbers[0], numbers[1], numbers[2]);
}

std::string textOf(const Size &size) {
  std::string text;
  for (unsigned axis = 0; axis < size.rank(); ++axis)
    text += (axis ? " x " : "") + std::to_string(size[axis]);
  return text;
}

void checkGroup(const DeviceInfo &device, const KernelInfo &kernel, const Range &range) {
  const Size &required = kernel.requiredGroupSize;
  const Box global = range.global.padded(), group = (range.group.rank() ? range.group : required).padded();
  require(!required.rank() || group == required.padded(), CL_INVALID_WORK_GROUP_SIZE);
  for (unsigned axis = 0; axis < 3; ++axis)
    require(group[axis] <= device.maxGroupSize[axis], CL_INVALID_WORK_ITEM_SIZE);
  require(group[0] * group[1] * group[2] <= device.maxGroupItems, CL_INVALID_WORK_GROUP_SIZE);
  for (unsigned axis = 0; axis < 3; ++axis)
    require(group[axis] != 0 && (kernel.allowsNonUniformGroups || global[axis] % group[axis] == 0),
            CL_INVALID_WORK_GROUP_SIZE);
}

void checkRange(const DeviceInfo &device, const KernelInfo &kernel, const Range &range) {
  int64_t items = 1;
  for (unsigned axis = 0; axis < range.global.rank(); ++axis) {
    require(range.offset[axis] <= SIZE_MAX - range.global[axis], CL_INVALID_GLOBAL_OFFSET);
    require(!__builtin_mul_overflow(items, range.global[axis], &items), CL_INVALID_GLOBAL_WORK_SIZE);
  }
  if (items != 0)
    checkGroup(device, kernel, range);
}

/// A launch with its arguments as they were when it was enqueued.
class Launch {
public:
  Launch(const KernelObject &object, const KernelObject::Code &code, const Range &range);
  Event operator()(const Queue &queue);

private:
  void recordVariant(const Queue &queue, std::span<const Argument> arguments) const;

  const DeviceObject &device_;
  Kernel kernel_;
  Range range_;
  std::vector<Setting> settings_;
  std::vector<Ref<MemoryObject>> objects_; ///< By parameter; null where there is none.
  std::vector<Bytes> buffers_;             ///< Likewise. Those of shared virtual memory are known from the start.
};

Launch::Launch(const KernelObject &object, const KernelObject::Code &code, const Range &range)
    : device_(*code.device), kernel_(code.kernel), range_(range), settings_(object.arguments),
      objects_(settings_.size()), buffers_(settings_.size()) {
  for (size_t index = 0; index < settings_.size(); ++index) {
    const Setting &setting = settings_[index];
    const Ref<MemoryObject> &memory = objects_[index] = setting.memory.lock();
    require(setting.isSet, CL_INVALID_KERNEL_ARGS);
    if (setting.svmAddress)
      buffers_[index] = object.program->context->svm.from(setting.svmAddress);
    if (memory && memory->image)
      requireSupport(device_, *memory);
    // A buffer that the program has released does no harm if the kernel never touches it.
    if ((setting.hasMemory && !memory) || (setting.svmAddress && !buffers_[index].address()))
      require(kernel_.info().parameters[index].kind != Kind::Image && !kernel_.mayRead(index) &&
                  !kernel_.mayWrite(index),
              CL_INVALID_KERNEL_ARGS);
  }
}

Event Launch::operator()(const Queue &queue) {
  std::list<KernelImage> images;
  auto argumentFor = [&](size_t index) -> Argument {
    const ParameterInfo &parameter = kernel_.info().parameters[index];
    const Setting &setting = settings_[index];
    auto use = [&] { return kernel_.mayWrite(index) ? Use::Modify : Use::Read; };
    switch (parameter.kind) {
    case Kind::Value: return Argument::value(setting.value.data(), {.bytes = parameter.type.bytes});
    case Kind::LocalPointer: return Local{setting.localBytes};
    case Kind::Sampler: return setting.sampler;
    case Kind::Image: return images.emplace_back(queue, device_, *objects_[index], use()).image();
    default:
      if (objects_[index])
        buffers_[index] = objects_[index]->storage->acquire(queue, objects_[index]->whole(), use());
      return buffers_[index].argument(parameter.type.scalar == Scalar::Struct ? 1 : parameter.type.bytes);
    }
  };
  std::vector<Argument> arguments;
  arguments.reserve(settings_.size());
  for (size_t index = 0; index < settings_.size(); ++index)
    arguments.push_back(argumentFor(index));

  if (isProfiling())
    recordVariant(queue, arguments);
  Event last = queue.launchList(kernel_, range_, arguments);
  for (const KernelImage &image : images)
    last = image.finish(queue, last);
  return last;
}

void Launch::recordVariant(const Queue &queue, std::span<const Argument> arguments) const {
  const size_t explained = kernel_.explain().size();
  const auto start = std::chrono::steady_clock::now();
  queue.prepare(kernel_, range_, arguments);
  if (const std::string explanation = kernel_.explain(); explanation.size() > explained)
    recordCompilation("compile", kernel_.info().name, start, {{"explanation", explanation}});
}

void enqueue(cl_command_type type, cl_command_queue queueHandle, cl_kernel kernelHandle, cl_uint rank,
             const size_t *offset, const size_t *global, const size_t *group, const Dependencies &dependencies) {
  CommandQueue &queue = CommandQueue::of(queueHandle);
  const KernelObject &kernel = KernelObject::of(kernelHandle);
  queue.context->requireSame(*kernel.program->context);
  const KernelObject::Code &code = kernel.codeFor(&queue.device, CL_INVALID_PROGRAM_EXECUTABLE);
  require(rank >= 1 && rank <= 3, CL_INVALID_WORK_DIMENSION);
  constexpr size_t Zeros[3] = {};
  const Range range(sizeFrom(rank, global ? global : Zeros), sizeFrom(rank, group), sizeFrom(rank, offset));
  Launch launch(kernel, code, range);
  checkRange(queue.device.info, code.kernel.info(), range);
  require(kernel.localBytes(code) <= queue.device.info.localBytes, CL_OUT_OF_RESOURCES);

  Command command{type, !queue.device.isHost() || code.kernel.isBrief(range) ? Pace::Short : Pace::Long};
  if (std::ranges::count(range.global.padded(), 0) == 0)
    command.work = std::move(launch);
  if (isProfiling())
    command.details = {{"name", kernel.info().name}, {"global", textOf(range.global)}, {"group", textOf(range.group)}};
  queue.enqueue(std::move(command), dependencies);
}

void enqueueRange(cl_command_queue queue, cl_kernel kernel, cl_uint rank, const size_t *offset, const size_t *global,
                  const size_t *group, cl_uint count, const cl_event *waits, cl_event *event) {
  enqueue(CL_COMMAND_NDRANGE_KERNEL, queue, kernel, rank, offset, global, group, {count, waits, event});
}

void enqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint count, const cl_event *waits, cl_event *event) {
  constexpr size_t One = 1;
  enqueue(CL_COMMAND_TASK, queue, kernel, 1, nullptr, &One, &One, {count, waits, event});
}

} // namespace

void addLaunchCalls(Table &table) {
  table.clEnqueueNDRangeKernel = entry<enqueueRange>;
  table.clEnqueueTask = entry<enqueueTask>;
}

} // namespace krn::opencl
