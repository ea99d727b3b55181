// Variants that are used at several shapes, that are sequences of kernels, or that an argument or a
// version chooses. In each case's faulty form, the last variant is wrong.
#include "../../sim/programs/cases.cuh"

#include <numeric>

#ifndef NEW_VERSION_ERROR
#define NEW_VERSION_ERROR 0
#endif

constexpr int threads = 64;
int most_items = 256;

int* ramp(int count) {
  std::vector<int> items(count);
  std::iota(items.begin(), items.end(), 1);
  int* copy = ints(count);
  cudaMemcpy(copy, items.data(), count * sizeof(int), cudaMemcpyHostToDevice);
  return copy;
}

int blocks_for(int count, int block = threads) { return (count + block - 1) / block; }

__device__ int rank() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void scale(const int* in, int* out, int n) {
  if (rank() < n) out[rank()] = 2 * in[rank()];
}

template <bool DropsTail>
__global__ void scale_fast(const int* in, int* out, int n) {
  if (rank() < (DropsTail ? n / 4 * 4 : n)) out[rank()] = in[rank()] + in[rank()];
}

void both_scales(bool faulty, int count) {
  const int* in = ramp(count);
  scale<<<blocks_for(count), threads>>>(in, ints(count), count);
  (faulty ? scale_fast<true> : scale_fast<false>)<<<blocks_for(count), threads>>>(in, ints(count),
                                                                                  count);
}

void second_size(bool faulty) {
  for (const int count : {256, 255, 256}) both_scales(faulty, count);
}

void any_size(bool faulty) { both_scales(faulty, most_items); }

void many_sizes(bool faulty) {
  for (const int count : {4, 8, 12, 13}) both_scales(faulty, count);
  scale<<<1, threads>>>(ramp(5), ints(5), 5);
}

// Only the baseline is warmed up, and only the candidate tries two blocks.
void second_block(bool faulty) {
  scale<<<1, threads>>>(ramp(1), ints(1), 1);
  const int* in = ramp(most_items);
  int* out = ints(most_items);
  scale<<<blocks_for(most_items), threads>>>(in, out, most_items);
  scale_fast<false><<<blocks_for(most_items), threads>>>(in, out, most_items);
  scale_fast<false><<<blocks_for(most_items, faulty ? threads : 32), 32>>>(in, out, most_items);
}

__global__ void negate(const int* in, int* negated, int n) {
  if (rank() < n) negated[rank()] = -in[rank()];
}

__global__ void mirror(const int* negated, int* out, int n) {
  if (rank() < n) out[rank()] = negated[n - 1 - rank()];
}

__global__ void fused(int* out, const int* in, int n, int skipped) {
  if (rank() < n - skipped) out[rank()] = -in[n - 1 - rank()];
}

void two_steps(const int* in, int* out, int count) {
  int* scratch = ints(count);
  for (int turn = 0; turn < 300; ++turn) {
    negate<<<blocks_for(count), threads>>>(in, scratch, count);
    mirror<<<blocks_for(count), threads>>>(scratch, out, count);
  }
}

void sequence(bool faulty) {
  for (const int count : {64, 50}) {
    const int* in = ramp(count);
    int* out = ints(count);
    two_steps(in, out, count);
    fused<<<1, threads>>>(out, in, count, faulty && count == 50 ? 1 : 0);
  }
}

void separate_outputs(bool faulty) {
  const int* in = ramp(threads);
  fused<<<1, threads>>>(ints(threads), in, threads, faulty ? 1 : 0);
  two_steps(in, ints(threads), threads);
}

void host_between(bool /*faulty*/) {
  const int* in = ramp(threads);
  int* scratch = ints(threads);
  negate<<<1, threads>>>(in, scratch, threads);
  cudaMemset(scratch, 0, sizeof(int));
  mirror<<<1, threads>>>(scratch, ints(threads), threads);
  fused<<<1, threads>>>(ints(threads), in, threads, 0);
}

__global__ void count_up(int* items) { items[threadIdx.x] = rank() + 1; }

// Here `faulty` picks the fused kernel, and `Skipped` says whether that is wrong.
template <int Skipped>
void chosen(bool faulty) {
  int* in = ints(threads);
  int* out = ints(threads);
  count_up<<<1, threads>>>(in);
  if (faulty)
    fused<<<1, threads>>>(out, in, threads, Skipped);
  else
    two_steps(in, out, threads);
}

__global__ void add_pairs(const int* in, int* sums, int n) {
  const int left = 2 * rank();
  if (rank() < n / 2) sums[rank()] = in[left] + in[left + 1];
}

__global__ void add_all(const int* in, int* total, int n) {
  int sum = 0;
  for (int i = 0; i < n; ++i) sum += in[i];
  *total = sum;
}

__global__ void add_atomically(const int* in, int* total, int n) {
  if (rank() < n) atomicAdd(total, in[rank()]);
}

// At the second size, the baseline meets an old total, which only it can ignore.
void cleared_output(bool /*faulty*/) {
  const int* in = ramp(8);
  int* total = ints(1);
  for (const int count : {8, 7}) {
    add_all<<<1, 1>>>(in, total, count);
    cudaMemset(total, 0, sizeof(int));
    add_atomically<<<1, threads>>>(in, total, count);
  }
}

void several_passes(bool faulty) {
  int* in = ramp(8);
  if (faulty) {
    add_all<<<1, 1>>>(in, ints(1), 8);
    return;
  }
  for (int count = 8; count > 1; count /= 2) {
    int* sums = ints(count / 2);
    add_pairs<<<1, threads>>>(in, sums, count);
    in = sums;
  }
}

void passes_in_one_run(bool faulty) {
  const int* in = ramp(4);
  int* total = ints(1);
  int* sums = ints(2);
  add_atomically<<<1, threads>>>(in, total, faulty ? 3 : 4);
  add_pairs<<<1, threads>>>(in, sums, 4);
  add_pairs<<<1, threads>>>(sums, total, 2);
}

__global__ void bump(int* items, int n) {
  if (rank() < n) items[rank()] += 1;
}

// Here `faulty` adds a step, but only at the second size.
void late_step(bool faulty) {
  for (const int count : {64, 63}) {
    const int* in = ramp(count);
    int* out = ints(count);
    (faulty ? scale_fast<false> : scale)<<<1, threads>>>(in, out, count);
    if (faulty && count == 63) bump<<<1, threads>>>(out, count);
  }
}

void rounded_size(bool /*faulty*/) {
  const int* in = ramp(most_items);
  scale<<<1, threads>>>(in, ints(most_items), most_items);
  scale_fast<false><<<1, threads>>>(in, ints(most_items), most_items / 4 * 4);
}

__constant__ int weight;
__device__ int weighed[threads];

__global__ void weigh(const int* in) {
  weighed[threadIdx.x] = in[threadIdx.x] * weight + NEW_VERSION_ERROR;
}

void versions(bool /*faulty*/) {
  const int three = 3;
  cudaMemcpyToSymbol(weight, &three, sizeof(three));
  const int* in = ramp(threads);
  scale<<<1, threads>>>(in, ints(threads), threads);
  weigh<<<1, threads>>>(in);
}

// In these, only the host's code differs between the versions. Their sound forms are harmless.
__constant__ float factor;

__global__ void stretch(const int* in, float* out) {
  out[threadIdx.x] = factor * static_cast<float>(in[threadIdx.x]);
}

void new_constant(bool faulty) {
  const float value = 1 + NEW_VERSION_ERROR * (faulty ? 1.0F : 1e-6F);
  cudaMemcpyToSymbol(factor, &value, sizeof(value));
  stretch<<<1, threads>>>(ramp(threads), reinterpret_cast<float*>(ints(threads)));
}

void new_count(bool faulty) {
  const int* in = ramp(threads);
  int* out = ints(threads);
  for (int turn = 0; turn < 600 + NEW_VERSION_ERROR; ++turn) {
    if (faulty)
      bump<<<1, threads>>>(out, threads);
    else
      scale<<<1, threads>>>(in, out, threads);
  }
}

void new_scalar(bool faulty) {
  const int* in = ramp(threads);
  int* out = ints(threads);
  for (const int count : {8, faulty ? 9 + NEW_VERSION_ERROR : 9})
    scale<<<1, threads>>>(in, out, count);
}

int main(int /*count*/, char** arguments) {
  return run_case(arguments, {{"second_size", second_size},
                              {"any_size", any_size},
                              {"many_sizes", many_sizes},
                              {"second_block", second_block},
                              {"sequence", sequence},
                              {"separate_outputs", separate_outputs},
                              {"host_between", host_between},
                              {"chosen_rightly", chosen<0>},
                              {"chosen_wrongly", chosen<1>},
                              {"cleared_output", cleared_output},
                              {"several_passes", several_passes},
                              {"passes_in_one_run", passes_in_one_run},
                              {"late_step", late_step},
                              {"rounded_size", rounded_size},
                              {"new_constant", new_constant},
                              {"new_count", new_count},
                              {"new_scalar", new_scalar},
                              {"versions", versions}});
}
