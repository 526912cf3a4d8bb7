/* SELECT shop, SUM(cents) FROM sales WHERE day >= FIRST_DAY GROUP BY shop, checked against plain C.
 *
 * How many sales pass, and how many shops they have, stays on the device. Prefix views hand the first count from call
 * to call, so the host queues the whole query and waits once.
 */
#include <inttypes.h>

#include "example.h"

enum { SALE_COUNT = 300000, SHOP_COUNT = 50000, DAY_COUNT = 365, FIRST_DAY = 274 };

typedef struct Sales {
  uint32_t shops[SALE_COUNT];
  int32_t cents[SALE_COUNT];
  uint16_t days[SALE_COUNT];
} Sales;

typedef struct Groups {
  uint32_t count;
  uint32_t shops[SHOP_COUNT];
  int64_t cents[SHOP_COUNT];
} Groups;

static gpuprim_array* zip(const gpuprim_array* first, const gpuprim_array* second) {
  const gpuprim_array* fields[] = {first, second};
  gpuprim_array* view;
  check(gpuprim_array_zip(fields, 2, &view));
  return view;
}

static gpuprim_array* prefix(const gpuprim_array* base, const gpuprim_array* count) {
  gpuprim_array* view;
  check(gpuprim_array_prefix(base, count, &view));
  return view;
}

/* One flag for each sale, computed as the select reads it. Another day would compile nothing. */
static gpuprim_array* on_or_after(const gpuprim_array* days, uint16_t first_day) {
  const gpuprim_scalar day = {GPUPRIM_U16, {.u16 = first_day}};
  const gpuprim_map_options options = {sizeof options, .params = &day, .param_count = 1};
  gpuprim_array* view;
  check(gpuprim_array_map(days, "x >= p0", &options, &view));
  return view;
}

static void group_on_device(gpuprim_device* device, const Sales* sales, Groups* groups) {
  gpuprim_array* shops = upload(device, sales->shops, GPUPRIM_U32, SALE_COUNT);
  gpuprim_array* cents = upload(device, sales->cents, GPUPRIM_I32, SALE_COUNT);
  gpuprim_array* days = upload(device, sales->days, GPUPRIM_U16, SALE_COUNT);
  gpuprim_array* kept_count = allocate(device, GPUPRIM_U32, 1);
  gpuprim_array* group_count = allocate(device, GPUPRIM_U32, 1);
  gpuprim_array* group_shops = allocate(device, GPUPRIM_U32, SHOP_COUNT);
  gpuprim_array* group_cents = allocate(device, GPUPRIM_I64, SHOP_COUNT);
  gpuprim_array* rows = zip(shops, cents);
  gpuprim_array* kept_shops = prefix(shops, kept_count);
  gpuprim_array* kept_cents = prefix(cents, kept_count);

  /* The select and the sort work in place. The sums are made in their output's type. */
  const gpuprim_select_options recent = {sizeof recent, .flags = on_or_after(days, FIRST_DAY)};
  const gpuprim_sort_options with_cents = {sizeof with_cents, .values = kept_cents, .sorted_values = kept_cents};
  check(gpuprim_select(NULL, rows, rows, kept_count, &recent));
  check(gpuprim_sort(NULL, kept_shops, kept_shops, &with_cents));
  check(gpuprim_reduce_by_key(NULL, kept_shops, kept_cents, group_shops, group_cents, group_count, NULL));

  /* This would also report more groups than the outputs hold. */
  check(gpuprim_stream_synchronize(NULL));
  download(group_count, 0, 1, &groups->count);
  download(group_shops, 0, groups->count, groups->shops);
  download(group_cents, 0, groups->count, groups->cents);

  const gpuprim_array* arrays[] = {recent.flags, kept_cents, kept_shops, rows,  group_cents, group_shops,
                                   group_count,  kept_count, days,       cents, shops};
  for (size_t k = 0; k < sizeof arrays / sizeof(void*); ++k) gpuprim_array_release(arrays[k]);
}

static int is_right(const Sales* sales, const Groups* groups) {
  static int64_t totals[SHOP_COUNT];
  static char has_sold[SHOP_COUNT];
  for (size_t i = 0; i < SALE_COUNT; ++i) {
    if (sales->days[i] < FIRST_DAY) continue;
    totals[sales->shops[i]] += sales->cents[i];
    has_sold[sales->shops[i]] = 1;
  }
  uint32_t group = 0;
  for (uint32_t shop = 0; shop < SHOP_COUNT; ++shop) {
    if (!has_sold[shop]) continue;
    if (group == groups->count || groups->shops[group] != shop || groups->cents[group] != totals[shop]) return 0;
    ++group;
  }
  return group == groups->count;
}

/* Shops with low numbers sell the most, and one sale in eleven is a refund. */
static void make_sales(Sales* sales) {
  uint64_t state = 1;
  for (size_t i = 0; i < SALE_COUNT; ++i) {
    const uint32_t shops_to_choose_from = 1 + random_below(&state, SHOP_COUNT);
    sales->shops[i] = random_below(&state, shops_to_choose_from);
    sales->cents[i] = (int32_t)random_below(&state, 110000) - 10000;
    sales->days[i] = (uint16_t)random_below(&state, DAY_COUNT);
  }
}

int main(void) {
  static Sales sales;
  static Groups groups;
  make_sales(&sales);
  group_on_device(announce_device(), &sales, &groups);

  printf("Of %d sales, those from day %d on were made in %u shops:\n", SALE_COUNT, FIRST_DAY, groups.count);
  for (uint32_t group = 0; group < groups.count && group < 5; ++group) {
    printf("  shop %u took %" PRId64 " cents\n", groups.shops[group], groups.cents[group]);
  }
  const int right = is_right(&sales, &groups);
  puts(right ? "All groups are right." : "THE GROUPS ARE WRONG.");
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
