#include "api/call.hpp"
#include "api/outlet.hpp"
#include "api/sorted.hpp"

using namespace gpuprim;

namespace {

void search(gpuprim_stream* stream, const Array* sorted, const Array* queries, const Array* lower, const Array* upper,
            const gpuprim_search_options* options) {
  const auto opts = read_options(options);
  const Arguments arguments(opts);
  require_numbers("sorted", required("sorted", sorted));
  require_same_type("queries", required("queries", queries), "sorted", *sorted);
  for (const Operand& bound : {output("lower", lower), output("upper", upper)}) {
    if (bound.array == nullptr) continue;
    require_counts(bound.name, *bound.array, sorted->length);
    require_same_length(bound.name, *bound.array, "queries", *queries);
  }
  const Formula less = order_of(opts, *sorted, arguments);

  Call call(stream,
            {input("sorted", sorted), input("queries", queries), output("lower", lower), output("upper", upper)},
            arguments,
            {.per_item = bisection_effort(sorted->length) * (lower != nullptr && upper != nullptr ? 2 : 1),
             .items = queries->length,
             .weight = kQueryCost});
  call.add(GPUPRIM_OPERATION_SEARCH, common_extent({queries, lower, upper}), [&](Operation& operation) {
    return gpuprim_search_operation{.queries = operation.input(queries->items),
                                    .sorted = operation.function(sorted->items),
                                    .sorted_length = sorted->length,
                                    .sorted_count = operation.function(sorted->count),
                                    .less = operation.function(less),
                                    .lower = operation.sink_of(lower),
                                    .upper = operation.sink_of(upper)};
  });
  call.run();
}

}  // namespace

gpuprim_status gpuprim_lower_bound(gpuprim_stream* stream, const gpuprim_array* sorted, const gpuprim_array* queries,
                                   gpuprim_array* lower, const gpuprim_search_options* options) {
  return at_boundary(stream, [&] { search(stream, sorted, queries, &required("lower", lower), nullptr, options); });
}

gpuprim_status gpuprim_upper_bound(gpuprim_stream* stream, const gpuprim_array* sorted, const gpuprim_array* queries,
                                   gpuprim_array* upper, const gpuprim_search_options* options) {
  return at_boundary(stream, [&] { search(stream, sorted, queries, nullptr, &required("upper", upper), options); });
}

gpuprim_status gpuprim_equal_range(gpuprim_stream* stream, const gpuprim_array* sorted, const gpuprim_array* queries,
                                   gpuprim_array* lower, gpuprim_array* upper, const gpuprim_search_options* options) {
  return at_boundary(stream, [&] {
    require_an_output("`lower` and `upper`", {lower, upper});
    search(stream, sorted, queries, lower, upper, options);
  });
}
