#include "api/call.hpp"
#include "api/fold.hpp"

using namespace gpuprim;

namespace {

Formula targets_of(const Array& indices) {
  if (indices.type != GPUPRIM_U32) return converted(indices.items, {GPUPRIM_I64});
  // All bits set is -1 here too, and every other value keeps its meaning.
  Composer composer;
  Builder& builder = composer.builder();
  const Node index = composer.items(indices.items)[0];
  const Node skips = builder.equal(index, builder.constant(GPUPRIM_U32, UINT32_MAX));
  const Node wide = builder.cast(index, GPUPRIM_I64);
  return composer.finish({builder.select(skips, builder.i64(-1), wide)});
}

std::optional<Operator> combiner_of(const char* op, const FieldTypes& types) {
  if (op == nullptr) return std::nullopt;
  const auto builtins = expression::find_builtins("op", op, types);
  if (!builtins) {
    refuse("`op` is not a built-in operator, and a scatter takes no other; use sum, prod, min, max, and, or, or xor");
  }
  return Operator(*builtins, types);
}

}  // namespace

gpuprim_status gpuprim_scatter(gpuprim_stream* stream, const gpuprim_array* in, const gpuprim_array* indices,
                               gpuprim_array* out, const gpuprim_scatter_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    required("in", in);
    require_integers("indices", required("indices", indices));
    require_same_length("indices", *indices, "in", *in);
    const FieldTypes types = fields_of(required("out", out).type);
    const Formula items = converted(in->items, types);
    const Formula targets = targets_of(*indices);
    const std::optional<Operator> op = combiner_of(opts.op, types);

    Call call(stream, {input("in", in), input("indices", indices), output("out", out)});
    call.add(GPUPRIM_OPERATION_SCATTER, common_extent({in, indices}), [&](Operation& operation) {
      operation.uses_status_word();
      return gpuprim_scatter_operation{.in = operation.input(items),
                                       .target = operation.input(targets),
                                       .out = operation.sink(Destination(out->items), Access::update),
                                       .out_length = out->length,
                                       .out_count = operation.function(out->count),
                                       .op = op ? op->describe(operation) : gpuprim_operator{}};
    });
    call.run();
  });
}
