#include "api/chunks/choice.hpp"
#include "api/chunks/primitives.hpp"

using namespace gpuprim;

namespace {

Formula transformed(const Array* in, const char* op, const FieldTypes& types, const Arguments& arguments) {
  if (op == nullptr) return converted(required("in", in).items, types);
  Scope scope(arguments);
  if (in != nullptr) scope.bind(Variable::x, scope.composer().items(in->items));
  scope.bind(Variable::i, {scope.composer().builder().index()});
  return scope.compose_as("op", op, types);
}

}  // namespace

gpuprim_status gpuprim_transform(gpuprim_stream* stream, const gpuprim_array* in, gpuprim_array* out,
                                 const gpuprim_transform_options* options) {
  return at_boundary(stream, [&] {
    const auto opts = read_options(options);
    const Arguments arguments(opts);
    required("out", out);
    if (in != nullptr) require_same_length("out", *out, "in", *in);
    const Formula items = transformed(in, opts.op, fields_of(out->type), arguments);

    Call call(stream, {input("in", in), output("out", out).may_be("in")}, arguments,
              {.formula = &items, .may_be_cut = true});
    const Extent extent = common_extent({out, in});
    if (chunks::try_if_due(call, nullptr, [&] { chunks::transform({call.stream(), extent}, items, out->items); }))
      return;
    call.add_map(extent, items, Destination(out->items));
    call.run();
  });
}
