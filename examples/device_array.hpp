// GPU memory for the examples. Lanewise itself owns no arrays.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <vector>

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class T>
class device_array {
 public:
  explicit device_array(const std::vector<T>& items) : size_(items.size()) {
    T* memory = nullptr;
    check(cudaMalloc(&memory, size_ * sizeof(T)));
    memory_.reset(memory, cudaFree);
    check(cudaMemcpy(memory, items.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
  }

  [[nodiscard]] T* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  explicit operator std::vector<T>() const {
    std::vector<T> items(size_);
    check(cudaMemcpy(items.data(), data(), size_ * sizeof(T), cudaMemcpyDeviceToHost));
    return items;
  }

 private:
  std::size_t size_;
  std::shared_ptr<T> memory_;
};
