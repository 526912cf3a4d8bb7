// Threads of our own in the application's process.
#pragma once

#include <sched.h>

#include <csignal>
#include <cstdint>
#include <thread>

namespace gpuprim {

inline uint64_t usable_cores() {
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : std::thread::hardware_concurrency();
}

// The application's signals are for its own threads. Faults stay unblocked, since it may handle those in its memory.
template <class Body>
std::thread start_without_signals(const Body& body) {
  struct Blocked {
    Blocked() {
      sigset_t signals;
      sigfillset(&signals);
      sigdelset(&signals, SIGSEGV);
      sigdelset(&signals, SIGBUS);
      pthread_sigmask(SIG_SETMASK, &signals, &before);
    }
    ~Blocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  } const blocked;
  return std::thread(body);
}

}  // namespace gpuprim
