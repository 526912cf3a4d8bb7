/* The functions of gpuprim.h that are not primitives. */
#include "harness.h"

static gpuprim_device* default_device(void) {
  gpuprim_device* device = NULL;
  const char* reason = NULL;
  OK(gpuprim_device_default(&device, &reason));
  EXPECT(device != NULL && reason[0] != '\0');
  return device;
}

static void check_names_and_types(void) {
  EXPECT(strncmp(gpuprim_version(), "1.", 2) == 0);
  EXPECT(strcmp(gpuprim_status_name(GPUPRIM_ERROR_MEMORY), "GPUPRIM_ERROR_MEMORY") == 0);

  const gpuprim_type fields[] = {GPUPRIM_U8, GPUPRIM_F64};
  gpuprim_type record = 0, field = 0;
  uint64_t offset = 0;
  OK(gpuprim_type_record(fields, 2, &record));
  EXPECT(record == GPUPRIM_PAIR(GPUPRIM_U8, GPUPRIM_F64));
  EXPECT(gpuprim_type_size(record) == 16 && gpuprim_type_field_count(record) == 2);
  EXPECT(gpuprim_type_size(GPUPRIM_OPAQUE(GPUPRIM_MAX_OPAQUE_BYTES)) == 256);
  OK(gpuprim_type_field(record, 1, &field, &offset));
  EXPECT(field == GPUPRIM_F64 && offset == 8);
}

static void check_devices(void) {
  gpuprim_device *first = NULL, *found = NULL;
  gpuprim_device_info device;
  uint32_t count = 0, loaded = 0, listed = 0;
  OK(gpuprim_device_count(&count));
  OK(gpuprim_device_get(0, &first));
  GET(device, gpuprim_device_get_info(first, info));
  EXPECT(device.name[0] != '\0' && device.incomplete == NULL && device.memory_bytes > 0);
  EXPECT(device.ordinal == 0 && device.kind >= GPUPRIM_DEVICE_CPU && device.subgroup_width >= 1);
  OK(gpuprim_device_find(device.backend, &found));
  EXPECT(found == first && first == default_device());

  uint32_t candidates = 0;
  OK(gpuprim_candidate_count(&candidates));
  for (uint32_t k = 0; k < candidates; ++k) {
    gpuprim_candidate_info candidate;
    GET(candidate, gpuprim_candidate_get_info(k, info));
    if (candidate.fate != GPUPRIM_CANDIDATE_LOADED) continue;
    listed += candidate.device_count;
    loaded += strcmp(candidate.backend, device.backend) == 0 && strstr(candidate.path, ".so") && !candidate.reason[0];
  }
  EXPECT(loaded == 1 && listed == count);
}

static void check_pool(void) {
  enum { LIMIT = 1 << 26 };
  gpuprim_pool_info before, after;
  OK(gpuprim_stream_synchronize(NULL));
  OK(gpuprim_device_set_pool_limit(NULL, LIMIT));
  EXPECT(gpuprim_array_allocate(NULL, GPUPRIM_U8, LIMIT, new_array()) == GPUPRIM_ERROR_MEMORY);
  OK(gpuprim_array_generate(100000, "i * 7919 % 65537", NULL, new_array()));
  const gpuprim_array* keys = latest();
  OK(gpuprim_sort(NULL, keys, typed_room(GPUPRIM_I64, 100000), NULL));
  OK(gpuprim_stream_synchronize(NULL));
  GET(before, gpuprim_device_get_pool_info(NULL, info));
  EXPECT(before.limit_bytes == LIMIT && before.used_bytes >= 800000 && before.idle_bytes > 0);
  OK(gpuprim_device_set_pool_limit(NULL, 0));
  OK(gpuprim_device_trim(NULL));
  GET(after, gpuprim_device_get_pool_info(NULL, info));
  EXPECT(after.limit_bytes == 0 && after.used_bytes == before.used_bytes && after.idle_bytes == 0);
}

static void check_storage(void) {
  gpuprim_array_info array;
  OK(gpuprim_array_allocate_pinned(NULL, GPUPRIM_I32, 2, new_array()));
  gpuprim_array* pinned = latest();
  OK(gpuprim_copy(NULL, ints("4 5"), pinned, NULL));
  OK(gpuprim_stream_synchronize(NULL));
  gpuprim_array_retain(pinned);
  gpuprim_array_release(pinned);
  GET(array, gpuprim_array_get_info(pinned, info));
  EXPECT(array.type == GPUPRIM_I32 && array.length == 2 && array.device == default_device());
  EXPECT(array.on_host == 1 && array.writable == 1 && ((int32_t*)array.data)[1] == 5);

  OK(gpuprim_array_get_info(ints("6 7 8"), &array));
  OK(gpuprim_array_wrap_device(array.device, (int32_t*)array.data + 1, GPUPRIM_I32, 2, new_array()));
  HOLDS(latest(), "7 8");
}

static void check_views(void) {
  const gpuprim_array *base = ints("10 11 12 13 14 15"), *two = ints("2"), *both[] = {ints("1 2"), ints("3 4")};
  OK(gpuprim_array_slice(base, 1, 2, new_array()));
  HOLDS(latest(), "11 12");
  OK(gpuprim_array_strided(base, 0, 2, (uint64_t[]){3, 2}, (int64_t[]){1, 3}, new_array()));
  HOLDS(latest(), "10 13 11 14 12 15");

  OK(gpuprim_array_zip(both, 2, new_array()));
  const gpuprim_array* zipped = latest();
  OK(gpuprim_array_field(zipped, 1, new_array()));
  HOLDS(latest(), "3 4");

  const gpuprim_scalar half = {GPUPRIM_F32, {.f32 = 0.5F}};
  WITH(gpuprim_map_options, gpuprim_array_map(base, "x * p0 + t0[i]", options, new_array()), .type = GPUPRIM_I8,
       .params = &half, .tables = both, .param_count = 1, .table_count = 1);
  HOLDS(latest(), "6 7 6 6 7 7");
  WITH(gpuprim_map_options, gpuprim_array_generate(3, "i * 100", options, new_array()), .type = GPUPRIM_I8);
  HOLDS(latest(), "0 100 -56");

  gpuprim_array* sum = room(1);
  OK(gpuprim_array_prefix(base, two, new_array()));
  OK(gpuprim_reduce(NULL, latest(), sum, NULL));
  HOLDS(sum, "21");
}

static void check_double_buffer(void) {
  gpuprim_array *a = room(3), *b = ints("3 1 2"), *values = ints("30 10 20");
  gpuprim_double_buffer *keys = NULL, *carried = NULL;
  OK(gpuprim_double_buffer_create(a, b, &keys));
  OK(gpuprim_double_buffer_create(values, room(3), &carried));
  gpuprim_double_buffer_retain(keys);
  gpuprim_double_buffer_release(keys);
  gpuprim_double_buffer_swap(keys);
  EXPECT(gpuprim_double_buffer_current(keys) == b && gpuprim_double_buffer_alternate(keys) == a);
  WITH(gpuprim_sort_options, gpuprim_sort(NULL, NULL, NULL, options), .key_buffer = keys, .value_buffer = carried);
  HOLDS(gpuprim_double_buffer_current(keys), "1 2 3");
  HOLDS(gpuprim_double_buffer_current(carried), "10 20 30");
  gpuprim_double_buffer_release(keys);
  gpuprim_double_buffer_release(carried);
}

static void check_streams(void) {
  gpuprim_stream *stream = NULL, *wrapped = NULL, *standard = NULL;
  gpuprim_device* device = NULL;
  void *native = NULL, *again = &again;
  OK(gpuprim_stream_create(NULL, &stream));
  gpuprim_stream_retain(stream);
  gpuprim_stream_release(stream);
  OK(gpuprim_stream_native(stream, &native));
  OK(gpuprim_stream_wrap(NULL, native, &wrapped));
  OK(gpuprim_stream_native(wrapped, &again));
  OK(gpuprim_stream_default(NULL, &standard));
  OK(gpuprim_stream_device(standard, &device));
  EXPECT(again == native && device == default_device());
  gpuprim_stream_release(wrapped);

  gpuprim_array *in = ints("1"), *outside = ints("5"), *out = room(2);
  OK(gpuprim_stream_synchronize(NULL));
  const gpuprim_transform_options broken = {sizeof broken, .op = "x +"};
  EXPECT(gpuprim_transform(stream, in, in, &broken) == GPUPRIM_ERROR_EXPRESSION);
  EXPECT(gpuprim_last_error()[0] != '\0' && strcmp(gpuprim_stream_last_error(stream), gpuprim_last_error()) == 0);
  OK(gpuprim_scatter(stream, in, outside, out, NULL));
  EXPECT(gpuprim_stream_synchronize(stream) == GPUPRIM_ERROR_DATA);
  OK(gpuprim_stream_check(stream));
  gpuprim_stream_release(stream);
}

static void check_scratch(void) {
  gpuprim_stream *dry = NULL, *stream = NULL;
  uint64_t bytes = 0;
  OK(gpuprim_stream_create_dry(NULL, &dry));
  OK(gpuprim_array_placeholder(GPUPRIM_I32, 100000, new_array()));
  OK(gpuprim_sort(dry, latest(), latest(), NULL));
  OK(gpuprim_stream_scratch_needed(dry, &bytes));
  EXPECT(bytes > 0);

  gpuprim_array* keys = ints("3 1 2");
  OK(gpuprim_stream_synchronize(NULL));
  OK(gpuprim_stream_create(NULL, &stream));
  OK(gpuprim_stream_set_scratch(stream, typed_room(GPUPRIM_U8, bytes)));
  OK(gpuprim_sort(stream, keys, keys, NULL));
  OK(gpuprim_stream_synchronize(stream));
  HOLDS(keys, "1 2 3");

  OK(gpuprim_stream_reset(dry));
  OK(gpuprim_stream_scratch_needed(dry, &bytes));
  EXPECT(bytes == 0);
  gpuprim_stream_release(stream);
  gpuprim_stream_release(dry);
}

static void check_events(void) {
  gpuprim_event *start = NULL, *stop = NULL;
  gpuprim_stream* other = NULL;
  uint32_t reached = 0;
  double seconds = -1;
  OK(gpuprim_stream_create(NULL, &other));
  OK(gpuprim_event_create(NULL, &start));
  OK(gpuprim_event_create(NULL, &stop));
  gpuprim_event_retain(start);
  gpuprim_event_release(start);
  OK(gpuprim_event_record(NULL, start));
  OK(gpuprim_stream_wait(other, start));
  OK(gpuprim_event_record(other, stop));
  OK(gpuprim_event_synchronize(stop));
  OK(gpuprim_event_query(start, &reached));
  OK(gpuprim_event_elapsed(start, stop, &seconds));
  EXPECT(reached == 1 && seconds >= 0);
  gpuprim_event_release(start);
  gpuprim_event_release(stop);
  gpuprim_stream_release(other);
}

void check_objects(void) {
  check_names_and_types();
  check_devices();
  check_storage();
  check_views();
  check_double_buffer();
  check_streams();
  check_scratch();
  check_events();
  check_pool();
}
