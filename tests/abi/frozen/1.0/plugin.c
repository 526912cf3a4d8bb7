/* A plugin of 1.0, "frozen", with a device that is not the host, so that the library needs its whole table.
 * It refuses whatever 1.0 does not know, cuts the rest to the sizes of 1.0, and has the CPU plugin compute that.
 * It prints each operation that it runs. */
#include <dlfcn.h>
#include <gpuprim/plugin.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const gpuprim_plugin_host* library;
static gpuprim_plugin cpu = {sizeof cpu};

static gpuprim_status fail(gpuprim_status status, const char* reason) {
  library->set_error(reason);
  return status;
}

/* ------------------------------------------------------------------------------------------------ Operations */

/* A description's size, and the offsets of the functions in it, up to a 0. An operator and a sink start with one. */
typedef struct Shape {
  uint64_t size;
  size_t functions[16];
} Shape;

#define TYPE(name) gpuprim_##name##_operation
#define AT(name, member) offsetof(TYPE(name), member)
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a member's name. */
#define OUTLET(name, member) AT(name, member.sink), AT(name, member.first), AT(name, member.room)
#define SHAPE(name, ...)                \
  {                                     \
    sizeof(TYPE(name)), { __VA_ARGS__ } \
  }

#define ADJACENT SHAPE(adjacent, AT(adjacent, in), AT(adjacent, combine), AT(adjacent, edge), AT(adjacent, out))
#define REDUCE                                                                                        \
  SHAPE(reduce, AT(reduce, in), AT(reduce, op), AT(reduce, init), AT(reduce, empty), AT(reduce, out), \
        AT(reduce, finish))
#define SCAN SHAPE(scan, AT(scan, in), AT(scan, op), AT(scan, init), AT(scan, out))
#define SORT SHAPE(sort, AT(sort, in), AT(sort, out), AT(sort, spare))

static const Shape shapes[] = {
    [GPUPRIM_OPERATION_MAP] = SHAPE(map, AT(map, in), AT(map, out)),
    [GPUPRIM_OPERATION_SCATTER] =
        SHAPE(scatter, AT(scatter, in), AT(scatter, target), AT(scatter, out), AT(scatter, out_count), AT(scatter, op)),
    [GPUPRIM_OPERATION_SWAP] = SHAPE(swap, AT(swap, a), AT(swap, b)),
    [GPUPRIM_OPERATION_ADJACENT] = ADJACENT,
    [GPUPRIM_OPERATION_REDUCE] = REDUCE,
    [GPUPRIM_OPERATION_SCAN] = SCAN,
    [GPUPRIM_OPERATION_SORT] = SORT,
    [GPUPRIM_OPERATION_EXACT_SUM] = SHAPE(exact_sum, AT(exact_sum, in), AT(exact_sum, init), AT(exact_sum, out)),
    [GPUPRIM_OPERATION_FIND] = SHAPE(find, AT(find, passes), AT(find, index)),
    [GPUPRIM_OPERATION_COMPACT] =
        SHAPE(compact, AT(compact, in), AT(compact, way), AT(compact, same), AT(compact, result), AT(compact, counts),
              OUTLET(compact, outlets[0]), OUTLET(compact, outlets[1]), OUTLET(compact, outlets[2])),
    [GPUPRIM_OPERATION_REDUCE_RUNS] =
        SHAPE(reduce_runs, AT(reduce_runs, keys), AT(reduce_runs, same), AT(reduce_runs, head), AT(reduce_runs, in),
              AT(reduce_runs, op), AT(reduce_runs, init), AT(reduce_runs, finish), AT(reduce_runs, count),
              OUTLET(reduce_runs, heads), OUTLET(reduce_runs, totals)),
    [GPUPRIM_OPERATION_MERGE] = SHAPE(merge, AT(merge, a), AT(merge, b), AT(merge, b_count), AT(merge, less),
                                      AT(merge, count), OUTLET(merge, out)),
    [GPUPRIM_OPERATION_MERGE_SORT] =
        SHAPE(merge_sort, AT(merge_sort, in), AT(merge_sort, less), AT(merge_sort, out), AT(merge_sort, spare)),
    [GPUPRIM_OPERATION_SEARCH] = SHAPE(search, AT(search, queries), AT(search, sorted), AT(search, sorted_count),
                                       AT(search, less), AT(search, lower), AT(search, upper)),
    [GPUPRIM_OPERATION_HISTOGRAM] = SHAPE(histogram, AT(histogram, in), AT(histogram, bin), AT(histogram, counts)),
    [GPUPRIM_OPERATION_NTH] = SHAPE(nth, AT(nth, in), AT(nth, rank), AT(nth, value), AT(nth, index)),
    [GPUPRIM_OPERATION_SEGMENT_ADJACENT] = ADJACENT,
    [GPUPRIM_OPERATION_SEGMENT_REDUCE] = REDUCE,
    [GPUPRIM_OPERATION_SEGMENT_SCAN] = SCAN,
    [GPUPRIM_OPERATION_SEGMENT_SORT] = SORT,
    [GPUPRIM_OPERATION_EXPAND] = SHAPE(expand, AT(expand, result), AT(expand, out)),
    [GPUPRIM_OPERATION_TOP_K] = SHAPE(top_k, AT(top_k, in), AT(top_k, values), AT(top_k, indices)),
};

static const Shape call_shape = {sizeof(gpuprim_call), {offsetof(gpuprim_call, count)}};
static const Shape segments_shape = {
    sizeof(gpuprim_plugin_segments),
    {offsetof(gpuprim_plugin_segments, count), offsetof(gpuprim_plugin_segments, offset),
     offsetof(gpuprim_plugin_segments, begin), offsetof(gpuprim_plugin_segments, fault)}};

static bool is_known(const gpuprim_node* node) {
  /* Opcodes come in groups that start at multiples of 16. */
  static const uint32_t last_of_group[] = {GPUPRIM_NODE_LOAD,        GPUPRIM_NODE_SELECT, GPUPRIM_NODE_MAX,
                                           GPUPRIM_NODE_BIT_REVERSE, GPUPRIM_NODE_LE,     GPUPRIM_NODE_ATAN2};
  const bool is_opaque = (uint8_t)node->type == (uint8_t)GPUPRIM_OPAQUE(1);
  return node->opcode <= GPUPRIM_NODE_ATAN2 && node->opcode <= last_of_group[node->opcode / 16] &&
         (node->type <= GPUPRIM_F64 || is_opaque) && node->reserved == 0;
}

/* Copies what 1.0 has of `sized`, unless that would lose something. */
static bool cut(const void* sized, const Shape* shape, void* copy) {
  const uint64_t size = *(const uint64_t*)sized;
  if (size < shape->size) return false;
  for (uint64_t k = shape->size; k < size; ++k) {
    if (((const char*)sized)[k] != 0) return false;
  }
  for (const size_t* offset = shape->functions; *offset != 0; ++offset) {
    const gpuprim_function* function = (const void*)((const char*)sized + *offset);
    for (uint32_t k = 0; k < function->node_count; ++k) {
      if (!is_known(&function->nodes[k])) return false;
    }
  }
  *(uint64_t*)memcpy(copy, sized, shape->size) = shape->size;
  return true;
}

static gpuprim_status run(uint32_t device, void* stream, uint32_t operation, gpuprim_call* call,
                          const void* description) {
  (void)stream;
  uint64_t known_description[128];
  gpuprim_call known_call;
  gpuprim_plugin_segments known_segments;
  if (operation >= sizeof shapes / sizeof *shapes || shapes[operation].size == 0 ||
      !cut(description, &shapes[operation], known_description) || !cut(call, &call_shape, &known_call) ||
      (call->segments != NULL && !cut(call->segments, &segments_shape, &known_segments))) {
    return fail(GPUPRIM_ERROR_UNSUPPORTED, "that is not an operation of 1.0");
  }
  if (call->segments != NULL) known_call.segments = &known_segments;
  known_call.scratch.host = (void*)(uintptr_t)call->scratch.address;
  const gpuprim_status status = cpu.run(device, NULL, operation, &known_call, known_description);
  call->scratch_bytes = known_call.scratch_bytes;
  if (!call->prepare) printf("operation %u\n", (unsigned)operation);
  return status;
}

/* ---------------------------------------------------------------------------------------------------- Memory */

static void* bytes_at(const gpuprim_memory* memory) { return (void*)(uintptr_t)memory->address; }

static gpuprim_status allocate(uint32_t device, uint32_t kind, uint64_t bytes, gpuprim_memory* memory) {
  (void)device;
  void* block = NULL;
  if (kind > GPUPRIM_MEMORY_PINNED) return fail(GPUPRIM_ERROR_UNSUPPORTED, "that is not a kind of memory of 1.0");
  if (posix_memalign(&block, GPUPRIM_SCRATCH_ALIGNMENT, bytes) != 0) return fail(GPUPRIM_ERROR_MEMORY, "it is full");
  *memory = (gpuprim_memory){block, (uintptr_t)block, kind == GPUPRIM_MEMORY_PINNED ? block : NULL};
  return GPUPRIM_OK;
}

static void deallocate(uint32_t device, uint32_t kind, const gpuprim_memory* memory) {
  (void)device, (void)kind;
  free(memory->handle);
}

static gpuprim_status wrap_memory(uint32_t device, void* native, uint64_t offset, uint64_t bytes,
                                  gpuprim_memory* memory) {
  (void)device, (void)bytes;
  *memory = (gpuprim_memory){.address = (uintptr_t)native + offset};
  return GPUPRIM_OK;
}

static gpuprim_status download(uint32_t device, void* stream, void* to, const gpuprim_memory* from, uint64_t bytes) {
  (void)device, (void)stream;
  memcpy(to, bytes_at(from), bytes);
  return GPUPRIM_OK;
}

static gpuprim_status copy(uint32_t device, void* stream, const gpuprim_memory* to, const gpuprim_memory* from,
                           uint64_t bytes) {
  return download(device, stream, bytes_at(to), from, bytes);
}

static gpuprim_status upload(uint32_t device, void* stream, const gpuprim_memory* to, const void* from,
                             uint64_t bytes) {
  return copy(device, stream, to, &(gpuprim_memory){.address = (uintptr_t)from}, bytes);
}

/* ---------------------------------------------------------------------------------------- Streams and events
 *
 * Work is done when it is enqueued, so a stream and an event are each only a token, which must come back as it went. */

static char stream_token, event_token;

static gpuprim_status require(bool tokens_are_right) {
  return tokens_are_right ? GPUPRIM_OK : fail(GPUPRIM_ERROR_INTERNAL, "that is not its stream or event");
}

static gpuprim_status stream_create(uint32_t device, void** stream) {
  *stream = &stream_token;
  return require(device == 0);
}

static gpuprim_status stream_wrap(uint32_t device, void* native, void** stream) {
  return native == NULL || native == &stream_token ? stream_create(device, stream) : require(false);
}

static void* stream_native(uint32_t device, void* stream) { return device == 0 ? stream : NULL; }

static gpuprim_status stream_synchronize(uint32_t device, void* stream) {
  return require(device == 0 && stream == &stream_token);
}

static gpuprim_status stream_recording(uint32_t device, void* stream, uint64_t* recording) {
  *recording = 0;
  return stream_synchronize(device, stream);
}

static gpuprim_status meet(uint32_t device, void* stream, void* event) {
  return require(device == 0 && stream == &stream_token && event == &event_token);
}

static gpuprim_status event_create(uint32_t device, uint32_t timed, void** event) {
  *event = &event_token;
  return require(device == 0 && timed <= 1);
}

static gpuprim_status event_synchronize(uint32_t device, void* event) { return meet(device, &stream_token, event); }

static gpuprim_status event_query(uint32_t device, void* event, uint32_t* reached) {
  *reached = 1;
  return event_synchronize(device, event);
}

static gpuprim_status event_elapsed(uint32_t device, void* start, void* stop, double* seconds) {
  *seconds = 0;
  return start == stop ? event_synchronize(device, stop) : require(false);
}

static void destroy(uint32_t device, void* token) { (void)device, (void)token; }

/* ----------------------------------------------------------------------------------------------------- Table */

static gpuprim_status start(uint32_t* device_count) {
  void* file = dlopen(CPU_PLUGIN, RTLD_NOW);
  if (file == NULL) return fail(GPUPRIM_ERROR_NO_DEVICE, dlerror());
  const gpuprim_plugin_entry_function entry = (gpuprim_plugin_entry_function)dlsym(file, "gpuprim_plugin_entry");
  const gpuprim_status status = entry(UINT32_MAX, library, &cpu);
  return status == GPUPRIM_OK ? cpu.start(device_count) : status;
}

static gpuprim_status device_info(uint32_t device, gpuprim_plugin_device_info* info) {
  *info = (gpuprim_plugin_device_info){sizeof *info, .name = "A GPU of 1.0", .memory_bytes = UINT64_C(1) << 32U,
                                       .kind = GPUPRIM_DEVICE_DISCRETE_GPU, .subgroup_width = 32};
  return require(device == 0);
}

gpuprim_status gpuprim_plugin_entry(uint32_t newest_version, const gpuprim_plugin_host* host, gpuprim_plugin* plugin) {
  library = host;
  if (newest_version < 1 || plugin->size < sizeof *plugin) return fail(GPUPRIM_ERROR_UNSUPPORTED, "it needs 1.0");
  /* By position, as a plugin in another language would. */
  *plugin = (gpuprim_plugin){sizeof *plugin,
                             GPUPRIM_PLUGIN_VERSION,
                             0,
                             "frozen",
                             start,
                             device_info,
                             run,
                             allocate,
                             deallocate,
                             wrap_memory,
                             upload,
                             download,
                             copy,
                             stream_create,
                             stream_wrap,
                             destroy,
                             stream_native,
                             stream_synchronize,
                             stream_recording,
                             meet,
                             event_create,
                             destroy,
                             meet,
                             event_query,
                             event_synchronize,
                             event_elapsed};
  return GPUPRIM_OK;
}
