#include "lab/engine/cuda_check.hpp"
#include "lab/engine/machine.hpp"

#include <dlfcn.h>
#include <cuda/atomic>

#include <algorithm>
#include <string>

namespace lanewise::lab {
namespace {

constexpr int read_threads = 512;
constexpr int read_words_per_thread = 8;

// The compiler cannot know that `sink` is null, so the loads stay.
__global__ void __launch_bounds__(read_threads)
    read_kernel(const uint4* words, std::size_t count, unsigned* sink) {
  const std::size_t first =
      std::size_t{blockIdx.x} * read_threads * read_words_per_thread + threadIdx.x;
  uint4 loaded[read_words_per_thread];
  for (std::size_t step = 0; step < read_words_per_thread; ++step) {
    const std::size_t index = first + step * read_threads;
    loaded[step] = index < count ? words[index] : uint4{};
  }
  unsigned seen = 0;
  for (const uint4& word : loaded) seen ^= word.x ^ word.y ^ word.z ^ word.w;
  if (seen == 1 && sink != nullptr) *sink = seen;
}

__global__ void compare_kernel(const std::byte* first, const std::byte* second, std::size_t bytes,
                               unsigned* differs) {
  bool found = false;
#pragma unroll 8
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < bytes;
       i += std::size_t{gridDim.x} * blockDim.x)
    found |= first[i] != second[i];
  if (found) *differs = 1;
}

__global__ void empty_kernel() {}

// In pinned memory, shared by the host and the gate kernel.
struct gate {
  unsigned open;
  unsigned expired;
};

using system_flag = cuda::atomic_ref<unsigned, cuda::thread_scope_system>;

// Holds the stream while the host queues the timed work, so that the events see no launch overhead.
// Work that waits for the stream would never open it, hence the limit.
__global__ void gate_kernel(gate* flags) {
  constexpr long long patience_cycles = 50'000'000;
  const long long start = clock64();
  while (system_flag(flags->open).load(cuda::memory_order_relaxed) == 0) {
    if (clock64() - start > patience_cycles) {
      system_flag(flags->expired).store(1, cuda::memory_order_relaxed);
      return;
    }
  }
}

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
  gate* flags = nullptr;
  check(cudaMallocHost(&flags, sizeof(gate)));
  return {flags, cudaFreeHost};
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
    std::byte* block = nullptr;
    const cudaError_t status = !managed              ? cudaMalloc(&block, bytes)
                               : bytes <= free_bytes ? cudaMallocManaged(&block, bytes)
                                                     : cudaErrorMemoryAllocation;
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      throw cannot_judge("the GPU has no room for " + std::to_string(bytes) + " more bytes");
    }
    check(status);
    return {block, cudaFree};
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
    const std::size_t count = source.size() / sizeof(uint4);
    constexpr std::size_t block_words = std::size_t{read_threads} * read_words_per_thread;
    const auto blocks = static_cast<unsigned>(count / block_words + 1);
    read_kernel<<<blocks, read_threads, 0, stream()>>>(
        reinterpret_cast<const uint4*>(source.data()), count, nullptr);
    check(cudaGetLastError());
  }

  bool same(region first, const std::byte* second) override {
    const memory flag = allocate(sizeof(unsigned), false);
    fill({flag.get(), sizeof(unsigned)}, std::byte{0});
    compare_kernel<<<4 * device_.multiProcessorCount, read_threads, 0, stream()>>>(
        first.data(), second, first.size(), reinterpret_cast<unsigned*>(flag.get()));
    check(cudaGetLastError());
    unsigned differs = 1;
    download(std::as_writable_bytes(std::span(&differs, 1)), flag.get());
    return differs == 0;
  }

  void launch_nothing() override { empty_kernel<<<1, 1, 0, stream()>>>(); }

  void run(const work& task) override {
    task();
    check(cudaGetLastError());
    check(cudaDeviceSynchronize());
  }

  std::optional<double> time(const work& task, clock kind) override {
    if (kind == clock::wall) return wall_time(task);
    *gate_ = {};
    run([&] {
      const opener open_on_exit{*gate_};
      gate_kernel<<<1, 1, 0, stream()>>>(gate_.get());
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
    ~opener() { system_flag(flags.open).store(1); }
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
