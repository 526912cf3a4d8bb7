// Puts a shader together: what it needs of the device, its constants and arguments, its parts, and the shader file.
#include "plugins/vulkan/glsl_source.hpp"

#include <optional>

#include "plugins/common/embedded.hpp"
#include "plugins/common/node_names.hpp"
#include "plugins/common/plans/operator_forms.hpp"
#include "plugins/vulkan/glsl_parts.hpp"
#include "plugins/vulkan/glsl_values.hpp"

namespace gpuprim::vulkan {

namespace {

using gpu::Fields;
using gpu::Specialisation;
using Part = Specialisation::Part;
using Role = Specialisation::Role;

// The struct of a kernel's arguments reads the same in C++ and in GLSL, so its text is taken from the header.
std::string_view definition_of(std::string_view name) {
  const std::string start = concat("struct ", name, " {");
  for (const gpu::EmbeddedFile& file : gpu::vulkan_files()) {
    const std::string_view text = file.text;
    const size_t first = text.find(start);
    if (first != std::string_view::npos) return text.substr(first, text.find("};", first) + 2 - first);
  }
  fail(GPUPRIM_ERROR_INTERNAL, "no header defines ", name);
}

bool is_maths(uint32_t opcode) { return opcode >= GPUPRIM_NODE_EXP && opcode <= GPUPRIM_NODE_ATAN2; }

// Whether float_format.glsl computes the node with the device's own arithmetic.
bool needs_float_unit(const gpuprim_function& function, const gpuprim_node& node) {
  if (node.opcode == GPUPRIM_NODE_CAST) {
    const FieldType from = function.nodes[node.args[0]].type;
    return !is_float(from) && field_size(from) <= 4;
  }
  return (node.opcode >= GPUPRIM_NODE_ADD && node.opcode <= GPUPRIM_NODE_DIV) || node.opcode == GPUPRIM_NODE_FMA ||
         node.opcode == GPUPRIM_NODE_SQRT || is_maths(node.opcode);
}

// Roughly, in instructions. Exact floats cost a shader more than they do a kernel of CUDA or HIP.
uint32_t shader_cost(const gpuprim_function& function) {
  uint32_t cost = gpu::cost_of(function);
  for (const gpuprim_node& node : plugin::nodes_of(function)) {
    if (!is_float(node.type) || !needs_float_unit(function, node)) continue;
    cost += is_maths(node.opcode) ? 300 : node.opcode >= GPUPRIM_NODE_DIV ? 100 : 8;
  }
  return cost;
}

std::optional<uint32_t> constant_of(const Specialisation& specialisation, std::string_view name) {
  for (const auto& constant : specialisation.constants()) {
    if (constant.name == name) return constant.value;
  }
  return std::nullopt;
}

// One bit for each word of an item that fold.glsl tests for being coarse.
uint32_t term_words_of(const Part& op) {
  constexpr uint32_t most_words = 31;
  if (op.operands.size() > 4 * most_words || !gpu::adds_or_compares_f32(op.function)) return 0;
  uint32_t words = 0;
  for (uint32_t field = 0; field < op.operands.types().size(); ++field) {
    if (op.operands.types()[field] == GPUPRIM_F32) words |= 1U << op.operands.offset(field) / 4;
  }
  return words;
}

// What a specialisation asks of the shader files and of the device.
struct Needs {
  bool f32 = false;
  bool f64 = false;
  bool maths = false;
  bool float64_unit = false;
  bool int64_atomics = false;
  bool float32_atomics = false;
  bool costly = false;
  bool multiplies_floats = false;  // in a source
  bool sums_narrow_integer = false;
  uint32_t term_words = 0;
  // Such a sort has many items to a thread, and software takes three times as long to compile it unrolled.
  bool sorts_narrow_items = false;

  explicit Needs(const Specialisation& specialisation) {
    constexpr uint32_t most_unrolled_cost = 4096;
    const uint32_t items =
        constant_of(specialisation, "run").value_or(1) * constant_of(specialisation, "rows").value_or(8);
    for (const Part& part : specialisation.parts()) {
      for (const gpuprim_node& node : plugin::nodes_of(part.function)) {
        add(part.function, node);
        multiplies_floats |= part.role == Role::source && node.opcode == GPUPRIM_NODE_MUL && is_float(node.type);
      }
      costly |= shader_cost(part.function) * items > most_unrolled_cost;
      if (part.name == "Op") {
        sums_narrow_integer = gpu::sums_narrow_integer(part.function);
        term_words = term_words_of(part);
      }
      if (part.role != Role::sink) continue;
      sorts_narrow_items = specialisation.file().ends_with("sort") && part.results.size() <= 32;
      for (const FieldType type : part.results.types()) f32 |= type == GPUPRIM_F32;
      if (constant_of(specialisation, "builtins").value_or(0) != 0) add_atomics(part.results);
    }
  }

  void check(const ShaderTarget& target) const {
    if (float64_unit && !target.float64) {
      fail(GPUPRIM_ERROR_UNSUPPORTED,
           "the device lacks 64-bit floats (shaderFloat64), which arithmetic on f64 needs; compute in f32");
    }
    if (int64_atomics && !target.int64_atomics) {
      fail(GPUPRIM_ERROR_UNSUPPORTED,
           "the device lacks 64-bit atomics (shaderBufferInt64Atomics), which a scatter with an operator needs for "
           "64-bit fields; use a 32-bit type");
    }
  }

 private:
  void add(const gpuprim_function& function, const gpuprim_node& node) {
    const bool only_moves =
        node.opcode < GPUPRIM_NODE_CAST || node.opcode == GPUPRIM_NODE_BITCAST || node.opcode == GPUPRIM_NODE_SELECT;
    if (only_moves) return;
    for (const FieldType type : {node.type, function.nodes[node.args[0]].type}) {
      f32 |= type == GPUPRIM_F32;
      f64 |= type == GPUPRIM_F64;
    }
    maths |= is_maths(node.opcode);
    float64_unit |= node.type == GPUPRIM_F64 && needs_float_unit(function, node);
  }

  void add_atomics(const Fields& item) {
    for (const FieldType type : item.types()) {
      int64_atomics |= field_size(type) == 8;
      float32_atomics |= type == GPUPRIM_F32;
    }
  }
};

std::string capitals(std::string_view name) {
  std::string text(name);
  for (char& letter : text) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return text;
}

void print_features(Text& text, const Needs& needs, const ShaderTarget& target) {
  text.define("LANES", target.lanes);
  text.define_flag("SOFTWARE", target.software);
  text.define_flag("KEEPS_LOOPS", needs.costly || (target.software && needs.sorts_narrow_items));
  text.define_flag("INT64_ATOMICS", needs.int64_atomics);
  text.define_flag("FLOAT32_ATOMIC_ADD", needs.float32_atomics && target.float32_atomic_add);
  text.define_flag("SUMS_NARROW_INTEGER", needs.sums_narrow_integer);
  text.define("TERM_WORDS", needs.term_words);
  text.define_flag("MULTIPLIES_FLOATS", needs.multiplies_floats);
  text.define_flag("USES_F32", needs.f32);
  text.define_flag("USES_F64", needs.f64);
  text.define_flag("USES_MATHS", needs.maths);
  text.define_flag("PRESERVES_DENORMALS32", needs.f32 && target.preserves_denormals32);
  text.define_flag("PRESERVES_SPECIALS32", needs.f32 && target.preserves_specials32);
  text.define_flag("WITHHOLDS_POSTS", target.withholds_posts);
}

void print_arguments(Text& text, size_t binding_words, std::string_view type, bool pushed) {
  const std::string members = concat("{ u64 words[", binding_words, "]; ", type, " own; }");
  if (pushed) {
    text.line("layout(push_constant, scalar) uniform Pushed ", members, " bound;");
  } else {
    text.line("layout(buffer_reference, scalar, buffer_reference_align = 8) readonly restrict buffer Bound ", members,
              ";");
    text.line("layout(push_constant) uniform Pushed { Bound bound; };");
  }
  text.line("#define arguments bound.own");
}

}  // namespace

Shader glsl_source(const Specialisation& specialisation, const Specialisation::Entry& entry,
                   const ShaderTarget& target) {
  const Needs needs(specialisation);
  needs.check(target);
  const uint32_t run = needs.costly ? 1 : constant_of(specialisation, "run").value_or(1);
  const PrintedParts parts = print_parts(specialisation, run);

  const auto& arguments = entry.arguments != nullptr ? *entry.arguments : specialisation.arguments();
  const gpu::BindingLayout layout{specialisation.param_count(), static_cast<uint32_t>(specialisation.columns().size())};
  Shader shader{.words = parts.words};
  for (uint32_t k = 0; k < arguments.bytes / sizeof(uint64_t); ++k) shader.words.push_back(layout.words() + k);
  // These have no shuffle in a loop, and are up to a fifth slower on an H100 if their loops reach the driver unrolled.
  shader.unrolls = entry.name != "sort_partition" && entry.name != "short_sort";
  shader.arguments_pushed = shader.words.size() * sizeof(uint64_t) <= target.push_constant_bytes;

  Text text;
  text.line("#version 460\n#extension GL_GOOGLE_include_directive : require");
  print_features(text, needs, target);
  text.define_flag("USES_RUNS", run > 1);
  text.define(concat("KERNEL_", entry.name), 1);
  text.include("words");
  text.line("layout(local_size_x = ", entry.threads, ") in;");
  for (const auto& [name, value] : specialisation.constants()) {
    text.line("const u32 ", name, " = ", value, "u;");
    text.define(capitals(name), value);
  }
  text.line(definition_of(arguments.name));
  for (const std::string_view file : {"column", "integer", "float"}) text.include(file);
  print_arguments(text, parts.words.size(), arguments.name, shader.arguments_pushed);
  text.line(parts.text);
  text.include("block");
  text.include(specialisation.file());
  text.line("void main() { ", entry.name, "(); }");
  shader.source = text.text();
  return shader;
}

}  // namespace gpuprim::vulkan
