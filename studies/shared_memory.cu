// Static shared memory has its size fixed at compile time, and at most 48 KiB. Dynamic shared
// memory is sized at the launch, and can be larger if the kernel opts in. It is the same memory.
#include "lab/engine/cuda_check.hpp"
#include "studies/reversal.hpp"
#include "studies/threads.cuh"

namespace lanewise::studies {
namespace {

constexpr int static_capacity = (48 << 10) / sizeof(int);

__device__ void reverse_through(int* staged, int* items, int count) {
  for (int i = rank_in_block(); i < count; i += block_threads()) staged[i] = items[i];
  __syncthreads();
  for (int i = rank_in_block(); i < count; i += block_threads()) items[i] = staged[count - 1 - i];
}

__global__ void reverse_in_static(int* items, int count) {
  __shared__ int staged[static_capacity];
  reverse_through(staged, items, count);
}

__global__ void reverse_in_dynamic(int* items, int count) {
  reverse_through(dynamic_shared<int>(), items, count);
}

// Zero with no GPU.
int dynamic_capacity() {
  if (!gpu::available()) return 0;
  int device = 0;
  int bytes = 0;
  lab::check(cudaGetDevice(&device));
  lab::check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  return bytes / static_cast<int>(sizeof(int));
}

void add_if_it_fits(lab::trial& trial, const std::string& name, int capacity,
                    lab::variant::body run) {
  trial.on_gpu(name, std::move(run));
  if (trial.items <= capacity) return;
  trial.variants.back().left_out_because = "it holds at most " + std::to_string(capacity) + " ints";
}

lab::trial one_block_reversal(const setup& at_size) {
  const auto count = static_cast<int>(at_size.items);
  return reversal_trial<int>(
      "reverse ints in one block", count, [=](lab::trial& trial, lab::handle<int> items) {
        add_if_it_fits(trial, "static", static_capacity, [=](const lab::arguments& at) {
          reverse_in_static<<<1, at_size.block, 0, at.stream>>>(at[items], count);
        });
        add_if_it_fits(trial, "dynamic", dynamic_capacity(), [=](const lab::arguments& at) {
          const std::size_t bytes = items.count * sizeof(int);
          if (count > static_capacity) {
            lab::check(cudaFuncSetAttribute(reverse_in_dynamic,
                                            cudaFuncAttributeMaxDynamicSharedMemorySize,
                                            static_cast<int>(bytes)));
          }
          reverse_in_dynamic<<<1, at_size.block, bytes, at.stream>>>(at[items], count);
        });
      });
}

}  // namespace

study shared_memory() {
  std::vector<std::int64_t> sizes{64, static_capacity};
  if (const int most = dynamic_capacity(); most > static_capacity) sizes.push_back(most);
  return {.name = "shared-memory",
          .question = "Does it matter whether shared memory is static or dynamic?",
          .experiments = {{one_block_reversal, sizes, dim3(1024)}},
          .contrasts = {
              {"Against static, dynamic shared memory", "dynamic", "static", 0, static_capacity}}};
}

}  // namespace lanewise::studies
