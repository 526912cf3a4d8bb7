/* gpuprim: parallel primitives for GPUs and CPUs behind one C ABI. C99; needs no vendor header.
 *
 * Conventions
 *  - A function that can fail returns a gpuprim_status, and gpuprim_last_error() says why. Nothing throws, prints or
 *    aborts. A refused call has written nothing; only GPUPRIM_ERROR_DEVICE leaves outputs unspecified.
 *  - A primitive takes a stream, its inputs, its outputs and its options. Null options mean the defaults. Options and
 *    strings are read only during the call. Other pointers may be null only where that is said.
 *  - A struct that starts with `size` is set to its own sizeof. In options, zero is the default of every field, and a
 *    flag is 0 or 1. A longer struct from a newer header is accepted while the fields that this version lacks are zero.
 *  - Handles are reference-counted. A new one has one reference, the caller's, and releasing null does nothing. Any
 *    thread may use any handle, except that a stream other than a default stream, an event and a double buffer are used
 *    by one thread at a time. A `const` array is not written by that call, but views of it may be writable.
 *  - An expression is C-like text, such as "x > p0": x is an item, i its index, a and b an operator's operands, p0...
 *    the `params` and t0[e]... the `tables`. docs/expressions.md has the language.
 *  - Queued work that meets bad data sets its stream's status word. The call has returned GPUPRIM_OK by then, and
 *    gpuprim_stream_synchronize or gpuprim_stream_check reports GPUPRIM_ERROR_DATA.
 *  - Later versions may add statuses, types and kinds.
 */
#ifndef GPUPRIM_GPUPRIM_H
#define GPUPRIM_GPUPRIM_H

#include <stdint.h>

#if UINTPTR_MAX != UINT64_MAX
#error "gpuprim needs a 64-bit host"
#endif

#define GPUPRIM_VERSION_MAJOR 1
#define GPUPRIM_VERSION_MINOR 0
#define GPUPRIM_VERSION_PATCH 0

#define GPUPRIM_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/* ---------------------------------------------------------------------------------------------------- Status */

typedef int32_t gpuprim_status;
enum {
  GPUPRIM_OK = 0,
  GPUPRIM_ERROR_ARGUMENT = 1,    /* a null, a wrong type or length, an overlap, an unknown option */
  GPUPRIM_ERROR_EXPRESSION = 2,  /* an expression does not parse or type-check */
  GPUPRIM_ERROR_UNSUPPORTED = 3, /* the device or its plugin lacks what the call needs */
  GPUPRIM_ERROR_NO_DEVICE = 4,   /* the backend or device is missing, or was lost to a fork */
  GPUPRIM_ERROR_MEMORY = 5,      /* host memory, device memory or the caller's scratch ran out */
  GPUPRIM_ERROR_COMPILE = 6,     /* a kernel could not be compiled or loaded */
  GPUPRIM_ERROR_DEVICE = 7,      /* the device or its driver failed */
  GPUPRIM_ERROR_DATA = 8,        /* queued work met an index out of range, or an output that was too small */
  GPUPRIM_ERROR_INTERNAL = 9     /* a bug in gpuprim or in a plugin */
};

/* The library's version, such as "1.0.0". */
GPUPRIM_API const char* gpuprim_version(void);

/* The constant's name, such as "GPUPRIM_ERROR_MEMORY". */
GPUPRIM_API const char* gpuprim_status_name(gpuprim_status status);

/* Why this thread's latest failed call failed; "" if none has. Valid until the thread's next failure. */
GPUPRIM_API const char* gpuprim_last_error(void);

/* ----------------------------------------------------------------------------------------------------- Types */

/* An item's type: a scalar, a record of 2 to 8 scalars, or an opaque block. It is a plain value; compare with ==. */
typedef uint64_t gpuprim_type;
enum {
  GPUPRIM_BOOL = 1, /* one byte, 0 or 1 */
  GPUPRIM_I8 = 2,
  GPUPRIM_I16 = 3,
  GPUPRIM_I32 = 4,
  GPUPRIM_I64 = 5,
  GPUPRIM_U8 = 6,
  GPUPRIM_U16 = 7,
  GPUPRIM_U32 = 8,
  GPUPRIM_U64 = 9,
  GPUPRIM_F16 = 10,
  GPUPRIM_BF16 = 11,
  GPUPRIM_F32 = 12,
  GPUPRIM_F64 = 13
};

#define GPUPRIM_MAX_FIELDS 8
#define GPUPRIM_MAX_OPAQUE_BYTES 256

/* A record of two scalars. Field k of a record is byte k of its gpuprim_type. */
#define GPUPRIM_PAIR(first, second) ((gpuprim_type)(first) | (gpuprim_type)(second) << 8U)

/* A block of 1 to 256 bytes, of any alignment, that can be moved but not computed on. */
#define GPUPRIM_OPAQUE(bytes) ((gpuprim_type)0xFFU | (gpuprim_type)(bytes) << 8U)

/* A record of 1 to 8 scalars, laid out as the C struct of those fields. A record of one field is that scalar. */
GPUPRIM_API gpuprim_status gpuprim_type_record(const gpuprim_type* fields, uint32_t field_count, gpuprim_type* type);

/* The bytes of one item, padding included; 0 if `type` is not a type. */
GPUPRIM_API uint64_t gpuprim_type_size(gpuprim_type type);

/* 1 for a scalar or an opaque block; 0 if `type` is not a type. */
GPUPRIM_API uint32_t gpuprim_type_field_count(gpuprim_type type);

/* One field's type and byte offset. Either result may be null. */
GPUPRIM_API gpuprim_status gpuprim_type_field(gpuprim_type type, uint32_t field, gpuprim_type* field_type,
                                              uint64_t* offset);

/* A typed run-time value, for an expression's p0, p1 and so on: {GPUPRIM_F32, {.f32 = 0.5f}}. */
typedef struct gpuprim_scalar {
  gpuprim_type type; /* a scalar type */
  union {
    uint64_t u64;
    uint32_t u32;
    uint16_t u16; /* also the bits of an f16 or a bf16 */
    uint8_t u8;   /* also a bool */
    int64_t i64;
    int32_t i32;
    int16_t i16;
    int8_t i8;
    double f64;
    float f32;
  } value;
} gpuprim_scalar;

/* --------------------------------------------------------------------------------------------------- Devices */

/* One device of one backend. Devices live as long as the process and are never released. */
typedef struct gpuprim_device gpuprim_device;

enum {
  GPUPRIM_DEVICE_CPU = 1,
  GPUPRIM_DEVICE_DISCRETE_GPU = 2,
  GPUPRIM_DEVICE_INTEGRATED_GPU = 3,
  GPUPRIM_DEVICE_SOFTWARE_GPU = 4 /* a GPU interface that is emulated on the CPU */
};

/* Strings stay valid as long as the process. */
typedef struct gpuprim_device_info {
  uint64_t size;
  const char* name;       /* "NVIDIA H100 80GB HBM3" */
  const char* backend;    /* "cuda" */
  const char* incomplete; /* null, or what the device lacks; such a device is the default only if asked for */
  uint64_t memory_bytes;
  uint32_t ordinal;        /* its number within the backend, as in "cuda:0" */
  uint32_t kind;           /* GPUPRIM_DEVICE_... */
  uint32_t subgroup_width; /* lanes in a warp, wave or subgroup; 1 on a CPU */
  uint32_t reserved;
} gpuprim_device_info;

/* The devices, best first, so `index` is no ordinal. With GPUPRIM_BACKEND set, only those that it names, in its order.
 */
GPUPRIM_API gpuprim_status gpuprim_device_count(uint32_t* count);
GPUPRIM_API gpuprim_status gpuprim_device_get(uint32_t index, gpuprim_device** device);

/* The device that a call uses when nothing else chooses one. `reason`, which may be null, receives why. */
GPUPRIM_API gpuprim_status gpuprim_device_default(gpuprim_device** device, const char** reason);

/* The first device that matches `name`, which is written as GPUPRIM_BACKEND is: "cpu", "cuda:1" or "hip,cpu".
 * "cuda:N" is the CUDA runtime's device N, in its primary context. */
GPUPRIM_API gpuprim_status gpuprim_device_find(const char* name, gpuprim_device** device);

typedef struct gpuprim_offline_options {
  uint64_t size;
  const char* folder; /* where kernels go, made if need be; by default the kernel cache */
} gpuprim_offline_options;

/* A new device that stands for every GPU of `target`, such as "sm_90" or "gfx90a", and needs a compiler but no GPU or
 * driver. It is in no list of devices, and has no memory, no events and only dry streams. A call on one stores its
 * kernels where real devices can find them, or fails. The scratch that it reports need not be a real device's. */
GPUPRIM_API gpuprim_status gpuprim_device_offline(const char* target, const gpuprim_offline_options* options,
                                                  gpuprim_device** device);

/* This and the other gpuprim_..._get_info fill as much of `info` as info->size holds, and set that to what they filled.
 * A null device, here and below, is the default device. */
GPUPRIM_API gpuprim_status gpuprim_device_get_info(gpuprim_device* device, gpuprim_device_info* info);

/* A device's pool holds the arrays that gpuprim allocates there, scratch, and the copies of host arrays. What is
 * released stays in it, idle, until memory runs out. Pinned memory is neither counted nor limited. */
typedef struct gpuprim_pool_info {
  uint64_t size;
  uint64_t limit_bytes; /* 0 if there is none */
  uint64_t used_bytes;  /* by arrays, recordings and calls that have not returned */
  uint64_t idle_bytes;  /* kept for reuse; queued work may still use some of it */
} gpuprim_pool_info;

GPUPRIM_API gpuprim_status gpuprim_device_get_pool_info(gpuprim_device* device, gpuprim_pool_info* info);

/* Keeps the pool's used and idle memory within `bytes` from now on; 0 lifts the limit. What would go beyond it fails
 * with GPUPRIM_ERROR_MEMORY, or is worked in chunks. Memory that is in use stays; the call may wait to free the rest.
 */
GPUPRIM_API gpuprim_status gpuprim_device_set_pool_limit(gpuprim_device* device, uint64_t bytes);

/* Gives the pool's idle memory, pinned memory too, back to the system, but for what queued work still uses. */
GPUPRIM_API gpuprim_status gpuprim_device_trim(gpuprim_device* device);

/* What became of a file that was looked at as a plugin, or of a registered plugin. */
enum {
  GPUPRIM_CANDIDATE_LOADED = 1,    /* it has devices */
  GPUPRIM_CANDIDATE_NO_DEVICE = 2, /* a sound plugin that found none */
  GPUPRIM_CANDIDATE_SKIPPED = 3,   /* left out by GPUPRIM_BACKEND, or an earlier plugin has its name */
  GPUPRIM_CANDIDATE_REFUSED = 4    /* not a plugin that this library can use, or it failed to start */
};

/* Strings stay valid as long as the process. */
typedef struct gpuprim_candidate_info {
  uint64_t size;
  const char* path;    /* "" for a registered plugin */
  const char* backend; /* "" if it was refused before it gave a name */
  const char* reason;  /* "" if it was loaded */
  uint32_t fate;       /* GPUPRIM_CANDIDATE_... */
  uint32_t device_count;
} gpuprim_candidate_info;

/* The candidates in the order in which they were tried. These work even when GPUPRIM_BACKEND cannot be met. */
GPUPRIM_API gpuprim_status gpuprim_candidate_count(uint32_t* count);
GPUPRIM_API gpuprim_status gpuprim_candidate_get_info(uint32_t index, gpuprim_candidate_info* info);

/* ---------------------------------------------------------------------------------------------------- Arrays */

/* A sequence of items of one type: storage, or a view of other arrays, which it keeps alive. */
typedef struct gpuprim_array gpuprim_array;

/* Uninitialised memory of the device. */
GPUPRIM_API gpuprim_status gpuprim_array_allocate(gpuprim_device* device, gpuprim_type type, uint64_t length,
                                                  gpuprim_array** array);

/* Uninitialised host memory that the device reaches directly, so that calls on it do not wait. */
GPUPRIM_API gpuprim_status gpuprim_array_allocate_pinned(gpuprim_device* device, gpuprim_type type, uint64_t length,
                                                         gpuprim_array** array);

/* The caller's memory, aligned for `type`. It is never freed, and must outlive the work that uses it.
 * `data` may be null when `length` is 0. */
GPUPRIM_API gpuprim_status gpuprim_array_wrap_host(void* data, gpuprim_type type, uint64_t length,
                                                   gpuprim_array** array);
/* The same for memory that must not be written: the array is refused as an output. */
GPUPRIM_API gpuprim_status gpuprim_array_wrap_host_const(const void* data, gpuprim_type type, uint64_t length,
                                                         gpuprim_array** array);
/* The same for a pointer that `device` can use. The device is not deduced from the pointer. */
GPUPRIM_API gpuprim_status gpuprim_array_wrap_device(gpuprim_device* device, void* data, gpuprim_type type,
                                                     uint64_t length, gpuprim_array** array);

/* An array with no storage, which stands for device memory in calls on a dry stream. */
GPUPRIM_API gpuprim_status gpuprim_array_placeholder(gpuprim_type type, uint64_t length, gpuprim_array** array);

/* Items [first, first + length) of `base`. */
GPUPRIM_API gpuprim_status gpuprim_array_slice(const gpuprim_array* base, uint64_t first, uint64_t length,
                                               gpuprim_array** view);

#define GPUPRIM_MAX_RANK 8

/* The items base[first + j0 * strides[0] + j1 * strides[1] + ...] for all j below `shape`, in row-major order.
 * Strides count items, and may be negative or zero; a view that may hold an item twice cannot be written.
 * `base` cannot be a prefix: take the prefix last. */
GPUPRIM_API gpuprim_status gpuprim_array_strided(const gpuprim_array* base, uint64_t first, uint32_t rank,
                                                 const uint64_t* shape, const int64_t* strides, gpuprim_array** view);

/* Arrays of one length as one array of records, with all their fields in order: 8 at most. */
GPUPRIM_API gpuprim_status gpuprim_array_zip(const gpuprim_array* const* arrays, uint32_t array_count,
                                             gpuprim_array** view);

/* One field of an array of records. */
GPUPRIM_API gpuprim_status gpuprim_array_field(const gpuprim_array* base, uint32_t field, gpuprim_array** view);

/* In every options struct, `params` are an expression's p0, p1, ... and `tables` its t0, t1, ...
 * The call copies what it needs of both lists. */
typedef struct gpuprim_map_options {
  uint64_t size;
  gpuprim_type type; /* the type to cast the result to; by default the expression's own */
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
} gpuprim_map_options;

/* A read-only view whose item i is `expression` of the item x of `base` and the index i.
 * The type of a map of a placeholder tells an expression's type. */
GPUPRIM_API gpuprim_status gpuprim_array_map(const gpuprim_array* base, const char* expression,
                                             const gpuprim_map_options* options, gpuprim_array** view);

/* A map with no base: "i" counts, "p0" is a constant, "t0[i / 2]" gathers. */
GPUPRIM_API gpuprim_status gpuprim_array_generate(uint64_t length, const char* expression,
                                                  const gpuprim_map_options* options, gpuprim_array** view);

/* The first items of `base`. How many is read from `count`, one integer, when the work runs, and is clamped to
 * [0, length of base]. The view's length for argument checks is that of `base`. A call works on the smallest count
 * among the operands that must be equally long, and leaves the items beyond it untouched. */
GPUPRIM_API gpuprim_status gpuprim_array_prefix(const gpuprim_array* base, const gpuprim_array* count,
                                                gpuprim_array** view);

GPUPRIM_API void gpuprim_array_retain(const gpuprim_array* array);
/* Safe while gpuprim's queued work still uses the array; does not wait. Wait for your own kernels first, since
 * allocated memory may be reused at once. */
GPUPRIM_API void gpuprim_array_release(const gpuprim_array* array);

typedef struct gpuprim_array_info {
  uint64_t size;
  gpuprim_type type;
  uint64_t length;        /* of a prefix, that of its base */
  gpuprim_device* device; /* where its device or pinned memory lives; null if it has none */
  void* data;             /* the first item, if the items lie side by side in memory as a C array; else null */
  uint32_t on_host;       /* 1 if `data` is a host pointer, to be used once queued work is over */
  uint32_t writable;
} gpuprim_array_info;

GPUPRIM_API gpuprim_status gpuprim_array_get_info(const gpuprim_array* array, gpuprim_array_info* info);

/* Two writable arrays of one type and length that do not overlap, and a selector that says which is current. */
typedef struct gpuprim_double_buffer gpuprim_double_buffer;

GPUPRIM_API gpuprim_status gpuprim_double_buffer_create(gpuprim_array* current, gpuprim_array* alternate,
                                                        gpuprim_double_buffer** buffer);
/* The arrays are borrowed from the buffer; null for a null buffer. */
GPUPRIM_API gpuprim_array* gpuprim_double_buffer_current(const gpuprim_double_buffer* buffer);
GPUPRIM_API gpuprim_array* gpuprim_double_buffer_alternate(const gpuprim_double_buffer* buffer);
GPUPRIM_API void gpuprim_double_buffer_swap(gpuprim_double_buffer* buffer);
GPUPRIM_API void gpuprim_double_buffer_retain(gpuprim_double_buffer* buffer);
GPUPRIM_API void gpuprim_double_buffer_release(gpuprim_double_buffer* buffer);

/* -------------------------------------------------------------------------------------------------- Segments */

/* Cuts a primitive's input into pieces that are worked on independently. It keeps its arrays alive, and they are
 * operands of each call that uses it. Items in no segment are left untouched, and a prefix cuts segments short.
 *
 * Offsets, begins and ends are integers. If they lie outside the input or a segment would end before it begins, results
 * are unspecified and the stream's status word is set. As prefixes, they decide the number of segments on the device.
 */
typedef struct gpuprim_segments gpuprim_segments;

/* Segment s is items [s * row_length, (s + 1) * row_length). The input must have all the rows. */
GPUPRIM_API gpuprim_status gpuprim_segments_rows(uint64_t row_count, uint64_t row_length, gpuprim_segments** segments);

/* Segment s is items [offsets[s], offsets[s + 1]), so there is one more offset than there are segments. */
GPUPRIM_API gpuprim_status gpuprim_segments_offsets(const gpuprim_array* offsets, gpuprim_segments** segments);

/* Segment s is items [begins[s], ends[s]). Segments may come in any order, and those that are only read may overlap. */
GPUPRIM_API gpuprim_status gpuprim_segments_ranges(const gpuprim_array* begins, const gpuprim_array* ends,
                                                   gpuprim_segments** segments);

typedef struct gpuprim_runs_options {
  uint64_t size;
  const char* equal; /* whether key b continues the run of a, the key before it; by default, if neither is less */
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
} gpuprim_runs_options;

/* Each run of equal neighbours in `keys`, which is as long as the input, is a segment. The data decides their number,
 * so an output that has a result for each may be of any length. */
GPUPRIM_API gpuprim_status gpuprim_segments_runs(const gpuprim_array* keys, const gpuprim_runs_options* options,
                                                 gpuprim_segments** segments);

GPUPRIM_API void gpuprim_segments_retain(const gpuprim_segments* segments);
GPUPRIM_API void gpuprim_segments_release(const gpuprim_segments* segments);

/* ---------------------------------------------------------------------------------------- Streams and events */

/* An ordered queue of work on one device.
 *
 * A call runs on its stream's device. With a null stream it runs on the default stream of the device that its arrays
 * live on; if they are all host arrays or have no storage, on the default device, or on the CPU when GPUPRIM_BACKEND
 * is unset and the transfers would cost more than the work.
 *
 * A call on device or pinned arrays only enqueues, and can be captured in a graph; it may wait to load a kernel or to
 * reclaim memory. A call with any other host array returns when that array has been read or written. Calls on a CPU,
 * and copies and swaps between devices, are done when they return.
 *
 * Transform, reduce, scan, select, histogram, top-k and sort work large host or pinned arrays in chunks, so these need
 * not fit the device. Such a call waits, and takes all its memory from the pool. docs/chunks.md has the limits. */
typedef struct gpuprim_stream gpuprim_stream;

GPUPRIM_API gpuprim_status gpuprim_stream_create(gpuprim_device* device, gpuprim_stream** stream);

/* The caller's CUstream or hipStream_t, 0 included, or VkCommandBuffer (see vulkan.h). It must outlive the handle.
 * Each handle has its own status word and scratch, so keep one for each native stream. */
GPUPRIM_API gpuprim_status gpuprim_stream_wrap(gpuprim_device* device, void* native, gpuprim_stream** stream);

/* A stream on which calls check their arguments and compile their kernels but run nothing: a support query, a warm-up
 * and, with gpuprim_stream_scratch_needed, a size query. */
GPUPRIM_API gpuprim_status gpuprim_stream_create_dry(gpuprim_device* device, gpuprim_stream** stream);

/* The device's default stream (on CUDA, the legacy one), which any thread may use. Releasing it does nothing.
 * In the functions below, a null stream is the default stream of the default device. */
GPUPRIM_API gpuprim_status gpuprim_stream_default(gpuprim_device* device, gpuprim_stream** stream);

GPUPRIM_API void gpuprim_stream_retain(gpuprim_stream* stream);
/* Queued work still completes; does not wait. Recorded work must no longer be running or be replayed. */
GPUPRIM_API void gpuprim_stream_release(gpuprim_stream* stream);

GPUPRIM_API gpuprim_status gpuprim_stream_device(gpuprim_stream* stream, gpuprim_device** device);

/* The backend's own handle, for launching the caller's kernels on the stream; null where there is none. */
GPUPRIM_API gpuprim_status gpuprim_stream_native(gpuprim_stream* stream, void** native);

/* Waits for the stream's work, then does what gpuprim_stream_check does. To wait for a call whose null stream stood for
 * another device than the default one, pass that device's gpuprim_stream_default. */
GPUPRIM_API gpuprim_status gpuprim_stream_synchronize(gpuprim_stream* stream);

/* Reads and clears the stream's status word without waiting: GPUPRIM_ERROR_DATA if finished work has set it.
 * For callers who replay recorded work and wait by their own means. */
GPUPRIM_API gpuprim_status gpuprim_stream_check(gpuprim_stream* stream);

/* Lets go of the scratch and arrays that recorded work holds, which must no longer be running or be replayed, and
 * sets gpuprim_stream_scratch_needed back to 0. */
GPUPRIM_API gpuprim_status gpuprim_stream_reset(gpuprim_stream* stream);

/* Makes later calls take all their scratch from `scratch`, side-by-side items of any type and alignment in the
 * device's memory. A call that needs more is refused. Null goes back to the pool. */
GPUPRIM_API gpuprim_status gpuprim_stream_set_scratch(gpuprim_stream* stream, gpuprim_array* scratch);

/* The most bytes of scratch that any call on the stream has needed. It is enough for the same calls on arrays of
 * that length or less. */
GPUPRIM_API gpuprim_status gpuprim_stream_scratch_needed(gpuprim_stream* stream, uint64_t* bytes);

/* Why the latest failed call on this stream failed, whichever thread made it; "" if none has.
 * Valid until the calling thread asks again. */
GPUPRIM_API const char* gpuprim_stream_last_error(gpuprim_stream* stream);

/* A point in a stream's work. */
typedef struct gpuprim_event gpuprim_event;

GPUPRIM_API gpuprim_status gpuprim_event_create(gpuprim_device* device, gpuprim_event** event);
GPUPRIM_API void gpuprim_event_retain(gpuprim_event* event);
GPUPRIM_API void gpuprim_event_release(gpuprim_event* event);

/* Marks the end of the work queued so far. Here and in gpuprim_stream_wait, a null stream is the default stream of
 * the event's device. */
GPUPRIM_API gpuprim_status gpuprim_event_record(gpuprim_stream* stream, gpuprim_event* event);

/* Holds the stream's later work until the event is reached. For an event of another device, the host waits. */
GPUPRIM_API gpuprim_status gpuprim_stream_wait(gpuprim_stream* stream, gpuprim_event* event);

/* An event that was never recorded counts as reached. */
GPUPRIM_API gpuprim_status gpuprim_event_query(gpuprim_event* event, uint32_t* reached);
GPUPRIM_API gpuprim_status gpuprim_event_synchronize(gpuprim_event* event);

/* Waits for both events, and gives the device's time between them. */
GPUPRIM_API gpuprim_status gpuprim_event_elapsed(gpuprim_event* start, gpuprim_event* stop, double* seconds);

/* ------------------------------------------------------------------------------------------------ Primitives
 *
 * An output has its input's length unless said otherwise, and results are cast to its type. It may be exactly its
 * input, also through a map that reads only item i, in transform, adjacent difference, scan, sort, shuffle, select and
 * unique. Any other output that overlaps another operand is refused.
 *
 * Where the data decides how many results there are, outputs may be of any length, and `count`, one 32- or 64-bit
 * integer, receives the number needed. If that is more than the shortest output holds, as many are written as it does
 * hold, and the stream's status word is set. Of several outputs, `count` among them, those not wanted may be null.
 *
 * Indices are 32- or 64-bit integers, wide enough for the input. With `segments` they count from the segment's first
 * item, unless `array_indices` is 1.
 *
 * Order: -0 equals +0; all NaNs are equal, and greater than +inf; records compare field by field.
 *
 * An `op` over a and b is an expression, or a built-in operator: "sum", "prod", "min", "max", "and", "or", "xor", or
 * one for each field, as in "(sum, max)". It must be associative and need not be commutative; a comes before b.
 * An `init` is an expression over params and tables, such as "0", "(1, 0)", "p0" or "t0[0]".
 * A `less` over a and b tells whether a comes before b, and takes the place of the order above and of its directions.
 * If it is no strict weak order, or an input that should be sorted is not, the results are unspecified.
 */

typedef struct gpuprim_copy_options {
  uint64_t size;
} gpuprim_copy_options;

/* out[i] = in[i], for arrays of one type. They may live on different devices. */
GPUPRIM_API gpuprim_status gpuprim_copy(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                        const gpuprim_copy_options* options);

typedef struct gpuprim_transform_options {
  uint64_t size;
  const char* op; /* over x and i; by default "x" */
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
} gpuprim_transform_options;

/* out[i] = op(in[i], i). `in` may be null when `op` does not use x, which fills `out`. */
GPUPRIM_API gpuprim_status gpuprim_transform(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                             const gpuprim_transform_options* options);

typedef struct gpuprim_scatter_options {
  uint64_t size;
  const char* op; /* a built-in operator that combines each item with what `out` holds; by default items overwrite */
} gpuprim_scatter_options;

/* out[indices[i]] = in[i], for integer `indices` and an `out` of any length. Index -1 (all bits set, in an unsigned
 * type of 32 or 64 bits) skips the item; any other outside `out` skips it and sets the stream's status word.
 * Of equal indices any one wins, word by word. Float results of `op` depend on the order in which items arrive. */
GPUPRIM_API gpuprim_status gpuprim_scatter(gpuprim_stream* stream, const gpuprim_array* in,
                                           const gpuprim_array* indices, gpuprim_array* out,
                                           const gpuprim_scatter_options* options);

typedef struct gpuprim_swap_options {
  uint64_t size;
} gpuprim_swap_options;

/* Exchanges the items of two arrays of one type and length. They may live on different devices. */
GPUPRIM_API gpuprim_status gpuprim_swap_ranges(gpuprim_stream* stream, gpuprim_array* a, gpuprim_array* b,
                                               const gpuprim_swap_options* options);

/* Exchanges a[a_index] and b[b_index], which may be the same item, or live on different devices. */
GPUPRIM_API gpuprim_status gpuprim_iter_swap(gpuprim_stream* stream, gpuprim_array* a, uint64_t a_index,
                                             gpuprim_array* b, uint64_t b_index, const gpuprim_swap_options* options);

typedef struct gpuprim_adjacent_difference_options {
  uint64_t size;
  const char* op; /* any function of a and b, which have the input's type; by default a - b on each field */
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
  uint64_t right; /* 1 for the right form */
  const gpuprim_segments* segments;
} gpuprim_adjacent_difference_options;

/* Left:  out[0] = in[0],         out[i] = op(a = in[i], b = in[i - 1]).
 * Right: out[n - 1] = in[n - 1], out[i] = op(a = in[i], b = in[i + 1]).
 * With `segments`, the same within each. */
GPUPRIM_API gpuprim_status gpuprim_adjacent_difference(gpuprim_stream* stream, const gpuprim_array* in,
                                                       gpuprim_array* out,
                                                       const gpuprim_adjacent_difference_options* options);

typedef struct gpuprim_reduce_options {
  uint64_t size;
  const char* op;   /* by default "sum" */
  const char* init; /* applied once, on the left. A custom `op` needs it if the input or a segment may be empty. */
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
  const gpuprim_segments* segments;
  uint64_t reproducible; /* 1: a "sum" of floats is exact, and rounded once. Not with `segments`. */
} gpuprim_reduce_options;

/* Folds `in` into the one item of `out`, in the type of `out` (f16 and bf16 in f32). An empty input gives `init`, else
 * the operator's identity. In "min" and "max" a NaN wins, and of equal items the first. Float results have the same
 * bits on every run on one device; with `reproducible`, on every device and for any order of the items.
 * With `segments`, out[s] is the fold of segment s. */
GPUPRIM_API gpuprim_status gpuprim_reduce(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                          const gpuprim_reduce_options* options);

typedef struct gpuprim_arg_options {
  uint64_t size;
  const gpuprim_segments* segments;
  uint64_t array_indices;
} gpuprim_arg_options;

/* The first smallest or largest item and its index; a NaN wins. `value` and `index` hold one item, or one for each
 * segment, and either may be null. An empty input or segment gives the identity of "min" or "max", and -1. */
GPUPRIM_API gpuprim_status gpuprim_argmin(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* value,
                                          gpuprim_array* index, const gpuprim_arg_options* options);
GPUPRIM_API gpuprim_status gpuprim_argmax(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* value,
                                          gpuprim_array* index, const gpuprim_arg_options* options);

typedef struct gpuprim_scan_options {
  uint64_t size;
  const char* op;   /* by default "sum" */
  const char* init; /* applied once, on the left. An exclusive scan with a custom `op` needs it. */
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
  uint64_t exclusive; /* 1 leaves in[i] out of out[i] */
  const gpuprim_segments* segments;
} gpuprim_scan_options;

/* out[i] = the fold of in[0..i], by the rules of gpuprim_reduce. An exclusive scan into n + 1 items also writes the
 * total, after the last item that it scanned; its input may then be the first n items of its output.
 * With `segments`, each starts again from `init`, and there is no total. */
GPUPRIM_API gpuprim_status gpuprim_scan(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                        const gpuprim_scan_options* options);

typedef struct gpuprim_sort_options {
  uint64_t size;
  const gpuprim_array* values;         /* moved with the keys ... */
  gpuprim_array* sorted_values;        /* ... into this array of the same type */
  gpuprim_array* indices;              /* receives each item's place in the input: 32- or 64-bit integers */
  gpuprim_double_buffer* key_buffer;   /* instead of `keys` and `sorted_keys`, which are then null */
  gpuprim_double_buffer* value_buffer; /* instead of `values` and `sorted_values`; needs `key_buffer` */
  uint64_t descending;                 /* 1 sorts every field of the key downwards */
  uint64_t descending_fields;          /* bit k sorts field k downwards */
  uint32_t begin_bit;                  /* integer keys: compare only bits [begin_bit, end_bit), where ... */
  uint32_t end_bit;                    /* ... 0 is the key's width. A sign bit in the range counts as negative. */
  const gpuprim_segments* segments;    /* each is sorted by itself */
  uint64_t array_indices;
  const char* less;
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
} gpuprim_sort_options;

/* A stable sort, in either direction, that never alters an item's bits. `sorted_keys` has the type of `keys`, and may
 * be null when another output is wanted. Through double buffers the sort needs no copy of the data in scratch: it
 * reads the current arrays, overwrites both, and leaves the result in what is current when the call returns. */
GPUPRIM_API gpuprim_status gpuprim_sort(gpuprim_stream* stream, const gpuprim_array* keys, gpuprim_array* sorted_keys,
                                        const gpuprim_sort_options* options);

typedef struct gpuprim_shuffle_options {
  uint64_t size;
  uint64_t seed;
} gpuprim_shuffle_options;

/* Puts the items in a random order, which depends only on the seed and on their number. */
GPUPRIM_API gpuprim_status gpuprim_shuffle(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                           const gpuprim_shuffle_options* options);

/* -------------------------------------------------------------------------------------------------- Selection
 *
 * An item passes a `predicate`, an expression over x and i, if that is not zero; by default, if the item is not.
 * `flags`, an array of scalars as long as the input, takes its place: item i passes if flags[i] is not zero.
 */

typedef struct gpuprim_select_options {
  uint64_t size;
  const char* predicate;
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
  const gpuprim_array* flags;
  gpuprim_array* indices; /* receives each selected item's place in the input */
} gpuprim_select_options;

/* The items that pass, in order. */
GPUPRIM_API gpuprim_status gpuprim_select(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                          gpuprim_array* count, const gpuprim_select_options* options);

typedef struct gpuprim_partition_options {
  uint64_t size;
  const char* predicate;
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
  const gpuprim_array* flags;
  const char* second_predicate; /* makes a second part, of the items that pass this but not the first test */
  gpuprim_array* second;        /* an output of its own for the second part; of the type of `out` */
  gpuprim_array* rest;          /* likewise, for the items that pass no test */
} gpuprim_partition_options;

/* Splits `in` into the items that pass, the second part if there is one, and the rest, each in order. The first part
 * goes to `out`. A part with no output of its own follows the part before it, so by default `out` gets all the items.
 * Each output is filled up to its own length. counts[k] receives the size of part k; it has an item for each part, or
 * fewer, or is null. */
GPUPRIM_API gpuprim_status gpuprim_partition(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                             gpuprim_array* counts, const gpuprim_partition_options* options);

typedef struct gpuprim_find_options {
  uint64_t size;
  const char* predicate;
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
} gpuprim_find_options;

/* The index of the first item that passes, or -1, into the one item of `index`. It reads little past that item. */
GPUPRIM_API gpuprim_status gpuprim_find(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* index,
                                        const gpuprim_find_options* options);

/* ------------------------------------------------------------------------------------------------------- Runs
 *
 * A run is a stretch of equal neighbouring keys, and is represented by its first. `equal` is that of
 * gpuprim_runs_options.
 */

typedef struct gpuprim_unique_options {
  uint64_t size;
  const char* equal;
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
  const gpuprim_array* values;  /* the value of each run's first key goes ... */
  gpuprim_array* unique_values; /* ... into this array, which may be `values` */
  gpuprim_array* indices;       /* receives the place of each run's first key */
} gpuprim_unique_options;

/* The first key of each run. */
GPUPRIM_API gpuprim_status gpuprim_unique_consecutive(gpuprim_stream* stream, const gpuprim_array* keys,
                                                      gpuprim_array* unique_keys, gpuprim_array* count,
                                                      const gpuprim_unique_options* options);

typedef struct gpuprim_run_length_options {
  uint64_t size;
  const char* equal;
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
  gpuprim_array* offsets; /* receives where each run starts and then, if all fit and it has room, the input's end */
} gpuprim_run_length_options;

/* The first key of each run and its length, a 32- or 64-bit integer. */
GPUPRIM_API gpuprim_status gpuprim_run_length_encode(gpuprim_stream* stream, const gpuprim_array* keys,
                                                     gpuprim_array* unique_keys, gpuprim_array* lengths,
                                                     gpuprim_array* count, const gpuprim_run_length_options* options);

typedef struct gpuprim_expand_options {
  uint64_t size;
  gpuprim_array* indices; /* receives, for each result, the index of the item that it repeats */
  gpuprim_array* ranks;   /* likewise, which repeat of that item it is, from 0 */
} gpuprim_expand_options;

/* Repeats in[i] lengths[i] times. `in` may be null if `out` is. A negative length counts as 0, and sets the stream's
 * status word. `count` saturates. */
GPUPRIM_API gpuprim_status gpuprim_expand(gpuprim_stream* stream, const gpuprim_array* in, const gpuprim_array* lengths,
                                          gpuprim_array* out, gpuprim_array* count,
                                          const gpuprim_expand_options* options);

typedef struct gpuprim_reduce_by_key_options {
  uint64_t size;
  const char* op;   /* by default "sum" */
  const char* init; /* applied once to each run, on the left */
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
  const char* equal;
} gpuprim_reduce_by_key_options;

/* The first key of each run, and the fold of its values by the rules of gpuprim_reduce. */
GPUPRIM_API gpuprim_status gpuprim_reduce_by_key(gpuprim_stream* stream, const gpuprim_array* keys,
                                                 const gpuprim_array* values, gpuprim_array* unique_keys,
                                                 gpuprim_array* totals, gpuprim_array* count,
                                                 const gpuprim_reduce_by_key_options* options);

/* ------------------------------------------------------------------------------------------------------ Top-k */

typedef struct gpuprim_top_k_options {
  uint64_t size;
  uint64_t smallest; /* 1 for the smallest items; by default the largest */
  const gpuprim_segments* segments;
  uint64_t array_indices;
} gpuprim_top_k_options;

/* The first k items of a stable sort, largest first, and their indices. `values`, of the type of `in`, and `indices`
 * hold k items, or k for each segment; either may be null. Where there are fewer than k, the other values are zero and
 * their indices -1. */
GPUPRIM_API gpuprim_status gpuprim_top_k(gpuprim_stream* stream, const gpuprim_array* in, uint64_t k,
                                         gpuprim_array* values, gpuprim_array* indices,
                                         const gpuprim_top_k_options* options);

typedef struct gpuprim_nth_options {
  uint64_t size;
  uint64_t descending;       /* 1 counts from the largest item; by default from the smallest */
  const gpuprim_array* rank; /* one integer that is read when the work runs, in place of `k`, which is then 0 */
} gpuprim_nth_options;

/* Item k, from 0, of a stable sort, and its index. `value`, of the type of `in`, and `index` hold one item; either may
 * be null. If the work finds that there is no such item, they get zero and -1. */
GPUPRIM_API gpuprim_status gpuprim_nth(gpuprim_stream* stream, const gpuprim_array* in, uint64_t k,
                                       gpuprim_array* value, gpuprim_array* index, const gpuprim_nth_options* options);

/* ---------------------------------------------------------------------------------------------- Sorted arrays
 *
 * The keys of one call have one type, and so have its values. `descending` and `descending_fields` say how the keys
 * were sorted, as in gpuprim_sort_options.
 */

typedef struct gpuprim_merge_options {
  uint64_t size;
  const char* less;
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
  uint64_t descending;
  uint64_t descending_fields;
  const gpuprim_array* a_values; /* moved with the keys of `a` ... */
  const gpuprim_array* b_values; /* ... and of `b` ... */
  gpuprim_array* out_values;     /* ... into this array */
} gpuprim_merge_options;

/* Merges two sorted arrays into `out`, which is as long as both, or null if only values are wanted. Of equal keys,
 * those of `a` come first. */
GPUPRIM_API gpuprim_status gpuprim_merge(gpuprim_stream* stream, const gpuprim_array* a, const gpuprim_array* b,
                                         gpuprim_array* out, const gpuprim_merge_options* options);

/* Of a key that `a` has m times and `b` n times, the result has: */
enum {
  GPUPRIM_SET_UNION = 1,               /* the m of `a`, then the last n - m of `b` */
  GPUPRIM_SET_INTERSECTION = 2,        /* the first min(m, n) of `a` */
  GPUPRIM_SET_DIFFERENCE = 3,          /* the last m - n of `a` */
  GPUPRIM_SET_SYMMETRIC_DIFFERENCE = 4 /* the last m - n of `a`, or the last n - m of `b` */
};

/* `operation` is a GPUPRIM_SET_.... The result is sorted. `b_values` may be null where no key of `b` is kept. */
GPUPRIM_API gpuprim_status gpuprim_set_operation(gpuprim_stream* stream, uint32_t operation, const gpuprim_array* a,
                                                 const gpuprim_array* b, gpuprim_array* out, gpuprim_array* count,
                                                 const gpuprim_merge_options* options);

typedef struct gpuprim_search_options {
  uint64_t size;
  const char* less;
  const gpuprim_scalar* params;
  const gpuprim_array* const* tables;
  uint32_t param_count;
  uint32_t table_count;
  uint64_t descending;
  uint64_t descending_fields;
} gpuprim_search_options;

/* For each query, how many keys of `sorted` come before it (lower), or do not come after it (upper).
 * gpuprim_equal_range gives both in one pass. */
GPUPRIM_API gpuprim_status gpuprim_lower_bound(gpuprim_stream* stream, const gpuprim_array* sorted,
                                               const gpuprim_array* queries, gpuprim_array* lower,
                                               const gpuprim_search_options* options);
GPUPRIM_API gpuprim_status gpuprim_upper_bound(gpuprim_stream* stream, const gpuprim_array* sorted,
                                               const gpuprim_array* queries, gpuprim_array* upper,
                                               const gpuprim_search_options* options);
GPUPRIM_API gpuprim_status gpuprim_equal_range(gpuprim_stream* stream, const gpuprim_array* sorted,
                                               const gpuprim_array* queries, gpuprim_array* lower, gpuprim_array* upper,
                                               const gpuprim_search_options* options);

/* -------------------------------------------------------------------------------------------------- Histogram */

typedef struct gpuprim_histogram_options {
  uint64_t size;
  gpuprim_scalar lower; /* even bins over [lower, upper]; if both have type 0, integer x falls in bin x */
  gpuprim_scalar upper;
  const gpuprim_array* edges; /* or: ascending, with one more item than there are bins */
} gpuprim_histogram_options;

/* Counts the scalars of `in` into `counts`, which has 1 to 2^28 bins of 32- or 64-bit integers. A bin holds its lower
 * edge, and the last one its upper edge too. NaNs and items outside all bins are not counted.
 *
 * In even bins, an integer x falls in bin (x - lower) * bins / (upper - lower), worked out exactly and rounded down.
 * For floats, edge j is lower + j * (upper - lower) / bins, worked out in f64 and rounded to the items' type. */
GPUPRIM_API gpuprim_status gpuprim_histogram(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* counts,
                                             const gpuprim_histogram_options* options);

#ifdef __cplusplus
}
#endif

#endif
