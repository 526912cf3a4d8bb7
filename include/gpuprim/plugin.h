/* The interface between libgpuprim.so and a backend. C99.
 *
 * A plugin is a file libgpuprim_NAME.so that exports gpuprim_plugin_entry and does not link libgpuprim.so.
 * The library checks every argument, owns the memory pool, stages host arrays and lowers views and expressions, so a
 * plugin sees only columns of memory and small typed functions.
 *
 * Version rules: a struct that starts with `size` only grows at its end, and a shorter one reads as if the missing
 * fields were zero. The other structs never change, and their `reserved` fields stay zero. A plugin answers
 * GPUPRIM_ERROR_UNSUPPORTED to any number that it does not know (an operation, an opcode, a type, a built-in operator,
 * a set operation, a kind of memory), and to a non-zero byte past the size that it knows in a description, a
 * gpuprim_call or its segments. GPUPRIM_PLUGIN_VERSION rises when any of these is added, and a device that calls itself
 * complete promises all that its plugin's `version` has.
 */
#ifndef GPUPRIM_PLUGIN_H
#define GPUPRIM_PLUGIN_H

#include "gpuprim.h"
#include "vulkan.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ------------------------------------------------------------------------------------------------- Functions */

/* What a node computes from its arguments args[0..2], which are earlier nodes. Unless said otherwise, the arguments
 * have the node's own type. f16 and bf16 appear only in leaves, SELECT, BITCAST and a CAST to or from f32; opaque
 * blocks only in ITEM, LOAD, SELECT and a CONSTANT of 0. No node traps, whatever its arguments. */
enum {
  /* Leaves */
  GPUPRIM_NODE_CONSTANT = 1,  /* the low bits of `value`; the others are zero */
  GPUPRIM_NODE_PARAM = 2,     /* the low bits of params[value] */
  GPUPRIM_NODE_INDEX = 3,     /* i64: the function's index */
  GPUPRIM_NODE_OPERAND_A = 4, /* field `value` of the first operand */
  GPUPRIM_NODE_OPERAND_B = 5, /* field `value` of the second operand */
  GPUPRIM_NODE_ITEM = 6,      /* columns[value] at the function's index, which the column is long enough for */
  GPUPRIM_NODE_LOAD = 7,      /* columns[value] at the i64 args[0]; zero outside the column */

  /* Conversions. CAST wraps between integers; rounds to nearest even into a float; truncates and saturates from a
   * float into an integer, NaN giving 0; and gives a bool by != 0. */
  GPUPRIM_NODE_CAST = 16,
  GPUPRIM_NODE_BITCAST = 17, /* from a type of the same size; neither is bool */
  GPUPRIM_NODE_SELECT = 18,  /* the bool args[0] ? args[1] : args[2] */

  /* Integers, which wrap, and floats, which round once and are never fused. Not bool. */
  GPUPRIM_NODE_ADD = 32,
  GPUPRIM_NODE_SUB = 33,
  GPUPRIM_NODE_MUL = 34,
  GPUPRIM_NODE_DIV = 35, /* integers: towards zero, and 0 for a divisor of 0 */
  GPUPRIM_NODE_REM = 36, /* the dividend's sign, as fmod; integers: 0 for a divisor of 0 */
  GPUPRIM_NODE_NEG = 37,
  GPUPRIM_NODE_ABS = 38,
  GPUPRIM_NODE_MIN = 39, /* one of the arguments, bit for bit: a NaN wins, and the first of two that are equal or NaN */
  GPUPRIM_NODE_MAX = 40,

  /* Integers; the first four also on bool, as logic. */
  GPUPRIM_NODE_AND = 48,
  GPUPRIM_NODE_OR = 49,
  GPUPRIM_NODE_XOR = 50,
  GPUPRIM_NODE_NOT = 51,
  GPUPRIM_NODE_SHL = 52, /* the count is masked by the type's width - 1 */
  GPUPRIM_NODE_SHR = 53, /* likewise; a signed type keeps its sign */
  GPUPRIM_NODE_POPCOUNT = 54,
  GPUPRIM_NODE_CLZ = 55, /* the type's width for 0 */
  GPUPRIM_NODE_CTZ = 56, /* likewise */
  GPUPRIM_NODE_BIT_REVERSE = 57,

  /* bool, from two arguments of one type. Floats compare as in C: only NE holds for a NaN. */
  GPUPRIM_NODE_EQ = 64,
  GPUPRIM_NODE_NE = 65,
  GPUPRIM_NODE_LT = 66,
  GPUPRIM_NODE_LE = 67,

  /* f32 and f64, as the C functions of these names. */
  GPUPRIM_NODE_FMA = 80,
  GPUPRIM_NODE_SQRT = 81,
  GPUPRIM_NODE_FLOOR = 82,
  GPUPRIM_NODE_CEIL = 83,
  GPUPRIM_NODE_TRUNC = 84,
  GPUPRIM_NODE_RINT = 85,
  GPUPRIM_NODE_EXP = 86,
  GPUPRIM_NODE_EXP2 = 87,
  GPUPRIM_NODE_LOG = 88,
  GPUPRIM_NODE_LOG2 = 89,
  GPUPRIM_NODE_POW = 90,
  GPUPRIM_NODE_SIN = 91,
  GPUPRIM_NODE_COS = 92,
  GPUPRIM_NODE_TAN = 93,
  GPUPRIM_NODE_TANH = 94,
  GPUPRIM_NODE_ATAN2 = 95
};

typedef struct gpuprim_node {
  uint32_t opcode;  /* GPUPRIM_NODE_... */
  uint32_t type;    /* a scalar type or an opaque block */
  uint32_t args[3]; /* unused ones are 0 */
  uint32_t reserved;
  uint64_t value;
} gpuprim_node;

/* Straight-line code that gives one result for each field of an item. It has no unused nodes.
 * An optional function is absent when it has no results. */
typedef struct gpuprim_function {
  const gpuprim_node* nodes;
  const uint32_t* results; /* node numbers */
  uint32_t node_count;
  uint32_t result_count;
} gpuprim_function;

enum {
  GPUPRIM_BUILTIN_NONE = 0,
  GPUPRIM_BUILTIN_SUM = 1,
  GPUPRIM_BUILTIN_PROD = 2,
  GPUPRIM_BUILTIN_MIN = 3,
  GPUPRIM_BUILTIN_MAX = 4,
  GPUPRIM_BUILTIN_AND = 5,
  GPUPRIM_BUILTIN_OR = 6,
  GPUPRIM_BUILTIN_XOR = 7
};

/* An associative function of operands a and b, whose results have their type. */
typedef struct gpuprim_operator {
  gpuprim_function function;
  /* For each field, the built-in operator that `function` amounts to there; all NONE for a custom operator.
   * On bool there are only AND, OR and XOR. */
  uint8_t builtin[GPUPRIM_MAX_FIELDS];
} gpuprim_operator;

/* ---------------------------------------------------------------------------------------------------- Memory */

/* A place in memory that a device can reach. Adding an offset to `address` and `host` gives another such place.
 * Addresses order the bytes of one device, so ranges that share no address share no byte. */
typedef struct gpuprim_memory {
  void* handle;     /* the plugin's own name for the allocation; may be null */
  uint64_t address; /* what kernels use */
  void* host;       /* what the host uses; null if it cannot */
} gpuprim_memory;

/* `length` values of one type, `stride` bytes apart, the first at `address`. Scalars are aligned to their size. */
typedef struct gpuprim_column {
  void* handle;
  uint64_t address;
  int64_t stride;
  uint64_t length;
  uint32_t type; /* a scalar type or an opaque block */
  uint32_t reserved;
} gpuprim_column;

#define GPUPRIM_NO_COLUMN UINT32_MAX

/* Where items go: field k of item i is stored in columns[k] of the call, at the position that result k of `positions`
 * gives for index i. Positions are i64, lie inside the column and never repeat. A field has its column's type, or is
 * an f32 that is rounded into an f16 or bf16 column. In a plain array every position is an INDEX node. */
typedef struct gpuprim_sink {
  gpuprim_function positions;
  const uint32_t* columns; /* one for each result; GPUPRIM_NO_COLUMN drops the field */
} gpuprim_sink;

/* Where results go when the data decides their number: result r is item first + r of the sink, if that is below
 * `room`. If it is not, the result is dropped and GPUPRIM_CAUSE_OUTPUT_TOO_SMALL is set. */
typedef struct gpuprim_outlet {
  gpuprim_sink sink;      /* optional; without it, results are only counted */
  gpuprim_function first; /* optional, of no index: an i64, not negative; 0 if absent */
  gpuprim_function room;  /* of no index: an i64, not negative */
} gpuprim_outlet;

/* ------------------------------------------------------------------------------------------------ Operations
 *
 * An operation is run to prepare it, and then again to enqueue it, with the same description but for addresses. A dry
 * or refused call only prepares, and other preparations may come between the two, so keep no state from one to the
 * other but the call's `memo`. Inputs are functions of the index; in a plain array every result is an ITEM node. A
 * function may be evaluated any number of times, at indices below `length`. Outputs overlap nothing, except that where
 * a description says `in_place`, item i of the output may be memory that the input reads at index i, and at no other.
 * A sink of counts or of indices has a column of 32- or 64-bit integers, and takes the low bits of an i64.
 */

enum {
  GPUPRIM_OPERATION_MAP = 1,
  GPUPRIM_OPERATION_SCATTER = 2,
  GPUPRIM_OPERATION_SWAP = 3,
  GPUPRIM_OPERATION_ADJACENT = 4,
  GPUPRIM_OPERATION_REDUCE = 5,
  GPUPRIM_OPERATION_SCAN = 6,
  GPUPRIM_OPERATION_SORT = 7,
  GPUPRIM_OPERATION_EXACT_SUM = 8,
  GPUPRIM_OPERATION_FIND = 9,
  GPUPRIM_OPERATION_COMPACT = 10,
  GPUPRIM_OPERATION_REDUCE_RUNS = 11,
  GPUPRIM_OPERATION_MERGE = 12,
  GPUPRIM_OPERATION_MERGE_SORT = 13,
  GPUPRIM_OPERATION_SEARCH = 14,
  GPUPRIM_OPERATION_HISTOGRAM = 15,
  GPUPRIM_OPERATION_NTH = 16,

  /* These, and no others, have the call's `segments`. The first four do for each segment what their namesakes do for
   * all the items, and have the same descriptions. */
  GPUPRIM_OPERATION_SEGMENT_ADJACENT = 32,
  GPUPRIM_OPERATION_SEGMENT_REDUCE = 33,
  GPUPRIM_OPERATION_SEGMENT_SCAN = 34,
  GPUPRIM_OPERATION_SEGMENT_SORT = 35,
  GPUPRIM_OPERATION_EXPAND = 36,
  GPUPRIM_OPERATION_TOP_K = 37
};

/* The stream's status word is an array of uint32_t, one for each cause, which an operation sets by storing 1. */
enum { GPUPRIM_CAUSE_BAD_INDEX = 0, GPUPRIM_CAUSE_OUTPUT_TOO_SMALL = 1, GPUPRIM_CAUSE_TOO_MUCH_OVERLAP = 2 };
#define GPUPRIM_MAX_CAUSES 16

#define GPUPRIM_SCRATCH_ALIGNMENT 256

/* Segment s has offset(s + 1) - offset(s) items, from item begin(s) on. Items in no segment are left untouched.
 *
 * With `begin`, offsets start at 0 and never decrease, and segments lie among the items, in any order. They may
 * overlap; what is written for the items of such segments is unspecified. Without `begin`, a segment begins at its
 * offset, which is from 0 to the number of items. Then offsets decrease only where there is a fault, and all results
 * are unspecified. Neither case may hang, or reach outside a column. */
typedef struct gpuprim_plugin_segments {
  uint64_t size;
  uint64_t length;         /* segments, or a bound on them; may be 0 */
  gpuprim_function count;  /* of no index: an i64 in [0, length], the segments that there are when work runs */
  gpuprim_function offset; /* one i64, at indices up to and including the number of segments */
  gpuprim_function begin;  /* optional; one i64 */
  gpuprim_function fault;  /* optional; one u8: 0, or 1 + a cause for the operation to set */
  uint64_t row_length;     /* if not 0, offset(s) is the lesser of s * row_length and the number of items */
} gpuprim_plugin_segments;

/* Where an operation's kernels came from, the cheapest first. */
enum { GPUPRIM_KERNELS_IN_MEMORY = 1, GPUPRIM_KERNELS_ON_DISK = 2, GPUPRIM_KERNELS_COMPILED = 3 };

/* What all operations share. */
typedef struct gpuprim_call {
  uint64_t size;
  /* 1: check support, compile, and set scratch_bytes; touch no memory. The stream is null and the addresses are only
   * as aligned as the real ones. 0: enqueue; after a preparation, only a fault of the device may fail this. */
  uint32_t prepare;
  uint32_t column_count;
  const gpuprim_column* columns;
  const uint64_t* params;
  uint32_t param_count;
  uint32_t kernels;       /* for the log: the preparation may set it to the dearest GPUPRIM_KERNELS_... that applies */
  uint64_t length;        /* items in the input, or a bound on them; may be 0 */
  gpuprim_function count; /* optional, of no index: an i64 in [0, length], the items that there are when work runs */
  uint64_t scratch_bytes; /* set by the preparation; never more if a length, here or in the description, is less */
  gpuprim_memory scratch; /* uninitialised, aligned to GPUPRIM_SCRATCH_ALIGNMENT */
  gpuprim_memory status;  /* given to operations that can set it */
  const gpuprim_plugin_segments* segments;
  /* Null at the preparation, which may note here what it has looked up, such as kernels. The run that enqueues gets
   * all of it back, or else nulls. Nothing is freed, since there may be no such run. */
  const void* memo[4];
} gpuprim_call;

/* out[i] = in(i). Always `in_place`. */
typedef struct gpuprim_map_operation {
  uint64_t size;
  gpuprim_function in;
  gpuprim_sink out;
} gpuprim_map_operation;

/* out[target(i)] = in(i), or with `op`, op(out[target(i)], in(i)) as one indivisible step for each field.
 * Target -1 is skipped; any other outside the output is skipped and sets GPUPRIM_CAUSE_BAD_INDEX. */
typedef struct gpuprim_scatter_operation {
  uint64_t size;
  gpuprim_function in;     /* has exactly the types of the output's columns */
  gpuprim_function target; /* one i64 */
  gpuprim_sink out;
  uint64_t out_length;
  gpuprim_function out_count; /* optional: to `out_length` what `count` is to `length` */
  gpuprim_operator op;        /* optional; built in */
} gpuprim_scatter_operation;

/* Exchanges a[i] and b[i], which have the same types and drop no field. */
typedef struct gpuprim_swap_operation {
  uint64_t size;
  gpuprim_sink a;
  gpuprim_sink b;
} gpuprim_swap_operation;

/* out[i] = combine(a = in(i), b = in(i - 1), or in(i + 1) if `right`), and edge(a = in(i)) where there is no b. */
typedef struct gpuprim_adjacent_operation {
  uint64_t size;
  gpuprim_function in;
  gpuprim_function combine;
  gpuprim_function edge;
  gpuprim_sink out;
  uint32_t right;
  uint32_t in_place;
} gpuprim_adjacent_operation;

/* out[0] = the fold of init and the items, in order, grouped in a way that depends only on the device, the types and
 * the number of items. `in`, `init` and `empty` give the operator's type, which may have 10 fields if it is custom.
 * With segments, the result of segment s goes to out[s]. */
typedef struct gpuprim_reduce_operation {
  uint64_t size;
  gpuprim_function in;
  gpuprim_operator op;
  gpuprim_function init;  /* optional, of no index */
  gpuprim_function empty; /* of no index: the result when there are no items */
  gpuprim_sink out;
  /* Optional, and only with segments: gives a result from a = the fold, at the segment's index. `empty` then has the
   * type of that result, and is stored as it is. */
  gpuprim_function finish;
} gpuprim_reduce_operation;

/* out[i] = the fold of init and the items up to i, by the rules of a reduction. */
typedef struct gpuprim_scan_operation {
  uint64_t size;
  gpuprim_function in;
  gpuprim_operator op;
  gpuprim_function init; /* optional, of no index; an exclusive scan always has it */
  gpuprim_sink out;
  uint32_t exclusive;
  uint32_t total; /* exclusive only, with no segments: also writes out[number of items] */
  uint32_t in_place;
  uint32_t reserved;
} gpuprim_scan_operation;

/* A stable sort of items of up to 17 fields by their first `key_fields`, in the order that gpuprim.h gives.
 * Fields have exactly the types of their columns. */
typedef struct gpuprim_sort_operation {
  uint64_t size;
  gpuprim_function in;
  gpuprim_sink out; /* may be read, and written many times; only key fields are ever dropped */
  /* Optional: room for a second copy of the fields that it does not drop, to use instead of scratch. */
  gpuprim_sink spare;
  uint32_t key_fields;
  uint32_t descending_fields;
  /* If end_bit is not 0, the key is one integer: bits [begin_bit, end_bit) of it, after its sign bit is flipped. */
  uint32_t begin_bit;
  uint32_t end_bit;
  uint32_t in_place;
  uint32_t reserved;
  /* Not with segments. If it is not 0, `out` gets only the first so many items, has no room for more, and may drop any
   * field. */
  uint64_t head_length;
} gpuprim_sort_operation;

/* out[0] = the sum of init and the items, exact, and rounded to nearest even into the type of its column, any float.
 * It is the quiet NaN with no sign or payload if there is a NaN or both infinities, and +0 if it is zero. */
typedef struct gpuprim_exact_sum_operation {
  uint64_t size;
  gpuprim_function in;   /* one f32 or f64 */
  gpuprim_function init; /* optional, of no index; of that type */
  gpuprim_sink out;
} gpuprim_exact_sum_operation;

/* index[0] = the first i at which `passes` holds, or -1. */
typedef struct gpuprim_find_operation {
  uint64_t size;
  gpuprim_function passes; /* one bool */
  gpuprim_sink index;
} gpuprim_find_operation;

#define GPUPRIM_MAX_WAYS 3

/* Deals items to outlets, in order. What is stored for item i is result(a = in(i)), at index i.
 * Exactly one of `way` and `same` is present. */
typedef struct gpuprim_compact_operation {
  uint64_t size;
  gpuprim_function in;
  gpuprim_function way;    /* of a = in(i), at index i: a u8, the item's outlet; `way_count` or more drops it */
  gpuprim_function same;   /* of a = in(i - 1) and b = in(i): a bool that drops item i; there is one way */
  gpuprim_function result; /* absent if no outlet has a sink; has exactly the types of their columns */
  gpuprim_outlet outlets[GPUPRIM_MAX_WAYS];
  gpuprim_sink counts; /* optional: counts[w] = the items of way w, for w below `counted_ways` */
  uint32_t way_count;
  uint32_t counted_ways;
  uint32_t in_place; /* only with one way, and no `first` */
  uint32_t reserved;
} gpuprim_compact_operation;

/* Reduces each run. Item i starts one unless same(a = keys(i - 1), b = keys(i)). The two outlets have no `first`, and
 * if both have a sink, the same room. */
typedef struct gpuprim_reduce_runs_operation {
  uint64_t size;
  gpuprim_function keys;
  gpuprim_function same;
  gpuprim_function head; /* optional: what `heads` gets, at the index of a run's first item */
  gpuprim_outlet heads;
  gpuprim_function in;
  gpuprim_operator op;
  gpuprim_function init;   /* optional, of no index */
  gpuprim_function finish; /* optional: gives what `totals` gets from a = the fold, at no index */
  gpuprim_outlet totals;   /* has a sink */
  gpuprim_sink count;      /* optional: count[0] = the runs */
} gpuprim_reduce_runs_operation;

/* For each item of each segment: out[its index] = result(a = (the segment, its rank there)), both i64, at no index.
 * The segments have no `begin`. */
typedef struct gpuprim_expand_operation {
  uint64_t size;
  gpuprim_function result;
  gpuprim_sink out;
} gpuprim_expand_operation;

/* In the next three, `less` gives a bool from two items a and b, which have up to 17 fields. Whatever it gives and
 * whatever the order of the input, no access is outside a column. Fields have exactly the types of their columns. */

/* Merges the call's items, `a`, with those of `b`, or gives the result of a set operation on them. */
typedef struct gpuprim_merge_operation {
  uint64_t size;
  gpuprim_function a;
  gpuprim_function b;
  uint64_t b_length;
  gpuprim_function b_count; /* optional: to `b_length` what `count` is to `length` */
  gpuprim_function less;
  gpuprim_outlet out;     /* has no `first` */
  gpuprim_sink count;     /* optional, and only in a set operation: count[0] = the results */
  uint32_t set_operation; /* a GPUPRIM_SET_..., or 0 to keep every item */
  uint32_t key_fields;    /* `less` reads only so many of the first fields */
} gpuprim_merge_operation;

/* A stable sort by `less`. The other members are those of gpuprim_sort_operation. */
typedef struct gpuprim_merge_sort_operation {
  uint64_t size;
  gpuprim_function in;
  gpuprim_function less;
  gpuprim_sink out;
  gpuprim_sink spare;
  uint32_t key_fields;
  uint32_t in_place;
} gpuprim_merge_sort_operation;

/* lower[i] = how many items of `sorted` are less than queries(i), and upper[i] how many are not greater. */
typedef struct gpuprim_search_operation {
  uint64_t size;
  gpuprim_function queries;
  gpuprim_function sorted;
  uint64_t sorted_length;
  gpuprim_function sorted_count; /* optional: to `sorted_length` what `count` is to `length` */
  gpuprim_function less;
  gpuprim_sink lower; /* optional */
  gpuprim_sink upper; /* optional */
} gpuprim_search_operation;

/* counts[b] = how many items have bin b, for every b below `bins`. Other items are not counted. */
typedef struct gpuprim_histogram_operation {
  uint64_t size;
  gpuprim_function in;  /* one scalar */
  gpuprim_function bin; /* of a = in(i), at no index: a u32 */
  uint64_t bins;
  gpuprim_sink counts;
} gpuprim_histogram_operation;

/* In the next two, items have up to 8 fields and are in the order that gpuprim.h gives, or with `descending` in its
 * reverse. Equal items keep their order. Either sink may be absent. An item that there is not is zero, with index -1.
 */

/* value[0] and index[0] = the item that has that rank, from 0, and its index. */
typedef struct gpuprim_nth_operation {
  uint64_t size;
  gpuprim_function in;
  gpuprim_function rank; /* of no index: any i64 */
  gpuprim_sink value;
  gpuprim_sink index;
  uint32_t descending;
  uint32_t reserved;
} gpuprim_nth_operation;

/* values[s * k + r] and indices[s * k + r] = the item of rank r in segment s and its index, for r below k. */
typedef struct gpuprim_top_k_operation {
  uint64_t size;
  gpuprim_function in;
  uint64_t k;
  gpuprim_sink values;
  gpuprim_sink indices;
  uint32_t descending;
  uint32_t array_indices; /* 1: indices count from item 0, and not from the segment's first */
} gpuprim_top_k_operation;

/* ----------------------------------------------------------------------------------------------------- Table */

#define GPUPRIM_PLUGIN_VERSION 1

enum {
  /* Kernels reach any host memory, an address is a host pointer, and work is done when `run` returns. */
  GPUPRIM_TRAIT_HOST = 1,
  /* The vendor's own compute interface, which outranks a portable one for the same kind of device. */
  GPUPRIM_TRAIT_NATIVE = 2
};

/* The library zeroes it and sets `size`; the plugin fills what fits. Strings live as long as the process. */
typedef struct gpuprim_plugin_device_info {
  uint64_t size;
  const char* name;
  const char* incomplete; /* null if it offers every operation on every input; else what it lacks */
  uint64_t memory_bytes;
  uint32_t kind; /* GPUPRIM_DEVICE_... */
  uint32_t subgroup_width;
  uint64_t traits; /* GPUPRIM_TRAIT_... */
} gpuprim_plugin_device_info;

enum { GPUPRIM_LOG_ERROR = 1, GPUPRIM_LOG_INFO = 2, GPUPRIM_LOG_DEBUG = 3 };

/* What the library offers a plugin. It lives as long as the process. */
typedef struct gpuprim_plugin_host {
  uint64_t size;
  uint32_t log_level; /* the highest level that is shown; 0 for none */
  uint32_t reserved;
  void (*log)(uint32_t level, const char* message);
  /* Gives the reason for the status that the calling thread is about to return. The text is copied. */
  void (*set_error)(const char* message);
} gpuprim_plugin_host;

enum { GPUPRIM_MEMORY_DEVICE = 0, GPUPRIM_MEMORY_PINNED = 1 };

/* Devices are named by ordinal; streams and events are the plugin's own pointers. Any thread may call any function,
 * but one stream or event gets one call at a time. A plugin leaves the caller's current context as it was.
 * A plugin whose devices all have GPUPRIM_TRAIT_HOST needs only `start`, `device_info` and `run`, and may leave the
 * rest null: its streams are null, and the library allocates, copies and keeps time for it. */
typedef struct gpuprim_plugin {
  uint64_t size;    /* set by the library to the room that there is, and by the plugin to what it filled */
  uint32_t version; /* the version that the plugin will speak */
  uint32_t reserved;
  const char* name; /* lower-case letters, digits and '_' */

  /* The first call that may touch a driver; made at most once. GPUPRIM_ERROR_NO_DEVICE says why there is none. */
  gpuprim_status (*start)(uint32_t* device_count);
  gpuprim_status (*device_info)(uint32_t device, gpuprim_plugin_device_info* info);

  /* `operation` is a GPUPRIM_OPERATION_..., and `description` its struct. */
  gpuprim_status (*run)(uint32_t device, void* stream, uint32_t operation, gpuprim_call* call, const void* description);

  /* Aligned to GPUPRIM_SCRATCH_ALIGNMENT. `kind` is a GPUPRIM_MEMORY_.... Both must work while a stream is being
   * recorded. Only memory that no work uses is freed. */
  gpuprim_status (*allocate)(uint32_t device, uint32_t kind, uint64_t bytes, gpuprim_memory* memory);
  void (*deallocate)(uint32_t device, uint32_t kind, const gpuprim_memory* memory);
  /* Checks, as far as it can, that the caller's pointer or buffer has `bytes` at `offset` for this device. */
  gpuprim_status (*wrap_memory)(uint32_t device, void* native, uint64_t offset, uint64_t bytes, gpuprim_memory* memory);

  /* All are ordered on the stream. `upload` returns when it has read `from`, and `download` when it has written `to`;
   * `copy`, between device or pinned memory, only enqueues. */
  gpuprim_status (*upload)(uint32_t device, void* stream, const gpuprim_memory* to, const void* from, uint64_t bytes);
  gpuprim_status (*download)(uint32_t device, void* stream, void* to, const gpuprim_memory* from, uint64_t bytes);
  gpuprim_status (*copy)(uint32_t device, void* stream, const gpuprim_memory* to, const gpuprim_memory* from,
                         uint64_t bytes);

  gpuprim_status (*stream_create)(uint32_t device, void** stream);
  /* A null `native` is the device's default stream. */
  gpuprim_status (*stream_wrap)(uint32_t device, void* native, void** stream);
  /* Queued work still completes, and events recorded on the stream stay good. */
  void (*stream_destroy)(uint32_t device, void* stream);
  void* (*stream_native)(uint32_t device, void* stream);
  gpuprim_status (*stream_synchronize)(uint32_t device, void* stream);
  /* 0 if work on the stream runs; else a number that names the graph or command buffer that it is recorded into. */
  gpuprim_status (*stream_recording)(uint32_t device, void* stream, uint64_t* recording);
  gpuprim_status (*stream_wait)(uint32_t device, void* stream, void* event);

  /* Events that are not `timed` should be cheap: the pool records one after each call that uses its memory. */
  gpuprim_status (*event_create)(uint32_t device, uint32_t timed, void** event);
  void (*event_destroy)(uint32_t device, void* event);
  gpuprim_status (*event_record)(uint32_t device, void* stream, void* event);
  gpuprim_status (*event_query)(uint32_t device, void* event, uint32_t* reached);
  gpuprim_status (*event_synchronize)(uint32_t device, void* event);
  gpuprim_status (*event_elapsed)(uint32_t device, void* start, void* stop, double* seconds);

  /* Optional: what stands behind a backend's own public header. For the name "vulkan", a gpuprim_vulkan_plugin. */
  const void* interop;

  /* Optional: adds a device for gpuprim_device_offline, after `start`, even if that found none. `folder` may be null.
   * Gives an ordinal that no other device has had, for which only `device_info` and preparations are ever called.
   * GPUPRIM_ERROR_NO_DEVICE means that the target is not of this backend, and the next plugin is asked. */
  gpuprim_status (*offline_device)(const char* target, const char* folder, uint32_t* device);

  /* Optional, both or neither: for profilers. What this thread asks of the plugin between the two belongs to one call
   * of the public function `name`, a string that lives as long as the process. A thread's ranges do not nest. */
  void (*range_begin)(const char* name);
  void (*range_end)(void);
} gpuprim_plugin;

/* Each entry does the work of the function of its name in vulkan.h, after `start`, even if that found no device. */
typedef struct gpuprim_vulkan_plugin {
  uint64_t size;
  gpuprim_status (*enable_features)(const gpuprim_vulkan_objects* objects, struct VkPhysicalDeviceFeatures2* features,
                                    const char* const** extensions, uint32_t* extension_count);
  /* Gives an ordinal that no other device has had. */
  gpuprim_status (*adopt_device)(const gpuprim_vulkan_objects* objects, uint32_t* device);
  /* Frees the device's memory. It is the last call for that ordinal, and ends the life of its strings. */
  void (*release_device)(uint32_t device);
  gpuprim_status (*wrap_buffer)(uint32_t device, struct VkBuffer_T* buffer, uint64_t offset, uint64_t bytes,
                                gpuprim_memory* memory);
} gpuprim_vulkan_plugin;

/* Fills the zeroed `plugin`, up to plugin->size, for a version no newer than `newest_version`. It touches no driver. */
typedef gpuprim_status (*gpuprim_plugin_entry_function)(uint32_t newest_version, const gpuprim_plugin_host* host,
                                                        gpuprim_plugin* plugin);

/* The one symbol that a plugin file exports. */
GPUPRIM_API gpuprim_status gpuprim_plugin_entry(uint32_t newest_version, const gpuprim_plugin_host* host,
                                                gpuprim_plugin* plugin);

/* For applications: adds a plugin that is linked into the program. It comes before the plugin files, and must be
 * registered before the first call that needs a device. */
GPUPRIM_API gpuprim_status gpuprim_register_plugin(gpuprim_plugin_entry_function entry);

#ifdef __cplusplus
}
#endif

#endif
