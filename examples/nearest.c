/* Finds the exact nearest neighbours of some 3-D points among others, checked against brute force.
 *
 * The matrix of distances is a view. The top-k computes each distance as it reads it, so the matrix is never stored.
 */
#include "example.h"

enum { POINT_COUNT = 20000, QUERY_COUNT = 100, K = 8 };

typedef struct Point {
  float x, y, z;
} Point;

/* Nearest first, and of equally near points the earlier. */
typedef struct Neighbours {
  int32_t indices[QUERY_COUNT][K];
  float squared_distances[QUERY_COUNT][K];
} Neighbours;

/* Item i belongs to query i / p0 and point i % p0. */
static gpuprim_array* squared_distances(const gpuprim_array* queries, const gpuprim_array* points) {
  const char* expression =
      "let q = t0[i / p0]; let r = t1[i % p0];"
      "let dx = q.0 - r.0; let dy = q.1 - r.1; let dz = q.2 - r.2;"
      "dx * dx + dy * dy + dz * dz";
  const gpuprim_scalar row_length = {GPUPRIM_I64, {.i64 = POINT_COUNT}};
  const gpuprim_array* tables[] = {queries, points};
  const gpuprim_map_options options = {sizeof options, .params = &row_length, .tables = tables, .param_count = 1,
                                       .table_count = 2};
  gpuprim_array* view;
  check(gpuprim_array_generate((uint64_t)QUERY_COUNT * POINT_COUNT, expression, &options, &view));
  return view;
}

static void search_on_device(gpuprim_device* device, const Point* queries, const Point* points, Neighbours* found) {
  const gpuprim_type coordinates[] = {GPUPRIM_F32, GPUPRIM_F32, GPUPRIM_F32};
  const uint64_t result_count = (uint64_t)QUERY_COUNT * K;
  gpuprim_type point;
  gpuprim_segments* rows;
  check(gpuprim_type_record(coordinates, 3, &point));
  check(gpuprim_segments_rows(QUERY_COUNT, POINT_COUNT, &rows));
  gpuprim_array* device_queries = upload(device, queries, point, QUERY_COUNT);
  gpuprim_array* device_points = upload(device, points, point, POINT_COUNT);
  gpuprim_array* matrix = squared_distances(device_queries, device_points);
  gpuprim_array* distances = allocate(device, GPUPRIM_F32, result_count);
  gpuprim_array* indices = allocate(device, GPUPRIM_I32, result_count);

  const gpuprim_top_k_options nearest = {sizeof nearest, .smallest = 1, .segments = rows};
  check(gpuprim_top_k(NULL, matrix, K, distances, indices, &nearest));
  download(distances, 0, result_count, found->squared_distances);
  download(indices, 0, result_count, found->indices);

  const gpuprim_array* arrays[] = {indices, distances, matrix, device_points, device_queries};
  for (size_t k = 0; k < sizeof arrays / sizeof(void*); ++k) gpuprim_array_release(arrays[k]);
  gpuprim_segments_release(rows);
}

/* Inserts each point into a sorted list of the K nearest so far. */
static void search_in_c(Point query, const Point* points, int32_t* indices, float* distances) {
  for (int32_t index = 0; index < POINT_COUNT; ++index) {
    const float dx = query.x - points[index].x, dy = query.y - points[index].y, dz = query.z - points[index].z;
    const float distance = dx * dx + dy * dy + dz * dz;
    if (index >= K && distance >= distances[K - 1]) continue;
    int place = index < K ? index : K - 1;
    for (; place > 0 && distance < distances[place - 1]; --place) {
      distances[place] = distances[place - 1];
      indices[place] = indices[place - 1];
    }
    distances[place] = distance;
    indices[place] = index;
  }
}

static int is_right(const Point* queries, const Point* points, const Neighbours* found) {
  for (int query = 0; query < QUERY_COUNT; ++query) {
    int32_t indices[K];
    float distances[K];
    search_in_c(queries[query], points, indices, distances);
    for (int k = 0; k < K; ++k) {
      if (found->indices[query][k] != indices[k] || found->squared_distances[query][k] != distances[k]) return 0;
    }
  }
  return 1;
}

/* Small whole numbers, so that the host computes the very same distances, and some are equal. */
static void make_points(Point* points, size_t count, uint64_t seed) {
  for (size_t k = 0; k < count; ++k) {
    points[k].x = (float)random_below(&seed, 128);
    points[k].y = (float)random_below(&seed, 128);
    points[k].z = (float)random_below(&seed, 128);
  }
}

int main(void) {
  static Point queries[QUERY_COUNT], points[POINT_COUNT];
  static Neighbours found;
  make_points(queries, QUERY_COUNT, 1);
  make_points(points, POINT_COUNT, 2);
  search_on_device(announce_device(), queries, points, &found);

  printf("The %d nearest of %d points to each of %d queries. For the first, (%g, %g, %g):\n", K, POINT_COUNT,
         QUERY_COUNT, queries[0].x, queries[0].y, queries[0].z);
  for (int k = 0; k < K; ++k) {
    printf("  point %5d, at a squared distance of %g\n", found.indices[0][k], found.squared_distances[0][k]);
  }
  const int right = is_right(queries, points, &found);
  puts(right ? "All neighbours are right." : "THE NEIGHBOURS ARE WRONG.");
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
