/* A small backend, "serial": sums and running sums of plain arrays of u32, in one loop on the host.
 * It refuses everything else. docs/plugins.md says how to build it and how to go on from here. */
#include <gpuprim/plugin.h>
#include <stdbool.h>
#include <stddef.h>

static const gpuprim_plugin_host* library;

static gpuprim_status refuse(const char* reason) {
  library->set_error(reason);
  return GPUPRIM_ERROR_UNSUPPORTED;
}

/* A newer library may send a longer struct. It means the same only if what was added is zero. */
static bool is_understood(const void* sized, size_t known_size) {
  for (uint64_t k = known_size; k < *(const uint64_t*)sized; ++k) {
    if (((const unsigned char*)sized)[k] != 0) return false;
  }
  return true;
}

static bool is_leaf(const gpuprim_function* function, uint32_t opcode, uint32_t type) {
  return function->result_count == 1 && function->node_count == 1 && function->nodes[0].opcode == opcode &&
         function->nodes[0].type == type;
}

static bool is_absent_or_number(const gpuprim_function* function) {
  return function->result_count == 0 || is_leaf(function, GPUPRIM_NODE_CONSTANT, GPUPRIM_U32) ||
         is_leaf(function, GPUPRIM_NODE_PARAM, GPUPRIM_U32);
}

static bool is_plain_sum(const gpuprim_call* call, const gpuprim_function* in, const gpuprim_operator* op,
                         const gpuprim_sink* out) {
  return is_understood(call, sizeof *call) && call->count.result_count == 0 &&
         is_leaf(in, GPUPRIM_NODE_ITEM, GPUPRIM_U32) && op->builtin[0] == GPUPRIM_BUILTIN_SUM &&
         is_leaf(&out->positions, GPUPRIM_NODE_INDEX, GPUPRIM_I64) && out->columns[0] != GPUPRIM_NO_COLUMN;
}

static uint32_t number_or_zero(const gpuprim_call* call, const gpuprim_function* function) {
  if (function->result_count == 0) return 0;
  const gpuprim_node* node = &function->nodes[0];
  return (uint32_t)(node->opcode == GPUPRIM_NODE_PARAM ? call->params[node->value] : node->value);
}

static uint32_t* item(const gpuprim_column* column, uint64_t index) {
  return (uint32_t*)(uintptr_t)(column->address + index * (uint64_t)column->stride);
}

static gpuprim_status reduce(const gpuprim_call* call, const gpuprim_reduce_operation* work) {
  if (!is_understood(work, sizeof *work) || !is_plain_sum(call, &work->in, &work->op, &work->out) ||
      !is_absent_or_number(&work->init) || !is_absent_or_number(&work->empty)) {
    return refuse("it reduces only plain arrays of u32, by their sum");
  }
  /* A backend that needs scratch would set call->scratch_bytes here. */
  if (call->prepare) return GPUPRIM_OK;

  const gpuprim_column* in = &call->columns[work->in.nodes[0].value];
  uint32_t sum = number_or_zero(call, call->length == 0 ? &work->empty : &work->init);
  for (uint64_t i = 0; i < call->length; ++i) sum += *item(in, i);
  *item(&call->columns[work->out.columns[0]], 0) = sum;
  return GPUPRIM_OK;
}

static gpuprim_status scan(const gpuprim_call* call, const gpuprim_scan_operation* work) {
  if (!is_understood(work, sizeof *work) || !is_plain_sum(call, &work->in, &work->op, &work->out) ||
      !is_absent_or_number(&work->init)) {
    return refuse("it scans only plain arrays of u32, by their sum");
  }
  if (call->prepare) return GPUPRIM_OK;

  const gpuprim_column* in = &call->columns[work->in.nodes[0].value];
  const gpuprim_column* out = &call->columns[work->out.columns[0]];
  uint32_t sum = number_or_zero(call, &work->init);
  for (uint64_t i = 0; i < call->length; ++i) {
    const uint32_t before = sum;
    sum += *item(in, i);
    *item(out, i) = work->exclusive ? before : sum;
  }
  if (work->total) *item(out, call->length) = sum;
  return GPUPRIM_OK;
}

static gpuprim_status run(uint32_t device, void* stream, uint32_t operation, gpuprim_call* call,
                          const void* description) {
  (void)device, (void)stream;
  if (operation == GPUPRIM_OPERATION_REDUCE) return reduce(call, description);
  if (operation == GPUPRIM_OPERATION_SCAN) return scan(call, description);
  return refuse("it has only reduce and scan");
}

static gpuprim_status start(uint32_t* device_count) {
  *device_count = 1;
  return GPUPRIM_OK;
}

static gpuprim_status device_info(uint32_t device, gpuprim_plugin_device_info* info) {
  (void)device;
  info->name = "One thread";
  info->incomplete = "all but sums and running sums of u32";
  info->kind = GPUPRIM_DEVICE_CPU;
  info->subgroup_width = 1;
  info->traits = GPUPRIM_TRAIT_HOST;
  return GPUPRIM_OK;
}

gpuprim_status gpuprim_plugin_entry(uint32_t newest_version, const gpuprim_plugin_host* host, gpuprim_plugin* plugin) {
  (void)newest_version; /* every library speaks version 1 */
  library = host;
  plugin->size = offsetof(gpuprim_plugin, allocate); /* a host backend's table may end after `run` */
  plugin->version = 1;
  plugin->name = "serial";
  plugin->start = start;
  plugin->device_info = device_info;
  plugin->run = run;
  return GPUPRIM_OK;
}
