#include "api/operand.hpp"

#include "api/effort.hpp"
#include "api/overlap.hpp"

namespace gpuprim {
namespace {

[[noreturn]] void refuse_overlap(const Operand& out, const Operand& other) {
  refuse(out.quoted(), " overlaps ", other.quoted(),
         out.alias == other.name ? " without being exactly the same items; pass the same array, or separate memory"
                                 : "; give it separate memory");
}

bool check_against(const Operand& out, const Operand& other) {
  bool in_place = false;
  for (const Column& written : out.array->items.columns) {
    for (const Column& column : other.array->count.columns) {
      if (!overlap(written, column)) continue;
      refuse(out.quoted(), " overlaps the count of ", other.quoted(), "; keep the count in separate memory");
    }
    // An earlier output has been checked against this one.
    if (other.written && &other <= &out) continue;
    for (const Column& column : other.array->items.columns) {
      if (!overlap(written, column)) continue;
      if (out.alias != other.name || !coincide(written, column)) refuse_overlap(out, other);
      in_place = true;
    }
  }
  return in_place;
}

gpuprim_stream& stream_for_host_arrays(Operands operands, const Effort& effort) {
  gpuprim_device& device = default_device();
  const bool stays = stand_in_device() != nullptr && (device.is_lost() || !is_worth_a_gpu(device, operands, effort));
  return stays ? stand_in_stream() : device.default_stream();
}

}  // namespace

std::string Operand::quoted() const { return number ? concat("`", name, "[", *number, "]`") : concat("`", name, "`"); }

bool check_outputs(Operands operands) {
  bool in_place = false;
  for (const Operand& out : operands) {
    if (!out.written) continue;
    require_writable(out.name, *out.array);
    for (const Operand& other : operands) in_place = check_against(out, other) || in_place;
  }
  return in_place;
}

gpuprim_stream& choose_stream(gpuprim_stream* stream, Operands operands, const Effort& effort) {
  gpuprim_device* device = stream != nullptr ? &stream->device() : nullptr;
  gpuprim_device* pinned_for = nullptr;
  const Operand* chooser = nullptr;
  for_each_stored_column(operands, [&](const Operand& operand, const Column& column) {
    const Storage& storage = *column.storage;
    if (storage.residence == Residence::nowhere && (stream == nullptr || !stream->is_dry())) {
      refuse(operand.quoted(), " is a placeholder, which has no storage; use a dry stream, or a real array");
    }
    if (storage.device == nullptr) return;
    storage.device->check_not_lost();
    if (storage.residence == Residence::pinned) {
      if (pinned_for == nullptr) pinned_for = storage.device;
    } else if (device == nullptr) {
      device = storage.device;
      chooser = &operand;
    } else if (device != storage.device) {
      refuse(operand.quoted(), " is on ", storage.device->label(), " but ",
             chooser != nullptr ? chooser->quoted() : "`stream`", " is on ", device->label(),
             "; move the data with gpuprim_copy");
    }
  });
  if (stream != nullptr) return usable_stream(stream);
  if (device == nullptr) device = pinned_for;
  return device != nullptr ? device->default_stream() : stream_for_host_arrays(operands, effort);
}

}  // namespace gpuprim
