#pragma once

#include <lanewise/detail/call.hpp>

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>

namespace lanewise::detail::on_gpu {

// Carves several arrays out of one allocation, which costs one memset at most.
class scratch_layout {
 public:
  // Calls `carve` twice: to measure the arrays, and then to place them.
  template <class Carve>
  static void allocate(gpu_call& call, Carve carve) {
    scratch_layout measured;
    carve(measured);
    if (measured.zeroed_bytes_ + measured.other_bytes_ == 0) return;
    void* memory = call.scratch(measured.zeroed_bytes_ + measured.other_bytes_);
    if (measured.zeroed_bytes_ > 0)
      call.check(cudaMemsetAsync(memory, 0, measured.zeroed_bytes_, call.stream()),
                 "clear scratch");
    scratch_layout placed;
    placed.zeroed_ = static_cast<std::byte*>(memory);
    placed.other_ = placed.zeroed_ + measured.zeroed_bytes_;
    carve(placed);
  }

  // Both give null for no items.
  template <class T>
  T* zeroed(std::int64_t count) {
    return take<T>(zeroed_, zeroed_bytes_, count);
  }
  template <class T>
  T* unwritten(std::int64_t count) {
    return take<T>(other_, other_bytes_, count);
  }

 private:
  template <class T>
  static T* take(std::byte* memory, std::size_t& used, std::int64_t count) {
    constexpr std::size_t alignment = 256;
    const std::size_t start = used;
    used += (static_cast<std::size_t>(count) * sizeof(T) + alignment - 1) / alignment * alignment;
    return memory == nullptr || count == 0 ? nullptr : reinterpret_cast<T*>(memory + start);
  }

  std::byte* zeroed_ = nullptr;
  std::byte* other_ = nullptr;
  std::size_t zeroed_bytes_ = 0;
  std::size_t other_bytes_ = 0;
};

}  // namespace lanewise::detail::on_gpu
