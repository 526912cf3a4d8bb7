#include "plugins/vulkan/glsl_parts.hpp"

#include <set>

#include "plugins/common/node_names.hpp"
#include "plugins/common/source_reads.hpp"
#include "plugins/common/tile.hpp"
#include "plugins/vulkan/glsl_values.hpp"

namespace gpuprim::vulkan {
namespace {

using gpu::ColumnShape;
using gpu::Fields;
using gpu::SourceReads;
using gpu::Specialisation;
using Part = Specialisation::Part;
using Role = Specialisation::Role;
using Columns = std::set<uint64_t>;

// Prints the functions of the parts, and before them the types and columns that they turn out to use.
class PartPrinter {
 public:
  PartPrinter(const Specialisation& specialisation, uint32_t run)
      : specialisation_(specialisation),
        layout_{specialisation.param_count(), static_cast<uint32_t>(specialisation.columns().size())},
        run_(run) {
    parts_.line("u64 call_length() { return ", argument(0), "; }");
    for (const Part& part : specialisation.parts()) print_part(part);
  }

  [[nodiscard]] PrintedParts printed() const { return {types_.text() + columns_.text() + parts_.text(), words_}; }

 private:
  std::string argument(uint32_t word) {
    if (std::find(words_.begin(), words_.end(), word) == words_.end()) words_.push_back(word);
    return concat("bound.words[", std::find(words_.begin(), words_.end(), word) - words_.begin(), "]");
  }

  bool is_new(const std::string& name) { return declared_.insert(name).second; }

  std::string declare_words(uint32_t bytes) {
    std::string name = words_name(bytes);
    if (is_new(name)) types_.line("DEFINE_WORDS(", name, ", ", words_for(bytes), ")");
    return name;
  }

  std::string declare(FieldType type) { return is_opaque(type) ? declare_words(field_size(type)) : held_type(type); }

  // The suffix of the load_ and store_ for such blocks.
  std::string block_access(uint32_t bytes, uint32_t alignment) {
    std::string name = concat("block", bytes, "_", alignment);
    const std::string block = declare_words(bytes);
    if (is_new(name)) types_.line("DEFINE_BLOCK_ACCESS(", name, ", ", block, ", ", bytes, ", ", alignment, ")");
    return name;
  }

  [[nodiscard]] ColumnShape shape_of(uint64_t column) const { return ColumnShape(specialisation_.columns()[column]); }
  [[nodiscard]] FieldType type_of(uint64_t column) const { return specialisation_.columns()[column].type; }

  // The start of the names of the column's functions.
  std::string column_of(uint64_t column) {
    std::string name = concat("column", column);
    if (is_new(name)) print_column(name, static_cast<uint32_t>(column));
    return name;
  }

  void print_column(const std::string& name, uint32_t column) {
    const ColumnShape shape = shape_of(column);
    const uint32_t bytes = field_size(shape.type);
    const std::string type = declare(shape.type);
    const std::string access = block_access(bytes, shape.alignment);
    const std::string stride = shape.dense ? concat(bytes, "ul") : argument(layout_.column(column) + 1);
    Packer stored(bytes);
    stored.put(shape.type, "value", 0);
    columns_.line("u64 ", name, "_address(u64 i, u32 k) { return ", argument(layout_.column(column)), " + i * ", stride,
                  " + k * ", stride, "; }");
    columns_.line(type, " ", name, "_at(u64 i, u32 k) { const ", words_name(bytes), " x = load_", access, "(", name,
                  "_address(i, k)); return ", unpacked(shape.type, "x", 0), "; }");
    columns_.line("void ", name, "_store(u64 i, u32 k, ", type, " value) { store_", access, "(", name,
                  "_address(i, k), ", stored.block(), "); }");
  }

  std::string zero(FieldType type) {
    return concat(is_opaque(type) ? "no_" : "", declare(type), is_opaque(type) ? "()" : "(0)");
  }

  std::string look_up(uint64_t column, const std::string& index) {
    const std::string name = column_of(column);
    if (is_new(name + "_or_zero")) {
      columns_.line(declare(type_of(column)), " ", name, "_or_zero(u64 i) { return i < ",
                    argument(layout_.column(static_cast<uint32_t>(column)) + 2), " ? ", name,
                    "_at(i, 0u) : ", zero(type_of(column)), "; }");
    }
    return concat(name, "_or_zero(u64(", index, "))");
  }

  static std::string value(uint32_t node) { return concat("v", node); }

  static std::string operation(const gpuprim_node& node, FieldType operands) {
    const gpu::NodeName& name = gpu::node_name(node.opcode);
    std::vector<std::string> arguments(name.arity);
    std::transform(node.args, node.args + name.arity, arguments.begin(), value);
    if (node.opcode >= GPUPRIM_NODE_SHL && node.opcode <= GPUPRIM_NODE_BIT_REVERSE) {
      arguments.push_back(concat(value_bits(operands)));
    }
    const std::string_view kind = is_float(operands) ? scalar_name(operands) : "integer";
    return wrapped(node.type, concat(name.name, "_", kind, "(", joined(arguments), ")"));
  }

  std::string expression(const Part& part, const gpuprim_node& node) {
    const auto number = static_cast<uint32_t>(node.value);
    const std::string first = value(node.args[0]);
    const FieldType first_type = part.function.nodes[node.args[0]].type;
    switch (node.opcode) {
      case GPUPRIM_NODE_CONSTANT:
        return is_opaque(node.type) ? zero(node.type) : from_bits(node.type, concat(node.value, "ul"));
      case GPUPRIM_NODE_PARAM:
        return from_bits(node.type, argument(gpu::BindingLayout::param(number)));
      case GPUPRIM_NODE_INDEX:
        return "i64(i)";
      case GPUPRIM_NODE_OPERAND_A:
        return unpacked(node.type, "a", part.operands.offset(number));
      case GPUPRIM_NODE_OPERAND_B:
        return unpacked(node.type, "b", part.operands.offset(number));
      case GPUPRIM_NODE_ITEM:
        return part.role == Role::function ? concat(column_of(number), "_at(i, 0u)") : concat("x", number);
      case GPUPRIM_NODE_LOAD:
        return look_up(number, first);
      case GPUPRIM_NODE_CAST:
        return cast(node.type, first_type, first);
      case GPUPRIM_NODE_BITCAST:
        return wrapped(node.type, first);
      case GPUPRIM_NODE_SELECT:
        return concat("choose(", first, " != 0u, ", value(node.args[1]), ", ", value(node.args[2]), ")");
      default:
        return operation(node, first_type);
    }
  }

  static std::string item_of(const Fields& fields, const std::vector<std::string>& values) {
    Packer item(fields.size());
    for (uint32_t field = 0; field < values.size(); ++field) {
      if (!values[field].empty()) item.put(fields.types()[field], values[field], fields.offset(field));
    }
    return item.block();
  }

  void print_body(const Part& part, std::string_view signature, const std::string& if_absent,
                  const SourceReads& handed = {}) {
    parts_.line(part.name, "_Item ", part.name, signature, " {");
    uint32_t number = 0;
    for (const gpuprim_node& node : plugin::nodes_of(part.function)) {
      if (!handed.neighbours.contains(number)) {
        parts_.line("  ", declare(node.type), " ", value(number), " = ", expression(part, node), ";");
      }
      ++number;
    }
    std::vector<std::string> results;
    for (const uint32_t result : plugin::results_of(part.function)) results.push_back(value(result));
    parts_.line("  return ", results.empty() ? if_absent : item_of(part.results, results), ";\n}");
  }

  void print_part(const Part& part) {
    const bool present = plugin::is_present(part.function);
    parts_.line("#define ", part.name, "_Item ", declare_words(part.results.size()));
    parts_.define(concat(part.name, "_BYTES"), part.results.size());
    parts_.define(concat(part.name, "_ALIGNMENT"), part.results.alignment());
    parts_.define_flag(concat(part.name, "_PRESENT"), present);
    parts_.line("const bool ", part.name, "_present = ", present ? "true;" : "false;");
    switch (part.role) {
      case Role::source:
        return print_source(part);
      case Role::function:
        return print_function(part);
      case Role::sink:
        return print_sink(part);
    }
  }

  void print_function(const Part& part) {
    const std::string operand = declare_words(part.operands.size());
    const std::string start = concat("_apply(", operand, " a, ", operand, " b");
    print_body(part, start + ", u64 i)", "a");
    parts_.line(part.name, "_Item ", part.name, start, ") { return ", part.name, "_apply(a, b, 0ul); }");
  }

  [[nodiscard]] bool moves_runs(uint64_t column) const { return shape_of(column).dense && !is_opaque(type_of(column)); }
  [[nodiscard]] uint32_t run_bytes(uint64_t column) const { return run_ * field_size(type_of(column)); }
  [[nodiscard]] uint32_t run_alignment(uint64_t column) const { return std::min(run_bytes(column), gpu::vector_bytes); }

  // Whether runs that start at a multiple of their length can be moved whole.
  void print_holds_runs(std::string_view name, const Columns& columns) {
    std::string misalignment = "0u";
    for (const uint64_t column : columns) {
      if (!moves_runs(column)) continue;
      misalignment += concat(" | low_word(", column_of(column), "_address(0ul, 0u)) % ", run_alignment(column), "u");
    }
    parts_.line("bool ", name, "_holds_runs() { return (", misalignment, ") == 0u; }");
  }

  // Value k of the column's run at `i + k`.
  std::string value_in_run(uint64_t column, uint32_t k) {
    const FieldType type = type_of(column);
    return moves_runs(column) ? unpacked(type, concat("x", column), k * field_size(type))
                              : concat(column_of(column), "_at(i, k + ", k, "u)");
  }

  std::string look_up(const SourceReads::Neighbour& neighbour, uint32_t k) {
    return look_up(neighbour.column, concat("i + (k + ", k, "u) ", neighbour.step < 0 ? "-" : "+", " 1ul"));
  }

  void print_readers(std::string_view name, const SourceReads& reads) {
    std::string loaded;
    for (const uint64_t column : reads.columns) loaded += concat(", ", column_of(column), "_at(i, k)");
    for (const auto& [number, neighbour] : reads.neighbours) loaded += concat(", ", look_up(neighbour, 0));
    parts_.line(name, "_Item ", name, "_at(u64 i, u32 k) { return ", name, "_compute(i + k", loaded, "); }");
    if (run_ == 1) return;

    print_holds_runs(name, reads.columns);
    parts_.line(name, "_Item[", run_, "] ", name, "_run_at(u64 i, u32 k) {");
    for (const uint64_t column : reads.columns) {
      if (!moves_runs(column)) continue;
      parts_.line("  const ", words_name(run_bytes(column)), " x", column, " = load_",
                  block_access(run_bytes(column), run_alignment(column)), "(", column_of(column), "_address(i, k));");
    }
    std::vector<std::string> items;
    for (uint32_t k = 0; k < run_; ++k) {
      std::string item = concat(name, "_compute(i + (k + ", k, "u)");
      for (const uint64_t column : reads.columns) item += concat(", ", value_in_run(column, k));
      for (const auto& [number, neighbour] : reads.neighbours) {
        item += concat(", ", neighbour.is_within(k, run_) ? value_in_run(neighbour.column, k + neighbour.step)
                                                          : look_up(neighbour, k));
      }
      items.push_back(item + ")");
    }
    parts_.line("  return ", name, "_Item[](", joined(items), ");\n}");
  }

  std::string compute_signature(const SourceReads& reads) {
    std::string signature = "_compute(u64 i";
    for (const uint64_t column : reads.columns) signature += concat(", ", declare(type_of(column)), " x", column);
    for (const auto& [number, neighbour] : reads.neighbours) {
      signature += concat(", ", declare(type_of(neighbour.column)), " ", value(number));
    }
    return signature + ")";
  }

  void print_source(const Part& source) {
    const SourceReads reads(source.function);
    print_body(source, compute_signature(reads), concat("no_", words_name(source.results.size()), "()"), reads);
    print_readers(source.name, reads);
    print_raw_readers(source, reads);
  }

  // NAME_at in two steps: NAMERaw_at, and then NAME_from_raw.
  void print_raw_readers(const Part& part, const SourceReads& reads) {
    const std::string raw = concat(part.name, "Raw");
    if (!reads.can_defer) {
      for (const char* reader : {"_at", "_run_at"}) parts_.line("#define ", raw, reader, " ", part.name, reader);
      return parts_.line("#define ", part.name, "_from_raw(i, item) item");
    }
    std::vector<std::string> loaded;
    std::string held;
    for (const uint64_t column : reads.columns) {
      held += concat(", ", unpacked(type_of(column), "item", part.results.offset(loaded.size())));
      loaded.push_back(concat("x", column));
    }
    parts_.line("#define ", raw, "_Item ", part.name, "_Item");
    parts_.line(raw, "_Item ", raw, compute_signature(reads), " { return ", item_of(part.results, loaded), "; }");
    print_readers(raw, reads);
    parts_.line(raw, "_Item ", part.name, "_from_raw(u64 i, ", raw, "_Item item) { return ", part.name, "_compute(i",
                held, "); }");
  }

  // A field of a sink that is not dropped.
  struct Stored {
    uint32_t field;
    uint32_t column;
    FieldType type;  // in the item
    uint32_t offset;
    std::string position;  // as i and k, given the sink's positions p
  };

  static std::vector<Stored> stored_fields(const Part& sink) {
    std::vector<Stored> fields;
    for (uint32_t field = 0; field < sink.function.result_count; ++field) {
      if (sink.columns[field] == GPUPRIM_NO_COLUMN) continue;
      const bool direct = plugin::result_node(sink.function, field).opcode == GPUPRIM_NODE_INDEX;
      fields.push_back({field, sink.columns[field], sink.results.types()[field], sink.results.offset(field),
                        direct ? "i, k" : unpacked(GPUPRIM_U64, "p", 8 * field) + ", 0u"});
    }
    return fields;
  }

  [[nodiscard]] std::string stored_value(const Stored& field, std::string_view item) const {
    return cast(type_of(field.column), field.type, unpacked(field.type, item, field.offset));
  }

  void print_sink(const Part& sink) {
    const std::vector<Stored> fields = stored_fields(sink);
    const bool direct = gpu::is_direct(sink.function);
    const std::string name = concat(sink.name, "Positions");
    if (!direct) print_part({name, Role::source, sink.function, Fields(sink.function)});
    const std::string positions = direct ? "" : concat(" const ", name, "_Item p = ", name, "_at(i, k);");

    std::string stores;
    std::string listed;
    for (const Stored& field : fields) {
      const std::string column = column_of(field.column);
      stores += concat(" ", column, "_store(", field.position, ", ", stored_value(field, "item"), ");");
      if (is_opaque(field.type)) continue;
      listed += concat(" X(", field.field, ", ", field.offset, "u, _", scalar_name(field.type), ")");
      parts_.line("u64 ", sink.name, "_address", field.field, "(u64 i) { const u32 k = 0u;", positions, " return ",
                  column, "_address(", field.position, "); }");
    }
    parts_.line("#define ", sink.name, "_FIELDS(X)", listed);
    parts_.line("void ", sink.name, "_store(u64 i, u32 k, ", sink.name, "_Item item) {", positions, stores, " }");
    print_sink_readers(sink, fields, direct, positions);
    if (run_ == 1) return;
    for (const bool shifted : {false, true}) print_store_run(sink, fields, direct, shifted);
  }

  void print_sink_readers(const Part& sink, const std::vector<Stored>& fields, bool direct,
                          const std::string& positions) {
    SourceReads reads;
    for (const Stored& field : fields) {
      if (direct) reads.columns.insert(field.column);
    }
    parts_.line(sink.name, "_Item ", sink.name, compute_signature(reads), " {\n  const u32 k = 0u;", positions);
    std::vector<std::string> values(sink.function.result_count);
    for (const Stored& field : fields) {
      const std::string loaded =
          direct ? concat("x", field.column) : concat(column_of(field.column), "_at(", field.position, ")");
      values[field.field] = value(field.field);
      parts_.line("  ", declare(field.type), " ", value(field.field), " = ",
                  cast(field.type, type_of(field.column), loaded), ";");
    }
    parts_.line("  return ", item_of(sink.results, values), ";\n}");
    print_readers(sink.name, reads);
    print_raw_readers(sink, reads);
  }

  // The shifted form is for a sink that may not hold runs. The whole warp calls it, with its lanes' runs side by side.
  void print_store_run(const Part& sink, const std::vector<Stored>& fields, bool direct, bool shifted) {
    parts_.line("void ", sink.name, shifted ? "_store_shifted_run" : "_store_run", "(u64 i, u32 k, ", sink.name,
                "_Item items[", run_, "]) {");
    if (direct) {
      for (const Stored& field : fields) print_store_field_run(field, shifted);
    } else {
      parts_.line("  [[unroll]] for (u32 j = 0u; j < run; ++j) ", sink.name, "_store(i, k + j, items[j]);");
    }
    parts_.line("}");
  }

  void print_store_field_run(const Stored& field, bool shifted) {
    const std::string column = column_of(field.column);
    const auto store_each = [&](const std::string& condition) {
      return concat("[[unroll]] for (u32 j = 0u; j < run; ++j) if (", condition, ") ", column, "_store(i, k + j, ",
                    stored_value(field, "items[j]"), ");");
    };
    if (!moves_runs(field.column)) return parts_.line("  ", store_each("true"));

    const FieldType type = type_of(field.column);
    const uint32_t bytes = run_bytes(field.column);
    const std::string access = block_access(bytes, run_alignment(field.column));
    const std::string address = column + "_address(i, k)";
    Packer run(bytes);
    for (uint32_t k = 0; k < run_; ++k)
      run.put(type, stored_value(field, concat("items[", k, "]")), k * field_size(type));
    if (!shifted) return parts_.line("  store_", access, "(", address, ", ", run.block(), ");");
    if (bytes != 8 && bytes != 16) return parts_.line("  ", store_each("true"));

    if (is_new("shifted_" + access))
      types_.line("DEFINE_SHIFTED_STORE(", access, ", ", words_name(bytes), ", ", bytes, ")");
    parts_.line("  store_shifted_", access, "(", address, ", ", run.block(), ", ", field_size(type), "u); ",
                store_each(concat("is_at_edge(", address, ", j * ", field_size(type), "u, ", bytes, "u)")));
  }

  const Specialisation& specialisation_;
  gpu::BindingLayout layout_;
  uint32_t run_;
  std::vector<uint32_t> words_;
  std::set<std::string> declared_;
  Text types_;
  Text columns_;
  Text parts_;
};

}  // namespace

PrintedParts print_parts(const Specialisation& specialisation, uint32_t run) {
  return PartPrinter(specialisation, run).printed();
}

}  // namespace gpuprim::vulkan
