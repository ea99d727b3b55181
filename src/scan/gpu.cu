// Inputs are converted as they are loaded, so there is one kernel for each type of result.
#include "core/reducers.hpp"
#include "scan/columns.cuh"
#include "scan/problem.hpp"

#include <lanewise/detail/scan_kernel.cuh>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace lanewise::detail::on_gpu {
namespace {

template <class Item>
struct running_sum {
  using item = Item;
  using partial = std::conditional_t<sizeof(Item) == 2, float, Item>;
  static constexpr bool rounds = !std::is_integral_v<Item>;

  [[nodiscard]] __device__ partial identity() const { return 0; }
  [[nodiscard]] __device__ partial lift(item value) const { return value; }
  __device__ partial operator()(partial a, partial b) const { return a + b; }

  [[nodiscard]] __device__ item lower(partial total) const {
    if constexpr (std::is_same_v<Item, float16>) {
      return bit_cast<item>(__half_as_ushort(__float2half_rn(total)));
    } else if constexpr (std::is_same_v<Item, bfloat16>) {
      return bit_cast<item>(__bfloat16_as_ushort(__float2bfloat16_rn(total)));
    } else {
      return total;
    }
  }
};

template <class Bits>
struct running_extreme {
  using item = Bits;
  using partial = typename ordering<Bits>::word;  // a key
  static constexpr bool rounds = false;

  ordering<Bits> order;

  [[nodiscard]] __device__ partial identity() const { return ~partial{0}; }
  [[nodiscard]] __device__ partial lift(item bits) const { return order.key(bits); }
  [[nodiscard]] __device__ item lower(partial key) const { return order.bits(key); }
  __device__ partial operator()(partial a, partial b) const { return b < a ? b : a; }
};

// Items of the results' type, or of one of the narrower ones.
template <class Item, class... Narrower>
struct typed_items {
  const void* in;
  int narrower = -1;  // which, if any

  explicit typed_items(const scan_problem& problem) : in(problem.in) {
    item_type type = problem.in_type;
    if (type.kind == item_kind::boolean) type.kind = item_kind::unsigned_integer;
    [[maybe_unused]] int index = 0;
    ((narrower = type == item_type_of<Narrower> ? index : narrower, ++index), ...);
  }

  [[nodiscard]] LANEWISE_HOST_DEVICE const Item* items() const {
    return narrower < 0 ? static_cast<const Item*>(in) : nullptr;
  }

  template <class Action>
  __device__ void with_items(Action action) const {
    if (narrower < 0) return action(items());
    [[maybe_unused]] int index = 0;
    ((index++ == narrower ? action(static_cast<const Narrower*>(in)) : void()), ...);
  }
};

template <class... Narrower, class Scanner>
void run(gpu_call& call, const scan_problem& problem, const Scanner& scanner) {
  using item = typename Scanner::item;
  const typed_items<item, Narrower...> source(problem);
  auto* out = static_cast<item*>(problem.out);
  if (!scan_columns(call, scanner, source, out, problem.split, problem.exclusive))
    launch_scan(call, scanner, source, out, problem.split, problem.exclusive);
}

}  // namespace

void scan(gpu_call& call, const scan_problem& problem) {
  if (problem.operation != reduction::sum) {
    with_unsigned(problem.in_type.bytes, [&]<class Bits>(Bits) {
      run(call, problem, running_extreme<Bits>{ordering_for<Bits>(problem)});
    });
  } else if (problem.out_type.is_float()) {
    with_float(problem.out_type, [&]<class Float>(Float) {
      if constexpr (std::is_same_v<Float, float>) {
        run<float16, bfloat16>(call, problem, running_sum<float>());
      } else {
        run(call, problem, running_sum<Float>());
      }
    });
  } else {
    run<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t>(
        call, problem, running_sum<std::uint64_t>());
  }
}

}  // namespace lanewise::detail::on_gpu
