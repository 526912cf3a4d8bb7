#include "mpi/transfer.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <exception>

namespace gpuprim::mpi {
namespace {

// By name, so that the answer is that of the MPI which is running, whatever we were built with.
bool mpi_affirms(const char* query) {
  const auto function = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, query));
  return function != nullptr && function() == 1;
}

uint64_t route_in_environment() {
  const char* value = secure_getenv("GPUPRIM_MPI_ROUTE");
  const std::string_view name = value != nullptr ? value : "";
  if (name == "staged") return GPUPRIM_MPI_ROUTE_STAGED;
  if (name == "direct") return GPUPRIM_MPI_ROUTE_DIRECT;
  if (!name.empty()) refuse("GPUPRIM_MPI_ROUTE is \"", name, "\"; set it to \"staged\" or \"direct\", or unset it");
  return GPUPRIM_MPI_ROUTE_DEFAULT;
}

bool mpi_takes_device_memory(const Call& call) {
  const uint64_t route = call.team.route != GPUPRIM_MPI_ROUTE_DEFAULT ? call.team.route : route_in_environment();
  const std::string_view backend = handles::info_of(call.device()).backend;
  if (route != GPUPRIM_MPI_ROUTE_DEFAULT) return route == GPUPRIM_MPI_ROUTE_DIRECT && backend != "vulkan";
  if (backend == "cuda") return mpi_affirms("MPIX_Query_cuda_support");
  return backend == "hip" && (mpi_affirms("MPIX_Query_rocm_support") || mpi_affirms("MPIX_Query_hip_support"));
}

// One end of a series of messages. If MPI cannot reach the buffer, they take turns in two pinned slots, so that the
// device copies one while the other travels.
class Port {
 public:
  Port(const Call& call, const Buffer& buffer, const std::vector<Trade>& messages, Leg Trade::* side)
      : call_(call), buffer_(buffer), messages_(messages), side_(side) {
    for (const Trade& message : messages) slot_length_ = std::max(slot_length_, (message.*side).count);
    if (slot_length_ == 0 || buffer.is_on_host() || mpi_takes_device_memory(call)) return;
    const uint64_t length = std::min<uint64_t>(messages.size(), 2) * slot_length_;
    slots_ =
        Buffer(handles::create<handles::Array>(gpuprim_array_allocate_pinned, call.device(), buffer.type(), length));
  }

  // Null for a message that has nothing on this side.
  [[nodiscard]] void* pointer(size_t message) const {
    if (leg(message).count == 0) return nullptr;
    return slots_ ? slots_.at(slot(message)) : buffer_.at(leg(message).first);
  }

  // These enqueue, and do nothing for a message that does not exist.
  void fetch(size_t message) const {
    if (is_staged(message)) call_.copy(items(message).get(), slot_items(message).get());
  }
  void store(size_t message) const {
    if (is_staged(message)) call_.copy(slot_items(message).get(), items(message).get());
  }

  void tally(size_t message) const {
    if (buffer_.is_on_host()) return;
    (slots_ ? call_.team.info.staged_bytes : call_.team.info.direct_bytes) += leg(message).count * buffer_.item_size();
  }

 private:
  [[nodiscard]] const Leg& leg(size_t message) const { return messages_[message].*side_; }
  [[nodiscard]] uint64_t slot(size_t message) const { return message % 2 * slot_length_; }
  [[nodiscard]] bool is_staged(size_t message) const {
    return slots_ && message < messages_.size() && leg(message).count != 0;
  }
  [[nodiscard]] handles::Array items(size_t message) const {
    return buffer_.slice(leg(message).first, leg(message).count);
  }
  [[nodiscard]] handles::Array slot_items(size_t message) const {
    return slots_.slice(slot(message), leg(message).count);
  }

  const Call& call_;
  const Buffer& buffer_;
  const std::vector<Trade>& messages_;
  Leg Trade::* side_;
  uint64_t slot_length_ = 0;
  Buffer slots_;
};

std::vector<Trade> cut_into_messages(const std::vector<Trade>& steps, uint64_t longest) {
  std::vector<Trade> messages;
  for (const Trade& step : steps) {
    for (uint64_t done = 0; done < std::max(step.sent.count, step.received.count); done += longest) {
      const auto next = [&](const Leg& leg) {
        return done < leg.count ? Leg{leg.peer, leg.first + done, std::min(longest, leg.count - done)} : Leg{};
      };
      messages.push_back({next(step.sent), next(step.received)});
    }
  }
  return messages;
}

// `move` hands one message to MPI, and waits for it.
using Move = int (*)(MPI_Comm comm, const Trade& message, int item_size, void* sent, void* received);

void pump(const Call& call, const Buffer& from, const Buffer& to, const std::vector<Trade>& steps, Move move) {
  const std::vector<Trade> messages = cut_into_messages(steps, call.team.info.message_bytes / from.item_size());
  const Port source(call, from, messages, &Trade::sent);
  const Port sink(call, to, messages, &Trade::received);
  source.fetch(0);
  call.wait();
  call.team.meet();

  // The peers are waiting for our messages, so if the device fails they get them all the same.
  std::exception_ptr failure;
  const auto unless_failed = [&](const auto& work) {
    try {
      if (!failure) work();
    } catch (...) {
      failure = std::current_exception();
    }
  };
  for (size_t k = 0; k < messages.size(); ++k) {
    unless_failed([&] { source.fetch(k + 1); });
    check(move(call.team.comm(), messages[k], static_cast<int>(from.item_size()), source.pointer(k), sink.pointer(k)));
    source.tally(k);
    sink.tally(k);
    unless_failed([&] {
      call.wait();
      sink.store(k);
    });
  }
  if (failure) std::rethrow_exception(failure);
  call.wait();
}

int count_of(const Leg& leg) { return static_cast<int>(leg.count); }

int send_and_receive(MPI_Comm comm, const Trade& message, int item_size, void* sent, void* received) {
  return MPI_Sendrecv(sent, count_of(message.sent) * item_size, MPI_BYTE, message.sent.peer, 0, received,
                      count_of(message.received) * item_size, MPI_BYTE, message.received.peer, 0, comm,
                      MPI_STATUS_IGNORE);
}

int send_to_all(MPI_Comm comm, const Trade& message, int item_size, void* sent, void* received) {
  const int count = std::max(count_of(message.sent), count_of(message.received));
  return MPI_Bcast(sent != nullptr ? sent : received, count * item_size, MPI_BYTE, 0, comm);
}

int add_up(MPI_Comm comm, const Trade& message, int item_size, void* sent, void* received) {
  return MPI_Allreduce(sent, received, count_of(message.sent), item_size == 4 ? MPI_UINT32_T : MPI_UINT64_T, MPI_SUM,
                       comm);
}

}  // namespace

void exchange(const Call& call, const Buffer& from, const Buffer& to, const std::vector<Trade>& steps) {
  pump(call, from, to, steps, send_and_receive);
}

void broadcast(const Call& call, const Buffer& buffer) {
  const Leg all{.count = buffer.length()};
  pump(call, buffer, buffer, {call.team.rank() == 0 ? Trade{.sent = all} : Trade{.received = all}}, send_to_all);
}

void add_over_ranks(const Call& call, const Buffer& own, const Buffer& sums) {
  const Leg all{.count = own.length()};
  pump(call, own, sums, {{all, all}}, add_up);
}

}  // namespace gpuprim::mpi
