#include "lab/engine/cuda_check.hpp"
#include "lab/engine/gpu_kernels.hpp"
#include "lab/engine/machine.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <string>

namespace lanewise::lab {
namespace {

template <class T>
using owned = std::unique_ptr<T, cudaError_t (*)(T*)>;

owned<CUevent_st> make_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event));
  return {event, cudaEventDestroy};
}

owned<CUstream_st> make_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  return {stream, cudaStreamDestroy};
}

std::shared_ptr<gate> make_gate() {
  void* flags = nullptr;
  check(cudaMallocHost(&flags, sizeof(gate)));
  return {static_cast<gate*>(flags), cudaFreeHost};
}

cudaDeviceProp current_device() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal));
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, ordinal));
  return properties;
}

class gpu_machine final : public machine {
 public:
  [[nodiscard]] std::string name() const override { return device_.name; }
  [[nodiscard]] CUstream_st* stream() const override { return stream_.get(); }
  [[nodiscard]] bool usable() const override { return cudaDeviceSynchronize() == cudaSuccess; }
  [[nodiscard]] bool simulated() const override { return take_activity_ != nullptr; }

  sim::activity take_activity() override {
    sim::activity taken;
    if (simulated()) take_activity_(&taken);
    return taken;
  }

  memory allocate(std::size_t bytes, bool managed) override {
    // Managed memory can be overcommitted, which can hang a GPU.
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    if (managed) check(cudaMemGetInfo(&free_bytes, &total_bytes));
    void* block = nullptr;
    const cudaError_t status = !managed              ? cudaMalloc(&block, bytes)
                               : bytes <= free_bytes ? cudaMallocManaged(&block, bytes)
                                                     : cudaErrorMemoryAllocation;
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw cannot_judge("the GPU has no room for " + std::to_string(bytes) + " more bytes");
    }
    check(status);
    return {static_cast<std::byte*>(block), cudaFree};
  }

  void copy(region target, const std::byte* source) override {
    check(cudaMemcpyAsync(target.data(), source, target.size(), cudaMemcpyDefault, stream()));
  }

  void download(region target, const std::byte* source) override {
    copy(target, source);
    check(cudaStreamSynchronize(stream()));
  }

  void fill(region target, std::byte value) override {
    if (!target.empty())
      check(cudaMemsetAsync(target.data(), static_cast<int>(value), target.size(), stream()));
  }

  void read(region source) override {
    launch_read(stream(), source.data(), source.size());
    check(cudaGetLastError());
  }

  bool same(region first, const std::byte* second) override {
    const memory flag = allocate(sizeof(unsigned), false);
    fill({flag.get(), sizeof(unsigned)}, std::byte{0});
    launch_compare(stream(), device_.multiProcessorCount, first.data(), second, first.size(),
                   reinterpret_cast<unsigned*>(flag.get()));
    check(cudaGetLastError());
    unsigned differs = 1;
    download(std::as_writable_bytes(std::span(&differs, 1)), flag.get());
    return differs == 0;
  }

  void launch_nothing() override { launch_empty(stream()); }

  void run(const work& task) override {
    task();
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  }

  std::optional<double> time(const work& task, clock kind) override {
    if (kind == clock::wall) return wall_time(task);
    gate_->open = 0;
    gate_->expired = 0;
    run([&] {
      const opener open_on_exit{*gate_};
      launch_gate(stream(), gate_.get());
      check(cudaEventRecord(start_.get(), stream()));
      task();
      check(cudaEventRecord(stop_.get(), stream()));
    });
    if (gate_->expired != 0) return std::nullopt;
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
    return 1e3 * milliseconds;
  }

 private:
  struct opener {
    gate& flags;
    ~opener() {
      std::atomic_thread_fence(std::memory_order_seq_cst);  // after all that was queued
      flags.open = 1;
    }
  };

  [[nodiscard]] std::size_t eviction_bytes() const override {
    return std::size_t{4} * static_cast<std::size_t>(device_.l2CacheSize);
  }

  sim::take_activity_function* take_activity_ = reinterpret_cast<sim::take_activity_function*>(
      dlsym(RTLD_DEFAULT, sim::take_activity_symbol));
  cudaDeviceProp device_ = current_device();
  owned<CUstream_st> stream_ = make_stream();
  owned<CUevent_st> start_ = make_event();
  owned<CUevent_st> stop_ = make_event();
  std::shared_ptr<gate> gate_ = make_gate();
};

}  // namespace

std::unique_ptr<machine> make_gpu_machine() {
  int driver_version = 0;
  check(cudaDriverGetVersion(&driver_version));
  if (driver_version == 0) throw no_gpu("no NVIDIA driver is installed");
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    throw no_gpu(cudaGetErrorString(status));
  }
  return std::make_unique<gpu_machine>();
}

}  // namespace lanewise::lab
