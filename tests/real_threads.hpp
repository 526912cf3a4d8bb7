// For tests that replace pthread_create.
#pragma once

#include <dlfcn.h>
#include <pthread.h>

// A sanitizer's runtime must see each thread start.
extern "C" [[gnu::weak]] decltype(pthread_create) __interceptor_pthread_create;

namespace gpuprim::test {

inline decltype(&pthread_create) real_pthread_create() {
  if (&__interceptor_pthread_create != nullptr) return &__interceptor_pthread_create;
  return reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
}

}  // namespace gpuprim::test
