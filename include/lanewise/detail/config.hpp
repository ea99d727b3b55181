#pragma once

#if __cplusplus < 202002L
#error "Lanewise needs C++20: compile with -std=c++20"
#endif

#define LANEWISE_API __attribute__((visibility("default")))

#ifdef __CUDACC__
#define LANEWISE_HOST_DEVICE __host__ __device__
#else
#define LANEWISE_HOST_DEVICE
#endif

namespace lanewise::detail {

// std::bit_cast, which device code could call only under --expt-relaxed-constexpr.
template <class To, class From>
LANEWISE_HOST_DEVICE constexpr To bit_cast(const From& from) {
  return __builtin_bit_cast(To, from);
}

}  // namespace lanewise::detail
