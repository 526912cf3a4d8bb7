#include "api/segments.hpp"

using namespace gpuprim;

namespace {

Formula difference(const Array& in, const FieldTypes& out_types) {
  require_numbers("in", in);
  Composer composer;
  Builder& builder = composer.builder();
  Value result = builder.operand_a(fields_of(in.type));
  const Value b = builder.operand_b(fields_of(in.type));
  for (uint32_t field = 0; field < b.size(); ++field) result[field] = builder.subtract(result[field], b[field]);
  return composer.finish(expression::convert(builder, result, out_types));
}

Formula combiner(const Array& in, const FieldTypes& out_types, const char* op, const Arguments& arguments) {
  if (op == nullptr) return difference(in, out_types);
  return Scope::function("op", op, Scope::Names::a_and_b, fields_of(in.type), out_types, arguments);
}

Formula edge_of(const Array& in, const FieldTypes& out_types) {
  Composer composer;
  Builder& builder = composer.builder();
  return composer.finish(expression::convert(builder, builder.operand_a(fields_of(in.type)), out_types));
}

struct Neighbours {
  Formula in;
  Formula combine;
};

// Each item carries its key, and a neighbour in another run counts as none.
Neighbours within_runs(const Neighbours& plain, const Formula& edge, const Segments& runs, bool right) {
  const Formula in = joined(plain.in, runs.keys.items);
  const uint32_t first_key = plain.in.results.size();
  const uint32_t key_fields = runs.keys.items.results.size();
  return {in, compose([&](Composer& composer, Builder& builder) {
            const Value a = builder.operand_a(in.types());
            const Value b = builder.operand_b(in.types());
            const Value earlier = (right ? a : b).slice(first_key, key_fields);
            const Value later = (right ? b : a).slice(first_key, key_fields);
            const Node same = composer.apply(runs.same, earlier, later)[0];
            const Value combined = composer.apply(plain.combine, a, b);
            return builder.select(same, combined, composer.apply(edge, a));
          })};
}

}  // namespace

gpuprim_status gpuprim_adjacent_difference(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                           const gpuprim_adjacent_difference_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Arguments arguments(opts);
    const bool right = read_flag("right", opts.right);
    required("in", in);
    require_same_length("out", required("out", out), "in", *in);
    const Formula edge = edge_of(*in, fields_of(out->type));
    Neighbours neighbours{in->items, combiner(*in, fields_of(out->type), opts.op, arguments)};
    const Segments* segments = opts.segments;
    if (segments != nullptr) check_segments(*segments, *in);
    if (segments != nullptr && segments->are_runs()) neighbours = within_runs(neighbours, edge, *segments, right);

    Call call(stream, {input("in", in), output("out", out).may_be("in")}, arguments, {}, operands_of(segments));
    const auto describe = [&](Operation& operation) {
      return gpuprim_adjacent_operation{.in = operation.input(neighbours.in),
                                        .combine = operation.function(neighbours.combine),
                                        .edge = operation.function(edge),
                                        .out = operation.sink(Destination(out->items)),
                                        .right = right,
                                        .in_place = call.in_place()};
    };
    add_itemwise(call, segments, common_extent({in, out}), GPUPRIM_OPERATION_ADJACENT,
                 GPUPRIM_OPERATION_SEGMENT_ADJACENT, describe);
    call.run();
  });
}
