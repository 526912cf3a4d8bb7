/* A stand-in for profilers: an NVTX tool, a ROCTX library and a Vulkan layer, which all report to one watcher. */
#ifndef GPUPRIM_TESTS_TRACE_PROFILER_H
#define GPUPRIM_TESTS_TRACE_PROFILER_H

#ifdef __cplusplus
extern "C" {
#endif

/* The watcher gets ("begin", a name) and ("end", ""), and from Vulkan also ("dispatch", "") and ("finish", "") for the
 * end of a command buffer. */
void profiler_watch(void (*watcher)(const char* event, const char* name));
void profiler_report(const char* event, const char* name);

#ifdef __cplusplus
}
#endif

#endif
