// How the keys of sorted arrays compare.
#pragma once

#include "api/expression/order.hpp"
#include "api/scope.hpp"

namespace gpuprim {

// The fields of `keys` that go downwards, by the `descending` and `descending_fields` of any options.
template <class Options>
uint32_t descending_fields_of(const Options& options, const Array& keys) {
  const uint32_t all_fields = (1U << keys.items.results.size()) - 1;
  if (options.descending_fields > all_fields) {
    refuse("`descending_fields` names a field that keys of type ", type_name(keys.type),
           " do not have; clear that bit");
  }
  return read_flag("descending", options.descending) ? all_fields : static_cast<uint32_t>(options.descending_fields);
}

// Whether key a comes before key b: the options' `less`, or else the library's order in their directions.
template <class Options>
Formula order_of(const Options& options, const Array& keys, const Arguments& arguments) {
  const FieldTypes types = fields_of(keys.type);
  const uint32_t descending = descending_fields_of(options, keys);
  if (options.less == nullptr) {
    return compose([&](Composer&, Builder& builder) {
      const Value a = builder.operand_a(types);
      return expression::precedes(builder, a, builder.operand_b(types), descending);
    });
  }
  if (descending != 0) {
    refuse("`less` decides the order, so `descending` and `descending_fields` cannot be used with it; leave them 0");
  }
  return relation("less", options.less, types, arguments);
}

}  // namespace gpuprim
