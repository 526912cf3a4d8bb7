#include "precompile_calls.hpp"

#include <array>
#include <span>

#include "support/error.hpp"

namespace gpuprim::tool {
namespace {

struct Type {
  const char* name;
  gpuprim_type code;
};

constexpr std::array<Type, 6> types{{{"i32", GPUPRIM_I32},
                                     {"u32", GPUPRIM_U32},
                                     {"i64", GPUPRIM_I64},
                                     {"u64", GPUPRIM_U64},
                                     {"f32", GPUPRIM_F32},
                                     {"f64", GPUPRIM_F64}}};
constexpr std::span<const Type> integers = std::span(types).first(4);
constexpr std::span<const Type> floats = std::span(types).last(2);

// For the counts, indices and offsets of the primitives that have many forms besides.
constexpr std::array signed_integers{types[0], types[2]};

std::span<const char* const> operators_of(const Type& type) {
  static constexpr std::array operators{"sum", "prod", "min", "max", "and", "or", "xor"};
  return std::span(operators).first(type.code == GPUPRIM_F32 || type.code == GPUPRIM_F64 ? 4 : operators.size());
}

struct Sort {
  gpuprim_type keys;
  gpuprim_type sorted_keys = 0;
  gpuprim_type values = 0;
  gpuprim_type indices = 0;
  bool buffered = false;
  bool descending = false;
  uint64_t length = short_length;

  gpuprim_status operator()(Dry& dry) const {
    gpuprim_sort_options options{
        .size = sizeof options, .indices = dry.items(indices, length), .descending = descending};
    if (buffered) {
      options.key_buffer = dry.buffer(keys, length);
      options.value_buffer = dry.buffer(values, length);
      return gpuprim_sort(dry.stream(), nullptr, nullptr, &options);
    }
    options.values = dry.items(values, length);
    options.sorted_values = dry.items(values, length);
    return gpuprim_sort(dry.stream(), dry.items(keys, length), dry.items(sorted_keys, length), &options);
  }
};

void add_sort(Calls& calls, const std::string& stem, Sort sort) {
  for (const bool descending : {false, true}) {
    sort.descending = descending;
    const std::string name = stem + (descending ? ".down" : ".up");
    sort.length = short_length;
    calls.push_back({name, sort});
    sort.length = long_length;
    if (sort.indices != GPUPRIM_I32 && sort.indices != GPUPRIM_U32) calls.push_back({name + ".long", sort});
  }
}

void add_sorts(Calls& calls, const Type& key) {
  const std::string stem = concat("sort.", key.name);
  for (const bool buffered : {false, true}) {
    const char* form = buffered ? ".buffer" : "";
    add_sort(calls, concat(stem, ".keys", form), {.keys = key.code, .sorted_keys = key.code, .buffered = buffered});
    for (const Type& value : types) {
      add_sort(calls, concat(stem, ".values_", value.name, form),
               {.keys = key.code, .sorted_keys = key.code, .values = value.code, .buffered = buffered});
    }
  }
  for (const Type& index : integers) {
    const std::string name = concat(stem, ".indices_", index.name);
    add_sort(calls, name, {.keys = key.code, .sorted_keys = key.code, .indices = index.code});
    add_sort(calls, name + ".alone", {.keys = key.code, .indices = index.code});
  }
}

void add_folds(Calls& calls, const Type& type) {
  for (const char* op : operators_of(type)) {
    calls.push_back({concat("reduce.", type.name, '.', op), [=](Dry& dry) {
                       const gpuprim_reduce_options options{sizeof options, op};
                       return gpuprim_reduce(dry.stream(), dry.items(type.code), dry.items(type.code, 1), &options);
                     }});
    for (const bool exclusive : {false, true}) {
      calls.push_back({concat("scan.", type.name, '.', op, exclusive ? ".exclusive" : ""), [=](Dry& dry) {
                         const gpuprim_scan_options options{.size = sizeof options, .op = op, .exclusive = exclusive};
                         return gpuprim_scan(dry.stream(), dry.items(type.code), dry.items(type.code), &options);
                       }});
    }
  }
}

void add_args(Calls& calls, const char* primitive, decltype(&gpuprim_argmin) find, const Type& type) {
  const auto add = [&](const std::string& name, gpuprim_type value, gpuprim_type index) {
    calls.push_back({name, [=](Dry& dry) {
                       return find(dry.stream(), dry.items(type.code), dry.items(value, 1), dry.items(index, 1),
                                   nullptr);
                     }});
  };
  for (const Type& index : integers) {
    const std::string name = concat(primitive, '.', type.name, ".index_", index.name);
    add(name, type.code, index.code);
    add(name + ".alone", 0, index.code);
  }
}

void add_scatters(Calls& calls, const Type& type, const Type& index) {
  const std::string stem = concat("scatter.", type.name, ".indices_", index.name);
  const auto add = [&](const std::string& name, const char* op) {
    calls.push_back({name, [=](Dry& dry) {
                       const gpuprim_scatter_options options{sizeof options, op};
                       return gpuprim_scatter(dry.stream(), dry.items(type.code), dry.items(index.code),
                                              dry.items(type.code), &options);
                     }});
  };
  add(stem, nullptr);
  for (const char* op : operators_of(type)) add(concat(stem, '.', op), op);
}

void add_cast(Calls& calls, const std::string& name, gpuprim_type from, gpuprim_type to) {
  calls.push_back(
      {name, [=](Dry& dry) { return gpuprim_transform(dry.stream(), dry.items(from), dry.items(to), nullptr); }});
}

void add_moves(Calls& calls, const Type& type) {
  for (const Type& to : types) add_cast(calls, concat("transform.", type.name, ".to_", to.name), type.code, to.code);
  calls.push_back({concat("transform.", type.name, ".fill"), [=](Dry& dry) {
                     const gpuprim_scalar value{type.code};
                     const gpuprim_transform_options options{
                         .size = sizeof options, .op = "p0", .params = &value, .param_count = 1};
                     return gpuprim_transform(dry.stream(), nullptr, dry.items(type.code), &options);
                   }});
  calls.push_back({concat("swap.", type.name), [=](Dry& dry) {
                     return gpuprim_swap_ranges(dry.stream(), dry.items(type.code), dry.items(type.code), nullptr);
                   }});
  for (const bool right : {false, true}) {
    calls.push_back({concat("adjacent_difference.", type.name, right ? ".right" : ".left"), [=](Dry& dry) {
                       const gpuprim_adjacent_difference_options options{.size = sizeof options, .right = right};
                       return gpuprim_adjacent_difference(dry.stream(), dry.items(type.code), dry.items(type.code),
                                                          &options);
                     }});
  }
}

// Tries each of `variants`, whose kernels may differ.
template <class Variants, class Make>
gpuprim_status for_each_of(const Variants& variants, const Make& make) {
  for (const auto& variant : variants) {
    if (const gpuprim_status status = make(variant); status != GPUPRIM_OK) return status;
  }
  return GPUPRIM_OK;
}

// Calls make(in, out) on two arrays, and on one.
template <class Make>
gpuprim_status in_place_or_not(Dry& dry, gpuprim_type type, const Make& make) {
  gpuprim_array* in = dry.items(type);
  return for_each_of(std::array{dry.items(type), in}, [&](gpuprim_array* out) { return make(in, out); });
}

void add_reproducible_sum(Calls& calls, const Type& type) {
  calls.push_back({concat("reproducible_sum.", type.name), [=](Dry& dry) {
                     const gpuprim_reduce_options options{.size = sizeof options, .reproducible = 1};
                     return gpuprim_reduce(dry.stream(), dry.items(type.code), dry.items(type.code, 1), &options);
                   }});
}

// Names a call PRIMITIVE.T.J, and then `form`.
auto adder(Calls& calls, const Type& type, const Type& index) {
  return
      [&calls, type, index](const char* primitive, const std::string& form, std::function<gpuprim_status(Dry&)> make) {
        calls.push_back({concat(primitive, '.', type.name, '.', index.name, form), std::move(make)});
      };
}

void add_selections(Calls& calls, const Type& type, const Type& index) {
  const auto add = adder(calls, type, index);
  const gpuprim_type t = type.code;
  const gpuprim_type j = index.code;
  add("select", ".flags", [=](Dry& dry) {
    const gpuprim_select_options options{.size = sizeof options, .flags = dry.items(GPUPRIM_BOOL)};
    return in_place_or_not(
        dry, t, [&](auto* in, auto* out) { return gpuprim_select(dry.stream(), in, out, dry.items(j, 1), &options); });
  });
  add("select", ".nonzero", [=](Dry& dry) {
    const gpuprim_select_options options{.size = sizeof options, .indices = dry.items(j)};
    return gpuprim_select(dry.stream(), dry.items(t), nullptr, dry.items(j, 1), &options);
  });
  for (const bool apart : {false, true}) {
    add("partition", apart ? ".apart" : "", [=](Dry& dry) {
      const gpuprim_partition_options options{
          .size = sizeof options, .flags = dry.items(GPUPRIM_BOOL), .rest = dry.items(apart ? t : 0)};
      return for_each_of(std::array{1, 2}, [&](int counts) {
        return gpuprim_partition(dry.stream(), dry.items(t), dry.items(t), dry.items(j, counts), &options);
      });
    });
  }
  add("find", "", [=](Dry& dry) { return gpuprim_find(dry.stream(), dry.items(t), dry.items(j, 1), nullptr); });
}

void add_runs(Calls& calls, const Type& type, const Type& index) {
  const auto add = adder(calls, type, index);
  const gpuprim_type t = type.code;
  const gpuprim_type j = index.code;
  add("unique", "", [=](Dry& dry) {
    return in_place_or_not(dry, t, [&](auto* in, auto* out) {
      return gpuprim_unique_consecutive(dry.stream(), in, out, dry.items(j, 1), nullptr);
    });
  });
  add("run_length_encode", "", [=](Dry& dry) {
    return gpuprim_run_length_encode(dry.stream(), dry.items(t), dry.items(t), dry.items(j), dry.items(j, 1), nullptr);
  });
  add("expand", "", [=](Dry& dry) {
    return gpuprim_expand(dry.stream(), dry.items(t), dry.items(j), dry.items(t), dry.items(j, 1), nullptr);
  });
  for (const Type& key : integers) {
    add("reduce_by_key", concat(".keys_", key.name), [=](Dry& dry) {
      return gpuprim_reduce_by_key(dry.stream(), dry.items(key.code), dry.items(t), dry.items(key.code), dry.items(t),
                                   dry.items(j, 1), nullptr);
    });
  }
}

void add_scans_by_key(Calls& calls, const Type& type) {
  for (const Type& key : integers) {
    calls.push_back({concat("scan_by_key.", type.name, ".keys_", key.name), [=](Dry& dry) {
                       const gpuprim_scan_options options{
                           .size = sizeof options,
                           .segments = dry.segments(gpuprim_segments_runs, dry.items(key.code), nullptr)};
                       return gpuprim_scan(dry.stream(), dry.items(type.code), dry.items(type.code), &options);
                     }});
  }
}

// Plans choose their kernels by k and by the length of rows.
constexpr std::array<uint64_t, 5> ks{1, 32, 128, 1024, 8192};
constexpr std::array<uint64_t, 5> row_lengths{2, 32, 512, 8192, short_length};

// The segments of a call, and the type of its indices.
struct Form {
  enum Kind { rows, offsets, ranges };
  const char* name;
  Kind kind;
  gpuprim_type index;

  // Calls make(segments, their number).
  template <class Make>
  gpuprim_status cut(Dry& dry, const Make& make) const {
    constexpr uint64_t count = 1000;
    if (kind == offsets) return make(dry.segments(gpuprim_segments_offsets, dry.items(index, count + 1)), count);
    if (kind == ranges) {
      return make(dry.segments(gpuprim_segments_ranges, dry.items(index, count), dry.items(index, count)), count);
    }
    return for_each_of(row_lengths, [&](uint64_t length) {
      return make(dry.segments(gpuprim_segments_rows, short_length / length, length), short_length / length);
    });
  }
};

constexpr std::array forms{Form{"rows", Form::rows, GPUPRIM_I64}, Form{"offsets_i32", Form::offsets, GPUPRIM_I32},
                           Form{"offsets_i64", Form::offsets, GPUPRIM_I64},
                           Form{"ranges_i32", Form::ranges, GPUPRIM_I32},
                           Form{"ranges_i64", Form::ranges, GPUPRIM_I64}};

using InSegments = std::function<gpuprim_status(Dry&, const gpuprim_segments*, uint64_t count)>;

void add_in_segments(Calls& calls, const Form& form, const std::string& name, const InSegments& make) {
  calls.push_back({concat(form.name, '.', name), [=](Dry& dry) {
                     return form.cut(dry, [&](auto* segments, uint64_t count) { return make(dry, segments, count); });
                   }});
}

void add_segment_folds(Calls& calls, const Type& type, const Form& form) {
  const auto add = [&](const std::string& name, const InSegments& make) { add_in_segments(calls, form, name, make); };
  const gpuprim_type t = type.code;
  for (const char* op : {"sum", "min", "max"}) {
    add(concat("reduce.", type.name, '.', op), [=](Dry& dry, auto* segments, uint64_t count) {
      const gpuprim_reduce_options options{.size = sizeof options, .op = op, .segments = segments};
      return gpuprim_reduce(dry.stream(), dry.items(t), dry.items(t, count), &options);
    });
  }
  if (form.kind == Form::ranges) return;
  for (const bool largest : {false, true}) {
    add(concat(largest ? "argmax." : "argmin.", type.name), [=](Dry& dry, auto* segments, uint64_t count) {
      const gpuprim_arg_options options{sizeof options, segments};
      const auto find = largest ? gpuprim_argmax : gpuprim_argmin;
      return find(dry.stream(), dry.items(t), dry.items(t, count), dry.items(form.index, count), &options);
    });
  }
  for (const bool exclusive : {false, true}) {
    add(concat("scan.", type.name, ".sum", exclusive ? ".exclusive" : ""), [=](Dry& dry, auto* segments, uint64_t) {
      const gpuprim_scan_options options{.size = sizeof options, .exclusive = exclusive, .segments = segments};
      return gpuprim_scan(dry.stream(), dry.items(t), dry.items(t), &options);
    });
  }
  add(concat("adjacent_difference.", type.name), [=](Dry& dry, auto* segments, uint64_t) {
    const gpuprim_adjacent_difference_options options{.size = sizeof options, .segments = segments};
    return gpuprim_adjacent_difference(dry.stream(), dry.items(t), dry.items(t), &options);
  });
}

gpuprim_status top_k(Dry& dry, gpuprim_type type, gpuprim_type index, const gpuprim_top_k_options& options,
                     uint64_t segment_count, uint64_t in_length = short_length) {
  return for_each_of(ks, [&](uint64_t k) {
    const uint64_t length = k * segment_count;
    return gpuprim_top_k(dry.stream(), dry.items(type, in_length), k, dry.items(type, length), dry.items(index, length),
                         &options);
  });
}

void add_segment_orders(Calls& calls, const Type& type, const Form& form) {
  const auto add = [&](const std::string& name, const InSegments& make) { add_in_segments(calls, form, name, make); };
  if (form.kind == Form::ranges) return;
  for (const bool descending : {false, true}) {
    for (const bool indices : {false, true}) {
      const std::string name = concat("sort.", type.name, indices ? ".indices" : ".keys", descending ? ".down" : ".up");
      add(name, [=](Dry& dry, auto* segments, uint64_t) {
        const gpuprim_sort_options options{.size = sizeof options,
                                           .indices = dry.items(indices ? form.index : 0),
                                           .descending = descending,
                                           .segments = segments};
        return in_place_or_not(dry, type.code,
                               [&](auto* in, auto* out) { return gpuprim_sort(dry.stream(), in, out, &options); });
      });
    }
    add(concat("top_k.", type.name, descending ? ".largest" : ".smallest"),
        [=](Dry& dry, auto* segments, uint64_t count) {
          return top_k(dry, type.code, form.index, {sizeof(gpuprim_top_k_options), !descending, segments}, count);
        });
  }
}

void add_ranks(Calls& calls, const Type& type, const Type& index) {
  const auto add = adder(calls, type, index);
  const gpuprim_type t = type.code;
  const gpuprim_type j = index.code;
  for (const bool smallest : {false, true}) {
    add("top_k", smallest ? ".smallest" : ".largest", [=](Dry& dry) {
      // A large k is found in another way at each of these lengths.
      return for_each_of(std::array<uint64_t, 3>{4096, short_length, 16 * short_length}, [&](uint64_t length) {
        return top_k(dry, t, j, {sizeof(gpuprim_top_k_options), smallest}, 1, length);
      });
    });
  }
  add("nth", "",
      [=](Dry& dry) { return gpuprim_nth(dry.stream(), dry.items(t), 1, dry.items(t, 1), dry.items(j, 1), nullptr); });
}

void add_searches(Calls& calls, const Type& type, const Type& index) {
  const auto add = adder(calls, type, index);
  const gpuprim_type t = type.code;
  const gpuprim_type j = index.code;
  for (const bool upper : {false, true}) {
    add(upper ? "upper_bound" : "lower_bound", "", [=](Dry& dry) {
      const auto search = upper ? gpuprim_upper_bound : gpuprim_lower_bound;
      return search(dry.stream(), dry.items(t), dry.items(t), dry.items(j), nullptr);
    });
  }
  add("equal_range", "", [=](Dry& dry) {
    return gpuprim_equal_range(dry.stream(), dry.items(t), dry.items(t), dry.items(j), dry.items(j), nullptr);
  });
  constexpr std::array set_names{".union", ".intersection", ".difference", ".symmetric_difference"};
  for (uint32_t k = 0; k < set_names.size(); ++k) {
    add("set", set_names[k], [=](Dry& dry) {
      return gpuprim_set_operation(dry.stream(), GPUPRIM_SET_UNION + k, dry.items(t), dry.items(t),
                                   dry.items(t, 2 * short_length), dry.items(j, 1), nullptr);
    });
  }
}

void add_histograms(Calls& calls, const Type& type, const Type& index) {
  constexpr std::array<uint64_t, 3> bin_counts{256, 4096, 1U << 20U};
  for (const bool even : {true, false}) {
    adder(calls, type, index)("histogram", even ? ".even" : ".edges", [=](Dry& dry) {
      return for_each_of(bin_counts, [&](uint64_t bins) {
        gpuprim_histogram_options options{.size = sizeof options, .edges = dry.items(even ? 0 : type.code, bins + 1)};
        if (even) options.lower = {GPUPRIM_I32};
        if (even) options.upper = {GPUPRIM_I32, {.i32 = 1000}};
        return gpuprim_histogram(dry.stream(), dry.items(type.code), dry.items(index.code, bins), &options);
      });
    });
  }
}

void add_merges(Calls& calls, const Type& key) {
  const auto add = [&](const std::string& form, gpuprim_type value) {
    calls.push_back({concat("merge.", key.name, form), [=](Dry& dry) {
                       const gpuprim_merge_options options{.size = sizeof options,
                                                           .a_values = dry.items(value),
                                                           .b_values = dry.items(value),
                                                           .out_values = dry.items(value, 2 * short_length)};
                       return gpuprim_merge(dry.stream(), dry.items(key.code), dry.items(key.code),
                                            dry.items(key.code, 2 * short_length), &options);
                     }});
  };
  add(".keys", 0);
  for (const Type& value : types) add(concat(".values_", value.name), value.code);
}

void add_shuffle(Calls& calls, const Type& type) {
  calls.push_back({concat("shuffle.", type.name), [=](Dry& dry) {
                     return in_place_or_not(dry, type.code, [&](auto* in, auto* out) {
                       return gpuprim_shuffle(dry.stream(), in, out, nullptr);
                     });
                   }});
}

}  // namespace

Calls list_calls() {
  Calls calls;
  // The slowest come first, so that all the threads end together.
  for (const Type& type : types) add_sorts(calls, type);
  for (const Type& type : types) {
    for (const Form& form : forms) add_segment_orders(calls, type, form);
    for (const Type& index : signed_integers) add_ranks(calls, type, index);
  }
  for (const Type& type : types) {
    for (const Form& form : forms) add_segment_folds(calls, type, form);
    for (const Type& index : signed_integers) {
      for (const auto add : {add_selections, add_runs, add_searches, add_histograms}) add(calls, type, index);
    }
    for (const auto add : {add_scans_by_key, add_merges, add_shuffle}) add(calls, type);
  }
  for (const Type& type : floats) add_reproducible_sum(calls, type);
  for (const Type& type : types) {
    add_folds(calls, type);
    add_args(calls, "argmin", gpuprim_argmin, type);
    add_args(calls, "argmax", gpuprim_argmax, type);
    for (const Type& index : integers) add_scatters(calls, type, index);
    add_moves(calls, type);
  }
  // A copy of plain arrays needs a kernel only between two pinned ones, and that kernel moves bytes.
  add_cast(calls, "copy", GPUPRIM_U8, GPUPRIM_U8);
  return calls;
}

}  // namespace gpuprim::tool
