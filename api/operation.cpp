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

Operation::Operation(uint32_t code, const Extent& extent, gpuprim_device& device, Staging& staging,
                     std::pmr::memory_resource& arena, WriteOut write_out)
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

gpuprim_function Operation::function(const Formula& formula) {
  if (!formula) return {};
  if (!formula.is_lowered()) {
    Composer composer;
    return function(composer.finish(composer.lowered_items(formula)));
  }
  const std::span nodes(keep(formula.nodes.data(), formula.nodes.size()), formula.nodes.size());
  for (gpuprim_node& node : nodes) {
    if (node.opcode == GPUPRIM_NODE_ITEM || node.opcode == GPUPRIM_NODE_LOAD) node.value += columns_.size();
    if (node.opcode == GPUPRIM_NODE_PARAM) node.value += params_.size();
  }
  for (const Column& column : formula.columns) add_column(column, Access::read);
  params_.append(formula.params.data(), formula.params.size());
  return {nodes.data(), keep(formula.results.data(), formula.results.size()), static_cast<uint32_t>(nodes.size()),
          formula.results.size()};
}

gpuprim_function Operation::positions(const Destination& destination) {
  const PerField<const Column*>& columns = destination.columns();
  if (std::none_of(columns.begin(), columns.end(), [](const Column* column) { return column && column->path; })) {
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
  Column& added = columns_.emplace_back(column);
  if (!reaches(device_, *added.storage)) staging_.redirect(added, access);
  return static_cast<uint32_t>(columns_.size() - 1);
}

// Temporaries and staged copies get their real addresses only after the preparation.
void Operation::resolve_columns() {
  resolved_.clear();
  std::transform(columns_.begin(), columns_.end(), resolved_.extend(columns_.size()), [&](const Column& column) {
    gpuprim_memory memory = advance(column.storage->memory, column.offset);
    if (column.storage->residence == Residence::pinned && column.storage->device != &device_) {
      memory = {nullptr, reinterpret_cast<uintptr_t>(memory.host), memory.host};
    }
    return gpuprim_column{memory.handle, memory.address, column.stride, column.length, column.type};
  });
  call_.columns = resolved_.data();
  call_.column_count = static_cast<uint32_t>(resolved_.size());
}

gpuprim_status Operation::prepare() {
  resolve_columns();
  call_.params = params_.data();
  call_.param_count = static_cast<uint32_t>(params_.size());
  call_.prepare = 1;
  const gpuprim_status status = device_.try_call(&gpuprim_plugin::run, nullptr, code_, &call_, description_);
  Trace::note_kernels(call_.kernels);
  return status;
}

void Operation::claim_memory(Submission& submission) {
  for (const Column& column : columns_) submission.use(column.storage);
  if (uses_status_word_) call_.status = submission.status_word();
}

void Operation::enqueue(const Submission& submission, const gpuprim_memory& scratch) {
  resolve_columns();
  call_.prepare = 0;
  call_.scratch = scratch;
  submission.call(&gpuprim_plugin::run, code_, &call_, description_);
}

}  // namespace gpuprim
