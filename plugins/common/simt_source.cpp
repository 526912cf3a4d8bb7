// Prints the prelude that specialises a kernel file: constants, item types, columns, and a struct for each part.
#include "plugins/common/simt_source.hpp"

#include <set>

#include "plugins/common/node_names.hpp"
#include "plugins/common/source_reads.hpp"
#include "plugins/common/specialisation.hpp"

namespace gpuprim::gpu {

namespace {

using Part = Specialisation::Part;

// A kernel repeats its functions for every item of a thread, so costly ones are called instead, to compile quickly.
constexpr uint32_t most_inlined_cost = 64;

std::string type_name(FieldType type) {
  return is_opaque(type) ? concat("Opaque<", field_size(type), ">") : std::string(scalar_name(type));
}

std::string item_name(const Fields& fields) {
  std::string name = fields.types().empty() ? "NoItem" : "Item";
  for (const FieldType type : fields.types()) {
    name += is_opaque(type) ? concat("_opaque", field_size(type)) : concat("_", scalar_name(type));
  }
  return name;
}

std::string column_of(uint64_t column) { return concat("column", column, "(bound)"); }

class Printer {
 public:
  explicit Printer(const Specialisation& specialisation)
      : specialisation_(specialisation),
        layout_{specialisation.param_count(), static_cast<uint32_t>(specialisation.columns().size())} {}

  std::string print(std::string_view intrinsics) && {
    line("#include \"", intrinsics, "\"");
    line("#include \"plugins/simt/column.cuh\"");
    line("namespace gpuprim::simt {");
    for (const auto& [name, value] : specialisation_.constants()) line("constexpr u32 ", name, " = ", value, ";");
    line("struct Bindings { u64 words[", layout_.words(), "]; };");
    for (uint32_t column = 0; column < layout_.column_count; ++column) print_column(column);
    for (const Part& part : specialisation_.parts()) print_part(part);
    line("}");
    line("#include \"plugins/simt/", specialisation_.file(), ".cuh\"");
    return std::move(text_);
  }

 private:
  template <class... Pieces>
  void line(const Pieces&... pieces) {
    (append(text_, pieces), ...);
    text_ += '\n';
  }

  [[nodiscard]] FieldType column_type(uint64_t column) const { return specialisation_.columns()[column].type; }

  void print_column(uint32_t column) {
    const ColumnShape shape(specialisation_.columns()[column]);
    const std::string type = is_opaque(shape.type)
                                 ? concat("OpaqueColumn<", field_size(shape.type), ", ", shape.alignment, ">")
                                 : concat("Column<", type_name(shape.type), shape.dense ? ", true>" : ", false>");
    const uint32_t word = layout_.column(column);
    line("GPUPRIM_DEVICE ", type, " column", column, "(const Bindings& bound) { return {bound.words[", word,
         "], bound.words[", word + 1, "], bound.words[", word + 2, "]}; }");
  }

  void print_item(const Fields& fields) {
    if (!items_.insert(item_name(fields)).second) return;
    line("struct alignas(", fields.alignment(), ") ", item_name(fields), " {");
    line("  static constexpr u32 fields = ", fields.types().size(), ";");
    std::string choice;
    uint32_t field = 0;
    for (const FieldType type : fields.types()) {
      line("  ", type_name(type), " f", field, ";");
      choice += concat(field == 0 ? "" : " else", " if constexpr (Field == ", field, ") return f", field, ";");
      ++field;
    }
    line("  template <u32 Field> GPUPRIM_DEVICE auto& field() {", choice, " }");
    line("};");
  }

  void print_part(const Part& part) {
    if (part.role == Specialisation::Role::sink) {
      print_part({concat(part.name, "Positions"), Specialisation::Role::source, part.function, Fields(part.function)});
    }
    print_item(part.results);
    if (part.role == Specialisation::Role::function) print_item(part.operands);
    line("struct ", part.name, " {");
    line("  using Item = ", item_name(part.results), ";");
    line("  static constexpr bool present = ", plugin::is_present(part.function) ? "true;" : "false;");
    switch (part.role) {
      case Specialisation::Role::source:
        print_source(part.function);
        break;
      case Specialisation::Role::function:
        print_function(part);
        break;
      case Specialisation::Role::sink:
        print_sink(part);
        break;
    }
    line("};");
  }

  [[nodiscard]] static std::string expression(const gpuprim_node& node, bool is_handed_items) {
    const std::string type = type_name(node.type);
    switch (node.opcode) {
      case GPUPRIM_NODE_CONSTANT:
        return is_opaque(node.type) ? "{}" : concat("node::from_bits<", type, ">(", node.value, "ULL)");
      case GPUPRIM_NODE_PARAM:
        return concat("node::from_bits<", type, ">(bound.words[", BindingLayout::param(node.value), "])");
      case GPUPRIM_NODE_INDEX:
        return "i";
      case GPUPRIM_NODE_OPERAND_A:
        return concat("a.f", node.value);
      case GPUPRIM_NODE_OPERAND_B:
        return concat("b.f", node.value);
      case GPUPRIM_NODE_ITEM:
        return is_handed_items ? concat("x", node.value) : concat(column_of(node.value), ".load(i)");
      case GPUPRIM_NODE_LOAD:
        return concat(column_of(node.value), ".load_or_zero(v", node.args[0], ")");
      default:
        break;
    }
    const NodeName& name = node_name(node.opcode);
    const bool converts = node.opcode == GPUPRIM_NODE_CAST || node.opcode == GPUPRIM_NODE_BITCAST;
    std::string call = concat("node::", name.name, converts ? concat("<", type, ">(") : "(");
    for (uint32_t k = 0; k < name.arity; ++k) call += concat(k == 0 ? "v" : ", v", node.args[k]);
    return call + ")";
  }

  void print_body(std::string_view name, const std::string& parameters, const gpuprim_function& function,
                  std::string_view if_absent, const SourceReads& handed = {}) {
    line(cost_of(function) > most_inlined_cost ? "  GPUPRIM_OUT_OF_LINE" : "  GPUPRIM_DEVICE", " static Item ", name,
         "(const Bindings& bound, ", parameters, ") {");
    uint32_t number = 0;
    for (const gpuprim_node& node : plugin::nodes_of(function)) {
      if (!handed.neighbours.contains(number)) {
        line("    const ", type_name(node.type), " v", number, " = ", expression(node, name == "compute"), ";");
      }
      ++number;
    }
    std::string results;
    for (const uint32_t result : plugin::results_of(function)) results += concat("v", result, ", ");
    line("    return ", plugin::is_present(function) ? concat("{", results, "}") : std::string(if_absent), ";");
    line("  }");
  }

  void print_function(const Part& part) {
    const std::string operand = item_name(part.operands);
    print_body("apply", concat(operand, " a, ", operand, " b, u64 i = 0"), part.function, "a");
  }

  // Runs are never asked of opaque columns.
  bool print_holds_runs(const std::set<uint64_t>& columns) {
    std::string test = "true";
    for (const uint64_t column : columns) {
      if (is_opaque(column_type(column))) return false;
      test += concat(" && ", column_of(column), ".holds_runs<N>()");
    }
    line("  template <u32 N> GPUPRIM_DEVICE static bool holds_runs(const Bindings& bound) { return ", test, "; }");
    return true;
  }

  void print_prefetch(const std::set<uint64_t>& columns) {
    std::string body;
    for (const uint64_t column : columns) {
      if (!is_opaque(column_type(column))) body += concat(" ", column_of(column), ".prefetch(i, count);");
    }
    line("  GPUPRIM_DEVICE static void prefetch(const Bindings& bound, u64 i, u32 count) {", body, " }");
  }

  // Reads runs of the columns, and makes item k of them with `item`.
  void print_load_run(const std::set<uint64_t>& columns, const std::string& item) {
    line("  template <u32 N> GPUPRIM_DEVICE static void load_run(const Bindings& bound, u64 i, Item (&items)[N]) {");
    for (const uint64_t column : columns) {
      line("    ", type_name(column_type(column)), " x", column, "[N]; ", column_of(column), ".load_run(i, x", column,
           ");");
    }
    line("    _Pragma(\"unroll\") for (u32 k = 0; k < N; ++k) items[k] = ", item, ";");
    line("  }");
  }

  // `at` in two steps, where the source can defer: `raw_at`, and then `from_raw`.
  void print_raw_readers(const SourceReads& reads, std::string_view loaded) {
    line("  static constexpr bool defers = ", reads.can_defer ? "true;" : "false;");
    if (!reads.can_defer) return;
    std::string held;
    for (size_t field = 0; field < reads.columns.size(); ++field) held += concat(", raw.f", field);
    line("  GPUPRIM_DEVICE static Item raw_at(const Bindings& bound, u64 i) { return {", loaded.substr(2), "}; }");
    line(
        "  GPUPRIM_DEVICE static Item from_raw(const Bindings& bound, u64 i, const Item& raw) { return compute(bound, "
        "i",
        held, "); }");
  }

  void print_source(const gpuprim_function& function) {
    const SourceReads reads(function);
    const std::set<uint64_t>& columns = reads.columns;
    std::string parameters = "u64 i";
    std::string loaded;
    std::string from_runs;
    for (const uint64_t column : columns) {
      parameters += concat(", ", type_name(column_type(column)), " x", column);
      loaded += concat(", ", column_of(column), ".load(i)");
      from_runs += concat(", x", column, "[k]");
    }
    for (const auto& [number, neighbour] : reads.neighbours) {
      const std::string load =
          concat(column_of(neighbour.column), ".load_or_zero(i + ", neighbour.step < 0 ? "-1" : "1");
      const std::string place = neighbour.step < 0 ? "k - 1" : "k + 1";
      parameters += concat(", ", type_name(column_type(neighbour.column)), " v", number);
      loaded += concat(", ", load, ")");
      from_runs += concat(", ", place, " < N ? x", neighbour.column, "[(", place, ") % N] : ", load, " + k)");
    }
    print_body("compute", parameters, function, "{}", reads);
    line("  GPUPRIM_DEVICE static Item at(const Bindings& bound, u64 i) { return compute(bound, i", loaded, "); }");
    print_raw_readers(reads, loaded);
    print_prefetch(columns);
    if (print_holds_runs(columns)) print_load_run(columns, concat("compute(bound, i + k", from_runs, ")"));
  }

  void print_sink(const Part& sink) {
    const bool direct = is_direct(sink.function);
    const std::string positions = concat("const auto p = ", sink.name, "Positions::at(bound, i);");
    std::set<uint64_t> run_columns;
    std::string stores;
    std::string loads;
    std::string pointers;
    std::string run_stores;
    std::string from_runs;
    for (uint32_t field = 0; field < sink.function.result_count; ++field) {
      const uint32_t column = sink.columns[field];
      if (column == GPUPRIM_NO_COLUMN) {
        loads += "{}, ";
        from_runs += "{}, ";
        continue;
      }
      const std::string at = column_of(column);
      const std::string stored = concat("node::cast<", type_name(column_type(column)), ">");
      const std::string held = concat("node::cast<", type_name(sink.results.types()[field]), ">");
      stores += concat(" ", at, ".store(p.f", field, ", ", stored, "(item.f", field, "));");
      loads += concat(held, "(", at, ".load(p.f", field, ")), ");
      pointers += concat(" if constexpr (Field == ", field, ") return ", at, ".pointer(p.f", field, ");");
      from_runs += concat(held, "(x", column, "[k]), ");
      run_stores += concat("    { ", type_name(column_type(column)),
                           " x[N]; _Pragma(\"unroll\") for (u32 k = 0; k < N; ++k) x[k] = ", stored, "(items[k].f",
                           field, "); ", at, ".template store_run<HoldsRuns>(i, x); }\n");
      if (direct) run_columns.insert(column);
    }
    line("  GPUPRIM_DEVICE static void store(const Bindings& bound, u64 i, const Item& item) { ", positions, stores,
         " }");
    line("  GPUPRIM_DEVICE static Item at(const Bindings& bound, u64 i) { ", positions, " return {", loads, "}; }");
    line("  template <u32 Field> GPUPRIM_DEVICE static auto* pointer(const Bindings& bound, u64 i) { ", positions,
         pointers, " }");
    print_prefetch(run_columns);
    if (!print_holds_runs(run_columns)) return;
    print_load_run(run_columns, direct ? concat("{", from_runs, "}") : "at(bound, i + k)");
    line("  template <bool HoldsRuns, u32 N>");
    line("  GPUPRIM_DEVICE static void store_run(const Bindings& bound, u64 i, const Item (&items)[N]) {");
    line(direct ? run_stores : "    _Pragma(\"unroll\") for (u32 k = 0; k < N; ++k) store(bound, i + k, items[k]);");
    line("  }");
  }

  const Specialisation& specialisation_;
  BindingLayout layout_;
  std::set<std::string> items_;
  std::string text_;
};

}  // namespace

std::string simt_source(const Specialisation& specialisation, std::string_view intrinsics) {
  return Printer(specialisation).print(intrinsics);
}

}  // namespace gpuprim::gpu
