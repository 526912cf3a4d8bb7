#include "evaluator.hpp"

#include <bit>

namespace gpuprim::cpu {
namespace {

static_assert(std::endian::native == std::endian::little, "the low bits of a constant are taken as its first bytes");

void write_constant(uint64_t value, const Field& to) {
  std::memset(to.data, 0, to.size);
  std::memcpy(to.data, &value, std::min<size_t>(to.size, sizeof value));
}

void write_indices(Range range, uint64_t* to) {
  for (uint64_t i = 0; i < range.count; ++i) to[i] = range.first + i;
}

}  // namespace

Evaluator::Evaluator(const Program& program, size_t capacity, Reads reads)
    : program_(&program), reads_(reads), results_(program.type()) {
  const auto bytes_of = [&](const Step& step) { return round_up(capacity * field_size(step.node.type), kCacheLine); };
  size_t bytes = 0;
  for (const Step& step : program.steps()) bytes += bytes_of(step);
  std::byte* next = room_.reserve(bytes).data();
  slots_.reserve(program.steps().size());
  for (const Step& step : program.steps()) {
    const Field own{next, step.node.type, field_size(step.node.type)};
    slots_.push_back({own, own.data});
    next += bytes_of(step);
    if (!step.varies) {
      run_step(step, own, {.range = {0, 1}});
      broadcast(own, capacity);
    }
  }
}

bool Evaluator::copies_nothing() const {
  return std::ranges::all_of(program_->steps(), [&](const Step& step) { return points_into_column(step); });
}

bool Evaluator::points_into_column(const Step& step) const {
  return step.node.opcode == GPUPRIM_NODE_ITEM && reads_ == Reads::kInPlace &&
         step.column.stride == field_size(step.node.type);
}

const Block& Evaluator::at(Range range, FieldSet wanted) { return run({.range = range}, wanted); }

const Block& Evaluator::at(Indices indices, FieldSet wanted) {
  return run({.range = {0, indices.size()}, .indices = indices.data()}, wanted);
}

const Block& Evaluator::of(const Block& a, const Block& b, Range range) {
  return run({.range = range, .a = &a, .b = &b}, kAllFields);
}

const Block& Evaluator::run(const Inputs& inputs, FieldSet wanted) {
  const std::vector<Step>& steps = program_->steps();
  for (size_t k = 0; k < steps.size(); ++k) {
    if (steps[k].varies && (steps[k].needed_by & wanted) != 0) {
      slots_[k].values = run_step(steps[k], slots_[k].own, inputs);
    }
  }
  for (uint32_t k = 0; k < results_.field_count(); ++k) {
    results_[k].data = const_cast<std::byte*>(slots_[program_->result(k)].values);
  }
  return results_;
}

const std::byte* Evaluator::run_step(const Step& step, const Field& own, const Inputs& inputs) const {
  const size_t count = inputs.range.count;
  Arguments arguments{};
  for (uint32_t k = 0; k < step.loop.arity; ++k) arguments[k] = slots_[step.node.args[k]].values;
  switch (step.node.opcode) {
    case GPUPRIM_NODE_CONSTANT:
      write_constant(step.node.value, own);
      break;
    case GPUPRIM_NODE_INDEX:
      if (inputs.indices != nullptr) return reinterpret_cast<const std::byte*>(inputs.indices);
      write_indices(inputs.range, own.as<uint64_t>());
      break;
    case GPUPRIM_NODE_OPERAND_A:
    case GPUPRIM_NODE_OPERAND_B: {
      const Block* operand = step.node.opcode == GPUPRIM_NODE_OPERAND_A ? inputs.a : inputs.b;
      if (operand == nullptr) fail(GPUPRIM_ERROR_INTERNAL, "a function of the index reads an operand");
      return (*operand)[step.node.value].data;
    }
    case GPUPRIM_NODE_ITEM:
      return read_items(step, own, inputs);
    case GPUPRIM_NODE_LOAD:
      gather(step.column, {reinterpret_cast<const int64_t*>(arguments[0]), count}, own);
      break;
    case GPUPRIM_NODE_SELECT:
      select(reinterpret_cast<const uint8_t*>(arguments[0]), arguments[1], arguments[2], own, count);
      break;
    default:
      step.loop.run(own.data, arguments, count);
  }
  return own.data;
}

const std::byte* Evaluator::read_items(const Step& step, const Field& own, const Inputs& inputs) const {
  if (inputs.indices != nullptr) {
    gather(step.column, {inputs.indices, inputs.range.count}, own);
  } else if (points_into_column(step)) {
    return address_of(step.column, inputs.range.first);
  } else {
    read_column(step.column, inputs.range, own);
  }
  return own.data;
}

std::optional<Item> evaluate_once(const Call& call, const gpuprim_function& function) {
  if (!plugin::is_present(function)) return std::nullopt;
  const Program program(call, function);
  require_operand(program.type());
  if (call.preparing()) return std::nullopt;
  return Evaluator(program, 1).item_at(0);
}

uint64_t count_items(const Call& call, const gpuprim_function& count, uint64_t bound) {
  const std::optional<Item> item = evaluate_once(call, count);
  return item ? std::min(item->words[0], bound) : bound;
}

}  // namespace gpuprim::cpu
