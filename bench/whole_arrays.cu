// Whole arrays: the library against CUB and Thrust. Ours pays for its scratch and its bounds
// checks.
#include "bench/peers.hpp"
#include "bench/race.hpp"
#include "lab/engine/seeded.hpp"

#include <lanewise/algorithm.cuh>

#include <algorithm>
#include <numeric>

namespace lanewise::bench {
namespace {

using lab::arguments;

template <class T>
lab::trial streaming(lab::traffic::like pattern, int count, int passes) {
  return {.title = "",
          .items = count,
          .compulsory = {pattern, std::int64_t{sizeof(T)} * count * passes}};
}

lab::trial float_sum(int count, std::size_t offset_items) {
  lab::trial trial = streaming<float>(lab::traffic::like::read, count, 1);
  auto values = lab::exactly_summable<float>(1, count);
  const auto total = static_cast<float>(std::accumulate(values.begin(), values.end(), 0.0));
  const auto in = trial.input("in", std::move(values), {.offset_items = offset_items});
  const auto out = trial.output("out", std::vector{total});
  trial.on_gpu("CUB", [=](const arguments& at) { peers::sum(at[in], count, at[out], at.stream); });
  trial.on_gpu("CUB atomic", [=](const arguments& at) {
    peers::sum_in_any_order(at[in], count, at[out], at.stream);
  });
  trial.on_gpu(our_name,
               [=](const arguments& at) { sum(gpu{at.stream}, at.view_of(in), at.view_of(out)); });
  return trial;
}

lab::trial byte_sum(int count) {
  lab::trial trial = streaming<std::uint8_t>(lab::traffic::like::read, count, 1);
  auto values = lab::seeded_integers<std::uint8_t>(2, count, 1, UINT8_MAX);
  const auto total = std::accumulate(values.begin(), values.end(), std::uint64_t{0});
  const auto in = trial.input("in", std::move(values));
  const auto out = trial.output("out", std::vector{total});
  trial.on_gpu("CUB", [=](const arguments& at) { peers::sum(at[in], count, at[out], at.stream); });
  trial.on_gpu(our_name,
               [=](const arguments& at) { sum(gpu{at.stream}, at.view_of(in), at.view_of(out)); });
  return trial;
}

lab::trial float_argmin(int count) {
  lab::trial trial = streaming<float>(lab::traffic::like::read, count, 1);
  auto values = lab::seeded_integers<float>(3, count, INT32_MIN, INT32_MAX);
  const std::int64_t position = std::ranges::min_element(values) - values.begin();
  const auto in = trial.input("in", std::move(values));
  const auto out = trial.output("out", std::vector{position});
  trial.on_gpu("CUB",
               [=](const arguments& at) { peers::argmin(at[in], count, at[out], at.stream); });
  trial.on_gpu(our_name, [=](const arguments& at) {
    argmin(gpu{at.stream}, at.view_of(in), at.view_of(out));
  });
  return trial;
}

template <class T>
lab::trial reversal(int count) {
  lab::trial trial = streaming<T>(lab::traffic::like::copy, count, 2);
  auto before = lab::seeded_integers<T>(4, count, 0, std::numeric_limits<T>::max());
  std::vector<T> after(before.rbegin(), before.rend());
  const auto items = trial.in_place("items", std::move(before), std::move(after));
  trial.on_gpu("Thrust", [=](const arguments& at) { peers::reverse(at[items], count, at.stream); });
  trial.on_gpu(our_name, [=](const arguments& at) {
    reverse(gpu{at.stream}, at.view_of(items), at.view_of(items));
  });
  return trial;
}

struct by_parity {
  __host__ __device__ int operator()(std::int64_t index, int value) const {
    return index % 2 == 0 ? value * 2 : value + 1;
  }
};

lab::trial parity_map(int count) {
  lab::trial trial = streaming<int>(lab::traffic::like::copy, count, 2);
  auto before = lab::seeded_integers<int>(5, count, 1, INT32_MAX / 2);
  auto after =
      lab::tabulate<int>(count, [&](std::int64_t i) { return by_parity{}(i, before.data()[i]); });
  const auto items = trial.in_place("items", std::move(before), std::move(after));
  trial.on_gpu("CUB", [=](const arguments& at) { peers::parity_map(at[items], count, at.stream); });
  trial.on_gpu(our_name, [=](const arguments& at) {
    transform_indexed(gpu{at.stream}, at.view_of(items), at.view_of(items), by_parity{});
  });
  return trial;
}

lab::trial reversed_gather(int count) {
  lab::trial trial = streaming<int>(lab::traffic::like::copy, count, 3);
  auto values = lab::seeded_integers<int>(6, count, INT32_MIN, INT32_MAX);
  const auto out = trial.output("out", std::vector<int>(values.rbegin(), values.rend()));
  const auto table = trial.input("table", std::move(values));
  const auto indices = trial.input(
      "indices", lab::tabulate<int>(count, [=](std::int64_t i) { return count - 1 - i; }));
  const auto theirs = [=](auto gather_call) {
    return [=](const arguments& at) {
      gather_call(at[table], at[indices], count, at[out], at.stream);
    };
  };
  const auto ours = [=](index_mode mode) {
    return [=](const arguments& at) {
      gather(gpu{at.stream}, at.view_of(table), at.view_of(indices), at.view_of(out),
             {.mode = mode});
    };
  };
  trial.on_gpu("Thrust", theirs(peers::gather));
  trial.on_gpu("CUB transform", theirs(peers::gather_by_transform));
  trial.on_gpu(our_name, ours(index_mode::clip));
  trial.on_gpu(std::string(our_name) + ", raise", ours(index_mode::raise));
  return trial;
}

target peer(double least_ratio) { return {target::against::fastest_peer, least_ratio}; }
target thrust(double least_ratio) { return {target::against::fastest_peer, least_ratio, "Thrust"}; }
target ceiling(double least_share) { return {target::against::ceiling, least_share}; }

}  // namespace

std::vector<race> whole_array_races() {
  return {
      {"sum, 2^10 floats", peer(1.1), [] { return float_sum(1 << 10, 0); }},
      {"sum, 2^16 floats", peer(1.1), [] { return float_sum(1 << 16, 0); }},
      {"sum, 2^20 floats", peer(1.1), [] { return float_sum(1 << 20, 0); }},
      {"sum, 2^24 floats", peer(1.0), [] { return float_sum(1 << 24, 0); }},
      {"sum, 2^28 floats", peer(1.0), [] { return float_sum(1 << 28, 0); }},
      {"sum, 2^27 floats, off by one item", peer(1.1), [] { return float_sum(1 << 27, 1); }},
      {"sum, 2^30 bytes into 64 bits", peer(1.08), [] { return byte_sum(1 << 30); }},
      {"argmin, 2^28 floats", peer(1.0), [] { return float_argmin(1 << 28); }},
      {"reverse in place, 2^28 ints", ceiling(0.97), [] { return reversal<int>(1 << 28); }},
      {"reverse in place, 2^30 bytes", ceiling(0.97),
       [] { return reversal<std::uint8_t>(1 << 30); }},
      {"reverse in place, 2^30 - 3 bytes", ceiling(0.93),
       [] { return reversal<std::uint8_t>((1 << 30) - 3); }},
      {"parity map in place, 2^24 ints", peer(0.99), [] { return parity_map(1 << 24); }},
      {"parity map in place, 2^28 ints", peer(0.99), [] { return parity_map(1 << 28); }},
      {"gather, 2^20 reversed indices", thrust(1.1), [] { return reversed_gather(1 << 20); }},
      {"gather, 2^28 reversed indices", thrust(1.2), [] { return reversed_gather(1 << 28); }},
  };
}

}  // namespace lanewise::bench
