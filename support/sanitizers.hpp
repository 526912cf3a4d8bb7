// Whether this code is built under a sanitizer, which GCC and Clang tell in different ways.
#pragma once

#ifdef __has_feature
#define GPUPRIM_HAS_FEATURE(name) __has_feature(name)
#else
#define GPUPRIM_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || GPUPRIM_HAS_FEATURE(address_sanitizer)
#define GPUPRIM_ADDRESS_SANITIZER 1
#else
#define GPUPRIM_ADDRESS_SANITIZER 0
#endif

#if defined(__SANITIZE_THREAD__) || GPUPRIM_HAS_FEATURE(thread_sanitizer)
#define GPUPRIM_THREAD_SANITIZER 1
#else
#define GPUPRIM_THREAD_SANITIZER 0
#endif

namespace gpuprim {

inline constexpr bool is_sanitized = GPUPRIM_ADDRESS_SANITIZER != 0 || GPUPRIM_THREAD_SANITIZER != 0;

}  // namespace gpuprim
