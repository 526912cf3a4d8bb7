// Reduce and scan. Each rank folds its own items without `init`, and those totals are folded in rank order.
#include <cstring>

#include "mpi/exact_sum.hpp"

using namespace gpuprim;
using namespace gpuprim::handles;
using namespace gpuprim::mpi;

namespace {

// The names in an `op` that has been checked: one for all fields, or one for each. None if it is an expression.
std::vector<std::string> builtins_in(const char* op) {
  std::vector<std::string> names(1);
  for (const char letter : std::string_view(op != nullptr ? op : "sum")) {
    if (letter == ',') {
      names.emplace_back();
    } else if (letter > ' ' && letter != '(' && letter != ')') {
      names.back() += letter;
    }
  }
  const auto is_builtin = [](const std::string& name) {
    constexpr std::array known{"sum", "prod", "min", "max", "and", "or", "xor"};
    return std::find(known.begin(), known.end(), name) != known.end();
  };
  if (!std::all_of(names.begin(), names.end(), is_builtin)) names.clear();
  return names;
}

// Halves accumulate in f32, except in "min" and "max", which keep an item's bits.
gpuprim_type accumulator_of(gpuprim_type out, const char* op) {
  const std::vector<std::string> builtins = builtins_in(op);
  std::vector<gpuprim_type> fields;
  for (uint32_t field = 0; field < gpuprim_type_field_count(out); ++field) {
    const std::string name = builtins.empty() ? "" : builtins[field % builtins.size()];
    const gpuprim_type type = field_type(out, field);
    fields.push_back(is_half(type) && name != "min" && name != "max" ? gpuprim_type{GPUPRIM_F32} : type);
  }
  gpuprim_type accumulator = 0;
  require_ok(gpuprim_type_record(fields.data(), fields.size(), &accumulator));
  return accumulator;
}

template <class Options>
void add_terms(Call& call, const gpuprim_array* in, const gpuprim_array* out, const Options& options) {
  call.terms.add_type("`in`", in);
  call.terms.add_type("`out`", out);
  call.terms.add_text("`op`", options.op != nullptr ? options.op : "sum");
  call.terms.add_text("`init`", options.init);
  call.add_bindings(options);
}

// The fold of the first `count` items; zeros if that is 0.
template <class Options>
Buffer own_total(const Call& call, const gpuprim_array* in, uint64_t count, const gpuprim_array* out,
                 const Options& options) {
  Buffer total = Buffer::of_zeros(accumulator_of(type_of(out), options.op), 1);
  if (count == 0) return total;
  Array items = slice(in, 0, count);
  // A custom operator would be refused on a prefix, although we know that this one is not empty.
  if (builtins_in(options.op).empty() && is_prefix(in)) items = generate(count, "t0[i]", {{}, {in}});
  const gpuprim_reduce_options fold{sizeof fold,         options.op,         nullptr, options.params, options.tables,
                                    options.param_count, options.table_count};
  require_ok(gpuprim_reduce(call.stream(), items.get(), total.get(), &fold));
  return total;
}

// An operator may have no identity, so empty ranks are left out.
void keep_those_with_items(Buffer& totals, const Census& census, int rank_count) {
  uint64_t kept = 0;
  for (int rank = 0; rank < rank_count; ++rank) {
    if (census.ranks[rank].count != 0) std::memmove(totals.at(kept++), totals.at(rank), totals.item_size());
  }
  totals.shorten(kept);
}

// These two leave the result on rank 0 alone, since backends may round differently.
void fold_on_root(const Call& call, const Census& census, const gpuprim_array* in, const Buffer& result,
                  const gpuprim_reduce_options& options) {
  const Team& team = call.team;
  const Buffer own = own_total(call, in, census.ranks[team.rank()].count, result.get(), options);
  Buffer totals = Buffer::on_host(own.type(), team.rank() == 0 ? team.size() : 0);
  team.gather(own.bytes(), totals.bytes());
  if (team.rank() != 0) return;
  keep_those_with_items(totals, census, team.size());
  require_ok(gpuprim_reduce(call.stream(), totals.get(), result.get(), &options));
}

void sum_exactly_on_root(const Call& call, const Census& census, const gpuprim_array* in, const Buffer& result,
                         gpuprim_reduce_options options) {
  const Team& team = call.team;
  const ExactSum own = exact_sum_of(call, in, census.ranks[team.rank()].count);
  const Buffer terms = Buffer::on_host(GPUPRIM_F64, team.rank() == 0 ? team.size() * own.size() : 0);
  team.gather(std::as_bytes(std::span(own)), terms.bytes());
  if (team.rank() != 0) return;
  // With narrow items and a narrow result, one device takes `init` as an f32.
  const gpuprim_type type = type_of(in);
  const bool is_wide =
      result.type() == GPUPRIM_F64 || type == GPUPRIM_F64 || (is_integer(type) && gpuprim_type_size(type) > 2);
  std::string narrow_init;
  if (options.init != nullptr && !is_wide) {
    narrow_init = concat("f32((", options.init, "))");
    options.init = narrow_init.c_str();
  }
  require_ok(gpuprim_reduce(call.stream(), terms.get(), result.get(), &options));
}

// An `init` that gives the last of `items`, by more params after the caller's.
std::string init_from_last(const Buffer& items, std::vector<gpuprim_scalar>& params) {
  std::string names;
  for (uint32_t field = 0; field < gpuprim_type_field_count(items.type()); ++field) {
    uint64_t offset = 0;
    gpuprim_scalar value{field_type(items.type(), field, &offset)};
    std::memcpy(&value.value, items.at(items.length() - 1) + offset, gpuprim_type_size(value.type));
    names += concat(field == 0 ? "p" : ", p", params.size());
    params.push_back(value);
  }
  return concat("(", names, ")");
}

void scan_after(const Call& call, const Buffer& earlier_totals, const gpuprim_array* in, gpuprim_array* out,
                gpuprim_scan_options options) {
  std::vector<gpuprim_scalar> params(options.params, options.params + options.param_count);
  std::string init;
  if (earlier_totals.length() != 0) {
    const Buffer carries = Buffer::on_host(earlier_totals.type(), earlier_totals.length() + options.exclusive);
    require_ok(gpuprim_scan(call.stream(), earlier_totals.get(), carries.get(), &options));
    init = init_from_last(carries, params);
    options.init = init.c_str();
    options.params = params.data();
    options.param_count = params.size();
  }
  call.team.meet();
  require_ok(gpuprim_scan(call.stream(), in, out, &options));
  call.wait();
}

}  // namespace

gpuprim_status gpuprim_mpi_reduce(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                  const gpuprim_reduce_options* options) {
  return collectively(comm, [&](Team& team) {
    const auto opts = read_options(options);
    Call call("gpuprim_mpi_reduce", team, stream, {{"in", in}, {"out", out}}, tables_of(opts));
    require("in", in);
    // Whether `init` is needed depends on the other ranks' items.
    auto lenient = opts;
    if (opts.init == nullptr && (length_of(in) == 0 || is_prefix(in))) lenient.init = "0";
    require_ok(gpuprim_reduce(call.dry_stream().get(), in, out, &lenient));
    add_terms(call, in, out, opts);
    call.terms.add("`reproducible`", opts.reproducible);
    const Census census = call.terms.settle(team, {call.count_of(in)});

    const Buffer result = Buffer::of_zeros(type_of(out), 1);
    if (opts.reproducible != 0) {
      sum_exactly_on_root(call, census, in, result, opts);
    } else {
      fold_on_root(call, census, in, result, opts);
    }
    team.broadcast(result.bytes());
    call.deliver({{result, out}});
  });
}

gpuprim_status gpuprim_mpi_scan(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                const gpuprim_scan_options* options) {
  return collectively(comm, [&](Team& team) {
    const auto opts = read_options(options);
    Call call("gpuprim_mpi_scan", team, stream, {{"in", in}, {"out", out}}, tables_of(opts));
    require_ok(gpuprim_scan(call.dry_stream().get(), in, out, &opts));
    add_terms(call, in, out, opts);
    call.terms.add("`exclusive`", opts.exclusive);
    const uint64_t count = std::min(call.count_of(in), call.count_of(out));
    const Census census = call.terms.settle(team, {count});

    // No rank comes after the last, so that one reads its items only once.
    const Buffer own = own_total(call, in, team.rank() + 1 < team.size() ? count : 0, out, opts);
    Buffer totals = Buffer::on_host(own.type(), team.size());
    team.gather_everywhere(own.bytes(), totals.bytes());
    keep_those_with_items(totals, census, team.rank());
    scan_after(call, totals, in, out, opts);
  });
}
