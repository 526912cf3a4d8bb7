// Each rank sorts its items, cuts them where the outputs of the ranks meet, and sends each piece straight to its rank.
// The pieces arrive in rank order, so a second stable sort finishes the work.
#include "mpi/cuts.hpp"
#include "mpi/transfer.hpp"

using namespace gpuprim;
using namespace gpuprim::handles;
using namespace gpuprim::mpi;

namespace {

// Those that are not wanted are absent, but keys never are.
struct Columns {
  Buffer keys;
  Buffer values;
  Buffer indices;
};

// The smallest count among arrays that must have one length.
uint64_t common_count(const Call& call, std::initializer_list<Operand> operands) {
  const Operand* first = nullptr;
  uint64_t count = UINT64_MAX;
  for (const Operand& operand : operands) {
    if (operand.array == nullptr) continue;
    if (first == nullptr) first = &operand;
    if (length_of(operand.array) != length_of(first->array)) {
      refuse("`", operand.name, "` has length ", length_of(operand.array), " and `", first->name, "` has length ",
             length_of(first->array), "; they must be equal, so slice the longer one");
    }
    count = std::min(count, call.count_of(operand.array));
  }
  return count;
}

// Placeholders stand for the inputs, which may be of another length than the outputs, and may overlap them.
void check_as_one_device(const Call& call, const gpuprim_array* keys, gpuprim_array* sorted_keys,
                         gpuprim_sort_options options) {
  uint64_t length = 0;
  for (const gpuprim_array* out : {sorted_keys, options.sorted_values, options.indices}) {
    if (out != nullptr) length = length_of(out);
  }
  const Array values = options.values != nullptr ? placeholder(type_of(options.values), length) : Array();
  options.values = values.get();
  require_ok(gpuprim_sort(call.dry_stream().get(), placeholder(type_of(keys), length).get(), sorted_keys, &options));
}

void add_terms(Call& call, const gpuprim_array* keys, const gpuprim_array* sorted_keys,
               const gpuprim_sort_options& options) {
  call.terms.add_type("`keys`", keys);
  call.terms.add_type("`sorted_keys`", sorted_keys);
  call.terms.add_type("`values`", options.values);
  call.terms.add_type("`indices`", options.indices);
  call.terms.add("`descending`", options.descending);
  call.terms.add("`descending_fields`", options.descending_fields);
  call.terms.add("`begin_bit`", options.begin_bit);
  call.terms.add("`end_bit`", options.end_bit);
  call.terms.add_text("`less`", options.less);
  call.add_bindings(options);
}

// The joined index at which each rank's output starts, and then the total.
std::vector<uint64_t> output_starts(const Census& census) {
  std::vector<uint64_t> starts{0};
  for (const Holding& rank : census.ranks) starts.push_back(std::min<uint64_t>(starts.back(), INT64_MAX) + rank.room);
  if (starts.back() != census.total) {
    refuse("`keys` has ", census.total, " items on all ranks together, but the outputs have room for ", starts.back(),
           "; give them the length `share_count` of gpuprim_mpi_locate");
  }
  return starts;
}

void sort_into(const Call& call, gpuprim_sort_options order, const gpuprim_array* keys, gpuprim_array* sorted_keys,
               const gpuprim_array* values, gpuprim_array* sorted_values, gpuprim_array* indices = nullptr) {
  order.values = values;
  order.sorted_values = sorted_values;
  order.indices = indices;
  require_ok(gpuprim_sort(call.stream(), keys, sorted_keys, &order));
}

Columns sort_own_items(const Call& call, const gpuprim_array* keys, uint64_t count,
                       const gpuprim_sort_options& options) {
  const auto like = [&](const gpuprim_array* array) { return array ? call.allocate(type_of(array), count) : Buffer(); };
  Columns sorted{like(keys), like(options.values), like(options.indices)};
  const Array values = options.values != nullptr ? slice(options.values, 0, count) : Array();
  sort_into(call, options, slice(keys, 0, count).get(), sorted.keys.get(), values.get(), sorted.values.get(),
            sorted.indices.get());
  return sorted;
}

std::vector<uint64_t> find_cuts(const Call& call, const Buffer& keys, const std::vector<uint64_t>& starts,
                                const gpuprim_sort_options& options) {
  gpuprim_search_options order{sizeof order,        options.less,        options.params,     options.tables,
                               options.param_count, options.table_count, options.descending, options.descending_fields};
  gpuprim_scalar mask{keys.type()};
  if (options.begin_bit != 0 || options.end_bit != 0) {
    mask.value.u64 = low_bits(options.end_bit != 0 ? options.end_bit : 64) & ~low_bits(options.begin_bit);
    const bool descending = (options.descending | options.descending_fields) != 0;
    order = {.size = sizeof order,
             .less = descending ? "(a & p0) > (b & p0)" : "(a & p0) < (b & p0)",
             .params = &mask,
             .param_count = 1};
  }
  return CutFinder(call, keys, order).find(starts, starts.back());
}

// At step d each rank sends to the rank d after it, so that no rank is the target of two. Step 0 stays at home.
std::vector<Trade> plan_trades(const Team& team, const std::vector<uint64_t>& cuts) {
  const int size = team.size();
  std::vector<uint64_t> sent(size);
  for (int rank = 0; rank < size; ++rank) sent[rank] = cuts[rank + 1] - cuts[rank];
  const std::vector<uint64_t> received = team.trade(sent);
  std::vector<uint64_t> firsts{0};
  for (const uint64_t count : received) firsts.push_back(firsts.back() + count);

  std::vector<Trade> steps;
  for (int step = 0; step < size; ++step) {
    const int to = (team.rank() + step) % size;
    const int from = (team.rank() + size - step) % size;
    steps.push_back({{to, cuts[to], sent[to]}, {from, firsts[from], received[from]}});
  }
  return steps;
}

// One column at a time, so that only one exists twice.
void redistribute(const Call& call, Buffer& column, const std::vector<Trade>& steps, uint64_t room) {
  if (!column) return;
  Buffer arrived = call.allocate(column.type(), room);
  const auto& [kept, place] = steps.front();
  call.copy(column.slice(kept.first, kept.count).get(), arrived.slice(place.first, place.count).get());
  exchange(call, column, arrived, {steps.begin() + 1, steps.end()});
  column = std::move(arrived);
}

// A sort carries one array of values, and ours may be opaque, so that they cannot be zipped with the indices.
void sort_arrived_items(const Call& call, const Columns& items, const gpuprim_sort_options& options) {
  gpuprim_array* keys = items.keys.get();
  if (items.values && items.indices) sort_into(call, options, keys, nullptr, items.indices.get(), items.indices.get());
  gpuprim_array* carried = items.values ? items.values.get() : items.indices.get();
  sort_into(call, options, keys, keys, carried, carried);
}

}  // namespace

gpuprim_status gpuprim_mpi_sort(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* keys,
                                gpuprim_array* sorted_keys, const gpuprim_sort_options* options) {
  return collectively(comm, [&](Team& team) {
    const auto opts = read_options(options);
    if (opts.key_buffer != nullptr || opts.value_buffer != nullptr) {
      refuse("`key_buffer` and `value_buffer` cannot be used across ranks; pass their current arrays instead");
    }
    require("keys", keys);
    const Operand in_keys{"keys", keys, true};
    const Operand in_values{"values", opts.values, true};
    const Operand out_keys{"sorted_keys", sorted_keys, true};
    const Operand out_values{"sorted_values", opts.sorted_values, true};
    const Operand indices{"indices", opts.indices, true};
    Call call("gpuprim_mpi_sort", team, stream, {in_keys, in_values, out_keys, out_values, indices}, tables_of(opts));
    const Holding holding{common_count(call, {in_keys, in_values}),
                          common_count(call, {out_keys, out_values, indices})};
    check_as_one_device(call, keys, sorted_keys, opts);
    add_terms(call, keys, sorted_keys, opts);
    const Census census = call.terms.settle(team, holding);
    const std::vector<uint64_t> starts = output_starts(census);
    require_width("indices", opts.indices, census.total - 1, census.total);

    Columns items = sort_own_items(call, keys, holding.count, opts);
    call.add_to_indices(items.indices, census.first);
    const std::vector<Trade> steps = plan_trades(team, find_cuts(call, items.keys, starts, opts));
    const auto sources =
        std::count_if(steps.begin(), steps.end(), [](const Trade& step) { return step.received.count != 0; });
    for (Buffer* column : {&items.keys, &items.values, &items.indices})
      redistribute(call, *column, steps, holding.room);
    if (sources > 1) sort_arrived_items(call, items, opts);
    call.deliver({{items.keys, sorted_keys}, {items.values, opts.sorted_values}, {items.indices, opts.indices}});
  });
}
