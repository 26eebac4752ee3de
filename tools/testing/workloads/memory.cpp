// SPDX-License-Identifier: GPL-2.0-only
#include "workloads/memory.h"

#include <linux/mman.h>
#include <sys/mman.h>

#include <random>
#include <utility>

#include "common/posix.h"

namespace softpmu::testing {

Mapping::Mapping(size_t bytes, size_t page_size) {
  const bool reserved_page = page_size == k1G;
  bytes = (bytes + page_size - 1) / page_size * page_size;
  reserved_bytes_ = reserved_page ? bytes : bytes + page_size;
  reserved_ =
      mmap(nullptr, reserved_bytes_, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | (reserved_page ? MAP_HUGETLB | MAP_HUGE_1GB : 0), -1, 0);
  check(reserved_ == MAP_FAILED ? -1 : 0, "mmap");
  data_ = static_cast<char*>(reserved_) + -reinterpret_cast<uintptr_t>(reserved_) % page_size;
  if (!reserved_page) {
    check(madvise(data_, bytes, page_size == k2M ? MADV_HUGEPAGE : MADV_NOHUGEPAGE), "madvise");
  }
}

void Mapping::unmap() {
  if (reserved_ != nullptr) {
    munmap(std::exchange(reserved_, nullptr), reserved_bytes_);
  }
}

void* Mapping::link_lines(size_t bytes) {
  constexpr size_t kLine = 64;
  const auto link = [this](size_t line) -> void*& {
    return *reinterpret_cast<void**>(data_ + line * kLine);
  };
  // Splicing each line in after a random earlier one keeps it all one cycle.
  std::minstd_rand random;
  link(0) = data_;
  for (size_t line = 1; line < bytes / kLine; ++line) {
    link(line) = std::exchange(link(random() % line), &link(line));
  }
  return data_;
}

}  // namespace softpmu::testing
