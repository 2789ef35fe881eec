// The commands that launch kernels. Each takes the kernel's arguments and shape as they are when it is appended.
#include "driver/api/command_list.h"
#include "driver/api/kernel.h"
#include "driver/api/memory.h"
#include "driver/api/profile.h"
#include "driver/api/tables.h"

namespace krn::driver::api {
namespace {

/// Returns whether there is anything to run.
bool setGroupCount(LaunchRequest &launch, const ze_group_count_t &count, const DeviceInfo &device) {
  launch.groupCount = {count.groupCountX, count.groupCountY, count.groupCountZ};
  for (size_t i = 0; i < 3; ++i)
    if (launch.groupCount[i] > device.maxGroupCount[i])
      throw Error(ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION,
                  "there are " + std::to_string(launch.groupCount[i]) + " groups in dimension " + std::to_string(i) +
                      ", but the device allows " + std::to_string(device.maxGroupCount[i]));
  return std::ranges::count(launch.groupCount, 0U) == 0;
}

/// A profile times each launch alone, by the host's clock.
void run(Stream &stream, const LoadedKernel &kernel, const LaunchRequest &launch) {
  if (!isProfiling())
    return stream.launch(*kernel.native, launch);
  drain(stream);
  const auto start = std::chrono::steady_clock::now();
  stream.launch(*kernel.native, launch);
  drain(stream);
  recordSpan("launch", kernel.info.name, start);
}

void appendLaunch(ze_command_list_handle_t handle, ze_kernel_handle_t kernel, const ze_group_count_t *count,
                  ze_event_handle_t signal, uint32_t waitCount, ze_event_handle_t *waits) {
  CommandList &list = CommandList::of(handle);
  LaunchRequest launch = Kernel::of(kernel).prepareLaunch(list.device());
  if (!setGroupCount(launch, *nonNull(count), list.device().info()))
    return list.append({signal, waitCount, waits}, {});
  auto action = [loaded = Kernel::of(kernel).loaded(), launch = std::move(launch)](Stream &stream) {
    run(stream, *loaded, launch);
  };
  if (isProfiling())
    return list.appendDraining({signal, waitCount, waits}, std::move(action));
  list.append({signal, waitCount, waits}, std::move(action));
}

void appendCooperativeLaunch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, const ze_group_count_t *count,
                             ze_event_handle_t signal, uint32_t waitCount, ze_event_handle_t *waits) {
  CommandList::of(list).device().requireCooperative();
  appendLaunch(list, kernel, count, signal, waitCount, waits);
}

void appendIndirectLaunch(ze_command_list_handle_t handle, ze_kernel_handle_t kernel, const ze_group_count_t *place,
                          ze_event_handle_t signal, uint32_t waitCount, ze_event_handle_t *waits) {
  CommandList &list = CommandList::of(handle);
  const DeviceObject &device = list.device();
  checkAccess(device, place, sizeof *place);
  auto action = [&device, place, loaded = Kernel::of(kernel).loaded(),
                 prepared = Kernel::of(kernel).prepareLaunch(device)](Stream &stream) {
    ze_group_count_t count{};
    drain(stream); // A copy between two places on the host need not wait for the stream.
    stream.copy(&count, place, {.width = sizeof count});
    drain(stream);
    if (LaunchRequest launch = prepared; setGroupCount(launch, count, device.info()))
      run(stream, *loaded, launch);
  };
  list.appendDraining({signal, waitCount, waits}, std::move(action));
}

} // namespace

void fillLaunches(ze_command_list_dditable_t &table) {
  KRN_ENTRY(table, CommandList, AppendLaunchKernel, appendLaunch);
  KRN_ENTRY(table, CommandList, AppendLaunchCooperativeKernel, appendCooperativeLaunch);
  KRN_ENTRY(table, CommandList, AppendLaunchKernelIndirect, appendIndirectLaunch);
}

} // namespace krn::driver::api
