// The functions through which the loader finds the driver.
#include "driver/api/tables.h"

namespace {

/// Later versions only add slots at the ends of the tables, and the loader has zeroed them.
ze_result_t checkRequest(ze_api_version_t version, const void *table) {
  if (!table)
    return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  const bool hasOurSlots = ZE_MAJOR_VERSION(version) == 1 && version >= ZE_API_VERSION_1_3;
  return hasOurSlots ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
}

template <typename Table>
ze_result_t answer(ze_api_version_t version, Table *table) {
  const ze_result_t result = checkRequest(version, table);
  if (result == ZE_RESULT_SUCCESS) {
    krn::driver::api::loaderVersion = version;
    krn::driver::api::fill(*table);
  }
  return result;
}

} // namespace

#define KRN_TABLE(Name, name)                                                                                          \
  ze_result_t ZE_APICALL zeGet##Name##ProcAddrTable(ze_api_version_t version, ze_##name##_dditable_t *table) {         \
    return answer(version, table);                                                                                     \
  }

KRN_TABLE(Global, global)
KRN_TABLE(Driver, driver)
KRN_TABLE(Device, device)
KRN_TABLE(Context, context)
KRN_TABLE(Mem, mem)
KRN_TABLE(Image, image)
KRN_TABLE(ImageExp, image_exp)
KRN_TABLE(Sampler, sampler)
KRN_TABLE(EventPool, event_pool)
KRN_TABLE(Event, event)
KRN_TABLE(Fence, fence)
KRN_TABLE(CommandQueue, command_queue)
KRN_TABLE(CommandList, command_list)
KRN_TABLE(Module, module)
KRN_TABLE(ModuleBuildLog, module_build_log)
KRN_TABLE(Kernel, kernel)
KRN_TABLE(KernelExp, kernel_exp)

// Newer headers declare this function with a type that Debian 12's lack.
ZE_DLLEXPORT ze_result_t ZE_APICALL getCommandListExpTable(
    ze_api_version_t, krn::driver::api::CommandListExpTable *) asm("zeGetCommandListExpProcAddrTable");
ze_result_t ZE_APICALL getCommandListExpTable(ze_api_version_t version, krn::driver::api::CommandListExpTable *table) {
  return answer(version, table);
}

ze_result_t ZE_APICALL zeGetPhysicalMemProcAddrTable(ze_api_version_t version, ze_physical_mem_dditable_t *table) {
  return checkRequest(version, table);
}

ze_result_t ZE_APICALL zeGetVirtualMemProcAddrTable(ze_api_version_t version, ze_virtual_mem_dditable_t *table) {
  return checkRequest(version, table);
}

// The loader drops a driver that lacks a table for tools (zet) or system management (zes), though it may be empty.
#define KRN_EMPTY_TABLE(prefix, Name)                                                                                  \
  extern "C" ZE_DLLEXPORT ze_result_t ZE_APICALL prefix##Get##Name##ProcAddrTable(ze_api_version_t version,            \
                                                                                  void *table) {                       \
    return checkRequest(version, table);                                                                               \
  }

KRN_EMPTY_TABLE(zet, Device)
KRN_EMPTY_TABLE(zet, Context)
KRN_EMPTY_TABLE(zet, CommandList)
KRN_EMPTY_TABLE(zet, Module)
KRN_EMPTY_TABLE(zet, Kernel)
KRN_EMPTY_TABLE(zet, MetricGroup)
KRN_EMPTY_TABLE(zet, Metric)
KRN_EMPTY_TABLE(zet, MetricStreamer)
KRN_EMPTY_TABLE(zet, MetricQueryPool)
KRN_EMPTY_TABLE(zet, MetricQuery)
KRN_EMPTY_TABLE(zet, TracerExp)
KRN_EMPTY_TABLE(zet, Debug)
KRN_EMPTY_TABLE(zes, Driver)
KRN_EMPTY_TABLE(zes, Device)
KRN_EMPTY_TABLE(zes, Scheduler)
KRN_EMPTY_TABLE(zes, PerformanceFactor)
KRN_EMPTY_TABLE(zes, Power)
KRN_EMPTY_TABLE(zes, Frequency)
KRN_EMPTY_TABLE(zes, Engine)
KRN_EMPTY_TABLE(zes, Standby)
KRN_EMPTY_TABLE(zes, Firmware)
KRN_EMPTY_TABLE(zes, Memory)
KRN_EMPTY_TABLE(zes, FabricPort)
KRN_EMPTY_TABLE(zes, Temperature)
KRN_EMPTY_TABLE(zes, Psu)
KRN_EMPTY_TABLE(zes, Fan)
KRN_EMPTY_TABLE(zes, Led)
KRN_EMPTY_TABLE(zes, Ras)
KRN_EMPTY_TABLE(zes, Diagnostics)
