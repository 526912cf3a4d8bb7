#include "api/chunks/choice.hpp"
#include "api/chunks/primitives.hpp"
#include "api/runs.hpp"

using namespace gpuprim;

namespace {

// Why there may be nothing to fold; null if there always is something.
const char* why_maybe_empty(const Array& in, const Segments* segments) {
  if (segments == nullptr) {
    if (in.count) return "`in` is a prefix, which may be empty,";
    return in.length == 0 ? "`in` is empty" : nullptr;
  }
  if (segments->are_runs() || segments->length == 0) return nullptr;
  return segments->row_length == 0 || in.count ? "a segment may be empty" : nullptr;
}

// The narrower float that holds the items, and `init` as `out` would.
FieldType exact_sum_type(const Array& in, const Array& out, bool has_init) {
  const bool has_wide_items = in.type == GPUPRIM_F64 || (is_integer(in.type) && field_size(scalar_type(in)) > 2);
  return has_wide_items || (has_init && out.type == GPUPRIM_F64) ? GPUPRIM_F64 : GPUPRIM_F32;
}

void exact_sum(gpuprim_stream* stream, const Array& in, const Array& out, const gpuprim_reduce_options& options) {
  const Arguments arguments(options);
  if (options.segments != nullptr) refuse("`reproducible` cannot be used with `segments`; clear one of them");
  require_single("out", out);
  require_numbers("in", in);
  if (!is_scalar(in.type)) {
    refuse("`reproducible` sums scalars, and `in` has type ", type_name(in.type), "; sum each field by itself");
  }
  if (!is_float(out.type)) {
    refuse("`reproducible` sums into a float, and `out` has type ", type_name(out.type),
           "; use a float type, or clear it, since integer sums are exact anyway");
  }
  if (options.op != nullptr &&
      expression::find_builtins("op", options.op, fields_of(out.type)) != expression::Builtins{GPUPRIM_BUILTIN_SUM}) {
    refuse("`reproducible` is only for sums, and `op` is not \"sum\"; clear one of them");
  }
  const FieldTypes types{exact_sum_type(in, out, options.init != nullptr)};
  const Formula items = converted(in.items, types);
  const Formula init = options.init != nullptr ? Scope(arguments).compose_init(options.init, types) : Formula{};

  Call call(stream, {input("in", &in), output("out", &out)}, arguments);
  call.add(GPUPRIM_OPERATION_EXACT_SUM, extent_of(in), [&](Operation& operation) {
    return gpuprim_exact_sum_operation{
        .in = operation.input(items), .init = operation.function(init), .out = operation.sink_of(&out)};
  });
  if (chunks::try_whole(call, [] {})) return;
  fail(GPUPRIM_ERROR_MEMORY, "`in` does not fit ", call.stream().device().label(),
       ", and a `reproducible` sum is not worked in chunks; sum it on the CPU, which gives the same bits");
}

void reduce(gpuprim_stream* stream, const Array& in, const Array& out, const gpuprim_reduce_options& options) {
  const Arguments arguments(options);
  const Segments* segments = options.segments;
  if (segments == nullptr) require_single("out", out);
  if (segments != nullptr) check_segments(*segments, in);
  const Extent room = segments != nullptr ? room_for_segments(*segments, "out", out) : Extent{1};
  const Fold fold = make_fold(input("in", &in), output("out", &out), options.op, options.init, arguments);
  const char* maybe_empty = why_maybe_empty(in, segments);
  if (maybe_empty != nullptr && !fold.init && !fold.op.is_builtin()) {
    refuse("`init` is null, but ", maybe_empty, " and a custom `op` has no known identity; set `init`");
  }

  Call call(stream, {input("in", &in), output("out", &out)}, arguments, fold.op.effort(1.3), operands_of(segments));
  const auto in_chunks = [&] { chunks::reduce({call.stream(), extent_of(in), segments, room}, fold, out.items); };
  if (chunks::try_if_due(call, segments, in_chunks)) return;
  const Destination totals(out.items);
  const auto describe = [&](Operation& operation) { return describe_reduce(operation, fold, totals); };
  if (segments == nullptr) {
    call.add(GPUPRIM_OPERATION_REDUCE, extent_of(in), describe);
  } else if (segments->are_runs()) {
    add_run_totals(call, runs_of(*segments, in, room), {fold, totals});
  } else {
    Cuts(call, *segments, extent_of(in), room).add(GPUPRIM_OPERATION_SEGMENT_REDUCE, describe);
  }
  call.run();
}

}  // namespace

gpuprim_status gpuprim_reduce(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                              const gpuprim_reduce_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    required("in", in);
    required("out", out);
    if (read_flag("reproducible", opts.reproducible)) return exact_sum(stream, *in, *out, opts);
    reduce(stream, *in, *out, opts);
  });
}
