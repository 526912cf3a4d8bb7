#include "profiler.h"

#include <stddef.h>

static void (*the_watcher)(const char*, const char*);

void profiler_watch(void (*watcher)(const char* event, const char* name)) { the_watcher = watcher; }

void profiler_report(const char* event, const char* name) {
  if (the_watcher != NULL) the_watcher(event, name);
}

int roctxRangePushA(const char* name) {
  profiler_report("begin", name);
  return 0;
}

int roctxRangePop(void) {
  profiler_report("end", "");
  return 0;
}

#if __has_include(<nvtx3/nvToolsExt.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

/* What NVTX calls in the library that NVTX_INJECTION64_PATH names. */
int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_export_table) {
  const NvtxExportTableCallbacks* callbacks = get_export_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table = NULL;
  unsigned size = 0;
  if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size)) return 0;
  *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)roctxRangePushA;
  *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)roctxRangePop;
  return 1;
}
#endif
