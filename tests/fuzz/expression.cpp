// Fuzzes the parser, the type checker and the builder. The first 7 bytes choose types and values; the rest is the text.
#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "api/expression/bits.hpp"
#include "api/expression/builtin.hpp"
#include "support/handles.hpp"
#include "target.hpp"
#include "tests/expression/column_scope.hpp"
#include "tests/expression/rules.hpp"

namespace gpuprim::fuzz {
namespace {

using namespace expression;
using test::Names;

// No primitive has opaque operands.
constexpr uint8_t opaque_choice = UINT8_MAX;

FieldType scalar_from(unsigned choice) { return GPUPRIM_BOOL + choice % (GPUPRIM_F64 - GPUPRIM_BOOL + 1); }

// Half of the choices, among them all of ASCII, give a scalar.
FieldTypes item_from(uint8_t choice) {
  if (choice == opaque_choice) return {GPUPRIM_OPAQUE(12)};
  FieldTypes types{scalar_from(choice)};
  while (choice >= 128 && types.size() <= choice % GPUPRIM_MAX_FIELDS) {
    types.push_back(scalar_from(choice / (types.size() + 1)));
  }
  return types;
}

gpuprim_scalar value_from(uint8_t type_choice, uint8_t choice) {
  const FieldType type = scalar_from(type_choice);
  const uint64_t sign = sign_bit(type);
  const uint64_t special = is_float(type) ? infinity_bits(type) : bit_width(type);
  const std::array<uint64_t, 8> edges{
      0, 1, sign, sign - 1, all_bits(type), special, sign | special, 0x3F9E3779B97F4A7C};
  return {.type = type, .value = {.u64 = edges[choice % edges.size()] & all_bits(type)}};
}

void check_message(const std::string& message, std::string_view text) {
  size_t column = 0;
  const bool has_column = std::sscanf(message.c_str(), "op: column %zu: ", &column) == 1;
  require(has_column && column >= 1 && column <= text.size() + 1, "a fault has a column in the text", message);
  const auto is_printable = [](char letter) { return letter >= ' ' && letter <= '~'; };
  require(std::all_of(message.begin(), message.end(), is_printable), "a message is printable", message);
}

struct Checked {
  std::string refusal;
  FieldTypes types;
  std::string code;  // the bytes of the function
};

// With no `wanted` types, the result has its own.
Checked check(std::string_view text, const Names& names, const FieldTypes& wanted = {}) {
  Checked checked;
  checked.refusal = refusal(GPUPRIM_ERROR_EXPRESSION, [&] {
    Builder builder;
    test::ColumnScope scope(builder, names);
    const Tree tree = parse("op", text);
    const Value value =
        wanted.empty() ? emit(*tree, builder, scope) : emit_as(*tree, builder, scope, wanted, Broadcast::yes);
    const Function function = builder.finish(value);
    const gpuprim_function view = function.view();
    const std::string fault = test::broken_rule(view);
    require(fault.empty(), "a function keeps the rules of plugin.h", fault);
    require(view.result_count >= 1 && view.result_count <= GPUPRIM_MAX_FIELDS, "a result is an item");
    checked.types = types_of(value);
    checked.code.assign(reinterpret_cast<const char*>(view.nodes), view.node_count * sizeof *view.nodes);
    checked.code.append(reinterpret_cast<const char*>(view.results), view.result_count * sizeof *view.results);
  });
  if (!checked.refusal.empty()) check_message(checked.refusal, text);
  return checked;
}

void check_builtins(std::string_view text, const FieldTypes& types) {
  refusal(GPUPRIM_ERROR_EXPRESSION, [&] {
    const auto builtins = find_builtins("op", text, types);
    if (!builtins) return;
    Builder builder;
    const Value folded =
        apply_builtins(builder, *builtins, identity(builder, *builtins, types), builder.operand_b(types));
    require(types_of(folded) == types && test::broken_rule(builder.finish(folded).view()).empty(),
            "built-in operators fit the item");
  });
}

std::string as_literal(const gpuprim_scalar& scalar) {
  const auto type = static_cast<FieldType>(scalar.type);
  if (type == GPUPRIM_BOOL) return scalar.value.u64 != 0 ? "true" : "false";
  return concat("bitcast<", scalar_name(type), ">(u", bit_width(type), '(', scalar.value.u64, "))");
}

// The type and the first items of a generated array, as the CPU plugin computes them. Nothing if the text is refused.
std::optional<std::string> computed(const std::string& text, const handles::Bindings& bindings) {
  constexpr uint64_t length = 2;
  const auto options = bindings.options<gpuprim_map_options>();
  gpuprim_array* made = nullptr;
  const gpuprim_status status = gpuprim_array_generate(length, text.c_str(), &options, &made);
  if (status == GPUPRIM_ERROR_EXPRESSION) return std::nullopt;
  handles::require_ok(status);
  const handles::Array view(made);
  const gpuprim_type type = handles::info_of(made).type;
  std::array<uint64_t, length * GPUPRIM_MAX_FIELDS> items{};
  handles::require_ok(gpuprim_copy(nullptr, made, handles::wrap_host(items.data(), type, length).get(), nullptr));
  std::string shown = concat(type, ':');
  for (const uint64_t word : items) shown += concat(' ', word);
  return shown;
}

// What the builder works out from constants must be what a plugin computes from the same values.
void check_folding(std::string_view text, const std::vector<gpuprim_scalar>& values) {
  // A choice between literals is itself a literal if its condition is constant, and then has another type.
  if (text.find('?') != std::string_view::npos) return;
  static std::array<int32_t, 3> table{7, -1, INT32_MIN};
  const handles::Array t0 = handles::wrap_host(table.data(), GPUPRIM_I32, table.size());
  const handles::Bindings bindings{values, {t0.get()}};
  const auto folded = computed(concat("let x = ", as_literal(values[0]), "; let a = ", as_literal(values[1]),
                                      "; let b = ", as_literal(values[2]), "; ", text),
                               bindings);
  if (!folded) return;
  const auto run = computed(concat("let x = p0; let a = p1; let b = p2; ", text), bindings);
  require(run == folded, "constants give what params give", concat(*folded, '\n', run.value_or("refused")));
}

void fuzz(Input input) {
  std::array<uint8_t, 7> choices{};
  for (uint8_t& choice : choices) choice = input.byte();
  const std::string_view text = input.rest();
  const Names names{.x = item_from(choices[0]),
                    .operands = item_from(choices[1] % opaque_choice),
                    .params = {scalar_from(choices[0]), scalar_from(choices[1]), scalar_from(choices[2])},
                    .tables = {{GPUPRIM_I32}, item_from(choices[2])}};
  check_builtins(text, names.operands);

  const Checked own = check(text, names);
  require(text.size() <= max_text_bytes || own.refusal.find("longer than") != std::string::npos,
          "a text over the limit is refused for that", own.refusal);
  if (!own.refusal.empty()) return;

  const FieldTypes wanted = item_from(choices[3]);
  const Checked cast = check(text, names, wanted);
  require(!cast.refusal.empty() || cast.types == wanted, "a result has the types that are wanted");
  require(check(text, names, own.types).code == own.code, "a cast to its own types changes nothing");

  const Checked named = check(concat("let y = ( ", text, "\n); y"), names);
  const bool hits_limit =
      named.refusal.find("longer than") != std::string::npos || named.refusal.find("levels deep") != std::string::npos;
  require(hits_limit || named.code == own.code, "brackets and let change nothing", named.refusal);

  check_folding(text, {value_from(choices[0], choices[4]), value_from(choices[1], choices[5]),
                       value_from(choices[2], choices[6])});
}

}  // namespace
}  // namespace gpuprim::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  [[maybe_unused]] static const int chosen = setenv("GPUPRIM_BACKEND", "cpu", 1);
  gpuprim::fuzz::fuzz({data, size});
  return 0;
}
