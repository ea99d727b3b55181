// Bounds, lifetimes, unwritten values, assertions and refused calls.
#include "cases.cuh"

#include <cassert>

__global__ void store_at(int* items, int index) {
  items[index] = 1;  // overrun: out-of-bounds
}

__global__ void load_from(const int* items, int* out) {
  *out = *items;  // pageable: out-of-bounds
}

__global__ void load_freed(const int* items, int* out) {
  *out = *items;  // freed: use-after-free
}

__global__ void neighbours(int* out, int index) {
  __shared__ int first[8];
  __shared__ int second[8];
  first[0] = second[0] = 1;
  *out = first[index] + second[0];  // shared: out-of-bounds
}

__device__ void poke(int* items, int index) {
  items[index] = 1;  // stack: out-of-bounds
}

__global__ void on_stack(int index) {
  int items[4];
  poke(items, index);
}

__global__ void wide_load(const int* items, int4* out) {
  *out = *reinterpret_cast<const int4*>(items);  // wide: misaligned
}

__global__ void total(const int* items, int* out, bool faulty) {
  int sum;
  if (!faulty) sum = 0;
  for (int i = 0; i < 4; ++i) {
    sum += items[i];  // variable: uninitialized
  }
  *out = sum;
}

__global__ void look_up(const int* indices, int* table) {
  const int index = indices[0];  // index: uninitialized
  table[index % 4] = 1;
}

__global__ void accumulate(int* sum) {
  atomicAdd(sum, 1);  // managed: uninitialized
}

struct padded {
  double wide;
  char narrow;
};

__global__ void fill_structs(padded* out, unsigned count) {
  if (threadIdx.x < count) out[threadIdx.x] = {1, 2};  // partly: uninitialized
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__global__ void insist(int expected) {
  assert(fibonacci(static_cast<int>(threadIdx.x) + 3) >= expected);  // assertion: assertion
}

__global__ void two_arrays(int* out, int index) {
  int first[4] = {};
  int second[4] = {};
  first[index] = 1;  // arrays: out-of-bounds
  second[index % 4] = 2;
  *out = first[0] + second[0];
}

struct loose_pair {
  float x, y;
};

__global__ void copy_pairs(const float* items, float* out, bool faulty) {
  const loose_pair loose = *reinterpret_cast<const loose_pair*>(items + 1);
  const float2 pair =
      *reinterpret_cast<const float2*>(items + (faulty ? 1 : 2));  // pair: misaligned
  *out = loose.x + loose.y + pair.x + pair.y;
}

__global__ void store_pair(float* out, bool faulty) {
  if (faulty) *reinterpret_cast<float2*>(out + 3) = {1, 2};  // folded_pair: misaligned
  *reinterpret_cast<float2*>(out + 6) = {3, 4};
}

struct alignas(16) point {
  float x, y, z;
};

__global__ void fill_points(point* out, bool faulty) {
  out[threadIdx.x].x = out[threadIdx.x].y = 1;  // field: uninitialized
  if (!faulty) out[threadIdx.x].z = 1;
}

void write_fields(bool faulty) {
  int* out = ints(16, start::unwritten);
  int* copy = ints(16);
  fill_points<<<1, 4>>>(reinterpret_cast<point*>(out), faulty);
  cudaMemcpy(copy, out, 4 * sizeof(point), cudaMemcpyDeviceToDevice);
  consume<point>(copy + 4, [](const point& one) { return one.x + one.y + one.z; });
}

template <class T>
cudaError_t clear(T* items, std::size_t count) {
  return cudaMemset(items, 0, count * sizeof(T));  // wrapper: api-error
}

void clear_through_wrapper(bool faulty) {
  int* items = ints(1);
  if (faulty) clear(items, 2);
  if (clear(items, 2) != cudaSuccess) store_at<<<1, 1>>>(items, 0);
}

void swallow_error(bool faulty) {
  store_at<<<0, 1>>>(ints(1), 0);  // swallowed: api-error
  if (faulty) cudaGetLastError();
  if (faulty || cudaGetLastError() != cudaSuccess) store_at<<<1, 1>>>(ints(1), 0);
}

void copy_floats(bool faulty) {
  auto* items = reinterpret_cast<float*>(ints(5));
  copy_pairs<<<1, 1>>>(items, items + 4, faulty);
}

void use_freed(bool faulty) {
  int* items = ints(1);
  if (faulty) cudaFree(items);
  load_freed<<<1, 1>>>(items, ints(1));
}

void sum_into_managed(bool faulty) {
  int* sum = nullptr;
  cudaMallocManaged(&sum, sizeof(int));
  if (!faulty) *sum = 0;
  accumulate<<<1, 4>>>(sum);
  cudaDeviceSynchronize();
  std::printf("%d\n", *sum);
}

void launch_too_wide(bool faulty) {
  store_at<<<1, 2048>>>(ints(1), 0);  // launch: api-error
  if (!faulty && cudaGetLastError() != cudaSuccess) store_at<<<1, 1>>>(ints(1), 0);
}

void clear_too_much(bool faulty) {
  int* items = ints(1);
  if (faulty) cudaMemset(items, 0, 8);  // call: api-error
  if (cudaMemset(items, 0, 8) != cudaSuccess) store_at<<<1, 1>>>(items, 0);
}

void touch_from_host(bool faulty) {
  int* items = ints(1);
  store_at<<<1, 1>>>(items, 0);
  if (faulty) *items = 2;  // host: program-failed
}

void write_part(bool faulty) {
  int* out = ints(16, start::unwritten);
  fill_structs<<<1, 4>>>(reinterpret_cast<padded*>(out), faulty ? 3 : 4);
  consume<padded>(out + 12, [](const padded& one) { return one.wide + one.narrow; });
}

void sum_four(bool faulty) {
  int* out = ints(1);
  total<<<1, 1>>>(ints(4), out, faulty);
  consume(out);
}

int main(int /*count*/, char** arguments) {
  static int on_host = 0;
  return run_case(
      arguments,
      {{"overrun", [](bool faulty) { store_at<<<1, 1>>>(ints(5), faulty ? 5 : 4); }},
       {"pageable", [](bool faulty) { load_from<<<1, 1>>>(faulty ? &on_host : ints(1), ints(1)); }},
       {"shared", [](bool faulty) { neighbours<<<1, 1>>>(ints(1), faulty ? 8 : 0); }},
       {"stack", [](bool faulty) { on_stack<<<1, 1>>>(faulty ? -1 : 3); }},
       {"wide",
        [](bool faulty) {
          wide_load<<<1, 1>>>(ints(8) + (faulty ? 2 : 4), reinterpret_cast<int4*>(ints(4)));
        }},
       {"index",
        [](bool faulty) {
          look_up<<<1, 1>>>(ints(1, faulty ? start::unwritten : start::zeroed), ints(4));
        }},
       {"assertion", [](bool faulty) { insist<<<1, 8>>>(faulty ? 3 : 2); }},
       {"arrays", [](bool faulty) { two_arrays<<<1, 1>>>(ints(1), faulty ? 4 : 3); }},
       {"pair", copy_floats},
       {"folded_pair",
        [](bool faulty) { store_pair<<<1, 1>>>(reinterpret_cast<float*>(ints(8)), faulty); }},
       {"field", write_fields},
       {"wrapper", clear_through_wrapper},
       {"swallowed", swallow_error},
       {"freed", use_freed},
       {"variable", sum_four},
       {"managed", sum_into_managed},
       {"partly", write_part},
       {"launch", launch_too_wide},
       {"call", clear_too_much},
       {"host", touch_from_host}});
}
