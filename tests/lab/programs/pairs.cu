// Programs for `lanewise compare`. In each case's faulty form, the last variant is wrong.
#include "../../sim/programs/cases.cuh"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <numeric>

constexpr int count = 1000;
constexpr int threads = 128;
constexpr int blocks = (count + threads - 1) / threads;

template <class T>
T* placed(const std::vector<T>& items) {
  T* copy = nullptr;
  cudaMalloc(&copy, items.size() * sizeof(T));
  cudaMemcpy(static_cast<void*>(copy), static_cast<const void*>(items.data()),
             items.size() * sizeof(T), cudaMemcpyHostToDevice);
  return copy;
}

template <class T = int>
T* ramp() {
  std::vector<T> items(count);
  std::iota(items.begin(), items.end(), 1);
  return placed(items);
}

__device__ int rank() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void twice(const int* in, int* out, int n) {
  if (rank() < n) out[rank()] = 2 * in[rank()];
}

template <int Skipped>
__global__ void twice_strided(const int* in, int* out, int n) {
  for (int i = rank(); i < n - Skipped; i += threads) out[i] = in[i] + in[i];
}

void second_twice(bool faulty, const int* in, int* out, cudaStream_t stream = nullptr) {
  (faulty ? twice_strided<3> : twice_strided<0>)<<<1, threads, 0, stream>>>(in, out, count);
}

void stale_output(bool faulty) {
  const int* in = ramp();
  int* out = ints(count);
  twice<<<blocks, threads>>>(in, out, count);
  second_twice(faulty, in, out);
}

void answer_uploaded(bool faulty) {
  std::vector<int> answer(count);
  for (int i = 0; i < count; ++i) answer[i] = 2 * (i + 1);
  const int* in = ramp();
  int* out = placed(answer);
  twice<<<blocks, threads>>>(in, out, count);
  second_twice(faulty, in, out);
}

void freed_between(bool faulty) {
  int* in = ramp();
  int* out = ints(count, start::unwritten);
  for (int turn = 0; turn < 50; ++turn) twice<<<blocks, threads>>>(in, out, count);
  cudaFree(in);
  cudaFree(out);
  ints(7);
  second_twice(faulty, ramp(), ints(count, start::unwritten));
}

void streams_and_pools(bool faulty) {
  const int* in = ramp();
  cudaStream_t streams[2];
  int* outs[2];
  for (int i = 0; i < 2; ++i) {
    cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking);
    cudaMallocAsync(&outs[i], count * sizeof(int), streams[i]);
  }
  twice<<<blocks, threads, 0, streams[0]>>>(in, outs[0], count);
  second_twice(faulty, in, outs[1], streams[1]);
  cudaDeviceSynchronize();
}

void one_arena(bool faulty) {
  int* arena = ints(std::size_t{3} * count);
  cudaMemcpy(arena, ramp(), count * sizeof(int), cudaMemcpyDeviceToDevice);
  twice<<<blocks, threads>>>(arena, arena + count, count);
  second_twice(faulty, arena, arena + count + count);
}

void managed(bool faulty) {
  int* both = nullptr;
  cudaMallocManaged(&both, sizeof(int) * 2 * count);
  std::iota(both, both + count, 1);
  twice<<<blocks, threads>>>(both, both + count, count);
  second_twice(faulty, both, both + count);
  cudaDeviceSynchronize();
}

void refused_launch(bool faulty) {
  const int* in = ramp();
  twice<<<1, count>>>(in, ints(count), count);
  twice_strided<0><<<1, faulty ? 2048 : threads>>>(in, ints(count), count);
}

template <bool Damages>
__global__ void twice_careless(const int* in, int* out, int n) {
  if (rank() < n) out[rank()] = 2 * in[rank()];
  if (Damages && rank() == 5) const_cast<int*>(in)[5] = 0;
}

void changed_input(bool faulty) {
  int* in = ramp();
  twice<<<blocks, threads>>>(in, ints(count), count);
  (faulty ? twice_careless<true> : twice_careless<false>)<<<blocks, threads>>>(in, ints(count),
                                                                               count);
}

__global__ void fill(int* items, int n) {
  if (rank() < n) items[rank()] = rank() % 17;
}

template <int Version>
__global__ void square(int* items, int n) {
  if (rank() < n) items[rank()] *= items[rank()] + (Version < 0);
}

void set_up_and_in_place(bool faulty) {
  int* items = ints(count, start::unwritten);
  for (const auto kernel : {square<1>, square<2>, faulty ? square<-1> : square<3>}) {
    fill<<<blocks, threads>>>(items, count);
    kernel<<<blocks, threads>>>(items, count);
  }
}

template <int Version>
__global__ void add_up(const int* in, int* total, int n) {
  if (rank() < n - (Version < 0)) atomicAdd(total, in[rank()]);
}

void accumulating(bool faulty) {
  const int* in = ramp();
  int* total = ints(1);
  add_up<1><<<blocks, threads>>>(in, total, count);
  cudaMemset(total, 0, sizeof(int));
  (faulty ? add_up<-1> : add_up<2>)<<<blocks, threads>>>(in, total, count);
}

struct tagged {
  char tag;
  double value;
};

struct job {
  char mode;
  const float* in;
  tagged* out;
  int n;
};

template <int Version>
__global__ void tag(job work) {
  if (rank() >= work.n) return;
  if (Version != 1) memset(&work.out[rank()], 0x55, sizeof(tagged));
  work.out[rank()].tag = work.mode;
  work.out[rank()].value = work.in[rank()] + (Version < 0 && rank() == 7);
}

void structs_with_padding(bool faulty) {
  const float* in = ramp<float>();
  for (int garbage = 0; const auto kernel : {tag<1>, faulty ? tag<-1> : tag<2>}) {
    job work;
    memset(&work, ++garbage, sizeof(work));
    work.mode = 'a', work.in = in, work.out = placed(std::vector<tagged>(count)), work.n = count;
    kernel<<<blocks, threads>>>(work);
  }
}

template <int Version>
__global__ void bump_rows(int** rows) {
  rows[blockIdx.x][threadIdx.x] += 1 + (Version < 0 && blockIdx.x == 1);
}

void table_of_pointers(bool faulty) {
  bump_rows<1><<<2, threads>>>(placed(std::vector{ramp(), ramp()}));
  (faulty ? bump_rows<-1> : bump_rows<2>)<<<2, threads>>>(placed(std::vector{ramp(), ramp()}));
}

__constant__ int weight;
__device__ int weighed[threads];

template <int Version>
__global__ void weigh(const int* in) {
  weighed[threadIdx.x] = in[threadIdx.x] * (Version < 0 ? 0 : weight);
}

void variables(bool faulty) {
  const int three = 3;
  const int* in = ramp();
  cudaMemcpyToSymbol(weight, &three, sizeof(three));
  weigh<1><<<1, threads>>>(in);
  (faulty ? weigh<-1> : weigh<2>)<<<1, threads>>>(in);
}

// The error is in millionths of the largest result.
template <int Error>
__global__ void halve(const float* in, float* out) {
  if (rank() < count) out[rank()] = Error < 0 ? NAN : 0.5F * (in[rank()] + Error * 1e-6F * count);
}

void rounding(bool faulty) {
  const float* in = ramp<float>();
  halve<0><<<blocks, threads>>>(in, ramp<float>());
  (faulty ? halve<200> : halve<50>)<<<blocks, threads>>>(in, ramp<float>());
}

void not_a_number(bool faulty) {
  const float* in = ramp<float>();
  halve<0><<<blocks, threads>>>(in, ramp<float>());
  (faulty ? halve<-1> : halve<1>)<<<blocks, threads>>>(in, ramp<float>());
}

// The results fall from 1 to about 1/1000. The candidate moves all by one place, and if it is
// faulty, a small one by many.
template <class T, int Version>
__global__ void reciprocals(const float* in, T* out) {
  if (rank() >= count) return;
  const T exact = 1 / in[rank()];
  unsigned short bits = 0;
  memcpy(&bits, &exact, sizeof(bits));
  if (Version != 1) ++bits;
  // Not with memcpy: CUDA 13.0's ptxas then converts the half's value to get its low byte.
  reinterpret_cast<unsigned short*>(out)[rank()] = bits;
  if (Version < 0 && rank() == 900) out[rank()] = 0.0F;
}

template <class T>
void last_place(bool faulty) {
  const float* in = ramp<float>();
  reciprocals<T, 1><<<blocks, threads>>>(in, placed(std::vector<T>(count)));
  (faulty ? reciprocals<T, -1> : reciprocals<T, 2>)<<<blocks, threads>>>(
      in, placed(std::vector<T>(count)));
}

int main(int /*count*/, char** arguments) {
  return run_case(arguments, {{"stale_output", stale_output},
                              {"answer_uploaded", answer_uploaded},
                              {"freed_between", freed_between},
                              {"streams_and_pools", streams_and_pools},
                              {"one_arena", one_arena},
                              {"managed", managed},
                              {"refused_launch", refused_launch},
                              {"changed_input", changed_input},
                              {"set_up_and_in_place", set_up_and_in_place},
                              {"accumulating", accumulating},
                              {"structs_with_padding", structs_with_padding},
                              {"table_of_pointers", table_of_pointers},
                              {"variables", variables},
                              {"rounding", rounding},
                              {"not_a_number", not_a_number},
                              {"half", last_place<__half>},
                              {"bfloat16", last_place<__nv_bfloat16>}});
}
