#include "trial.hpp"

#include <algorithm>
#include <chrono>
#include <stdexcept>

namespace bench {
namespace {

// They differ, also as floats, so an output that neither side writes does not pass.
constexpr uint8_t kPeerPoison = 0x5A;
constexpr uint8_t kOurPoison = 0xDB;

std::string describe_item(const Buffer& buffer, uint64_t index) {
  const uint64_t item_bytes = gpuprim_type_size(buffer.type);
  gpuprim_scalar item{};
  gpu::copy(&item.value, static_cast<const std::byte*>(buffer.data()) + index * item_bytes, item_bytes);
  if (buffer.type == GPUPRIM_F64) return std::to_string(item.value.f64);
  return buffer.type == GPUPRIM_F32 ? std::to_string(item.value.f32) : std::to_string(item.value.u64);
}

Buffer filled(Buffer buffer, const Data& data) {
  gpu::generate(buffer.data(), gpuprim_type_size(buffer.type), data.length, data.distribution, data.salt);
  return buffer;
}

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

Buffer generate(gpuprim_type type, const Data& data) { return filled({type, data.length}, data); }

Operand Trial::input(gpuprim_type type, const Data& data) { return input(filled(allocate(type, data.length), data)); }

Operand Trial::input(const Buffer& buffer) {
  inputs_.push_back(buffer);
  return {buffer.data(), backend_->mirror(buffer)};
}

Operand Trial::output(const char* name, gpuprim_type type, uint64_t length, float tolerance) {
  Output& output = add_output(name, type, length, tolerance);
  const Array array = backend_->poisoned_mirror(output.ours, kOurPoison);
  output.collect = [backend = backend_, array, buffer = output.ours](uint64_t wanted) {
    backend->fetch(array, buffer.first(wanted));
  };
  return {output.peer.data(), array};
}

Operand Trial::in_place(const char* name, gpuprim_type type, const Data& data) {
  const Operand original = input(type, data);
  Operand items = output(name, type, data.length);
  const uint64_t bytes = data.length * gpuprim_type_size(type);
  peer_side_.restore.emplace_back([=] { gpu::copy(items.data, original.data, bytes); });
  our_side_.restore.emplace_back(
      [=, stream = backend_->stream()] { check(gpuprim_copy(stream, original.ours(), items.ours(), nullptr)); });
  return items;
}

void Trial::limit(const Operand& output, const int* count) {
  for (Output& one : outputs_) {
    if (one.peer.data() == output.data) one.count = count;
  }
}

Array Trial::spare(gpuprim_type type, uint64_t length) const {
  const Array whole = make_array(gpuprim_array_allocate, backend_->device(), type, skip_ + length);
  return skip_ == 0 ? whole : make_array(gpuprim_array_slice, whole.get(), skip_, length);
}

Operand Trial::host_input(gpuprim_type type, const Data& data) {
  void* host = copy_to_host(generate(type, data));
  return {host, make_array(gpuprim_array_wrap_host_const, host, type, data.length)};
}

Operand Trial::host_output(const char* name, gpuprim_type type, uint64_t length) {
  Output& output = add_output(name, type, length, 0);
  gpu::fill(output.ours.data(), kOurPoison, output.ours.bytes());
  void* peer_host = copy_to_host(output.peer);
  void* our_host = copy_to_host(output.ours);
  output.collect = [=, peer_buffer = output.peer, our_buffer = output.ours](uint64_t /*wanted*/) {
    gpu::copy(peer_buffer.data(), peer_host, peer_buffer.bytes());
    gpu::copy(our_buffer.data(), our_host, our_buffer.bytes());
  };
  return {peer_host, make_array(gpuprim_array_wrap_host, our_host, type, length)};
}

Times Trial::measure(int runs) {
  run_and_verify();
  // For some tens of milliseconds after gigabytes are freed, either side's times are up to a fifth longer.
  const auto settled = std::chrono::steady_clock::now() + std::chrono::milliseconds(80);
  while (std::chrono::steady_clock::now() < settled) warm_up(peer_side_);
  return {median_us(our_side_, runs), median_us(peer_side_, runs)};
}

Times Trial::measure_on_host(int runs) {
  run_and_verify();
  return {host_us(our_side_.work, runs), host_us(peer_side_.work, runs)};
}

Times Trial::measure_against_launches(int runs) {
  run_and_verify();
  const int launches = backend_->count_launches(ours);
  const auto launch_as_many = [launches] {
    for (int k = 0; k < launches; ++k) gpu::launch_nothing();
  };
  return {host_us(our_side_.work, runs), host_us(launch_as_many, runs), launches};
}

void Trial::run_and_verify() {
  call_ours(our_side_, ours);
  if (baseline) {
    call_ours(peer_side_, baseline);
  } else {
    call_peer(peer_side_);
  }

  synchronize();
  warm_up(peer_side_);
  warm_up(our_side_);
  verify();
}

Buffer Trial::allocate(gpuprim_type type, uint64_t length) const { return Buffer{type, skip_ + length}.after(skip_); }

Trial::Output& Trial::add_output(const char* name, gpuprim_type type, uint64_t length, float tolerance) {
  Output& output = outputs_.emplace_back(Output{name, tolerance, allocate(type, length), allocate(type, length)});
  gpu::fill(output.peer.data(), kPeerPoison, output.peer.bytes());
  return output;
}

void* Trial::copy_to_host(const Buffer& buffer) {
  void* host = host_memory_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(buffer.bytes())).get();
  gpu::copy(host, buffer.data(), buffer.bytes());
  return host;
}

void Trial::call_ours(Side& side, const Call& call) const {
  side.work = [this, call] { check(call(backend_->stream())); };
  side.seconds = [this](const auto& work) { return backend_->seconds(work); };
}

void Trial::call_peer(Side& side) const {
  side.work = [this, scratch = peer::scratch_for(peer)]() mutable { peer(scratch); };
  side.seconds = [this](const auto& work) { return backend_->peer_timer().seconds(work); };
}

void Trial::synchronize() const {
  check(gpuprim_stream_synchronize(backend_->stream()));
  gpu::synchronize();
}

double Trial::run(const Side& side) const {
  for (const auto& restore : side.restore) restore();
  if (host_memory_.empty()) return side.seconds(side.work);

  // The timer is there only to spoil the cache.
  side.seconds([] {});
  const auto start = std::chrono::steady_clock::now();
  side.work();
  synchronize();
  return seconds_since(start);
}

void Trial::warm_up(const Side& side) const {
  static_cast<void>(run(side));
  synchronize();
}

double Trial::median_us(const Side& side, int runs) const {
  // The device may have slowed its clocks while kernels were compiled and results were compared.
  warm_up(side);
  std::vector<double> seconds(runs);
  std::generate(seconds.begin(), seconds.end(), [&] { return run(side); });
  synchronize();
  return median(std::move(seconds)) * 1e6;
}

double Trial::host_us(const std::function<void()>& work, int runs) const {
  // Too few to fill the driver's queue, which would make the host wait.
  constexpr int kCalls = 16;
  const auto seconds_of_one = [&] {
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < kCalls; ++k) work();
    const double elapsed = seconds_since(start);
    synchronize();
    return elapsed / kCalls;
  };
  seconds_of_one();
  std::vector<double> seconds(runs);
  std::generate(seconds.begin(), seconds.end(), seconds_of_one);
  return median(std::move(seconds)) * 1e6;
}

void Trial::verify() const {
  if (outputs_.empty()) throw std::runtime_error("the case has no output to verify");
  for (const Output& output : outputs_) {
    const uint64_t length = output.count != nullptr ? gpu::read(output.count) : output.ours.length;
    if (length == 0 || length > output.ours.length) throw std::runtime_error("the peer's count is out of range");
    output.collect(length);
    const Buffer got = output.ours.first(length);
    const Buffer& expected = output.peer;
    const gpu::Differences differences =
        output.tolerance > 0
            ? gpu::compare_floats(static_cast<const float*>(got.data()), static_cast<const float*>(expected.data()),
                                  got.length, output.tolerance)
            : gpu::compare_bits(got.data(), expected.data(), gpuprim_type_size(got.type), got.length);
    if (differences.count == 0) continue;
    throw std::runtime_error("wrong result: " + std::to_string(differences.count) + " of " +
                             std::to_string(got.length) + " items of `" + output.name + "` differ; item " +
                             std::to_string(differences.first) + " is " + describe_item(got, differences.first) +
                             ", and should be " + describe_item(expected, differences.first));
  }
}

}  // namespace bench
