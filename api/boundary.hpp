// What every entry point does with its caller: errors, null checks, sized structs and reference counts.
#pragma once

#include <gpuprim/gpuprim.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string_view>

#include "support/error.hpp"
#include "support/first_size.hpp"
#include "support/sized.hpp"

namespace gpuprim {

// A message that needs no destructor, so that a thread's copy still works in an exit handler.
class Message {
 public:
  const char* assign(std::string_view text) noexcept;
  [[nodiscard]] const char* text() const { return text_.data(); }

 private:
  std::array<char, 8192> text_{};
};

void set_last_error(const char* message) noexcept;

template <class Body>
gpuprim_status at_boundary(const Body& body) noexcept {
  return status_of(body, set_last_error);
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(GPUPRIM_ERROR_ARGUMENT, parts...);
}

[[noreturn]] void refuse_null(std::string_view name);

template <class Pointee>
Pointee& required(std::string_view name, Pointee* pointer) {
  if (pointer == nullptr) refuse_null(name);
  return *pointer;
}

// An option that is 0 or 1.
bool read_flag(std::string_view name, uint64_t value);

void check_size(std::string_view name, uint64_t size, uint64_t smallest);
[[noreturn]] void refuse_unknown_option(std::string_view name, uint64_t known_size);

// A copy of a caller's struct from any version of the headers, in which the fields that it lacks are zero.
template <class Sized>
Sized read_struct(std::string_view name, const Sized* sized) {
  check_size(name, declared_size(&required(name, sized)), first_size<Sized>());
  auto copy = read_sized<Sized>(sized);
  if (!copy) refuse_unknown_option(name, sizeof(Sized));
  copy->size = sizeof(Sized);
  return *copy;
}

template <class Options>
Options read_options(const Options* options) {
  return options != nullptr ? read_struct("options", options) : Options{};
}

template <class Info>
void write_info(Info* info, const Info& value) {
  check_size("info", declared_size(&required("info", info)), sizeof value.size);
  write_sized(info, value);
}

// The base of a handle, which is born with one reference.
struct Counted {
  mutable std::atomic<uint64_t> references{1};
};

template <class Handle>
void retain(const Handle* handle) noexcept {
  if (handle != nullptr) handle->references.fetch_add(1, std::memory_order_relaxed);
}

template <class Handle>
void release(const Handle* handle) noexcept {
  if (handle != nullptr && handle->references.fetch_sub(1, std::memory_order_acq_rel) == 1) delete handle;
}

struct Releaser {
  template <class Handle>
  void operator()(const Handle* handle) const noexcept {
    release(handle);
  }
};

template <class Handle>
using Reference = std::unique_ptr<Handle, Releaser>;

template <class Handle>
Reference<Handle> share(Handle& handle) {
  retain(&handle);
  return Reference<Handle>(&handle);
}

}  // namespace gpuprim
