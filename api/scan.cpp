#include "api/chunks/choice.hpp"
#include "api/chunks/primitives.hpp"

using namespace gpuprim;

namespace {

// Whether `out` has the extra item that gets the total.
bool check_lengths(const Array& in, const Array& out, bool exclusive, const Segments* segments) {
  if (!exclusive || out.length != in.length + 1) {
    require_same_length("out", out, "in", in);
    return false;
  }
  if (segments != nullptr) {
    refuse("`out` has length ", out.length, ", but with `segments` there is no total; give it the length of `in`");
  }
  if (out.count) refuse("`out` is a prefix, but the total goes after the last item scanned; take the prefix of `in`");
  return true;
}

// Operands are (value, flag), and a flag forgets all that came before its value.
Operator restarting(const Operator& op) {
  FieldTypes types = op.types();
  const uint32_t flag = types.size();
  types.push_back(GPUPRIM_BOOL);
  return Operator(compose([&](Composer& composer, Builder& builder) {
    const Value a = builder.operand_a(types);
    const Value b = builder.operand_b(types);
    Value result = builder.select(b[flag], b.slice(0, flag), composer.apply(op.formula(), a, b));
    result.push_back(builder.either(a[flag], b[flag]));
    return result;
  }));
}

// The first item of a run has the flag, and takes in `init`.
Value flag_firsts(Composer& composer, const Fold& fold, const Segments& runs) {
  Builder& builder = composer.builder();
  const Value before = composer.items_at(runs.keys.items, builder.subtract(builder.index(), builder.i64(1)));
  Node is_first = builder.invert(composer.apply(runs.same, before, composer.items(runs.keys.items))[0]);
  Value item = composer.items(fold.in);
  // Item 0 has nothing to forget, so only `init` needs its flag to be right.
  if (fold.init) {
    is_first = builder.either(is_first, builder.equal(builder.index(), builder.i64(0)));
    item = builder.select(is_first, composer.apply(fold.op.formula(), composer.items(fold.init), item), item);
  }
  item.push_back(is_first);
  return item;
}

// No exclusive result needs the last item of a run, so that makes way for the `init` of the next. Item i is thus read
// only at index i, which keeps a scan in place safe.
Value flag_lasts(Composer& composer, const Fold& fold, const Segments& runs) {
  Builder& builder = composer.builder();
  const Value after = composer.items_at(runs.keys.items, builder.add(builder.index(), builder.i64(1)));
  const Node is_last = builder.invert(composer.apply(runs.same, composer.items(runs.keys.items), after)[0]);
  const Value init = composer.items(fold.init);
  Value item = builder.select(is_last, init, composer.items(fold.in));
  item.push_back(is_last);
  return item;
}

// A scan of all the items that starts again at each run. Its last field is to be dropped.
Fold by_runs(const Fold& fold, const Segments& runs, bool exclusive) {
  Fold flagged{restarting(fold.op), compose([&](Composer& composer, Builder&) {
                 return exclusive ? flag_lasts(composer, fold, runs) : flag_firsts(composer, fold, runs);
               })};
  if (!exclusive) return flagged;
  flagged.init = joined(fold.init, compose([](Composer&, Builder& builder) { return builder.boolean(true); }));
  return flagged;
}

}  // namespace

gpuprim_status gpuprim_scan(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                            const gpuprim_scan_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Arguments arguments(opts);
    const bool exclusive = read_flag("exclusive", opts.exclusive);
    required("in", in);
    const Segments* segments = opts.segments;
    if (segments != nullptr) check_segments(*segments, *in);
    const bool total = check_lengths(*in, required("out", out), exclusive, segments);
    Fold fold = make_fold(input("in", in), output("out", out), opts.op, opts.init, arguments);
    if (exclusive && !fold.init) {
      if (!fold.op.is_builtin())
        refuse("`init` is null, but an exclusive scan with a custom `op` starts from it; set it");
      fold.init = fold.op.identity();
    }

    Call call(stream, {input("in", in), output("out", out).may_be("in")}, arguments, fold.op.effort(2.4),
              operands_of(segments));
    const Extent extent = common_extent({in, out});
    const auto in_chunks = [&] {
      chunks::scan({call.stream(), extent, segments}, fold, out->items, {exclusive, total});
    };
    if (chunks::try_if_due(call, segments, in_chunks)) return;
    Destination results(out->items);
    if (segments != nullptr && segments->are_runs()) {
      fold = by_runs(fold, *segments, exclusive);
      results.append_or_drop(nullptr, 1);
    }
    const auto describe = [&](Operation& operation) {
      return describe_scan(operation, fold, results, {exclusive, total}, call.in_place());
    };
    add_itemwise(call, segments, extent, GPUPRIM_OPERATION_SCAN, GPUPRIM_OPERATION_SEGMENT_SCAN, describe);
    call.run();
  });
}
