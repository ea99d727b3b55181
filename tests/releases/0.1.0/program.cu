// Uses every C++ name of release 0.1.0. Its argument is the path of state.bin.
#include <lanewise/algorithm.cuh>
#include <lanewise/backend.hpp>
#include <lanewise/collective.cuh>
#include <lanewise/error.hpp>
#include <lanewise/exact.hpp>
#include <lanewise/gather.hpp>
#include <lanewise/half.hpp>
#include <lanewise/lanewise.hpp>
#include <lanewise/reductions.hpp>
#include <lanewise/reverse.hpp>
#include <lanewise/segments.hpp>
#include <lanewise/shape.hpp>
#include <lanewise/view.hpp>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

namespace lw = lanewise;

#define REQUIRE(...) require((__VA_ARGS__), __LINE__)

namespace {

void require(bool holds, int line) {
  if (holds) return;
  std::fprintf(stderr, "line %d does not hold\n", line);
  std::exit(1);
}

// Items in a back end's memory.
template <class T>
class array {
 public:
  array(lw::cpu /*on*/, const std::vector<T>& items)
      : size_(items.size()), memory_(new T[size_], std::default_delete<T[]>()) {
    std::copy(items.begin(), items.end(), data());
  }

  array(lw::gpu /*on*/, const std::vector<T>& items) : size_(items.size()), is_on_gpu_(true) {
    T* memory = nullptr;
    REQUIRE(cudaMalloc(&memory, size_ * sizeof(T)) == cudaSuccess);
    memory_.reset(memory, cudaFree);
    REQUIRE(cudaMemcpy(memory, items.data(), size_ * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
  }

  [[nodiscard]] T* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  [[nodiscard]] bool holds(const std::vector<T>& expected) const {
    if (!is_on_gpu_) return std::vector(data(), data() + size_) == expected;
    std::vector<T> items(size_);
    REQUIRE(cudaMemcpy(items.data(), data(), size_ * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
    return items == expected;
  }

 private:
  std::size_t size_;
  bool is_on_gpu_ = false;
  std::shared_ptr<T> memory_;
};

template <class Call>
bool throws(lw::error_code code, Call call) {
  static_assert(std::is_base_of_v<std::runtime_error, lw::error>);
  try {
    call();
  } catch (const lw::error& failure) {
    return failure.code() == code && *failure.what() != '\0';
  }
  return false;
}

void shapes_views_and_halves() {
  const lw::shape extents{2, std::size_t{3}};
  REQUIRE(extents.rank() == 2 && extents.size() == 6 && extents[1] == 3);
  REQUIRE(extents == lw::shape(std::vector(extents.begin(), extents.end())));
  REQUIRE(lw::shape().size() == 1 && lw::shape::max_rank >= 16);

  float items[6]{};
  const lw::view<float> matrix{items, {2, 3}};
  const lw::view<const float> constant = matrix;
  REQUIRE(constant.data() == items && constant.size() == 6 && constant.shape() == extents);
  REQUIRE(lw::view(items).size() == 6 && lw::view(std::span(items)).shape().rank() == 1);

  REQUIRE(static_cast<float>(lw::float16(1.5F)) == 1.5F);
  REQUIRE(static_cast<float>(lw::bfloat16(257.0F)) == 256);
  const std::vector<__half> halves{__float2half(1), __float2half(2)};
  const std::vector<__nv_bfloat16> brain_floats{__float2bfloat16(4)};
  const lw::view<const lw::float16> renamed = halves;
  lw::sum(lw::cpu{}, renamed, lw::view{&items[0], 1});
  lw::sum(lw::cpu{}, brain_floats, lw::view{&items[1], 1});
  REQUIRE(items[0] == 3 && items[1] == 4);
}

template <class On>
void moves(On on) {
  const array<int> table(on, {10, 11, 20, 21, 30, 31});
  const array<short> indices(on, {-1, 4});
  const array<int> out(on, {0, 0, 0, 0});
  const lw::view rows{table.data(), {3, 2}};
  lw::gather(on, rows, indices, out, {.axis = 0, .mode = lw::index_mode::fill});
  REQUIRE(out.holds({30, 31, 0, 0}));
  lw::gather(on, rows, indices, out, lw::gather_options{0, lw::index_mode::wrap});
  REQUIRE(out.holds({30, 31, 20, 21}));
  lw::gather(on, rows, indices, out, {.axis = -2, .mode = lw::index_mode::clip});
  REQUIRE(out.holds({10, 11, 30, 31}));
  lw::gather(on, table, indices, lw::view{out.data(), 2});
  REQUIRE(out.holds({31, 30, 30, 31}));
  REQUIRE(throws(lw::error_code::index,
                 [&] { lw::gather(on, rows, indices, out, {0, lw::index_mode::raise}); }));

  lw::reverse(on, rows, rows, lw::reverse_options{.axis = 1});
  REQUIRE(table.holds({11, 10, 21, 20, 31, 30}));
  lw::reverse(on, table, table);
  REQUIRE(table.holds({30, 31, 20, 21, 10, 11}));
}

template <class On>
void reductions(On on) {
  const array<float> values(on, {3, 1, 2, 4, 6, 5});
  const lw::view rows{values.data(), {2, 3}};
  const array<float> out(on, {0, 0});
  const array<std::int64_t> positions(on, {0, 0});
  const lw::reduction_options by_row{.axis = 1};
  lw::sum(on, rows, out, by_row);
  REQUIRE(out.holds({6, 15}));
  lw::min(on, rows, out, by_row);
  REQUIRE(out.holds({1, 4}));
  lw::max(on, rows, out, by_row);
  REQUIRE(out.holds({3, 6}));
  lw::argmin(on, rows, positions, by_row);
  REQUIRE(positions.holds({1, 0}));
  lw::argmax(on, rows, lw::view{positions.data(), 1});
  REQUIRE(positions.holds({4, 0}));

  const array<int> offsets(on, {0, 2, 6});
  lw::segment_sum(on, values, offsets, out);
  REQUIRE(out.holds({4, 17}));
  lw::segment_min(on, values, offsets, out, lw::segment_options{lw::index_mode::raise});
  REQUIRE(out.holds({1, 2}));
  lw::segment_max(on, values, offsets, out, {.mode = lw::index_mode::clip});
  REQUIRE(out.holds({3, 6}));
}

struct add {
  template <class A, class B>
  __host__ __device__ auto operator()(A a, B b) const {
    return a + b;
  }
};

template <class On>
void own_functions(On on) {
  const array<int> items(on, {1, 2, 3});
  const array<std::int64_t> total(on, {0});
  lw::transform(on, items, items, items, add{});
  REQUIRE(items.holds({2, 4, 6}));
  lw::transform_indexed(on, items, items, add{});
  REQUIRE(items.holds({2, 5, 8}));
  lw::reduce(on, items, total, 0, add{});
  REQUIRE(total.holds({15}));
}

template <class On>
void exact_sums(On on, const lw::exact_accumulator::state_type& stored) {
  static_assert(lw::exact_accumulator::format_version >= 1);
  const array<double> items(on, {0x1p100, 1.5, -0x1p100, 0x1p-1074, -0.0, -4});
  const array<double> total(on, {0});
  lw::exact_sum(on, items, total, {.axis = 0});
  REQUIRE(total.holds({-2.5}));

  const array<std::int64_t> state(on, {stored.begin(), stored.end()});
  lw::exact_add(on, items, state);
  lw::exact_round(on, state, total);
  REQUIRE(total.holds({-5}));

  lw::exact_accumulator fresh;
  fresh.add(on, items);
  lw::exact_accumulator opened(stored, 1);
  REQUIRE(opened.state() == fresh.state() && opened.state().size() == opened.state_size);
  opened.merge(lw::exact_accumulator(lw::view(fresh.state())));
  REQUIRE(opened.round<double>() == -5 && opened.round<float>() == -5);
  REQUIRE(opened.round<lw::float16>() == -5 && opened.round<lw::bfloat16>() == -5);
  opened.add(on, array<double>(on, {5}));
  REQUIRE(opened.round<double>() == 0x1p-1073);  // the least bit was stored too
}

void errors() {
  using enum lw::error_code;
  const lw::cpu on;
  std::vector<float> two(2);
  std::vector<float> one(1);
  std::vector<int> integer(1);
  REQUIRE(throws(shape, [&] { lw::reverse(on, two, one); }));
  REQUIRE(throws(axis, [&] { lw::sum(on, two, one, {.axis = 1}); }));
  REQUIRE(throws(type, [&] { lw::sum(on, two, integer); }));
  REQUIRE(throws(overlap, [&] { lw::sum(on, two, lw::view{two.data(), 1}); }));
  REQUIRE(throws(pointer, [&] { lw::sum(on, lw::view<float>{nullptr, 2}, one); }));
  REQUIRE(throws(state, [] { return lw::exact_accumulator(lw::exact_accumulator().state(), 0); }));
  for (const lw::error_code code : {no_gpu, out_of_memory, capture, cuda})
    REQUIRE(throws(code, [=] { throw lw::error(code, "as a wrapper might"); }));
}

__global__ void collectives(int* items) {
  const int own = items[threadIdx.x];
  const int totals = lw::warp_reduce(own) + lw::warp_reduce(own, add{}) + lw::block_reduce(own) +
                     lw::block_reduce(own, add{});
  items[threadIdx.x] = totals + lw::block_reverse(own);
  lw::block_reverse(items, 2);
}

template <class On>
void on_back_end(On on, const lw::exact_accumulator::state_type& stored) {
  moves(on);
  reductions(on);
  own_functions(on);
  exact_sums(on, stored);
}

}  // namespace

int main(int argc, char** argv) try {
  lw::exact_accumulator::state_type stored{};
  REQUIRE(argc == 2);
  std::FILE* file = std::fopen(argv[1], "rb");
  REQUIRE(file != nullptr && std::fread(stored.data(), sizeof(std::int64_t), 73, file) == 73);
  std::fclose(file);

  shapes_views_and_halves();
  errors();
  on_back_end(lw::cpu{.threads = 2}, stored);

  REQUIRE(lw::gpu::available());
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
  on_back_end(lw::gpu{.stream = stream}, stored);
  const array<int> items(lw::gpu{}, {1, 2, 3});
  collectives<<<1, 3>>>(items.data());
  REQUIRE(items.holds({26, 27, 25}));
} catch (const std::exception& failure) {
  std::fprintf(stderr, "%s\n", failure.what());
  return 1;
}
