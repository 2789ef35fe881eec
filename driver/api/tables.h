// The loader's tables that have entries. A slot left null answers ZE_RESULT_ERROR_UNSUPPORTED_FEATURE.
#pragma once

#include "driver/api/entry.h"

#include <level_zero/ze_ddi.h>

namespace krn::driver::api {

/// The version of the API for which the loader asked for the tables.
inline ze_api_version_t loaderVersion = ZE_API_VERSION_1_0;

/// Fills a slot that came with version 1.`since`, and which only a loader of that version has.
template <typename Function>
void fillLater(void *slot, uint32_t since, Function *entry) {
  if (ZE_MINOR_VERSION(loaderVersion) >= since)
    *static_cast<Function **>(slot) = entry;
}

template <Name EntryPoint, auto Body, typename Result, typename... Arguments>
constexpr auto guardedLike(Result (*)(Arguments...)) {
  return guarded<EntryPoint, Body, Arguments...>;
}

/// Like KRN_ENTRY, for a later call. Debian 12's headers do not name its slot, which lies `distance` after the last
/// that they do.
#define KRN_LATER_ENTRY(lastSlot, distance, since, name, body)                                                         \
  fillLater(&(lastSlot) + (distance), since, guardedLike<#name, body>(body))

/// ze_command_list_exp_dditable_t, which came with version 1.9.
struct CommandListExpTable {
  void *pfnCreateCloneExp;
};

void fill(ze_global_dditable_t &table);
void fill(ze_driver_dditable_t &table);
void fill(ze_device_dditable_t &table);
void fill(ze_context_dditable_t &table);
void fill(ze_mem_dditable_t &table);
void fill(ze_image_dditable_t &table);
void fill(ze_image_exp_dditable_t &table);
void fill(ze_sampler_dditable_t &table);
void fill(ze_event_pool_dditable_t &table);
void fill(ze_event_dditable_t &table);
void fill(ze_fence_dditable_t &table);
void fill(ze_command_queue_dditable_t &table);
void fill(ze_module_dditable_t &table);
void fill(ze_module_build_log_dditable_t &table);
void fill(ze_kernel_dditable_t &table);
void fill(ze_kernel_exp_dditable_t &table);

void fill(CommandListExpTable &table);
void fill(ze_command_list_dditable_t &table);
/// The parts of it that other files hold.
void fillCopies(ze_command_list_dditable_t &table);
void fillLaunches(ze_command_list_dditable_t &table);

} // namespace krn::driver::api
