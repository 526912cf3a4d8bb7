// With small pages, touching a large block of host memory takes longer than filling it, and scattered writes miss the
// TLB.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>

namespace gpuprim {

inline void prefer_huge_pages(void* data, uint64_t bytes) {
  constexpr uint64_t huge_page = uint64_t{2} << 20U;
  const uint64_t skipped = -reinterpret_cast<uintptr_t>(data) % huge_page;
  if (bytes < skipped + huge_page) return;
  madvise(static_cast<std::byte*>(data) + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace gpuprim
