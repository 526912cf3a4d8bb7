#include "api/operation.hpp"

#include <algorithm>

#include "api/trace.hpp"

namespace gpuprim {

void Destination::append(const Formula& writable) {
  for (uint32_t field = 0; field < writable.results.size(); ++field) columns_.push_back(&writable.column_of(field));
}

void Destination::append_or_drop(const Array* array, uint32_t field_count) {
  if (array != nullptr) return append(array->items);
  for (uint32_t field = 0; field < field_count; ++field) columns_.push_back(nullptr);
}

Operation::Operation(uint32_t code, const Extent& extent, gpuprim_device& device, Staging& staging, Arena& arena,
                     WriteOut write_out)
    : code_(code), device_(device), staging_(staging), arena_(arena), write_out_(std::move(write_out)) {
  call_.size = sizeof call_;
  call_.length = extent.length;
  call_.count = function(extent.count);
}

gpuprim_function Operation::input(const Formula& formula) {
  if (formula.is_plain()) return function(formula);
  reads_a_view_ = true;
  return write_out_ ? function(write_out_(formula)) : function(formula);
}

gpuprim_function Operation::add_function(const Formula& formula) {
  if (!formula.is_lowered()) {
    Composer composer;
    return function(composer.finish(composer.lowered_items(formula)));
  }
  const std::span nodes(keep(formula.nodes.data(), formula.nodes.size()), formula.nodes.size());
  const size_t first_column = formula.columns.empty() ? 0 : columns_.size();
  const size_t first_param = formula.params.empty() ? 0 : params_.size();
  if (first_column != 0 || first_param != 0) {
    for (gpuprim_node& node : nodes) {
      if (node.opcode == GPUPRIM_NODE_ITEM || node.opcode == GPUPRIM_NODE_LOAD) node.value += first_column;
      if (node.opcode == GPUPRIM_NODE_PARAM) node.value += first_param;
    }
  }
  for (const Column& column : formula.columns) add_column(column, Access::read);
  params_.append(formula.params.data(), formula.params.size());
  return {nodes.data(), keep(formula.results.data(), formula.results.size()), static_cast<uint32_t>(nodes.size()),
          formula.results.size()};
}

gpuprim_function Operation::count(const Extent& extent) {
  if (extent.count) return function(extent.count);
  static constexpr uint32_t only_node = 0;
  const gpuprim_node length{.opcode = GPUPRIM_NODE_PARAM, .type = GPUPRIM_I64, .value = params_.size()};
  params_.push_back(extent.length);
  return {keep(&length, 1), &only_node, 1, 1};
}

gpuprim_function Operation::positions(const Destination& destination) {
  const PerField<const Column*>& columns = destination.columns();
  if (std::ranges::none_of(columns, [](const Column* column) { return column && column->path; })) {
    static constexpr gpuprim_node index{.opcode = GPUPRIM_NODE_INDEX, .type = GPUPRIM_I64};
    static constexpr std::array<uint32_t, expression::max_value_fields> results{};
    return {&index, results.data(), 1, columns.size()};
  }
  Composer composer;
  const Node index = composer.builder().index();
  Value results;
  for (const Column* column : columns) results.push_back(column ? composer.position(*column, index) : index);
  return function(composer.finish(results));
}

gpuprim_sink Operation::sink(const Destination& destination, Access access) {
  if (destination.columns().empty()) return {};
  if (call_.count.result_count != 0 || call_.segments != nullptr) access = Access::update;
  PerField<uint32_t> numbers;
  for (const Column* column : destination.columns()) {
    numbers.push_back(column != nullptr ? add_column(*column, access) : GPUPRIM_NO_COLUMN);
  }
  return {positions(destination), keep(numbers.data(), numbers.size())};
}

uint32_t Operation::add_column(const Column& column, Access access) {
  if (!reaches(device_, *column.storage)) {
    Column copy = column;
    staging_.redirect(copy, access);
    return add_column(copy, access);
  }
  places_.push_back({column.storage, column.offset});
  columns_.push_back({.stride = column.stride, .length = column.length, .type = column.type});
  return static_cast<uint32_t>(columns_.size() - 1);
}

// Temporaries and staged copies get their real addresses only after the preparation.
void Operation::resolve_addresses() {
  gpuprim_column* column = columns_.data();
  for (const auto& [storage, offset] : places_) {
    const gpuprim_memory& memory = storage->memory;
    const bool is_host_array = storage->residence == Residence::pinned && storage->device != &device_;
    column->handle = is_host_array ? nullptr : memory.handle;
    column->address = (is_host_array ? reinterpret_cast<uintptr_t>(memory.host) : memory.address) + offset;
    ++column;
  }
}

gpuprim_status Operation::prepare() {
  resolve_addresses();
  call_.columns = columns_.data();
  call_.column_count = static_cast<uint32_t>(columns_.size());
  call_.params = params_.data();
  call_.param_count = static_cast<uint32_t>(params_.size());
  call_.prepare = 1;
  const gpuprim_status status = device_.try_call(&gpuprim_plugin::run, nullptr, code_, &call_, description_);
  Trace::note_kernels(call_.kernels);
  return status;
}

void Operation::claim_memory(Submission& submission) {
  for (const Place& place : places_) submission.use(place.storage);
  if (uses_status_word_) call_.status = submission.status_word();
}

void Operation::enqueue(const Submission& submission, const gpuprim_memory& scratch) {
  resolve_addresses();
  call_.prepare = 0;
  call_.scratch = scratch;
  submission.call(&gpuprim_plugin::run, code_, &call_, description_);
}

}  // namespace gpuprim
