#include "mpi/call.hpp"

#include <cinttypes>
#include <cstdio>
#include <cstring>

namespace gpuprim::mpi {

using namespace handles;

namespace {

std::string in_hex(uint64_t bits) {
  std::array<char, 24> text{};
  std::snprintf(text.data(), text.size(), "0x%" PRIX64, bits);
  return text.data();
}

// The arrays of a CPU device are on the host too, but they come from its pool, as ours then should.
bool is_in_device_memory(const gpuprim_array_info& info) {
  return info.device != nullptr && (info.on_host == 0 || info_of(info.device).kind == GPUPRIM_DEVICE_CPU);
}

// A dry stream has no mark but that it does nothing.
void refuse_dry(gpuprim_stream* stream) {
  uint8_t sent = 1;
  uint8_t arrived = 0;
  require_ok(
      gpuprim_copy(stream, wrap_host(&sent, GPUPRIM_U8, 1).get(), wrap_host(&arrived, GPUPRIM_U8, 1).get(), nullptr));
  if (arrived == 0) refuse("`stream` is dry, but the ranks must exchange real items; pass another stream");
}

uint64_t sum_of(gpuprim_stream* stream, const Array& numbers) {
  uint64_t sum = 0;
  require_ok(gpuprim_reduce(stream, numbers.get(), wrap_host(&sum, GPUPRIM_U64, 1).get(), nullptr));
  return sum;
}

}  // namespace

// Nothing else refuses a view of no items.
bool is_prefix(const gpuprim_array* array) {
  const uint64_t shape = 0;
  const int64_t stride = 1;
  gpuprim_array* view = nullptr;
  const gpuprim_status status = gpuprim_array_strided(array, 0, 1, &shape, &stride, &view);
  gpuprim_array_release(view);
  if (status != GPUPRIM_ERROR_ARGUMENT) require_ok(status);
  return status == GPUPRIM_ERROR_ARGUMENT;
}

Call::Call(const char* function, Team& ranks, gpuprim_stream* stream, std::initializer_list<Operand> operands,
           Tables tables)
    : team(ranks), terms(function), stream_(stream) {
  const auto choose_by = [&](const gpuprim_array_info& info) {
    // Device memory decides before pinned memory, which any device can take.
    if (info.device != nullptr && (device_ == nullptr || is_in_device_memory(info))) device_ = info.device;
  };
  for (const gpuprim_array* table : tables) {
    if (table != nullptr) choose_by(info_of(table));
  }
  for (const Operand& operand : operands) {
    if (operand.array == nullptr) continue;
    const gpuprim_array_info info = info_of(operand.array);
    choose_by(info);
    has_device_memory_ |= operand.is_long && is_in_device_memory(info);
  }
  if (stream_ == nullptr && device_ != nullptr) require_ok(gpuprim_stream_default(device_, &stream_));
  require_ok(gpuprim_stream_device(stream_, &device_));
  wait();
  if (stream != nullptr) refuse_dry(stream);
  for (const Operand& operand : operands) require_storage(operand);
  for (const gpuprim_array* table : tables) require_storage({"tables", table});
}

// A dry stream lets placeholders pass, and arrays in the real stream's scratch. They must be found before other ranks
// write their outputs. These calls have no work to do, and so no kernel to compile.
void Call::require_storage(const Operand& operand) const {
  if (operand.array == nullptr) return;
  const gpuprim_type type = type_of(operand.array);
  const Array nothing = wrap_host(nullptr, type, 0);
  const gpuprim_status status = is_opaque(type)
                                    ? gpuprim_copy(stream_, slice(operand.array, 0, 0).get(), nothing.get(), nullptr)
                                    : gpuprim_top_k(stream_, operand.array, 0, nothing.get(), nullptr, nullptr);
  if (status == GPUPRIM_OK) return;
  constexpr std::string_view their_name = "`in`";
  const std::string_view message = gpuprim_last_error();
  if (message.starts_with(their_name)) fail(status, "`", operand.name, "`", message.substr(their_name.size()));
  fail(status, message);
}

Stream Call::dry_stream() const { return create<Stream>(gpuprim_stream_create_dry, device_); }

void Call::copy(const gpuprim_array* from, gpuprim_array* to) const {
  require_ok(gpuprim_copy(stream_, from, to, nullptr));
}

void Call::deliver(std::initializer_list<Delivery> deliveries) const {
  wait();
  team.meet();
  for (const auto& [results, out] : deliveries) {
    if (out != nullptr) copy(results.get(), slice(out, 0, results.length()).get());
  }
  wait();
}

uint64_t Call::count_of(const gpuprim_array* array) const {
  return is_prefix(array) ? sum_of(stream_, map(array, "u64(1)")) : length_of(array);
}

Buffer Call::allocate(gpuprim_type type, uint64_t length) const {
  return has_device_memory_ ? Buffer(handles::allocate(device_, type, length)) : Buffer::on_host(type, length);
}

void Call::add_to_indices(const Buffer& indices, uint64_t first) const {
  if (!indices || first == 0) return;
  const Bindings bindings{{{GPUPRIM_U64, {first}}}};
  auto options = bindings.options<gpuprim_transform_options>();
  options.op = "u64(x) + p0";
  require_ok(gpuprim_transform(stream_, indices.get(), indices.get(), &options));
}

void Call::add_scalars(std::string_view name, std::span<const gpuprim_scalar> scalars) {
  std::string text;
  for (const gpuprim_scalar& scalar : scalars) {
    if (scalar.type == 0) continue;
    uint64_t bits = 0;
    std::memcpy(&bits, &scalar.value, gpuprim_type_size(scalar.type));
    text += concat(text.empty() ? "" : ", ", type_name(scalar.type), " ", in_hex(bits));
  }
  terms.add(name, concat("{", text, "}"));
}

void Call::add_items(std::string_view name, Tables arrays) {
  std::string text;
  for (const gpuprim_array* array : arrays) {
    if (array == nullptr || team.size() == 1) continue;
    text += concat(text.empty() ? "" : ", ", count_of(array), " items of ", type_name(type_of(array)),
                   " with checksum ", in_hex(checksum_of(array)));
  }
  terms.add(name, concat("{", text, "}"));
}

// Opaque items cannot be computed on, and so cannot change a result either.
uint64_t Call::checksum_of(const gpuprim_array* array) const {
  const gpuprim_type type = type_of(array);
  if (is_opaque(type)) return 0;
  constexpr const char* stir = "let h = h * 0x9E3779B97F4A7C15; let h = h ^ h >> 32; ";
  std::string hash = concat("let h = u64(i) + 1; ", stir);
  for (uint32_t field = 0; field < gpuprim_type_field_count(type); ++field) {
    const gpuprim_type scalar = field_type(type, field);
    const std::string bits = is_float(scalar) ? concat("bitcast<u", 8 * gpuprim_type_size(scalar), ">") : "";
    hash += concat("let h = h ^ u64(", bits, "(x.", field, ")); ", stir, stir);
  }
  return sum_of(stream_, map(array, hash + "h"));
}

}  // namespace gpuprim::mpi

using namespace gpuprim;
using namespace gpuprim::mpi;

gpuprim_status gpuprim_mpi_locate(MPI_Comm comm, gpuprim_stream* stream, const gpuprim_array* array,
                                  gpuprim_mpi_place* place) {
  return collectively(comm, [&](Team& team) {
    require("array", array);
    require_sized("place", place);
    // Only a prefix needs a device, or storage.
    const uint64_t count =
        is_prefix(array) ? Call("", team, stream, {{"array", array}}).count_of(array) : length_of(array);
    const Census census = Terms("gpuprim_mpi_locate").settle(team, {count});
    const uint64_t rank = team.rank();
    const uint64_t even = census.total / team.size();
    const uint64_t odd = census.total % team.size();
    write_sized(place, {.total = census.total,
                        .first = census.first,
                        .count = count,
                        .share_first = rank * even + std::min(rank, odd),
                        .share_count = even + (rank < odd ? 1 : 0)});
  });
}
